//! Refs, by which records name each other: an export's id, a colon, and an id within that export.

use std::collections::HashSet;

use serde_json::Value;

use crate::NARRATIVE;

const EXPORT_ID_LENGTH: usize = "exp_".len() + 16;

pub fn is_export_id(text: &str) -> bool {
    let is_hex = |digits: &str| digits.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    text.len() == EXPORT_ID_LENGTH && text.strip_prefix("exp_").is_some_and(is_hex)
}

/// The id within its export, if the text is a ref.
pub fn local_id(text: &str) -> Option<&str> {
    let (export, id) = text.split_once(':')?;
    (is_export_id(export) && !id.is_empty()).then_some(id)
}

/// The refs that a record gives itself. A narrative has one for each of its items.
pub fn own(record: &Value) -> impl Iterator<Item = &str> {
    let lists = NARRATIVE.iter().filter_map(|(list, _)| record[list].as_array());
    std::iter::once(record).chain(lists.flatten()).filter_map(|item| item["ref"].as_str())
}

/// Replaces each ref in a record by what `map` makes of its field's name and the ref. `None` takes
/// it out. No field that is changed so counts in a digest.
pub fn rewrite(record: &mut Value, map: &mut impl FnMut(&str, &str) -> Option<String>) {
    let Value::Object(fields) = record else { return };
    fields.retain(|name, field| {
        let has_refs = matches!(name.as_str(), "ref" | "blocked_by")
            || name.ends_with("_ref")
            || name.ends_with("_refs");
        let has_records = name == "facets" || NARRATIVE.iter().any(|(list, _)| list == name);
        let mut keep = |value: &mut Value| match value {
            Value::String(text) if local_id(text).is_some() => {
                map(name, text).map(|mapped| *text = mapped).is_some()
            }
            _ => true,
        };
        match field {
            Value::Array(items) if has_refs => {
                // Two refs can come to name one record.
                let mut seen = HashSet::new();
                items.retain_mut(|item| keep(item) && seen.insert(item.clone()));
                true
            }
            Value::Array(items) if has_records => {
                items.iter_mut().for_each(|item| rewrite(item, map));
                true
            }
            single => !has_refs || keep(single),
        }
    });
}

/// Whether the end of a relationship that is in `field` names a record. It may also be a concept, or
/// another node of the Python Hexis's graph, which no section holds.
pub fn names_a_record(relationship: &Value, field: &str) -> bool {
    let kind = match field {
        "source_ref" => &relationship["properties"]["source_type"],
        "target_ref" => &relationship["properties"]["target_type"],
        _ => return true,
    };
    matches!(kind.as_str(), None | Some("memory" | "episode" | "cluster"))
}
