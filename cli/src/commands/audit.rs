//! `hexis audit`.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use hexis_api::model::Status;
use hexis_audit::{Entry, Event, Fault, JobEnd, Summary};
use hexis_files::{self as files, FileError};
use hexis_policy::gate::Target;
use hexis_protocol::{Fingerprint, text};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;
use crate::client::{Client, encode};
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, clip, list, relative};
use crate::values::Limit;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Audit {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the latest entries. With --json, each is whole
    List(List),
    /// Write the whole chain, one JSON object a line
    Export {
        /// A new file, private to you [default: stdout]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Check the chain, and name the first entry that was changed or removed. Exits 1 if there is one
    Verify(Verify),
}

#[derive(clap::Args)]
struct List {
    /// Only this kind
    #[arg(long, value_parser = Event::KINDS)]
    kind: Option<String>,
    /// Only this node's
    #[arg(long)]
    node: Option<String>,
    /// Only this job's, with its approval
    #[arg(long, value_name = "ID")]
    job: Option<String>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
struct Verify {
    /// An export, or - for stdin. It needs no gateway [default: the live chain]
    file: Option<PathBuf>,
    /// Accept only this gateway key, as at the end of `hexis gateway url`. Repeat it for several
    #[arg(long = "key", value_name = "FINGERPRINT")]
    keys: Vec<Fingerprint>,
    /// Begin at this entry, as after a gap that you have accounted for
    #[arg(long, value_name = "N", default_value_t = 1)]
    from: u64,
    #[command(flatten)]
    format: Format,
}

impl Audit {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        match self.command.unwrap_or(Command::List(self.list)) {
            Command::List(list) => list.run(&Client::connect(&home.instance)?)?,
            Command::Export { output } => export(&Client::connect(&home.instance)?, output)?,
            Command::Verify(verify) => return verify.run(home),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl List {
    fn run(self, client: &Client) -> Result {
        let mut path =
            format!("/audit?limit={}", u32::try_from(self.limit.limit).unwrap_or(u32::MAX));
        for (name, value) in [("kind", self.kind), ("node", self.node), ("job", self.job)] {
            path.extend(value.map(|value| format!("&{name}={}", encode(&value))));
        }
        self.format.print(&client.list::<Value>(&path, self.limit.limit)?, |entries| {
            if entries.is_empty() {
                tell!("There are no such entries.");
                return Ok(());
            }
            let mut table = Table::headed(["ENTRY", "WHEN", "KIND", "BY", "WHAT"]);
            for raw in entries {
                let (when, what) = match Entry::deserialize(raw) {
                    Ok(entry) => (relative(entry.at), clip(describe(entry.event), 120)),
                    Err(_) => (String::new(), "damaged. Run: hexis audit verify".to_owned()),
                };
                let [kind, by] =
                    ["kind", "by"].map(|field| raw[field].as_str().unwrap_or_default());
                table.row([&raw["seq"], &when, &kind, &by, &what]);
            }
            table.print()
        })
    }
}

fn describe(event: Event) -> String {
    let because = |why: Option<String>| why.map(|why| format!(" ({why})")).unwrap_or_default();
    let reach = |target: Option<Target>| {
        target.map(|it| format!(" {} on {}", it.command, it.node_id.short())).unwrap_or_default()
    };
    match event {
        Event::Job(job) => {
            let JobEnd { job_id, node_id, node, call, state, exit_code, receipt, .. } = *job;
            let code = exit_code.filter(|code| *code != 0).map(|code| format!(" with {code}"));
            let what = match receipt {
                Some(it) => {
                    format!("signed by {}: {}", node_id.short(), text::argv(&it.statement.argv))
                }
                None => format!("no receipt: {} {}", call.command, text::argv(&call.args)),
            };
            format!(
                "{:.8} on {node} {state}{}, {what}",
                job_id.to_string(),
                code.unwrap_or_default()
            )
        }
        Event::Pairing { node, decision, capabilities, note, .. } => {
            format!("{node} was {decision} for {}{}", list(capabilities), because(note))
        }
        Event::Label { node_id, node, tags } => {
            format!("{} is called {node}, with the tags: {}", node_id.short(), list(tags))
        }
        Event::Revocation { node, reason, .. } => format!("{node} was revoked{}", because(reason)),
        Event::Approval { tool, decision, reason, argv, arguments, .. } => {
            let what = argv.as_deref().map_or(arguments, text::argv);
            format!("{tool} was {decision} {}: {what}", reason.unwrap_or_default())
        }
        Event::Grant { tool, target, contexts, created_by, .. } => {
            format!("{created_by} granted {tool}{} in {}", reach(target), list(contexts))
        }
        Event::GrantRevocation { tool, target, .. } => {
            format!("the grant of {tool}{} was revoked", reach(target))
        }
        Event::Operator { operator, operator_id, decision } => {
            format!("{operator} ({}) was {decision}", operator_id.short())
        }
        Event::Restoration { backed_up_at } => format!("from a backup of {backed_up_at:.0}"),
        Event::End | Event::Other => "see --json".to_owned(),
    }
}

fn export(client: &Client, output: Option<PathBuf>) -> Result {
    let mut chain = client.open("/audit/export")?;
    let Some(path) = output else { return Ok(io::copy(&mut chain, &mut io::stdout()).map(drop)?) };
    if path.symlink_metadata().is_ok() {
        return Err(format!("{} exists already. Name a new file.", path.display()).into());
    }
    let mut write = || -> io::Result<File> {
        let staged = files::stage(&path)?;
        io::copy(&mut chain, &mut staged.as_file())?;
        Ok(staged.persist_noclobber(&path)?)
    };
    write().and_then(|file| file.sync_all()).map_err(FileError::of("write", &path))?;
    say!("{}", path.display());
    Ok(())
}

impl Verify {
    fn run(self, home: &Home) -> Result<ExitCode> {
        let Self { file, mut keys, from, format } = self;
        let source: Box<dyn Read> = match &file {
            Some(path) if path.as_os_str() == "-" => Box::new(io::stdin()),
            Some(path) => Box::new(File::open(path).map_err(FileError::of("read", path))?),
            None => {
                let client = Client::connect(&home.instance)?;
                if keys.is_empty() {
                    keys.push(client.get::<Status>("/status")?.fingerprint);
                }
                Box::new(client.open("/audit/export")?)
            }
        };
        let is_pinned = !keys.is_empty();
        let verified = hexis_audit::verify(BufReader::new(source), from, keys);
        let verdict = match &verified {
            Ok(summary) => json!({"ok": true, "chain": summary}),
            Err(Fault::Read(error)) => return Err(format!("cannot read the chain: {error}").into()),
            Err(fault) => json!({"ok": false, "entry": fault.entry(), "fault": fault.to_string()}),
        };
        format.print(&verdict, |_| match &verified {
            Ok(summary) => report(summary, is_pinned),
            Err(fault) => {
                say!("The chain is broken: {fault}.");
                Ok(())
            }
        })?;
        Ok(if verified.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn report(Summary { entries, jobs, receipts, head, gateway }: &Summary, is_pinned: bool) -> Result {
    say!("The chain is whole.");
    Table::indented()
        .row([&"Entries", entries])
        .row([&"Jobs", &format!("{jobs}, of which {receipts} have their node's receipt")])
        .row([&"Last entry", &format!("{} {}", head.seq, head.hash)])
        .row([&"Gateway key", &list(gateway)])
        .print()?;
    if !is_pinned {
        tell!(
            "Anybody can sign a chain. Compare that key with `hexis gateway url`, or pass it as --key."
        );
    }
    Ok(())
}
