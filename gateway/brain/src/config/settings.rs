//! Every setting, with its default. `docs/settings.md` says what each one does.

use std::collections::{BTreeMap, BTreeSet};

use hexis_archive::AgeRecipient;
use hexis_contract::{BaseUrl, Character, Provider, Zone};
use hexis_policy::gate::Contexts;
use hexis_protocol::NodeName;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::unattended::{Heartbeat, Notify};
use super::values::{Folder, PrivateHost, Seconds, ToolName, Within};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub llm: Llm,
    pub agent: Agent,
    pub chat: Chat,
    pub heartbeat: Heartbeat,
    pub notify: Notify,
    pub tools: Tools,
    pub mcp: Mcp,
    pub shell: Shell,
    pub web: Web,
    pub voice: Voice,
    pub jobs: Jobs,
    pub backup: Backup,
}

/// What is not set here is the provider's default.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Llm {
    pub provider: Option<Provider>,
    pub model: Option<String>,
    pub base_url: Option<BaseUrl>,
    pub vision: Option<bool>,
    pub context_tokens: Option<Within<2_000, 2_000_000>>,
    pub max_output_tokens: Option<Within<1, 200_000>>,
    pub timeout_s: Seconds,
    pub max_retries: Within<0, 10>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    pub character: Character,
    pub user_name: String,
    pub timezone: Option<Zone>,
    pub instructions: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chat {
    pub max_steps: Within<1, 200>,
    pub approval_timeout_s: Seconds,
    pub question_timeout_s: Seconds,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    pub workspace_path: Folder,
    pub timeout_s: Seconds,
    pub max_output_bytes: Within<1_000, 1_000_000>,
    pub enabled: BTreeMap<ToolName, bool>,
    pub costs: BTreeMap<ToolName, Within<0, 1_000>>,
    pub contexts: BTreeMap<ToolName, Contexts>,
    /// Tools that need approval though they would not. It takes none away.
    pub ask_first: BTreeSet<ToolName>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    pub skill_gated: bool,
    pub expose_unbound: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shell {
    pub network: bool,
    pub unconfined: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    pub allow_private: Vec<PrivateHost>,
    pub searxng_url: Option<BaseUrl>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Voice {
    pub wake: bool,
    /// The nodes that only an operator can hear.
    pub private_nodes: Vec<NodeName>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Jobs {
    pub keep_days: Within<1, 36_500>,
    pub keep_captures_days: Within<1, 36_500>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Backup {
    pub recipient: Option<AgeRecipient>,
}

impl Voice {
    /// Whether private things may be said through `node`.
    pub fn is_private(&self, node: &NodeName) -> bool {
        self.private_nodes
            .iter()
            .any(|it| it.as_str().to_lowercase() == node.as_str().to_lowercase())
    }
}

impl Settings {
    /// The user's time zone, or the gateway's while none is set.
    pub fn zone(&self) -> TimeZone {
        self.agent.timezone.clone().map_or_else(TimeZone::system, |zone| zone.0)
    }
}

impl Default for Mcp {
    fn default() -> Self {
        Self { skill_gated: true, expose_unbound: false }
    }
}

impl Default for Jobs {
    fn default() -> Self {
        Self { keep_days: Within(90), keep_captures_days: Within(7) }
    }
}

impl Default for Llm {
    fn default() -> Self {
        Self {
            provider: None,
            model: None,
            base_url: None,
            vision: None,
            context_tokens: None,
            max_output_tokens: None,
            timeout_s: Within(300),
            max_retries: Within(4),
        }
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self {
            character: Character::Hexis,
            user_name: "User".to_owned(),
            timezone: None,
            instructions: None,
        }
    }
}

impl Default for Chat {
    fn default() -> Self {
        let (approval_timeout_s, question_timeout_s) = (Within(300), Within(300));
        Self { max_steps: Within(20), approval_timeout_s, question_timeout_s }
    }
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            workspace_path: Folder::in_home("hexis-workspace"),
            timeout_s: Within(60),
            max_output_bytes: Within(16_000),
            enabled: BTreeMap::new(),
            costs: BTreeMap::new(),
            contexts: BTreeMap::new(),
            ask_first: BTreeSet::new(),
        }
    }
}
