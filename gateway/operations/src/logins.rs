//! Signing in to providers, and out.

use hexis_accounts::oauth::{self, Outcome};
use hexis_brain::config::{Change, Config};
use hexis_contract::api::{BeginLogin, EndLogin, FinishLogin, ListLogins};
use hexis_contract::{
    AccountKind, AuthProvider, LoginMethod, LoginStatus, LoginStep, NewAccount, Page, Provider,
};
use hexis_secrets::Login;

use crate::{Access, OperationError, Result, Setup, page};

/// They describe one provider's model, and would be wrong for another's.
const OF_A_MODEL: [&str; 4] = ["llm.model", "llm.base_url", "llm.vision", "llm.context_tokens"];

pub async fn list(
    setup: Access<Setup>,
    ListLogins(asked): ListLogins,
) -> Result<Page<LoginStatus>> {
    let config = setup.files.load()?;
    let status = |provider| {
        let (guide, logins) = (oauth::guide(provider), active(&config, provider));
        let has_key =
            guide.takes_key() && guide.model.is_some_and(|model| config.secrets.has(model.name));
        let ways = |oauth: bool, key: bool| {
            [oauth.then_some(LoginMethod::Oauth), key.then_some(LoginMethod::ApiKey)]
                .into_iter()
                .flatten()
        };
        let method = ways(!logins.is_empty(), has_key).next();
        LoginStatus {
            provider,
            title: guide.title.to_owned(),
            about: guide.about.to_owned(),
            methods: ways(guide.has_oauth(), guide.takes_key()).collect(),
            needs_client_id: oauth::needs_client_id(provider, &config.secrets),
            logged_in: method.is_some(),
            method,
            addresses: logins
                .iter()
                .filter_map(|(name, _)| Some(name.split_once('/')?.1.to_owned()))
                .collect(),
            in_use: (guide.model.is_some() && guide.model == config.settings.llm.provider)
                || config.settings.accounts.values().any(|it| it.login == Some(provider)),
        }
    };
    Ok(page::slice(AuthProvider::ALL.map(status), asked))
}

pub async fn begin(
    setup: Access<Setup>,
    BeginLogin(provider, new): BeginLogin,
) -> Result<LoginStep> {
    let (config, guide) = (setup.files.load()?, oauth::guide(provider));
    match (&new.api_key, guide.model.filter(|_| guide.takes_key())) {
        (None, _) => Ok(oauth::begin(provider, &new, &config.secrets).await?),
        (Some(_), None) => {
            Err(OperationError::invalid(format!("{provider} takes no API key. {}", guide.about)))
        }
        (Some(key), Some(model)) => {
            let changes = use_model(&setup, model, Some(key.reveal()), new.keep_model)?;
            sign_out(&setup, provider, active(&config, provider)).await?;
            Ok(LoginStep::Done { changes })
        }
    }
}

pub async fn finish(
    setup: Access<Setup>,
    FinishLogin(provider, returned): FinishLogin,
) -> Result<LoginStep> {
    let (address, login, keep_model) = match oauth::finish(provider, &returned).await? {
        Outcome::Waiting(step) => return Ok(step),
        Outcome::Granted { address, login, keep_model } => (address, login, keep_model),
    };
    setup.files.put_login(&oauth::name(provider, address.as_deref()), login)?;
    let mut changes = vec![format!("Signed in to {provider}.")];
    changes.extend(
        oauth::guide(provider)
            .model
            .map(|it| use_model(&setup, it, None, keep_model))
            .transpose()?
            .into_iter()
            .flatten(),
    );
    setup.share().await;
    let has_mailbox = |address: &String| {
        let accounts = setup.files.load().map(|it| it.settings.accounts).unwrap_or_default();
        accounts.values().any(|it| {
            it.kind == AccountKind::Mail
                && it.address.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(address))
        })
    };
    if let Some(address) = address.filter(|address| !has_mailbox(address)) {
        let imap = oauth::mail_server(provider).map(str::to_owned);
        changes.push(
            match setup
                .add_account(&NewAccount { target: Some(address), imap, ..NewAccount::default() })
                .await
            {
                Ok(added) => format!("Added the account {}: {}.", added.name, added.detail),
                Err(why) => format!("Its mailbox was not added: {}.", why.detail),
            },
        );
    }
    Ok(LoginStep::Done { changes })
}

pub async fn end(setup: Access<Setup>, EndLogin(provider, asked): EndLogin) -> Result {
    let (config, guide) = (setup.files.load()?, oauth::guide(provider));
    let mut logins = active(&config, provider);
    logins.retain(|(name, _)| {
        asked.address.as_deref().is_none_or(|it| *name == oauth::name(provider, Some(it.trim())))
    });
    match guide.model.filter(|model| config.secrets.has(model.name)) {
        Some(model) => drop(setup.files.apply(&[(&format!("keys.{model}"), None)])?),
        None if logins.is_empty() => {
            return Err(OperationError::not_found(format!(
                "there is no such login for {provider}"
            )));
        }
        None => {}
    }
    sign_out(&setup, provider, logins).await
}

fn active(config: &Config, provider: AuthProvider) -> Vec<(&str, &Login)> {
    let is_own = |name: &str| name.split('/').next() == Some(&provider.to_string());
    config.secrets.logins().filter(|(name, login)| is_own(name) && login.is_active()).collect()
}

async fn sign_out(setup: &Setup, provider: AuthProvider, logins: Vec<(&str, &Login)>) -> Result {
    logins.iter().try_for_each(|(name, login)| setup.files.put_login(name, login.ended()))?;
    setup.share().await;
    for (_, login) in logins {
        oauth::revoke(provider, login).await;
    }
    Ok(())
}

/// Stores a key, makes the provider the agent's unless it is to `keep` its own, and says what changed.
fn use_model(setup: &Setup, model: Provider, key: Option<&str>, keep: bool) -> Result<Vec<String>> {
    let (was, name) = (setup.files.load()?.settings.llm.provider, format!("keys.{model}"));
    let mut changes: Vec<Change> = key.map(|key| (name.as_str(), Some(key))).into_iter().collect();
    let mut said = Vec::from_iter(key.map(|_| format!("Stored the key for {model}.")));
    if !keep && was != Some(model) {
        changes.extend(OF_A_MODEL.map(|setting| (setting, None)));
        changes.push(("llm.provider", Some(model.name)));
        let was = was.map(|was| format!(", in the place of {was}")).unwrap_or_default();
        said.push(format!("The agent now uses {} from {model}{was}.", model.model));
    }
    setup.files.apply(&changes)?;
    Ok(said)
}
