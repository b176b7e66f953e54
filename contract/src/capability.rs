//! What nodes can be asked to do, for a client that does not link the descriptors.

use hexis_protocol::capability::{Command, Descriptor, Need, Returns, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CapabilityInfo {
    /// `mcp.SERVER` stands for each of a node's MCP servers, and `share.NAME` for each of its shares.
    pub name: String,
    /// What a call's command is: one of `commands`, an `alias` of the node's, an MCP `tool`, or one end of a `copy`.
    pub command_is: String,
    /// The usual one first.
    pub commands: Vec<CommandInfo>,
    pub timeout_seconds: f64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CommandInfo {
    pub name: String,
    pub does: String,
    pub arguments: Vec<ArgumentInfo>,
    /// What the file is that must be sent first. Its SHA-256 goes before the arguments.
    pub input: Option<String>,
    /// As in a job.
    pub returns: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ArgumentInfo {
    pub name: String,
    pub about: String,
    pub optional: bool,
    /// What to send if the user gives none.
    pub default: Option<String>,
}

/// The word for it in JSON.
pub fn returns_word(returns: Returns) -> String {
    String::from(match returns {
        Returns::Streams => "streams",
        Returns::Text => "text",
        Returns::Transfer => "transfer",
        Returns::Nothing => "nothing",
        Returns::Artifact(kind) => kind.media_type,
    })
}

impl From<&Descriptor> for CapabilityInfo {
    fn from(descriptor: &Descriptor) -> Self {
        let command_is = match descriptor.rule {
            Rule::Switch => "commands",
            Rule::Aliases => "alias",
            Rule::Server => "tool",
            Rule::Share => "copy",
        };
        Self {
            name: descriptor.name.to_owned(),
            command_is: command_is.to_owned(),
            commands: descriptor.commands.iter().map(CommandInfo::from).collect(),
            timeout_seconds: descriptor.timeout.as_secs_f64(),
        }
    }
}

impl From<&Command> for CommandInfo {
    fn from(command: &Command) -> Self {
        let arguments = command.arguments.iter().map(|argument| ArgumentInfo {
            name: argument.name.to_owned(),
            about: argument.about.to_owned(),
            optional: argument.need == Need::Optional,
            default: if let Need::Default(usual) = argument.need {
                Some(usual.to_owned())
            } else {
                None
            },
        });
        Self {
            name: command.name.to_owned(),
            does: command.does.to_owned(),
            arguments: arguments.collect(),
            input: command.input.map(str::to_owned),
            returns: returns_word(command.returns),
        }
    }
}
