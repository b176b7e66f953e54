//! What each channel needs to be set up. The wizard, the dashboard's form and the gateway's checks
//! are made from this.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Channel;

pub struct Guide {
    pub title: &'static str,
    /// Where its credentials come from.
    pub about: &'static str,
    /// `None` for a service that has no usual server.
    pub api_url: Option<&'static str>,
    fields: &'static [(Slot, &'static str, bool)],
}

/// A field of `ChannelSetup`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    Token,
    Secret,
    Account,
    ApiUrl,
}

hexis_policy::words!(Slot);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Field {
    pub name: Slot,
    pub label: String,
    pub required: bool,
}

impl Slot {
    pub const ALL: [Self; 4] = [Self::Token, Self::Secret, Self::Account, Self::ApiUrl];

    pub fn is_secret(self) -> bool {
        matches!(self, Self::Token | Self::Secret)
    }
}

impl Guide {
    pub fn fields(&self) -> Vec<Field> {
        let other = self.api_url.map(|_| (Slot::ApiUrl, "Another server's address", false));
        let field =
            |(name, label, required): (_, &str, _)| Field { name, label: label.into(), required };
        self.fields.iter().copied().chain(other).map(field).collect()
    }
}

impl Channel {
    pub fn guide(self) -> Guide {
        use Slot::*;
        match self {
            Self::Telegram => Guide {
                title: "Telegram",
                about: "In Telegram, send /newbot to @BotFather. It answers with a token.",
                api_url: Some("https://api.telegram.org"),
                fields: &[(Token, "The bot's token", true)],
            },
            Self::Discord => Guide {
                title: "Discord",
                about: "Make an application at discord.com/developers, and reset the token on its \
                        Bot page. It needs no privileged intent.",
                api_url: Some("https://discord.com/api/v10"),
                fields: &[(Token, "The bot's token", true)],
            },
            Self::Slack => Guide {
                title: "Slack",
                about: "Make an app at api.slack.com/apps with Socket Mode, interactivity, the \
                        messages tab, the events message.im and app_mention, and the scopes \
                        chat:write, im:history, app_mentions:read, files:read and files:write.",
                api_url: Some("https://slack.com/api"),
                fields: &[
                    (Token, "The bot's token (xoxb-…)", true),
                    (Secret, "The app-level token (xapp-…)", true),
                ],
            },
            Self::Signal => Guide {
                title: "Signal",
                about: "Run signal-cli-rest-api with MODE=json-rpc, and register a number there \
                        that only the agent uses.",
                api_url: Some("http://127.0.0.1:8080"),
                fields: &[(Account, "The agent's number (+…)", true)],
            },
            Self::Whatsapp => Guide {
                title: "WhatsApp",
                about: "Make an app with the WhatsApp product at developers.facebook.com, and a \
                        system user's token that does not expire.",
                api_url: Some("https://graph.facebook.com/v23.0"),
                fields: &[
                    (Token, "The access token", true),
                    (Secret, "The app's secret", true),
                    (Account, "The phone number's id", true),
                ],
            },
            Self::Imessage => Guide {
                title: "iMessage",
                about: "Run the BlueBubbles server on a Mac, signed in to an Apple account that \
                        only the agent uses.",
                api_url: None,
                fields: &[
                    (ApiUrl, "The BlueBubbles server's address", true),
                    (Token, "Its password", true),
                ],
            },
            Self::Matrix => Guide {
                title: "Matrix",
                about: "Make an account for the agent, log in as it, and copy its access token.",
                api_url: None,
                fields: &[
                    (ApiUrl, "The homeserver's address", true),
                    (Token, "The access token", true),
                ],
            },
            Self::Alexa => Guide {
                title: "Alexa",
                about: "Make a custom skill at developer.amazon.com/alexa, with an intent whose \
                        one slot is an AMAZON.SearchQuery.",
                api_url: Some("https://s3.amazonaws.com/echo.api/"),
                fields: &[(Account, "The skill's id", true)],
            },
            Self::Ntfy => Guide {
                title: "ntfy",
                about: "Whoever knows a topic on a public server can read it. Without one, Hexis \
                        makes one that nobody can guess.",
                api_url: Some("https://ntfy.sh"),
                fields: &[(Secret, "The topic", false), (Token, "An access token", false)],
            },
            Self::Webhook => Guide {
                title: "Webhook",
                about: "Hexis posts JSON to your URL, signed as Standard Webhooks describes. \
                        Without a secret, it makes one.",
                api_url: None,
                fields: &[
                    (ApiUrl, "The URL to post to", true),
                    (Secret, "The signing secret", false),
                ],
            },
        }
    }
}
