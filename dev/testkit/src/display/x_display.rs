//! An X display number that no other test uses, and the cookie that guards it.

use std::fs::{self, File};
use std::io::Read;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};

use x11rb::reexports::x11rb_protocol::parse_display::ConnectAddress;
use x11rb::rust_connection::{DefaultStream, RustConnection};

use super::variable;

const COOKIE_KIND: &[u8] = b"MIT-MAGIC-COOKIE-1";
const ANY_HOST: [u8; 2] = [0xff, 0xff];

pub(super) struct XDisplay {
    number: u16,
    cookie: [u8; 16],
    authority: PathBuf,
    /// An abstract socket is exclusive across processes and users, and never outlives its holder.
    _claim: UnixDatagram,
}

impl XDisplay {
    pub(super) fn reserve(folder: &Path) -> Self {
        // Real sessions, ssh and xvfb-run all count up from lower numbers.
        let (number, claim) = (700..2000).find_map(claim).expect("a free X display number");

        let mut cookie = [0; 16];
        File::open("/dev/urandom").unwrap().read_exact(&mut cookie).unwrap();
        let mut entry = ANY_HOST.to_vec();
        for field in [b"", number.to_string().as_bytes(), COOKIE_KIND, &cookie] {
            entry.extend(u16::try_from(field.len()).unwrap().to_be_bytes());
            entry.extend(field);
        }
        let authority = folder.join("Xauthority");
        fs::write(&authority, entry).unwrap();

        Self { number, cookie, authority, _claim: claim }
    }

    pub(super) fn env(&self) -> Vec<(String, String)> {
        vec![variable("DISPLAY", self.name()), variable("XAUTHORITY", self.authority.display())]
    }

    pub(super) fn server_args(&self) -> [String; 6] {
        let authority = self.authority.to_str().unwrap();
        [&self.name(), "-auth", authority, "-nolisten", "tcp", "-noreset"].map(str::to_owned)
    }

    pub(super) fn connect(&self) -> Option<RustConnection> {
        // This tries the abstract socket too, which is all there is if the server may not create
        // the folder for socket files.
        let (stream, _) =
            DefaultStream::connect(&ConnectAddress::Socket(socket_path(self.number))).ok()?;
        let (kind, cookie) = (COOKIE_KIND.to_vec(), self.cookie.to_vec());
        RustConnection::connect_to_stream_with_auth_info(stream, 0, kind, cookie).ok()
    }

    fn name(&self) -> String {
        format!(":{}", self.number)
    }
}

fn claim(number: u16) -> Option<(u16, UnixDatagram)> {
    let name = SocketAddr::from_abstract_name(format!("hexis-testkit-display-{number}")).unwrap();
    let claim = UnixDatagram::bind_addr(&name).ok()?;
    let lock = PathBuf::from(format!("/tmp/.X{number}-lock"));
    (!lock.exists() && !Path::new(&socket_path(number)).exists()).then_some((number, claim))
}

fn socket_path(number: u16) -> String {
    format!("/tmp/.X11-unix/X{number}")
}
