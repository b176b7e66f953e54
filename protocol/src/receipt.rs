//! What a node signs for each job.

use serde::{Deserialize, Serialize};

use crate::{Capability, JobId, Keypair, Outcome, PublicKey, Signature};

const PURPOSE: &str = "hexis receipt 1";

/// The signature covers these fields as they are on the wire, so they never change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    pub job: JobId,
    pub capability: Capability,
    pub command: String,
    pub rule_hash: String,
    /// Empty if the node turned the job down, or it was cancelled before its turn.
    pub argv: Vec<String>,
    pub state: String,
    pub exit_code: Option<u8>,
    /// `None` if the output is lost, as when the daemon died.
    pub stdout: Option<Sum>,
    pub stderr: Option<Sum>,
    /// By the node's clock, in milliseconds since 1970.
    pub ended_ms: u64,
}

/// All of one output stream, also what the record leaves out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sum {
    pub bytes: u64,
    /// Without a processor's help, SHA-256 would take as long as all the rest of a flood.
    #[serde(with = "hex")]
    pub blake3: [u8; 32],
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    pub statement: Statement,
    pub key: PublicKey,
    pub signature: Signature,
}

/// A [`Sum`] in the making.
#[derive(Default)]
pub struct Summer(blake3::Hasher);

impl Statement {
    pub fn ended(self, outcome: &Outcome, ended_ms: u64) -> Self {
        Self {
            state: outcome.state().to_string(),
            exit_code: outcome.exit_code(),
            ended_ms,
            ..self
        }
    }

    pub fn sign(self, key: &Keypair) -> Receipt {
        Receipt { signature: key.sign(PURPOSE, &self.bytes()), key: key.public(), statement: self }
    }

    fn bytes(&self) -> Vec<u8> {
        // Only a sequence of unknown length cannot be written.
        postcard::to_stdvec(self).unwrap_or_default()
    }
}

impl Receipt {
    pub fn is_genuine(&self) -> bool {
        self.key.has_signed(PURPOSE, &self.statement.bytes(), &self.signature)
    }
}

impl Summer {
    pub fn add(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    pub fn sum(&self) -> Sum {
        Sum { bytes: self.0.count(), blake3: self.0.finalize().into() }
    }
}
