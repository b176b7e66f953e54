//! The pointer, the keyboard and the clipboard.

use super::{Argument, Command, Descriptor, Limit, Need, Returns, TEXT, USUAL};
use crate::Queue;
use crate::limits::MAX_CLIPBOARD_BYTES;

pub static INPUT: Descriptor = Descriptor {
    name: "screen.input",
    commands: &[
        act("click", "click", &[X, Y, BUTTON, COUNT, MONITOR, WITHIN]),
        act("move", "move the pointer", &[X, Y, MONITOR, WITHIN]),
        act("drag", "drag", &[X, Y, TO_X, TO_Y, MONITOR, WITHIN]),
        act("scroll", "scroll", &[X, Y, DIRECTION, AMOUNT, MONITOR, WITHIN]),
        act("type", "type it", &[TEXT]),
        act("key", "press them", &[KEYS]),
    ],
    queue: Queue::Desktop,
    is_whole_account: true,
    ..USUAL
};

pub static CLIPBOARD_READ: Descriptor = Descriptor {
    name: "clipboard.read",
    commands: &[Command { returns: Returns::Text, ..act("read", "read the clipboard", &[]) }],
    queue: Queue::Desktop,
    ..USUAL
};

pub static CLIPBOARD_WRITE: Descriptor = Descriptor {
    name: "clipboard.write",
    commands: &[act(
        "write",
        "put it on the clipboard",
        &[Argument { limit: Limit::Bytes(MAX_CLIPBOARD_BYTES), ..TEXT }],
    )],
    queue: Queue::Desktop,
    ..USUAL
};

const X: Argument = word("x", "Pixels from the left of the monitor's capture", Need::Required);
const Y: Argument = word("y", "Pixels from its top", Need::Required);
const TO_X: Argument = word("to-x", "Where a drag ends", Need::Required);
const TO_Y: Argument = word("to-y", "Where a drag ends", Need::Required);
const BUTTON: Argument = word("button", "left, middle or right", Need::Default("left"));
const COUNT: Argument = word("count", "2 for a double click", Need::Default("1"));
const DIRECTION: Argument = word("direction", "up, down, left or right", Need::Required);
const AMOUNT: Argument = word("amount", "Notches of the wheel", Need::Default("3"));
const KEYS: Argument =
    word("keys", "Keys to press one after another, such as \"ctrl+l enter\"", Need::Required);
const MONITOR: Argument = word(
    "monitor",
    "A name or number from `hexis node monitors` [default: the primary]",
    Need::Default(""),
);
const WITHIN: Argument = word(
    "within",
    "The size of a scaled capture that the coordinates are in, such as 1280x720",
    Need::Default(""),
);

const fn word(name: &'static str, about: &'static str, need: Need) -> Argument {
    Argument { name, about, need, limit: Limit::Characters(200) }
}

const fn act(name: &'static str, does: &'static str, arguments: &'static [Argument]) -> Command {
    Command { name, does, arguments, input: None, returns: Returns::Nothing }
}
