//! The ids by which a gateway tells its connections apart, and knows those of its predecessor.
//!
//! quinn's own keyed ids have only 24 random bits, and it does not check that the id in a retry is
//! free. If a connection has it, the newcomer's packets go there, and its dial times out.

use std::time::Duration;

use quinn_proto::{ConnectionId, ConnectionIdGenerator, InvalidCid};

const LENGTH: usize = 8;
/// The other bytes are a signature, which only spares stray packets an answer.
const RANDOM: usize = 5;

pub(crate) struct ConnectionIds(pub [u8; 32]);

impl ConnectionIds {
    fn signed(&self, random: &[u8]) -> ConnectionId {
        let signature = blake3::keyed_hash(&self.0, random);
        ConnectionId::new(&[random, &signature.as_bytes()[..LENGTH - RANDOM]].concat())
    }
}

impl ConnectionIdGenerator for ConnectionIds {
    fn generate_cid(&mut self) -> ConnectionId {
        self.signed(&rand::random::<[u8; RANDOM]>())
    }

    fn validate(&self, id: &ConnectionId) -> Result<(), InvalidCid> {
        let is_ours = id.get(..RANDOM).is_some_and(|random| self.signed(random) == *id);
        is_ours.then_some(()).ok_or(InvalidCid)
    }

    fn cid_len(&self) -> usize {
        LENGTH
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_ids_of_a_large_fleet_hardly_ever_repeat() {
        let mut ids = ConnectionIds([1; 32]);
        let distinct: HashSet<_> = (0..50_000).map(|_| ids.generate_cid()).collect();
        // With 24 random bits, about 75 would.
        assert!(distinct.len() > 50_000 - 5, "{}", distinct.len());
    }

    #[test]
    fn only_the_same_key_knows_an_id() {
        let id = ConnectionIds([1; 32]).signed(&[7; RANDOM]);
        assert!(ConnectionIds([1; 32]).validate(&id).is_ok());
        assert!(ConnectionIds([2; 32]).validate(&id).is_err());
        assert!(ConnectionIds([1; 32]).validate(&ConnectionId::new(&[])).is_err());
    }
}
