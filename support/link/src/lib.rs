//! The two carriers of a link. Its QUIC datagrams travel over UDP where that works, and in a
//! WebSocket where it does not. `docs/protocol.md` describes both.

mod dial;
pub mod messages;
mod steer;
mod udp;
mod websocket;

pub use dial::{Failure, Start, connect, discover};
pub use steer::Link;
