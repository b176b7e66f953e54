//! A SOCKS5 proxy on loopback, to which every host is this machine.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Socks {
    pub address: SocketAddr,
    hosts: Arc<Mutex<Vec<String>>>,
}

impl Socks {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), hosts: Arc::default() };
        let hosts = Arc::clone(&proxy.hosts);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let hosts = Arc::clone(&hosts);
                thread::spawn(move || serve(&client, &hosts));
            }
        });
        proxy
    }

    /// The host of each connection so far.
    pub fn hosts(&self) -> Vec<String> {
        self.hosts.lock().unwrap().clone()
    }
}

/// RFC 1928, with no authentication.
fn serve(mut client: &TcpStream, hosts: &Mutex<Vec<String>>) -> io::Result<()> {
    let read = move |length: u8| {
        let (mut bytes, mut client) = (vec![0; length.into()], client);
        client.read_exact(&mut bytes).map(|()| bytes)
    };
    read(read(2)?[1])?;
    client.write_all(&[5, 0])?;
    let host = match read(4)?[3] {
        1 => Ipv4Addr::from(<[u8; 4]>::try_from(read(4)?).unwrap()).to_string(),
        _ => String::from_utf8(read(read(1)?[0])?).unwrap(),
    };
    let port = u16::from_be_bytes(read(2)?.try_into().unwrap());
    hosts.lock().unwrap().push(host);
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    let pass = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Write)
    };
    thread::scope(|scope| {
        scope.spawn(|| pass(client, &server));
        pass(&server, client)
    })
}
