//! The operator chose the engine's address, so it may be a private one.

use reqwest::{RequestBuilder, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::client::{self, PATIENCE};
use crate::{Error, text};

const TAVILY: &str = "https://api.tavily.com";
const DEFAULT_RESULTS: usize = 5;
/// The most that Tavily accepts.
const MAX_RESULTS: usize = 20;
/// So that one long result leaves room for the others.
const MAX_FIELD_BYTES: usize = 1000;
const LATER: &str = "Try again later.";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchArgs {
    /// What to search the web for.
    pub query: String,
    /// How many results, from 1 to 20. The default is 5.
    pub max_results: Option<usize>,
}

/// Each `url` is the server's base, with or without `/search`. No `Debug`, because of the key.
#[derive(Clone)]
pub enum Engine {
    Tavily { key: String, url: Option<String> },
    Searxng { url: String },
}

/// The two engines answer in the same shape.
#[derive(Deserialize)]
struct Answer {
    results: Vec<Hit>,
    /// SearXNG's sources that failed.
    #[serde(default)]
    unresponsive_engines: Vec<Value>,
}

#[derive(Deserialize)]
struct Hit {
    title: Option<String>,
    url: Option<String>,
    content: Option<String>,
}

pub async fn search(args: SearchArgs, engine: &Engine, limit: usize) -> Result<String, Error> {
    if args.query.trim().is_empty() {
        return Err(Error::argument("query", "is empty"));
    }
    let count = args.max_results.unwrap_or(DEFAULT_RESULTS).clamp(1, MAX_RESULTS);
    let answer = engine.ask(&args.query, count).await?;
    if answer.results.is_empty() && !answer.unresponsive_engines.is_empty() {
        let sources = Value::from(answer.unresponsive_engines);
        return Err(
            engine.failed(&format!("no results, and these sources failed: {sources}"), LATER)
        );
    }
    let hits = answer.results.iter().filter(|hit| hit.url.is_some()).take(count);
    let hits: Vec<_> = hits.zip(1..).map(|(hit, rank)| hit.describe(rank)).collect();
    if hits.is_empty() {
        return Ok(text::noted("", "No results. Try other words.", limit));
    }
    Ok(text::fit(
        hits.join("\n\n"),
        "Cut. Read a result with web_fetch, or narrow the query.",
        limit,
    ))
}

impl Engine {
    async fn ask(&self, query: &str, count: usize) -> Result<Answer, Error> {
        let broken = |error| self.failed(&client::cause(error), self.check_address());
        let response =
            self.request(query, count)?.timeout(PATIENCE).send().await.map_err(broken)?;
        let status = response.status();
        let body = client::body(response).await.map_err(broken)?.bytes;
        if !status.is_success() {
            let body: Value = serde_json::from_slice(&body).unwrap_or_default();
            let detail =
                [&body["detail"]["error"], &body["error"]].into_iter().find_map(Value::as_str);
            let detail = detail.or(status.canonical_reason()).unwrap_or("no reason given");
            let cause = format!("it answered {} ({detail})", status.as_u16());
            return Err(self.failed(&cause, self.advice(status)));
        }
        serde_json::from_slice(&body)
            .map_err(|_| self.failed("its answer is not a list of results", self.check_address()))
    }

    fn request(&self, query: &str, count: usize) -> Result<RequestBuilder, Error> {
        let base = match self {
            Self::Tavily { url, .. } => url.as_deref().unwrap_or(TAVILY),
            Self::Searxng { url } => url,
        };
        let url = Url::parse(base).ok().filter(client::is_http);
        let mut url = url.ok_or_else(|| {
            self.failed("its address is not an http or https URL", self.check_address())
        })?;
        let folder = url.path().trim_end_matches('/').trim_end_matches("/search");
        url.set_path(&format!("{folder}/search"));
        let client = client::direct(&url).build();
        let client = client.map_err(|error| {
            self.failed(&client::cause(error), "Install the system's CA certificates.")
        })?;
        Ok(match self {
            Self::Tavily { key, .. } => client
                .post(url)
                .bearer_auth(key.trim())
                .json(&json!({"query": query, "max_results": count})),
            Self::Searxng { .. } => {
                url.query_pairs_mut().append_pair("q", query).append_pair("format", "json");
                client.get(url)
            }
        })
    }

    fn advice(&self, status: StatusCode) -> &'static str {
        match (self, status.as_u16()) {
            (_, 400) => "Try a shorter or simpler query.",
            (_, 429 | 500..) => LATER,
            (Self::Tavily { .. }, 401 | 403) => {
                "Set a valid key: hexis tools set-api-key tavily KEY"
            }
            (Self::Tavily { .. }, 432 | 433) => {
                "Raise the account's usage limit, or wait for it to renew."
            }
            (Self::Searxng { .. }, 403) => {
                "Add json to search.formats in that server's settings.yml."
            }
            _ => self.check_address(),
        }
    }

    fn check_address(&self) -> &'static str {
        match self {
            Self::Tavily { .. } => {
                "Check the network, and the key: hexis tools set-api-key tavily KEY"
            }
            Self::Searxng { .. } => "Check that the server runs, and the setting web.searxng_url.",
        }
    }

    /// A server may quote the key in its complaint.
    fn failed(&self, cause: &str, advice: &'static str) -> Error {
        let (engine, key) = match self {
            Self::Tavily { key, .. } => ("Tavily", key.trim()),
            Self::Searxng { .. } => ("SearXNG", ""),
        };
        let cause = if key.is_empty() { cause.to_owned() } else { cause.replace(key, "KEY") };
        Error::Search { engine, cause: one_line(&cause), advice }
    }
}

impl Hit {
    fn describe(&self, rank: usize) -> String {
        let fields = [&self.title, &self.url, &self.content].into_iter().flatten();
        let lines: Vec<_> =
            fields.map(|field| one_line(field)).filter(|line| !line.is_empty()).collect();
        format!("{rank}. {}", lines.join("\n"))
    }
}

fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() <= MAX_FIELD_BYTES {
        line
    } else {
        format!("{}…", text::head(&line, MAX_FIELD_BYTES))
    }
}
