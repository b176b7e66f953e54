//! Keys, their fingerprints, and bearer secrets.

use std::fmt;
use std::str::FromStr;

use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Invalid;
use crate::names::travels_as_text;

/// The Ed25519 identity of a node or a gateway.
#[derive(Clone)]
pub struct Keypair(SigningKey);

#[derive(Debug, thiserror::Error)]
#[error("it is not an Ed25519 private key in PEM form")]
pub struct KeyError;

impl Keypair {
    pub fn generate() -> Self {
        Self(SigningKey::from_bytes(&rand::random()))
    }

    pub fn from_pem(pem: &str) -> Result<Self, KeyError> {
        SigningKey::from_pkcs8_pem(pem).map(Self).map_err(|_| KeyError)
    }

    /// PKCS#8 with the public half included, so that damage to either half shows on loading.
    pub fn to_pem(&self) -> Result<String, KeyError> {
        Ok(self.0.to_pkcs8_pem(LineEnding::LF).map_err(|_| KeyError)?.to_string())
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    /// `purpose` keeps a signature from standing for anything else, a TLS handshake included.
    pub fn sign(&self, purpose: &str, message: &[u8]) -> Signature {
        Signature(self.0.sign(&with_purpose(purpose, message)).to_bytes())
    }

    /// A secret for `purpose` that lasts as long as the key and reveals nothing of it.
    pub fn derive(&self, purpose: &str) -> [u8; 32] {
        use aws_lc_rs::hmac;
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.0.as_bytes());
        let mut secret = [0; 32];
        secret.copy_from_slice(hmac::sign(&key, purpose.as_bytes()).as_ref());
        secret
    }

    /// The private key as PKCS#8 and the public key as SubjectPublicKeyInfo.
    pub(crate) fn to_der(&self) -> Result<(Vec<u8>, Vec<u8>), KeyError> {
        let private = self.0.to_pkcs8_der().map_err(|_| KeyError)?;
        let public = self.0.verifying_key().to_public_key_der().map_err(|_| KeyError)?;
        Ok((private.as_bytes().to_vec(), public.into_vec()))
    }
}

fn with_purpose(purpose: &str, message: &[u8]) -> Vec<u8> {
    [purpose.as_bytes(), b"\n", message].concat()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature(#[serde(with = "hex")] [u8; 64]);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey(VerifyingKey);

impl PublicKey {
    /// Refuses weak keys, for which anyone can sign.
    pub(crate) fn from_der(der: &[u8]) -> Option<Self> {
        VerifyingKey::from_public_key_der(der).ok().filter(|key| !key.is_weak()).map(Self)
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(Sha256::digest(self.0.as_bytes()).into())
    }

    pub fn to_hex(&self) -> String {
        hex::encode(self.0.as_bytes())
    }

    pub fn has_signed(&self, purpose: &str, message: &[u8], signature: &Signature) -> bool {
        let signature = ed25519_dalek::Signature::from_bytes(&signature.0);
        self.0.verify_strict(&with_purpose(purpose, message), &signature).is_ok()
    }
}

impl TryFrom<String> for PublicKey {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let bytes = hex::FromHex::from_hex(&text).ok();
        let key = bytes.and_then(|bytes| VerifyingKey::from_bytes(&bytes).ok());
        key.map(Self).ok_or_else(|| Invalid::new(&text, "a public key", "It has 64 hex digits."))
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_hex()
    }
}

/// The SHA-256 of a public key's 32 bytes, written in hex.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Fingerprint([u8; 32]);

/// A node is known by its key's fingerprint.
pub type NodeId = Fingerprint;

impl Fingerprint {
    /// Enough to tell nodes apart in a table.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl FromStr for Fingerprint {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| {
            Invalid::new(text, "a fingerprint", "It has 64 hex digits: copy all of it.")
        })
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

travels_as_text!(Fingerprint);

/// An invite or an API token. It has no `Display`, so it reaches a log only on purpose.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn random() -> Self {
        Self(hex::encode(rand::random::<[u8; 20]>()))
    }

    pub fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// What is stored and compared in the secret's place.
    pub fn digest(&self) -> String {
        hex::encode(Sha256::digest(&self.0))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_id_is_the_sha256_of_the_public_key() {
        let public = Keypair::generate().public();
        let digest = aws_lc_rs::digest::digest(
            &aws_lc_rs::digest::SHA256,
            &hex::decode(public.to_hex()).unwrap(),
        );
        assert_eq!(public.fingerprint().to_string(), hex::encode(digest));
    }

    #[test]
    fn no_damage_to_a_key_file_gives_another_identity() {
        let key = Keypair::generate();
        let pem = key.to_pem().unwrap();
        assert_eq!(Keypair::from_pem(&pem).unwrap().public(), key.public());
        for position in 0..pem.len() {
            let mut damaged = pem.clone().into_bytes();
            damaged[position] = if damaged[position] == b'A' { b'B' } else { b'A' };
            if let Ok(loaded) = Keypair::from_pem(std::str::from_utf8(&damaged).unwrap()) {
                assert_eq!(loaded.public(), key.public());
            }
        }
    }
}
