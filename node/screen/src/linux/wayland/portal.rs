//! Capture through the desktop portal, the only way on GNOME and KDE. It may ask the user first,
//! and it answers with a file that shows all monitors together.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use url::Url;
use xcap::image::imageops::{self, FilterType};
use xcap::image::{self, DynamicImage, RgbImage};
use zbus::blocking::{Connection, MessageIterator, Proxy};
use zbus::zvariant::{OwnedObjectPath, OwnedValue, Value};
use zbus::{MatchRule, Message, message};

use super::output::{Area, Output};
use crate::error::Error;
use crate::linux::SessionError;

const PORTAL: &str = "org.freedesktop.portal.Desktop";
const PORTAL_PATH: &str = "/org/freedesktop/portal/desktop";
const GRANTED: u32 = 0;
const CANCELLED: u32 = 1;
const PERMISSIONS: &str = "org.freedesktop.impl.portal.PermissionStore";
const PERMISSIONS_PATH: &str = "/org/freedesktop/impl/portal/PermissionStore";

/// How far, as a fraction, rounding may take the screenshot's proportions from the layout's.
const PROPORTION_TOLERANCE: f64 = 0.01;

pub fn capture(output: &Output, all: &[Output]) -> Result<RgbImage, Error> {
    let response = ask().map_err(explain)?;
    let path = granted_file(&response)?;
    let contents = fs::read(&path);
    // GNOME saves into the user's Pictures folder, where captures must not pile up.
    let _ = fs::remove_file(&path);
    let contents = contents.map_err(|error| {
        Error::failed(format!("the portal's file {} is unreadable ({error})", path.display()))
    })?;
    let screenshot = image::load_from_memory(&contents).map_err(Error::failed)?;
    let areas: Vec<Area> = all.iter().map(|output| output.area).collect();
    cut_out(&screenshot, &areas, output.area, output.pixels())
}

/// Waits for as long as the user takes. The deadline is the daemon's.
fn ask() -> zbus::Result<Message> {
    let bus = Connection::session()?;
    // Subscribed before asking, since a portal that remembers its answer gives it at once.
    let rule = MatchRule::builder()
        .msg_type(message::Type::Signal)
        .interface("org.freedesktop.portal.Request")?
        .member("Response")?;
    let responses = MessageIterator::for_match_rule(rule.build(), &bus, None)?;

    let portal = Proxy::new(&bus, PORTAL, PORTAL_PATH, "org.freedesktop.portal.Screenshot")?;
    let options = HashMap::from([
        ("handle_token", Value::from("hexis")),
        ("interactive", Value::from(false)),
    ]);
    let reply = portal.call_method("Screenshot", &("", options))?;
    let request: OwnedObjectPath = reply.body().deserialize()?;

    for response in responses {
        let response = response?;
        let header = response.header();
        // The response names a file to read and delete, so only the portal's own counts.
        if header.sender() == reply.header().sender() && header.path() == Some(&*request) {
            return Ok(response.clone());
        }
    }
    Err(zbus::Error::Failure("the session bus closed".to_owned()))
}

fn explain(error: zbus::Error) -> SessionError {
    match &error {
        zbus::Error::MethodError(name, why, _)
            if name.ends_with(".NotAllowed") || name.ends_with(".AccessDenied") =>
        {
            SessionError::Forbidden(why.clone().unwrap_or_else(|| name.to_string()))
        }
        _ => SessionError::NoWayToCapture { cause: error.to_string() },
    }
}

fn granted_file(response: &Message) -> Result<PathBuf, Error> {
    let (verdict, results): (u32, HashMap<String, OwnedValue>) =
        response.body().deserialize().map_err(Error::failed)?;
    match verdict {
        GRANTED => {}
        CANCELLED => return Err(SessionError::Cancelled.into()),
        _ if is_denied().unwrap_or(false) => return Err(SessionError::Denied.into()),
        _ => return Err(SessionError::PortalFailed.into()),
    }
    results
        .get("uri")
        .and_then(|uri| Url::parse(uri.downcast_ref::<&str>().ok()?).ok()?.to_file_path().ok())
        .ok_or_else(|| Error::failed("the portal named no local file"))
}

/// The portal answers alike for a denial and for a failure, but it stores only a denial. A program
/// outside a sandbox has an empty id, or the one that its service's name gives it.
fn is_denied() -> zbus::Result<bool> {
    let store = Proxy::new(&Connection::session()?, PERMISSIONS, PERMISSIONS_PATH, PERMISSIONS)?;
    let (programs, _): (HashMap<String, Vec<String>>, OwnedValue) =
        store.call("Lookup", &("screenshot", "screenshot"))?;
    let is_own = |id: &str| id.is_empty() || id.contains("hexis");
    Ok(programs.iter().any(|(id, permission)| is_own(id) && permission == &["no"]))
}

/// The screenshot spans the whole layout at one scale of the portal's choosing, so a monitor with
/// another scale has to be resampled to its real size.
fn cut_out(
    screenshot: &DynamicImage,
    layout: &[Area],
    area: Area,
    (width, height): (u32, u32),
) -> Result<RgbImage, Error> {
    let whole = layout.iter().fold(area, |whole, &next| whole.union(next));
    let across = f64::from(screenshot.width()) / f64::from(whole.width);
    let down = f64::from(screenshot.height()) / f64::from(whole.height);
    if (across / down - 1.0).abs() > PROPORTION_TOLERANCE {
        return Err(Error::failed("the portal's screenshot does not show the whole desktop"));
    }
    let scaled = |length: u32, scale: f64| (f64::from(length) * scale).round() as u32;
    let part = screenshot.crop_imm(
        scaled(area.x.abs_diff(whole.x), across),
        scaled(area.y.abs_diff(whole.y), down),
        scaled(area.width, across),
        scaled(area.height, down),
    );
    let part = part.into_rgb8();
    if part.dimensions() == (width, height) {
        return Ok(part);
    }
    // Undoing a whole-number enlargement needs no blending, which would only blur text.
    let is_multiple = part.width().is_multiple_of(width) && part.height().is_multiple_of(height);
    let filter = if is_multiple { FilterType::Nearest } else { FilterType::CatmullRom };
    Ok(imageops::resize(&part, width, height, filter))
}

#[cfg(test)]
mod tests {
    use xcap::image::Rgb;

    use super::*;

    const LEFT: Area = Area { x: -40, y: -20, width: 40, height: 20 };
    const RIGHT: Area = Area { x: 0, y: 0, width: 60, height: 40 };

    #[test]
    fn a_fractional_scale_and_a_negative_origin_still_give_each_monitor_alone() {
        let screenshot = RgbImage::from_fn(150, 90, |x, y| match (x < 60, y < 30) {
            (true, true) => Rgb([200, 0, 0]),
            (false, false) => Rgb([0, 0, 200]),
            _ => Rgb([0, 0, 0]),
        });
        for (area, size, colour) in [(LEFT, (40, 20), [200, 0, 0]), (RIGHT, (90, 60), [0, 0, 200])]
        {
            let part = cut_out(&screenshot.clone().into(), &[LEFT, RIGHT], area, size).unwrap();
            assert_eq!(part, RgbImage::from_pixel(size.0, size.1, Rgb(colour)));
        }
    }

    #[test]
    fn a_screenshot_of_only_part_of_the_desktop_is_refused() {
        let screenshot = RgbImage::new(60, 40).into();
        assert!(cut_out(&screenshot, &[LEFT, RIGHT], RIGHT, (60, 40)).is_err());
    }
}
