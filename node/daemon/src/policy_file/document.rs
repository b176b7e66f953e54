//! Changes to the policy's text that leave the rest of it as it was written.

use hexis_policy::{LimitSpec, NodePolicy, RuleSpec};
use hexis_protocol::Capability;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value, value};

use crate::NodeError;

pub(super) const ALIASES: &str = "aliases";
pub(super) const SERVERS: &str = "mcp";
pub(super) const SHARES: &str = "shares";
pub(super) const LIMITS: &str = "limits";

pub(super) fn set_limits(
    document: &mut DocumentMut,
    capability: &Capability,
    limits: &LimitSpec,
) -> Result<(), NodeError> {
    let LimitSpec { confirm, at_most, until } = limits;
    let until = ("until", until.map(|until| until.to_string().into()));
    match table(limit_fields(*confirm, at_most).into_iter().chain([until])) {
        none if none.is_empty() => drop(section(document, LIMITS)?.remove(capability.as_str())),
        fields => put(section(document, LIMITS)?, capability.as_str(), fields),
    }
    Ok(())
}

pub(super) fn switch(
    document: &mut DocumentMut,
    policy: &NodePolicy,
    capability: &Capability,
    on: bool,
) {
    let current = || value(Array::from_iter(policy.listed().iter().map(Capability::as_str)));
    if let Some(list) = document.entry("capabilities").or_insert_with(current).as_array_mut() {
        if !on {
            list.retain(|entry| entry.as_str() != Some(capability.as_str()));
        } else if !policy.listed().contains(capability) {
            list.push(capability.as_str());
        }
    }
}

pub(super) fn section<'a>(
    document: &'a mut DocumentMut,
    name: &str,
) -> Result<&'a mut dyn TableLike, NodeError> {
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let section = document.entry(name).or_insert(Item::Table(unwritten)).as_table_like_mut();
    section.ok_or_else(|| NodeError::BadEdit(format!("{name} is not a table")))
}

/// A table that is replaced keeps its place and its comment.
pub(super) fn put(section: &mut dyn TableLike, name: &str, mut table: Table) {
    if let Some(old) = section.get(name).and_then(Item::as_table) {
        *table.decor_mut() = old.decor().clone();
        table.set_position(old.position());
    }
    section.insert(name, Item::Table(table));
}

pub(super) fn table_of(spec: &RuleSpec) -> Table {
    let RuleSpec {
        argv,
        slots,
        allow_args,
        description,
        cwd,
        env,
        timeout_seconds,
        defaults,
        stdin,
        launch,
        follow,
        image,
        confirm,
        at_most,
    } = spec;
    let defaults: InlineTable =
        defaults.iter().map(|(slot, usual)| (slot, usual.to_string())).collect();
    let seconds = |seconds: f64| -> Value {
        if seconds.fract() == 0.0 { (seconds as i64).into() } else { seconds.into() }
    };
    let fields: [Field; 12] = [
        ("description", description.as_ref().map(Value::from)),
        ("argv", Some(Array::from_iter(argv).into())),
        ("slots", (!slots.is_empty()).then(|| Array::from_iter(slots).into())),
        ("defaults", (!defaults.is_empty()).then(|| defaults.into())),
        ("allow_args", flag(*allow_args)),
        ("cwd", cwd.as_ref().map(Value::from)),
        ("env", (!env.is_empty()).then(|| InlineTable::from_iter(env).into())),
        ("timeout_seconds", timeout_seconds.map(seconds)),
        ("stdin", flag(*stdin)),
        ("launch", flag(*launch)),
        ("follow", flag(*follow)),
        ("image", image.as_ref().map(Value::from)),
    ];
    table(fields.into_iter().chain(limit_fields(*confirm, at_most)))
}

/// A key, with its value unless that is the usual one.
pub(super) type Field = (&'static str, Option<Value>);

pub(super) fn limit_fields(confirm: bool, at_most: &Option<String>) -> [Field; 2] {
    [("confirm", flag(confirm)), ("at_most", at_most.as_ref().map(Value::from))]
}

pub(super) fn flag(is_set: bool) -> Option<Value> {
    is_set.then(|| true.into())
}

pub(super) fn table(fields: impl Iterator<Item = Field>) -> Table {
    fields.filter_map(|(key, field)| Some((key, field?))).collect()
}
