//! The tool gate: whether a call may run, whoever makes it.
//!
//! A call is first [admitted](Terms::admit) by the tool's terms, and then cleared by needing no
//! approval, by a grant or by an operator. Only that gives a [`Pass`], which running a tool takes.
//! What the call would send out, its [`Flow`], can make it need an approval too.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use hexis_protocol::{Capability, Invalid, NodeId};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::flow::{Destination, Flow, Marks};

pub const DEFAULT_GRANT_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
pub const MAX_GRANT_LIFETIME: Duration = Duration::from_secs(366 * 24 * 60 * 60);

/// The setting in which a call is made.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Context {
    Chat,
    Voice,
    Heartbeat,
    Mcp,
    Channel,
}

pub type Contexts = BTreeSet<Context>;

/// What the operator's settings make of one tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    pub enabled: bool,
    pub cost: u32,
    /// The most that one call may cost with nobody watching.
    pub max_heartbeat_cost: u32,
    pub contexts: Contexts,
    pub needs_approval: bool,
}

/// Why no approval can make a call run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Barred {
    #[error("{0} is disabled. An operator can run: hexis tools enable {0}")]
    Disabled(String),
    #[error(
        "{0} does not run in the {1} context. An operator can run: hexis tools enable {0} --context {1}"
    )]
    Context(String, Context),
    #[error(
        "{0} costs {1} energy, and a call in a heartbeat may cost {2} (heartbeat.max_call_cost)"
    )]
    Cost(String, u32, u32),
}

/// One rule on one node, as it stood.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub node_id: NodeId,
    pub capability: Capability,
    pub command: String,
    pub rule_hash: String,
}

/// An operator's standing approval.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub tool: String,
    /// Empty for a tool that reaches no node. That never stands for every node.
    pub targets: Vec<Target>,
    /// For a tool that is not Hexis's own, the hash of its definition as it stood.
    pub definition: Option<String>,
    /// For a tool that chooses where it sends, the one place that it may.
    pub destination: Option<Destination>,
    pub contexts: Contexts,
    pub expires_at: Timestamp,
}

/// A call that its tool's terms let through.
#[derive(Debug)]
pub struct Admitted {
    tool: String,
    context: Context,
    needs_approval: bool,
}

/// Leave to run one call. Only this module can make one.
#[derive(Debug)]
pub struct Pass {
    is_confined: bool,
}

impl Terms {
    pub fn admit(&self, tool: &str, context: Context) -> Result<Admitted, Barred> {
        let tool = tool.to_owned();
        if !self.enabled {
            Err(Barred::Disabled(tool))
        } else if !self.contexts.contains(&context) {
            Err(Barred::Context(tool, context))
        } else if context == Context::Heartbeat && self.cost > self.max_heartbeat_cost {
            Err(Barred::Cost(tool, self.cost, self.max_heartbeat_cost))
        } else {
            Ok(Admitted { tool, context, needs_approval: self.needs_approval })
        }
    }
}

impl Admitted {
    /// For a call that only asks after one that was let through, and so has had its approval.
    pub fn for_poll(self) -> Self {
        Self { needs_approval: false, ..self }
    }

    /// For a call that needs an approval though its tool does not, such as a guest's.
    pub fn needing_approval(self) -> Self {
        Self { needs_approval: true, ..self }
    }

    /// A pass, if neither the tool nor what it would send needs an approval.
    pub fn unasked(&self, flow: &Flow) -> Option<Pass> {
        let is_free = !(self.needs_approval || flow.is_held || flow.is_beyond_grants);
        is_free.then_some(Pass { is_confined: false })
    }

    /// A pass, if `grants` cover this very call: each of its `targets` must be in one of them.
    /// With it come the places in `grants` of those that it rests on.
    pub fn under(
        &self,
        grants: &[&Grant],
        targets: &[&Target],
        definition: Option<&str>,
        flow: &Flow,
        now: Timestamp,
    ) -> Option<(Pass, BTreeSet<usize>)> {
        let first = |flow: &Flow, reaches: &dyn Fn(&[Target]) -> bool| {
            grants.iter().position(|grant| {
                grant.tool == self.tool
                    && grant.definition.as_deref() == definition
                    && flow.is_covered(grant.destination.as_ref())
                    && grant.contexts.contains(&self.context)
                    && now < grant.expires_at
                    && reaches(&grant.targets)
            })
        };
        let used: Option<_> = match targets {
            [] => flow.parts().iter().map(|part| first(part, &<[Target]>::is_empty)).collect(),
            _ => targets.iter().map(|it| first(flow, &|all| all.contains(it))).collect(),
        };
        let used = used?;
        Some((Pass { is_confined: flow.is_held }, used))
    }

    /// The pass for a call that an operator has approved.
    pub fn approved(self) -> Pass {
        Pass { is_confined: false }
    }
}

impl Pass {
    /// Whether nobody has seen what the call sends, so that it must reach its destination and no
    /// other: not by a redirect, and not by a link that comes back.
    pub fn is_confined(&self) -> bool {
        self.is_confined
    }
}

impl Context {
    pub const ALL: [Self; 5] = [Self::Chat, Self::Voice, Self::Heartbeat, Self::Mcp, Self::Channel];

    /// What its words bear from the start. Anybody can be heard, others than an operator may write
    /// on a channel, and nobody here knows what an MCP client has read.
    pub fn marks(self) -> Marks {
        match self {
            Self::Chat | Self::Heartbeat => Marks::NONE,
            Self::Voice | Self::Mcp | Self::Channel => Marks::FOREIGN,
        }
    }
}

impl FromStr for Context {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let rule = "The contexts are chat, voice, channel, heartbeat and mcp.";
        let found = Self::ALL.into_iter().find(|context| context.to_string() == text);
        found.ok_or_else(|| Invalid::new(text, "a context", rule))
    }
}

impl fmt::Display for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Chat => "chat",
            Self::Voice => "voice",
            Self::Heartbeat => "heartbeat",
            Self::Mcp => "mcp",
            Self::Channel => "channel",
        })
    }
}

#[cfg(test)]
mod tests {
    use hexis_protocol::Keypair;

    use super::*;

    fn terms() -> Terms {
        let contexts = [Context::Chat, Context::Voice, Context::Heartbeat].into();
        Terms { enabled: true, cost: 5, max_heartbeat_cost: 5, contexts, needs_approval: true }
    }

    #[test]
    fn terms_bar_a_call_by_switch_context_and_cost() {
        assert!(
            terms().admit("a", Context::Heartbeat).unwrap().unasked(&Flow::default()).is_none()
        );
        assert!(matches!(terms().admit("a", Context::Mcp), Err(Barred::Context(..))));
        let (off, dear) = (Terms { enabled: false, ..terms() }, Terms { cost: 6, ..terms() });
        assert!(matches!(off.admit("a", Context::Chat), Err(Barred::Disabled(_))));
        assert!(matches!(dear.admit("a", Context::Heartbeat), Err(Barred::Cost(..))));
        assert!(dear.admit("a", Context::Chat).is_ok());
    }

    #[test]
    fn a_grant_covers_one_tool_node_and_rule_in_its_contexts_until_it_expires() {
        let node = || Keypair::generate().public().fingerprint();
        let target = Target {
            node_id: node(),
            capability: Capability::system_run(),
            command: "disk".into(),
            rule_hash: "1".into(),
        };
        let (now, expires_at) = (Timestamp::UNIX_EPOCH, Timestamp::from_second(1).unwrap());
        let contexts = [Context::Chat].into();
        let grant = Grant {
            tool: "a".into(),
            targets: vec![target.clone()],
            definition: None,
            destination: None,
            contexts,
            expires_at,
        };
        let covers = |grant: &Grant, tool, context, target: &Target, now| {
            terms()
                .admit(tool, context)
                .unwrap()
                .under(&[grant], &[target], None, &Flow::default(), now)
                .is_some()
        };

        assert!(covers(&grant, "a", Context::Chat, &target, now));
        assert!(!covers(&grant, "b", Context::Chat, &target, now));
        assert!(!covers(&grant, "a", Context::Voice, &target, now));
        assert!(!covers(&grant, "a", Context::Chat, &target, expires_at));
        assert!(!covers(
            &Grant { targets: Vec::new(), ..grant.clone() },
            "a",
            Context::Chat,
            &target,
            now
        ));
        let defined = Grant { definition: Some("1".into()), ..grant.clone() };
        assert!(!covers(&defined, "a", Context::Chat, &target, now));
        for other in [
            Target { node_id: node(), ..target.clone() },
            Target {
                capability: hexis_protocol::capability::SCREEN.capability(),
                ..target.clone()
            },
            Target { command: "wipe".into(), ..target.clone() },
            Target { rule_hash: "2".into(), ..target.clone() },
        ] {
            assert!(!covers(&grant, "a", Context::Chat, &other, now));
        }
    }

    #[test]
    fn a_call_of_several_jobs_needs_a_grant_for_each() {
        let [a, b, c] = [(); 3].map(|()| Target {
            node_id: Keypair::generate().public().fingerprint(),
            capability: Capability::system_run(),
            command: "disk".into(),
            rule_hash: "1".into(),
        });
        let grant = |targets: &[&Target], context| Grant {
            tool: "a".into(),
            targets: targets.iter().copied().cloned().collect(),
            definition: None,
            destination: None,
            contexts: [context].into(),
            expires_at: Timestamp::MAX,
        };
        let (pair, spoken, last) = (
            grant(&[&a, &b], Context::Chat),
            grant(&[&c], Context::Voice),
            grant(&[&c], Context::Chat),
        );
        let used = |grants: &[&Grant], targets: &[&Target]| {
            let admitted = terms().admit("a", Context::Chat).unwrap();
            let under = admitted.under(grants, targets, None, &Flow::default(), Timestamp::MIN);
            under.map(|(_, used)| Vec::from_iter(used))
        };
        assert_eq!(used(&[&pair, &spoken, &last], &[&a, &b, &c]), Some(vec![0, 2]));
        assert_eq!(used(&[&pair, &spoken], &[&a, &b, &c]), None);
        assert_eq!(used(&[&pair], &[&b]), Some(vec![0]));
        assert_eq!(used(&[&pair], &[]), None);
    }
}
