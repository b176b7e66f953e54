//! A web site on loopback that notes each visit.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

pub struct Site {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Whole responses, by their path with no query.
    answers: HashMap<String, String>,
    visits: Vec<String>,
}

impl Site {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = Arc::clone(&site.state);
        thread::spawn(move || {
            // A browser opens connections that it may never use.
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                thread::spawn(move || answer(stream, &state));
            }
        });
        site
    }

    /// With its port.
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    pub fn url(&self, target: &str) -> String {
        format!("http://{}{target}", self.address)
    }

    pub fn page(&self, path: &str, html: &str) -> &Self {
        self.serve(path, response("200 OK", "text/html", html))
    }

    pub fn json(&self, path: &str, value: &Value) -> &Self {
        self.serve(path, response("200 OK", "application/json", &value.to_string()))
    }

    pub fn redirect(&self, path: &str, url: &str) -> &Self {
        self.serve(path, response(&format!("302 Found\r\nLocation: {url}"), "text/plain", ""))
    }

    /// The path and query of each request so far.
    pub fn visits(&self) -> Vec<String> {
        self.state.lock().unwrap().visits.clone()
    }

    fn serve(&self, path: &str, answer: String) -> &Self {
        self.state.lock().unwrap().answers.insert(path.to_owned(), answer);
        self
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    let mut state = state.lock().unwrap();
    state.visits.push(target.to_owned());
    let found = state.answers.get(target.split('?').next().unwrap()).cloned();
    let answer = found.unwrap_or_else(|| response("404 Not Found", "text/plain", ""));
    let _ = stream.write_all(answer.as_bytes());
}

fn response(status: &str, kind: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
    )
}
