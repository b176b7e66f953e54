//! What each vendor refuses, with where that is known from. A path is that of a file in a package
//! on PyPI: anthropic 2.25.0, openai 3.76.1, google-genai 3.12.0, ollama 0.6.5 or litellm 1.115.1.
//! A name and a number is a thread on GitHub that quotes the vendor's answer.
//!
//! Of the fields that a vendor takes, only those that Hexis has a use for are let through.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;
mod schema;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

pub(super) use self::responses::NO_CHAT_TOOLS;
use super::replies::SIGNED;
use super::{Request, Vendor, Wire};

type Verdict = Result<(), String>;

/// The request that each signature was given in answer to.
#[derive(Default)]
pub(super) struct Signatures(HashMap<String, Request>);

pub(super) fn check(vendor: Vendor, request: &Request, signatures: &Signatures) -> Verdict {
    let (tools, mut names) = (vendor.wire().tools(&request.body), HashSet::new());
    // openai/types/beta/assistant.py has the number, and openai/types/shared_params/
    // function_definition.py the narrowest alphabet. Gemini's FunctionDeclaration adds the start.
    require(tools.len() <= 128, "there are more than 128 tools")?;
    for (name, schema) in &tools {
        let begins_well = !name.starts_with(|first: char| first.is_ascii_digit() || first == '-');
        require(
            is_name(name, "_-") && begins_well && names.insert(name),
            format!("Invalid tool name {name}"),
        )?;
        schema::check(vendor, schema)
            .map_err(|why| format!("Invalid schema for function '{name}': {why}"))?;
    }
    match vendor.wire() {
        Wire::Anthropic => anthropic::check(request, signatures),
        Wire::Responses => responses::check(request, signatures),
        Wire::OpenAi => chat::check(vendor, request, signatures),
        Wire::Gemini => gemini::check(request, signatures),
        Wire::Ollama => ollama::check(&request.body),
    }
}

impl Signatures {
    pub fn note(&mut self, request: &Request, answer: &[String]) {
        for piece in answer {
            let found = piece.find(SIGNED).and_then(|at| piece.get(at..at + SIGNED.len() + 16));
            self.0.extend(found.map(|signature| (signature.to_owned(), request.clone())));
        }
    }

    /// What `signature` answered, if this server gave it to the account that `request` is from.
    fn origin(&self, signature: &Value, request: &Request) -> Option<&Request> {
        self.0.get(signature.as_str()?).filter(|origin| origin.key() == request.key())
    }
}

fn require(holds: bool, refusal: impl ToString) -> Verdict {
    if holds { Ok(()) } else { Err(refusal.to_string()) }
}

/// `required` and `optional` are names with spaces between them.
fn fields(object: &Value, required: &str, optional: &str) -> Verdict {
    let given = object.as_object().ok_or_else(|| format!("{object} is not an object"))?;
    for name in required.split_whitespace() {
        require(!object[name].is_null(), format!("{name}: Field required"))?;
    }
    let is_known = |name: &str| required.split(' ').chain(optional.split(' ')).any(|it| it == name);
    given.keys().try_for_each(|name| {
        require(is_known(name), format!("{name}: Extra inputs are not permitted"))
    })
}

fn is_name(name: &str, marks: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
}

fn is_json_object(written: &Value) -> bool {
    written
        .as_str()
        .and_then(|it| serde_json::from_str::<Value>(it).ok())
        .is_some_and(|it| it.is_object())
}

/// Calls that wait for their results. Every vendor wants those straight after them.
#[derive(Default)]
struct Unanswered<'a>(Vec<&'a Value>);

impl Unanswered<'_> {
    fn answer(&mut self, id: &Value) -> Verdict {
        let place = self.0.iter().position(|call| *call == id);
        self.0.remove(place.ok_or_else(|| format!("the result {id} follows no such call"))?);
        Ok(())
    }

    fn none(&self) -> Verdict {
        require(
            self.0.is_empty(),
            format!("the calls {:?} have no results immediately after", self.0),
        )
    }
}
