//! Calls the gateway's HTTP API: on this machine, or through the bridge to another.

use std::fs::File;
use std::io::{self, Read};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use hexis_api::Instance;
use hexis_api::model::{ErrorBody, ErrorDetail, Page};
use hexis_files::{FileError, LockState};
use hexis_policy::deadline::GRACE;
use hexis_protocol::Secret;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request};
use ureq::{Agent, AsSendBody};

use crate::bridge::{self, Bridge, BridgeError};
use crate::login::Login;

/// Above the longest that the gateway takes to begin an answer.
const ANSWER_PATIENCE: Duration = Duration::from_secs(30);
/// How long a command waits for a gateway that is starting, or that went away under it.
const RESTART_PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(25);
/// One for each job that can be under way in a run on many nodes.
const KEPT_CONNECTIONS: usize = 512;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("no gateway is running here. To start one, run: hexis up")]
    NotRunning,
    #[error("the gateway does not answer ({0}). See: hexis logs")]
    Lost(#[from] io::Error),
    #[error(
        "the gateway's answer cannot be read ({0}). After an upgrade, run: hexis down; hexis up"
    )]
    Unreadable(#[from] serde_json::Error),
    #[error(
        "the CLI's token is missing or was changed. To make a new one, run: hexis down; hexis up"
    )]
    NoToken,
    #[error("{}", .0.message)]
    Refused(ErrorDetail),
    #[error(transparent)]
    Bridge(#[from] BridgeError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl ClientError {
    pub fn is_gateway_away(&self) -> bool {
        matches!(self, Self::NotRunning | Self::Lost(_))
            || matches!(self, Self::Bridge(error) if error.may_pass())
    }
}

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    base: String,
    authorization: String,
    patience: Option<Duration>,
    instance: Instance,
}

/// Text as one segment of a path, or as one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

impl Client {
    pub fn connect(instance: &Instance) -> Result<Self, ClientError> {
        let (address, token) = locate(instance)?;
        let config =
            Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let config = config
            .max_idle_connections(KEPT_CONNECTIONS)
            .max_idle_connections_per_host(KEPT_CONNECTIONS);
        Ok(Self {
            agent: config.build().new_agent(),
            patience: Some(ANSWER_PATIENCE),
            base: format!("http://{address}/api"),
            authorization: format!("Bearer {}", token.reveal()),
            instance: instance.clone(),
        })
    }

    pub fn if_running(instance: &Instance) -> Result<Option<Self>, ClientError> {
        match Self::connect(instance) {
            Err(ClientError::NotRunning) => Ok(None),
            client => client.map(Some),
        }
    }

    /// For a request that may start an MCP server, whose time the gateway limits.
    pub fn patient(&self) -> Self {
        Self { patience: None, ..self.clone() }
    }

    /// The gateway as an MCP server.
    pub fn mcp(&self) -> crate::Result<hexis_mcp::Remote> {
        let headers = [("Authorization".to_owned(), self.authorization.clone())].into();
        Ok(hexis_mcp::Remote {
            url: self.base.replace("/api", "/mcp").parse()?,
            headers,
            stateless: true,
        })
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ClientError> {
        parse(self.open(path)?)
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ClientError> {
        parse(self.post_and_open(path, body)?)
    }

    pub fn put_file(&self, path: &str, file: &File) -> Result<(), ClientError> {
        self.send(Method::PUT, path, file).map(drop)
    }

    pub fn delete(&self, path: &str) -> Result<(), ClientError> {
        self.send(Method::DELETE, path, b"").map(drop)
    }

    /// The first `most` items of a list, across its pages.
    pub fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        most: usize,
    ) -> Result<Vec<T>, ClientError> {
        let Page { mut items, mut next } = self.get(path)?;
        while let Some(cursor) = next.filter(|_| items.len() < most) {
            let joint = if path.contains('?') { '&' } else { '?' };
            let page: Page<T> = self.get(&format!("{path}{joint}cursor={}", encode(&cursor)))?;
            items.extend(page.items);
            next = page.next;
        }
        items.truncate(most);
        Ok(items)
    }

    pub fn all<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, ClientError> {
        let in_large_pages = if path.contains('?') { "" } else { "?limit=500" };
        self.list(&format!("{path}{in_large_pages}"), usize::MAX)
    }

    pub fn open(&self, path: &str) -> Result<Body, ClientError> {
        self.send(Method::GET, path, b"")
    }

    pub fn post_and_open(&self, path: &str, body: &impl Serialize) -> Result<Body, ClientError> {
        self.send(Method::POST, path, &serde_json::to_vec(body)?)
    }

    /// Makes a call that is safe to repeat, through a restart of the gateway.
    pub fn persist<T>(
        &mut self,
        call: impl Fn(&Self) -> Result<T, ClientError>,
    ) -> Result<T, ClientError> {
        match call(self) {
            Err(error) if error.is_gateway_away() => self.await_restart(call),
            answer => answer,
        }
    }

    /// Like [`Self::persist`], for when the gateway is known to have gone away.
    pub fn await_restart<T>(
        &mut self,
        call: impl Fn(&Self) -> Result<T, ClientError>,
    ) -> Result<T, ClientError> {
        tell!("hexis: Lost the gateway. Waiting for it to come back.");
        let began = Instant::now();
        loop {
            std::thread::sleep(POLL);
            let answer = Self::connect(&self.instance).and_then(|client| {
                *self = client;
                call(self)
            });
            // A gateway on another machine keeps a job's output for as long as this.
            let is_remote = matches!(answer, Err(ClientError::Bridge(_)));
            let patience = if is_remote { GRACE } else { RESTART_PATIENCE };
            match answer {
                Err(error) if error.is_gateway_away() && began.elapsed() < patience => {}
                answer => return answer,
            }
        }
    }

    fn send(&self, method: Method, path: &str, body: impl AsSendBody) -> Result<Body, ClientError> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.base))
            .header("Authorization", &self.authorization)
            .header("Content-Type", "application/json")
            .body(body)
            .map_err(io::Error::other)?;
        let request =
            self.agent.configure_request(request).timeout_recv_response(self.patience).build();
        let (parts, body) = self.agent.run(request).map_err(ureq::Error::into_io)?.into_parts();
        match parts.status.as_u16() {
            200..300 => Ok(body.into_reader()),
            401 => Err(ClientError::NoToken),
            _ => Err(ClientError::Refused(parse::<ErrorBody>(body.into_reader())?.error)),
        }
    }
}

/// The API's address and its token. The token goes only to an address that the holder of the
/// instance's lock has published.
pub fn locate(instance: &Instance) -> Result<(SocketAddr, Secret), ClientError> {
    if let Some(login) = Login::of(instance)? {
        let Bridge { address, token, .. } = bridge::open(&login, Login::key(instance)?, None)?;
        return Ok((address, token));
    }
    let began = Instant::now();
    loop {
        match instance.gateway().state()? {
            LockState::Held(running) => {
                return Ok((running.api, instance.cli_token()?.ok_or(ClientError::NoToken)?));
            }
            LockState::Starting if began.elapsed() < RESTART_PATIENCE => std::thread::sleep(POLL),
            LockState::Starting | LockState::Free => return Err(ClientError::NotRunning),
        }
    }
}

pub type Body = ureq::BodyReader<'static>;

fn parse<T: DeserializeOwned>(mut body: Body) -> Result<T, ClientError> {
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes)?)
}
