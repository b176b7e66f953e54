//! The vault. The model sees its secrets' names, and never their values.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_accounts::Tokens;
use hexis_contract::{Binding, NewSecret, VaultEntry};
use hexis_local::web::{self, FetchArgs, Signature};
use hexis_policy::flow::{Destination, Marks, Outward};
use hexis_policy::gate::Context;
use hexis_protocol::{Secret, SecretName};
use hexis_secrets::{Bound, Holder, Secrets};
use hexis_text as text;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::accounts::PRIVATE;
use crate::tool::{ATTENDED, Group, Tool};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

const GROUP: Group =
    Group { name: "vault", opened_for: Some("Use stored passwords and API keys by name.") };
/// A shorter secret could not be told from ordinary text, and so not be kept out of results.
const LENGTHS: std::ops::RangeInclusive<usize> = 8..=8192;
const MAX_HOSTS: usize = 20;

/// Where secrets are written.
pub trait Keyring: Tokens {
    /// Stores a secret unless its name is taken, or with `None` removes one. Says whether it did.
    fn put(&self, name: &SecretName, secret: Option<Bound>) -> Result<bool, ToolError>;
}

pub fn entries(secrets: &Secrets) -> Vec<VaultEntry> {
    let entry = |(name, bound): (&str, &Bound)| Some(entry(name.parse().ok()?, bound));
    secrets.all_bound(Holder::Vault).filter_map(entry).collect()
}

pub fn entry(name: SecretName, Bound { hosts, header, user, .. }: &Bound) -> VaultEntry {
    VaultEntry { name, hosts: hosts.clone(), header: header.clone(), user: user.clone() }
}

/// A new secret as it is stored, or what is wrong with it.
pub fn checked(NewSecret { value, hosts, header, user }: NewSecret) -> Result<Bound, ToolError> {
    let clean = |it: Option<String>| Some(it?.trim().to_owned()).filter(|it| !it.is_empty());
    let (value, header, user) = (value.reveal().trim().to_owned(), clean(header), clean(user));
    let hosts = hosts.iter().flat_map(|it| it.split(',')).filter(|it| !it.trim().is_empty());
    let hosts = hosts
        .map(|it| Ok(Destination::host(it)?.to_string()))
        .collect::<Result<Vec<_>, ToolError>>()?;
    let is_name = |it: &String| {
        it.len() <= 100 && it.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
    };
    let why = if !(LENGTHS.contains(&value.len()) || value.starts_with("env:"))
        || value.contains(char::is_control)
    {
        format!(
            "a secret is one line of {} to {} bytes. A shorter one could not be kept from the model",
            LENGTHS.start(),
            LENGTHS.end()
        )
    } else if !(1..=MAX_HOSTS).contains(&hosts.len()) {
        format!("a secret needs the hosts that it may go to, and at most {MAX_HOSTS}")
    } else if !header.as_ref().is_none_or(is_name) {
        "give only the header's name, such as X-Api-Key".to_owned()
    } else if user.as_ref().is_some_and(|it| {
        header.is_some() || it.len() > 300 || it.contains(|it: char| it == ':' || it.is_control())
    }) {
        "a user's name is one short line with no colon, and goes with no header".to_owned()
    } else {
        return Ok(Bound { value, hosts, header, user });
    };
    Err(why.into())
}

/// The secret itself, if it may go to `url`.
pub(crate) fn value_for<'a>(
    setup: &'a Setup,
    name: &str,
    url: &Url,
) -> Result<(&'a Bound, String), ToolError> {
    let (bound, host) = (find(setup, name)?.1, Destination::of(url).to_string());
    if !bound.hosts.contains(&host) {
        let hosts = text::join(&bound.hosts);
        return Err(ToolError::Forbidden(format!(
            "{name} may go only to {hosts}, and not to {host}"
        )));
    } else if url.scheme() != "https" && !hexis_net::is_loopback(url) {
        return Err(ToolError::Forbidden("a secret goes only to an https:// URL".to_owned()));
    }
    Ok((bound, Secrets::look_up(name, &bound.value)?))
}

fn find<'a>(setup: &'a Setup, asked: &str) -> Result<(SecretName, &'a Bound), ToolError> {
    let name: SecretName = asked.trim().parse()?;
    let bound = setup.secrets.bound(Holder::Vault, name.as_str()).ok_or_else(|| {
        ToolError::NotFound(format!(
            "there is no secret {name}. The user can run: hexis secrets set {name} --host HOST"
        ))
    })?;
    Ok((name, bound))
}

fn describe(VaultEntry { name, hosts, user, .. }: &VaultEntry) -> String {
    let user = user.as_ref().map(|user| format!(", the password of {}", text::quote(user)));
    format!("- {name}: for {}{}", text::join(hosts), user.unwrap_or_default())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListCredentials {}

impl Tool for ListCredentials {
    type Needs = ();

    const NAME: &str = "credential_list";
    const DESCRIPTION: &str =
        "List the names of the secrets in the vault, and the hosts that each may go to.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::PRIVATE;

    async fn run(self, (): (), context: &ToolContext<'_>) -> Result<Output, ToolError> {
        Ok(context.listing(entries(context.setup.secrets).iter().map(describe)).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadCredential {
    name: String,
}

impl Tool for ReadCredential {
    type Needs = ();

    const NAME: &str = "credential_read";
    const DESCRIPTION: &str =
        "See whether a secret is in the vault, and what it is for. You never see its value.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 0;
    const READ_ONLY: bool = true;
    const RESULT: Marks = Marks::PRIVATE;

    async fn run(self, (): (), context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (name, bound) = find(&context.setup, &self.name)?;
        Ok(format!(
            "{}\nTo use it, give its name to a tool that takes a secret.",
            describe(&entry(name, bound))
        )
        .into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WriteCredential {
    name: String,
    /// The only ones that it may go to, such as example.com.
    hosts: Vec<String>,
    /// Whose password it is.
    user: Option<String>,
}

impl WriteCredential {
    fn secret(&self) -> Result<Bound, ToolError> {
        // Sites ask for each kind of character.
        let value = Secret::new(&format!("Hx7-{}", &Secret::random().reveal()[..28]));
        checked(NewSecret {
            value,
            hosts: self.hosts.clone(),
            header: None,
            user: self.user.clone(),
        })
    }
}

impl Tool for WriteCredential {
    type Needs = Arc<dyn Keyring>;

    const NAME: &str = "credential_write";
    const DESCRIPTION: &str = "Make up a new password, and keep it in the vault. Never ask for a secret that \
                               the user has: they store it with `hexis secrets set NAME --host HOST`.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const CONTEXTS: &[Context] = ATTENDED;
    const NEEDS_APPROVAL: bool = true;
    const RESULT: Marks = Marks::PRIVATE;

    async fn bind(
        &mut self,
        _: Self::Needs,
        _: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        self.name.parse::<SecretName>()?;
        self.secret().map(|_| Vec::new())
    }

    async fn run(self, keyring: Self::Needs, _: &ToolContext<'_>) -> Result<Output, ToolError> {
        let name = self.name.parse()?;
        match keyring.put(&name, Some(self.secret()?))? {
            true => Ok(format!("The vault has a new password called {name}.").into()),
            false => Err(format!("a secret is already called {name}, and stays as it is").into()),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeleteCredential {
    name: String,
}

impl Tool for DeleteCredential {
    type Needs = Arc<dyn Keyring>;

    const NAME: &str = "credential_delete";
    const DESCRIPTION: &str = "Delete a secret from the vault, for good.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 1;
    const CONTEXTS: &[Context] = ATTENDED;
    const NEEDS_APPROVAL: bool = true;
    const RESULT: Marks = Marks::PRIVATE;

    async fn bind(
        &mut self,
        _: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        find(&context.setup, &self.name).map(|_| Vec::new())
    }

    async fn run(
        self,
        keyring: Self::Needs,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        keyring.put(&find(&context.setup, &self.name)?.0, None)?;
        Ok("It is deleted.".to_owned().into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FetchWithCredential {
    url: String,
    /// The name of a secret for that host.
    secret: String,
    /// Where to go on in a page that was cut.
    offset: Option<usize>,
}

impl FetchWithCredential {
    fn args(&self) -> FetchArgs {
        FetchArgs { url: self.url.clone(), offset: self.offset, stays_on_host: true }
    }
}

impl Tool for FetchWithCredential {
    type Needs = ();

    const NAME: &str = "credential_fetch";
    const DESCRIPTION: &str =
        "Like web_fetch, for a page or an API that takes a secret from the vault.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const RESULT: Marks = PRIVATE;
    const GRANT: GrantScope = GrantScope::Host;

    fn obstacle(setup: &Setup) -> Option<String> {
        let why = "the vault is empty. Run: hexis secrets set NAME --host HOST";
        setup.secrets.all_bound(Holder::Vault).next().is_none().then(|| why.to_owned())
    }

    async fn bind(&mut self, (): (), context: &ToolContext<'_>) -> Result<Vec<Binding>, ToolError> {
        value_for(&context.setup, &self.secret, &self.args().target()?).map(|_| Vec::new())
    }

    /// No link is free here, since a stranger's link would be followed in the user's name.
    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::Arguments(Destination::of(&self.args().target().ok()?)))
    }

    async fn run(self, (): (), context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (bound, secret) = value_for(&context.setup, &self.secret, &self.args().target()?)?;
        let coded =
            bound.user.as_ref().map(|user| BASE64_STANDARD.encode(format!("{user}:{secret}")));
        let (header, value) = match (&bound.header, &coded) {
            (Some(header), _) => (header.as_str(), secret.clone()),
            (None, Some(coded)) => ("authorization", format!("Basic {coded}")),
            (None, None) => ("authorization", format!("Bearer {secret}")),
        };
        // A server may show a request's headers, in a page that Hexis writes as Markdown.
        let marked_up = hexis_html::to_text(
            &secret.replace('&', "&amp;").replace('<', "&lt;"),
            None,
            usize::MAX,
        );
        let forms = [secret, marked_up, coded.unwrap_or_default()];
        let conceal =
            |page: &str| text::redact(&context.setup.secrets.redact(page), &forms).into_owned();
        let (signature, allowed) =
            (Signature { header, value: &value, conceal: &conceal }, context.setup.web.allowed());
        let page = web::fetch_signed(self.args(), &allowed, context.limit(), Some(&signature));
        Ok(context.cancellable(page).await??.into())
    }
}
