/// Why something was not done. Its text holds no secret.
#[derive(Debug, thiserror::Error)]
pub enum AccountError {
    /// What was asked for is wrong.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    /// The password or the token was not taken.
    #[error("{0}")]
    Rejected(String),
    /// Somebody else has changed the thing, so it was left alone.
    #[error("{0}")]
    Changed(String),
    /// The server did not do it.
    #[error("{0}")]
    Failed(String),
    /// The server may have done it.
    #[error("{0}")]
    InDoubt(String),
}

impl AccountError {
    pub(crate) fn reworded(self, reword: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Invalid(why) => Self::Invalid(reword(why)),
            Self::NotFound(why) => Self::NotFound(reword(why)),
            Self::Rejected(why) => Self::Rejected(reword(why)),
            Self::Changed(why) => Self::Changed(reword(why)),
            Self::Failed(why) => Self::Failed(reword(why)),
            Self::InDoubt(why) => Self::InDoubt(reword(why)),
        }
    }

    /// A server may repeat what it was sent.
    pub(crate) fn without(self, secret: &str) -> Self {
        let forms = [secret.to_owned(), hexis_text::quote(secret).trim_matches('"').to_owned()];
        let hide = |why: String, form: &String| why.replace(form, hexis_text::REDACTED);
        self.reworded(|why| forms.iter().filter(|form| form.len() > 3).fold(why, hide))
    }
}

macro_rules! invalid {
    ($($source:ty),+) => {$(
        impl From<$source> for AccountError {
            fn from(error: $source) -> Self {
                Self::Invalid(error.to_string())
            }
        }
    )+};
}

invalid!(&str, String, hexis_protocol::Invalid, hexis_secrets::SecretError, hexis_vobject::Invalid);

/// A server's own words, short enough for a message.
pub(crate) fn quoted(said: &str) -> String {
    let said = said.trim();
    hexis_text::quote(&said[..said.floor_char_boundary(300)])
}
