//! Other people's MCP programs, installed once for all tests, and a server that misbehaves on request.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::world::{Machine, Process, quote};
use crate::{packages, wait_until};

const SDK: [&str; 2] = ["mcp==2.4.1", "fastapi==0.168.5"];
const FILESYSTEM: &str = "@modelcontextprotocol/server-filesystem@2026.8.31";

/// A virtual environment with the official Python SDK and FastAPI.
pub static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| packages::pip(&SDK));

/// The executable of the reference filesystem server.
pub static FILESYSTEM_SERVER: LazyLock<String> = LazyLock::new(|| {
    quote(packages::npm(&[FILESYSTEM]).join(".bin/mcp-server-filesystem").to_str().unwrap())
});

/// The official SDK's client.
pub struct Client {
    pub process: Process,
    asked: usize,
}

/// Writes `moody.py` in the machine's home folder, and returns the words that run it.
pub fn moody_server(machine: &Machine) -> [String; 2] {
    machine.write("moody.py", include_str!("moody.py"));
    [PYTHON.join("bin/python"), machine.path("moody.py")].map(|it| quote(it.to_str().unwrap()))
}

/// Adds a server that has these tools, and needs no approval.
pub fn add_listed_server(machine: &Machine, name: &str, tools: &[Value]) {
    machine.write("listed.py", include_str!("listed.py"));
    machine.write("tools.json", json!(tools).to_string());
    machine.ok(&format!("tools add-mcp {name} python3 --no-approval --not-outward -- listed.py"));
}

/// A server of the official SDK's on streamable HTTP, which wants `X-Key: sesame`, and its URL.
pub fn http_server(machine: &Machine) -> (Process, String) {
    server_at(machine, "/mcp")
}

/// The same on the older SSE transport.
pub fn sse_server(machine: &Machine) -> (Process, String) {
    server_at(machine, "/sse")
}

fn server_at(machine: &Machine, path: &str) -> (Process, String) {
    let server = python(machine, include_str!("http_server.py"), &[path]);
    let url = server.await_text(&format!("{path}\n")).lines().next().unwrap().to_owned();
    (server, url)
}

impl Client {
    /// `mode` is the SDK's: `legacy` shakes hands, and `auto` first tries without a session.
    pub fn on_stdio(machine: &Machine, mode: &str) -> Self {
        Self::start(machine, &[mode, &Machine::hexis()])
    }

    pub fn on_http(machine: &Machine, mode: &str, token: &str) -> Self {
        let url = format!("http://{}/mcp", machine.json("status")["api"].as_str().unwrap());
        Self::start(machine, &[mode, &url, token])
    }

    pub fn definitions(&mut self) -> Vec<Value> {
        let asked = self.ask(json!({"list": true}));
        serde_json::from_value(self.answer(asked)).unwrap()
    }

    pub fn tools(&mut self) -> Vec<String> {
        self.definitions().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Subscribes to the list of tools. The request is answered at the first change.
    pub fn listen(&mut self) -> usize {
        let asked = self.ask(json!({"listen": true}));
        self.process.await_text("listening");
        asked
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let asked = self.begin(tool, arguments);
        self.answer(asked)
    }

    /// Returns the request's number.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> usize {
        self.ask(json!({"tool": tool, "arguments": arguments}))
    }

    pub fn cancel(&mut self, request: usize) {
        self.ask(json!({"cancel": request}));
    }

    #[track_caller]
    pub fn answer(&self, request: usize) -> Value {
        let mark = format!("answer {request} ");
        self.process.await_text(&mark);
        wait_until("a whole answer", || {
            serde_json::from_str(self.process.said().lines().find_map(|it| it.strip_prefix(&mark))?)
                .ok()
        })
    }

    fn start(machine: &Machine, args: &[&str]) -> Self {
        Self { process: python(machine, include_str!("client.py"), args), asked: 0 }
    }

    fn ask(&mut self, mut request: Value) -> usize {
        self.asked += 1;
        request["id"] = json!(self.asked);
        self.process.type_keys(&format!("{request}\n"));
        self.asked
    }
}

fn python(machine: &Machine, source: &str, args: &[&str]) -> Process {
    let mut command = machine.program(PYTHON.join("bin/python").to_str().unwrap());
    command.args(["-u", "-c", source]).args(args);
    Process::spawn(command)
}
