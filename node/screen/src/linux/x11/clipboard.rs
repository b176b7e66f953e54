//! The CLIPBOARD selection, by the rules of the ICCCM.

use std::time::Instant;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, CreateWindowAux, EventMask, GetPropertyReply, PropMode,
    Property, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, Timestamp,
    Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::X11;
use crate::clipboard::{Content, MAX_READ_BYTES};
use crate::error::Cause;
use crate::linux::Ready;
use crate::linux::clipboard::{LEGACY_TEXT_TYPE, NO_ANSWER, PATIENCE, SECRET_TYPE, TEXT_TYPES};

pub fn read(x11: &X11) -> Result<Content, Cause> {
    let client = Client::new(x11)?;
    let owner = client.owner()?;
    if owner == NONE {
        return Ok(Content::Text(Vec::new()));
    }
    let list = client.fetch(x11.atom("TARGETS")?)?.ok_or("its owner does not say what it holds")?;
    let offered: Vec<Atom> =
        list.as_chunks().0.iter().map(|&bytes| Atom::from_ne_bytes(bytes)).collect();
    if offered.contains(&x11.atom(SECRET_TYPE)?) {
        return Ok(Content::Secret);
    }
    for name in TEXT_TYPES.into_iter().chain([LEGACY_TEXT_TYPE]) {
        let target = x11.atom(name)?;
        if offered.contains(&target)
            && let Some(bytes) = client.fetch(target)?
        {
            // What was copied meanwhile has not been checked for the mark of a secret.
            if client.owner()? != owner {
                return Err("it changed while it was being read".into());
            }
            return Ok(Content::Text(match name {
                LEGACY_TEXT_TYPE => bytes.into_iter().map(char::from).collect::<String>().into(),
                _ => bytes,
            }));
        }
    }
    Ok(Content::NotText)
}

pub fn serve(x11: &X11, text: &str, ready: Ready) -> Result<(), Cause> {
    let (client, connection) = (Client::new(x11)?, &x11.connection);
    let offer = Offer::new(x11, text, client.server_time()?)?;
    connection.set_selection_owner(client.window, client.selection, offer.since)?;
    if client.owner()? != client.window {
        return Err("another program took it at the same moment".into());
    }
    ready()?;
    loop {
        match connection.wait_for_event()? {
            Event::SelectionRequest(request) => offer.answer(x11, &request)?,
            Event::SelectionClear(_) => return Ok(()),
            _ => {}
        }
    }
}

/// A window that is never shown, since selections are owned by windows and delivered to them.
struct Client<'a> {
    x11: &'a X11,
    window: Window,
    selection: Atom,
    /// The property that deliveries are put in.
    mailbox: Atom,
}

impl<'a> Client<'a> {
    fn new(x11: &'a X11) -> Result<Self, Cause> {
        let (window, class) = (x11.connection.generate_id()?, WindowClass::INPUT_ONLY);
        let listen = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        x11.connection.create_window(0, window, x11.root, 0, 0, 1, 1, 0, class, 0, &listen)?;
        Ok(Self { x11, window, selection: x11.atom("CLIPBOARD")?, mailbox: x11.atom("HEXIS")? })
    }

    fn owner(&self) -> Result<Window, Cause> {
        Ok(self.x11.connection.get_selection_owner(self.selection)?.reply()?.owner)
    }

    /// The server tells its time only in events, such as that of a changed property.
    fn server_time(&self) -> Result<Timestamp, Cause> {
        let (connection, kind) = (&self.x11.connection, AtomEnum::STRING);
        connection.change_property8(PropMode::APPEND, self.window, self.mailbox, kind, &[])?;
        self.await_delivery(Instant::now() + PATIENCE)
    }

    /// Nothing, if the owner refuses that target. It stops once it has passed the limit.
    fn fetch(&self, target: Atom) -> Result<Option<Vec<u8>>, Cause> {
        let Self { x11, window, selection, mailbox } = *self;
        let deadline = Instant::now() + PATIENCE;
        x11.connection.convert_selection(window, selection, target, mailbox, CURRENT_TIME)?;
        let property = x11.await_event(deadline, |event| match event {
            Event::SelectionNotify(answer) => Some(answer.property),
            _ => None,
        })?;
        if property.ok_or(NO_ANSWER)? == NONE {
            return Ok(None);
        }
        let first = self.take_delivery()?;
        if first.type_ != x11.atom("INCR")? {
            return Ok(Some(first.value));
        }
        // A long text comes in pieces, and an empty one ends it. Pieces past the limit are still
        // taken, because some owners serve nobody else until a transfer is over.
        let mut bytes = Vec::new();
        loop {
            match self.await_delivery(deadline).and_then(|_| self.take_delivery()) {
                Ok(piece) if piece.value.is_empty() => return Ok(Some(bytes)),
                Ok(piece) if bytes.len() <= MAX_READ_BYTES => bytes.extend(piece.value),
                Err(cause) if bytes.len() <= MAX_READ_BYTES => return Err(cause),
                Ok(_) if Instant::now() < deadline => {}
                _ => return Ok(Some(bytes)),
            }
        }
    }

    fn await_delivery(&self, deadline: Instant) -> Result<Timestamp, Cause> {
        let time = self.x11.await_event(deadline, |event| match event {
            Event::PropertyNotify(change) if change.state == Property::NEW_VALUE => {
                Some(change.time)
            }
            _ => None,
        })?;
        Ok(time.ok_or(NO_ANSWER)?)
    }

    /// Deleting the property is what asks the owner for the next piece.
    fn take_delivery(&self) -> Result<GetPropertyReply, Cause> {
        let Self { x11, window, mailbox, .. } = *self;
        let words = u32::try_from(MAX_READ_BYTES / 4 + 1)?;
        let delivery =
            x11.connection.get_property(false, window, mailbox, AtomEnum::ANY, 0, words)?;
        x11.connection.delete_property(window, mailbox)?;
        Ok(delivery.reply()?)
    }
}

/// The text in each form that a program may ask for. All fit in one request, so none needs pieces.
struct Offer {
    forms: Vec<(Atom, Vec<u8>)>,
    targets: Atom,
    timestamp: Atom,
    since: Timestamp,
}

impl Offer {
    fn new(x11: &X11, text: &str, since: Timestamp) -> Result<Self, Cause> {
        let mut forms = Vec::new();
        for name in TEXT_TYPES {
            forms.push((x11.atom(name)?, text.into()));
        }
        if let Ok(latin1) = text.chars().map(u8::try_from).collect() {
            forms.push((x11.atom(LEGACY_TEXT_TYPE)?, latin1));
        }
        Ok(Self { forms, targets: x11.atom("TARGETS")?, timestamp: x11.atom("TIMESTAMP")?, since })
    }

    fn answer(&self, x11: &X11, request: &SelectionRequestEvent) -> Result<(), Cause> {
        let SelectionRequestEvent { requestor, selection, target, time, .. } = *request;
        let (connection, mode) = (&x11.connection, PropMode::REPLACE);
        // The oldest programs name no property.
        let mut property = if request.property == NONE { target } else { request.property };
        if target == self.targets {
            let forms = self.forms.iter().map(|(form, _)| *form);
            let all: Vec<Atom> = forms.chain([self.targets, self.timestamp]).collect();
            connection.change_property32(mode, requestor, property, AtomEnum::ATOM, &all)?;
        } else if target == self.timestamp {
            let since = [self.since];
            connection.change_property32(mode, requestor, property, AtomEnum::INTEGER, &since)?;
        } else if let Some((_, bytes)) = self.forms.iter().find(|(form, _)| *form == target) {
            connection.change_property8(mode, requestor, property, target, bytes)?;
        } else {
            property = NONE;
        }
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        connection.send_event(false, requestor, EventMask::NO_EVENT, answer)?;
        Ok(connection.flush()?)
    }
}
