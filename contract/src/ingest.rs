//! Putting documents into the cabinet, and having a model draw facts from them.

use std::str::FromStr;

use hexis_protocol::Invalid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Document;

/// Where a file's bytes came from.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DocumentUpload {
    /// Its path, or only a name.
    pub path: String,
    pub title: Option<String>,
    /// The extension that its name lacks, such as `md`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Whether it replaces what was last ingested from this path.
    pub replace: bool,
    /// Whether it was found in a folder. It is then left out if it holds a private key, and is not
    /// put on the desk.
    pub bulk: bool,
    /// With no bytes, the hash of an original that may be stored already. If it is not, the answer is 404.
    pub sha256: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentFetch {
    /// A URL, or NODE:PATH for a file in a node's share.
    pub from: String,
    /// As for an upload.
    #[serde(default)]
    pub bulk: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ingested {
    pub outcome: IngestOutcome,
    /// Why it was skipped, or could not be read.
    pub why: Option<String>,
    /// `None` for a file that was skipped.
    pub document: Option<Document>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IngestOutcome {
    Read,
    /// It was read, and has taken the place of the file's earlier content.
    Replaced,
    /// The same content was in the cabinet already.
    Unchanged,
    /// Nothing was stored.
    Skipped,
    /// The original is stored, and could not be read.
    Failed,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StudyMode {
    /// Extract facts.
    #[default]
    Fast,
    /// Also weigh each against what is known.
    Slow,
    /// Weigh the important ones, and those that are close to something known.
    Hybrid,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Study {
    pub mode: StudyMode,
    /// No fact gets a lower importance.
    #[schemars(range(min = 0, max = 1))]
    pub min_importance: Option<f64>,
    /// The trust of a fact that the model is sure of: 0.5 unless it is given.
    #[schemars(range(min = 0, max = 1))]
    pub base_trust: Option<f64>,
    /// Whether the facts never fade.
    pub permanent: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Studied {
    /// The new memories.
    pub facts: u32,
    /// The facts that were known already.
    pub known: u32,
    /// Those of the new ones that contradict another memory.
    pub contested: u32,
    pub requests: u32,
    /// How many such steps the document still needs.
    pub steps_left: u32,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyPlan {
    pub documents: Vec<Uuid>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct StudyCost {
    /// Each takes one request to the model, and up to two in the modes `slow` and `hybrid`.
    pub steps: u32,
    /// About how many tokens of the documents the model would read.
    pub tokens: u64,
    /// Those that need any.
    pub documents: Vec<Uuid>,
    /// Why no model can be asked, if none can.
    pub obstacle: Option<String>,
}

impl StudyMode {
    /// The most requests that a step takes.
    pub fn requests(self) -> u32 {
        if self == Self::Fast { 1 } else { 2 }
    }
}

impl FromStr for StudyMode {
    type Err = Invalid;

    fn from_str(typed: &str) -> Result<Self, Invalid> {
        match typed {
            "fast" => Ok(Self::Fast),
            "slow" => Ok(Self::Slow),
            "hybrid" => Ok(Self::Hybrid),
            _ => Err(Invalid::new(typed, "a mode", "The modes are fast, slow and hybrid.")),
        }
    }
}

impl std::ops::AddAssign for Studied {
    fn add_assign(&mut self, step: Self) {
        self.facts += step.facts;
        self.known += step.known;
        self.contested += step.contested;
        self.requests += step.requests;
        self.steps_left = step.steps_left;
    }
}

impl std::fmt::Display for Studied {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use hexis_text::counted;
        let (facts, requests) =
            (counted(self.facts, "new fact"), counted(self.requests, "request"));
        write!(formatter, "{facts} from {requests}")?;
        if self.known > 0 {
            write!(formatter, "; {} known already", self.known)?;
        }
        if self.contested > 0 {
            write!(formatter, "; {} at odds with another memory", self.contested)?;
        }
        Ok(())
    }
}
