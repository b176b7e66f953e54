//! `system.notify`: a desktop notification, which `hexis-screen` shows as plain text.

use hexis_protocol::capability;
use hexis_text as text;

use super::screen::HELPER;
use super::{Handler, helper};

pub(super) static HANDLER: Handler = Handler {
    descriptor: &capability::NOTIFY,
    obstacle: |_| helper::missing(HELPER),
    permit: |_, policy, call| {
        let (title, said) = (text::escape(&call.args[0]), text::escape_lines(&call.args[1]));
        helper::permit(HELPER, &["notify", &title, &said], [].into(), policy, call)
    },
    explain: |outcome, stderr| helper::explain(HELPER, outcome, stderr),
    announces: &[],
};
