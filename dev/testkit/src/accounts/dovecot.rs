//! Dovecot, for IMAP and for submission, with aiosmtpd as the server that it delivers to.

use std::fs::{self, File};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::Value;
use tempfile::TempDir;

use super::{ADDRESS, Internet, PASSWORD};
use crate::packages;
use crate::server::{self, Server};
use crate::world::{own_address, quote};

const SINK_PORT: u16 = 10025;
const SETTINGS: &str = r#"
base_dir = FOLDER/run
state_dir = FOLDER/run
log_path = /dev/stderr
listen = HOST
hostname = example.test
protocols = imap submission
default_internal_user = USER
default_login_user = USER
default_internal_group = GROUP
first_valid_uid = 1
ssl_cert = <FOLDER/server.pem
ssl_key = <FOLDER/server.key
auth_mechanisms = plain login xoauth2
auth_failure_delay = 0
disable_plaintext_auth = no
mail_location = maildir:FOLDER/mail:LAYOUT=fs
submission_relay_host = HOST
submission_relay_port = 10025
passdb {
  driver = passwd-file
  args = FOLDER/users
}
userdb {
  driver = static
  args = uid=USER gid=GROUP home=FOLDER
}
namespace inbox {
  inbox = yes
  separator = /
  mailbox Papierkorb {
    special_use = \Trash
    auto = create
  }
  mailbox Gesendet {
    special_use = \Sent
    auto = create
  }
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = 10143
  }
  inet_listener imaps {
    port = 10993
  }
}
service submission-login {
  chroot =
  inet_listener submission {
    port = 10587
  }
  inet_listener submissions {
    port = 10465
    ssl = yes
  }
}
"#;

pub struct Dovecot {
    _servers: [Server; 2],
    folder: TempDir,
    host: IpAddr,
    count: AtomicU64,
}

/// A mail that has left.
#[derive(Debug)]
pub struct Delivered {
    /// The envelope's recipients.
    pub to: Vec<String>,
    pub mail: String,
}

impl Dovecot {
    /// It is `imap.example.test` and `smtp.example.test` there.
    pub fn start(internet: &Internet) -> Self {
        Self::with(internet, "")
    }

    /// With more of its settings.
    pub fn with(internet: &Internet, more: &str) -> Self {
        let (folder, host) = (server::folder("hexis-dovecot-"), IpAddr::from(own_address()));
        let path = folder.path();
        for name in ["server.pem", "server.key"] {
            fs::copy(internet.authority.file(name), path.join(name)).unwrap();
        }
        let mut id = server::command("sh");
        id.args(["-c", "id -un; id -gn"]);
        server::drop_root(&mut id, path);
        let names = String::from_utf8(id.output().unwrap().stdout).unwrap();
        let (user, group) = names.trim().split_once('\n').unwrap();
        let settings = SETTINGS
            .replace("USER", user)
            .replace("GROUP", group)
            .replace("HOST", &host.to_string());
        fs::write(
            path.join("dovecot.conf"),
            settings.replace("FOLDER", path.to_str().unwrap()) + more,
        )
        .unwrap();
        fs::write(path.join("users"), "").unwrap();
        let mut dovecot = server::command("/usr/sbin/dovecot");
        server::drop_root(dovecot.args(["-F", "-c", "dovecot.conf"]), path);
        let mut sink = server::command(packages::pip(&["aiosmtpd==1.4.6"]).join("bin/python"));
        sink.args(["-c", include_str!("sink.py"), &host.to_string(), &SINK_PORT.to_string()]);
        let mut servers = [Server::spawn(dovecot, path), Server::spawn(sink, path)];
        for (server, port) in servers.iter_mut().zip([10465, SINK_PORT]) {
            server.wait_until("a mail server", || TcpStream::connect((host, port)).ok());
        }
        let started = Self { _servers: servers, folder, host, count: 0.into() };
        started.set_user(ADDRESS, PASSWORD);
        started.stand_for(internet, "imap.example.test", "smtp.example.test");
        started
    }

    pub fn stand_for(&self, internet: &Internet, imap: &str, smtp: &str) {
        for (host, port) in [(imap, 143), (imap, 993), (smtp, 587), (smtp, 465)] {
            internet.route(&format!("{host}:{port}"), self.at(port));
        }
    }

    /// Where it has what others have on `port`.
    pub fn at(&self, port: u16) -> SocketAddr {
        (self.host, 10_000 + port).into()
    }

    /// The command that adds it with no proxy and no TLS.
    pub fn add_directly(&self) -> String {
        let (imap, smtp, password) = (self.at(143), self.at(587), quote(PASSWORD));
        format!(
            "accounts add mail {ADDRESS} --imap imap://{imap} --smtp smtp://{smtp} --password {password}"
        )
    }

    /// Its one user. A token serves as a password does.
    pub fn set_user(&self, address: &str, password: &str) {
        // Dovecot notices a change only by the file's size or the second of its writing, so it grows.
        let path = self.folder.path().join("users");
        let padding = "#".repeat(fs::read(&path).map_or(0, |earlier| earlier.len()));
        fs::write(path, format!("{address}:{{PLAIN}}{password}\n#{padding}\n")).unwrap();
    }

    /// Each mail arrives a second after the one before. `folder` is as IMAP writes it.
    pub fn receive(&self, folder: &str, mail: impl AsRef<[u8]>) {
        let (place, owner) = (self.maildir(folder), fs::metadata(self.folder.path()).unwrap());
        if !place.join("cur").exists() {
            for path in [
                self.maildir("INBOX"),
                place.clone(),
                place.join("new"),
                place.join("tmp"),
                place.join("cur"),
            ] {
                fs::create_dir_all(&path).unwrap();
                chown(path, Some(owner.uid()), Some(owner.gid())).unwrap();
            }
        }
        let number = self.count.fetch_add(1, Ordering::SeqCst);
        let draft = place.join(format!("tmp/{}.test", 1_700_000_000 + number));
        fs::write(&draft, mail).unwrap();
        let arrived = SystemTime::now() - Duration::from_secs(86_400) + Duration::from_secs(number);
        File::options().write(true).open(&draft).unwrap().set_modified(arrived).unwrap();
        fs::rename(&draft, place.join("new").join(draft.file_name().unwrap())).unwrap();
    }

    /// Each mail in a folder, after its flags as a maildir has them.
    pub fn stored(&self, folder: &str) -> Vec<(String, String)> {
        let places = ["new", "cur"]
            .map(|it| fs::read_dir(self.maildir(folder).join(it)).into_iter().flatten());
        let mut files: Vec<_> = places.into_iter().flatten().map(|it| it.unwrap().path()).collect();
        files.sort_by_key(|it| it.file_name().map(ToOwned::to_owned));
        let read = |path: &PathBuf| {
            let flags = path.to_str().unwrap().split_once(":2,").map_or("", |it| it.1).to_owned();
            (flags, String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned())
        };
        files.iter().map(read).collect()
    }

    pub fn delivered(&self) -> Vec<Delivered> {
        let mut files: Vec<_> = fs::read_dir(self.folder.path().join("delivered"))
            .unwrap()
            .map(|it| it.unwrap().path())
            .collect();
        files.retain(|it| it.extension().is_some());
        files.sort();
        let read = |path| {
            let mut it: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
            Delivered {
                to: serde_json::from_value(it["to"].take()).unwrap(),
                mail: it["mail"].as_str().unwrap().into(),
            }
        };
        files.iter().map(read).collect()
    }

    fn maildir(&self, folder: &str) -> PathBuf {
        self.folder.path().join("mail").join(if folder == "INBOX" { "" } else { folder })
    }
}
