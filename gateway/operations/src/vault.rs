//! The vault. No operation gives a secret's value.

use hexis_contract::api::{ListSecrets, RemoveSecret, SetSecret};
use hexis_contract::{Page, VaultEntry};
use hexis_tools::vault;

use crate::{Access, OperationError, Result, Setup, page};

pub async fn list(
    setup: Access<Setup>,
    ListSecrets(asked): ListSecrets,
) -> Result<Page<VaultEntry>> {
    Ok(page::slice(vault::entries(&setup.files.load()?.secrets), asked))
}

pub async fn set(setup: Access<Setup>, SetSecret(name, new): SetSecret) -> Result<VaultEntry> {
    let (name, secret) = (name.parse().map_err(OperationError::invalid)?, vault::checked(new)?);
    setup.files.put_secret(&name, Some(secret.clone()), true)?;
    setup.share().await;
    Ok(vault::entry(name, &secret))
}

pub async fn remove(setup: Access<Setup>, RemoveSecret(name): RemoveSecret) -> Result {
    let name = name.parse().map_err(OperationError::invalid)?;
    if !setup.files.put_secret(&name, None, true)? {
        return Err(OperationError::not_found(format!(
            "there is no secret {name}. To see them, run: hexis secrets list"
        )));
    }
    setup.share().await;
    Ok(())
}
