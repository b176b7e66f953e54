//! `hexis status` and `hexis ps`.

use std::process::ExitCode;

use hexis_contract::Status;
use hexis_contract::api::ShowStatus;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::node::describe_link;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::login::Login;
use crate::table::{Table, relative};
use crate::{Result, gateway_program};

#[derive(Serialize)]
struct Overview {
    running: bool,
    #[serde(flatten)]
    gateway: Option<Status>,
}

#[derive(Serialize)]
struct Process {
    name: &'static str,
    pid: u32,
    started_at: Timestamp,
    detail: String,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: Format,
    /// Print each field of the JSON as a line, NAME=VALUE
    #[arg(long)]
    raw: bool,
}

/// Exits 1 while no gateway runs.
pub fn status(home: &Home, Args { format, raw }: Args) -> Result<ExitCode> {
    let client = Client::if_running(&home.instance)?;
    let gateway = client.map(|client| client.call(ShowStatus())).transpose()?;
    let running = gateway.is_some();
    format.print(&Overview { running, gateway }, |overview| match &overview.gateway {
        _ if raw => print_fields("", &serde_json::to_value(overview)?),
        Some(status) => {
            if let Some(login) = Login::of(&home.instance)? {
                say!("This instance is logged in to {}.", login.address);
            }
            print(status)
        }
        None => {
            let advice = gateway_program::or_install("To start it, run: hexis up");
            say!("The gateway is not running. {advice}");
            if home.node.is_initialised() {
                say!("For this machine's node, run: hexis node status");
            }
            Ok(())
        }
    })?;
    Ok(if running { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print_fields(name: &str, value: &Value) -> Result {
    match value {
        Value::Object(fields) => {
            for (field, value) in fields {
                print_fields(format!("{name}.{field}").trim_start_matches('.'), value)?;
            }
        }
        Value::Null => say!("{name}="),
        Value::String(said) => say!("{name}={}", hexis_text::escape(said)),
        other => say!("{name}={}", hexis_text::escape(&other.to_string())),
    }
    Ok(())
}

fn print(status: &Status) -> Result {
    say!(
        "The gateway is running (Hexis {}, pid {}, started {}).",
        status.version,
        status.pid,
        relative(status.started_at)
    );
    let carriers = match &status.no_tcp {
        None => "UDP and TCP".to_owned(),
        Some(why) => format!("UDP only. For TCP, {why}"),
    };
    let mut table = Table::indented();
    table
        .row([&"Join URL", &status.url])
        .row([&"Listening", &format!("{} ({carriers})", status.listen)])
        .row([&"API", &format!("http://{}", status.api)])
        .row([&"Database", &status.database])
        .row([&"Nodes", &format!("{} online of {}", status.nodes_online, status.nodes)])
        .row([&"Jobs", &format!("{} running, {} queued", status.running_jobs, status.queued_jobs)]);
    if let Some(heartbeat) = &status.heartbeat {
        table.row([&"Heartbeat", &super::heartbeat::describe(heartbeat)]);
    }
    if status.messages + status.questions > 0 {
        let open = format!(
            "messages: {}, questions: {}. See: hexis inbox",
            status.messages, status.questions
        );
        table.row([&"Inbox", &open]);
    }
    if status.gateways > 1 {
        table.row([&"Gateways", &format!("{} share this database", status.gateways)]);
    }
    if status.pending_pairings > 0 {
        table.row([
            &"Requests",
            &format!("{} waiting. See: hexis node pairing list", status.pending_pairings),
        ]);
    }
    if status.pending_senders > 0 {
        let waiting =
            format!("{} waiting. See: hexis channels pairing list", status.pending_senders);
        table.row([&"Senders", &waiting]);
    }
    if status.pending_approvals > 0 {
        let waiting = format!("{} waiting. See: hexis approvals list", status.pending_approvals);
        table.row([&"Approvals", &waiting]);
    }
    table.print()
}

pub fn ps(home: &Home, format: Format) -> Result {
    let gateway = home.instance.gateway().holder()?.map(|running| Process {
        name: "gateway",
        pid: running.pid,
        started_at: running.started_at,
        detail: format!("nodes on {}, API on {}", running.listen, running.api),
    });
    let node = home.node.daemon().holder()?.map(|report| Process {
        name: "node",
        pid: report.pid,
        started_at: report.started,
        detail: describe_link(&report),
    });
    let dashboard = super::dashboard::lock(home).holder()?.map(|report| Process {
        name: "dashboard",
        pid: report.pid,
        started_at: report.started_at,
        detail: format!("on port {}. To sign in, run: hexis open", report.port),
    });
    format.print(
        &gateway.into_iter().chain(node).chain(dashboard).collect::<Vec<_>>(),
        |processes| {
            if processes.is_empty() {
                match Login::of(&home.instance)? {
                    Some(_) => tell!("Nothing is running here. For the gateway, run: hexis status"),
                    None => tell!("Nothing is running. To start the gateway, run: hexis up"),
                }
                return Ok(());
            }
            let mut table = Table::headed(["NAME", "PID", "STARTED", "DETAIL"]);
            for process in processes {
                table.row([
                    &process.name,
                    &process.pid,
                    &relative(process.started_at),
                    &process.detail,
                ]);
            }
            table.print()
        },
    )
}
