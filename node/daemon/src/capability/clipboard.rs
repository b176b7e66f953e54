//! `clipboard.read` and `clipboard.write`, through `hexis-screen`.

use hexis_protocol::capability;

use super::screen::{HELPER, permit_with_flags};
use super::{Handler, helper};

pub(super) static READ: Handler = Handler {
    descriptor: &capability::CLIPBOARD_READ,
    announces: &[("read", "Hexis read the clipboard")],
    ..EITHER
};

pub(super) static WRITE: Handler =
    Handler { announces: &[("write", "Hexis changed the clipboard")], ..EITHER };

const EITHER: Handler = Handler {
    descriptor: &capability::CLIPBOARD_WRITE,
    obstacle: |_| helper::missing(HELPER),
    permit: |_, policy, call| permit_with_flags(&["clipboard", &call.command], policy, call),
    explain: |outcome, stderr| helper::explain(HELPER, outcome, stderr),
    announces: &[],
};
