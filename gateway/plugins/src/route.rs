//! A plugin's HTTP routes. The host lists each as a tool whose `_meta` has `route`, and takes a
//! whole request as that tool's arguments.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_mcp::{Definition, Server};
use regex::Regex;
use serde::Deserialize;
use serde_json::json;

/// Of a request or a response. As base64 it still fits in one message.
pub const MAX_BODY: usize = 8 << 20;

pub struct Route {
    pub(crate) method: String,
    /// As the plugin wrote it, such as `/api/notes/{id}`.
    template: String,
    pattern: Regex,
    tool: String,
    server: Arc<Server>,
}

pub struct Request<'a> {
    pub method: &'a str,
    /// Still percent-encoded, as the query is.
    pub path: &'a str,
    pub query: &'a str,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: &'a [u8],
}

#[derive(Deserialize)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    #[serde(deserialize_with = "base64")]
    pub body: Vec<u8>,
}

impl Route {
    pub(crate) fn of(definition: &Definition, server: &Arc<Server>) -> Option<Self> {
        let field = |name| definition.meta["route"][name].as_str();
        Some(Self {
            method: field("method")?.to_owned(),
            template: field("path")?.to_owned(),
            pattern: pattern(field("path")?)?,
            tool: definition.name.clone(),
            server: Arc::clone(server),
        })
    }

    pub(crate) fn has_path(&self, decoded: &str) -> bool {
        self.pattern.is_match(decoded)
    }

    /// Whether some request would fit both this and a built-in path.
    pub(crate) fn overlaps(&self, built_in: &str) -> bool {
        let (own, other) = (self.template.split('/'), built_in.split('/'));
        let meet = |(a, b): (&str, &str)| a == b || a.contains('{') || b.contains('{');
        let alike = own.clone().count() == other.clone().count() && own.zip(other).all(meet);
        alike || self.has_path(built_in)
    }

    pub async fn serve(
        &self,
        request: Request<'_>,
        patience: Duration,
    ) -> Result<Response, String> {
        let Request { method, path, query, headers, body } = request;
        let arguments = [
            ("method", json!(method)),
            ("path", json!(path)),
            ("query", json!(query)),
            ("headers", json!(headers)),
            ("body", json!(BASE64_STANDARD.encode(body))),
        ];
        let arguments =
            arguments.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let result = self.server.call(&self.tool, None, arguments, patience).await;
        let response = result.map_err(|error| error.to_string())?.structured_content;
        serde_json::from_value(response.unwrap_or_default()).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.template)
    }
}

/// Wide enough for any converter. FastAPI has the last word.
fn pattern(template: &str) -> Option<Regex> {
    let piece = |piece: &str| match piece.split_once('}') {
        Some((slot, rest)) if slot.ends_with(":path") => format!(".*{}", regex::escape(rest)),
        Some((_, rest)) => format!("[^/]+{}", regex::escape(rest)),
        None => regex::escape(piece),
    };
    Regex::new(&format!("^{}$", template.split('{').map(piece).collect::<String>())).ok()
}

fn base64<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(source)?).map_err(serde::de::Error::custom)
}
