//! What went wrong with a provider, what the user should do, and whether trying again can help.

use std::error::Error;
use std::time::Duration;

use hexis_protocol::text;
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::Model;
use crate::config::REDACTED;

const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A provider that asks for a longer wait is reported instead.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How much of a provider's own words is shown.
const MAX_SAID: usize = 500;

#[derive(Debug)]
pub(crate) struct Failure {
    pub message: String,
    pub(super) remedy: Remedy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Remedy {
    None,
    /// Send it again, after the wait that the provider asked for if it named one.
    Retry(Option<Duration>),
    /// Send it without its images.
    Blind,
}

impl Failure {
    pub(super) fn new(remedy: Remedy, message: impl ToString) -> Self {
        Self { message: message.to_string(), remedy }
    }

    pub fn is_about_images(&self) -> bool {
        self.remedy == Remedy::Blind
    }

    /// The wait before retry number `retry`, counted from 0. `jitter` is from 0 to 1.
    pub(super) fn wait(&self, retry: u32, jitter: f64) -> Option<Duration> {
        let Remedy::Retry(asked) = self.remedy else { return None };
        let doubled = FIRST_WAIT.saturating_mul(1 << retry).min(LONGEST_WAIT);
        Some(asked.unwrap_or(doubled.mul_f64(0.75 + jitter / 4.0)))
            .filter(|wait| *wait <= LONGEST_WAIT)
    }
}

impl Model {
    pub(super) fn explain(&self, error: &genai::Error) -> Failure {
        let Self { provider, base_url, .. } = self;
        match error {
            genai::Error::HttpError { status, body, headers, .. } => {
                let body =
                    serde_json::from_str(body).unwrap_or_else(|_| Value::from(body.as_str()));
                self.explain_answer(Some(status.as_u16()), headers, &body)
            }
            genai::Error::ChatResponse { body, .. } => self.explain_event(body),
            genai::Error::WebStream { error, .. } => {
                if let Some(inner) = error.downcast_ref::<genai::Error>() {
                    return self.explain(inner);
                }
                let cause = self.shown(&root_cause(error.as_ref()));
                if !error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_connect) {
                    return self.cut_short(&cause);
                }
                // Nothing that listens here will have started a moment later.
                let remedy = if self.is_on_loopback() { Remedy::None } else { Remedy::Retry(None) };
                let advice =
                    "Check that it runs and the network is up, or see: hexis config get llm";
                Failure::new(
                    remedy,
                    format!("cannot reach {provider} at {base_url}: {cause}. {advice}"),
                )
            }
            other => {
                let said = self.shown(&other.to_string());
                Failure::new(
                    Remedy::None,
                    format!("the answer of {provider} cannot be read: {said}"),
                )
            }
        }
    }

    pub(super) fn cut_short(&self, cause: &str) -> Failure {
        let message = format!(
            "the reply of {} stopped before its end ({cause}), so no call in it was run. Ask again.",
            self.provider
        );
        Failure::new(Remedy::Retry(None), message)
    }

    /// An error that came inside a stream.
    pub(super) fn explain_event(&self, body: &Value) -> Failure {
        let code = [&body["code"], &body["error"]["code"]].into_iter().find_map(Value::as_u64);
        self.explain_answer(code.and_then(|code| code.try_into().ok()), &HeaderMap::new(), body)
    }

    fn explain_answer(&self, status: Option<u16>, headers: &HeaderMap, body: &Value) -> Failure {
        let Self { provider, name, base_url, .. } = self;
        let whole = body.to_string().to_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| whole.contains(word));
        let words = [&body["error"]["message"], &body["message"], &body["error"], body];
        let said = words
            .into_iter()
            .find_map(Value::as_str)
            .map_or_else(|| body.to_string(), String::from);
        let code = status.map(|status| format!("HTTP {status}: ")).unwrap_or_default();
        let said = format!("{code}{}", self.shown(&said));
        let last = |message: String| Failure::new(Remedy::None, message);

        let bad_key = mentions(&["api_key_invalid", "incorrect api key"]);
        let advised = headers.get("x-should-retry").map(|advice| advice == "true");
        let passing = advised.unwrap_or(matches!(status, None | Some(408 | 409 | 429 | 500..)));
        if bad_key || matches!(status, Some(401 | 403)) {
            last(format!(
                "{provider} did not accept the API key ({said}). Run: hexis tools set-api-key {provider} KEY"
            ))
        } else if status == Some(402) || mentions(&["insufficient_quota", "credit balance"]) {
            last(format!(
                "the {provider} account has no credit left ({said}). Add some, and ask again."
            ))
        } else if status != Some(429) && mentions(&["image", "multimodal", "vision "]) {
            Failure::new(Remedy::Blind, format!("{provider} refused the request ({said})"))
        } else if status == Some(404) || mentions(&["model_not_found", "model not exist"]) {
            last(format!(
                "{provider} at {base_url} does not know the model {} ({said}). Check the address, \
                 or run: hexis config set llm.model NAME",
                text::quote(name)
            ))
        } else if mentions(&[
            "context length",
            "context_length",
            "context size",
            "prompt is too long",
        ]) {
            last(format!(
                "the conversation is too long for this model ({said}). Tell Hexis the model's \
                 size: hexis config set llm.context_tokens N"
            ))
        } else if passing {
            let wait = asked_wait(headers, body, Timestamp::now());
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

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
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
