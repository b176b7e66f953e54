//! A UDP relay on loopback, which stands for the network between a node and its gateway.

use std::collections::HashMap;
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use super::own_address;

/// How soon a thread notices that the relay was dropped.
const WAKE: Duration = Duration::from_millis(200);

pub struct Relay {
    address: SocketAddr,
    state: Arc<State>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    ToGateway,
    ToNode,
}

#[derive(Default)]
struct State {
    cut: [AtomicBool; 2],
    /// Counts the changes of source address. What comes back to an earlier one is lost.
    epoch: AtomicUsize,
}

impl Relay {
    pub fn to(gateway: SocketAddr) -> Self {
        Self::at((own_address(), 0).into(), gateway)
    }

    pub fn at(address: SocketAddr, gateway: SocketAddr) -> Self {
        let (front, state) = (bind(address), Arc::new(State::default()));
        let (address, weak) = (front.local_addr().unwrap(), Arc::downgrade(&state));
        thread::spawn(move || {
            let mut backs = HashMap::new();
            receive(&front, &weak, Direction::ToGateway, |node, datagram, epoch| {
                let open = || open_back(front.try_clone().unwrap(), node, weak.clone(), epoch);
                let _ = backs.entry((node, epoch)).or_insert_with(open).send_to(datagram, gateway);
            });
        });
        Self { address, state }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Drops every datagram, silently, as a firewall or a sleeping laptop does.
    pub fn cut(&self) {
        self.state.cut.iter().for_each(|cut| cut.store(true, SeqCst));
    }

    pub fn cut_only(&self, direction: Direction) {
        self.state.cut[direction as usize].store(true, SeqCst);
    }

    pub fn mend(&self) {
        self.state.cut.iter().for_each(|cut| cut.store(false, SeqCst));
    }

    /// From now on, the gateway sees the node at another address.
    pub fn change_source(&self) {
        self.state.epoch.fetch_add(1, SeqCst);
    }
}

fn open_back(front: UdpSocket, node: SocketAddr, state: Weak<State>, epoch: usize) -> UdpSocket {
    let back = bind((own_address(), 0).into());
    let sender = back.try_clone().unwrap();
    thread::spawn(move || {
        receive(&back, &state, Direction::ToNode, |_, datagram, now| {
            if now == epoch {
                let _ = front.send_to(datagram, node);
            }
        });
    });
    sender
}

/// Hands on each datagram that is not cut, with its sender and the epoch, while the relay lives.
fn receive(
    socket: &UdpSocket,
    state: &Weak<State>,
    direction: Direction,
    mut pass: impl FnMut(SocketAddr, &[u8], usize),
) {
    let mut buffer = vec![0; 65536];
    loop {
        let received = socket.recv_from(&mut buffer);
        let Some(state) = state.upgrade() else { return };
        if let (Ok((length, from)), false) = (received, state.cut[direction as usize].load(SeqCst))
        {
            pass(from, &buffer[..length], state.epoch.load(SeqCst));
        }
    }
}

fn bind(address: SocketAddr) -> UdpSocket {
    let socket = UdpSocket::bind(address).unwrap();
    socket.set_read_timeout(Some(WAKE)).unwrap();
    socket
}
