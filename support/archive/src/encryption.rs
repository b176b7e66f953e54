//! A backup in age's format, which the program `age` opens too.

use std::io::{self, BufReader, Read, Seek, Write};
use std::path::PathBuf;

use age::secrecy::SecretString;
use age::{DecryptError, Decryptor, Encryptor, IdentityFile, scrypt};
use hexis_files::{self as files, FileError};
use hexis_protocol::Secret;

use crate::{AgeRecipient, Archive, ArchiveError, unwritten};

/// scrypt's cost, as a power of two. Left to itself, age fits it to the machine at hand, and a slower
/// one would then refuse the backup. These are the program `age`'s own: 256 MiB, and at most 4 GiB.
const WORK: u8 = 18;
const MAX_WORK: u8 = 22;

pub enum Encryption {
    Passphrase(Secret),
    Recipient(AgeRecipient),
}

pub enum Decryption {
    Passphrase(Secret),
    /// A file from `age-keygen`.
    Identity(PathBuf),
}

/// What an encrypted backup takes.
#[derive(Clone, Copy)]
pub enum Needs {
    Passphrase,
    Identity,
}

impl Encryption {
    /// Writes to `output`, encrypted, what `fill` writes.
    pub fn write<E: From<FileError>>(
        &self,
        output: impl Write,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<(), E> {
        let encryptor = match self {
            Self::Recipient(recipient) => recipient.encryptor().map_err(io::Error::other),
            Self::Passphrase(passphrase) => {
                let mut recipient = scrypt::Recipient::new(SecretString::from(passphrase.reveal()));
                recipient.set_work_factor(WORK);
                Encryptor::with_recipients([&recipient as _].into_iter()).map_err(io::Error::other)
            }
        };
        let mut writer = encryptor.and_then(|it| it.wrap_output(output)).map_err(unwritten)?;
        fill(&mut writer)?;
        Ok(writer.finish().map(drop).map_err(unwritten)?)
    }
}

impl Archive {
    /// `None` unless it is encrypted.
    pub fn needs(&self) -> Option<Needs> {
        let is_scrypt = self.decryptor().ok()?.is_scrypt();
        Some(if is_scrypt { Needs::Passphrase } else { Needs::Identity })
    }

    pub fn decrypt(&self, with: &Decryption, plain: &Self) -> Result<(), ArchiveError> {
        let identities: Vec<Box<dyn age::Identity + Send + Sync>> = match with {
            Decryption::Passphrase(passphrase) => {
                let mut identity = scrypt::Identity::new(SecretString::from(passphrase.reveal()));
                identity.set_max_work_factor(MAX_WORK);
                vec![Box::new(identity)]
            }
            Decryption::Identity(path) => {
                let unread = FileError::of("read", path);
                let read = || {
                    let text = files::read(path).map_err(io::Error::other)?;
                    let text = text.ok_or(io::ErrorKind::NotFound)?;
                    IdentityFile::from_buffer(text.as_bytes())?
                        .into_identities()
                        .map_err(io::Error::other)
                };
                read().map_err(unread)?
            }
        };
        let damaged = |why: String| ArchiveError::Damaged { path: self.name.clone(), why };
        let opened =
            self.decryptor().and_then(|it| it.decrypt(identities.iter().map(|it| &**it as _)));
        let mut reader = opened.map_err(|error| match error {
            DecryptError::DecryptionFailed | DecryptError::NoMatchingKeys => ArchiveError::WrongKey,
            other => damaged(other.to_string()),
        })?;
        io::copy(&mut reader, &mut &plain.file).map(drop).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => damaged(error.to_string()),
            _ => FileError::of("decrypt", &self.name)(error).into(),
        })
    }

    fn decryptor(&self) -> Result<Decryptor<impl Read>, DecryptError> {
        (&self.file).rewind()?;
        Decryptor::new(BufReader::new(&self.file))
    }
}
