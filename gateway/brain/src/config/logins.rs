//! Keeping logins fresh. A refresh token may serve only once, and a provider may end a login whose
//! token comes twice. So one renewal runs at a time, among all gateways, and each begins by looking
//! whether another has done its work.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use futures_util::future::BoxFuture;
use hexis_accounts::{AccountError, Tokens, oauth};
use hexis_protocol::Secret;
use hexis_secrets::{Login, Secrets};
use jiff::Timestamp;

use super::sharing::AGREED;
use super::{ConfigError, ConfigFiles};

/// A token with less time left is renewed before its use.
const MARGIN_S: i64 = 60;
/// For a gateway that dies within a renewal. It is longer than any renewal may take.
const LEASE: Duration = oauth::PATIENCE.saturating_mul(3);
const POLL: Duration = Duration::from_millis(100);

impl Tokens for ConfigFiles {
    fn token<'a>(
        &'a self,
        name: &'a str,
        rejected: Option<&'a Secret>,
    ) -> BoxFuture<'a, Result<Secret, AccountError>> {
        Box::pin(async move {
            if let Some(token) = usable(&self.login(name)?, rejected) {
                return Ok(token);
            }
            // In a task of its own, since a renewal that is dropped halfway loses the new token.
            tokio::spawn(self.clone().renew_in_turn(name.to_owned(), rejected.cloned()))
                .await
                .map_err(failed)?
        })
    }
}

impl ConfigFiles {
    pub fn put_login(&self, name: &str, login: Login) -> Result<(), ConfigError> {
        let _editing = self.lock()?;
        self.edit_secrets(|secrets| secrets.set_login(name, login))
    }

    /// For a copy of an instance, whose first renewal would end the original's logins.
    pub fn drop_logins(&self) -> Result<(), ConfigError> {
        let secrets = Secrets::load(&self.folder)?;
        secrets.logins().try_for_each(|(name, login)| self.put_login(name, login.ended()))
    }

    fn login(&self, name: &str) -> Result<Login, AccountError> {
        Ok(Secrets::load(&self.folder).map_err(failed)?.login(name).cloned().unwrap_or_default())
    }

    async fn renew_in_turn(
        self,
        name: String,
        rejected: Option<Secret>,
    ) -> Result<Secret, AccountError> {
        let path = self.folder.join("logins.lock");
        let lock = move || {
            let file = File::options().create(true).append(true).mode(0o600).open(path)?;
            file.lock().map(|()| file)
        };
        let _alone = tokio::task::spawn_blocking(lock).await.map_err(failed)?.map_err(failed)?;
        let sharing = match self.sharing.get().and_then(|it| it.upgrade()) {
            Some(sharing) if sharing.store.is_shared() => sharing,
            None if self.folder.join(AGREED).exists() => {
                return Err(failed(
                    "a login that gateways share is renewed only by one that runs. Run: hexis up",
                ));
            }
            _ => return self.renew(&name, rejected.as_ref()).await,
        };
        let lease = format!("login/{name}");
        while !sharing
            .store
            .take_lease(&lease, Timestamp::now(), Timestamp::now() + LEASE)
            .await
            .map_err(failed)?
        {
            tokio::time::sleep(POLL).await;
        }
        let renewed = match sharing.exchange().await {
            Ok(()) => self.renew(&name, rejected.as_ref()).await,
            Err(why) => Err(failed(why)),
        };
        // If the others cannot be given the new token now, they wait for the lease's end.
        if renewed.is_err() || sharing.exchange().await.is_ok() {
            let _ = sharing.store.end_lease(&lease).await;
        }
        renewed
    }

    async fn renew(&self, name: &str, rejected: Option<&Secret>) -> Result<Secret, AccountError> {
        let old = self.login(name)?;
        if let Some(token) = usable(&old, rejected) {
            return Ok(token);
        }
        let (new, _editing) = (oauth::refresh(name, &old).await?, self.lock().map_err(failed)?);
        let token = Secret::new(new.access_token.as_deref().unwrap_or_default());
        // The user may have signed out or in meanwhile.
        let save = |secrets: &mut Secrets| {
            if secrets.login(name) == Some(&old) {
                secrets.set_login(name, new);
            }
        };
        self.edit_secrets(save).map_err(failed).map(|()| token)
    }
}

fn usable(login: &Login, rejected: Option<&Secret>) -> Option<Secret> {
    let lasts = login.expires_at.is_none_or(|end| end > Timestamp::now().as_second() + MARGIN_S);
    login.access_token.as_deref().map(Secret::new).filter(|token| lasts && Some(token) != rejected)
}

fn failed(why: impl ToString) -> AccountError {
    AccountError::Failed(why.to_string())
}
