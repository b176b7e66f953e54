//! Adding an account: finding it, and trying its password before anything is saved.

use std::sync::Arc;
use std::time::Duration;

use hexis_contract::{AccountKind, AccountPlan, AccountSettings, AuthProvider, NewAccount};
use hexis_policy::mail::MailAddress;
use hexis_protocol::AccountName;
use hexis_secrets::{Bound, Secrets};
use hexis_text as text;
use url::Url;

use crate::account::hosts_of;
use crate::dav::{self, Dav};
use crate::mail::{self, Protocol, Server};
use crate::{
    Account, AccountError, Result, Tokens, asana, calendar, cards, discover, http, oauth, todoist,
};

const MAX_FIELD: usize = 2000;

/// An account whose servers have taken its password.
pub struct Proven {
    pub settings: AccountSettings,
    pub password: Option<Bound>,
    /// What was found there.
    pub detail: String,
}

/// `earlier` is the account that it replaces, which serves where no target is given.
pub async fn plan(
    new: &NewAccount,
    earlier: Option<&AccountSettings>,
    secrets: &Secrets,
    patience: Duration,
) -> Result<AccountPlan> {
    let (target, kind) = (given("the address", &new.target)?, new.kind);
    let is_mail =
        new.imap.is_some() || new.smtp.is_some() || new.sender_name.is_some() || new.send_only;
    if is_mail && kind != AccountKind::Mail {
        return Err("only a mail account has an IMAP or SMTP server, or a sender's name".into());
    }
    let blank = AccountSettings { kind, ..AccountSettings::default() };
    let mut plan = AccountPlan {
        settings: blank,
        needs_password: true,
        needs_login: false,
        advice: None,
        offers_login: None,
    };
    match (kind, target, earlier.filter(|it| it.kind == kind && !it.feed)) {
        (AccountKind::Todoist | AccountKind::Asana, Some(_), _) => {
            return Err(format!("{kind} takes only a token, and no address").into());
        }
        (AccountKind::Todoist, ..) => plan.advice = Some(todoist::ADVICE.to_owned()),
        (AccountKind::Asana, ..) => plan.advice = Some(asana::ADVICE.to_owned()),
        (_, None, Some(earlier)) => {
            plan.offers_login = earlier.login;
            plan.settings = AccountSettings { login: None, ..earlier.clone() };
        }
        (AccountKind::Mail, None, None) => return Err("give the mail address".into()),
        (_, None, None) => return Err("give the server's URL, or your address there".into()),
        (AccountKind::Mail, Some(address), _) => find_mail(&mut plan, new, &address.parse()?).await,
        (_, Some(address), _) if address.contains('@') && !address.contains('/') => {
            find_by_address(&mut plan, &address.parse()?).await?;
        }
        (_, Some(typed), _) => find_by_url(&mut plan, &web_address(&typed)?, patience).await?,
    }
    let settings = &mut plan.settings;
    let server = |typed: Option<String>, protocol| {
        typed
            .map(|typed| Ok::<_, AccountError>(Server::parse(&typed, protocol)?.to_string()))
            .transpose()
    };
    settings.user = given("the user", &new.user)?.or(settings.user.take());
    settings.sender_name = given("the name", &new.sender_name)?.or(settings.sender_name.take());
    if let Some(address) = given("the address", &new.address)? {
        settings.address = Some(address.parse::<MailAddress>()?.to_string());
    }
    if kind == AccountKind::Mail {
        let imap =
            given("the server", &new.imap)?.or(settings.url.take()).filter(|_| !new.send_only);
        settings.url = server(imap, Protocol::Imap)?;
        settings.smtp =
            server(given("the server", &new.smtp)?.or(settings.smtp.take()), Protocol::Smtp)?;
        if settings.url.is_none()
            && (settings.smtp.is_none() || !(new.send_only || earlier.is_some()))
        {
            let why = "the servers of that address were not found. Name its IMAP and SMTP servers";
            return Err(AccountError::NotFound(why.to_owned()));
        }
    }
    let is_signed_in = |provider: &AuthProvider| {
        let login = secrets.login(&oauth::name(*provider, settings.address.as_deref()));
        new.password.is_none() && login.is_some_and(|login| login.access_token.is_some())
    };
    settings.login = plan.offers_login.filter(is_signed_in);
    let takes_no_password =
        |it: AuthProvider| it == AuthProvider::Microsoft || kind != AccountKind::Mail;
    plan.needs_login = settings.login.is_none() && plan.offers_login.is_some_and(takes_no_password);
    plan.needs_password = settings.login.is_none() && !settings.feed && !plan.needs_login;
    Ok(plan)
}

/// Fails for an account that can only be used with a login, and has none.
fn require_login(
    AccountPlan { settings, needs_login, offers_login, .. }: &AccountPlan,
) -> Result<()> {
    match offers_login.filter(|_| *needs_login) {
        Some(provider) => Err(AccountError::Rejected(format!(
            "{provider} takes a login for this, and no password. Run: hexis auth {provider} login {}",
            settings.address.as_deref().unwrap_or_default()
        ))),
        None => Ok(()),
    }
}

pub async fn prove(
    new: &NewAccount,
    name: &AccountName,
    plan: AccountPlan,
    tokens: &Arc<dyn Tokens>,
    patience: Duration,
) -> Result<Proven> {
    require_login(&plan)?;
    let AccountPlan { mut settings, needs_password, .. } = plan;
    let value = match (&new.password, settings.feed) {
        (_, true) => Some(web_address(new.target.as_deref().unwrap_or_default())?.to_string()),
        (Some(password), _) => given("the password", &Some(password.reveal().to_owned()))?,
        (None, _) => None,
    };
    if needs_password && value.is_none() {
        return Err("it needs a password, or a token".into());
    }
    let bind = |settings: &AccountSettings| {
        let hosts = hosts_of(settings)?;
        let password = value.clone().map(|value| Bound { value, hosts, ..Bound::default() });
        let account =
            Account::new(name.clone(), settings.clone(), password.as_ref(), tokens, patience)?;
        Ok::<_, AccountError>((account, password))
    };
    if matches!(settings.kind, AccountKind::Calendar | AccountKind::Contacts) && !settings.feed {
        if settings.user.is_none() && settings.address.is_none() {
            return Err("it needs the name of the user to sign in as".into());
        }
        let (account, _) = bind(&settings)?;
        let (home, address) = dav::find_home(&account).await?;
        let user = account.user().to_owned();
        let address = address.iter().chain([&user]).find_map(|it| it.parse::<MailAddress>().ok());
        settings.address = settings.address.or(address.map(|it| it.to_string()));
        (settings.url, settings.user) = (Some(home.into()), Some(user));
    }
    let (account, password) = bind(&settings)?;
    Ok(Proven { detail: test(&account).await?, settings, password })
}

/// Signs in to each of its servers, and says what is there.
pub async fn test(account: &Account) -> Result<String> {
    match account.settings.kind {
        AccountKind::Mail => mail::test(account).await,
        AccountKind::Calendar if account.settings.feed => calendar::test_feed(account).await,
        AccountKind::Calendar => {
            let all = Dav::of(account)?.collections().await?;
            if all.is_empty() {
                return Ok("it has no calendar yet, so make one in your calendar app".to_owned());
            }
            let names = text::join(all.iter().map(|it| text::quote(&it.name)));
            Ok(format!("{}: {names}", text::counted(all.len() as u64, "calendar")))
        }
        AccountKind::Contacts => {
            Ok(text::counted(cards::fetch(account).await?.cards.len() as u64, "contact"))
        }
        AccountKind::Todoist => todoist::test(account).await,
        AccountKind::Asana => asana::test(account).await,
    }
}

async fn find_mail(plan: &mut AccountPlan, new: &NewAccount, address: &MailAddress) {
    let settings = &mut plan.settings;
    settings.address = Some(address.to_string());
    let named = [&new.imap, &new.smtp].map(|it| it.as_deref().filter(|it| !it.trim().is_empty()));
    let known = match named {
        [None, None] => discover::provider(address).await,
        [imap, smtp] => mail::known_at(imap.or(smtp).unwrap_or_default()),
    };
    if let Some(known) = known {
        (settings.url, settings.smtp) = (Some(known.imap.to_owned()), Some(known.smtp.to_owned()));
        (plan.offers_login, plan.advice) = (known.login, Some(known.advice.to_owned()));
    } else if named == [None, None] {
        let found = discover::mail_servers(address).await;
        (settings.url, settings.smtp, settings.user) = (found.imap, found.smtp, found.user);
    }
}

async fn find_by_address(plan: &mut AccountPlan, address: &MailAddress) -> Result<()> {
    let is_calendar = plan.settings.kind == AccountKind::Calendar;
    plan.settings.address = Some(address.to_string());
    plan.settings.url = Some(match discover::provider(address).await {
        Some(known) => {
            (plan.offers_login, plan.advice) = (known.login, Some(known.advice.to_owned()));
            let url = if is_calendar { known.calendar } else { known.contacts };
            let none = "its provider has no CalDAV or CardDAV. Publish the calendar and add that \
                        link, or export the contacts as a vCard file";
            url.ok_or(none)?.replace("{}", address.as_str())
        }
        None => {
            discover::dav_server(address.domain(), if is_calendar { "caldav" } else { "carddav" })
                .await
        }
    });
    Ok(())
}

async fn find_by_url(plan: &mut AccountPlan, url: &Url, patience: Duration) -> Result<()> {
    let answer = http::fetch(url, patience).await?;
    let start = String::from_utf8_lossy(&answer.body[..answer.body.len().min(200)]);
    plan.settings.feed = plan.settings.kind == AccountKind::Calendar
        && answer.status.is_success()
        && start.to_ascii_uppercase().contains("BEGIN:VCALENDAR");
    if !plan.settings.feed && url.path().ends_with(".ics") {
        let why = format!("that link gives no calendar ({}). Copy it again", answer.status);
        return Err(AccountError::NotFound(why));
    }
    let shown =
        if plan.settings.feed { url.origin().ascii_serialization() } else { url.to_string() };
    plan.settings.url = Some(shown);
    Ok(())
}

fn web_address(typed: &str) -> Result<Url> {
    let (scheme, rest) = typed.trim().split_once("://").unwrap_or(("https", typed.trim()));
    let scheme = if scheme.to_lowercase().starts_with("webcal") { "https" } else { scheme };
    let url = Url::parse(&format!("{scheme}://{rest}")).ok().filter(|url| url.has_host());
    let url = url.ok_or("that is not a URL. Write one such as https://dav.example.org")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the URL cannot hold a user or a password. Give them apart from it".into());
    }
    Ok(url)
}

/// Without the space around it, and `None` if nothing is left.
fn given(what: &str, typed: &Option<String>) -> Result<Option<String>> {
    match typed.as_deref().map(str::trim) {
        Some(typed) if typed.len() > MAX_FIELD || typed.contains(char::is_control) => {
            Err(format!("{what} takes one line of at most {MAX_FIELD} bytes").into())
        }
        typed => Ok(typed.filter(|it| !it.is_empty()).map(str::to_owned)),
    }
}
