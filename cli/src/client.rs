//! Calls the gateway's HTTP API: on this machine, through the bridge to another, or that of a
//! gateway that is stopped.

use std::io::{self, Read};
use std::net::SocketAddr;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hexis_contract::endpoint::{Done, Endpoint, Json, Media, Request, Stream, StreamOrDone};
use hexis_contract::{ErrorBody, ErrorCode, ErrorDetail, Page, Paging};
use hexis_files::{FileError, LockState};
use hexis_instance::task::{Serving, Task};
use hexis_instance::{Instance, Settings};
use hexis_policy::deadline::GRACE;
use hexis_protocol::Secret;
use hexis_protocol::limits::OUTPUT_CHUNK;
use serde::de::DeserializeOwned;
use ureq::{Agent, AsSendBody};

use crate::bridge::{self, Bridge, BridgeError};
use crate::gateway_program::{self, Working};
use crate::login::Login;

/// Above the longest that the gateway takes to begin an answer.
const ANSWER_PATIENCE: Duration = Duration::from_secs(30);
/// How long a command waits for a gateway that is starting, or that went away under it.
const RESTART_PATIENCE: Duration = Duration::from_secs(15);
const LARGEST_PAGE: usize = 500;
const POLL: Duration = Duration::from_millis(25);
/// One for each job that can be under way in a run on many nodes.
const KEPT_CONNECTIONS: usize = 512;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error(
        "no gateway is running here. {}",
        gateway_program::or_install("To start one, run: hexis up")
    )]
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
    #[error(transparent)]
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

    pub fn is(&self, code: ErrorCode) -> bool {
        matches!(self, Self::Refused(detail) if detail.code == code)
    }

    /// With the command line's own next step, if the gateway refused with this code.
    pub fn advise(self, code: ErrorCode, advice: &str) -> Self {
        match self {
            Self::Refused(ErrorDetail { code: given, message }) if given == code => {
                let message = format!("{}. {advice}", message.trim_end_matches('.'));
                Self::Refused(ErrorDetail { code, message })
            }
            other => other,
        }
    }
}

#[derive(Clone)]
pub struct Client {
    agent: Agent,
    base: String,
    authorization: String,
    patience: Option<Duration>,
    instance: Instance,
    bridge: Option<Bridge>,
    _server: Option<Arc<Working>>,
}

/// What a client makes of an endpoint's answer.
pub trait Receive {
    type Value;

    fn receive(body: Body) -> Result<Self::Value, ClientError>;
}

impl<T: DeserializeOwned> Receive for Json<T> {
    type Value = T;

    fn receive(mut body: Body) -> Result<T, ClientError> {
        let mut bytes = Vec::new();
        body.read_to_end(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}

impl Receive for Done {
    type Value = ();

    fn receive(_: Body) -> Result<(), ClientError> {
        Ok(())
    }
}

impl<M: Media> Receive for Stream<M> {
    type Value = Body;

    fn receive(body: Body) -> Result<Body, ClientError> {
        Ok(body)
    }
}

/// With nothing done, the body is empty.
impl<M: Media> Receive for StreamOrDone<M> {
    type Value = Body;

    fn receive(body: Body) -> Result<Body, ClientError> {
        Ok(body)
    }
}

impl Client {
    pub fn connect(instance: &Instance) -> Result<Self, ClientError> {
        let Route { address, token, bridge } = Route::to(instance)?;
        Ok(Self { bridge, ..Self::new(instance, address, &token) })
    }

    /// For the endpoints that need no running gateway. A process of its own serves them, in this
    /// one's folder and environment. `None` stands for the settings that are remembered.
    pub fn of_folder(instance: &Instance, settings: Option<Settings>) -> crate::Result<Self> {
        let mut server = Working::start(instance, &Task::ServeSetup(settings), Stdio::piped())?;
        let Serving { api, token } = server.answer()?;
        Ok(Self { _server: Some(Arc::new(server)), ..Self::new(instance, api, &token).patient() })
    }

    fn new(instance: &Instance, address: SocketAddr, token: &Secret) -> Self {
        Self {
            // Each page of the buffers is cleared at the start, which a short command notices.
            agent: agent(16 * 1024),
            patience: Some(ANSWER_PATIENCE),
            base: format!("http://{address}/api"),
            authorization: format!("Bearer {}", token.reveal()),
            instance: instance.clone(),
            bridge: None,
            _server: None,
        }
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

    /// For large uploads, which take as long as their reader does.
    pub fn for_bulk(&self) -> Self {
        Self { agent: agent(4 * OUTPUT_CHUNK), ..self.patient() }
    }

    /// To the gateway as it runs now.
    pub fn reconnected(&self) -> Result<Self, ClientError> {
        Self::connect(&self.instance)
    }

    /// The gateway as an MCP server.
    pub fn mcp(&self) -> crate::Result<hexis_mcp::Remote> {
        self.check_admitted()?;
        let headers = [("Authorization".to_owned(), self.authorization.clone())].into();
        Ok(hexis_mcp::Remote {
            url: self.base.replace("/api", "/mcp").parse()?,
            headers,
            stateless: true,
        })
    }

    pub fn call<E: Endpoint<Answer: Receive>>(
        &self,
        endpoint: E,
    ) -> Result<<E::Answer as Receive>::Value, ClientError> {
        let request = endpoint.write()?;
        E::Answer::receive(self.send(&request, &request.body)?)
    }

    pub fn upload<E: Endpoint<Answer: Receive>>(
        &self,
        endpoint: E,
        body: impl AsSendBody,
    ) -> Result<<E::Answer as Receive>::Value, ClientError> {
        E::Answer::receive(self.send(&endpoint.write()?, body)?)
    }

    /// The first `most` items of a list, across its pages. `endpoint` names no limit and no cursor.
    pub fn list<T: DeserializeOwned>(
        &self,
        endpoint: impl Endpoint<Answer = Json<Page<T>>>,
        most: usize,
    ) -> Result<Vec<T>, ClientError> {
        let (mut items, mut cursor) = (Vec::new(), None);
        loop {
            let mut request = endpoint.write()?;
            request.add_query(&Paging { limit: most.min(LARGEST_PAGE).try_into().ok(), cursor })?;
            let page = Json::<Page<T>>::receive(self.send(&request, &request.body)?)?;
            items.extend(page.items);
            cursor = page.next;
            if cursor.is_none() || items.len() >= most {
                items.truncate(most);
                return Ok(items);
            }
        }
    }

    pub fn all<T: DeserializeOwned>(
        &self,
        endpoint: impl Endpoint<Answer = Json<Page<T>>>,
    ) -> Result<Vec<T>, ClientError> {
        self.list(endpoint, usize::MAX)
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
            let answer = self.reconnected().and_then(|client| {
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

    fn check_admitted(&self) -> Result<(), ClientError> {
        Ok(self.bridge.iter().try_for_each(|bridge| bridge.admitted().map(drop))?)
    }

    fn send(&self, request: &Request, body: impl AsSendBody) -> Result<Body, ClientError> {
        let Request { method, path, query, .. } = request;
        let joint = if query.is_empty() { "" } else { "?" };
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}{joint}{query}", self.base))
            .header("Authorization", &self.authorization)
            .header("Content-Type", "application/json")
            .body(body)
            .map_err(io::Error::other)?;
        let request =
            self.agent.configure_request(request).timeout_recv_response(self.patience).build();
        let (parts, body) = match self.agent.run(request) {
            Ok(answer) => answer.into_parts(),
            Err(error) => return self.check_admitted().and(Err(error.into_io().into())),
        };
        match parts.status.as_u16() {
            200..300 => Ok(body.into_reader()),
            401 => Err(ClientError::NoToken),
            _ => Err(ClientError::Refused(Json::<ErrorBody>::receive(body.into_reader())?.error)),
        }
    }
}

fn agent(output_buffer: usize) -> Agent {
    let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let config = config
        .output_buffer_size(output_buffer)
        .input_buffer_size(OUTPUT_CHUNK + 4096)
        .max_idle_connections(KEPT_CONNECTIONS)
        .max_idle_connections_per_host(KEPT_CONNECTIONS);
    config.build().new_agent()
}

/// The API's address and its token, for a caller that makes its own requests.
pub fn locate(instance: &Instance) -> Result<(SocketAddr, Secret), ClientError> {
    let Route { address, token, bridge } = Route::to(instance)?;
    bridge.map(|bridge| bridge.admitted()).transpose()?;
    Ok((address, token))
}

struct Route {
    address: SocketAddr,
    token: Secret,
    bridge: Option<Bridge>,
}

impl Route {
    /// The token goes only to an address that the holder of the instance's lock has published.
    fn to(instance: &Instance) -> Result<Self, ClientError> {
        if let Some(login) = Login::of(instance)? {
            let bridge = bridge::open(instance, &login, Login::key(instance)?, None)?;
            return Ok(Self {
                address: bridge.address,
                token: bridge.token.clone(),
                bridge: Some(bridge),
            });
        }
        let began = Instant::now();
        loop {
            match instance.gateway().state()? {
                LockState::Held(running) => {
                    let token = instance.cli_token()?.ok_or(ClientError::NoToken)?;
                    return Ok(Self { address: running.api, token, bridge: None });
                }
                LockState::Starting if began.elapsed() < RESTART_PATIENCE => {
                    std::thread::sleep(POLL)
                }
                LockState::Starting | LockState::Free => return Err(ClientError::NotRunning),
            }
        }
    }
}

pub type Body = ureq::BodyReader<'static>;
