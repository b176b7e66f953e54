//! Radicale, for CalDAV and CardDAV.

use std::fs;
use std::net::{SocketAddr, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::TempDir;

use super::{ADDRESS, PASSWORD};
use crate::packages;
use crate::server::{self, Server};
use crate::world::{own_address, quote};

pub struct Radicale {
    _server: Server,
    _folder: TempDir,
    address: SocketAddr,
}

impl Radicale {
    /// With the calendar `work` and the address book `people`.
    pub fn start() -> Self {
        let (folder, address) =
            (server::folder("hexis-radicale-"), SocketAddr::from((own_address(), 15232)));
        let settings = format!(
            "[server]\nhosts = {address}\n[storage]\nfilesystem_folder = data\n\
             [auth]\ntype = htpasswd\nhtpasswd_filename = users\nhtpasswd_encryption = plain\ndelay = 0\n"
        );
        fs::write(folder.path().join("config"), settings).unwrap();
        fs::write(folder.path().join("users"), format!("{ADDRESS}:{PASSWORD}\n")).unwrap();
        let mut command = server::command(packages::pip(&["radicale==3.9.4"]).join("bin/python"));
        command.args(["-m", "radicale", "--config", "config"]);
        let mut server = Server::spawn(command, folder.path());
        server.wait_until("Radicale", || TcpStream::connect(address).ok());
        let started = Self { _server: server, _folder: folder, address };
        started.add_calendar("work");
        started.make("people", "<addressbook xmlns='urn:ietf:params:xml:ns:carddav'/>");
        started
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The command that adds it as an account of that kind.
    pub fn add(&self, kind: &str) -> String {
        format!(
            "accounts add {kind} {} --user {ADDRESS} --password {}",
            self.url(),
            quote(PASSWORD)
        )
    }

    pub fn add_calendar(&self, name: &str) {
        self.make(name, "<calendar xmlns='urn:ietf:params:xml:ns:caldav'/>");
    }

    /// Stores some `VEVENT`s, as another program would.
    pub fn put_event(&self, path: &str, events: &str) {
        self.send(
            "PUT",
            path,
            &format!(
                "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{}\nEND:VCALENDAR\n",
                events.trim()
            ),
        );
    }

    /// What is at a path below the user's, with its lines unfolded.
    pub fn get(&self, path: &str) -> String {
        self.send("GET", path, "").replace("\r\n ", "")
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: &str) -> String {
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .allow_non_standard_methods(true)
            .build()
            .new_agent();
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}/{ADDRESS}/{path}", self.url()))
            .header(
                "authorization",
                format!("Basic {}", BASE64_STANDARD.encode(format!("{ADDRESS}:{PASSWORD}"))),
            );
        agent.run(request.body(body).unwrap()).unwrap().body_mut().read_to_string().unwrap()
    }

    fn make(&self, name: &str, kind: &str) {
        let properties = format!(
            "<resourcetype><collection/>{kind}</resourcetype><displayname>{name}</displayname>"
        );
        self.send(
            "MKCOL",
            &format!("{name}/"),
            &format!("<mkcol xmlns='DAV:'><set><prop>{properties}</prop></set></mkcol>"),
        );
    }
}
