//! `screen_input` and `clipboard`.

use hexis_contract::Binding;
use hexis_protocol::Call;
use hexis_protocol::capability::{self, Argument, Need};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Nodes;
use super::job::NodeJob;
use crate::tool::{Group, Tool};
use crate::{GrantScope, Output, ToolContext, ToolError};

const GROUP: Group = Group {
    name: "desktop",
    opened_for: Some(
        "Click, type, press keys and scroll on one of the user's desktops, or use its clipboard.",
    ),
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScreenInput {
    /// Its name, from node_list.
    node: String,
    action: Action,
    /// Pixels from the left of the latest capture, as you saw it.
    x: Option<i32>,
    /// Pixels from its top.
    y: Option<i32>,
    /// With x and y, that picture's size as its result gave it, such as 1280x720.
    size: Option<String>,
    /// The monitor of that capture, if you named one.
    monitor: Option<String>,
    /// Where a drag ends.
    to_x: Option<i32>,
    to_y: Option<i32>,
    /// For scroll: up, down, left or right.
    direction: Option<String>,
    /// For scroll, notches of the wheel.
    amount: Option<u32>,
    /// For type.
    text: Option<String>,
    /// For key, such as "ctrl+l" or "tab tab enter".
    keys: Option<String>,
    #[serde(skip)]
    job: NodeJob,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Click,
    DoubleClick,
    RightClick,
    MiddleClick,
    Move,
    Drag,
    Scroll,
    Type,
    Key,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Clipboard {
    /// Its name, from node_list.
    node: String,
    /// What to put on it. Leave it out to read it.
    text: Option<String>,
    #[serde(skip)]
    job: NodeJob,
}

impl Tool for ScreenInput {
    type Needs = Nodes;

    const NAME: &str = "screen_input";
    const DESCRIPTION: &str = "Use a machine's pointer or keyboard. Capture its screen with node_invoke before, and again after to see what happened.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Node(&[&capability::INPUT]);

    async fn bind(
        &mut self,
        nodes: Nodes,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        let call = self.call()?;
        Ok(vec![self.job.bind(&nodes, context, &self.node, call).await?])
    }

    async fn run(self, nodes: Nodes, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        self.job.run(&nodes, context).await
    }
}

impl ScreenInput {
    fn call(&self) -> Result<Call, String> {
        let (command, button, count) = match self.action {
            Action::Click => ("click", "left", "1"),
            Action::DoubleClick => ("click", "left", "2"),
            Action::RightClick => ("click", "right", "1"),
            Action::MiddleClick => ("click", "middle", "1"),
            Action::Move => ("move", "", ""),
            Action::Drag => ("drag", "", ""),
            Action::Scroll => ("scroll", "", ""),
            Action::Type => ("type", "", ""),
            Action::Key => ("key", "", ""),
        };
        let number = |given: Option<i32>| given.map(|number| number.to_string());
        let value = |Argument { name, need, .. }: &Argument| {
            let (own, given) = match *name {
                "x" => ("x", number(self.x)),
                "y" => ("y", number(self.y)),
                "to-x" => ("to_x", number(self.to_x)),
                "to-y" => ("to_y", number(self.to_y)),
                "within" => ("size", self.size.clone()),
                "monitor" => ("monitor", self.monitor.clone()),
                "button" => ("action", Some(button.to_owned())),
                "count" => ("action", Some(count.to_owned())),
                "direction" => ("direction", self.direction.clone()),
                "amount" => ("amount", self.amount.filter(|it| *it > 0).map(|it| it.to_string())),
                "text" => ("text", self.text.clone()),
                _ => ("keys", self.keys.clone()),
            };
            match (given.filter(|given| !given.is_empty()), need) {
                (Some(given), _) => Ok(given),
                // A model never sees a capture at its real size, so that is not assumed.
                (None, Need::Default(usual)) if own != "size" => Ok((*usual).to_owned()),
                (None, _) => Err(format!("{command} needs {own}")),
            }
        };
        let call = Call { command: command.to_owned(), ..capability::INPUT.call([]) };
        let arguments = call.described().map_or(&[][..], |command| command.arguments);
        Ok(Call { args: arguments.iter().map(value).collect::<Result<_, _>>()?, ..call })
    }
}

impl Tool for Clipboard {
    type Needs = Nodes;

    const NAME: &str = "clipboard";
    const DESCRIPTION: &str = "Read a machine's clipboard, or put a text on it.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope =
        GrantScope::Node(&[&capability::CLIPBOARD_WRITE, &capability::CLIPBOARD_READ]);

    async fn bind(
        &mut self,
        nodes: Nodes,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        // Some models fill in every argument, and leave empty those that they do not mean.
        let call = match self.text.take().filter(|text| !text.is_empty()) {
            Some(text) => capability::CLIPBOARD_WRITE.call([text]),
            None => capability::CLIPBOARD_READ.call([]),
        };
        Ok(vec![self.job.bind(&nodes, context, &self.node, call).await?])
    }

    async fn run(self, nodes: Nodes, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        self.job.run(&nodes, context).await
    }
}
