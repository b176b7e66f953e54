//! Capture through wlr-screencopy, which sway and its relatives offer without a prompt.

use libwayshot_xcap::WayshotConnection;
use wayland_client::Connection;
use wayland_client::protocol::wl_output::Transform;
use xcap::image::{DynamicImage, RgbImage};

use super::output::{NAMED_OUTPUT_VERSION, Output, Survey};
use crate::error::Error;

/// Whether the compositor has every protocol that libwayshot needs, in the version it needs.
pub fn is_offered(survey: &Survey) -> bool {
    survey.offers("zwlr_screencopy_manager_v1", 3)
        && survey.offers("zxdg_output_manager_v1", 3)
        && survey.offers("wl_output", NAMED_OUTPUT_VERSION)
}

pub fn capture(connection: &Connection, output: &Output) -> Result<RgbImage, Error> {
    let wayshot = WayshotConnection::from_connection(connection.clone()).map_err(Error::failed)?;
    let source = wayshot.get_all_outputs().iter().find(|source| source.name == output.name);
    let source = source.ok_or_else(|| Error::failed("the monitor has gone"))?;
    let frame = wayshot.screenshot_single_output(source, false).map_err(|error| {
        Error::failed(format!("the compositor gave no picture of {} ({error})", output.name))
    })?;
    Ok(upright(frame, output.transform).into_rgb8())
}

/// A frame comes the way that the panel is wired, not the way that it is mounted.
fn upright(frame: DynamicImage, transform: Transform) -> DynamicImage {
    match transform {
        Transform::_90 => frame.rotate90(),
        Transform::_180 => frame.rotate180(),
        Transform::_270 => frame.rotate270(),
        Transform::Flipped => frame.fliph(),
        Transform::Flipped90 => frame.rotate90().fliph(),
        Transform::Flipped180 => frame.flipv(),
        Transform::Flipped270 => frame.rotate270().fliph(),
        _ => frame,
    }
}
