//! A node or a gateway that the test itself plays, over real QUIC.

use hexis_protocol::limits::MAX_FRAME;
use hexis_protocol::message::{
    Answer, GatewayEvent, Hello, NodeEvent, Reply, Request, Start, Welcome,
};
use hexis_protocol::quic::{self, Close, Dialled};
use hexis_protocol::{Call, Capabilities, Capability, JobId, JoinUrl, Keypair, capability, frame};
use quinn::{Connection, Endpoint, RecvStream, SendStream};

use crate::world::{Node, own_address};

/// One end of a link, with its control stream.
pub struct Peer {
    pub connection: Connection,
    pub send: SendStream,
    pub receive: RecvStream,
    _endpoint: Endpoint,
}

/// The frame that starts a job for a caller.
pub fn start(job: JobId, call: Call, rule_hash: &str) -> Vec<u8> {
    let rule_hash = rule_hash.to_owned();
    frame::encode(&Request::Start(Start { job, call, rule_hash, timeout_ms: 60_000, live: true }))
        .unwrap()
}

pub fn call(capability: &str, command: &str) -> Call {
    Call { capability: capability.parse().unwrap(), command: command.to_owned(), args: Vec::new() }
}

impl Peer {
    pub async fn node(url: &str) -> Self {
        Self::with_key(&Keypair::generate(), url).await
    }

    async fn with_key(key: &Keypair, url: &str) -> Self {
        let url: JoinUrl = url.parse().unwrap();
        let address = url.address.to_string().parse().unwrap();
        let Dialled { endpoint, connection } =
            quic::dial(quic::Role::Node, key, address, url.fingerprint.unwrap()).await.unwrap();
        let (send, receive) = connection.open_bi().await.unwrap();
        Self { connection, send, receive, _endpoint: endpoint }
    }

    /// A gateway that has welcomed `node` for everything.
    pub async fn gateway(node: &mut Node) -> Self {
        let key = Keypair::generate();
        let endpoint = quic::listen(&key, (own_address(), 0).into()).unwrap();
        let (address, fingerprint) = (endpoint.local_addr().unwrap(), key.public().fingerprint());
        node.dial(&format!("hexis://{address}/{fingerprint}"));
        let connection = endpoint.accept().await.unwrap().await.unwrap();
        let (mut send, receive) = connection.accept_bi().await.unwrap();
        let welcome = Welcome {
            name: "desk".parse().unwrap(),
            approved: capability::names().iter().map(|name| name.parse().unwrap()).collect(),
            pending: Vec::new(),
            denied: [].into(),
        };
        frame::write(&mut send, &GatewayEvent::Welcome(welcome)).await.unwrap();
        Self { connection, send, receive, _endpoint: endpoint }
    }

    /// A node that offers `voice.turn`, paired by `invite`.
    pub async fn paired(invite: &str, name: &str) -> Self {
        Self::paired_as(&Keypair::generate(), invite, name).await
    }

    pub async fn paired_as(key: &Keypair, invite: &str, name: &str) -> Self {
        let mut peer = Self::with_key(key, invite).await;
        let capabilities = Capabilities::from([capability::VOICE_TURN.capability()]);
        let hello = Hello { capabilities, ..Self::hello(invite, name, Hello::ROLE_NODE, "") };
        frame::write(&mut peer.send, &NodeEvent::Hello(hello)).await.unwrap();
        let welcome = frame::read(&mut peer.receive, MAX_FRAME).await.unwrap();
        assert!(matches!(welcome, Some(GatewayEvent::Welcome(_))));
        peer
    }

    pub async fn greet(&mut self, url: &str, role: &str, system: &str) {
        let hello = Self::hello(url, "later", role, system);
        frame::write(&mut self.send, &NodeEvent::Hello(hello)).await.unwrap();
    }

    pub fn hello(url: &str, name: &str, role: &str, system: &str) -> Hello {
        Hello {
            role: role.to_owned(),
            name: name.parse().unwrap(),
            version: "99.0.0".to_owned(),
            system: system.to_owned(),
            capabilities: [Capability::system_run(), "smell.detect".parse().unwrap()].into(),
            journal: 1,
            invite: url.parse::<JoinUrl>().unwrap().invite,
        }
    }

    /// Sends a request on a stream of its own, and returns the last answer.
    pub async fn ask(&self, request: &[u8]) -> Reply {
        let (mut send, mut receive) = self.connection.open_bi().await.unwrap();
        send.write_all(request).await.unwrap();
        loop {
            match frame::read(&mut receive, MAX_FRAME).await.unwrap().unwrap() {
                Reply::Output(_) | Reply::Receipt(_) | Reply::Waiting(_) => {}
                Reply::TimeLimit(_) | Reply::Options(_) | Reply::Confirming(_) => {}
                last => return last,
            }
        }
    }

    /// Makes a node's request, and returns every answer.
    pub async fn request(&self, request: &[u8]) -> Vec<Answer> {
        let (mut send, mut receive) = self.connection.open_bi().await.unwrap();
        send.write_all(request).await.unwrap();
        let mut answers = Vec::new();
        while let Some(answer) = frame::read(&mut receive, MAX_FRAME).await.unwrap() {
            answers.push(answer);
        }
        answers
    }

    pub async fn closed(&self) -> (Close, String) {
        let error = self.connection.closed().await;
        Close::received(&error).unwrap_or_else(|| panic!("it gave no reason: {error}"))
    }
}
