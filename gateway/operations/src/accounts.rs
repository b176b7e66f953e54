//! The user's mailboxes, calendars, address books and task lists.

use std::sync::Arc;

use hexis_accounts::{Tokens, setup as servers};
use hexis_brain::config::Config;
use hexis_contract::api::{AddAccount, FindAccount, ListAccounts, RemoveAccount, TestAccount};
use hexis_contract::{
    AccountInfo, AccountKind, AccountPlan, AccountTest, ErrorCode, NewAccount, Page,
};
use hexis_protocol::AccountName;

use crate::{Access, OperationError, Result, Setup, page};

pub async fn list(
    setup: Access<Setup>,
    ListAccounts(asked): ListAccounts,
) -> Result<Page<AccountInfo>> {
    let all = setup.files.load()?.settings.accounts.into_iter();
    Ok(page::slice(
        Vec::from_iter(all.map(|(name, settings)| AccountInfo { name, settings })),
        asked,
    ))
}

pub async fn find(setup: Access<Setup>, FindAccount(new): FindAccount) -> Result<AccountPlan> {
    Ok(plan(&setup.files.load()?, &new).await?.1)
}

pub async fn add(setup: Access<Setup>, AddAccount(new): AddAccount) -> Result<AccountTest> {
    setup.add_account(&new).await
}

pub async fn test(setup: Access<Setup>, TestAccount(name): TestAccount) -> Result<AccountTest> {
    let (config, name) = (setup.files.load()?, name.parse().map_err(OperationError::invalid)?);
    config.settings.accounts.get(&name).ok_or_else(|| missing(&name))?;
    let tested = match hexis_tools::accounts::open(&config.for_tools(), &name, &setup.tokens()) {
        Ok(account) => servers::test(&account).await.map_err(|why| account.blame(why)),
        Err(why) => Err(why),
    };
    Ok(AccountTest {
        name,
        ok: tested.is_ok(),
        detail: tested.unwrap_or_else(|why| why.to_string()),
    })
}

pub async fn remove(setup: Access<Setup>, RemoveAccount(name): RemoveAccount) -> Result {
    let name = name.parse().map_err(OperationError::invalid)?;
    let kind = setup.files.load()?.settings.accounts.get(&name).ok_or_else(|| missing(&name))?.kind;
    setup.files.put_account(&name, None, true)?;
    setup.follow_accounts(kind).await;
    Ok(())
}

impl Setup {
    pub(crate) async fn add_account(&self, new: &NewAccount) -> Result<AccountTest> {
        let config = self.files.load()?;
        let ((name, plan), patience) =
            (plan(&config, new).await?, config.settings.tools.timeout_s.duration());
        let proven =
            servers::prove(new, &name, plan, &self.tokens(), patience).await.map_err(|why| {
                let mut error = OperationError::from(why);
                error.detail.message += ". Nothing was saved";
                error
            })?;
        if self.files.put_account(&name, Some(&proven), new.replace)? && !new.replace {
            return Err(taken(&name));
        }
        self.follow_accounts(new.kind).await;
        Ok(AccountTest { name, ok: true, detail: proven.detail })
    }

    fn tokens(&self) -> Arc<dyn Tokens> {
        Arc::new(self.files.clone())
    }

    /// What is not done now is done when a tool next looks at the contacts.
    async fn follow_accounts(&self, kind: AccountKind) {
        self.share().await;
        if let (AccountKind::Contacts, Some(brain), Ok(config)) =
            (kind, self.brain(), self.files.load())
        {
            let _ = brain.services.contacts.sync(&config.for_tools(), false).await;
        }
    }
}

/// Its name too, which is refused before a password is asked for.
async fn plan(config: &Config, new: &NewAccount) -> Result<(AccountName, AccountPlan)> {
    let known = &config.settings.accounts;
    let numbered = (2..).map(|number| format!("{}{number}", new.kind));
    let mut usual =
        [new.kind.to_string()].into_iter().chain(numbered).filter_map(|it| it.parse().ok());
    let name =
        new.name.clone().or_else(|| usual.find(|name| new.replace || !known.contains_key(name)));
    let name = name.ok_or_else(|| OperationError::invalid("give it a name"))?;
    if known.contains_key(&name) && !new.replace {
        return Err(taken(&name));
    }
    let plan = servers::plan(
        new,
        known.get(&name),
        &config.secrets,
        config.settings.tools.timeout_s.duration(),
    )
    .await?;
    let (kind, settings) = (new.kind, &plan.settings);
    let is_same = |it: &hexis_contract::AccountSettings| {
        (it.kind, &it.address, &it.url) == (kind, &settings.address, &settings.url)
    };
    match known.iter().find(|(own, it)| **own != name && kind == AccountKind::Mail && is_same(it)) {
        Some((own, _)) => Err(OperationError::new(
            ErrorCode::NameTaken,
            format!("that is the account {own} already"),
        )),
        None => Ok((name, plan)),
    }
}

fn taken(name: &AccountName) -> OperationError {
    OperationError::new(ErrorCode::NameTaken, format!("an account is already called {name}"))
}

fn missing(name: &AccountName) -> OperationError {
    OperationError::not_found(format!(
        "there is no account {name}. To see them, run: hexis accounts list"
    ))
}
