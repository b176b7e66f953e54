//! WebDAV, as far as CalDAV and CardDAV need it.

use std::collections::BTreeMap;

use hexis_contract::AccountKind;
use hexis_protocol::Secret;
use reqwest::StatusCode;
use url::Url;

use crate::discover::is_within;
use crate::http::{Answer, Http, follow};
use crate::known::KNOWN;
use crate::{Account, AccountError, Result};

pub(crate) const NAMESPACES: &str = r#"xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav" xmlns:a="urn:ietf:params:xml:ns:carddav""#;
const MAX_REDIRECTS: usize = 5;

/// One origin. The password goes to no other.
pub(crate) struct Dav<'a> {
    pub account: &'a Account,
    http: Http,
    home: Url,
}

/// A resource, with the properties that it has, by their local names.
pub(crate) struct Resource {
    pub url: Url,
    properties: BTreeMap<String, Value>,
}

#[derive(Default)]
struct Value {
    text: String,
    links: Vec<String>,
    /// The elements within it, each by its attribute `name` if it has one.
    names: Vec<String>,
}

/// A calendar that takes events, or an address book.
#[derive(Clone)]
pub(crate) struct Collection {
    pub url: Url,
    pub name: String,
    pub is_writable: bool,
    /// Whether its server says that others have it too.
    pub is_shared: bool,
}

impl<'a> Dav<'a> {
    pub fn of(account: &'a Account) -> Result<Self> {
        let home = account.settings.url.as_deref().and_then(|url| Url::parse(url).ok());
        Self::at(account, home.ok_or("it has no URL")?)
    }

    fn at(account: &'a Account, home: Url) -> Result<Self> {
        Ok(Self { account, http: Http::to(&home, account.patience)?, home })
    }

    pub async fn send(
        &self,
        method: &str,
        url: &Url,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<Answer> {
        let host = self.home.host_str().unwrap_or_default();
        if url.origin() != self.home.origin() {
            return Err(AccountError::Failed(format!(
                "{host} links to another server. Add the account again"
            )));
        }
        let attempt = |secret: Secret| async move {
            let request = self.http.request(method, url).body(body.to_owned());
            let request =
                headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
            let answer = self.http.send(match self.account.has_login() {
                true => request.bearer_auth(secret.reveal()),
                false => request.basic_auth(self.account.user(), Some(secret.reveal())),
            });
            match answer.await? {
                answer if answer.status == StatusCode::UNAUTHORIZED => Err(AccountError::Rejected(
                    format!("{host} did not take the user or the password"),
                )),
                answer => Ok(answer),
            }
        };
        self.account.signed_in(attempt).await
    }

    /// A `PROPFIND` or a `REPORT`.
    pub async fn query(
        &self,
        method: &str,
        url: &Url,
        depth: &str,
        body: &str,
    ) -> Result<Vec<Resource>> {
        resources(url, &self.ask(method, url, depth, body).await?)
    }

    async fn ask(&self, method: &str, url: &Url, depth: &str, body: &str) -> Result<Answer> {
        let headers = [("depth", depth), ("content-type", "application/xml; charset=utf-8")];
        self.send(method, url, &headers, body).await
    }

    /// By name, which keeps the first one the same from call to call.
    pub async fn collections(&self) -> Result<Vec<Collection>> {
        let asked = propfind(
            "<d:resourcetype/><d:displayname/><d:current-user-privilege-set/><c:supported-calendar-component-set/>",
        );
        let mut all = self.query("PROPFIND", &self.home, "1", &asked).await?;
        let allows = |it: &Resource, property, names: &[&str]| {
            let listed = it.properties.get(property).map(|value| &value.names);
            listed.is_none_or(|all| {
                all.is_empty() || all.iter().any(|it| names.contains(&it.as_str()))
            })
        };
        all.retain(|it| {
            it.is(self.account.settings.kind)
                && allows(it, "supported-calendar-component-set", &["VEVENT"])
        });
        let describe = |it: &Resource| {
            let folder = it.url.path().trim_end_matches('/');
            let name = Some(it.text("displayname").trim()).filter(|name| !name.is_empty());
            let mut url = it.url.clone();
            url.set_path(&format!("{folder}/"));
            Collection {
                name: name.or(folder.rsplit('/').next()).unwrap_or_default().to_owned(),
                is_writable: allows(
                    it,
                    "current-user-privilege-set",
                    &["all", "write", "write-content", "bind"],
                ),
                is_shared: folder.contains("_shared_by_")
                    || it
                        .properties
                        .get("resourcetype")
                        .is_some_and(|it| it.names.iter().any(|it| it.starts_with("shared"))),
                url,
            }
        };
        let mut all: Vec<_> = all.iter().map(describe).collect();
        all.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(all)
    }
}

impl Resource {
    pub fn text(&self, property: &str) -> &str {
        self.properties.get(property).map_or("", |value| &value.text)
    }

    fn links(&self, property: &str) -> &[String] {
        self.properties.get(property).map_or(&[], |value| &value.links)
    }

    fn is(&self, kind: AccountKind) -> bool {
        let name = if kind == AccountKind::Calendar { "calendar" } else { "addressbook" };
        self.properties.get("resourcetype").is_some_and(|it| it.names.iter().any(|it| it == name))
    }
}

/// Where an account's collections are, and its user's mail address if the server says it. A server
/// that has taken the password may name another host for them, as iCloud's does.
pub(crate) async fn find_home(account: &Account) -> Result<(Url, Option<String>)> {
    let (typed, kind) = (Dav::of(account)?.home, account.settings.kind);
    let (service, home_set) = match kind {
        AccountKind::Calendar => ("caldav", "calendar-home-set"),
        _ => ("carddav", "addressbook-home-set"),
    };
    let mut starts = [typed.clone(), follow(&typed, &format!("/.well-known/{service}"))?];
    let mut elsewhere = None;
    // A bare domain is more likely a web site.
    starts.rotate_left(usize::from(typed.path() == "/"));
    for start in starts {
        let start = match locate(start, account).await? {
            Some(url) if is_near(&url, &typed) => url,
            other => {
                elsewhere = elsewhere.or(other);
                continue;
            }
        };
        let Some(first) = describe(account, start).await? else { continue };
        let principal = match first.links("current-user-principal").first() {
            Some(link) => describe(account, follow(&first.url, link)?).await?,
            None => None,
        };
        let principal = principal.as_ref().unwrap_or(&first);
        let addresses = principal.links("calendar-user-address-set").iter();
        let address =
            addresses.filter_map(|it| it.strip_prefix("mailto:")).map(str::to_owned).next();
        if first.is(kind) {
            return Ok((first.url.clone(), address));
        } else if let Some(home) = principal.links(home_set).first() {
            return Ok((follow(&principal.url, home)?, address));
        }
    }
    Err(AccountError::NotFound(match elsewhere {
        Some(url) => format!(
            "{typed} sends on to {url}, which got no password. If that is your server, add it by that URL"
        ),
        None => format!("no {service} server answers at {typed}"),
    }))
}

/// Follows redirects with no password, to a server that asks for one or speaks DAV.
async fn locate(mut url: Url, account: &Account) -> Result<Option<Url>> {
    for _ in 0..=MAX_REDIRECTS {
        let http = Http::to(&url, account.patience)?;
        let answer = http
            .send(
                http.request("PROPFIND", &url)
                    .header("depth", "0")
                    .body(propfind("<d:resourcetype/>")),
            )
            .await?;
        match answer.redirect(&url)? {
            Some(next) if next.scheme() == url.scheme() || next.scheme() == "https" => url = next,
            _ => return Ok([207, 401, 403].contains(&answer.status.as_u16()).then_some(url)),
        }
    }
    Ok(None)
}

/// Whether it is within the domain that the user named, or is a known provider's.
fn is_near(url: &Url, typed: &Url) -> bool {
    let [host, typed] = [url, typed].map(|it| it.host_str().unwrap_or_default());
    let mut known = KNOWN.iter().flat_map(|it| [it.calendar, it.contacts]).flatten();
    is_within(host, typed) || known.any(|it| it.split('/').nth(2) == Some(host))
}

/// `None` if no DAV server answers there.
async fn describe(account: &Account, mut url: Url) -> Result<Option<Resource>> {
    let asked = propfind(
        "<d:resourcetype/><d:current-user-principal/><c:calendar-home-set/><a:addressbook-home-set/><c:calendar-user-address-set/>",
    );
    for _ in 0..=MAX_REDIRECTS {
        let is_token_for =
            |provider| crate::oauth::hosts(provider).iter().any(|it| url.host_str() == Some(it));
        if !account.settings.login.is_none_or(is_token_for) {
            break;
        }
        let answer = Dav::at(account, url.clone())?.ask("PROPFIND", &url, "0", &asked).await?;
        match answer.redirect(&url)? {
            Some(next) if is_near(&next, &url) => url = next,
            _ => {
                return Ok(resources(&url, &answer).ok().and_then(|all| all.into_iter().next()));
            }
        }
    }
    Ok(None)
}

fn propfind(properties: &str) -> String {
    format!("<d:propfind {NAMESPACES}><d:prop>{properties}</d:prop></d:propfind>")
}

fn resources(asked: &Url, answer: &Answer) -> Result<Vec<Resource>> {
    let failed = |why: String| {
        AccountError::Failed(format!("{} {why}", asked.host_str().unwrap_or_default()))
    };
    if answer.status != StatusCode::MULTI_STATUS {
        return Err(failed(format!("answered {}", answer.status)));
    }
    // One stray control character in an invitation would make the whole answer invalid.
    let is_stray = |it: char| it < ' ' && !matches!(it, '\t' | '\n' | '\r');
    let body = String::from_utf8_lossy(&answer.body).replace(is_stray, "");
    let document = roxmltree::Document::parse(&body)
        .map_err(|why| failed(format!("sent broken XML: {why}")))?;
    let is = |name: &'static str| move |node: &roxmltree::Node| node.has_tag_name(("DAV:", name));
    let words = |node: roxmltree::Node| -> String {
        node.children().filter(roxmltree::Node::is_text).filter_map(|it| it.text()).collect()
    };
    let mut all = Vec::new();
    for response in document.root_element().children().filter(is("response")) {
        let link = response.children().find(is("href")).map(words).unwrap_or_default();
        let is_found = |it: &roxmltree::Node| {
            it.children().filter(is("status")).any(|it| words(it).contains(" 200"))
        };
        let groups = response.children().filter(is("propstat")).filter(is_found);
        let found =
            groups.flat_map(|it| it.children().filter(is("prop"))).flat_map(|it| it.children());
        let properties = found.filter(roxmltree::Node::is_element).map(|property| {
            let within = property.descendants().skip(1).filter(roxmltree::Node::is_element);
            let value = Value {
                text: words(property),
                links: within.clone().filter(is("href")).map(words).collect(),
                names: within
                    .map(|it| it.attribute("name").unwrap_or(it.tag_name().name()).to_owned())
                    .collect(),
            };
            (property.tag_name().name().to_owned(), value)
        });
        all.push(Resource { url: follow(asked, &link)?, properties: properties.collect() });
    }
    Ok(all)
}

/// For a text within an element.
pub(crate) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
