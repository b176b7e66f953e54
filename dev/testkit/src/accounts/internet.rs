//! A proxy on loopback that is all the network that a machine has. It knows only the names that a test
//! gives it, so a program uses its real addresses and reaches nothing else.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

use super::Authority;
use crate::chat::Request;
use crate::world::Machine;

type Handler = Arc<dyn Fn(&Request) -> Answer + Send + Sync>;

pub struct Internet {
    pub authority: Authority,
    address: SocketAddr,
    state: Arc<State>,
}

struct State {
    tls: Arc<ServerConfig>,
    routes: Mutex<HashMap<String, Route>>,
    open: AtomicUsize,
}

#[derive(Clone)]
enum Route {
    To(SocketAddr),
    Https(Handler),
}

pub struct Answer {
    pub status: u16,
    /// Whole lines.
    pub headers: String,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn json(status: u16, body: Value) -> Self {
        Self::text(status, &body.to_string()).with("content-type", "application/json")
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self { status, headers: String::new(), body: body.into() }
    }

    pub fn with(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }
}

impl Internet {
    pub fn start() -> Self {
        let (listener, authority) = (TcpListener::bind("127.0.0.1:0").unwrap(), Authority::fresh());
        let state =
            Arc::new(State { tls: authority.server(), routes: Mutex::default(), open: 0.into() });
        let internet =
            Self { authority, address: listener.local_addr().unwrap(), state: state.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || {
                    state.open.fetch_add(1, Ordering::SeqCst);
                    tunnel(&state, stream);
                    state.open.fetch_sub(1, Ordering::SeqCst);
                });
            }
        });
        internet
    }

    pub fn variables(&self) -> [(String, String); 2] {
        let certificates = self.authority.file("ca.pem").display().to_string();
        [
            ("HTTPS_PROXY".into(), format!("http://{}", self.address)),
            ("SSL_CERT_FILE".into(), certificates),
        ]
    }

    /// One that goes through the proxy, and trusts its authority.
    pub fn machine(&self) -> Machine {
        let mut machine = Machine::fresh();
        machine.set_env(self.variables());
        machine
    }

    /// `name` has its port.
    pub fn route(&self, name: &str, to: SocketAddr) {
        self.state.routes.lock().unwrap().insert(name.to_owned(), Route::To(to));
    }

    pub fn serve(&self, host: &str, handler: impl Fn(&Request) -> Answer + Send + Sync + 'static) {
        self.state
            .routes
            .lock()
            .unwrap()
            .insert(format!("{host}:443"), Route::Https(Arc::new(handler)));
    }

    pub fn open_connections(&self) -> usize {
        self.state.open.load(Ordering::SeqCst)
    }
}

fn tunnel(state: &State, mut client: TcpStream) -> Option<()> {
    client.set_nodelay(true).ok()?;
    let head =
        BufReader::new(&client).lines().map_while(Result::ok).take_while(|it| !it.is_empty());
    let name =
        Vec::from_iter(head).first()?.strip_prefix("CONNECT ")?.split(' ').next()?.to_owned();
    let route = state.routes.lock().unwrap().get(&name).cloned();
    let status = if route.is_some() { "200 OK" } else { "502 Bad Gateway" };
    client.write_all(format!("HTTP/1.1 {status}\r\n\r\n").as_bytes()).ok()?;
    match route? {
        Route::To(address) => {
            let server = TcpStream::connect(address).ok()?;
            server.set_nodelay(true).ok()?;
            let pass = |mut from: &TcpStream, mut to: &TcpStream| {
                let _ = io::copy(&mut from, &mut to);
                let _ = to.shutdown(Shutdown::Both);
            };
            thread::scope(|scope| {
                scope.spawn(|| pass(&client, &server));
                pass(&server, &client);
            });
            Some(())
        }
        Route::Https(handler) => {
            let mut stream = BufReader::new(StreamOwned::new(
                ServerConnection::new(state.tls.clone()).ok()?,
                client,
            ));
            loop {
                let Answer { status, headers, body } = handler(&Request::read(&mut stream)?);
                let head = format!(
                    "HTTP/1.1 {status} \r\n{headers}content-length: {}\r\n\r\n",
                    body.len()
                );
                stream.get_mut().write_all(&[head.as_bytes(), &body].concat()).ok()?;
            }
        }
    }
}
