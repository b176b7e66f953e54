//! Whom a backup is encrypted for.

use serde::{Deserialize, Serialize};

/// A public key of age's, as `age-keygen` prints it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct AgeRecipient(String);

impl AgeRecipient {
    #[expect(deprecated, reason = "`age-keygen` makes X25519 keys unless it is asked for others")]
    pub(crate) fn encryptor(&self) -> Result<age::Encryptor, String> {
        let key: Box<dyn age::Recipient> = match self.0.parse::<age::pq::Recipient>() {
            Ok(key) => Box::new(key),
            // It may be the private key, so it is not repeated.
            Err(_) => Box::new(self.0.parse::<age::x25519::Recipient>().or(Err(
                "it takes a public key that begins with age1, as `age-keygen -y FILE` prints it",
            ))?),
        };
        age::Encryptor::with_recipients([&*key].into_iter()).map_err(|error| error.to_string())
    }
}

impl TryFrom<String> for AgeRecipient {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let recipient = Self(text.trim().to_owned());
        recipient.encryptor().map(|_| recipient)
    }
}
