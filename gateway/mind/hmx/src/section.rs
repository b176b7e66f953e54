//! The sections of a file.

use hexis_contract::Protected;

/// The field that names a record's list, in a section that is an object of lists.
pub const GROUP: &str = "task_group";
/// The narrative's lists, each with the field that holds an item's words.
pub const NARRATIVE: [(&str, &str); 4] = [
    ("life_chapters", "title"),
    ("turning_points", "title"),
    ("narrative_threads", "name"),
    ("value_conflicts", "summary"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Memories,
    Episodes,
    Relationships,
    Clusters,
    /// The narrative is one record.
    Protected(Protected),
    InFlightWork,
    AuditRecords,
    RawUnits,
}

impl Section {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Memories, Self::Episodes, Self::Relationships, Self::Clusters]
            .into_iter()
            .chain(Protected::ALL.map(Self::Protected))
            .chain([Self::InFlightWork, Self::AuditRecords, Self::RawUnits])
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|section| section.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// What a line of JSONL calls one of its records.
    pub fn record_type(self) -> &'static str {
        self.names().1
    }

    pub fn protected(self) -> Option<Protected> {
        if let Self::Protected(section) = self { Some(section) } else { None }
    }

    /// Its lists, if it is an object of lists whose items are records.
    pub(crate) fn groups(self) -> &'static [&'static str] {
        match self {
            Self::InFlightWork => &["consolidation_tasks", "reconsolidation_tasks"],
            Self::AuditRecords => &[
                "protected_replacement_audit",
                "protected_section_verified_audit",
                "protected_replacement_reversion_audit",
                "transformation_history",
            ],
            _ => &[],
        }
    }

    pub(crate) fn is_one_record(self) -> bool {
        self == Self::Protected(Protected::Narrative)
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Memories => ("memories", "memory"),
            Self::Episodes => ("episodes", "episode"),
            Self::Relationships => ("relationships", "relationship"),
            Self::Clusters => ("clusters", "cluster"),
            Self::Protected(Protected::Identity) => ("identity", "identity"),
            Self::Protected(Protected::Worldview) => ("worldview", "worldview"),
            Self::Protected(Protected::Goals) => ("goals", "goal"),
            Self::Protected(Protected::Drives) => ("drives", "drive"),
            Self::Protected(Protected::EmotionalTriggers) => {
                ("emotional_triggers", "emotional_trigger")
            }
            Self::Protected(Protected::Narrative) => ("narrative", "narrative"),
            Self::InFlightWork => ("in_flight_work", "in_flight_task"),
            Self::AuditRecords => ("audit_records", "audit_record"),
            Self::RawUnits => ("raw_units", "raw_unit"),
        }
    }
}
