//! What went wrong with a provider, what the user should do, and whether trying again can help.

use std::time::Duration;

use hexis_net::Route;
use hexis_text as text;
use hexis_text::REDACTED;
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::names::Tool;
use super::request::Request;
use super::{Client, Model, Quirks};
use crate::config::Wire;

const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A provider that asks for a longer wait is reported instead.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How much of a provider's own words is shown.
const MAX_SAID: usize = 500;

#[derive(Debug)]
pub(crate) struct Failure {
    pub message: String,
    pub remedy: Remedy,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Remedy {
    None,
    /// Send it again, after the wait that the provider asked for if it named one.
    Retry(Option<Duration>),
    /// The model garbled its reply, and may write it well next time.
    Regenerate,
    /// With a new token of its login.
    Renew,
    /// Send it in the form that this server takes.
    Adapt(Quirks),
    WithoutImages,
    WithoutReasoning,
    WithoutTool(String),
}

/// A provider's error. None of them has codes for all that matters, so its words count too.
pub(super) struct Refusal {
    /// `None` inside a stream, unless the error names one.
    status: Option<u16>,
    headers: HeaderMap,
    body: Value,
    lowercase: String,
}

impl Failure {
    pub(super) fn new(remedy: Remedy, message: impl ToString) -> Self {
        Self { message: message.to_string(), remedy }
    }

    /// The wait before retry number `retry`, counted from 0. `jitter` is from 0 to 1.
    pub(super) fn wait(&self, retry: u32, jitter: f64) -> Option<Duration> {
        let asked = match self.remedy {
            Remedy::Retry(asked) => asked,
            Remedy::Regenerate => Some(Duration::ZERO),
            _ => return None,
        };
        let doubled = FIRST_WAIT.saturating_mul(1 << retry).min(LONGEST_WAIT);
        Some(asked.unwrap_or(doubled.mul_f64(0.75 + jitter / 4.0)))
            .filter(|wait| *wait <= LONGEST_WAIT)
    }
}

impl Refusal {
    pub fn new(status: Option<u16>, headers: HeaderMap, mut body: Value) -> Self {
        // Gemini puts some errors in a list.
        if body[0].is_object() {
            body = body[0].take();
        }
        Self { status, headers, lowercase: body.to_string().to_lowercase(), body }
    }

    pub fn in_stream(body: Value) -> Self {
        let code = [&body["code"], &body["error"]["code"]].into_iter().find_map(Value::as_u64);
        Self::new(code.and_then(|code| code.try_into().ok()), HeaderMap::new(), body)
    }

    fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.lowercase.contains(word))
    }

    fn words(&self) -> String {
        let body = &self.body;
        let words = [&body["error"]["message"], &body["message"], &body["error"], body];
        words.into_iter().find_map(Value::as_str).map_or_else(|| body.to_string(), String::from)
    }

    /// Somebody else's tool that it finds fault with, by its place in the request or by its name.
    fn culprit<'a>(&self, request: &Request<'a>) -> Option<&'a str> {
        let place = ["declarations[", "tools[", "tools."].into_iter().find_map(|before| {
            let rest = self.lowercase.split_once(before)?.1;
            rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<usize>().ok()
        });
        let words = self.words();
        let is_named = |tool: &&Tool| {
            let apart = |letter: char| !letter.is_alphanumeric() && !"_-".contains(letter);
            self.mentions(&["schema", "reserved"]) && words.split(apart).any(|it| it == tool.name)
        };
        let by_name = || request.tools.iter().filter(|tool| tool.is_foreign()).find(is_named);
        let tool = place.map_or_else(by_name, |place| request.tools.get(place))?;
        tool.is_foreign().then_some(tool.own.name.as_str())
    }
}

impl Model {
    pub(super) fn unreachable(&self, client: &Client, error: &reqwest::Error) -> Failure {
        let (Self { provider, base_url, .. }, route) = (self, &client.route);
        let cause = self.shown(&hexis_net::root_cause(error));
        if !error.is_connect() {
            return self.cut_short(&format!("{cause}{route}"));
        }
        // Nothing that listens here will have started a moment later.
        let remedy = if client.is_on_loopback { Remedy::None } else { Remedy::Retry(None) };
        let advice = "Check that it runs and the network is up, or see: hexis config get llm";
        Failure::new(
            remedy,
            format!("cannot reach {provider} at {base_url}{route}: {cause}. {advice}"),
        )
    }

    pub(super) fn cut_short(&self, cause: &str) -> Failure {
        let message = format!(
            "the reply of {} stopped before its end ({cause}), so no call in it was run. Ask again.",
            self.provider
        );
        Failure::new(Remedy::Retry(None), message)
    }

    pub(super) fn garbled(&self, reason: &str) -> Failure {
        let (provider, reason) = (self.provider, self.shown(reason));
        let message = format!(
            "{provider} could not finish the model's reply ({reason}), so no call in it was run. \
             Ask again."
        );
        Failure::new(Remedy::Regenerate, message)
    }

    pub(super) fn explain(&self, refusal: &Refusal, request: &Request, route: &Route) -> Failure {
        let (Self { provider, name, base_url, .. }, status) = (self, refusal.status);
        let code = status.map(|status| format!("HTTP {status}: ")).unwrap_or_default();
        let said = format!("{code}{}", self.shown(&refusal.words()));
        let last = |message: String| Failure::new(Remedy::None, message);

        let bad_key = ["api_key_invalid", "invalid_api_key", "incorrect api key", "as leaked"];
        let no_credit = ["insufficient_quota", "billing_error", "credit balance", "credits"];
        let advised = refusal.headers.get("x-should-retry").map(|advice| advice == "true");
        let passing = advised.unwrap_or(matches!(status, None | Some(408 | 409 | 429 | 500..)));
        if status == Some(401) && self.login.is_some() {
            let message = format!(
                "{provider} did not accept the login ({said}). Run: hexis auth {provider} login"
            );
            Failure::new(Remedy::Renew, message)
        } else if refusal.mentions(&["subscription_sharing_usage_limit_exceeded"]) {
            last(format!(
                "the ChatGPT plan has reached its limit, or the one that is set for Hexis ({said})"
            ))
        } else if status == Some(401) || refusal.mentions(&bad_key) {
            let fault = match self.key {
                Some(_) => "did not accept the API key".to_owned(),
                None => format!("wants an API key, and none was given for {base_url}"),
            };
            last(format!(
                "{provider} {fault} ({said}). Run: hexis tools set-api-key {provider} KEY"
            ))
        } else if status == Some(402) || refusal.mentions(&no_credit) {
            last(format!(
                "the {provider} account has no credit left ({said}). Add some, and ask again."
            ))
        } else if matches!(status, Some(403 | 407)) {
            last(format!(
                "access to {provider} at {base_url}{route} is forbidden ({said}). Check that the \
                 account may use this model, from this region and network."
            ))
        } else if refusal.mentions(&[
            "context length",
            "context_length",
            "context size",
            "context window",
            "prompt is too long",
            "input token count",
        ]) {
            last(format!(
                "the conversation is too long for this model ({said}). Tell Hexis the model's \
                 size: hexis config set llm.context_tokens N"
            ))
        } else if let Some(remedy) = self.remedy(refusal, request) {
            Failure::new(remedy, format!("{provider} refused the request ({said})"))
        } else if status == Some(404) || refusal.mentions(&["model_not_found", "model not exist"]) {
            last(format!(
                "{provider} at {base_url} does not know the model {} ({said}). Check the address, \
                 or run: hexis config set llm.model NAME",
                text::quote(name)
            ))
        } else if passing {
            let wait = asked_wait(&refusal.headers, &refusal.body, Timestamp::now());
            let fault = if status == Some(429) { "is limiting requests" } else { "failed" };
            let when = wait.map_or("later".to_owned(), |wait| format!("in {} s", wait.as_secs()));
            Failure::new(
                Remedy::Retry(wait),
                format!("{provider} {fault} ({said}). Ask again {when}."),
            )
        } else {
            last(format!("{provider} refused the request ({said}). See: hexis config get llm"))
        }
    }

    /// What to change in a request that was refused for its form.
    fn remedy(&self, refusal: &Refusal, request: &Request) -> Option<Remedy> {
        let is_about_images = refusal.mentions(&["image", "multimodal", "vision "]);
        let images = (request.has_images && is_about_images).then_some(Remedy::WithoutImages);
        let mut quirks = self.quirks;
        match refusal.status {
            Some(429) => return None,
            Some(404 | 405 | 501) if self.wire() == Wire::Responses && images.is_none() => {
                quirks.lacks_responses = self.base_url != self.provider.base_url
                    && !refusal.mentions(&["model_not_found"]);
            }
            Some(400 | 422) => {
                if let Some(tool) = refusal.culprit(request) {
                    return Some(Remedy::WithoutTool(tool.to_owned()));
                }
                let is_about_reasoning =
                    refusal.mentions(&["signature", "encrypted", "reasoning", "thinking"]);
                if is_about_reasoning && refusal.mentions(&["missing", "passed back"]) {
                    quirks.wants_placeholders = true;
                } else if is_about_reasoning && request.has_reasoning {
                    return Some(Remedy::WithoutReasoning);
                } else if refusal.mentions(&["tool_use_failed"]) {
                    return Some(Remedy::Regenerate);
                }
                quirks.refuses_cache_marks |= refusal.mentions(&["cache_control"]);
                quirks.refuses_stream_options |= refusal.mentions(&["stream_options"]);
                quirks.wants_max_completion_tokens |= refusal.mentions(&["max_completion_tokens"]);
            }
            _ => {}
        }
        (quirks != self.quirks).then_some(Remedy::Adapt(quirks)).or(images)
    }

    /// A provider's words, which may repeat the key.
    fn shown(&self, said: &str) -> String {
        let said = self
            .key
            .iter()
            .fold(said.trim().to_owned(), |said, key| said.replace(key.reveal(), REDACTED));
        text::escape(&said[..said.floor_char_boundary(MAX_SAID)])
    }
}

/// OpenAI and Anthropic name a wait in a header, and Gemini in the body.
fn asked_wait(headers: &HeaderMap, body: &Value, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |date: &str| {
        let then = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?;
        Some(then.duration_since(now).try_into().unwrap_or_default())
    };
    let in_body = || {
        let details = body["error"]["details"].as_array()?;
        seconds(details.iter().find_map(|detail| detail["retryDelay"].as_str())?.strip_suffix('s')?)
    };
    (header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000))
        .or_else(|| header("retry-after").and_then(|wait| seconds(wait).or_else(|| until(wait))))
        .or_else(in_body)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wait_is_read_in_each_form_that_providers_use() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        let from_header = |name: &'static str, value: &str| {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            asked_wait(&headers, &Value::Null, now).map(|wait| wait.as_millis())
        };
        assert_eq!(from_header("retry-after", "7"), Some(7000));
        assert_eq!(from_header("retry-after-ms", "250"), Some(250));
        assert_eq!(from_header("retry-after", "Thu, 01 Jan 2026 00:00:05 GMT"), Some(5000));
        assert_eq!(from_header("retry-after", "-1"), None);
        let body = json!({"error": {"details": [{}, {"retryDelay": "1.5s"}]}});
        assert_eq!(asked_wait(&HeaderMap::new(), &body, now), Some(Duration::from_millis(1500)));
    }

    #[test]
    fn waits_double_unless_the_provider_names_one_and_a_long_one_is_not_sat_out() {
        let wait = |asked, retry| Failure::new(Remedy::Retry(asked), "").wait(retry, 1.0);
        assert_eq!(
            [0, 1, 2].map(|retry| wait(None, retry).unwrap().as_millis()),
            [500, 1000, 2000]
        );
        assert_eq!(wait(Some(LONGEST_WAIT), 0), Some(LONGEST_WAIT));
        assert_eq!(wait(Some(2 * LONGEST_WAIT), 0), None);
    }
}
