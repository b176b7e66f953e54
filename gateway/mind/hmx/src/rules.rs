//! What each kind of record must look like. Any field that is not named here is free.

use hexis_contract::Protected;
use hexis_text as text;
use jiff::Timestamp;
use serde_json::Value;

use self::Rule::*;
use crate::{GROUP, Section, refs};

/// Each field's name, with `*` after one that is required and `?` after one that may be null.
pub(crate) type Fields = &'static [(&'static str, Rule)];

#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Text,
    Filled,
    OneOf(&'static [&'static str]),
    Number,
    Fraction,
    Count,
    Time,
    Hash,
    ExportId,
    Ref,
    /// From so many to so many.
    Refs(usize, usize),
    Texts,
    Collection,
    Object(Fields),
    List(Fields),
}

const ANY_REFS: Rule = Refs(0, usize::MAX);
/// The schema wants RFC 3339 here too, but the Python Hexis writes these as PostgreSQL prints them. They
/// count in a digest, so they cannot be mended.
const LOOSE_TIME: Rule = Text;
const REF: (&str, Rule) = ("ref*", Ref);
const METADATA: (&str, Rule) = ("metadata", Object(&[]));
const CONTENT_HASH: (&str, Rule) = ("content_hash_v1", Hash);
const MEMORY_REFS: (&str, Rule) = ("memory_refs", ANY_REFS);
const SUPPORTING: (&str, Rule) = ("supporting_refs", ANY_REFS);
const CONTESTING: (&str, Rule) = ("contesting_refs", ANY_REFS);
pub(crate) const INTENT: Rule = OneOf(&["port", "duplicate", "telepathy", "analysis"]);
const MODES: Rule = OneOf(&[
    "bootstrap",
    "experienced",
    "imported_staged",
    "imported_and_accepted",
    "imported_and_archived",
    "derived_from_import",
    "analysis_only",
]);
const MODIFICATION: Fields = &[
    ("modified_at*", Time),
    ("modification_kind*", Text),
    ("previous_content_hash_v1", Hash),
    ("new_content_hash_v1", Hash),
];
const PROVENANCE: (&str, Rule) = (
    "provenance",
    Object(&[
        ("acquisition_mode", MODES),
        ("origin_instance", Text),
        ("origin_id", Text),
        ("import_chain", List(&[])),
        ("modification_chain", List(MODIFICATION)),
    ]),
);
const TASK_STATUS: (&str, Rule) = ("status*", OneOf(&["pending", "in_progress", "failed"]));
const AUDIT_SOURCE: (&str, Rule) = (
    "source*",
    Object(&[
        ("export_id*", Text),
        ("origin_instance*", Text),
        ("hexis_lineage_id*", Text),
        ("export_intent*", INTENT),
    ]),
);

/// Says what is wrong with a record, by the path of the field.
pub fn check(section: Section, record: &Value) -> Result<(), String> {
    check_fields(fields_of(section, record[GROUP].as_str().unwrap_or_default())?, record)?;
    let lacks = |field: &str| record.get(field).is_none();
    if section == Section::Episodes && lacks("summary") && lacks("memory_refs") {
        return Err("it has neither summary nor memory_refs".to_owned());
    }
    if section == Section::InFlightWork
        && record["task_type"] == "episode_merge"
        && record["output_refs"][0].is_null()
    {
        return Err("output_refs is missing".to_owned());
    }
    Ok(())
}

/// Whether the format names this field for a section's records.
pub fn names_field(section: Section, field: &str) -> bool {
    let fields = fields_of(section, "").unwrap_or_default();
    fields.iter().any(|(marked, _)| marked.trim_end_matches(['*', '?']) == field)
}

pub(crate) fn check_fields(fields: Fields, record: &Value) -> Result<(), String> {
    if !record.is_object() {
        return Err("it is not an object".to_owned());
    }
    for (marked, rule) in fields {
        let name = marked.trim_end_matches(['*', '?']);
        match record.get(name) {
            None if marked.ends_with('*') => return Err(format!("{name} is missing")),
            None => {}
            Some(Value::Null) if marked.ends_with('?') => {}
            Some(value) => rule.check(value).map_err(|why| format!("{name}: {why}"))?,
        }
    }
    Ok(())
}

impl Rule {
    fn check(self, value: &Value) -> Result<(), String> {
        let is = |test: &dyn Fn(&str) -> bool| value.as_str().is_some_and(test);
        let all = |test: fn(&Value) -> bool| value.as_array().filter(|all| all.iter().all(test));
        let (is_right, wanted) = match self {
            Text => (value.is_string(), "text"),
            Filled => (is(&|it| !it.trim().is_empty()), "text that is not empty"),
            OneOf(words) if is(&|it| words.contains(&it)) => return Ok(()),
            OneOf(words) => return Err(format!("it must be one of {}", text::join(words))),
            Number => (value.is_number(), "a number"),
            Fraction => (value.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it)), "from 0 to 1"),
            Count => (value.is_u64(), "a whole number"),
            Time => (is(&is_time), "a time such as 2030-01-31T08:00:00Z"),
            Hash => (is(&is_hash), "64 lowercase hex digits"),
            ExportId => (is(&refs::is_export_id), "exp_ and 16 lowercase hex digits"),
            Ref => (is_ref(value), "a ref, such as exp_0123456789abcdef:ID"),
            Refs(least, most) => (
                all(is_ref).is_some_and(|refs| (least..=most).contains(&refs.len())),
                "a list with the right number of refs",
            ),
            Texts => (all(Value::is_string).is_some(), "a list of texts"),
            Collection => (value.is_array() || value.is_object(), "a list or an object"),
            Object(fields) => return check_fields(fields, value),
            List(fields) => {
                let items = value.as_array().ok_or("it must be a list")?;
                return items.iter().zip(1..).try_for_each(|(item, number)| {
                    check_fields(fields, item).map_err(|why| format!("item {number}: {why}"))
                });
            }
        };
        is_right.then_some(()).ok_or_else(|| format!("it must be {wanted}"))
    }
}

fn is_ref(value: &Value) -> bool {
    value.as_str().and_then(refs::local_id).is_some()
}

fn is_hash(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
}

/// RFC 3339, which is narrower than what the parser takes.
fn is_time(text: &str) -> bool {
    let has =
        |at: usize, marks: &[u8]| text.as_bytes().get(at).is_some_and(|it| marks.contains(it));
    let has_offset = text.ends_with(['Z', 'z']) || has(text.len().saturating_sub(6), b"+-");
    has(10, b"Tt") && has(16, b":") && has_offset && text.parse::<Timestamp>().is_ok()
}

fn fields_of(section: Section, group: &str) -> Result<Fields, String> {
    Ok(match section {
        Section::Memories => &[
            REF,
            ("type*", Text),
            ("content*", Filled),
            ("status", Text),
            CONTENT_HASH,
            ("importance", Number),
            ("trust_level", Number),
            ("decay_rate", Number),
            ("created_at", Time),
            ("updated_at", Time),
            ("valid_from?", Time),
            ("valid_until?", Time),
            ("last_accessed?", Time),
            ("access_count", Count),
            ("source_attribution?", Object(&[])),
            METADATA,
            PROVENANCE,
        ],
        Section::Episodes => &[
            REF,
            ("started_at", Time),
            ("ended_at?", Time),
            ("summary?", Text),
            MEMORY_REFS,
            METADATA,
            PROVENANCE,
        ],
        Section::Relationships => &[
            ("source_ref*", Ref),
            ("target_ref*", Ref),
            ("edge_type*", Filled),
            ("properties", Object(&[])),
            PROVENANCE,
        ],
        Section::Clusters => {
            &[REF, ("member_refs*", ANY_REFS), ("name", Text), ("cluster_type", Text), PROVENANCE]
        }
        Section::Protected(section) => protected_fields(section),
        Section::RawUnits => &[
            REF,
            ("user_text", Text),
            ("assistant_text", Text),
            ("turn_at", Time),
            ("importance", Fraction),
            ("route_status", Text),
            ("source_identity", Text),
            ("idempotency_key", Text),
            ("derived_memory_refs", ANY_REFS),
        ],
        Section::InFlightWork | Section::AuditRecords => (section.groups().contains(&group))
            .then(|| grouped_fields(group))
            .ok_or_else(|| format!("its list, {}, is not known", text::quote(group)))?,
    })
}

fn protected_fields(section: Protected) -> Fields {
    match section {
        Protected::Identity => &[
            ("key*", Text),
            ("content*", Text),
            ("facets", List(&[("concept*", Text), ("strength", Number)])),
            METADATA,
            PROVENANCE,
        ],
        Protected::Worldview => &[
            REF,
            ("content*", Text),
            ("category", Text),
            CONTENT_HASH,
            ("confidence", Number),
            ("stability", Number),
            SUPPORTING,
            CONTESTING,
            METADATA,
            PROVENANCE,
        ],
        Protected::Goals => &[
            REF,
            ("title*", Text),
            ("description?", Text),
            ("due_at?", LOOSE_TIME),
            ("parent_ref?", Ref),
            ("progress?", Collection),
            ("blocked_by?", Collection),
            METADATA,
            PROVENANCE,
        ],
        Protected::Drives => &[
            ("name*", Filled),
            ("description?", Text),
            ("current_level", Number),
            ("baseline", Number),
            ("accumulation_rate", Number),
            ("decay_rate", Number),
            ("urgency_threshold", Number),
            ("satisfaction_cooldown?", Text),
            ("last_satisfied?", Time),
            METADATA,
            PROVENANCE,
        ],
        Protected::EmotionalTriggers => &[
            ("trigger_pattern*", Filled),
            CONTENT_HASH,
            ("valence_delta", Number),
            ("arousal_delta", Number),
            ("dominance_delta", Number),
            ("confidence", Number),
            ("times_activated", Count),
            ("source_memory_refs", ANY_REFS),
            METADATA,
            PROVENANCE,
        ],
        Protected::Narrative => &[
            (
                "life_chapters",
                List(&[
                    REF,
                    ("title*", Text),
                    ("started_at?", LOOSE_TIME),
                    ("ended_at?", LOOSE_TIME),
                    MEMORY_REFS,
                ]),
            ),
            (
                "turning_points",
                List(&[REF, ("title*", Text), ("occurred_at?", LOOSE_TIME), MEMORY_REFS]),
            ),
            (
                "narrative_threads",
                List(&[REF, ("name*", Text), ("chapter_refs", ANY_REFS), MEMORY_REFS]),
            ),
            ("value_conflicts", List(&[REF, ("summary*", Text), SUPPORTING, CONTESTING])),
        ],
    }
}

fn grouped_fields(group: &str) -> Fields {
    const ID: (&str, Rule) = ("audit_id*", Filled);
    const AT: (&str, Rule) = ("event_time*", Time);
    const REPLACEMENT: Rule = OneOf(&["protected_section_replacement"]);
    match group {
        "consolidation_tasks" => &[
            REF,
            TASK_STATUS,
            ("task_type*", OneOf(&["episode_merge", "episode_create", "semantic_refine"])),
            ("input_refs*", Refs(1, usize::MAX)),
            ("output_refs", Refs(0, 1)),
            ("trigger_ref", Ref),
            ("created_at", Time),
            ("updated_at", Time),
            ("attempt_count", Count),
            ("recurrence_count", Count),
            ("max_similarity?", Fraction),
            ("error?", Text),
            ("properties", Object(&[])),
        ],
        "reconsolidation_tasks" => &[
            REF,
            TASK_STATUS,
            ("memory_refs*", Refs(1, 1)),
            ("reason", Text),
            ("created_at", Time),
            ("properties*", Object(&[("old_content*", Text), ("new_content*", Text)])),
        ],
        "protected_replacement_audit" => &[
            ID,
            AT,
            AUDIT_SOURCE,
            ("event_type*", REPLACEMENT),
            ("sections_replaced*", Texts),
            ("replacement_scope*", Object(&[("section*", Text), ("mode*", Text)])),
            (
                "consent*",
                Object(&[
                    ("consent_id*", Text),
                    ("consent_kind*", REPLACEMENT),
                    ("consent_at*", Time),
                    ("rationale*", Text),
                ]),
            ),
            (
                "agent_acknowledgement*",
                OneOf(&["accepted", "automatic", "refused", "timed_out", "bypassed"]),
            ),
            (
                "replacement_executor*",
                OneOf(&["user", "cli", "agent_tool", "system", "operator_override"]),
            ),
        ],
        "protected_section_verified_audit" => &[
            ID,
            AT,
            AUDIT_SOURCE,
            ("event_type*", OneOf(&["protected_section_verified"])),
            ("sections_verified*", Texts),
            ("local_digest_v1*", Hash),
            ("imported_digest_v1*", Hash),
        ],
        "protected_replacement_reversion_audit" => &[
            ID,
            AT,
            ("event_type*", OneOf(&["protected_section_reverted"])),
            ("reverts_audit_id*", Filled),
            ("rationale*", Filled),
            ("sections_reverted*", Texts),
            ("restored_state_digest_v1*", Hash),
            ("post_reversion_digest_v1*", Hash),
            ("actor_identity*", Filled),
        ],
        _ => &[
            ("transformation_id*", Text),
            ("completed_at*", Time),
            ("subject_belief_id*", Text),
            ("kind*", Text),
        ],
    }
}
