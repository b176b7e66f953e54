//! Requests to a service, and what their failures mean. No failure's words hold a URL or a secret.

use std::sync::OnceLock;
use std::time::Duration;

use hexis_brain::config::Credentials;
use hexis_net::{Route, root_cause};
use hexis_text as text;
use http::header::{CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use http::{Method, StatusCode};
use reqwest::multipart::{Form, Part};
use reqwest::redirect::Policy;
use reqwest::{Client, Response};
use serde_json::Value;
use url::Url;

use crate::adapter::{Failure, Upload};

const PATIENCE: Duration = Duration::from_secs(30);
const FOR_A_FILE: Duration = Duration::from_secs(120);
const MAX_ANSWER: usize = 16 << 20;
const LONGEST_WAIT: f64 = 3600.0;
const REASON_CHARACTERS: usize = 300;

pub(crate) struct Api {
    pub base: Url,
    title: &'static str,
    /// Every request has these.
    headers: Vec<(&'static str, String)>,
    secrets: Vec<String>,
    client: OnceLock<Result<(Client, Route), String>>,
}

pub(crate) struct Request<'a> {
    api: &'a Api,
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<Body>,
    patience: Duration,
}

enum Body {
    Json(String),
    Bytes(bytes::Bytes),
    Form(Form),
}

/// What a service said, whether or not it did what was asked.
pub(crate) struct Answer {
    pub status: StatusCode,
    /// Null if it is not JSON.
    pub body: Value,
    wait: Option<f64>,
}

/// For the ids and words in a service's JSON. What is missing is empty.
pub(crate) trait Loose {
    fn text(&self) -> String;
    fn some_text(&self) -> Option<String>;
    fn items(&self) -> &[Value];
}

impl Api {
    /// `scheme` is the word before the token in a request's authorization, if it goes there.
    pub fn new(credentials: &Credentials, scheme: Option<&str>) -> Self {
        let Credentials { channel, api_url, token, secret, .. } = credentials;
        let scheme = scheme.filter(|_| !token.reveal().is_empty());
        Self {
            base: api_url.clone(),
            title: channel.guide().title,
            headers: Vec::from_iter(
                scheme.map(|it| ("authorization", format!("{it} {}", token.reveal()))),
            ),
            secrets: vec![token.reveal().to_owned(), secret.reveal().to_owned()],
            client: OnceLock::new(),
        }
    }

    pub fn with_header(mut self, name: &'static str, value: String) -> Self {
        self.headers.push((name, value));
        self
    }

    /// Each segment stays one, whatever is in it.
    pub fn url(&self, path: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let (Ok(mut segments), false) = (url.path_segments_mut(), path.is_empty()) {
            segments.pop_if_empty().extend(path);
        }
        url
    }

    pub fn get(&self, path: &[&str]) -> Request<'_> {
        self.request(Method::GET, self.url(path))
    }

    pub fn post(&self, path: &[&str], body: Value) -> Request<'_> {
        Request {
            body: Some(Body::Json(body.to_string())),
            ..self.request(Method::POST, self.url(path))
        }
    }

    /// The file as the field `name` of a form, after those of `fields` that have a value.
    pub fn post_form(
        &self,
        path: &[&str],
        fields: &[(&'static str, &str)],
        name: &'static str,
        file: &Upload,
    ) -> Request<'_> {
        let fields = fields.iter().filter(|(_, value)| !value.is_empty());
        let form =
            fields.fold(Form::new(), |form, (name, value)| form.text(*name, value.to_string()));
        let kind = HeaderValue::from_str(file.media_type).map(|kind| (CONTENT_TYPE, kind));
        let part = Part::bytes(file.bytes.to_vec())
            .file_name(file.name.clone())
            .headers(kind.into_iter().collect());
        let body = Some(Body::Form(form.percent_encode_noop().part(name, part)));
        Request { body, patience: FOR_A_FILE, ..self.request(Method::POST, self.url(path)) }
    }

    /// The file as the whole body.
    pub fn post_file(&self, url: Url, file: &Upload) -> Request<'_> {
        let request = self.request(Method::POST, url).header("content-type", file.media_type);
        Request { body: Some(Body::Bytes(file.bytes.clone())), patience: FOR_A_FILE, ..request }
    }

    pub fn put(&self, path: &[&str], body: Value) -> Request<'_> {
        Request { method: Method::PUT, ..self.post(path, body) }
    }

    /// A file at a URL that the service has named.
    pub fn file(&self, url: &str, domains: &[&str]) -> Result<Request<'_>, Failure> {
        Ok(self.request(Method::GET, self.own_url(url, domains)?))
    }

    /// Takes a URL on the API's own server, or an encrypted one in one of the service's `domains`.
    pub fn own_url(&self, named: &str, domains: &[&str]) -> Result<Url, Failure> {
        let is_own = |url: &Url| {
            let host = format!(".{}", url.host_str().unwrap_or_default());
            let is_encrypted = |url: &Url| matches!(url.scheme(), "https" | "wss");
            let place = |url: &Url| {
                (url.host_str().map(str::to_owned), url.port_or_known_default(), is_encrypted(url))
            };
            place(url) == place(&self.base)
                || (is_encrypted(url) && domains.iter().any(|it| host.ends_with(&format!(".{it}"))))
        };
        let odd =
            || Failure::Rejected(format!("{} named an address that is not its own", self.title));
        Url::parse(named).ok().filter(is_own).ok_or_else(odd)
    }

    pub fn unreachable(&self, route: &Route, why: &str) -> Failure {
        Failure::Unavailable(format!("cannot reach {}{route}: {}", self.title, self.clean(why)))
    }

    /// A field that the service always gives. Without it, the server is some other one.
    pub fn required(&self, field: &Value) -> Result<String, Failure> {
        let odd =
            || Failure::Unavailable(format!("the server does not answer as {} does", self.title));
        field.some_text().ok_or_else(odd)
    }

    /// The service's reason for a failure, in a sentence.
    pub fn says(&self, reason: &str) -> String {
        format!("{} says: {}", self.title, self.clean(reason))
    }

    /// What an answer's status means. A service that has its own codes looks at those first.
    pub fn check(&self, answer: Answer) -> Result<Value, Failure> {
        let Answer { status, body, .. } = &answer;
        let places = ["/description", "/error/message", "/error", "/message"];
        let reason = places.into_iter().find_map(|it| body.pointer(it)?.as_str());
        let why = self.says(reason.unwrap_or(&status.to_string()));
        Err(match status.as_u16() {
            200..300 => return Ok(answer.body),
            401 => Failure::Unauthorized(format!("the credentials were refused. {why}")),
            429 => answer.rate_limit(),
            408 | 500.. => Failure::Unavailable(why),
            _ => Failure::Rejected(why),
        })
    }

    fn clean(&self, words: &str) -> String {
        let words = text::redact(words, &self.secrets);
        text::escape(&words.chars().take(REASON_CHARACTERS).collect::<String>())
    }

    fn request(&self, method: Method, url: Url) -> Request<'_> {
        let request = Request {
            api: self,
            method,
            url,
            headers: HeaderMap::new(),
            body: None,
            patience: PATIENCE,
        };
        self.headers.iter().fold(request, |request, (name, value)| request.header(name, value))
    }
}

impl Request<'_> {
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        if let Ok(value) = HeaderValue::from_str(value) {
            self.headers.insert(name, value);
        }
        self
    }

    pub fn without_token(mut self) -> Self {
        self.headers.remove("authorization");
        self
    }

    /// For a request that the service holds until it has news.
    pub fn held_for(self, seconds: u64) -> Self {
        Self { patience: PATIENCE + Duration::from_secs(seconds), ..self }
    }

    pub async fn json(self) -> Result<Value, Failure> {
        self.api.check(self.answer().await?)
    }

    pub async fn answer(self) -> Result<Answer, Failure> {
        let api = self.api;
        let connection = api.client.get_or_init(|| client_for(&api.base, Policy::none()));
        let (client, route) =
            connection.as_ref().map_err(|why| Failure::Unavailable(why.clone()))?;
        let response = self.send(client, route).await?;
        let status = response.status();
        let wait =
            response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
        let body = serde_json::from_slice(&read(api, route, response, MAX_ANSWER).await?);
        Ok(Answer { status, body: body.unwrap_or_default(), wait })
    }

    /// A token does not follow a redirect to another server.
    pub async fn bytes(self, most: usize) -> Result<Vec<u8>, Failure> {
        let api = self.api;
        let (client, route) =
            client_for(&self.url, Policy::limited(3)).map_err(Failure::Unavailable)?;
        let response = Self { patience: FOR_A_FILE, ..self }.send(&client, &route).await?;
        api.check(Answer { status: response.status(), body: Value::Null, wait: None })?;
        read(api, &route, response, most).await
    }

    async fn send(self, client: &Client, route: &Route) -> Result<Response, Failure> {
        let request =
            client.request(self.method, self.url).headers(self.headers).timeout(self.patience);
        let request = match self.body {
            Some(Body::Json(json)) => {
                request.header(CONTENT_TYPE, "application/json; charset=utf-8").body(json)
            }
            Some(Body::Bytes(bytes)) => request.body(bytes),
            Some(Body::Form(form)) => request.multipart(form),
            None => request,
        };
        request
            .send()
            .await
            .map_err(|why| self.api.unreachable(route, &root_cause(&why.without_url())))
    }
}

impl Answer {
    pub fn rate_limit(&self) -> Failure {
        let said =
            self.body["retry_after"].as_f64().or(self.body["parameters"]["retry_after"].as_f64());
        let said =
            said.or(self.body["retry_after_ms"].as_f64().map(|it| it / 1000.0)).or(self.wait);
        let seconds = said.filter(|it| it.is_finite()).unwrap_or(6.0).clamp(0.05, LONGEST_WAIT);
        Failure::RateLimited(Duration::from_secs_f64(seconds))
    }
}

impl Loose for Value {
    fn text(&self) -> String {
        match self {
            Self::String(text) => text.clone(),
            Self::Number(number) => number.to_string(),
            _ => String::new(),
        }
    }

    fn some_text(&self) -> Option<String> {
        Some(self.text()).filter(|it| !it.is_empty())
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}

fn client_for(server: &Url, redirects: Policy) -> Result<(Client, Route), String> {
    let route = Route::to(server).map_err(|why| why.to_string())?;
    let agent = format!("hexis/{}", hexis_protocol::VERSION);
    let client = route
        .client()
        .and_then(|it| it.user_agent(agent).referer(false).redirect(redirects).build());
    Ok((client.map_err(|why| root_cause(&why))?, route))
}

async fn read(
    api: &Api,
    route: &Route,
    mut response: Response,
    most: usize,
) -> Result<Vec<u8>, Failure> {
    let too_large =
        || Failure::Rejected(format!("it is larger than {} MiB", most.div_ceil(1 << 20)));
    if response.content_length().is_some_and(|length| length > most as u64) {
        return Err(too_large());
    }
    let broken = |why: reqwest::Error| api.unreachable(route, &root_cause(&why.without_url()));
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if bytes.len() + chunk.len() > most {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
