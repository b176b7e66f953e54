//! Waits until the focused program has read the keymap and the keys that were sent to it.
//!
//! A program looks a key up when it gets to it, in the keymap of that moment. If a borrowed key is
//! changed again before then, the program sees another character or none.

use std::time::{Duration, Instant};
use std::{fs, thread};

use x11rb::protocol::Event;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt as _, EventMask,
    InputFocus, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use super::X11;
use crate::error::Cause;
use crate::lifetime::Interrupt;

const PATIENCE: Duration = Duration::from_secs(10);
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// A program also sleeps while it waits for the keymap, so one look is not enough.
const LOOKS_ASLEEP: usize = 4;
/// For a program's other connections, and for an input method to which it passes its keys on.
const AFTER_PING: Duration = Duration::from_millis(30);
/// For a program that gives no sign at all, such as one on another machine.
const BLIND_WAIT: Duration = Duration::from_millis(250);

/// Chromium hears of a new keymap on another connection than the keys, and may read that one last.
pub fn await_keymap_read(x11: &X11, interrupt: &Interrupt) -> Result<(), Cause> {
    match pingable(x11, &focused_lineage(x11).unwrap_or_default()) {
        Some(window) => ping(x11, window, interrupt),
        None => Ok(()),
    }
}

pub fn await_keys_read(x11: &X11, interrupt: &Interrupt) -> Result<(), Cause> {
    // This fails if the window has closed, perhaps because of the keys.
    let lineage = focused_lineage(x11).unwrap_or_default();
    if let Some(window) = pingable(x11, &lineage) {
        ping(x11, window, interrupt)?;
    } else if let Some(process) = lineage.first().and_then(|&window| process_of(x11, window)) {
        await_asleep(x11, process, interrupt)?;
    } else {
        thread::sleep(BLIND_WAIT);
    }
    Ok(())
}

/// The window that gets the keys, and then its ancestors below the root.
fn focused_lineage(x11: &X11) -> Result<Vec<Window>, Cause> {
    let connection = &x11.connection;
    let mut window = connection.get_input_focus()?.reply()?.focus;
    if window == u32::from(InputFocus::POINTER_ROOT) || window == x11.root {
        window = x11.root;
        while let child @ 1.. = connection.query_pointer(window)?.reply()?.child {
            window = child;
        }
    }
    let mut lineage = Vec::new();
    while window != x11rb::NONE && window != x11.root {
        lineage.push(window);
        window = connection.query_tree(window)?.reply()?.parent;
    }
    Ok(lineage)
}

fn pingable(x11: &X11, lineage: &[Window]) -> Option<Window> {
    lineage.iter().copied().find(|&window| answers_pings(x11, window).unwrap_or(false))
}

fn answers_pings(x11: &X11, window: Window) -> Result<bool, Cause> {
    let (protocols, ping) = (x11.atom("WM_PROTOCOLS")?, x11.atom("_NET_WM_PING")?);
    let listed = x11.connection.get_property(false, window, protocols, AtomEnum::ATOM, 0, 64)?;
    Ok(listed.reply()?.value32().is_some_and(|mut atoms| atoms.any(|atom| atom == ping)))
}

/// A program reads its events in order, and sends a ping back to the root window.
fn ping(x11: &X11, window: Window, interrupt: &Interrupt) -> Result<(), Cause> {
    let connection = &x11.connection;
    let listen = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
    connection.change_window_attributes(x11.root, &listen)?;
    let data = [x11.atom("_NET_WM_PING")?, x11rb::CURRENT_TIME, window, 0, 0];
    let message = ClientMessageEvent::new(32, window, x11.atom("WM_PROTOCOLS")?, data);
    connection.send_event(false, window, EventMask::NO_EVENT, message)?;

    let is_answer = |event| match event {
        Event::ClientMessage(answer) if answer.data.as_data32()[..3] == data[..3] => Some(()),
        _ => None,
    };
    poll(interrupt, || {
        let is_gone = connection.get_window_attributes(window)?.reply().is_err();
        Ok(is_gone || x11.await_event(Instant::now() + LOOK_INTERVAL, is_answer)?.is_some())
    })?;
    thread::sleep(AFTER_PING);
    Ok(())
}

fn process_of(x11: &X11, window: Window) -> Option<u32> {
    let wanted = ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID };
    let found = x11.connection.res_query_client_ids(&[wanted]).ok()?.reply().ok()?;
    found.ids.first()?.value.first().copied().filter(|&process| is_asleep(process).is_some())
}

/// Events wake a program, so one that sleeps after they were sent has dealt with them.
fn await_asleep(x11: &X11, process: u32, interrupt: &Interrupt) -> Result<(), Cause> {
    let mut looks = 0;
    poll(interrupt, || {
        thread::sleep(LOOK_INTERVAL);
        // The server answers the program about as soon as it answers us.
        x11.connection.sync()?;
        looks += usize::from(is_asleep(process).unwrap_or(true));
        Ok(looks == LOOKS_ASLEEP)
    })
}

fn is_asleep(process: u32) -> Option<bool> {
    let status = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // The state follows the program's name, which may itself hold brackets.
    Some(status.rsplit_once(") ")?.1.starts_with(['S', 'Z']))
}

fn poll(
    interrupt: &Interrupt,
    mut is_done: impl FnMut() -> Result<bool, Cause>,
) -> Result<(), Cause> {
    let deadline = Instant::now() + PATIENCE;
    while !is_done()? {
        interrupt.check()?;
        if Instant::now() > deadline {
            return Err("the focused program does not answer, and may miss some of the keys".into());
        }
    }
    Ok(())
}
