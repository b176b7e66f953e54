//! Gateways that share a PostgreSQL database: who is there, what they tell each other, and who
//! takes over from one that has gone.
//!
//! A gateway is there for as long as its listening session is, which carries its id as its name.

use std::fmt::Write;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_protocol::NodeId;
use jiff::Timestamp;
use sqlx::postgres::PgListener;
use sqlx::{AnyConnection, AssertSqlSafe, Executor, query, query_scalar};

use crate::database::patiently;
use crate::{GatewayId, Store, StoreError};

/// In base64 and with its address, it fits a notification's 8,000 bytes.
pub const MAX_DATAGRAM: u16 = 5900;
const DECIDED: &str = "hexis_decided";
pub(crate) const NAME: &str = "hexis gateway ";
/// A frozen or unreachable gateway then counts as gone. Before PostgreSQL 14, TCP must notice.
const SILENCE: &str = "SELECT set_config(name, '15s', false) FROM pg_settings \
                       WHERE name = 'idle_session_timeout'";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Member {
    pub id: GatewayId,
    /// Whether it says that it has this gateway's key.
    pub has_key: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Signal {
    /// An operator's decision about this key has been committed.
    Decided(NodeId),
    Datagram(GatewayId, Vec<u8>),
}

/// Misses no signal until one of its calls fails. After that it is of no more use.
pub struct Listener {
    session: PgListener,
    own: GatewayId,
    key: String,
}

impl Store {
    pub fn gateway(&self) -> GatewayId {
        self.gateway
    }

    /// Joins the gateways of this database. `None` for one that cannot be shared.
    pub async fn listen(&self) -> Result<Option<Listener>, StoreError> {
        if !self.postgres {
            return Ok(None);
        }
        let (own, key) = (self.gateway, self.chain.key.public().fingerprint().short());
        let mut session =
            PgListener::connect(self.writer.connect_options().database_url.as_str()).await?;
        session.eager_reconnect(false);
        session.listen_all([DECIDED, &format!("hexis_{own}")]).await?;
        let announce = format!("{SILENCE}; SET application_name = '{NAME}{own} {key}'");
        session.execute(AssertSqlSafe(announce)).await?;
        Ok(Some(Listener { session, own, key }))
    }

    /// This machine's address as the database sees it. `None` over a Unix socket.
    pub async fn own_address(&self) -> Result<Option<IpAddr>, StoreError> {
        let sql = "SELECT COALESCE(host(inet_client_addr()), '')";
        let seen: String = patiently(query_scalar(sql).fetch_one(&self.reader)).await?;
        Ok(seen.parse().ok())
    }

    /// Sends datagrams to other gateways. Any role in the database can read and forge them.
    pub async fn post(&self, datagrams: &[(GatewayId, Vec<u8>)]) -> Result<(), StoreError> {
        let mut lines = String::new();
        for (to, bytes) in datagrams {
            let _ =
                writeln!(lines, "hexis_{to} {} {}", self.gateway, BASE64_STANDARD.encode(bytes));
        }
        let sql = "SELECT COUNT(pg_notify(split_part(line, ' ', 1), line)::text) \
                   FROM unnest(string_to_array($1, chr(10))) AS line";
        patiently(query(sql).bind(lines.trim_end()).execute(&self.writer)).await?;
        Ok(())
    }

    /// The other gateways that have jobs, approvals or a beat under way.
    pub async fn busy_gateways(&self) -> Result<Vec<GatewayId>, StoreError> {
        let sql = "SELECT gateway FROM jobs WHERE state = 'queued' \
                   UNION SELECT gateway FROM jobs WHERE state = 'running' \
                   UNION SELECT gateway FROM calls WHERE decision = 'waiting' AND deferred IS NULL \
                   UNION SELECT gateway FROM calls WHERE deferred = 'running' \
                   UNION SELECT gateway FROM calls WHERE background = 'held' \
                   UNION SELECT gateway FROM beats WHERE ending IS NULL";
        let all = query_scalar(sql).fetch_all(&self.reader).await?.into_iter().map(GatewayId);
        Ok(all.filter(|gateway| *gateway != self.gateway).collect())
    }

    /// Takes a gateway's jobs, and withdraws its approvals, since their turns ended with it.
    pub async fn succeed(&self, gone: GatewayId, now: Timestamp) -> Result<(), StoreError> {
        let mut transaction = self.exclusive().await?;
        let jobs = "UPDATE jobs SET gateway = $2 \
                    WHERE gateway = $1 AND (state = 'queued' OR state = 'running')";
        query(jobs).bind(gone.0).bind(self.gateway.0).execute(&mut *transaction).await?;
        crate::calls::withdraw(&mut transaction, gone, now).await?;
        Ok(transaction.commit().await?)
    }

    /// Has every gateway look at a key again, once the transaction commits.
    pub(crate) async fn ring(
        &self,
        database: &mut AnyConnection,
        node: NodeId,
    ) -> sqlx::Result<()> {
        if self.postgres {
            database.execute(AssertSqlSafe(format!("NOTIFY {DECIDED}, '{node}'"))).await?;
        }
        Ok(())
    }
}

impl Listener {
    /// Cancel-safe.
    pub async fn next(&mut self) -> Result<Signal, StoreError> {
        loop {
            let heard = self.session.try_recv().await?;
            let heard =
                heard.ok_or_else(|| sqlx::Error::Io(std::io::ErrorKind::NotConnected.into()))?;
            let signal = match heard.payload().split(' ').collect::<Vec<_>>()[..] {
                [node] => node.parse().ok().map(Signal::Decided),
                [_, from, bytes] => (from.parse().ok().zip(BASE64_STANDARD.decode(bytes).ok()))
                    .map(|(from, bytes)| Signal::Datagram(GatewayId(from), bytes)),
                _ => None,
            };
            if let Some(signal) = signal {
                return Ok(signal);
            }
        }
    }

    /// The other gateways. Asking also shows the database that this one is alive.
    pub async fn others(&mut self) -> Result<Vec<Member>, StoreError> {
        let sql = "SELECT application_name FROM pg_stat_activity \
                   WHERE datname = current_database() AND starts_with(application_name, $1)";
        let names: Vec<String> = query_scalar(sql).bind(NAME).fetch_all(&mut self.session).await?;
        let member = |name: &String| {
            let (id, key) = name.strip_prefix(NAME)?.split_once(' ')?;
            Some(Member { id: GatewayId(id.parse().ok()?), has_key: key == self.key })
        };
        Ok(names.iter().filter_map(member).filter(|member| member.id != self.own).collect())
    }
}
