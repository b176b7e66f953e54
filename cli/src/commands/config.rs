//! `hexis config`.

use hexis_contract::api::{ListProblems, ListTools};
use hexis_contract::{API_KEY, ToolInfo};
use hexis_text as text;
use serde_json::Value;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::setup::NO_MODEL;

const ASK_FIRST: &str = "tools.ask_first";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show every setting, with keys redacted
    Show {
        /// Show the keys too
        #[arg(long)]
        no_redact: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print one setting, or a group such as llm
    Get {
        key: String,
        #[command(flatten)]
        format: Format,
    },
    /// Change a setting. A running gateway takes it at once
    Set {
        key: String,
        /// For a list, its items with commas between them. They replace the earlier ones
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Bring a setting's default back, or remove a key such as keys.tavily
    Unset { key: String },
    /// Check the settings, and that each env:NAME is set. Contacts no provider
    Validate,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let setup = home.setup()?;
        match self {
            Self::Show { no_redact, format } => {
                format.print(&setup.settings(no_redact)?, |all| print("", all))
            }
            Self::Get { key, format } => format.print(&setup.setting(&key)?, |value| {
                match value {
                    Value::Object(_) => print(&format!("{key}."), value)?,
                    Value::String(text) => say!("{}", text::escape(text)),
                    Value::Null => tell!("{key} is not set."),
                    other => say!("{}", text::escape(&other.to_string())),
                }
                Ok(())
            }),
            Self::Set { key, value } => change(home, &key, Some(value)),
            Self::Unset { key } => change(home, &key, None),
            Self::Validate => {
                let mut problems = setup.all(ListProblems::default())?;
                if problems.is_empty() {
                    problems.extend(idle_entries(home)?);
                }
                if !problems.is_empty() {
                    return Err(problems.join("\nerror: ").into());
                }
                say!("The settings are sound.");
                if setup.setting("llm.provider")?.is_null() {
                    tell!("warning: {NO_MODEL}");
                }
                Ok(())
            }
        }
    }
}

/// Says which plugins' tools are to ask first and do not exist. Only a running gateway can tell.
pub fn idle_entries(home: &Home) -> Result<Option<String>> {
    let mut named: Vec<String> = serde_json::from_value(home.setup()?.setting(ASK_FIRST)?)?;
    named.retain(|name| name.starts_with("plugin:"));
    let client = Client::if_running(&home.instance)?.filter(|_| !named.is_empty());
    let Some(client) = client else { return Ok(None) };
    let tools: Vec<ToolInfo> = client.all(ListTools::default())?;
    named.retain(|name| tools.iter().all(|tool| tool.key() != *name));
    Ok((!named.is_empty()).then(|| {
        format!(
            "{ASK_FIRST} has {}, and no plugin has such a tool. Write the tool's name, and not the \
             plugin's. See: hexis plugins list",
            text::argv(&named)
        )
    }))
}

/// A key as it was given, where `-` stands for a line on stdin, which keeps it out of `ps`.
pub fn read_key(given: String) -> Result<String> {
    Ok(if given == "-" {
        std::io::stdin().lines().next().transpose()?.unwrap_or_default()
    } else {
        given
    })
}

fn change(home: &Home, key: &str, value: Option<String>) -> Result {
    let is_secret = key == API_KEY || key.starts_with("keys.");
    let value = if is_secret { value.map(read_key).transpose()? } else { value };
    let setup = home.setup()?;
    let items =
        || setup.setting(key).ok().and_then(|it| it.as_array().cloned()).unwrap_or_default();
    let has_key = || setup.setting(API_KEY).is_ok_and(|key| !key.is_null());
    let (mut dropped, had_key) = (items(), key == "llm.base_url" && has_key());
    setup.change(&[(key, value.as_deref())])?;
    say!("Changed {}.", text::escape(key));
    if had_key && !has_key() {
        tell!(
            "The stored key is for the earlier address, and is not sent to this one. To give one, \
             run: hexis config set {} KEY",
            API_KEY
        );
    }
    let kept = items();
    dropped.retain(|item| value.is_some() && !kept.contains(item));
    if !dropped.is_empty() {
        let dropped = text::escape(&text::join(dropped));
        tell!("warning: it no longer has {dropped}. A list is given whole, with commas.");
    }
    if key == ASK_FIRST {
        idle_entries(home)?.inspect(|why| tell!("warning: {why}"));
    }
    Ok(())
}

fn print(prefix: &str, group: &Value) -> Result {
    for (name, value) in group.as_object().into_iter().flatten() {
        match value {
            Value::Object(_) => print(&format!("{prefix}{name}."), value)?,
            Value::Null => say!("{prefix}{name} is not set"),
            _ => say!("{}", text::escape(&format!("{prefix}{name} = {value}"))),
        }
    }
    Ok(())
}
