//! The clipboard, through wlr-data-control, which needs neither a window nor the focus.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use wayland_client::backend::ObjectId;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{
    Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop, event_created_child,
};
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_device_v1::{
    self as device, ZwlrDataControlDeviceV1 as Device,
};
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_manager_v1::ZwlrDataControlManagerV1 as Manager;
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_offer_v1::{
    self as offer, ZwlrDataControlOfferV1 as Offer,
};
use wayland_protocols_wlr::data_control::v1::client::zwlr_data_control_source_v1::{
    self as source, ZwlrDataControlSourceV1 as Source,
};

use crate::clipboard::{Content, MAX_READ_BYTES};
use crate::error::Cause;
use crate::linux::Ready;
use crate::linux::clipboard::{LEGACY_TEXT_TYPE, NO_ANSWER, PATIENCE, SECRET_TYPE, TEXT_TYPES};
use crate::linux::wait::await_readable;

const UNSUPPORTED: &str = "the compositor lacks the wlr-data-control protocol, as GNOME's does, so \
                           only the focused window may use the clipboard";

#[derive(Default)]
struct State {
    types: HashMap<ObjectId, Vec<String>>,
    selection: Option<Offer>,
    is_replaced: bool,
}

pub fn read(connection: &Connection) -> Result<Content, Cause> {
    let (mut queue, ..) = open(connection)?;
    let mut state = State::default();
    queue.roundtrip(&mut state)?;
    let Some(offer) = state.selection.clone() else { return Ok(Content::Text(Vec::new())) };
    let types = state.types.remove(&offer.id()).unwrap_or_default();
    let is_offered = |wanted: &str| types.iter().any(|name| name == wanted);
    if is_offered(SECRET_TYPE) {
        return Ok(Content::Secret);
    }
    let Some(name) = TEXT_TYPES.into_iter().chain([LEGACY_TEXT_TYPE]).find(|name| is_offered(name))
    else {
        return Ok(Content::NotText);
    };

    let (mut reader, writer) = io::pipe()?;
    offer.receive(name.to_owned(), writer.as_fd());
    drop(writer);
    queue.roundtrip(&mut state)?;
    // An offer that has been replaced gives nothing, which would pass for an empty text.
    if state.selection != Some(offer) {
        return Err("it changed while it was being read".into());
    }
    let (mut bytes, mut piece, deadline) = (Vec::new(), [0; 1 << 16], Instant::now() + PATIENCE);
    while bytes.len() <= MAX_READ_BYTES {
        if !await_readable(&reader, deadline)? {
            return Err(NO_ANSWER.into());
        }
        match reader.read(&mut piece)? {
            0 => break,
            length => bytes.extend(&piece[..length]),
        }
    }
    Ok(Content::Text(bytes))
}

pub fn serve(connection: &Connection, text: &str, ready: Ready) -> Result<(), Cause> {
    let (mut queue, manager, device) = open(connection)?;
    let source = manager.create_data_source(&queue.handle(), Arc::<str>::from(text));
    TEXT_TYPES.into_iter().for_each(|name| source.offer(name.to_owned()));
    device.set_selection(Some(&source));
    let mut state = State::default();
    queue.roundtrip(&mut state)?;
    ready()?;
    while !state.is_replaced {
        queue.blocking_dispatch(&mut state)?;
    }
    Ok(())
}

fn open(connection: &Connection) -> Result<(EventQueue<State>, Manager, Device), Cause> {
    let (globals, queue) = registry_queue_init(connection)?;
    let handle = queue.handle();
    let manager: Manager = globals.bind(&handle, 1..=1, ()).map_err(|_| UNSUPPORTED)?;
    let seat = globals.bind(&handle, 1..=1, ()).map_err(|_| "the compositor has no seat")?;
    let device = manager.get_data_device(&seat, &handle, ());
    Ok((queue, manager, device))
}

impl Dispatch<Device, ()> for State {
    fn event(
        state: &mut Self,
        _: &Device,
        event: device::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            device::Event::Selection { id } => state.selection = id,
            device::Event::Finished => state.is_replaced = true,
            _ => {}
        }
    }

    event_created_child!(State, Device, [device::EVT_DATA_OFFER_OPCODE => (Offer, ())]);
}

impl Dispatch<Offer, ()> for State {
    fn event(
        state: &mut Self,
        offer: &Offer,
        event: offer::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let offer::Event::Offer { mime_type } = event {
            state.types.entry(offer.id()).or_default().push(mime_type);
        }
    }
}

impl Dispatch<Source, Arc<str>> for State {
    fn event(
        state: &mut Self,
        _: &Source,
        event: source::Event,
        text: &Arc<str>,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            source::Event::Send { fd, .. } => {
                let text = Arc::clone(text);
                // A program that does not read its paste must not hold up the next one.
                thread::spawn(move || {
                    rustix::io::ioctl_fionbio(&fd, false)?;
                    File::from(fd).write_all(text.as_bytes())
                });
            }
            source::Event::Cancelled => state.is_replaced = true,
            _ => {}
        }
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for State {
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

delegate_noop!(State: Manager);
delegate_noop!(State: ignore WlSeat);
