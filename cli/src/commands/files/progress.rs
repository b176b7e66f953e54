//! What a copy shows while it runs, and at its end.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use hexis_text as text;
use hexis_transfer::{EXISTS, Report};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::Result;
use crate::json::Format;

const BAR: &str = "{wide_bar} {bytes}/{total_bytes}  {bytes_per_sec}  {eta} left";
/// A copy that broke off after fewer bytes has nothing to go on from.
const WORTH_ADVICE: u64 = 1 << 20;

pub struct Progress {
    bar: ProgressBar,
    format: Format,
    began: Instant,
    outcome: Mutex<Outcome>,
}

/// What `--json` prints.
#[derive(Default, Serialize)]
struct Outcome {
    /// Those that were copied or were there already, and their size.
    files: u64,
    bytes: u64,
    already_there: u64,
    /// Of a copy that was one job.
    blake3: Option<String>,
    problems: Vec<Left>,
    skipped: Vec<Left>,
    /// Why the copy broke off, if it did.
    error: Option<String>,
    #[serde(skip)]
    jobs: usize,
}

#[derive(Serialize)]
struct Left {
    path: String,
    why: String,
}

impl Progress {
    pub fn new(format: Format, quiet: bool) -> Result<Self> {
        let bar = match io::stderr().is_terminal() && !quiet {
            true => ProgressBar::new(0).with_style(ProgressStyle::with_template(BAR)?),
            false => ProgressBar::hidden(),
        };
        Ok(Self { bar, format, began: Instant::now(), outcome: Mutex::default() })
    }

    /// A node may have written any of it.
    pub fn take(&self, report: Report) {
        let warn = |line: String| self.bar.suspend(|| tell!("{}", text::escape(&line)));
        match report {
            Report::Total { bytes, .. } => self.bar.inc_length(bytes),
            Report::Progress { bytes } => self.bar.inc(bytes),
            Report::File { bytes, was_there, .. } => {
                let mut outcome = self.outcome();
                outcome.files += 1;
                outcome.bytes = outcome.bytes.saturating_add(bytes);
                outcome.already_there += u64::from(was_there);
            }
            Report::Skipped { path, why } => {
                warn(format!("warning: left out {}: {why}", text::quote(&path)));
                self.outcome().skipped.push(Left { path, why });
            }
            Report::Problem { path, why } => {
                let advice = if why == EXISTS { ". To replace it, add --overwrite." } else { "" };
                warn(format!("error: {} was not copied: {why}{advice}", text::quote(&path)));
                self.outcome().problems.push(Left { path, why });
            }
            Report::Done(summary) => {
                let mut outcome = self.outcome();
                outcome.jobs += 1;
                outcome.blake3 = summary.blake3.filter(|_| outcome.jobs == 1);
            }
            Report::Notice { text } => warn(format!("hexis: {text}")),
            Report::Failed { why } => self.outcome().error = Some(why),
        }
    }

    /// Says how it went, and whether all of `jobs` copied all that they should.
    pub fn finish(&self, jobs: usize, error: Option<String>, quiet: bool) -> Result<bool> {
        self.bar.finish_and_clear();
        let mut outcome = self.outcome();
        let broke_off =
            (outcome.jobs < jobs).then(|| hexis_transfer::TransferError::BrokenOff.to_string());
        outcome.error = error.or(outcome.error.take()).or(broke_off);
        self.format.print(&*outcome, |Outcome { files, bytes, already_there, .. }| {
            let seconds = self.began.elapsed().as_secs_f64();
            let (noun, size) = (if *files == 1 { "file" } else { "files" }, HumanBytes(*bytes));
            match already_there {
                _ if quiet || (*files == 0 && (outcome.error.is_some() || !outcome.problems.is_empty())) => {}
                0 => say!("Copied {files} {noun}, {size}, in {seconds:.1} s."),
                all if all == files => say!("Nothing to copy: {files} {noun} there already, with the same contents."),
                some => say!("Copied {} of {files} files in {seconds:.1} s. The same were there already for {some}.", files - some),
            }
            Ok(())
        })?;
        if let Some(error) = &outcome.error {
            let advice = match error.ends_with(hexis_transfer::FOLDER) {
                true => ". Add -r.",
                false if self.bar.position() >= WORTH_ADVICE && !error.contains(" refused: ") => {
                    ". Run it again to go on from where it stopped."
                }
                false => "",
            };
            tell!(
                "error: {}{advice}",
                text::escape(if advice.is_empty() { error } else { error.trim_end_matches('.') })
            );
        }
        Ok(outcome.error.is_none() && outcome.problems.is_empty())
    }

    fn outcome(&self) -> MutexGuard<'_, Outcome> {
        self.outcome.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
