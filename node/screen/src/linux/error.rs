//! What can stand between this program and a Linux desktop.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error(
        "there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. Log in to the node's \
         desktop, and start the node from that session."
    )]
    NoDisplay,

    #[error(
        "no X server answers at DISPLAY={display}: {cause}. Log in to the node's desktop and try \
         again, or restart the node from the session that is running."
    )]
    NoXServer { display: String, cause: String },

    #[error(
        "the X server at DISPLAY={display} refused authorization: {reason}. Run the node as the \
         user who is logged in there, with that session's XAUTHORITY."
    )]
    XAuthorization { display: String, reason: String },

    #[error(
        "DISPLAY={display} is XWayland, which cannot see the Wayland desktop around it. Restart \
         the node with that session's WAYLAND_DISPLAY and XDG_RUNTIME_DIR."
    )]
    XWayland { display: String },

    #[error(
        "the Wayland socket {socket} cannot be found, because XDG_RUNTIME_DIR is not set. Restart \
         the node from the desktop session."
    )]
    NoRuntimeDir { socket: String },

    #[error(
        "no compositor answers at the Wayland socket {}: {cause}. Log in to the node's desktop and \
         try again, or restart the node with that session's WAYLAND_DISPLAY.",
        path.display()
    )]
    NoCompositor { path: PathBuf, cause: io::Error },

    #[error(
        "the capture was cancelled on the node's screen. Try again, and accept the prompt there."
    )]
    Cancelled,

    #[error(
        "the desktop denied the capture, and remembers that, so it will not ask again. Allow \
         screenshots in its privacy settings, or run there: flatpak permission-remove screenshot screenshot"
    )]
    Denied,

    #[error("the desktop forbids screenshots ({0}). Ask whoever manages it.")]
    Forbidden(String),

    #[error(
        "the screenshot portal failed, and nobody denied the capture. Its backend may be missing, or \
         unable to show its prompt. To see why, run on the node: journalctl --user -u 'xdg-desktop-portal*'"
    )]
    PortalFailed,

    #[error(
        "the compositor offers no way to capture: it lacks wlr-screencopy, and no screenshot \
         portal answers ({cause}). Install xdg-desktop-portal and its backend for that desktop, \
         and run the node with the session's DBUS_SESSION_BUS_ADDRESS."
    )]
    NoWayToCapture { cause: String },
}

impl SessionError {
    /// Whether the desktop is simply not at that address, so that it may be at another.
    pub(super) fn is_absence(&self) -> bool {
        matches!(
            self,
            Self::NoXServer { .. }
                | Self::XWayland { .. }
                | Self::NoRuntimeDir { .. }
                | Self::NoCompositor { .. }
        )
    }
}
