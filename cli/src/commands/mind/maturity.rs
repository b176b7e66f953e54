//! `hexis maturity`.

use hexis_contract::MaturityArea;
use hexis_contract::api::ShowMaturity;
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;

pub fn run(home: &Home, format: Format) -> Result {
    format.print(&Client::connect(&home.instance)?.patient().call(ShowMaturity())?, |maturity| {
        for MaturityArea { name, score, level, evidence, next_step } in &maturity.areas {
            say!("{}: {score} of 4, {}", text::escape(&super::words(name)), text::escape(level));
            if !evidence.is_empty() {
                say!("  Seen: {}", text::escape(&evidence.join("; ")));
            }
            if let Some(step) = next_step {
                say!("  Next: {}", text::escape(step));
            }
        }
        say!("In all: {} %", maturity.percent);
        Ok(())
    })
}
