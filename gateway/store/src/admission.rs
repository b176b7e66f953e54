//! What becomes of a key that connects, and of the capabilities that it offers.

use hexis_audit::Event;
use hexis_contract::PairingKind;
use hexis_policy::pairing::{self, MAX_PENDING_PER_NODE, Room};
use hexis_protocol::message::Welcome;
use hexis_protocol::{Capabilities, NodeId, NodeName, PublicKey, Secret};
use jiff::Timestamp;
use sqlx::AnyConnection;

use crate::nodes::{self, Contact, Newcomer};
use crate::pairings::{self, Pairing};
use crate::{Store, StoreError, invites, operators};

/// A key that proved itself, with what it said in its hello.
#[derive(Debug, Clone)]
pub struct Applicant {
    pub key: PublicKey,
    pub name: NodeName,
    pub capabilities: Capabilities,
    pub contact: Contact,
    pub invite: Option<Secret>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Admission {
    Paired,
    Waiting(Box<Pairing>),
    /// Too many other keys wait. Trying later may work.
    Full,
    /// With a reason for the node's owner.
    Rejected(String),
    /// With the operator's reason, which may be empty.
    Revoked(String),
}

impl Applicant {
    pub fn id(&self) -> NodeId {
        self.key.fingerprint()
    }

    fn newcomer<'a>(&'a self, public_key: &'a str, name: &'a NodeName) -> Newcomer<'a> {
        Newcomer { id: self.id(), public_key, name, contact: &self.contact }
    }
}

impl Store {
    /// Decides where a key stands. Asked again, it gives the same request and the same code.
    pub async fn admit(
        &self,
        applicant: &Applicant,
        is_connected: &(dyn Fn(NodeId) -> bool + Sync),
        now: Timestamp,
    ) -> Result<Admission, StoreError> {
        // A paired node comes back without a write, so also while the disk is full.
        let known = nodes::get(&self.reader, applicant.id()).await?;
        match (known.map(|node| node.revocation), &applicant.invite) {
            (Some(Some(revoked)), _) => {
                return Ok(Admission::Revoked(revoked.reason.unwrap_or_default()));
            }
            (Some(None), None) => return Ok(Admission::Paired),
            // The first hello spent the invite, and its answer may have been lost.
            (Some(None), Some(secret))
                if invites::check(&self.reader, secret, now).await?.is_err() =>
            {
                return Ok(Admission::Paired);
            }
            _ => {}
        }
        let _turn = self.strangers.lock().await;
        let mut transaction = self.exclusive().await?;
        if operators::get(&mut *transaction, applicant.id()).await?.is_some() {
            return Ok(Admission::Rejected("an operator's key is never a node's".to_owned()));
        }
        let known = nodes::get(&mut *transaction, applicant.id()).await?;
        let name = known.as_ref().map_or(&applicant.name, |node| &node.name).clone();
        let admission = match (known.map(|node| node.revocation), &applicant.invite) {
            (Some(Some(revocation)), _) => {
                Admission::Revoked(revocation.reason.unwrap_or_default())
            }
            (Some(None), None) => Admission::Paired,
            (None, None) => wait(&mut transaction, applicant, is_connected, now).await?,
            (known, Some(secret)) => {
                match invites::redeem(&mut transaction, secret, applicant.id(), now).await? {
                    Ok((capabilities, by)) => {
                        let key = applicant.key.to_hex();
                        let node = applicant.newcomer(&key, &applicant.name);
                        match nodes::approve(&mut transaction, node, &capabilities, now).await {
                            // Without a commit, the invite stays unused.
                            Err(StoreError::NameTaken(name)) => return Ok(name_taken(&name)),
                            approved => approved?,
                        }
                        for request in
                            pairings::open_for(&mut *transaction, applicant.id(), now).await?
                        {
                            if request.kind == PairingKind::Node
                                || request.capabilities.is_subset(&capabilities)
                            {
                                pairings::evict(&mut transaction, &request).await?;
                            }
                        }
                        let event = Event::Pairing {
                            node_id: applicant.id(),
                            node: name,
                            decision: "invited".to_owned(),
                            capabilities,
                            note: None,
                        };
                        transaction.log_by(event, by, now).await?;
                        Admission::Paired
                    }
                    Err(_) if known.is_some() => Admission::Paired,
                    Err(fault) => Admission::Rejected(format!(
                        "the invite {fault}. Get a new one with `hexis node invite` on the gateway."
                    )),
                }
            }
        };
        transaction.commit().await?;
        Ok(admission)
    }

    /// Files a request for each offered capability that has had no decision, and says where the
    /// paired node stands.
    pub async fn welcome(
        &self,
        applicant: &Applicant,
        offered: &Capabilities,
        now: Timestamp,
    ) -> Result<Welcome, StoreError> {
        let (id, key) = (applicant.id(), applicant.key.to_hex());
        // The usual case takes no lock, since a whole fleet may be returning.
        if let Some(node) = nodes::get(&self.reader, id).await?
            && node.revocation.is_none()
            && offered.is_subset(&node.approved)
            && pairings::open_for(&self.reader, id, now).await?.is_empty()
        {
            let (pending, denied) = Default::default();
            return Ok(Welcome { name: node.name, approved: node.approved, pending, denied });
        }
        let mut transaction = self.exclusive().await?;
        let node = nodes::get(&mut *transaction, id).await?;
        let node = node.ok_or_else(|| StoreError::NoNode(id.short()))?;
        if node.revocation.is_some() {
            return Err(StoreError::Revoked(node.name));
        }
        let (mut pending, mut denied) = (Vec::new(), Capabilities::new());
        for request in pairings::open_for(&mut *transaction, id, now).await? {
            let Some(blocked) = &request.blocked else {
                pending.push(request.pending());
                continue;
            };
            // A denial holds for each capability until the node stops offering it.
            let kept = blocked & offered;
            if kept != *blocked {
                pairings::unblock(&mut transaction, &request, &kept).await?;
            }
            denied.extend(&kept - &node.approved);
        }
        let covered = pending.iter().map(|request| &request.capabilities);
        let undecided = pairing::undecided(offered, covered.chain([&node.approved, &denied]));
        if !undecided.is_empty() && pending.len() < MAX_PENDING_PER_NODE {
            let (kind, asking) = (PairingKind::Capabilities, applicant.newcomer(&key, &node.name));
            pending.push(
                pairings::file(&mut transaction, kind, asking, &undecided, now).await?.pending(),
            );
        }
        transaction.commit().await?;
        Ok(Welcome { name: node.name, approved: node.approved, pending, denied })
    }
}

async fn wait(
    database: &mut AnyConnection,
    applicant: &Applicant,
    is_connected: &(dyn Fn(NodeId) -> bool + Sync),
    now: Timestamp,
) -> Result<Admission, StoreError> {
    match pairings::open_for(&mut *database, applicant.id(), now).await?.pop() {
        // The node hears of a denial once and exits. Asking again takes its owner.
        Some(denial) if denial.blocked.is_some() => {
            pairings::unblock(database, &denial, &Capabilities::new()).await?;
            let note = denial.note.map(|note| format!(" ({note})")).unwrap_or_default();
            let reason = format!("an operator denied it{note}. To ask again, run: hexis node run");
            return Ok(Admission::Rejected(reason));
        }
        Some(request) => return Ok(Admission::Waiting(Box::new(request))),
        None => {}
    }
    let mut others = pairings::waiting(&mut *database, now).await?;
    others.retain(|other| other.kind == PairingKind::Node);
    let describe = |other: &Pairing| pairing::Waiting {
        address: other.contact.address.ip(),
        connected: is_connected(other.node_id),
    };
    let waiting: Vec<_> = others.iter().map(describe).collect();
    match pairing::room(&waiting, applicant.contact.address.ip()) {
        Room::Full => return Ok(Admission::Full),
        Room::Evict(index) => pairings::evict(database, &others[index]).await?,
        Room::Free => {}
    }
    let key = applicant.key.to_hex();
    let asking = applicant.newcomer(&key, &applicant.name);
    let request = pairings::file(database, PairingKind::Node, asking, &applicant.capabilities, now);
    Ok(Admission::Waiting(Box::new(request.await?)))
}

fn name_taken(name: &NodeName) -> Admission {
    Admission::Rejected(format!(
        "another node is already called {name}. The invite is still good: run \
         `hexis node reset --name OTHER` here, and use it again."
    ))
}
