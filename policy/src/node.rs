//! A node's policy: the capabilities that its owner enabled, its aliases, its shares and its MCP
//! servers.

use std::collections::BTreeMap;

use hexis_protocol::capability::Rule as Kind;
use hexis_protocol::message::AliasOffer;
use hexis_protocol::options::OfferOptions;
use hexis_protocol::{Alias, Call, Capabilities, Capability, RuleOptions, ServerName, ShareName};
use hexis_text as text;
use hexis_text::spelling;
use jiff::Timestamp;
use serde::Deserialize;
use toml::Spanned;
use toml::de::DeTable;

use crate::limits::Limits;
use crate::server::ServerRule;
use crate::share::Share;
use crate::{
    LimitSpec, MAX_WHOLE_ACCOUNT, Paths, Permit, Refusal, Rule, RuleError, RuleSpec, ServerSpec,
    ShareSpec,
};

/// With each rule's hash added, the aliases of a file this size still fit in one frame.
pub const MAX_POLICY_BYTES: usize = 128 * 1024;

#[derive(Debug, Clone)]
pub struct NodePolicy {
    /// Those that the file lists, also if their time is over.
    listed: Capabilities,
    enabled: Capabilities,
    limits: BTreeMap<Capability, (Limits, Option<Timestamp>)>,
    rules: BTreeMap<Alias, Rule>,
    shares: BTreeMap<ShareName, Share>,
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

/// A policy file as it is written, before anything in it is checked.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicySpec {
    capabilities: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    limits: BTreeMap<Spanned<Capability>, LimitSpec>,
    #[serde(default)]
    aliases: BTreeMap<Spanned<Alias>, RuleSpec>,
    #[serde(default)]
    shares: BTreeMap<Spanned<ShareName>, ShareSpec>,
    #[serde(default)]
    mcp: BTreeMap<Spanned<ServerName>, ServerSpec>,
}

impl PolicyError {
    fn at(source: &str, offset: usize, message: &str) -> Self {
        let line = 1 + source.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        Self { line, message: text::escape(message) }
    }
}

impl PolicySpec {
    pub fn parse(source: &str) -> Result<Self, PolicyError> {
        if source.len() > MAX_POLICY_BYTES {
            let why = format!("the file passes its limit of {} KiB", MAX_POLICY_BYTES / 1024);
            return Err(PolicyError::at(source, MAX_POLICY_BYTES, &why));
        }
        toml::from_str(source).map_err(|error| {
            // The parser reports a missing quote only after what that does to the next line.
            let faults = DeTable::parse_recoverable(source).1.into_iter();
            let first =
                faults.min_by_key(|fault| fault.span().map_or(usize::MAX, |span| span.start));
            let error = first.unwrap_or(error);
            let place = error.span().unwrap_or_default();
            PolicyError::at(source, place.start, &spelling::explain(error.message(), source, place))
        })
    }
}

/// Each entry of a section, or the line of the first that makes no sense.
fn checked<Name: Ord + std::fmt::Display, Spec, Checked>(
    source: &str,
    section: BTreeMap<Spanned<Name>, Spec>,
    check: impl Fn(&Name, Spec) -> Result<Checked, RuleError>,
) -> Result<BTreeMap<Name, Checked>, PolicyError> {
    let entry = |(name, spec): (Spanned<Name>, Spec)| match check(name.get_ref(), spec) {
        Ok(checked) => Ok((name.into_inner(), checked)),
        Err(error) => {
            let why = format!("in {}, {error}", name.get_ref());
            Err(PolicyError::at(source, name.span().start, &why))
        }
    };
    section.into_iter().map(entry).collect()
}

impl NodePolicy {
    /// `known` names the capabilities that this build can serve. `salt` keys the rule hashes. What
    /// is enabled for a time is off until [`Self::at`] has seen the clock.
    pub fn parse(source: &str, known: &[&str], salt: [u8; 32]) -> Result<Self, PolicyError> {
        let file = PolicySpec::parse(source)?;
        let servers = checked(source, file.mcp, |_, spec| ServerRule::new(spec))?;
        let shares = checked(source, file.shares, |_, spec| Share::new(spec))?;
        let offered: Vec<_> = servers
            .keys()
            .map(Capability::mcp)
            .chain(shares.keys().map(Capability::share))
            .collect();
        let known: Vec<_> =
            known.iter().copied().chain(offered.iter().map(Capability::as_str)).collect();
        let capability = |name: Spanned<String>| {
            let parsed = name.get_ref().parse::<Capability>().ok();
            parsed.filter(|parsed| known.contains(&parsed.as_str())).ok_or_else(|| {
                let hint = spelling::hint(name.get_ref(), known.iter().copied());
                let (asked, known) = (text::quote(name.get_ref()), text::join(&known));
                let why = format!("there is no capability {asked}; there are {known}.{hint}");
                PolicyError::at(source, name.span().start, &why)
            })
        };
        let listed = match file.capabilities {
            Some(names) => names.into_iter().map(capability).collect::<Result<_, _>>()?,
            None => Capabilities::from([Capability::system_run()]),
        };
        let limits = checked(source, file.limits, |capability, spec| {
            let descriptor = capability.descriptor().ok_or(RuleError::NoCapability)?;
            let is_counted = descriptor.rule == Kind::Switch && descriptor.can_be_invoked();
            if !is_counted && (spec.confirm || spec.at_most.is_some()) {
                return Err(RuleError::NoLimits);
            }
            Ok((Limits::new(spec.confirm, spec.at_most.as_deref())?, spec.until))
        })?;
        let rules = checked(source, file.aliases, |_, spec| Rule::new(spec))?;
        let enabled = Capabilities::new();
        Ok(Self { listed, enabled, limits, rules, shares, servers, salt }.at(Timestamp::MAX))
    }

    /// The policy as it stands at that time.
    pub fn at(mut self, now: Timestamp) -> Self {
        let is_on = |capability: &&Capability| match (
            self.until(capability),
            capability.is_whole_account(),
        ) {
            (Some(until), true) => now < until && until.duration_since(now) <= MAX_WHOLE_ACCOUNT,
            (Some(until), false) => now < until,
            (None, needs_a_time) => !needs_a_time,
        };
        self.enabled = self.listed.iter().filter(is_on).cloned().collect();
        self
    }

    /// When something that is enabled next ceases to be.
    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.enabled.iter().filter_map(|capability| self.until(capability)).min()
    }

    pub fn limit_spec(&self, capability: &Capability) -> LimitSpec {
        let RuleOptions { confirm, at_most, .. } = self.limits_of(capability).options();
        LimitSpec { confirm, at_most, until: self.until(capability) }
    }

    fn until(&self, capability: &Capability) -> Option<Timestamp> {
        self.limits.get(capability)?.1
    }

    pub fn listed(&self) -> &Capabilities {
        &self.listed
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

    pub fn shares(&self) -> impl Iterator<Item = (&ShareName, &ShareSpec)> {
        self.shares.iter().map(|(name, share)| (name, &share.spec))
    }

    /// Every rule that can start a program, under its alias or its server's capability.
    pub fn rules(&self) -> impl Iterator<Item = (String, &Rule)> {
        let servers =
            self.servers.iter().map(|(name, it)| (Capability::mcp(name).to_string(), &it.rule));
        self.rules.iter().map(|(alias, rule)| (alias.to_string(), rule)).chain(servers)
    }

    /// The options of its aliases, and of all that is enabled.
    pub fn options(&self) -> OfferOptions {
        let of_capability = |capability: &Capability| {
            let share = capability.share_name().and_then(|name| self.shares.get(&name));
            let own = share.map_or_else(|| self.limits_of(capability).options(), Share::options);
            let until = self.until(capability).map(|until| until.to_string());
            (capability.clone(), RuleOptions { until, ..own })
        };
        let aliases =
            self.rules.iter().map(|(alias, rule)| (alias.clone(), rule.options().clone()));
        OfferOptions {
            aliases: aliases.filter(|(_, it)| !it.is_empty()).collect(),
            capabilities: self
                .enabled
                .iter()
                .map(of_capability)
                .filter(|(_, it)| !it.is_empty())
                .collect(),
        }
    }

    /// Each thing in it, with a text that is the same exactly if the thing is.
    pub fn outline(&self) -> BTreeMap<String, String> {
        let listed = self.listed.iter().map(|it| (format!("capability {it}"), String::new()));
        let limits = self
            .limits
            .keys()
            .map(|it| (format!("limits of {it}"), format!("{:?}", self.limit_spec(it))));
        let rules = self.rules.iter().map(|(alias, it)| {
            (format!("alias {alias}"), format!("{:?}", it.offer(alias, &self.salt)))
        });
        let shares = self.shares.iter().map(|(name, it)| {
            (format!("share {name}"), format!("{} {:?}", it.spec.folder, it.options()))
        });
        let servers = self.servers.iter().map(|(name, it)| {
            (format!("MCP server {name}"), format!("{} {:?}", it.rule.hash(&self.salt), it.tools))
        });
        listed.chain(limits).chain(rules).chain(shares).chain(servers).collect()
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
        rule.permit(alias, &call.args, paths, &self.salt)
    }

    /// Decides a call of `share.NAME`.
    pub fn permit_share(
        &self,
        name: ShareName,
        call: &Call,
        paths: &impl Paths,
    ) -> Result<Permit, Refusal> {
        let Some(share) = self.shares.get(&name) else { return Err(Refusal::UnknownShare(name)) };
        self.admit(&Capability::share(&name), call)?;
        share.permit(name, call, paths, &self.salt)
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
        let argv = [helper].into_iter().chain(args.iter().map(|&arg| arg.to_owned())).collect();
        let limits = self.limits_of(&call.capability);
        Ok(Permit {
            env,
            options: limits.options(),
            quota: limits.rate.map(|rate| (call.capability.to_string(), rate)),
            ..Permit::running(argv)
        })
    }

    fn limits_of(&self, capability: &Capability) -> Limits {
        self.limits.get(capability).map(|(limits, _)| *limits).unwrap_or_default()
    }

    fn require(&self, capability: &Capability) -> Result<(), Refusal> {
        match self.enabled.contains(capability) {
            true => Ok(()),
            false if capability.is_whole_account() || self.listed.contains(capability) => {
                Err(Refusal::TimeOver(capability.clone()))
            }
            false => Err(Refusal::Disabled(capability.clone())),
        }
    }

    fn admit(&self, capability: &Capability, call: &Call) -> Result<(), Refusal> {
        self.require(capability)?;
        call.check_limits().map_err(Refusal::OverLimit)
    }
}
