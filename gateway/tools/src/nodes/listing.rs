//! Nodes as `node_list` shows them: one JSON object a line, in the fullest form that fits the limit.
//! Whatever a page has no room for, its last line says how to get.

use hexis_protocol::capability::Rule;
use hexis_protocol::message::AliasOffer;
use hexis_protocol::{Capability, RuleOptions, Tag};
use hexis_store::Node;
use serde_json::{Map, Value, json};

use super::fitting::largest;

const ONLY_NAMES: &str = "Give a node for all that it offers.";

#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Whole,
    /// Each alias is only its name.
    Brief,
    /// Only the state.
    Bare,
}

/// `nodes` are from [`describe`], in the order of their names.
pub(super) fn of_many(nodes: &[Value], tag: Option<&Tag>, limit: usize) -> String {
    if nodes.is_empty() {
        return "There are no more nodes.".to_owned();
    }
    let page = |detail, count: usize| {
        let mut lines = grouped(&nodes[..count], detail);
        lines.extend((detail != Detail::Whole).then(|| ONLY_NAMES.to_owned()));
        if count < nodes.len() {
            let mut next = json!({"after": nodes[count - 1]["node"]});
            if let Some(tag) = tag {
                next["tag"] = json!(tag);
            }
            lines.push(format!("{} more nodes. Call node_list {next}", nodes.len() - count));
        }
        lines.join("\n")
    };
    let fitting = |text: String| (text.len() <= limit).then_some(text);
    let pages = |detail| largest(1..=nodes.len(), limit, |count| page(detail, count));
    fitting(nodes.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"))
        .or_else(|| fitting(page(Detail::Whole, nodes.len())))
        .or_else(|| pages(Detail::Brief))
        .unwrap_or_else(|| page(Detail::Bare, 1))
}

/// One node, with as many of its aliases after `after` as fit.
pub(super) fn of_one(mut node: Value, after: Option<&str>, limit: usize) -> String {
    let mut aliases = node["aliases"].as_array().cloned().unwrap_or_default();
    aliases.sort_by(|a, b| a["command"].as_str().cmp(&b["command"].as_str()));
    aliases.retain(|alias| alias["command"].as_str() > after);
    node["aliases"] = json!([]);
    let page = |aliases: &[Value], count: usize| {
        let mut shown = node.clone();
        shown["aliases"] = json!(aliases[..count]);
        match aliases.len() - count {
            0 => shown.to_string(),
            left => {
                let next = json!({"node": node["node"], "after": aliases[count - 1]["command"]});
                format!("{shown}\n{left} more aliases. Call node_list {next}")
            }
        }
    };
    let least = aliases.len().min(1);
    largest(least..=aliases.len(), limit, |count| page(&aliases, count)).unwrap_or_else(|| {
        // It is the argv that can be long, and a caller can do without that.
        if let Some(Value::Object(first)) = aliases.first_mut() {
            first.shift_remove("argv");
        }
        page(&aliases, least)
    })
}

/// Nodes that look alike share a line, which has `nodes` in place of `node`.
fn grouped(nodes: &[Value], detail: Detail) -> Vec<String> {
    let mut groups = Vec::<(Map<String, Value>, Vec<Value>)>::new();
    for node in nodes {
        let mut rest = node.as_object().cloned().unwrap_or_default();
        let name = rest.shift_remove("node").unwrap_or_default();
        match (detail, rest.get_mut("aliases")) {
            (Detail::Brief, Some(Value::Array(aliases))) => {
                aliases.iter_mut().for_each(|alias| *alias = alias["command"].take());
            }
            (Detail::Bare, _) => rest.retain(|field, _| field == "state"),
            _ => {}
        }
        match groups.iter_mut().find(|(known, _)| *known == rest) {
            Some((_, names)) => names.push(name),
            None => groups.push((rest, vec![name])),
        }
    }
    let line = |(rest, mut names): (Map<_, _>, Vec<Value>)| {
        let first = match names.len() {
            1 => ("node".to_owned(), names.remove(0)),
            _ => ("nodes".to_owned(), names.into()),
        };
        Value::from_iter([first].into_iter().chain(rest)).to_string()
    };
    groups.into_iter().map(line).collect()
}

pub(super) fn describe(node: &Node, online: bool) -> Value {
    let mut actions = &node.approved & &node.offer.capabilities;
    let servers: Vec<_> = actions.iter().filter_map(Capability::mcp_server).collect();
    let share = |capability: &Capability| {
        let writes = node.offer.options.capabilities.get(capability).is_some_and(|it| it.write);
        Some((
            capability.share_name()?.to_string(),
            json!(if writes { "read and write" } else { "read" }),
        ))
    };
    let shares: Map<_, _> = actions.iter().filter_map(share).collect();
    actions.retain(|action| action.mcp_server().is_none() && action.share_name().is_none());
    let runs = actions.iter().any(|action| action.rule() == Some(Rule::Aliases));
    let state = match (online, node.offer.paused) {
        (false, _) => "offline",
        (true, true) => "paused",
        (true, false) => "online",
    };
    let aliases: Vec<_> = node
        .offer
        .aliases
        .iter()
        .filter(|_| runs)
        .map(|it| describe_alias(it, node.offer.options_of(&it.name)))
        .collect();
    let mut shown =
        json!({"node": node.name, "state": state, "actions": actions, "aliases": aliases});
    if !servers.is_empty() {
        shown["mcp_servers"] = json!(servers);
    }
    if !shares.is_empty() {
        shown["shares"] = shares.into();
    }
    if !node.tags.is_empty() {
        shown["tags"] = json!(node.tags);
    }
    shown
}

fn describe_alias(alias: &AliasOffer, options: RuleOptions) -> Value {
    let mut shown = json!({"command": alias.name, "argv": alias.argv});
    if let Some(description) = &alias.description {
        shown["description"] = json!(description);
    }
    if !alias.slots.is_empty() {
        shown["slots"] = json!(alias.slots);
    }
    if let Some(limit) = alias.timeout_ms {
        shown["timeout_seconds"] = json!(limit.div_ceil(1000));
    }
    if alias.allow_args {
        shown["takes_any_args"] = json!(true);
    }
    for (name, value) in json!(options).as_object().into_iter().flatten() {
        shown[name] = value.clone();
    }
    shown
}
