//! A TCP relay on loopback, which stands for a long path to a server.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// How long the path takes in each direction. It may change meanwhile.
pub type OneWay = Arc<Mutex<Duration>>;

/// A port that leads to `port`. The relay ends each connection, so TCP does not see the delay.
pub fn port_to(port: u16, one_way: OneWay) -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let own = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)) else { return };
            pass_on(near.try_clone().unwrap(), far.try_clone().unwrap(), Arc::clone(&one_way));
            pass_on(far, near, Arc::clone(&one_way));
        }
    });
    own
}

fn pass_on(mut from: TcpStream, mut to: TcpStream, one_way: OneWay) {
    to.set_nodelay(true).unwrap();
    let (delayed, pieces) = mpsc::channel();
    thread::spawn(move || {
        let mut piece = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut piece) {
            let due = Instant::now() + *one_way.lock().unwrap();
            let _ = delayed.send((due, piece[..count].to_vec()));
        }
    });
    thread::spawn(move || {
        for (due, piece) in pieces {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let _ = to.write_all(&piece);
        }
        let _ = to.shutdown(Shutdown::Write);
    });
}
