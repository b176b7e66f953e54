//! A scripted HTTP server on loopback.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

pub struct Server {
    pub address: SocketAddr,
    requests: watch::Receiver<Vec<String>>,
}

impl Server {
    /// Sends `reply` to every request, and leaves it to the client to close the connection.
    pub async fn new(reply: Vec<u8>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let (log, requests) = watch::channel(Vec::new());
        let reply = Arc::new(reply);
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let mut stream = BufReader::new(stream);
                let request = read_request(&mut stream).await;
                log.send_modify(|log| log.push(request));
                let reply = reply.clone();
                tokio::spawn(async move {
                    let _ = stream.write_all(&reply).await;
                    let _ = stream.read_u8().await;
                });
            }
        });
        Self { address, requests }
    }

    pub async fn of(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        Self::new(reply(200, &format!("Content-Type: {content_type}"), body)).await
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.borrow().clone()
    }

    pub async fn asked(&self) {
        self.requests.clone().wait_for(|requests| !requests.is_empty()).await.unwrap();
    }
}

pub fn reply(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = body.as_ref().len();
    let head = format!("HTTP/1.1 {status} \r\n{headers}\r\nContent-Length: {length}\r\n\r\n");
    [head.as_bytes(), body.as_ref()].concat()
}

async fn read_request(stream: &mut BufReader<TcpStream>) -> String {
    let mut request = String::new();
    while stream.read_line(&mut request).await.unwrap() > "\r\n".len() {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
    let length = length.map_or(0, |length| length.parse().unwrap());
    stream.take(length).read_to_string(&mut request).await.unwrap();
    request
}
