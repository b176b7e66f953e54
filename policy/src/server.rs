//! An MCP server that a node's owner offers, whole or in part.

use std::collections::BTreeMap;

use hexis_protocol::{Call, ServerName, capability};
use hexis_text as text;
use serde::Deserialize;

use crate::{Errand, Permit, Refusal, Request, Rule, RuleError, RuleSpec, Task};

/// As it is written in the policy file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServerSpec {
    pub argv: Vec<String>,
    /// Without this, every tool, also those that the server gains later.
    pub tools: Option<Vec<String>>,
    pub cwd: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    pub timeout_seconds: Option<f64>,
}

#[derive(Debug, Clone)]
pub(crate) struct ServerRule {
    pub rule: Rule,
    pub tools: Option<Vec<String>>,
}

impl ServerRule {
    pub fn new(spec: ServerSpec) -> Result<Self, RuleError> {
        let ServerSpec { argv, tools, cwd, env, timeout_seconds } = spec;
        let rule = Rule::new(RuleSpec { argv, cwd, env, timeout_seconds, ..RuleSpec::default() })?;
        Ok(Self { rule, tools })
    }

    /// The permit's argv describes the call, since a server's own often holds a key.
    pub fn permit(
        &self,
        server: ServerName,
        call: &Call,
        salt: &[u8; 32],
    ) -> Result<Permit, Refusal> {
        let request = match (call.command.as_str(), call.args.as_slice()) {
            (capability::LIST_TOOLS, []) => Request::List { only: self.tools.clone() },
            (tool, _)
                if self.tools.as_ref().is_some_and(|only| !only.iter().any(|it| it == tool)) =>
            {
                return Err(Refusal::ToolNotAllowed { server, tool: text::quote(tool) });
            }
            (tool, args @ ([_] | [_, _])) => Request::Call {
                tool: tool.to_owned(),
                arguments: serde_json::from_str(&args[0]).map_err(|_| Refusal::ToolArguments)?,
                seen: args.get(1).cloned(),
            },
            _ => return Err(Refusal::ToolArguments),
        };
        let RuleSpec { argv, cwd, env, .. } = self.rule.spec().clone();
        let shown = Call { args: call.args.iter().take(1).cloned().collect(), ..call.clone() };
        Ok(Permit {
            cwd,
            env,
            longest: self.rule.timeout(),
            rule_hash: self.rule.hash(salt),
            ..Permit::describing(&shown, Task::Errand(Errand { server, argv, request }))
        })
    }
}
