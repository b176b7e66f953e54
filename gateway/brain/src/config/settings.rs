//! Every setting, with its default. `docs/settings.md` says what each one does.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use hexis_archive::AgeRecipient;
use hexis_contract::{
    AccountSettings, Card, Channel, ChannelSettings, Character, EmbeddingModel, Zone,
};
use hexis_files::{Seconds, Within};
use hexis_protocol::{AccountName, NodeName};
use hexis_tools::ToolSettings;
use hexis_tools::about::UpdateSettings;
use hexis_tools::browser::BrowserSettings;
use hexis_tools::execution::ShellSettings;
use hexis_tools::making::{ImageSettings, VideoSettings};
use hexis_tools::servers::McpSettings;
use hexis_tools::transcription::TranscriptionSettings;
use hexis_tools::web::WebSettings;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::llm::Llm;
use super::unattended::{Heartbeat, Learning, Notify, Retention};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub llm: Llm,
    pub agent: Agent,
    pub chat: Chat,
    pub memory: Memory,
    pub retention: Retention,
    pub learning: Learning,
    pub heartbeat: Heartbeat,
    pub notify: Notify,
    pub channels: BTreeMap<Channel, ChannelSettings>,
    pub webhooks: Webhooks,
    pub accounts: BTreeMap<AccountName, AccountSettings>,
    pub tools: ToolSettings,
    pub mcp: McpSettings,
    pub shell: ShellSettings,
    pub browser: BrowserSettings,
    pub web: WebSettings,
    pub transcription: TranscriptionSettings,
    pub images: ImageSettings,
    pub videos: VideoSettings,
    pub updates: UpdateSettings,
    pub voice: Voice,
    pub jobs: Jobs,
    pub backup: Backup,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    pub character: Character,
    pub user_name: String,
    pub timezone: Option<Zone>,
    pub instructions: Option<String>,
    pub card: Card,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chat {
    pub max_steps: Within<1, 200>,
    pub approval_timeout_s: Seconds,
    pub question_timeout_s: Seconds,
    pub sub_agent_timeout_s: Seconds,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    pub model: EmbeddingModel,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Webhooks {
    pub listen: Option<SocketAddr>,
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

impl Settings {
    /// The user's time zone, or the gateway's while none is set.
    pub fn zone(&self) -> TimeZone {
        self.agent.timezone.clone().map_or_else(TimeZone::system, |zone| zone.0)
    }

    /// Whether notifications wait at that time.
    pub fn is_quiet(&self, now: jiff::Timestamp) -> bool {
        self.notify.quiet_hours.is_some_and(|it| it.contains(self.zone().to_datetime(now).time()))
    }
}

impl Agent {
    /// The user's card, or else the built-in character as one.
    pub fn card_in_use(&self) -> Card {
        let (name, personality) = (self.character.name(), self.character.manner());
        match &self.card.name {
            Some(own) => self.card.clone().filled_in(own, &self.user_name),
            None => Card {
                name: Some(name.into()),
                personality: Some(personality.into()),
                ..Card::default()
            },
        }
    }
}

impl Default for Jobs {
    fn default() -> Self {
        Self { keep_days: Within(90), keep_captures_days: Within(7) }
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self {
            character: Character::Hexis,
            user_name: "User".to_owned(),
            timezone: None,
            instructions: None,
            card: Card::default(),
        }
    }
}

impl Default for Chat {
    fn default() -> Self {
        let (approval_timeout_s, question_timeout_s) = (Within(300), Within(300));
        Self {
            max_steps: Within(20),
            approval_timeout_s,
            question_timeout_s,
            sub_agent_timeout_s: Within(900),
        }
    }
}
