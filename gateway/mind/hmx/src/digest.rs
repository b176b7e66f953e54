//! The format's three hashes.

use hexis_contract::Protected;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::canonical;

/// Fields that say how a record has travelled, and not what it is.
const IN_TRANSIT: [&str; 12] = [
    "ref",
    "export_id",
    "import_chain",
    "modification_chain",
    "access_count",
    "last_accessed",
    "created_at",
    "updated_at",
    "hmx_id",
    "blocked_by",
    "parent_goal_id",
    "provenance",
];
const UNRECOGNISED: &str = "unrecognized_hmx_fields";

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// `content_hash_v1`, which is blind to case and to the amount of white space.
pub fn content_hash(text: &str) -> String {
    let is_space = |it: char| it.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&it);
    let words: Vec<_> = text.split(is_space).filter(|word| !word.is_empty()).collect();
    sha256(words.join(" ").to_lowercase())
}

/// `protected_section_digest_v1`. The narrative is one record.
pub fn section_digest(section: Protected, records: &[Value]) -> String {
    if section == Protected::Narrative {
        let lists = records.iter().filter_map(Value::as_object).flatten();
        let lists = lists.map(|(name, list)| {
            let items = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
            let mut items: Vec<_> = items.iter().map(|item| pruned(item, false)).collect();
            if name != "life_chapters" {
                items.sort_by_cached_key(hash);
            }
            (name.clone(), Value::from(items))
        });
        return hash(&lists.collect());
    }
    let keyed = |record: &Value| {
        let mut kept = pruned(record, false);
        if section == Protected::Identity
            && let Some(Value::Array(facets)) = kept.get_mut("facets")
        {
            facets.retain(|facet| {
                words(facet, "kind").or(words(facet, "type")) != Some("life_chapter_current")
            });
            facets.sort_by(|a, b| words(a, "concept").cmp(&words(b, "concept")));
        }
        let (own, origin) = (hash(&kept), words(&record["provenance"], "origin_id"));
        let key = primary_key(section, record).or(origin.map(str::to_owned));
        ((key.unwrap_or_else(|| own.clone()), own), kept)
    };
    let mut sorted: Vec<_> = records.iter().map(keyed).collect();
    sorted.sort_by(|a, b| a.0.cmp(&b.0));
    hash(&sorted.into_iter().map(|(_, record)| record).collect())
}

/// `audit_record_digest_v1`.
pub fn audit_digest(record: &Value) -> String {
    let mut fields = record.as_object().cloned().unwrap_or_default();
    fields.retain(|name, _| !["audit_id", "imported_at", "local_record_id"].contains(&&**name));
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
        metadata.remove(UNRECOGNISED);
        if metadata.is_empty() {
            fields.remove("metadata");
        }
    }
    hash(&fields.into())
}

fn primary_key(section: Protected, record: &Value) -> Option<String> {
    match section {
        Protected::Identity => words(record, "key").map(str::to_owned),
        Protected::Drives => words(record, "name").map(str::to_owned),
        Protected::Worldview => words(record, "content").map(content_hash),
        Protected::EmotionalTriggers => words(record, "trigger_pattern").map(content_hash),
        Protected::Goals => words(record, "title").map(|title| {
            content_hash(&format!("{title}{}", words(record, "description").unwrap_or_default()))
        }),
        Protected::Narrative => None,
    }
}

fn pruned(value: &Value, is_metadata: bool) -> Value {
    let counts = |name: &str| {
        let is_local = name == "hmx" || name == UNRECOGNISED || name.starts_with("embedding_");
        !(IN_TRANSIT.contains(&name)
            || name.starts_with("_transient_")
            || name.ends_with("_ref")
            || name.ends_with("_refs")
            || (is_metadata && is_local))
    };
    match value {
        Value::Array(items) => items.iter().map(|item| pruned(item, false)).collect(),
        Value::Object(fields) => (fields.iter().filter(|(name, _)| counts(name)))
            .map(|(name, field)| (name.clone(), pruned(field, name == "metadata")))
            .collect(),
        other => other.clone(),
    }
}

fn words<'a>(record: &'a Value, field: &str) -> Option<&'a str> {
    record[field].as_str().filter(|text| !text.is_empty())
}

fn hash(value: &Value) -> String {
    sha256(canonical(value))
}
