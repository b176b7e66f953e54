//! What a file says of itself.

use std::collections::BTreeMap;

use hexis_contract::{Intent, MemoryKind};
use hexis_text as text;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::HmxError;
use crate::rules::Rule::*;
use crate::rules::{Fields, INTENT, check_fields};

/// The version that is written. Any 1.x is read.
pub const VERSION: &str = "1.7";
pub const REPLACEMENT_FEATURE: &str = "protected_replacement_protocol_v1";

const FIELDS: Fields = &[
    ("export_id*", ExportId),
    ("export_intent*", INTENT),
    ("exported_at*", Time),
    (
        "source*",
        Object(&[
            ("instance_id*", Text),
            ("schema_version*", Text),
            ("embedding_model*", Text),
            ("embedding_dimension*", Count),
            ("hexis_lineage_id*", Text),
        ]),
    ),
    ("capabilities", Object(&[("optional_features", Texts)])),
    ("section_digests", Object(&[])),
];
/// In characters. Each is copied into every record that is imported.
const MAX_NAME: usize = 200;

#[derive(Debug, Clone)]
pub struct Envelope {
    pub source: Source,
    pub features: Vec<String>,
    /// Whether its memories were chosen by their type or their time.
    pub is_filtered: bool,
    /// What it declares, by the section's name.
    pub digests: BTreeMap<String, String>,
}

/// Where a file comes from, as audit records and an operator's signature name it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub export_id: String,
    pub origin_instance: String,
    pub hexis_lineage_id: String,
    pub export_intent: Intent,
}

impl Envelope {
    pub(crate) fn of(fields: &Value) -> Result<Self, HmxError> {
        let version = fields["hmx_version"].as_str().ok_or_else(|| {
            HmxError::Invalid("it is not an HMX file: it has no hmx_version".to_owned())
        })?;
        check_version(version)?;
        let invalid =
            |why: String| HmxError::Invalid(format!("the file's envelope is wrong: {why}"));
        check_fields(FIELDS, fields).map_err(invalid)?;
        let words = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let name = |field: &str| match words(&fields["source"][field]) {
            name if name.chars().count() > MAX_NAME || name.contains('\0') => {
                Err(invalid(format!("{field} must be text of at most {MAX_NAME} characters")))
            }
            name => Ok(name),
        };
        let intent = words(&fields["export_intent"]).parse::<Intent>();
        let features = fields["capabilities"]["optional_features"].as_array();
        let digests = fields["section_digests"].as_object().into_iter().flatten();
        let listed =
            |field: &str| fields["export_scope"][field].as_array().map_or(&[][..], Vec::as_slice);
        let lacks = |kind: &MemoryKind| !listed("types").contains(&kind.to_string().into());
        let is_filtered = listed("time_range").iter().any(|end| !end.is_null())
            || (!listed("types").is_empty() && MemoryKind::ALL.iter().any(lacks));
        Ok(Self {
            is_filtered,
            source: Source {
                export_id: words(&fields["export_id"]),
                origin_instance: name("instance_id")?,
                hexis_lineage_id: name("hexis_lineage_id")?,
                export_intent: intent.map_err(|why| invalid(why.to_string()))?,
            },
            features: features.into_iter().flatten().map(words).collect(),
            digests: digests.map(|(name, digest)| (name.clone(), words(digest))).collect(),
        })
    }
}

pub(crate) fn check_version(version: &str) -> Result<(), HmxError> {
    match version.split('.').next() {
        Some("1") => Ok(()),
        _ => Err(HmxError::Invalid(format!(
            "the file is HMX {}, and this Hexis reads 1.x",
            text::quote(&version[..version.floor_char_boundary(20)])
        ))),
    }
}
