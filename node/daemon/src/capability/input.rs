//! `screen.input`: the pointer and the keyboard, through `hexis-screen`.

use hexis_protocol::capability;

use super::screen::{HELPER, permit_with_flags};
use super::{Handler, helper};

pub(super) static HANDLER: Handler = Handler {
    descriptor: &capability::INPUT,
    obstacle: |_| helper::missing(HELPER),
    permit: |_, policy, call| permit_with_flags(&["input", &call.command], policy, call),
    explain: |outcome, stderr| helper::explain(HELPER, outcome, stderr),
    announces: &[],
};
