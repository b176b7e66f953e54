//! `hexis doctor`. It changes nothing, and opens no microphone.

mod accounts;
mod agent;
mod channels;
mod desktop;
mod execution;
mod findings;
mod gateway;
mod host;
mod mind;
mod node;
#[cfg_attr(unix, path = "privacy/unix.rs")]
#[cfg_attr(windows, path = "privacy/windows.rs")]
mod privacy;
mod reachability;
mod route;

use std::process::ExitCode;

use serde::Serialize;

use self::findings::{Finding, Findings, Verdict};
use super::demo;
use crate::home::Home;
use crate::json::Format;
use crate::login::Login;
use crate::service::Service;
use crate::table::Table;
use crate::{Result, gateway_program};

#[derive(clap::Args)]
pub struct Doctor {
    /// Also run the proofs of `hexis demo`
    #[arg(long)]
    demo: bool,
    /// Also ask the model for one tool call, which may cost money
    #[arg(long)]
    llm: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    checks: Vec<Finding>,
}

impl Doctor {
    /// Exits 1 if a check fails. A warning is something that is not set up.
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let mut found = Findings::default();
        let (login, is_node) = (Login::of(&home.instance), home.node.require().is_ok());
        let (gateway, node) = (Service::gateway(home), Service::node(home));
        let is_gateway = home.is_gateway();
        if is_gateway && host::files(&mut found, "gateway.files", home, home.instance.folder()) {
            host::service(&mut found, home, &gateway);
            let client = match login {
                Ok(Some(login)) => gateway::afar(&mut found, home, &login),
                Ok(None) => {
                    host::clock(&mut found, "gateway.clock", home.instance.folder());
                    gateway::here(&mut found, home)
                }
                Err(error) => found.pass("gateway.login", Err(error), &home.command("logout")),
            };
            agent::check(&mut found, home, client.as_ref());
            route::check(&mut found, home);
        }
        if self.llm {
            agent::ask_model(&mut found, home);
        }
        if is_node && host::files(&mut found, "node.files", home, home.node.folder()) {
            host::service(&mut found, home, &node);
            host::clock(&mut found, "node.clock", home.node.folder());
            node::check(&mut found, home);
        }
        if is_node || home.node.voice().is_set_up() {
            desktop::speech(&mut found, home);
        }
        if !is_gateway && !is_node {
            let fix = gateway_program::require().map_or("hexis node init", |()| "hexis up --node");
            found.fail("setup", "this machine is neither a gateway nor a node", fix);
        }
        if self.demo {
            for proof in demo::prove(&[])?.proofs {
                let result = if proof.ok { Ok(proof.detail) } else { Err(proof.detail) };
                found.judge(&format!("demo.{}", proof.name), result, "hexis demo");
            }
        }
        let report = Report {
            ok: found.all.iter().all(|it| it.status != Verdict::Failed),
            checks: found.all,
        };
        self.format.print(&report, print)?;
        Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn print(report: &Report) -> Result {
    let mut table = Table::indented();
    for Finding { name, status, detail, fix } in &report.checks {
        let word = match status {
            Verdict::Ok => "ok",
            Verdict::Warning => "warning",
            Verdict::Failed => "FAILED",
        };
        table.row([&word, name, detail]);
        if let Some(fix) = fix {
            table.row([&"", &"", &format!("Run: {fix}")]);
        }
    }
    table.print()
}
