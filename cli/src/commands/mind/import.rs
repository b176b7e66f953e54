//! `hexis import`.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use hexis_contract::api::ImportMind;
use hexis_contract::{
    ErrorCode, ImportReport, ImportRequest, Intent, OPERATOR_KEY, OverrideReason, Protected,
    ReplacementState, Strategy,
};
use hexis_files::FileError;
use hexis_text as text;

use super::words;
use crate::Result;
use crate::client::Client;
use crate::commands::backup::is_stream;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hexis import mind.hmx.json --mind --dry-run
  hexis import mind.hmx.json --mind --confirm-intent port
  hexis import mind.hmx.json --replace worldview --replacement-rationale TEXT --confirm-intent port
  hexis import mind.hmx.json --strategy deliberative --confirm-intent port
  hexis import shared.hmx.json --confirm-intent telepathy

To keep this agent as it is, import into a new one: hexis instance create NAME")]
pub struct Import {
    /// An HMX file in JSON or JSONL, or - for stdin
    file: PathBuf,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The file's intent: port, duplicate, telepathy or analysis
    #[arg(long, value_name = "INTENT", required_unless_present = "dry_run")]
    confirm_intent: Option<Intent>,
    /// Move a whole mind into an agent that has no self of its own yet
    #[arg(long)]
    mind: bool,
    /// additive, deliberative, analysis-only or authoritative [default: by the file's intent]
    #[arg(long)]
    strategy: Option<Strategy>,
    /// Leave the identity out
    #[arg(long)]
    skip_identity: bool,
    /// Leave the worldview out
    #[arg(long)]
    skip_worldview: bool,
    /// Leave the narrative out
    #[arg(long)]
    skip_narrative: bool,
    /// Leave out links to records that the file lacks
    #[arg(long)]
    drop_dangling: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    replacing: Box<Replacing>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Replacing protected sections")]
struct Replacing {
    /// Ask the agent to take the file's section for its own. Repeat it for more
    #[arg(long, value_name = "SECTION", value_delimiter = ',', requires = "replacement_rationale")]
    replace: Vec<Protected>,
    /// Why
    #[arg(long, value_name = "TEXT", requires = "replace")]
    replacement_rationale: Option<String>,
    /// Make no request for a section that is the same, if the file names this agent's lineage
    #[arg(long, requires = "replace")]
    trust_matching_lineage_label: bool,
    /// Replace on your signature, where the agent cannot answer
    #[arg(long, requires_all = ["replace", "override_reason_code", "override_evidence_ref", "override_acknowledgement"])]
    force_replace: bool,
    /// Who signs
    #[arg(long, value_name = "NAME", requires = "force_replace")]
    operator_identity: Option<String>,
    /// The Ed25519 signature of the payload that a dry run shows, in base64
    #[arg(long, value_name = "SIGNATURE", requires = "force_replace")]
    operator_signature: Option<String>,
    /// agent_paused, agent_terminated, agent_unresponsive, state_corruption, emergency_recovery or lineage_integrity_failure
    #[arg(long, value_name = "CODE", requires = "force_replace")]
    override_reason_code: Option<OverrideReason>,
    /// Where the evidence is, as scheme:value
    #[arg(long, value_name = "REF", requires = "force_replace")]
    override_evidence_ref: Option<String>,
    /// Exactly: I accept responsibility for replacing this Hexis instance's protected state without its acknowledgement
    #[arg(long, value_name = "TEXT", requires = "force_replace")]
    override_acknowledgement: Option<String>,
}

impl Import {
    pub fn run(self, home: &Home) -> Result {
        let (client, replacing) = (Client::connect(&home.instance)?.for_bulk(), *self.replacing);
        let asked = ImportMind(ImportRequest {
            dry_run: self.dry_run,
            mind: self.mind,
            strategy: self.strategy,
            confirm_intent: self.confirm_intent,
            skip_identity: self.skip_identity,
            skip_worldview: self.skip_worldview,
            skip_narrative: self.skip_narrative,
            drop_dangling: self.drop_dangling,
            replace: (!replacing.replace.is_empty()).then(|| text::join(&replacing.replace)),
            replacement_rationale: replacing.replacement_rationale,
            trust_matching_lineage_label: replacing.trust_matching_lineage_label,
            force_replace: replacing.force_replace,
            operator_identity: replacing.operator_identity,
            operator_signature: replacing.operator_signature,
            operator_key: std::env::var(OPERATOR_KEY).ok().filter(|_| replacing.force_replace),
            override_acknowledgement: replacing.override_acknowledgement,
            override_reason_code: replacing.override_reason_code,
            override_evidence_ref: replacing.override_evidence_ref,
        });
        let answer = if is_stream(&self.file) {
            client.upload(asked, ureq::SendBody::from_reader(&mut io::stdin()))
        } else {
            let mut file = File::open(&self.file).map_err(FileError::of("read", &self.file))?;
            match file.metadata()? {
                found if found.is_dir() => {
                    return Err(format!("{} is a folder. Name a file.", self.file.display()).into());
                }
                found if found.is_file() => client.upload(asked, file),
                _ => client.upload(asked, ureq::SendBody::from_reader(&mut file)),
            }
        };
        let report = answer.map_err(|error| {
            let error = error.advise(
                ErrorCode::Dangling,
                "Nothing was changed. To import without such links, add --drop-dangling.",
            );
            error.advise(ErrorCode::Invalid, "Nothing was changed.").advise(
                ErrorCode::Refused,
                "Nothing was changed. For the other ways, see: hexis import --help",
            )
        })?;
        self.format.print(&report, print)
    }
}

fn print(report: &ImportReport) -> Result {
    let ImportReport { dry_run, intent, strategy, origin_instance, sections, .. } = report;
    let verb = if *dry_run { "Would import" } else { "Imported" };
    say!(
        "{verb} the {intent} from {}, by the strategy {}.",
        text::escape(origin_instance),
        words(strategy)
    );
    let mut table = Table::headed(["SECTION", "ADDED", "THERE ALREADY", "HELD", "LEFT OUT"]);
    for (name, counts) in sections {
        table.row([name, &counts.added, &counts.duplicates, &counts.held, &counts.skipped]);
    }
    if !sections.is_empty() {
        table.print()?;
    }
    if !report.verified.is_empty() {
        say!("These have the file's digests: {}.", text::join(report.verified.keys()));
    }
    for outcome in &report.replacements {
        say!("The request to replace the {}: {}.", words(outcome.section), words(outcome.state));
    }
    if let Some(signed) = report.operator_override.as_ref().filter(|_| *dry_run) {
        say!(
            "Sign these bytes, with the key {}:\n{}",
            signed.trust_anchor_id,
            signed.payload_base64
        );
    }
    for warning in &report.warnings {
        let more = if warning.count > 1 {
            format!(" (and {} more)", warning.count - 1)
        } else {
            String::new()
        };
        tell!(
            "warning: {}{more} [{}]",
            text::escape(&warning.message),
            text::escape(&warning.code)
        );
    }
    let next = match strategy {
        _ if *dry_run => format!("Nothing was changed. To do it, put --confirm-intent {intent} in the place of --dry-run."),
        Strategy::Deliberative => "The agent sees none of it yet. To decide, run: hexis import-review list".to_owned(),
        Strategy::AnalysisOnly => "The agent sees none of it. To read it, run: hexis import-review list --state analysis".to_owned(),
        _ if report.replacements.iter().any(|it| it.state == ReplacementState::Pending) => {
            "The agent is asked at its next beat or chat. To follow that, run: hexis self replacements".to_owned()
        }
        _ if !report.verified.is_empty() => "To read its self, run: hexis self".to_owned(),
        _ => return Ok(()),
    };
    tell!("{next}");
    Ok(())
}
