//! Encryption for what goes into a shared database, under a key that the database never holds.

use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use hexis_protocol::Keypair;

pub struct Seal([u8; 32]);

impl Seal {
    /// Gateways that share a database share their key, and so their seal.
    pub fn of(gateway: &Keypair) -> Self {
        Self(gateway.derive("hexis shared files"))
    }

    /// The nonce, and then the ciphertext. It opens only under the same `name`.
    pub fn close(&self, name: &str, plain: &[u8]) -> Option<Vec<u8>> {
        let mut bytes = plain.to_vec();
        let nonce = self.key()?.seal_in_place_append_tag(Aad::from(name), &mut bytes).ok()?;
        Some([nonce.as_ref(), &bytes[..]].concat())
    }

    /// `None` if it was changed, or closed under another key or name.
    pub fn open(&self, name: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, bytes) = sealed.split_first_chunk::<NONCE_LEN>()?;
        let (nonce, mut bytes) = (Nonce::from(nonce), bytes.to_vec());
        Some(self.key()?.open_in_place(nonce, Aad::from(name), &mut bytes).ok()?.to_vec())
    }

    fn key(&self) -> Option<RandomizedNonceKey> {
        RandomizedNonceKey::new(&AES_256_GCM_SIV, &self.0).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_opens_only_whole_with_the_same_key_and_name() {
        let seal = Seal::of(&Keypair::generate());
        let sealed = seal.close("a", b"hunter2").unwrap();
        assert!(!sealed.windows(7).any(|bytes| bytes == b"hunter2"));
        assert_eq!(seal.open("a", &sealed).unwrap(), b"hunter2");
        assert_eq!(seal.open("b", &sealed), None);
        assert_eq!(Seal::of(&Keypair::generate()).open("a", &sealed), None);
        for place in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[place] ^= 1;
            assert_eq!((seal.open("a", &changed), seal.open("a", &sealed[..place])), (None, None));
        }
    }
}
