//! A section's records as a flat list of things that they say, which is what people and the model
//! read and change.

use hexis_contract::{Protected, Trait};
use hexis_hmx::{NARRATIVE, content_hash, sha256};
use serde_json::{Value, json};

use crate::exchange::local;
use crate::id_for;

/// The kinds that an identity has one of, each with its field in the profile.
const PROFILE: [(&str, &str); 5] = [
    ("name", "name"),
    ("personality", "personality_description"),
    ("voice", "voice"),
    ("pronouns", "pronouns"),
    ("purpose", "purpose"),
];
const DESCRIPTION: &str = "description";

pub(crate) fn of(section: Protected, records: &[Value]) -> Vec<Trait> {
    located(section, records).into_iter().map(|(found, _)| found).collect()
}

pub(crate) fn new(section: Protected, kind: &str, text: &str) -> Trait {
    let id = sha256(format!("{section} {kind} {text}"))[..8].to_owned();
    Trait { id, kind: kind.to_owned(), text: text.to_owned() }
}

pub(crate) fn empty_narrative() -> Value {
    NARRATIVE.iter().map(|(list, _)| ((*list).to_owned(), json!([]))).collect()
}

/// Whether a new trait of this kind takes the place of the one that is there.
pub(crate) fn is_single(section: Protected, kind: &str) -> bool {
    section == Protected::Drives
        || (section == Protected::Identity
            && (kind == DESCRIPTION || PROFILE.iter().any(|it| it.0 == kind)))
}

pub(crate) fn add(section: Protected, records: &mut Vec<Value>, kind: &str, text: &str) {
    let own_ref = local::ref_to(id_for(&format!("{section} {kind} {text}")));
    let push = |list: &mut Value, item: Value| match list {
        Value::Array(items) => items.push(item),
        other => *other = json!([item]),
    };
    if records.is_empty() {
        records.extend(match section {
            Protected::Identity => {
                Some(json!({"key": "core_identity", "content": "", "facets": []}))
            }
            Protected::Narrative => Some(empty_narrative()),
            _ => None,
        });
    }
    match section {
        Protected::Identity => {
            let record = &mut records[0];
            if !record["profile"].is_object() {
                record["profile"] = json!({});
            }
            match PROFILE.iter().find(|it| it.0 == kind) {
                Some((_, field)) => record["profile"][field] = text.into(),
                // The Python Hexis reads the description from the profile.
                None if kind == DESCRIPTION => {
                    (record["content"], record["profile"][DESCRIPTION]) = (text.into(), text.into());
                }
                None => push(&mut record["facets"], json!({"kind": kind, "concept": text, "strength": 0.8})),
            }
        }
        Protected::Worldview => records.push(json!({
            "ref": own_ref, "category": kind, "content": text, "content_hash_v1": content_hash(text),
            "confidence": 0.8, "stability": 0.7, "metadata": {},
        })),
        Protected::Drives => records.push(json!({"name": kind, "description": text, "metadata": {}})),
        Protected::EmotionalTriggers => records.push(json!({
            "trigger_pattern": text, "content_hash_v1": content_hash(text), "typical_emotion": kind,
            "metadata": {},
        })),
        Protected::Narrative => {
            let (list, field) = NARRATIVE.into_iter().find(|it| it.0 == kind).unwrap_or(NARRATIVE[0]);
            push(&mut records[0][list], json!({"ref": own_ref, field: text}));
        }
        Protected::Goals => {}
    }
}

/// Says whether it was there.
pub(crate) fn remove(section: Protected, records: &mut Vec<Value>, id: &str) -> bool {
    let found = located(section, records).into_iter().find(|(found, _)| found.id == id);
    let Some((_, Place { record, field, item })) = found else { return false };
    match (field, item) {
        (None, _) => drop(records.remove(record)),
        (Some("content"), _) => {
            records[record]["content"] = "".into();
            records[record]
                .get_mut("profile")
                .and_then(Value::as_object_mut)
                .map(|it| it.remove(DESCRIPTION));
        }
        (Some(list), Some(item)) => {
            drop(records[record][list].as_array_mut().map(|it| it.remove(item)))
        }
        (Some(field), None) => {
            drop(records[record]["profile"].as_object_mut().map(|it| it.remove(field)))
        }
    }
    true
}

/// A whole record, a field of its profile, or an item of one of its lists.
struct Place {
    record: usize,
    field: Option<&'static str>,
    item: Option<usize>,
}

fn located(section: Protected, records: &[Value]) -> Vec<(Trait, Place)> {
    let mut found = Vec::new();
    for (number, record) in records.iter().enumerate() {
        let mut note = |kind: &str, text: &str, field, item| {
            if !text.trim().is_empty() {
                found.push((new(section, kind, text), Place { record: number, field, item }));
            }
        };
        let items = |list: &str| record[list].as_array().into_iter().flatten().enumerate();
        match section {
            Protected::Identity => {
                for (kind, field) in PROFILE {
                    note(kind, words(&record["profile"], &[field], ""), Some(field), None);
                }
                note(DESCRIPTION, words(record, &["content"], ""), Some("content"), None);
                for (item, facet) in items("facets") {
                    let kind = words(facet, &["kind", "type"], "trait");
                    note(kind, words(facet, &["concept"], ""), Some("facets"), Some(item));
                }
            }
            Protected::Narrative => {
                for (list, field) in NARRATIVE {
                    for (item, part) in items(list) {
                        let [title, more] =
                            [&[field][..], &["summary", DESCRIPTION]].map(|it| words(part, it, ""));
                        let is_all = more.is_empty() || more == title;
                        let text =
                            if is_all { title.to_owned() } else { format!("{title}: {more}") };
                        note(list, &text, Some(list), Some(item));
                    }
                }
            }
            _ if record["status"] == "archived" => {}
            _ => {
                let (kind, usual, text) = match section {
                    Protected::Goals => ("priority", "queued", &["title"][..]),
                    Protected::Drives => ("name", "", &[DESCRIPTION, "name"][..]),
                    Protected::EmotionalTriggers => {
                        ("typical_emotion", "trigger", &["trigger_pattern"][..])
                    }
                    _ => ("category", "belief", &["content"][..]),
                };
                note(words(record, &[kind], usual), words(record, text, ""), None, None);
            }
        }
    }
    found
}

/// The first of the fields that has any.
fn words<'a>(record: &'a Value, fields: &[&str], otherwise: &'a str) -> &'a str {
    let mut texts = fields.iter().filter_map(|field| record[field].as_str());
    texts.find(|text| !text.is_empty()).unwrap_or(otherwise)
}
