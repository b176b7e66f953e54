//! Giving a file's records local refs, and putting them where they belong.

use hexis_contract::{SectionCounts, StagedState, Strategy};
use hexis_hmx::{self as hmx, Entry, GROUP, Section, Source, exact, refs};
use hexis_store::mind::{Area, Link, LinkKind, MindTransaction, RecordRow};
use hexis_text as text;
use jiff::Timestamp;
use serde_json::Value;
use std::collections::BTreeMap;
use uuid::Uuid;

use super::inspect::{Names, Warnings, content_key, name_of};
use super::{local, memory_record, review, stamp};
use crate::{MindError, Result, clip, id_for};

pub(super) struct Placing<'a> {
    pub source: &'a Source,
    pub strategy: Strategy,
    pub drops_dangling: bool,
    pub instance: &'a str,
    pub now: Timestamp,
    pub names: Names,
    pub counts: BTreeMap<String, SectionCounts>,
    pub warnings: Warnings,
    /// The number of the newest memory before the import.
    pub known_through: i64,
    /// From a memory's own `superseded_by`. They are made once all memories are there.
    pub links: Vec<Link>,
}

impl Placing<'_> {
    /// Has each memory whose normalised text is there already stand for that one.
    pub async fn find_duplicates(&mut self, transaction: &mut MindTransaction<'_>) -> Result {
        let names = &mut self.names.0;
        names.sort_unstable_by_key(|name| name.content);
        let look = |id, content: &str, is_active| {
            let key = content_key(&hmx::content_hash(content));
            let first = names.partition_point(|name| name.content < key);
            for name in names[first..].iter_mut().take_while(|name| name.content == key) {
                if !name.id.is_nil() && (is_active || !name.is_duplicate) {
                    (name.id, name.is_duplicate) = (id, true);
                }
            }
        };
        transaction.each_content(look).await?;
        self.names.sort();
        Ok(())
    }

    pub fn count(&mut self, section: Section) -> &mut SectionCounts {
        self.counts.entry(section.name().to_owned()).or_default()
    }

    /// Where records are held, unless they go straight in.
    pub fn area(&self) -> Option<Area> {
        match self.strategy {
            Strategy::Deliberative => Some(Area::Review),
            Strategy::AnalysisOnly => Some(Area::Analysis),
            Strategy::Additive | Strategy::Authoritative => None,
        }
    }

    /// The record with local refs and this hop in its provenance. `None` if it has lost a link that it cannot do without.
    pub fn localise(&mut self, mut entry: Entry) -> Result<Option<Value>> {
        let (section, name) = (entry.section, name_of(&entry));
        let record = &mut entry.record;
        if section == Section::AuditRecords {
            return Ok(Some(entry.record));
        }
        if section == Section::Memories
            || section.protected().is_some_and(|_| section.name() != "narrative")
        {
            let mode = match self.area() {
                Some(Area::Review) => Some("imported_staged"),
                Some(Area::Analysis) => Some("analysis_only"),
                None => {
                    (!self.source.export_intent.carries_self()).then_some("imported_and_accepted")
                }
            };
            stamp(record, self.source, self.instance, mode, self.now);
        }
        if !self.source.export_intent.carries_self() && section == Section::Memories {
            record
                .as_object_mut()
                .map(|it| ["access_count", "last_accessed"].map(|field| it.remove(field)));
        }
        let free = ["source_ref", "target_ref"]
            .map(|end| (!refs::names_a_record(record, end)).then_some(end));
        let (mut lost, mut dangling) = (Vec::new(), None);
        refs::rewrite(record, &mut |field, given| {
            let found = self.names.find(given).map(|name| name.id);
            if found.is_none() && free.contains(&Some(field)) {
                return refs::local_id(given).map(local::ref_to);
            }
            let found_here = found.filter(|id| !id.is_nil());
            if found_here.is_none() {
                let told = format!(
                    "{name} has {} in {}",
                    text::quote(&clip(given, 100)),
                    text::escape(&clip(field, 100))
                );
                dangling = dangling.take().or(found.is_none().then(|| told.clone()));
                lost.push(told);
            }
            found_here.map(local::ref_to)
        });
        // A task's inputs are raw units, which most files leave out.
        let is_task = section == Section::InFlightWork;
        if let Some(told) = dangling.filter(|_| !self.drops_dangling && !is_task) {
            return Err(MindError::Dangling(told));
        }
        if let Some(first) = lost.first() {
            let told = || format!("{first}, which is not imported. The link is left out");
            self.warnings.add("orphaned_reference", lost.len() as u64, told);
            if is_task || hmx::check(section, record).is_err() {
                self.count(section).skipped += 1;
                return Ok(None);
            }
        }
        Ok(Some(entry.record))
    }

    pub async fn place(
        &mut self,
        transaction: &mut MindTransaction<'_>,
        batch: Vec<Entry>,
    ) -> Result {
        let mut sections = BTreeMap::<_, Vec<_>>::new();
        for entry in batch {
            let section = entry.section;
            let own = entry.record["ref"].as_str().filter(|_| section == Section::Memories);
            if let Some(id) = own
                .and_then(|own| self.names.find(own))
                .filter(|it| it.is_duplicate)
                .map(|it| it.id)
            {
                self.count(section).duplicates += 1;
                if memory_record::is_private(&entry.record) && self.area().is_none() {
                    transaction.make_private(id).await?;
                }
            } else if let Some(record) = self.localise(entry)? {
                sections.entry(section).or_default().push(record);
            }
        }
        for (section, records) in sections {
            self.put(transaction, section, records).await?;
        }
        Ok(())
    }

    /// Protected records come here only to be held.
    pub async fn put(
        &mut self,
        transaction: &mut MindTransaction<'_>,
        section: Section,
        records: Vec<Value>,
    ) -> Result {
        let given = records.len() as u64;
        if let Some(area) = self.area() {
            let state =
                if area == Area::Review { StagedState::Pending } else { StagedState::Analysis };
            let row = |record: &Value| {
                review::row(id_of(section, record), state, section, self.source, record)
            };
            let held =
                transaction.stage(area, &records.iter().map(row).collect::<Vec<_>>()).await?;
            self.count(section).held += held;
            self.count(section).duplicates += given - held;
            return Ok(());
        }
        let is_own_work =
            matches!(section, Section::InFlightWork | Section::AuditRecords | Section::RawUnits);
        if is_own_work && !self.source.export_intent.carries_self() {
            let told = || format!("{} enter only by a port or a duplicate", section.name());
            self.warnings.add("not_portable", given, told);
            self.count(section).skipped += given;
            return Ok(());
        }
        let added = match section {
            Section::Memories => self.add_memories(transaction, records).await?,
            Section::AuditRecords => return self.add_audits(transaction, records).await,
            _ => add_kept(transaction, section, &records, self.known_through).await?,
        };
        self.count(section).added += added;
        self.count(section).duplicates += given - added;
        Ok(())
    }

    async fn add_memories(
        &mut self,
        transaction: &mut MindTransaction<'_>,
        records: Vec<Value>,
    ) -> Result<u64> {
        let mut rows = Vec::new();
        for mut record in records {
            let newer = record.as_object_mut().and_then(|fields| fields.remove("superseded_by"));
            let newer = newer
                .as_ref()
                .and_then(Value::as_str)
                .and_then(|it| self.names.find(it))
                .map(|it| it.id);
            let row = memory_record::read(record, &self.source.origin_instance, self.now);
            self.links.extend(newer.map(|to| Link {
                kind: LinkKind::SupersededBy,
                from: row.id,
                to,
            }));
            rows.push(row);
        }
        transaction.add_memories(&rows).await?;
        Ok(rows.len() as u64)
    }

    async fn add_audits(
        &mut self,
        transaction: &mut MindTransaction<'_>,
        records: Vec<Value>,
    ) -> Result {
        let section = Section::AuditRecords;
        for record in records {
            let known = transaction.record(id_of(section, &record)).await?;
            match known.and_then(|body| exact::parse(&body).ok()) {
                None => {
                    self.count(section).added +=
                        add_kept(transaction, section, &[record], 0).await?
                }
                Some(known) if hmx::audit_digest(&known) == hmx::audit_digest(&record) => {
                    self.count(section).duplicates += 1;
                }
                Some(_) => {
                    let id = text::quote(&clip(audit_id(&record), 100));
                    self.warnings.add("audit_conflict", 1, || {
                        format!("the audit record {id} differs from the one here, which stays")
                    });
                    self.count(section).skipped += 1;
                }
            }
        }
        Ok(())
    }
}

/// Adds records that are kept for the next export, and makes the links between memories that they name.
pub(super) async fn add_kept(
    transaction: &mut MindTransaction<'_>,
    section: Section,
    records: &[Value],
    known_through: i64,
) -> Result<u64> {
    let row = |record: &Value| RecordRow { id: id_of(section, record), body: exact::print(record) };
    let added = transaction
        .add_records(section.name(), &records.iter().map(row).collect::<Vec<_>>())
        .await?;
    for link in records
        .iter()
        .filter(|_| section == Section::Relationships)
        .filter_map(memory_record::link_in)
    {
        make_link(transaction, link, known_through).await?;
    }
    Ok(added)
}

/// The Python Hexis says of an original that its summary supersedes it.
pub(super) async fn make_link(
    transaction: &mut MindTransaction<'_>,
    mut link: Link,
    known_through: i64,
) -> Result {
    let record =
        transaction.memory(link.from).await?.and_then(|row| exact::parse(&row.extra?).ok());
    let is_original =
        record.is_some_and(|it| !it["metadata"]["consolidation"]["archived_at"].is_null());
    if link.kind == LinkKind::SupersededBy && is_original {
        link.kind = LinkKind::FoldedInto;
    }
    Ok(transaction.link(link, known_through).await?)
}

/// Of a record with local refs.
fn id_of(section: Section, record: &Value) -> Uuid {
    if section == Section::AuditRecords {
        return id_for(&format!("{} {}", record[GROUP], audit_id(record)));
    }
    local::id_in(&record["ref"]).unwrap_or_else(|| match section.protected() {
        Some(protected) => id_for(&hmx::section_digest(protected, std::slice::from_ref(record))),
        None => id_for(&hmx::canonical(record)),
    })
}

fn audit_id(record: &Value) -> &str {
    record["audit_id"].as_str().or(record["transformation_id"].as_str()).unwrap_or_default()
}
