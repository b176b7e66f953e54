//! The work that no job can do without, with nothing of Hexis around it.

use hexis_protocol::{Keypair, quic};
use hexis_testkit::world::{Machine, own_address};
use sqlx::{Connection, Executor, SqliteConnection};

use crate::figure::runtime;

pub fn spawn() {
    assert!(std::process::Command::new("/usr/bin/true").status().unwrap().success());
}

/// A new QUIC stream, there and back.
pub fn round_trip() -> impl FnMut() {
    let (runtime, key) = (runtime(), Keypair::generate());
    let dialled = runtime.block_on(async {
        let endpoint = quic::listen(&key, (own_address(), 0).into()).unwrap();
        let address = endpoint.local_addr().unwrap();
        tokio::spawn(async move {
            let connection = endpoint.accept().await.unwrap().await.unwrap();
            quic::widen(&connection);
            while let Ok((mut send, mut receive)) = connection.accept_bi().await {
                send.write_all(&receive.read_to_end(9).await.unwrap()).await.unwrap();
            }
        });
        quic::dial(quic::Role::Node, &key, address, key.public().fingerprint()).await.unwrap()
    });
    move || {
        let dialled = &dialled;
        runtime.block_on(async {
            let (mut send, mut receive) = dialled.connection.open_bi().await.unwrap();
            send.write_all(b"ping").await.unwrap();
            drop(send);
            assert_eq!(receive.read_to_end(9).await.unwrap(), b"ping");
        });
    }
}

/// One row into SQLite, with WAL and `synchronous=FULL`.
pub fn commit(machine: &Machine) -> impl FnMut() {
    let (runtime, url) =
        (runtime(), format!("sqlite://{}?mode=rwc", machine.path("floor.db").display()));
    let mut database = runtime.block_on(SqliteConnection::connect(&url)).unwrap();
    let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (n)";
    runtime.block_on(database.execute(setup)).unwrap();
    move || {
        runtime.block_on(sqlx::query("INSERT INTO t VALUES (1)").execute(&mut database)).unwrap();
    }
}
