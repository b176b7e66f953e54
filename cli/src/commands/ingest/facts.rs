//! The part of a run that asks the model, and so may cost money.

use hexis_contract::api::{EstimateStudy, StudyDocument};
use hexis_contract::{ErrorCode, Studied, Study, StudyCost, StudyMode, StudyPlan};

use super::report::Report;
use crate::Result;
use crate::client::Client;
use crate::terminal::Yes;
use crate::values::fraction;

/// A run that may take more requests asks first.
const LARGE: u32 = 20;
const DOCUMENTS_AT_ONCE: usize = 5000;
/// After so many failures in a row, the fault is not a document's.
const MAX_FAILURES: u32 = 3;

#[derive(clap::Args)]
pub struct Facts {
    /// With a model: fast notes facts, slow also weighs each against what is known, and hybrid does that
    /// for the important ones [default: fast]
    #[arg(long)]
    mode: Option<StudyMode>,
    /// Only store the documents and make them searchable, which asks no model
    #[arg(long, conflicts_with_all = ["mode", "min_importance", "base_trust", "permanent"])]
    no_facts: bool,
    /// Give no fact a lower importance, from 0 to 1
    #[arg(long, value_name = "F", value_parser = fraction)]
    min_importance: Option<f64>,
    /// How far the facts are believed, from 0 to 1 [default: 0.5]
    #[arg(long, value_name = "F", value_parser = fraction)]
    base_trust: Option<f64>,
    /// Mark the facts as never to fade
    #[arg(long)]
    permanent: bool,
    #[command(flatten)]
    yes: Yes,
}

impl Facts {
    pub fn draw(&self, client: &Client, report: &Report) {
        if let Err(why) = self.try_to_draw(client, report) {
            report.failed("facts", &why.to_string());
        }
    }

    fn try_to_draw(&self, client: &Client, report: &Report) -> Result {
        let mut documents = report.outcome().documents.clone();
        documents.retain(|it| it.studied < it.passages && !self.no_facts);
        documents.sort_by(|a, b| a.path.cmp(&b.path));
        documents.dedup_by_key(|it| it.id);
        let (mode, mut steps, mut tokens) = (self.mode.unwrap_or_default(), 0, 0);
        for some in documents.chunks(DOCUMENTS_AT_ONCE) {
            let cost: StudyCost = client.call(EstimateStudy(StudyPlan {
                documents: some.iter().map(|it| it.id).collect(),
            }))?;
            match cost.obstacle {
                Some(why) if self.mode.is_some() => return Err(why.into()),
                Some(why) => {
                    report.note(&format!(
                        "No facts were noted, which searching does not need: {why}"
                    ));
                    return Ok(());
                }
                None => (steps, tokens) = (steps + cost.steps, tokens + cost.tokens),
            }
        }
        if steps == 0 {
            return Ok(());
        }
        let most = steps * mode.requests();
        if most > LARGE {
            let requests =
                if most > steps { format!("{steps} to {most}") } else { steps.to_string() };
            let cost = format!(
                "Noting their facts takes {requests} requests to the model, which reads about {tokens} tokens."
            );
            let agreed = report.aside(|| {
                tell!("The documents are stored, and can be searched. {cost}");
                self.yes.confirm("Go ahead?")
            });
            if agreed.is_err() {
                report.aside(|| {
                    tell!("No facts were noted. For those, run the same again with --yes.")
                });
                return Ok(());
            }
        }
        let Self { min_importance, base_trust, permanent, .. } = *self;
        let (study, mut failures) = (Study { mode, min_importance, base_trust, permanent }, 0);
        report.begin(steps.into(), "steps");
        for document in &documents {
            loop {
                let step: Studied =
                    match client.call(StudyDocument(document.id.to_string(), study.clone())) {
                        Err(why) if why.is(ErrorCode::Upstream) && failures + 1 < MAX_FAILURES => {
                            report.failed(
                                &document.path,
                                &format!("it can be searched, and noting its facts failed: {why}"),
                            );
                            failures += 1;
                            break;
                        }
                        step => step?,
                    };
                let is_done = step.steps_left == 0;
                *report.outcome().facts.get_or_insert_default() += step;
                failures = 0;
                report.advance(&document.path);
                if is_done {
                    break;
                }
            }
        }
        Ok(())
    }
}
