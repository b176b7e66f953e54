//! Virtual devices on the compositor's seat, by the protocols of wlroots.

use std::thread;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wayland_client::globals::{GlobalList, GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_client::{Connection, Dispatch, EventQueue, QueueHandle, WEnum, delegate_noop};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;

use super::keyboard;
use crate::error::Cause;

/// A program asks for a pointer's or a keyboard's events only once the seat has one, and misses
/// what is sent before. Nothing tells us when it has asked.
const FIRST_DEVICE_WAIT: Duration = Duration::from_millis(300);

pub struct Seat {
    globals: GlobalList,
    queue: EventQueue<Devices>,
    proxy: WlSeat,
    devices: Devices,
}

/// The kinds of device that the seat has.
struct Devices(Capability);

impl Seat {
    pub fn open(connection: &Connection) -> Result<Self, Cause> {
        let (globals, queue) = registry_queue_init(connection)?;
        let proxy = globals.bind(&queue.handle(), 1..=1, ());
        let proxy = proxy.map_err(|_| "the compositor has no seat")?;
        let mut seat = Self { globals, queue, proxy, devices: Devices(Capability::empty()) };
        seat.sync()?;
        Ok(seat)
    }

    /// A pointer that programs are listening to. It lasts as long as the connection.
    pub fn pointer(&mut self) -> Result<ZwlrVirtualPointerV1, Cause> {
        let pointer = self.add_pointer().ok_or_else(|| unsupported("wlr-virtual-pointer"))?;
        self.await_listeners(Capability::Pointer)?;
        Ok(pointer)
    }

    /// A keyboard that programs are listening to. It lasts as long as the connection.
    pub fn keyboard(&mut self) -> Result<ZwpVirtualKeyboardV1, Cause> {
        let keyboard = self.add_keyboard().ok_or_else(|| unsupported("virtual-keyboard"))?;
        keyboard::set_keymap(&keyboard, &[])?;
        self.await_listeners(Capability::Keyboard)?;
        Ok(keyboard)
    }

    /// Gives a seat with no pointer or no keyboard an idle one. While the indicator holds these,
    /// no input has to wait, and no menu closes because the only pointer has left.
    pub fn complete(mut self) -> Result<Self, Cause> {
        let (had, mut added) = (self.devices.0, Capability::empty());
        if !had.contains(Capability::Pointer) && self.add_pointer().is_some() {
            added |= Capability::Pointer;
        }
        if !had.contains(Capability::Keyboard)
            && let Some(keyboard) = self.add_keyboard()
        {
            keyboard::set_keymap(&keyboard, &[])?;
            added |= Capability::Keyboard;
        }
        self.await_listeners(added)?;
        Ok(self)
    }

    /// Returns once the compositor has dealt with all that was sent.
    pub fn sync(&mut self) -> Result<(), Cause> {
        self.queue.roundtrip(&mut self.devices)?;
        Ok(())
    }

    fn add_pointer(&self) -> Option<ZwlrVirtualPointerV1> {
        let handle = self.queue.handle();
        let manager: ZwlrVirtualPointerManagerV1 = self.globals.bind(&handle, 1..=1, ()).ok()?;
        Some(manager.create_virtual_pointer(Some(&self.proxy), &handle, ()))
    }

    fn add_keyboard(&self) -> Option<ZwpVirtualKeyboardV1> {
        let handle = self.queue.handle();
        let manager: ZwpVirtualKeyboardManagerV1 = self.globals.bind(&handle, 1..=1, ()).ok()?;
        Some(manager.create_virtual_keyboard(&self.proxy, &handle, ()))
    }

    fn await_listeners(&mut self, added: Capability) -> Result<(), Cause> {
        if !self.devices.0.contains(added) {
            self.sync()?;
            thread::sleep(FIRST_DEVICE_WAIT);
        }
        Ok(())
    }
}

/// An event's time, on the clock of real devices, so that programs can tell a double click.
pub fn now() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000) as u32
}

fn unsupported(protocol: &str) -> String {
    format!(
        "the compositor lacks the {protocol} protocol. GNOME and KDE take input on Wayland only \
         through the RemoteDesktop portal, which Hexis does not use. Log in to an X11 session, or \
         to a wlroots compositor such as sway"
    )
}

impl Dispatch<WlSeat, ()> for Devices {
    fn event(
        devices: &mut Self,
        _: &WlSeat,
        event: wl_seat::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let wl_seat::Event::Capabilities { capabilities: WEnum::Value(kinds) } = event {
            devices.0 = kinds;
        }
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Devices {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Devices: ZwlrVirtualPointerManagerV1);
delegate_noop!(Devices: ZwlrVirtualPointerV1);
delegate_noop!(Devices: ZwpVirtualKeyboardManagerV1);
delegate_noop!(Devices: ZwpVirtualKeyboardV1);
