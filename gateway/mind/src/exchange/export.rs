//! Writing the mind, as it is at one moment, to a file.

use std::collections::HashSet;
use std::io::Write;

use hexis_contract::{Card, ExportRequest, Protected};
use hexis_hmx::{self as hmx, Section, Writer, refs};
use hexis_store::mind::{LinkKind, MemoryFilter, MindTransaction};
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::{BATCH, LINEAGE, local, memory_record, next_records};
use crate::persona::Contents;
use crate::{Mind, MindError, Result, log};

/// A setting with one of these in its name is left out.
const SECRET_WORDS: [&str; 10] = [
    "key",
    "secret",
    "token",
    "password",
    "signature",
    "credential",
    "auth",
    "trust",
    "anchor",
    "certificate",
];
const EMBEDDING_DIMENSION: u32 = 384;

/// The instance that exports.
pub struct Exporter<'a> {
    pub instance: &'a str,
    pub embedding_model: &'a str,
    pub card: &'a Card,
    /// By their dotted names.
    pub settings: Map<String, Value>,
    /// Takes the gateway's secrets out of a text.
    pub redact: &'a (dyn Fn(&str) -> String + Sync),
    pub now: Timestamp,
}

/// Gives records the export's refs.
struct Refs {
    export_id: String,
    /// Of all that the file will have, in order.
    ids: Vec<Uuid>,
}

impl Mind {
    pub async fn export<W: Write + Send>(
        &self,
        asked: &ExportRequest,
        from: Exporter<'_>,
        output: W,
    ) -> Result<W> {
        let is_whole = asked.intent.carries_self();
        let with_private = is_whole || asked.include_sensitive;
        if asked.since.zip(asked.until).is_some_and(|(since, until)| since > until) {
            return Err(MindError::Invalid("the time range ends before it begins".to_owned()));
        } else if asked.include_raw && !with_private {
            let why = "raw units are whole conversations, so they are shared only along with what is sensitive";
            return Err(MindError::Invalid(why.to_owned()));
        }
        let export_id = format!("exp_{}", &hmx::sha256(Uuid::new_v4())[..16]);
        let lineage = self.note_export(&export_id, asked, from.now).await?;
        let filter = MemoryFilter {
            kinds: asked.types.clone(),
            since: asked.since,
            until: asked.until,
            with_private,
        };
        let sections: Vec<_> = Section::all()
            .filter(|section| match section {
                Section::Protected(it) => is_whole || asked.include_protected.contains(it),
                Section::InFlightWork | Section::AuditRecords => is_whole,
                Section::RawUnits => asked.include_raw,
                _ => true,
            })
            .collect();

        let mut view = self.store.read_mind().await?;
        let names: Vec<_> = sections.iter().map(|section| section.name()).collect();
        let mut refs = Refs { export_id, ids: view.ids(&filter, &names).await? };
        let mut protected = Vec::new();
        for section in sections.iter().filter_map(|section| section.protected()) {
            let contents = Contents::load(&mut view, section, from.card).await?;
            let mut records =
                if with_private { contents } else { contents.without_private() }.records();
            records.iter_mut().for_each(|record| redact(record, from.redact));
            refs.ids.extend(records.iter().flat_map(refs::own).filter_map(local::id_of));
            protected.push((section, records));
        }
        refs.ids.sort_unstable();
        if !is_whole {
            refs.leave_out_partial(&mut view).await?;
        }

        let envelope = envelope(asked, &from, &refs.export_id, &lineage, &names, &protected);
        let mut writer = Writer::new(output, asked.format, &envelope)?;
        for section in sections {
            writer.begin(section)?;
            match section {
                Section::Memories => {
                    write_memories(&mut view, &filter, &from, &refs, &mut writer).await?
                }
                Section::Protected(section) => {
                    let records = protected.iter_mut().filter(|it| it.0 == section);
                    for mut record in records.flat_map(|it| std::mem::take(&mut it.1)) {
                        refs.give(&mut record);
                        writer.record(record)?;
                    }
                }
                _ => write_kept(&mut view, section, is_whole, &from, &refs, &mut writer).await?,
            }
        }
        if asked.include_config {
            let mut settings = from.settings;
            settings.retain(|name, _| !SECRET_WORDS.iter().any(|word| name.contains(word)));
            settings.values_mut().for_each(|value| redact(value, from.redact));
            writer.config(&settings.into())?;
        }
        Ok(writer.finish()?)
    }

    /// Returns the lineage, which the first export makes.
    async fn note_export(
        &self,
        export_id: &str,
        asked: &ExportRequest,
        now: Timestamp,
    ) -> Result<String> {
        let mut transaction = self.store.change_mind().await?;
        let lineage =
            transaction.value(LINEAGE).await?.unwrap_or_else(|| Uuid::new_v4().to_string());
        transaction.set_value(LINEAGE, &lineage).await?;
        log(&mut transaction, "exported", export_id, &[("intent", asked.intent.to_string())], now)
            .await?;
        transaction.commit().await?;
        Ok(lineage)
    }
}

impl Refs {
    /// An episode's or a cluster's words may tell of the very memory that a shared file leaves out.
    async fn leave_out_partial(&mut self, view: &mut MindTransaction<'_>) -> Result {
        let mut partial = HashSet::new();
        for section in [Section::Episodes, Section::Clusters] {
            let mut after = 0;
            while let Some(records) = next_records(view, section, &mut after).await? {
                for mut record in records {
                    let own = local::id_in(&record["ref"]);
                    partial.extend(own.filter(|_| !self.give(&mut record)));
                }
            }
        }
        self.ids.retain(|id| !partial.contains(id));
        Ok(())
    }

    /// Takes out refs to what the file will not have. Says whether all have stayed.
    fn give(&self, record: &mut Value) -> bool {
        let free = ["source_ref", "target_ref"]
            .map(|end| (!refs::names_a_record(record, end)).then_some(end));
        let mut is_whole = true;
        refs::rewrite(record, &mut |field, stored| {
            let id = local::id_of(stored);
            let is_there = id.is_some_and(|id| self.ids.binary_search(&id).is_ok());
            let stays = is_there || free.contains(&Some(field));
            is_whole &= stays;
            stays.then(|| {
                format!("{}:{}", self.export_id, refs::local_id(stored).unwrap_or_default())
            })
        });
        is_whole
    }
}

async fn write_memories(
    view: &mut MindTransaction<'_>,
    filter: &MemoryFilter,
    from: &Exporter<'_>,
    refs: &Refs,
    writer: &mut Writer<impl Write>,
) -> Result {
    let mut after = 0;
    loop {
        let rows = view.memories(filter, after, BATCH as i64).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = last.seq;
        for row in rows {
            let mut record = memory_record::write(&row, from.instance);
            redact(&mut record, from.redact);
            record["content_hash_v1"] =
                hmx::content_hash(record["content"].as_str().unwrap_or_default()).into();
            refs.give(&mut record);
            writer.record(record)?;
        }
    }
}

/// A section that was imported and kept. Relationships also get the links between memories.
async fn write_kept(
    view: &mut MindTransaction<'_>,
    section: Section,
    is_whole: bool,
    from: &Exporter<'_>,
    refs: &Refs,
    writer: &mut Writer<impl Write>,
) -> Result {
    let mut links = Vec::new();
    if section == Section::Relationships {
        for kind in [LinkKind::SupersededBy, LinkKind::Contradicts, LinkKind::FoldedInto] {
            links.extend(view.links(kind).await?);
        }
    }
    let mut unwritten: HashSet<_> = links.iter().map(|it| (it.from, it.to)).collect();
    let mut write = |mut record: Value| {
        // The Python Hexis also keeps its identity's facets as edges.
        let is_of_self =
            ["source_type", "target_type"].iter().any(|end| record["properties"][end] == "self");
        let may_go =
            section == Section::AuditRecords || (refs.give(&mut record) && !is_of_self) || is_whole;
        redact(&mut record, from.redact);
        if may_go && hmx::check(section, &record).is_ok() { writer.record(record) } else { Ok(()) }
    };
    let mut after = 0;
    while let Some(records) = next_records(view, section, &mut after).await? {
        for record in records {
            memory_record::link_in(&record).map(|link| unwritten.remove(&(link.from, link.to)));
            write(record)?;
        }
    }
    links.retain(|link| unwritten.contains(&(link.from, link.to)));
    Ok(links.into_iter().map(memory_record::relationship).try_for_each(write)?)
}

fn redact(value: &mut Value, clean: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = clean(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, clean)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact(field, clean)),
        _ => {}
    }
}

fn envelope(
    asked: &ExportRequest,
    from: &Exporter<'_>,
    export_id: &str,
    lineage: &str,
    sections: &[&str],
    protected: &[(Protected, Vec<Value>)],
) -> Value {
    let is_whole = asked.intent.carries_self();
    let mut envelope = json!({
        "hmx_version": hmx::VERSION,
        "export_id": export_id,
        "export_intent": asked.intent,
        "exported_at": from.now,
        "source": {
            "instance_id": from.instance,
            "schema_version": hexis_store::SCHEMA.to_string(),
            "embedding_model": from.embedding_model,
            "embedding_dimension": EMBEDDING_DIMENSION,
            "hexis_lineage_id": lineage,
        },
        "capabilities": {
            "formats": ["json", "jsonl"],
            "sections": sections,
            "hash_algorithms": ["content_hash_v1", "protected_section_digest_v1", "audit_record_digest_v1"],
            "relationship_edge_types": ["SUPERSEDES", "CONTRADICTS", "DERIVED_FROM"],
            "optional_features": ["raw_units", "config", "jsonl_streaming", hmx::REPLACEMENT_FEATURE, "fast_path_verification"],
        },
        "privacy": {
            "redaction_policy": "none",
            "contains_sensitive_content": true,
            "consent_scope": if is_whole { "migration" } else { "third_party_transfer" },
            "excluded_secret_patterns": SECRET_WORDS,
        },
        "export_scope": {
            "types": asked.types,
            "time_range": [asked.since, asked.until],
            "include_protected": protected.iter().map(|it| it.0).collect::<Vec<_>>(),
            "include_raw_units": asked.include_raw,
            "include_config": asked.include_config,
            "include_in_flight_work": is_whole,
            "include_audit_records": is_whole,
            "filter": null,
        },
    });
    if is_whole {
        let digests = protected
            .iter()
            .map(|(it, records)| (it.to_string(), hmx::section_digest(*it, records)));
        envelope["section_digests"] = digests.collect();
    }
    envelope
}
