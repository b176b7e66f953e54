//! An import: what may be done with a file, and doing it in one transaction.

use std::collections::BTreeMap;

use hexis_contract::{Card, ImportReport, ImportRequest, Intent, Protected, Strategy};
use hexis_hmx::{self as hmx, Entry, Section, Source, TrustAnchor, refs};
use hexis_store::mind::MindTransaction;
use hexis_text as text;
use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use super::inspect::Warnings;
use super::placing::{Placing, make_link};
use super::replacement::Replacing;
use super::{AgentState, Inspected, LINEAGE};
use crate::persona::{Contents, occupied, traits};
use crate::{Mind, MindError, Result, log};

/// The instance that imports.
pub struct Importer<'a> {
    pub instance: &'a str,
    pub card: &'a Card,
    pub anchor: Option<TrustAnchor>,
    pub agent: AgentState,
    pub now: Timestamp,
}

/// What is to be done with a file.
struct Plan {
    strategy: Strategy,
    /// The protected sections that are taken from it.
    sections: Vec<Protected>,
    adopts_lineage: bool,
}

impl Mind {
    /// A dry run does the very same, and does not commit.
    pub async fn import(
        &self,
        file: Inspected,
        asked: &ImportRequest,
        into: Importer<'_>,
    ) -> Result<ImportReport> {
        let mut transaction = self.store.change_mind().await?;
        let plan = Plan::make(&mut transaction, &file, asked).await?;
        let Inspected { outline, mut protected, invalid, names, spools, spooled } = file;
        let (source, now) = (&outline.envelope.source, into.now);
        let mut placing = Placing {
            source,
            strategy: plan.strategy,
            drops_dangling: asked.drop_dangling,
            instance: into.instance,
            now,
            names,
            counts: BTreeMap::new(),
            warnings: Warnings::default(),
            known_through: transaction.newest_memory().await?,
            links: Vec::new(),
        };
        for (section, (why, count)) in invalid {
            placing.warnings.add("invalid_record", count, || format!("{why}. It is left out"));
            placing.count(section).skipped += count;
        }
        for name in &outline.unknown {
            let code = if name == "config" { "config_not_applied" } else { "unknown_section" };
            placing
                .warnings
                .add(code, 1, || format!("the section {} is left out", text::quote(name)));
        }
        let digests: BTreeMap<_, _> =
            protected.iter().map(|(it, all)| (*it, hmx::section_digest(*it, all))).collect();
        for (section, records) in
            protected.extract_if(.., |section, _| !plan.sections.contains(section))
        {
            placing.count(Section::Protected(section)).skipped += said(section, &records);
            for own in records.iter().flat_map(refs::own) {
                placing.names.find(own).into_iter().for_each(|name| name.id = Uuid::nil());
            }
        }

        if let Some(count) =
            outline.sections.get(&Section::Memories).filter(|_| placing.area().is_none())
        {
            placing.names.order_memories(*count);
        }
        if plan.strategy != Strategy::AnalysisOnly {
            placing.find_duplicates(&mut transaction).await?;
        }
        let mut placed = 0;
        for spool in spools {
            let mut batches = spool.batches();
            while let Some(batch) = batches.recv().await.transpose()? {
                placed += batch.len() as u64;
                placing.place(&mut transaction, batch).await?;
            }
        }
        // A reader that has died ends its batches too.
        if placed != spooled {
            return Err(std::io::Error::other("its copy was not read to the end").into());
        }
        for link in std::mem::take(&mut placing.links) {
            make_link(&mut transaction, link, placing.known_through).await?;
        }
        let incoming = place_protected(&mut transaction, &mut placing, protected).await?;

        let (mut verified, mut replacements, mut operator_override) = Default::default();
        if plan.strategy == Strategy::Authoritative {
            let replacing = Replacing { asked, source, into: &into };
            (replacements, operator_override) = replacing.run(&mut transaction, incoming).await?;
        } else {
            verified = adopt(&mut transaction, incoming, digests, into.card).await?;
        }
        if plan.adopts_lineage {
            transaction.set_value(LINEAGE, &source.hexis_lineage_id).await?;
        }
        placing.counts.retain(|_, counts| *counts != Default::default());
        let report = ImportReport {
            dry_run: asked.dry_run,
            export_id: source.export_id.clone(),
            intent: source.export_intent,
            strategy: plan.strategy,
            origin_instance: source.origin_instance.clone(),
            lineage: source.hexis_lineage_id.clone(),
            sections: placing.counts,
            replacements,
            verified,
            operator_override,
            warnings: placing.warnings.0,
        };
        if !asked.dry_run {
            note_import(&mut transaction, &report, now).await?;
            transaction.commit().await?;
        }
        Ok(report)
    }
}

impl Plan {
    async fn make(
        view: &mut MindTransaction<'_>,
        file: &Inspected,
        asked: &ImportRequest,
    ) -> Result<Self> {
        let Source { export_intent: intent, hexis_lineage_id: lineage, .. } =
            &file.outline.envelope.source;
        confirm(*intent, asked)?;
        let (own, replaced) = (occupied(view).await?, replaced_by(asked)?);
        let strategy = strategy_for(*intent, asked, !replaced.is_empty(), &own)?;
        let skipped = [
            asked.skip_identity.then_some(Protected::Identity),
            asked.skip_worldview.then_some(Protected::Worldview),
            asked.skip_narrative.then_some(Protected::Narrative),
        ];
        let is_skipped = |section: &Protected| skipped.contains(&Some(*section));
        if let Some(section) = Protected::ALL
            .into_iter()
            .filter(is_skipped)
            .find(|it| asked.mind || replaced.contains(it))
        {
            return Err(MindError::Invalid(format!(
                "the {section} cannot be both taken and skipped"
            )));
        }
        let present = file
            .protected
            .iter()
            .filter(|(section, records)| asked.mind || said(**section, records) > 0);
        let mut sections: Vec<_> =
            present.map(|(section, _)| *section).filter(|it| !is_skipped(it)).collect();
        let is_same_agent = view.value::<String>(LINEAGE).await?.as_ref() == Some(lineage);
        let refuse = |why: String| Err(MindError::Refused(why));
        match strategy {
            Strategy::Authoritative => {
                if !file.outline.envelope.features.iter().any(|it| it == hmx::REPLACEMENT_FEATURE) {
                    return refuse(format!(
                        "the file lacks the feature {}",
                        hmx::REPLACEMENT_FEATURE
                    ));
                }
                sections = replaced;
                require_sound(file, &sections)?;
            }
            Strategy::Additive if !sections.is_empty() && !intent.carries_self() => {
                let names = text::join(&sections);
                return refuse(format!(
                    "it has {names}, which only a port or a duplicate may bring (bootstrap_state_violation)"
                ));
            }
            Strategy::Additive if !own.is_empty() && (asked.mind || !sections.is_empty()) => {
                return refuse(format!(
                    "this agent has its own {}, so it is not an empty target (bootstrap_state_violation). \
                     A new instance is one",
                    text::join(own)
                ));
            }
            Strategy::Additive if !own.is_empty() && intent.carries_self() && !is_same_agent => {
                return refuse(format!("it is a {intent} of another agent (lineage_mismatch)"));
            }
            Strategy::Additive if asked.mind && file.outline.envelope.is_filtered => {
                return refuse(
                    "it has only some of the memories, so it is no whole mind".to_owned(),
                );
            }
            Strategy::Additive if asked.mind => {
                require_sound(file, &Protected::ALL)?;
                if let Some((why, _)) = file.invalid.values().next() {
                    return refuse(format!(
                        "{why}. A mind is imported whole, and a plain import leaves that record out"
                    ));
                }
            }
            _ => {}
        }
        let adopts_lineage =
            strategy == Strategy::Additive && own.is_empty() && intent.carries_self();
        Ok(Self { strategy, sections, adopts_lineage })
    }
}

fn confirm(intent: Intent, asked: &ImportRequest) -> Result {
    let why = match asked.confirm_intent {
        _ if asked.mind && intent != Intent::Port => {
            format!("a mind is a port, and this file's intent is {intent}")
        }
        Some(given) if given != intent => format!("the file's intent is {intent}, and not {given}"),
        None if !asked.dry_run => {
            format!("the file's intent is {intent}, which has to be confirmed")
        }
        _ => return Ok(()),
    };
    Err(MindError::Invalid(why))
}

fn replaced_by(asked: &ImportRequest) -> Result<Vec<Protected>> {
    let names = asked.replace.iter().flat_map(|list| list.split(',')).map(str::trim);
    let mut sections = names
        .map(|name| name.parse().map_err(|why| MindError::Invalid(format!("replace: {why}"))))
        .collect::<Result<Vec<Protected>>>()?;
    sections.sort();
    sections.dedup();
    Ok(sections)
}

fn strategy_for(
    intent: Intent,
    asked: &ImportRequest,
    replaces: bool,
    own: &[Protected],
) -> Result<Strategy> {
    let strategy = asked.strategy.unwrap_or(match intent {
        _ if replaces => Strategy::Authoritative,
        // An empty target has nothing to replace.
        Intent::Port | Intent::Duplicate if asked.mind || own.is_empty() => Strategy::Additive,
        Intent::Port | Intent::Duplicate => Strategy::Authoritative,
        Intent::Telepathy => Strategy::Deliberative,
        Intent::Analysis => Strategy::AnalysisOnly,
    });
    let why = match strategy {
        _ if asked.mind && strategy != Strategy::Additive => {
            "a mind is imported additively, and replaces nothing"
        }
        Strategy::Authoritative if !intent.carries_self() => {
            "only a port or a duplicate may replace a section"
        }
        Strategy::Authoritative if !replaces => {
            let why = "the file is sound, and an authoritative import has to name the sections that it would replace";
            return Err(MindError::Refused(why.to_owned()));
        }
        Strategy::Authoritative => return Ok(strategy),
        _ if replaces || asked.force_replace => {
            "only the strategy authoritative replaces a section"
        }
        _ => return Ok(strategy),
    };
    Err(MindError::Invalid(why.to_owned()))
}

/// Each of the sections must be in the file, whole, and with its digest.
fn require_sound(file: &Inspected, sections: &[Protected]) -> Result {
    for section in sections {
        let why = match file.invalid.get(&Section::Protected(*section)) {
            Some((why, _)) => why.clone(),
            None if !file.protected.contains_key(section) => {
                format!("the file has no section {section}")
            }
            None if !file.outline.envelope.digests.contains_key(&section.to_string()) => {
                format!("the file has no digest of its section {section}")
            }
            None => continue,
        };
        return Err(MindError::Invalid(why));
    }
    Ok(())
}

/// How many records there are. A narrative with nothing in its lists is none.
fn said(section: Protected, records: &[Value]) -> u64 {
    let is_blank = section == Protected::Narrative && traits::of(section, records).is_empty();
    if is_blank { 0 } else { records.len() as u64 }
}

/// Holds the protected records, or else returns them as they would be stored.
async fn place_protected(
    transaction: &mut MindTransaction<'_>,
    placing: &mut Placing<'_>,
    protected: BTreeMap<Protected, Vec<Value>>,
) -> Result<Vec<Contents>> {
    let mut incoming = Vec::new();
    for (name, given) in protected {
        let (section, mut records) = (Section::Protected(name), Vec::new());
        for (record, number) in given.into_iter().zip(1..) {
            records.extend(placing.localise(Entry { section, number, record })?);
        }
        if placing.area().is_some() {
            placing.put(transaction, section, records).await?;
            continue;
        }
        if placing.strategy == Strategy::Additive {
            placing.count(section).added += said(name, &records);
        }
        incoming.push(Contents::imported(
            name,
            &records,
            &placing.source.origin_instance,
            placing.now,
        ));
    }
    Ok(incoming)
}

/// Stores the sections, reads them back, and returns the digests that are still the file's.
async fn adopt(
    transaction: &mut MindTransaction<'_>,
    incoming: Vec<Contents>,
    mut digests: BTreeMap<Protected, String>,
    card: &Card,
) -> Result<BTreeMap<Protected, String>> {
    digests.retain(|section, _| incoming.iter().any(|contents| contents.section == *section));
    for contents in incoming {
        let digest = digests.get(&contents.section).map_or("", String::as_str);
        contents.save_exactly(transaction, digest, card).await?;
    }
    Ok(digests)
}

async fn note_import(
    transaction: &mut MindTransaction<'_>,
    report: &ImportReport,
    now: Timestamp,
) -> Result {
    let total = |count: fn(&hexis_contract::SectionCounts) -> u64| {
        report.sections.values().map(count).sum::<u64>()
    };
    let names: Vec<_> =
        report.verified.iter().map(|(section, digest)| (section.to_string(), digest)).collect();
    let mut details = vec![
        ("intent", report.intent.to_string()),
        ("strategy", report.strategy.to_string()),
        ("added", total(|it| it.added).to_string()),
        ("held", total(|it| it.held).to_string()),
    ];
    details.extend(names.iter().map(|(section, digest)| (section.as_str(), (*digest).clone())));
    log(transaction, "imported", &report.export_id, &details, now).await
}
