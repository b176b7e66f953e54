//! A UDP relay on loopback, which stands for the network between a node and its gateway.

use std::collections::{BTreeMap, HashMap};
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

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

/// What the path does to each datagram, in both directions.
#[derive(Clone, Copy, Default)]
pub struct Weather {
    pub loss: f64,
    pub duplication: f64,
    pub delay: Duration,
    /// A further delay of up to this much, which reorders.
    pub jitter: Duration,
    /// Larger ones vanish without a word.
    pub largest: Option<usize>,
}

type Parcel = (Instant, Arc<UdpSocket>, SocketAddr, Vec<u8>);

struct State {
    weather: Mutex<(Weather, StdRng)>,
    delayed: mpsc::Sender<Parcel>,
    cut: [AtomicBool; 2],
    /// Counts the changes of source address. What comes back to an earlier one is lost.
    epoch: AtomicUsize,
}

impl Relay {
    pub fn to(gateway: SocketAddr) -> Self {
        Self::at((own_address(), 0).into(), gateway)
    }

    pub fn at(address: SocketAddr, gateway: SocketAddr) -> Self {
        let (delayed, parcels) = mpsc::channel();
        thread::spawn(move || deliver(&parcels));
        let weather = Mutex::new((Weather::default(), StdRng::seed_from_u64(0)));
        let state = Arc::new(State { weather, delayed, cut: Default::default(), epoch: 0.into() });
        let front = bind(address);
        let (address, weak) = (front.local_addr().unwrap(), Arc::downgrade(&state));
        thread::spawn(move || {
            let mut backs = HashMap::new();
            receive(&front, &weak, Direction::ToGateway, |state, node, datagram| {
                let epoch = state.epoch.load(SeqCst);
                let open = || open_back(Arc::clone(&front), node, weak.clone(), epoch);
                state.send(backs.entry((node, epoch)).or_insert_with(open), gateway, datagram);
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

    pub fn set_weather(&self, weather: Weather, seed: u64) {
        *self.state.weather.lock().unwrap() = (weather, StdRng::seed_from_u64(seed));
    }

    /// From now on, the gateway sees the node at another address.
    pub fn change_source(&self) {
        self.state.epoch.fetch_add(1, SeqCst);
    }
}

impl State {
    fn send(&self, socket: &Arc<UdpSocket>, to: SocketAddr, datagram: &[u8]) {
        let (weather, random) = &mut *self.weather.lock().unwrap();
        if weather.largest.is_some_and(|most| datagram.len() > most)
            || random.random_bool(weather.loss)
        {
            return;
        }
        for _ in 0..=usize::from(random.random_bool(weather.duplication)) {
            let delay = weather.delay + weather.jitter.mul_f64(random.random());
            if delay.is_zero() {
                let _ = socket.send_to(datagram, to);
            } else {
                let _ = self.delayed.send((
                    Instant::now() + delay,
                    Arc::clone(socket),
                    to,
                    datagram.into(),
                ));
            }
        }
    }
}

/// Sends each parcel at its time.
fn deliver(parcels: &mpsc::Receiver<Parcel>) {
    let mut waiting = BTreeMap::<(Instant, u64), _>::new();
    for serial in 0.. {
        let due = waiting.first_key_value().map(|((at, _), _)| at.duration_since(Instant::now()));
        match parcels.recv_timeout(due.unwrap_or(WAKE)) {
            Ok((at, socket, to, bytes)) => drop(waiting.insert((at, serial), (socket, to, bytes))),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        while let Some(next) = waiting.first_entry().filter(|it| it.key().0 <= Instant::now()) {
            let (socket, to, bytes) = next.remove();
            let _ = socket.send_to(&bytes, to);
        }
    }
}

fn open_back(
    front: Arc<UdpSocket>,
    node: SocketAddr,
    state: Weak<State>,
    epoch: usize,
) -> Arc<UdpSocket> {
    let back = bind((own_address(), 0).into());
    let sender = Arc::clone(&back);
    thread::spawn(move || {
        receive(&back, &state, Direction::ToNode, |state, _, datagram| {
            if state.epoch.load(SeqCst) == epoch {
                state.send(&front, node, datagram);
            }
        });
    });
    sender
}

/// Hands on each datagram that is not cut, with its sender, while the relay lives.
fn receive(
    socket: &UdpSocket,
    state: &Weak<State>,
    direction: Direction,
    mut pass: impl FnMut(&State, SocketAddr, &[u8]),
) {
    let mut buffer = vec![0; 65536];
    loop {
        let received = socket.recv_from(&mut buffer);
        let Some(state) = state.upgrade() else { return };
        if let (Ok((length, from)), false) = (received, state.cut[direction as usize].load(SeqCst))
        {
            pass(&state, from, &buffer[..length]);
        }
    }
}

fn bind(address: SocketAddr) -> Arc<UdpSocket> {
    let socket = UdpSocket::bind(address).unwrap();
    // Or a burst would be lost here, whatever the weather.
    let _ = rustix::net::sockopt::set_socket_recv_buffer_size(&socket, 4 << 20);
    socket.set_read_timeout(Some(WAKE)).unwrap();
    Arc::new(socket)
}
