//! A node's policy: the capabilities that its owner enabled, its aliases and its MCP servers.

use std::collections::BTreeMap;

use hexis_protocol::message::AliasOffer;
use hexis_protocol::{Alias, Call, Capabilities, Capability, ServerName};
use hexis_text as text;
use hexis_text::spelling;
use serde::Deserialize;
use toml::Spanned;
use toml::de::DeTable;

use crate::server::ServerRule;
use crate::{Paths, Permit, Refusal, Rule, RuleSpec, ServerSpec};

/// With each rule's hash added, the aliases of a file this size still fit in one frame.
pub const MAX_POLICY_BYTES: usize = 128 * 1024;

#[derive(Debug, Clone)]
pub struct NodePolicy {
    enabled: Capabilities,
    rules: BTreeMap<Alias, Rule>,
    servers: BTreeMap<ServerName, ServerRule>,
    salt: [u8; 32],
}

/// The message may quote the file, so only `line` may leave the node.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct PolicyError {
    pub line: usize,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    capabilities: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    aliases: BTreeMap<Spanned<Alias>, RuleSpec>,
    #[serde(default)]
    mcp: BTreeMap<Spanned<ServerName>, ServerSpec>,
}

impl NodePolicy {
    /// `known` names the capabilities that this build can serve. `salt` keys the rule hashes.
    pub fn parse(source: &str, known: &[&str], salt: [u8; 32]) -> Result<Self, PolicyError> {
        let at = |offset: usize, message: String| PolicyError {
            line: 1 + source.bytes().take(offset).filter(|byte| *byte == b'\n').count(),
            message: text::escape(&message),
        };
        if source.len() > MAX_POLICY_BYTES {
            let limit = MAX_POLICY_BYTES / 1024;
            return Err(at(MAX_POLICY_BYTES, format!("the file passes its limit of {limit} KiB")));
        }
        let file: File = toml::from_str(source).map_err(|error| {
            // The parser reports a missing quote only after what that does to the next line.
            let faults = DeTable::parse_recoverable(source).1.into_iter();
            let first =
                faults.min_by_key(|fault| fault.span().map_or(usize::MAX, |span| span.start));
            let error = first.unwrap_or(error);
            let place = error.span().unwrap_or_default();
            at(place.start, spelling::explain(error.message(), source, place))
        })?;

        let server = |(name, spec): (Spanned<ServerName>, ServerSpec)| match ServerRule::new(spec) {
            Ok(rule) => Ok((name.into_inner(), rule)),
            Err(error) => Err(at(name.span().start, format!("in {}, {error}", name.get_ref()))),
        };
        let servers: BTreeMap<_, _> = file.mcp.into_iter().map(server).collect::<Result<_, _>>()?;
        let offered: Vec<_> = servers.keys().map(Capability::mcp).collect();
        let known: Vec<_> =
            known.iter().copied().chain(offered.iter().map(Capability::as_str)).collect();
        let capability = |name: Spanned<String>| {
            let parsed = name.get_ref().parse::<Capability>().ok();
            parsed.filter(|parsed| known.contains(&parsed.as_str())).ok_or_else(|| {
                let hint = spelling::hint(name.get_ref(), known.iter().copied());
                let (asked, known) = (text::quote(name.get_ref()), text::join(&known));
                at(
                    name.span().start,
                    format!("there is no capability {asked}; there are {known}.{hint}"),
                )
            })
        };
        let enabled = match file.capabilities {
            Some(names) => names.into_iter().map(capability).collect::<Result<_, _>>()?,
            None => Capabilities::from([Capability::system_run()]),
        };
        let rule = |(alias, spec): (Spanned<Alias>, RuleSpec)| match Rule::new(spec) {
            Ok(rule) => Ok((alias.into_inner(), rule)),
            Err(error) => Err(at(alias.span().start, format!("in {}, {error}", alias.get_ref()))),
        };
        let rules = file.aliases.into_iter().map(rule).collect::<Result<_, _>>()?;
        Ok(Self { enabled, rules, servers, salt })
    }

    pub fn enabled(&self) -> &Capabilities {
        &self.enabled
    }

    pub fn rule(&self, alias: &Alias) -> Option<&Rule> {
        self.rules.get(alias)
    }

    pub fn servers(&self) -> impl Iterator<Item = &ServerName> {
        self.servers.keys()
    }

    /// Every rule that can start a program, under its alias or its server's capability.
    pub fn rules(&self) -> impl Iterator<Item = (String, &Rule)> {
        let servers =
            self.servers.iter().map(|(name, it)| (Capability::mcp(name).to_string(), &it.rule));
        self.rules.iter().map(|(alias, rule)| (alias.to_string(), rule)).chain(servers)
    }

    /// The aliases as a gateway may see them.
    pub fn aliases(&self) -> Vec<AliasOffer> {
        self.rules.iter().map(|(alias, rule)| rule.offer(alias, &self.salt)).collect()
    }

    /// Decides a call of `system.run`.
    pub fn permit_alias(&self, call: &Call, paths: &impl Paths) -> Result<Permit, Refusal> {
        self.admit(&Capability::system_run(), call)?;
        let found = call.command.parse().ok().and_then(|alias| self.rules.get_key_value(&alias));
        let (alias, rule) = found.ok_or_else(|| Refusal::UnknownAlias {
            asked: text::quote(&call.command.chars().take(100).collect::<String>()),
            known: if self.rules.is_empty() {
                "The node has none yet.".to_owned()
            } else {
                format!("The node has: {}.", text::join(self.rules.keys()))
            },
        })?;
        Ok(Permit {
            argv: rule.expand(alias, &call.args, paths)?,
            cwd: rule.spec().cwd.clone(),
            env: rule.spec().env.clone(),
            longest: rule.timeout(),
            rule_hash: rule.hash(&self.salt),
            errand: None,
        })
    }

    /// Decides a call of `mcp.NAME`.
    pub fn permit_errand(&self, server: ServerName, call: &Call) -> Result<Permit, Refusal> {
        let Some(rule) = self.servers.get(&server) else {
            return Err(Refusal::UnknownServer(server));
        };
        self.admit(&Capability::mcp(&server), call)?;
        rule.permit(server, call, &self.salt)
    }

    /// Decides a call that one of Hexis's own helper programs serves. It has no rule to hash.
    pub fn permit_helper(
        &self,
        call: &Call,
        helper: String,
        args: &[&str],
        env: BTreeMap<String, String>,
    ) -> Result<Permit, Refusal> {
        self.admit(&call.capability, call)?;
        Ok(Permit {
            argv: [helper].into_iter().chain(args.iter().map(|&arg| arg.to_owned())).collect(),
            cwd: None,
            env,
            longest: None,
            rule_hash: String::new(),
            errand: None,
        })
    }

    fn admit(&self, capability: &Capability, call: &Call) -> Result<(), Refusal> {
        if !self.enabled.contains(capability) {
            return Err(Refusal::Disabled(capability.clone()));
        }
        call.check_limits().map_err(Refusal::OverLimit)
    }
}
