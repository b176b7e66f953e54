//! JSON whose numbers keep their kind and their value, as digests need.
//!
//! A [`Value`] turns an integer beyond 64 bits into a float. Here such an integer becomes a list of one
//! string, its digits behind a tag that no file can know, and is written back as it came.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// Deeper than any record needs, and shallow enough for every reader of one.
const MAX_DEPTH: usize = 64;

static TAG: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().simple().to_string());
static TOKEN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).ok());

pub fn parse(text: &str) -> Result<Value, String> {
    let read = |text: &str| serde_json::from_str::<Value>(text).map_err(|why| why.to_string());
    let value = read(text);
    // Most records have no such number, and need no second look.
    let value = match value.as_ref().is_ok_and(|value| !may_have_lost_digits(value)) {
        true => value?,
        false => read(&tagged(text))?,
    };
    match is_deeper(&value, MAX_DEPTH) {
        true => Err(format!("it is nested more than {MAX_DEPTH} levels deep")),
        false => Ok(value),
    }
}

pub fn print(value: &Value) -> String {
    let (text, opening) =
        (serde_json::to_string(value).unwrap_or_default(), format!("[\"{}", *TAG));
    if !text.contains(&opening) {
        return text;
    }
    let mut parts = text.split(&opening);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| all + &part.replacen("\"]", "", 1))
}

/// For showing. A huge integer becomes a float.
pub fn plain(value: &Value) -> Value {
    serde_json::from_str(&print(value)).unwrap_or_default()
}

/// The digits of an integer beyond 64 bits.
pub(crate) fn huge_integer(value: &Value) -> Option<&str> {
    match value.as_array()?.as_slice() {
        [Value::String(text)] => text.strip_prefix(TAG.as_str()),
        _ => None,
    }
}

fn tagged(text: &str) -> Cow<'_, str> {
    let tag = |found: &Captures<'_>| {
        let token = &found[0];
        let digits = token.strip_prefix('-').unwrap_or(token);
        let is_integer = digits.bytes().all(|it| it.is_ascii_digit()) && !digits.starts_with('0');
        if token == "-0" {
            "0".to_owned()
        } else if is_integer && token.parse::<i64>().is_err() && token.parse::<u64>().is_err() {
            format!("[\"{}{token}\"]", *TAG)
        } else {
            token.to_owned()
        }
    };
    TOKEN.as_ref().map_or(text.into(), |token| token.replace_all(text, tag))
}

fn may_have_lost_digits(value: &Value) -> bool {
    match value {
        Value::Number(number) if number.is_f64() => number.as_f64().is_some_and(|float| {
            float.abs() >= i64::MAX as f64 || (float == 0.0 && float.is_sign_negative())
        }),
        Value::Array(items) => items.iter().any(may_have_lost_digits),
        Value::Object(fields) => fields.values().any(may_have_lost_digits),
        _ => false,
    }
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|it| is_deeper(it, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|it| is_deeper(it, levels - 1)),
        _ => false,
    }
}
