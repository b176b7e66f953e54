//! HTTP and WebSockets for the chat services, with a thread for each connection.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role};
use tokio_tungstenite::tungstenite::{Error, Message, WebSocket};
use url::Url;

use super::{Kind, Shared};

const POLL: Duration = Duration::from_millis(10);

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    pub url: Url,
    /// With names in lower case.
    pub headers: HashMap<String, String>,
    /// Its JSON, or a form's fields. A file is an object with its `filename`, `type` and `base64`.
    pub body: Value,
    pub raw: String,
    pub bytes: Vec<u8>,
}

pub(super) struct Reply {
    status: u16,
    body: Arc<[u8]>,
}

pub(super) struct Socket<'a> {
    stream: WebSocket<TcpStream>,
    shared: &'a Shared,
    generation: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn path(&self) -> Vec<&str> {
        self.url.path_segments().unwrap().collect()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    pub(crate) fn read(reader: &mut impl BufRead) -> Option<Self> {
        let head: Vec<_> =
            reader.lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let mut first = head.first()?.split(' ');
        let (method, url) =
            (first.next()?.to_owned(), format!("http://service{}", first.next()?).parse().ok()?);
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> =
            headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut raw = vec![0; headers.get("content-length").map_or(Ok(0), |it| it.parse()).ok()?];
        reader.read_exact(&mut raw).ok()?;
        let kind = headers.get("content-type").map_or("", String::as_str);
        let body = match kind.strip_prefix("multipart/form-data; boundary=") {
            Some(boundary) => form(&raw, boundary)?,
            None if kind.starts_with("application/json") => {
                serde_json::from_slice(&raw).unwrap_or_default()
            }
            None => Value::Null,
        };
        Some(Self {
            method,
            url,
            headers,
            body,
            raw: String::from_utf8_lossy(&raw).into_owned(),
            bytes: raw,
        })
    }
}

fn form(raw: &[u8], boundary: &str) -> Option<Value> {
    // One character for each byte, so that a file comes through whole.
    let (all, mut fields) = (raw.iter().map(|it| char::from(*it)).collect::<String>(), json!({}));
    let bytes = |text: &str| text.chars().map(|it| it as u8).collect::<Vec<_>>();
    for part in all.split(&format!("--{boundary}")).filter(|it| it.starts_with("\r\n")) {
        let (head, content) = part.strip_suffix("\r\n")?.split_once("\r\n\r\n")?;
        let (head, content) = (String::from_utf8(bytes(head)).ok()?, bytes(content));
        let after = |start, end| Some(head.split_once(start)?.1.split(end).next()?.to_owned());
        fields[after(" name=\"", '"')?] = match after("filename=\"", '"') {
            Some(name) => {
                json!({"filename": name, "type": after("Content-Type: ", '\r').or(after("content-type: ", '\r'))?, "base64": BASE64_STANDARD.encode(content)})
            }
            None => json!(String::from_utf8(content).ok()?),
        };
    }
    Some(fields)
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, body: body.to_string().into_bytes().into() }
    }

    pub fn file(body: Arc<[u8]>) -> Self {
        Self { status: 200, body }
    }
}

impl Socket<'_> {
    pub fn send(&mut self, message: Value) -> Option<()> {
        self.stream.send(Message::text(message.to_string())).ok()
    }

    /// Null if nothing has come for a moment, and `None` once the connection is over.
    pub fn poll(&mut self) -> Option<Value> {
        let heard = match self.stream.read() {
            Ok(Message::Text(text)) => serde_json::from_str(&text).ok()?,
            Ok(_) => Value::Null,
            Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Value::Null,
            Err(_) => return None,
        };
        (self.shared.lock().sockets == self.generation).then_some(heard)
    }

    pub fn close(&mut self, code: u16) -> Option<()> {
        self.stream.close(Some(CloseFrame { code: code.into(), reason: "".into() })).ok()?;
        None
    }
}

pub(super) fn serve(kind: Kind, shared: &Shared, mut stream: TcpStream) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    loop {
        let request = Request::read(reader.by_ref())?;
        shared.lock().requests.push(request.clone());
        let (is_down, generation) = Some(shared.lock()).map(|it| (it.is_down, it.sockets))?;
        let reply = match request.headers.get("sec-websocket-key") {
            _ if is_down => Reply { status: 502, body: Arc::from(*b"<html>Bad Gateway</html>") },
            _ if kind == Kind::Sink => {
                shared.take(
                    &json!(request.url.path()),
                    request.raw.clone(),
                    Vec::new(),
                    &request.body,
                );
                Reply::json(200, json!({}))
            }
            Some(key) => {
                let accept = derive_accept_key(key.as_bytes());
                let upgrade = "HTTP/1.1 101 \r\nconnection: upgrade\r\nupgrade: websocket";
                stream
                    .write_all(
                        format!("{upgrade}\r\nsec-websocket-accept: {accept}\r\n\r\n").as_bytes(),
                    )
                    .ok()?;
                stream.set_read_timeout(Some(POLL)).ok()?;
                let stream = WebSocket::from_raw_socket(stream, Role::Server, None);
                return kind.protocol().converse(
                    shared,
                    &request,
                    &mut Socket { stream, shared, generation },
                );
            }
            None => kind.protocol().answer(shared, &request).unwrap_or_else(|rule| {
                shared.lock().refusals.push(format!("{}: {rule}", request.url.path()));
                Reply::json(400, json!({"message": rule}))
            }),
        };
        shared.changed.notify_all();
        let wait = if reply.status == 429 { "retry-after: 1\r\n" } else { "" };
        let head = format!(
            "HTTP/1.1 {} \r\n{wait}content-length: {}\r\n\r\n",
            reply.status,
            reply.body.len()
        );
        stream.write_all(&[head.as_bytes(), &reply.body].concat()).ok()?;
    }
}
