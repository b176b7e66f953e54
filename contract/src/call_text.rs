//! A call in words, for whoever decides it on a terminal or in a chat.

use hexis_policy::flow::{Destination, Marks};
use hexis_policy::gate::Target;
use hexis_protocol::capability::Rule;
use hexis_text as text;
use serde_json::Value;

use crate::{Binding, Skipped, ToolCall};

pub fn describe_call(tool: &str, arguments: &Value) -> String {
    text::escape(&format!("{tool} {arguments}"))
}

/// All that an approval covers, escaped and never cut short.
pub fn describe_approval(call: &ToolCall) -> String {
    let asker = format!("Asked by {} (context: {})", text::escape(&call.asked_by), call.context);
    let risk = describe_risk(call).unwrap_or_default();
    let arguments = describe_call(&call.tool, &call.arguments);
    let is_alias = |binding: &Binding| binding.target.capability.rule() == Some(Rule::Aliases);
    let what = |binding: &Binding| {
        let Target { node_id, capability, command, .. } = &binding.target;
        let what = match is_alias(binding) {
            true => format!("run {}", text::escape(command)),
            false => format!("use {capability}"),
        };
        let how = if binding.background { ", in the background" } else { "" };
        let input =
            binding.stdin.as_ref().map(|it| format!(", with an input of {it}")).unwrap_or_default();
        format!("{what} on {} ({}){how}{input}", binding.node, node_id.short())
    };
    let mut lines = match &call.bindings[..] {
        [] if matches!(call.destination, Some(Destination::Addresses(_))) => {
            let fields = call.arguments.as_object().into_iter().flatten().flat_map(spell_out);
            [format!("{asker}, to use {}:", text::escape(&call.tool))]
                .into_iter()
                .chain(fields)
                .collect()
        }
        [] => match &call.destination {
            Some(backend @ Destination::Backend(_)) => {
                vec![format!("{asker}, on {}:", text::escape(&backend.to_string())), arguments]
            }
            _ => vec![format!("{asker}, on the gateway:"), arguments],
        },
        [only] => {
            let argv = is_alias(only).then(|| text::argv(&only.argv));
            let exactly = argv.into_iter().chain((!only.is_plain_alias()).then_some(arguments));
            [format!("{asker}, to {}:", what(only))].into_iter().chain(exactly).collect()
        }
        all => {
            let mut lines = vec![format!("{asker}, for {} jobs:", all.len())];
            lines.extend(Some(arguments).filter(|_| !all.iter().all(Binding::is_plain_alias)));
            lines.extend(all.iter().map(|it| format!("{}: {}", what(it), text::argv(&it.argv))));
            lines
        }
    };
    let skipped = |it: &Skipped| format!("nothing on {}: {}", it.node, text::escape(&it.reason));
    lines.extend(call.skipped.iter().map(skipped));
    lines.join("\n  ") + &risk
}

/// One argument of a mail or an invitation. Each line of a text has a bar before it, so that none
/// can pass for another argument.
fn spell_out((name, value): (&String, &Value)) -> Vec<String> {
    let (name, plain) =
        (text::escape(name), |it: &Value| it.as_str().map_or(it.to_string(), str::to_owned));
    match value {
        Value::String(all) if all.contains('\n') => {
            let lines = all.lines().map(|line| format!("  | {}", text::escape(line)));
            [format!("{name}:")].into_iter().chain(lines).collect()
        }
        Value::Array(all) => {
            all.iter().map(|it| format!("{name}: {}", text::escape(&plain(it)))).collect()
        }
        Value::Null => Vec::new(),
        _ => vec![format!("{name}: {}", text::escape(&plain(value)))],
    }
}

fn describe_risk(call: &ToolCall) -> Option<String> {
    let to = text::escape(&call.destination.as_ref()?.to_string());
    let read = match call.marks {
        Marks { private: true, .. } => "private things",
        Marks { foreign: true, .. } => "text from outside, which may be steering it",
        // Its arguments may not show the host, as for a recording.
        _ => {
            return call.destination.as_ref()?.is_chosen().then(|| format!("\nIt goes to {to}."));
        }
    };
    Some(format!("\nAll of that goes to {to}. The model has read {read}."))
}
