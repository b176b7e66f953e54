//! What a run shows while it goes on, and at its end.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hexis_contract::{Document, IngestOutcome, Ingested, Studied, file_name};
use hexis_text as text;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::Result;
use crate::client::ClientError;
use crate::json::Format;

const BAR: &str = "{bar:30} {pos}/{len} {prefix}  {elapsed}  {wide_msg}";
/// How many skipped files the summary names.
const NAMED: usize = 10;

pub struct Report {
    bar: ProgressBar,
    is_quiet: bool,
    began: Instant,
    outcome: Mutex<Outcome>,
}

/// What `--json` prints.
#[derive(Default, Serialize)]
pub struct Outcome {
    /// Those that were read in this run, or were there already.
    pub documents: Vec<Document>,
    read: u32,
    /// Those of the files that were read that have replaced their earlier content.
    replaced: u32,
    unchanged: u32,
    /// Hidden files, keys, links and what git ignores.
    left_out: Vec<Remark>,
    skipped: Vec<Remark>,
    warnings: Vec<Remark>,
    failed: Vec<Remark>,
    pub facts: Option<Studied>,
    /// Why the run broke off, if it did.
    error: Option<String>,
}

#[derive(Serialize)]
struct Remark {
    path: String,
    why: String,
}

impl Report {
    pub fn new(is_quiet: bool) -> Result<Self> {
        let bar = match io::stderr().is_terminal() && !is_quiet {
            true => ProgressBar::new(0).with_style(ProgressStyle::with_template(BAR)?),
            false => ProgressBar::hidden(),
        };
        Ok(Self { bar, is_quiet, began: Instant::now(), outcome: Mutex::default() })
    }

    pub fn begin(&self, length: u64, unit: &'static str) {
        self.bar.reset();
        self.bar.set_length(length);
        self.bar.set_prefix(unit);
        self.bar.enable_steady_tick(Duration::from_millis(500));
    }

    pub fn advance(&self, path: &str) {
        self.bar.set_message(text::escape(file_name(path)));
        self.bar.inc(1);
    }

    /// Keeps the bar out of the way of what `work` prints or asks.
    pub fn aside<T>(&self, work: impl FnOnce() -> T) -> T {
        self.bar.suspend(work)
    }

    pub fn note(&self, line: &str) {
        if !self.is_quiet {
            self.aside(|| tell!("{}", text::escape(line)));
        }
    }

    pub fn take(&self, path: &str, Ingested { outcome, why, document }: Ingested) {
        let why = why.unwrap_or_default();
        let document = match (outcome, document) {
            (IngestOutcome::Skipped, _) => return self.skipped(path, &why),
            (IngestOutcome::Failed, _) | (_, None) => return self.failed(path, &why),
            (_, Some(document)) => document,
        };
        let is_new = outcome != IngestOutcome::Unchanged;
        for warning in document.warnings.iter().filter(|_| is_new) {
            self.warn(path, &warning.message);
        }
        let mut all = self.outcome();
        all.read += u32::from(is_new);
        all.replaced += u32::from(outcome == IngestOutcome::Replaced);
        all.unchanged += u32::from(!is_new);
        all.documents.push(document);
    }

    pub fn warn(&self, path: &str, why: &str) {
        let remark = self.tell("warning", path, why);
        self.outcome().warnings.push(remark);
    }

    pub fn left_out(&self, path: &str, why: &str) {
        self.outcome().left_out.push(Remark { path: path.to_owned(), why: why.to_owned() });
    }

    pub fn skipped(&self, path: &str, why: &str) {
        self.outcome().skipped.push(Remark { path: path.to_owned(), why: why.to_owned() });
    }

    pub fn failed(&self, path: &str, why: &str) {
        let remark = self.tell("error", path, why);
        self.outcome().failed.push(remark);
    }

    /// A run fails if a file has, or if all that it was given was skipped.
    pub fn finish(&self, error: Option<ClientError>, format: Format) -> Result<ExitCode> {
        self.bar.finish_and_clear();
        let mut outcome = self.outcome();
        outcome.error = error.map(|error| error.to_string());
        let Outcome { documents, skipped, failed, error, .. } = &*outcome;
        for Remark { path, why } in skipped.iter().take(NAMED) {
            tell!("{}", text::escape(&format!("warning: skipped {path}: {why}")));
        }
        if skipped.len() > NAMED {
            tell!("warning: skipped {} more. To see them all, add --json.", skipped.len() - NAMED);
        }
        format.print(
            &*outcome,
            |outcome| if self.is_quiet { Ok(()) } else { self.summarise(outcome) },
        )?;
        if let Some(error) = error {
            tell!(
                "error: {}. Run the same again to go on from where it stopped.",
                text::escape(error.trim_end_matches('.'))
            );
        }
        let is_good =
            error.is_none() && failed.is_empty() && (skipped.is_empty() || !documents.is_empty());
        Ok(if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn summarise(&self, outcome: &Outcome) -> Result {
        let (files, seconds) =
            (text::counted(outcome.read, "file"), self.began.elapsed().as_secs_f64());
        let counts = [
            (outcome.replaced as usize, "replaced an earlier version"),
            (outcome.unchanged as usize, "there already"),
            (outcome.skipped.len(), "skipped"),
            (outcome.left_out.len(), "left out as hidden, ignored, a key or a link"),
            (outcome.warnings.len(), "warned about"),
            (outcome.failed.len(), "failed"),
        ];
        let counts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("; {count} {what}"));
        say!("Read {files} in {seconds:.1} s{}.", counts.collect::<String>());
        if let Some(facts) = &outcome.facts {
            say!("Noted {facts}.");
        }
        match &outcome.documents[..] {
            [] => {}
            [only] if only.passages > 0 => {
                say!("To read it ({}), run: hexis docs open {}", only.summary(), only.short_id())
            }
            _ => say!("To search, run: hexis docs search WORDS"),
        }
        Ok(())
    }

    fn tell(&self, level: &str, path: &str, why: &str) -> Remark {
        self.aside(|| tell!("{}", text::escape(&format!("{level}: {path}: {why}"))));
        Remark { path: path.to_owned(), why: why.to_owned() }
    }

    pub fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
