//! The results of background jobs, shown while the chat waits at its prompt.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use hexis_contract::api::ClaimResults;
use rustyline::{DefaultEditor, ExternalPrinter};
use uuid::Uuid;

use super::describe_result;
use crate::client::Client;
use crate::home::Home;

const POLL: Duration = Duration::from_secs(1);

/// Reads a line. Meanwhile, the results that come for `conversation` appear above it.
pub fn read_line(
    editor: &mut DefaultEditor,
    prompt: &str,
    home: &Home,
    conversation: Option<Uuid>,
) -> rustyline::Result<String> {
    // The gateway is found anew each time, since it may be restarted while a job runs.
    let claim = move || {
        let asked = ClaimResults(conversation?.to_string());
        Client::connect(&home.instance).ok()?.call(asked).ok()
    };
    let Some(claimed) = claim() else { return editor.readline(prompt) };
    claimed.results.iter().for_each(|result| tell!("{}", describe_result(&result.text)));
    let printer = (claimed.running > 0).then(|| editor.create_external_printer().ok());
    let Some(mut printer) = printer.flatten() else { return editor.readline(prompt) };
    let (typing, typed) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while typed.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let Some(claimed) = claim() else { continue };
                if !claimed.results.is_empty() {
                    let all = claimed.results.iter().map(|it| describe_result(&it.text) + "\n");
                    let _ = printer.print(all.collect());
                }
                if claimed.running == 0 {
                    break;
                }
            }
        });
        let line = editor.readline(prompt);
        drop(typing);
        line
    })
}
