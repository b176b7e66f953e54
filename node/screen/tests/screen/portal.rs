//! A real compositor without screencopy and a real bus. The portal on it is a stand-in.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use hexis_testkit::display::{Bus, Desktop};
use url::Url;
use xcap::image::{Rgb, RgbImage};
use zbus::blocking::connection::{Builder, Connection};
use zbus::message::Header;
use zbus::zvariant::{OwnedObjectPath, OwnedValue, Value};

use crate::program::Screen;

#[test]
fn a_granted_screenshot_is_cut_to_each_monitor_and_its_file_removed() {
    let (desktop, bus) = (Desktop::wayland_without_screencopy(), Bus::start());
    let pictures = tempfile::tempdir().unwrap();
    let file = pictures.path().join("Screenshot from today é.png");
    let _portal = serve(&bus, Portal::Grants { screenshot: all_monitors(&desktop), file });
    Screen::on(&desktop).with_all(bus.env()).assert_captures_every_monitor_of(&desktop);
    assert_eq!(fs::read_dir(&pictures).unwrap().count(), 0);
}

#[test]
fn each_way_to_get_no_screenshot_is_reported_as_what_it_is() {
    let desktop = Desktop::wayland_without_screencopy();
    for (portal, denied, cause) in [
        (Portal::Declines(1), "", ["was cancelled", "accept the prompt"]),
        (Portal::Declines(2), "", ["denied the capture", "will not ask again"]),
        (Portal::Declines(2), "org.example.Other", ["nobody denied", "journalctl"]),
        (Portal::Forbids, "", ["forbids screenshots", "locked down"]),
    ] {
        let bus = Bus::start();
        let served = serve(&bus, portal);
        let path = "/org/freedesktop/impl/portal/PermissionStore";
        served.object_server().at(path, Permissions { denied }).unwrap();
        served.request_name("org.freedesktop.impl.portal.PermissionStore").unwrap();
        Screen::on(&desktop).with_all(bus.env()).assert_fails(&["capture"], &cause);
    }
}

#[test]
fn without_a_portal_or_without_a_bus_the_error_says_what_to_install() {
    let (desktop, bus) = (Desktop::wayland_without_screencopy(), Bus::start());
    for screen in [Screen::on(&desktop).with_all(bus.env()), Screen::on(&desktop)] {
        screen.assert_fails(&["capture"], &["no way to capture", "xdg-desktop-portal"]);
    }
}

#[test]
fn listing_monitors_needs_no_portal() {
    let desktop = Desktop::wayland_without_screencopy();
    let listed = Screen::on(&desktop).monitors();
    for (index, monitor) in desktop.monitors().iter().enumerate() {
        let entry = &listed[index];
        assert_eq!(entry["name"], monitor.name);
        assert_eq!([&entry["width"], &entry["height"]], [monitor.width, monitor.height]);
    }
}

/// The whole layout at the largest scale that any monitor has.
fn all_monitors(desktop: &Desktop) -> RgbImage {
    let monitors = desktop.monitors();
    let scale = monitors.iter().map(|monitor| monitor.scale).max().unwrap();
    let width = monitors.iter().map(|monitor| monitor.width * scale / monitor.scale).sum();
    let height = monitors.iter().map(|monitor| monitor.height * scale / monitor.scale).max();
    RgbImage::from_fn(width, height.unwrap(), |x, y| {
        let monitor = monitors.iter().rfind(|monitor| monitor.x * scale <= x).unwrap();
        let (x, y) = ((x - monitor.x * scale) * monitor.scale / scale, y * monitor.scale / scale);
        Rgb(if y < monitor.height { monitor.pixel(x, y) } else { [0; 3] })
    })
}

enum Portal {
    Grants { screenshot: RgbImage, file: PathBuf },
    Declines(u32),
    Forbids,
}

#[zbus::interface(name = "org.freedesktop.portal.Screenshot")]
impl Portal {
    /// Responds before it returns, which is the order that a careless client misses.
    async fn screenshot(
        &self,
        _parent_window: &str,
        _options: HashMap<String, OwnedValue>,
        #[zbus(header)] header: Header<'_>,
        #[zbus(connection)] bus: &zbus::Connection,
    ) -> zbus::fdo::Result<OwnedObjectPath> {
        let response = match self {
            Self::Grants { screenshot, file } => {
                screenshot.save(file).unwrap();
                let uri = Url::from_file_path(file).unwrap().to_string();
                (0, HashMap::from([("uri", Value::from(uri))]))
            }
            Self::Declines(verdict) => (*verdict, HashMap::new()),
            Self::Forbids => return Err(zbus::fdo::Error::AccessDenied("locked down".into())),
        };
        let request = "/org/freedesktop/portal/desktop/request/caller/hexis";
        let interface = "org.freedesktop.portal.Request";
        bus.emit_signal(header.sender().cloned(), request, interface, "Response", &response)
            .await?;
        Ok(request.try_into().unwrap())
    }
}

struct Permissions {
    /// The id of a program.
    denied: &'static str,
}

#[zbus::interface(name = "org.freedesktop.impl.portal.PermissionStore")]
impl Permissions {
    fn lookup(&self, table: &str, id: &str) -> (HashMap<&str, Vec<&str>>, OwnedValue) {
        assert_eq!([table, id], ["screenshot"; 2]);
        (HashMap::from([(self.denied, vec!["no"])]), 0u8.into())
    }
}

fn serve(bus: &Bus, portal: Portal) -> Connection {
    let builder = Builder::address(bus.address()).unwrap();
    let builder = builder.serve_at("/org/freedesktop/portal/desktop", portal).unwrap();
    builder.name("org.freedesktop.portal.Desktop").unwrap().build().unwrap()
}
