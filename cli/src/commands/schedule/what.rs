//! The flags that say what a schedule does.

use serde_json::{Value, json};

use crate::values;

#[derive(clap::Args, Default)]
#[group(skip)]
#[command(next_help_heading = "What (without any, the name is a message)", group = clap::ArgGroup::new("what"))]
pub struct What {
    /// Put this into the inbox
    #[arg(long, value_name = "TEXT", group = "what", allow_hyphen_values = true)]
    message: Option<String>,
    /// Have the agent do this in a beat, and put its answer into the inbox
    #[arg(long, value_name = "TEXT", group = "what", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Give the agent a goal with this title
    #[arg(long, value_name = "TITLE", group = "what", allow_hyphen_values = true)]
    goal: Option<String>,
    /// Run this alias, with no model
    #[arg(long, group = "what", requires = "node")]
    alias: Option<String>,
    /// The node that runs the alias
    #[arg(long, requires = "alias", conflicts_with_all = OTHER_THAN_ALIAS)]
    node: Option<String>,
    /// An argument for the alias. Repeat it for more
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true)]
    #[arg(requires = "alias", conflicts_with_all = OTHER_THAN_ALIAS)]
    args: Vec<String>,
    /// How long the alias may run [default: its rule's time]
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    #[arg(requires = "alias", conflicts_with_all = OTHER_THAN_ALIAS)]
    timeout: Option<f64>,
    /// In place of those: one of the actions below
    #[arg(long, group = "what")]
    action: Option<String>,
    /// For --action [default: the name, as the message or the title]
    #[arg(long, value_name = "JSON", value_parser = super::json, requires = "action")]
    #[arg(conflicts_with_all = ["message", "prompt", "goal", "alias"])]
    payload: Option<Value>,
}

const OTHER_THAN_ALIAS: [&str; 4] = ["message", "prompt", "goal", "action"];

impl What {
    pub fn prompt(prompt: &str) -> Self {
        Self { prompt: Some(prompt.to_owned()), ..Self::default() }
    }

    /// The action, and its payload.
    pub fn into_json(self) -> (String, Value) {
        let (action, payload) = match self {
            Self { action: Some(action), payload, .. } => {
                return (action, payload.unwrap_or_default());
            }
            Self { prompt: Some(prompt), .. } => ("run_prompt", json!({"prompt": prompt})),
            Self { goal: Some(title), .. } => ("create_goal", json!({"title": title})),
            Self { alias: Some(alias), node, args, timeout, .. } => {
                let seconds = timeout.map(|seconds| seconds.ceil() as u32);
                let payload =
                    json!({"node": node, "alias": alias, "args": args, "timeout_seconds": seconds});
                ("run_alias", payload)
            }
            Self { message: Some(message), .. } => {
                ("queue_user_message", json!({"message": message}))
            }
            _ => ("queue_user_message", Value::Null),
        };
        (action.to_owned(), payload)
    }
}
