//! `hexis audit`.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use hexis_audit::{Entry, Event, Fault, JobEnd, Summary};
use hexis_contract::api::{ArchiveAudit, ExportAudit, ListAudit, ShowStatus};
use hexis_contract::{AuditArchival, AuditExport, AuditQuery};
use hexis_files::FileError;
use hexis_policy::gate::Target;
use hexis_protocol::Fingerprint;
use hexis_text as text;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::saving::{keep, save};
use crate::table::{Table, clip, list, relative};
use crate::values::{self, Limit};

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
    /// Move old entries out of the database into a file. Both go on verifying
    Archive(Archive),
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
    /// Archives, oldest first, and then an export, or - for stdin. It needs no gateway [default: the live chain]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
struct Archive {
    /// A new file, private to you
    file: PathBuf,
    /// Only entries of at least this age
    #[arg(long, value_name = "TIME", default_value = "30d", value_parser = values::seconds)]
    older_than: f64,
    #[command(flatten)]
    trust: Trust,
}

#[derive(clap::Args)]
struct Trust {
    /// Accept only this gateway key, as at the end of `hexis gateway url`. Repeat it for several
    #[arg(long = "key", value_name = "FINGERPRINT")]
    keys: Vec<Fingerprint>,
    /// Begin at this entry, as after a gap that you have accounted for
    #[arg(long, value_name = "N", default_value_t = 1)]
    from: u64,
}

impl Audit {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        match self.command.unwrap_or(Command::List(self.list)) {
            Command::List(list) => list.run(&Client::connect(&home.instance)?)?,
            Command::Export { output } => export(&Client::connect(&home.instance)?, output)?,
            Command::Verify(verify) => return verify.run(home),
            Command::Archive(archive) => archive.run(&Client::connect(&home.instance)?)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl List {
    fn run(self, client: &Client) -> Result {
        let query =
            AuditQuery { kind: self.kind, node: self.node, job: self.job, ..<_>::default() };
        self.format.print(&client.list(ListAudit(query), self.limit.limit)?, |entries| {
            if entries.is_empty() {
                tell!("There are no such entries.");
                return Ok(());
            }
            let mut table = Table::headed(["ENTRY", "WHEN", "KIND", "BY", "WHAT"]);
            for raw in entries {
                let (when, what) = match Entry::deserialize(raw) {
                    Ok(entry) => (
                        relative(entry.at),
                        clip(describe(entry.event, hexis_audit::is_deleted(raw)), 120),
                    ),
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

fn describe(event: Event, is_deleted: bool) -> String {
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
                None if is_deleted => format!("{} [deleted]", call.command),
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
            let arguments = if is_deleted { "[deleted]".to_owned() } else { arguments };
            let what = argv.as_deref().map_or(arguments, text::argv);
            format!("{tool} was {decision} {}: {what}", reason.unwrap_or_default())
        }
        Event::Grant { tool, target, destination, contexts, created_by, .. } => {
            let to = destination.map(|place| format!(" to {place}")).unwrap_or_default();
            format!("{created_by} granted {tool}{}{to} in {}", reach(target), list(contexts))
        }
        Event::GrantRevocation { tool, target, .. } => {
            format!("the grant of {tool}{} was revoked", reach(target))
        }
        Event::Operator { operator, operator_id, decision } => {
            format!("{operator} ({}) was {decision}", operator_id.short())
        }
        Event::Sender { channel, sender, decision } => {
            format!("{sender} on {channel} was {decision}")
        }
        Event::Mind { action, subject, details } => {
            let section = details.get("section").map(|it| format!(" ({it})")).unwrap_or_default();
            format!("{}: {subject}{section}", action.replace('_', " "))
        }
        Event::Tools { added, changed, removed } => {
            let names = |verb, all: Vec<&String>| {
                (!all.is_empty()).then(|| format!("{verb} {}", hexis_text::join(all)))
            };
            let parts = [
                names("added", added.keys().collect()),
                names("changed", changed.keys().collect()),
                names("removed", removed.iter().collect()),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
        }
        Event::Patch { file, decision, .. } => format!("a patch of {file} was {decision}"),
        Event::Restoration { backed_up_at } => format!("from a backup of {backed_up_at:.0}"),
        Event::Archival { through, .. } => format!("the entries up to {through} were archived"),
        Event::Archived { .. } => "this entry and those before it are in an archive".to_owned(),
        Event::Erased { .. } => "[deleted]".to_owned(),
        Event::End | Event::Other => "see --json".to_owned(),
    }
}

fn export(client: &Client, output: Option<PathBuf>) -> Result {
    let mut chain = client.call(ExportAudit::default())?;
    let Some(path) = output else { return Ok(io::copy(&mut chain, &mut io::stdout()).map(drop)?) };
    keep(save(chain, &path)?, &path)
}

impl Trust {
    /// The keys that were named, or else the gateway's own.
    fn keys_of(&self, client: &Client) -> Result<Vec<Fingerprint>> {
        match self.keys.is_empty() {
            true => Ok(vec![client.call(ShowStatus())?.fingerprint]),
            false => Ok(self.keys.clone()),
        }
    }
}

impl Archive {
    /// Nothing leaves the database before the file is on disk and has been verified.
    fn run(self, client: &Client) -> Result {
        let age = Duration::try_from_secs_f64(self.older_than)?;
        let before = Timestamp::now().checked_sub(age)?;
        let saved =
            save(client.call(ExportAudit(AuditExport { before: Some(before) }))?, &self.file)?;
        let (export, keys) = (BufReader::new(saved.reopen()?), self.trust.keys_of(client)?);
        let Summary { entries, deleted, head, .. } =
            hexis_audit::verify(export, self.trust.from, keys).map_err(|fault| {
                format!("nothing was archived, since the chain is broken: {fault}")
            })?;
        if entries == 0 {
            tell!("No entry is that old, so nothing was archived. See --older-than.");
            return Ok(());
        }
        keep(saved, &self.file)?;
        client.patient().call(ArchiveAudit(AuditArchival { seq: head.seq, hash: head.hash }))?;
        tell!(
            "Archived {entries} entries, up to entry {}. That file is now their only copy.",
            head.seq
        );
        if deleted > 0 {
            tell!(
                "{deleted} of them had lost their words before, by a deletion or jobs.keep_days."
            );
        }
        Ok(())
    }
}

impl Verify {
    fn run(self, home: &Home) -> Result<ExitCode> {
        let Self { files, trust, format } = self;
        let (mut source, mut keys): (Box<dyn Read>, _) =
            (Box::new(io::empty()), trust.keys.clone());
        for path in &files {
            source = match path.as_os_str() == "-" {
                true => Box::new(source.chain(io::stdin())),
                false => {
                    Box::new(source.chain(File::open(path).map_err(FileError::of("read", path))?))
                }
            };
        }
        if files.is_empty() {
            let client = Client::connect(&home.instance)?;
            (source, keys) =
                (Box::new(client.call(ExportAudit::default())?), trust.keys_of(&client)?);
        }
        let is_pinned = !keys.is_empty();
        let verified = hexis_audit::verify(BufReader::new(source), trust.from, keys);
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

fn report(summary: &Summary, is_pinned: bool) -> Result {
    let Summary { entries, jobs, receipts, deleted, archived, head, gateway } = summary;
    say!("The chain is whole.");
    let mut table = Table::indented();
    if *archived > 0 {
        table.row([&"Archived", &format!("entries 1 to {archived}, which were not checked")]);
    }
    table.row([&"Entries", entries]);
    if *deleted > 0 {
        table.row([&"Deleted", &format!("the words of {deleted} of them")]);
    }
    table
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
