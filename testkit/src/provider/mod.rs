//! A model provider on loopback that gives scripted answers, in each provider's own wire format.

mod wire;

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

pub use self::wire::Wire;
use crate::wait_until;

pub struct Provider {
    pub wire: Wire,
    address: SocketAddr,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    answers: VecDeque<Answer>,
    requests: Vec<Request>,
}

#[derive(Clone, Default)]
pub struct Answer {
    /// 200 if this is 0.
    pub status: u16,
    pub headers: Vec<(&'static str, &'static str)>,
    /// Each is written by itself.
    pub pieces: Vec<String>,
    /// Whether it then falls silent until the client hangs up.
    pub stalls: bool,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// With names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Provider {
    pub const KEY: &str = "k3y-0f-the-test";

    pub fn start(wire: Wire) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, script) = (listener.local_addr().unwrap(), Arc::default());
        let weak = Arc::downgrade(&script);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(script) = weak.upgrade() else { return };
                thread::spawn(move || serve(stream, wire, &script));
            }
        });
        Self { wire, address, script }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The command that sets Hexis up with this server as the provider `name`.
    pub fn init(&self, name: &str) -> String {
        let (url, key) = (self.url(), Self::KEY);
        format!(
            "init --provider {name} --model scripted --base-url {url} --api-key {key} --no-pull"
        )
    }

    pub fn answer(&self, answer: Answer) -> &Self {
        self.script.lock().unwrap().answers.push_back(answer);
        self
    }

    pub fn stream(&self, pieces: Vec<String>) -> &Self {
        self.answer(Answer { pieces, ..Answer::default() })
    }

    pub fn say(&self, text: &str) -> &Self {
        self.stream(self.wire.reply(text, &[]))
    }

    pub fn call(&self, tool: &str, arguments: Value) -> &Self {
        self.stream(self.wire.reply("", &[(tool, arguments)]))
    }

    pub fn fail(
        &self,
        status: u16,
        headers: &[(&'static str, &'static str)],
        body: Value,
    ) -> &Self {
        let (headers, pieces) = (headers.to_vec(), vec![body.to_string()]);
        self.answer(Answer { status, headers, pieces, stalls: false })
    }

    pub fn requests(&self) -> Vec<Request> {
        self.script.lock().unwrap().requests.clone()
    }

    #[track_caller]
    pub fn await_requests(&self, count: usize) {
        wait_until("a request to the model", || (self.requests().len() >= count).then_some(()));
    }

    /// The body of the latest request.
    pub fn last(&self) -> Value {
        self.script.lock().unwrap().requests.last().expect("a request").body.clone()
    }

    /// The tool results in the latest request.
    pub fn results(&self) -> Vec<String> {
        self.wire.results(&self.last())
    }
}

impl Drop for Provider {
    /// Wakes the listening thread, so that it ends.
    fn drop(&mut self) {
        self.script = Arc::default();
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: TcpStream, wire: Wire, script: &Mutex<Script>) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let body = serde_json::from_slice(&body).unwrap_or_default();

    let refusal = |why: String| Answer { status: 400, pieces: vec![why], ..Answer::default() };
    let answer = {
        let mut script = script.lock().unwrap();
        let next = wire
            .check(&body)
            .and_then(|()| script.answers.pop_front().ok_or("the script is over".into()));
        script.requests.push(Request { path: path.to_owned(), headers, body });
        next.unwrap_or_else(refusal)
    };
    let (status, kind) = match answer.status {
        0 => (200, wire.content_type()),
        status => (status, "application/json"),
    };
    let headers: String =
        answer.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    stream.set_nodelay(true)?;
    let head =
        format!("HTTP/1.1 {status} \r\ncontent-type: {kind}\r\nconnection: close\r\n{headers}\r\n");
    for piece in [head].iter().chain(&answer.pieces) {
        stream.write_all(piece.as_bytes())?;
    }
    if answer.stalls {
        reader.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}
