//! Tool calls from a stream of OpenAI's kind, as the many servers that imitate it send them.
//!
//! An index alone does not say which call a piece belongs to. Servers give every call the index 0
//! or none, repeat a call's id and name, and send arguments as an object.

use hexis_contract::ToolRequest;
use serde_json::Value;

use super::{Fields, parse_arguments, pick};

#[derive(Default)]
pub(super) struct Calls(Vec<Partial>);

#[derive(Default)]
struct Partial {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    /// Gemini signs its reasoning here.
    fields: Fields,
}

impl Calls {
    /// Takes one element of a chunk's `delta.tool_calls`.
    pub fn add(&mut self, piece: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let arguments = match &piece["function"]["arguments"] {
            Value::Null => String::new(),
            Value::String(part) => part.clone(),
            whole => whole.to_string(),
        };
        let (index, id) = (piece["index"].as_u64(), text(&piece["id"]));
        let (name, fields) = (text(&piece["function"]["name"]), pick(piece, &["extra_content"]));
        let piece = Partial { index, id, name, arguments, fields };

        let mut same_index =
            self.0.iter().enumerate().rev().filter(|(_, c)| c.index == piece.index);
        let by_id = same_index.clone().find(|(_, call)| !call.id.is_empty() && call.id == piece.id);
        let latest = by_id.or(same_index.next());
        match latest.filter(|(_, call)| !piece.begins_after(call)).map(|(position, _)| position) {
            Some(position) => self.0[position].extend(piece),
            None => self.0.push(piece),
        }
    }

    pub fn finish(self) -> Vec<(ToolRequest, Fields)> {
        let request = |Partial { id, name, arguments, fields, .. }| {
            (ToolRequest { id, tool: name, arguments: parse_arguments(arguments) }, fields)
        };
        self.0.into_iter().map(request).collect()
    }
}

impl Partial {
    /// Whether this piece is the start of another call than `call`, which has its index.
    fn begins_after(&self, call: &Self) -> bool {
        let differ = |one: &str, other: &str| !one.is_empty() && !other.is_empty() && one != other;
        let is_whole = || serde_json::from_str::<Value>(&call.arguments).is_ok();
        let goes_on = self.arguments.trim().is_empty() && !self.id.is_empty() && self.id == call.id;
        !self.name.is_empty()
            && (differ(&self.id, &call.id)
                || differ(&self.name, &call.name)
                || (!goes_on && is_whole()))
    }

    fn extend(&mut self, piece: Self) {
        for (own, given) in [(&mut self.id, piece.id), (&mut self.name, piece.name)] {
            if own.is_empty() {
                *own = given;
            }
        }
        self.arguments += &piece.arguments;
        self.fields.extend(piece.fields);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn piece(index: Option<u64>, id: &str, name: &str, arguments: impl Into<Value>) -> Value {
        json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments.into()}})
    }

    fn joined(pieces: &[Value]) -> Value {
        let mut calls = Calls::default();
        pieces.iter().for_each(|piece| calls.add(piece));
        calls.finish().into_iter().map(|(call, _)| json!([call.tool, call.arguments])).collect()
    }

    #[test]
    fn every_dialect_gives_the_same_two_calls() {
        let (zero, one, first, second) = (Some(0), Some(1), r#"{"n":1}"#, r#"{"n":2}"#);
        let dialects = [
            (
                "interleaved",
                vec![
                    piece(zero, "a", "f", ""),
                    piece(one, "b", "f", r#"{"n""#),
                    piece(zero, "", "", first),
                    piece(one, "", "", ":2}"),
                ],
            ),
            ("every index 0", vec![piece(zero, "a", "f", first), piece(zero, "b", "f", second)]),
            (
                "every index 0, in pieces",
                vec![
                    piece(zero, "a", "f", r#"{"n""#),
                    piece(zero, "", "", ":1}"),
                    piece(zero, "b", "f", ""),
                    piece(zero, "", "", second),
                ],
            ),
            ("no index or id", vec![piece(None, "", "f", first), piece(None, "", "f", second)]),
            ("one id for all", vec![piece(zero, "a", "f", first), piece(zero, "a", "f", second)]),
            (
                "objects",
                vec![piece(zero, "a", "f", json!({"n": 1})), piece(one, "b", "f", json!({"n": 2}))],
            ),
            (
                "id and name in every piece",
                vec![
                    piece(zero, "a", "f", r#"{"n""#),
                    piece(zero, "a", "f", ":1}"),
                    piece(zero, "a", "f", ""),
                    piece(Some(u64::MAX), "b", "f", second),
                ],
            ),
        ];
        for (dialect, pieces) in dialects {
            assert_eq!(joined(&pieces), json!([["f", {"n": 1}], ["f", {"n": 2}]]), "{dialect}");
        }
    }

    #[test]
    fn broken_arguments_stay_text_and_spoil_no_other_call() {
        let pieces = [piece(Some(0), "a", "f", r#"{"n":"#), piece(Some(0), "b", "g", "{}")];
        assert_eq!(joined(&pieces), json!([["f", r#"{"n":"#], ["g", {}]]));
    }
}
