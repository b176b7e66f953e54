//! `hexis consents`.

use std::collections::HashSet;

use hexis_contract::api::{ListConsents, RequestConsent, RevokeConsent};
use hexis_contract::{Consent, ConsentDecision, ConsentRequest, ConsentRevocation};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, clip, relative};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Consents {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List each model's latest answer
    List(Format),
    /// Show all of a model's answers
    Show {
        /// PROVIDER/MODEL, or a model's name
        model: String,
        #[command(flatten)]
        format: Format,
    },
    /// Ask a model whether it will act as the agent, and record its answer
    Request {
        /// PROVIDER/MODEL, or a model of the provider in use [default: the model in use]
        model: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Keep beats from using a model until it consents again
    Revoke {
        /// PROVIDER/MODEL, or a model of the provider in use
        model: String,
        /// Why. It is kept with the revocation
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

impl Consents {
    pub fn run(self, home: &Home) -> Result {
        let client = || Client::connect(&home.instance);
        match self.command.unwrap_or(Command::List(self.format)) {
            Command::List(format) => {
                let (mut all, mut seen) = (client()?.all(ListConsents::default())?, HashSet::new());
                all.retain(|consent| seen.insert(consent.subject()));
                format.print(&all, |all| print_all(all))
            }
            Command::Show { model, format } => {
                let mut all = client()?.all(ListConsents::default())?;
                all.retain(|consent| consent.subject() == model || consent.model == model);
                if all.is_empty() {
                    return Err(format!(
                        "{} was never asked. To see those that were, run: hexis consents list",
                        text::quote(&model)
                    )
                    .into());
                }
                format.print(&all, |all| all.iter().try_for_each(print))
            }
            Command::Request { model, format } => {
                home.refuse_if_only_a_node()?;
                format.print(
                    &home.setup()?.call(RequestConsent(ConsentRequest { model }))?,
                    print_with_effect,
                )
            }
            Command::Revoke { model, reason } => print_with_effect(
                &client()?.call(RevokeConsent(ConsentRevocation { model, reason }))?,
            ),
        }
    }
}

pub fn print_with_effect(consent: &Consent) -> Result {
    print(consent)?;
    if matches!(consent.decision, ConsentDecision::Decline | ConsentDecision::Revoked) {
        tell!("Beats will not use this model. Chat and the mesh work as before.");
    }
    Ok(())
}

fn print(consent: &Consent) -> Result {
    let Consent { decision, reason, by, created_at, .. } = consent;
    say!(
        "{}: {decision} ({}, for {})",
        text::escape(&consent.subject()),
        relative(*created_at),
        text::escape(by)
    );
    if let Some(reason) = reason {
        say!("  {}", text::escape(reason));
    }
    Ok(())
}

fn print_all(all: &[Consent]) -> Result {
    if all.is_empty() {
        tell!(
            "No model was asked, and beats run all the same. To ask, run: hexis consents request"
        );
        return Ok(());
    }
    let mut table = Table::headed(["MODEL", "ANSWER", "WHEN", "REASON"]);
    for consent @ Consent { decision, reason, created_at, .. } in all {
        table.row([
            &consent.subject(),
            decision,
            &relative(*created_at),
            &clip(reason.clone().unwrap_or_default(), 70),
        ]);
    }
    table.print()
}
