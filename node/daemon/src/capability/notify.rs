//! `system.notify`: a desktop notification, which `hexis-screen` shows as plain text.

use hexis_policy::NodePolicy;
use hexis_protocol::{Call, Capability};
use hexis_text as text;

use super::screen::HELPER;
use super::{Provider, Work, helper};
use crate::NodeHome;

const MAX_TITLE: usize = 200;
const MAX_TEXT: usize = 2000;

pub(super) const PROVIDER: Provider =
    Provider { name: Capability::SYSTEM_NOTIFY, obstacle: |_| helper::find(HELPER).err(), plan };

fn plan(_: &NodeHome, policy: &NodePolicy, call: &Call) -> Result<Work, String> {
    let fits = |said: &str, most| said.chars().count() <= most;
    let (title, said) = match (call.command.as_str(), call.args.as_slice()) {
        (Call::SHOW, [title, said]) if fits(title, MAX_TITLE) && fits(said, MAX_TEXT) => {
            (text::escape(title), text::escape_lines(said))
        }
        _ => {
            return Err(format!(
                "a notification takes a title of at most {MAX_TITLE} characters, and a text of {MAX_TEXT}"
            ));
        }
    };
    let permit =
        policy.permit_helper(call, helper::find(HELPER)?, &["notify", &title, &said], [].into());
    let explain = |outcome, stderr: &[u8]| helper::explain(HELPER, outcome, stderr);
    Ok(Work {
        permit: permit.map_err(|refusal| refusal.to_string())?,
        max_output: u64::MAX,
        explain,
    })
}
