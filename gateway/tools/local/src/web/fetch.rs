use std::net::SocketAddr;
use std::time::Duration;

use hexis_policy::address::{self, Exception};
use hexis_policy::flow::Destination;
use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue, LOCATION};
use schemars::JsonSchema;
use serde::Deserialize;
use url::{Host, Url};

use super::client::{self, MAX_BODY_BYTES, PATIENCE};
use crate::Error;
use crate::text::{self, NOTE_ROOM};

const MAX_REDIRECTS: usize = 10;
const MAX_SHOWN_URL: usize = 2000;
const DOWNLOAD_PATIENCE: Duration = Duration::from_mins(5);
const ACCEPTED: &str = "text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.1";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FetchArgs {
    /// An http or https URL.
    pub url: String,
    /// Where to go on in a page that was cut, as the note at its end says.
    pub offset: Option<usize>,
    /// Whether a redirect to another host is refused.
    #[serde(skip)]
    pub stays_on_host: bool,
}

impl FetchArgs {
    /// The URL as it would be asked for.
    pub fn target(&self) -> Result<Url, Error> {
        let url = Url::parse(&self.url).ok().filter(client::is_http);
        url.ok_or_else(|| Error::argument("url", "is not an http:// or https:// URL"))
    }
}

struct Page {
    text: String,
    cut: bool,
}

/// A header that holds a secret. It goes only to the origin that was asked for.
pub struct Signature<'a> {
    pub header: &'a str,
    pub value: &'a str,
    /// Takes the secret out of the page, before that is cut into parts.
    pub conceal: &'a (dyn Fn(&str) -> String + Sync),
}

/// `allowed` lists the hosts, addresses and ranges that may be fetched although they are private.
pub async fn fetch(args: FetchArgs, allowed: &[String], limit: usize) -> Result<String, Error> {
    fetch_signed(args, allowed, limit, None).await
}

pub async fn fetch_signed(
    args: FetchArgs,
    allowed: &[String],
    limit: usize,
    signature: Option<&Signature<'_>>,
) -> Result<String, Error> {
    let (exceptions, url) = (exceptions(allowed)?, args.target()?);
    let page = async {
        read(follow(url.clone(), &exceptions, args.stays_on_host, signature).await?).await
    };
    let page = tokio::time::timeout(PATIENCE, page).await;
    let mut page = page.map_err(|_| failed(&url, format!("it took more than {PATIENCE:?}")))??;
    if let Some(signature) = signature {
        page.text = (signature.conceal)(&page.text);
    }
    page.part(args.offset.unwrap_or(0), limit)
}

pub struct Download {
    pub bytes: Vec<u8>,
    /// The header `Content-Type`.
    pub media_type: Option<String>,
}

/// All that is at a URL, of any type, under the rules of [`fetch`]. More than `most` bytes is an error.
pub async fn download(
    args: &FetchArgs,
    allowed: &[String],
    most: usize,
) -> Result<Download, Error> {
    let (exceptions, url) = (exceptions(allowed)?, args.target()?);
    let too_large = || failed(&url, format!("it is larger than {} MiB", most >> 20));
    let whole = async {
        let response = follow(url.clone(), &exceptions, args.stays_on_host, None).await?;
        if response.content_length().is_some_and(|length| length > most as u64) {
            return Err(too_large());
        }
        let media_type = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
        let media_type = media_type.map(str::to_owned);
        let body = client::body_up_to(response, most).await;
        let body = body.map_err(|error| failed(&url, client::cause(error)))?;
        if body.cut { Err(too_large()) } else { Ok(Download { bytes: body.bytes, media_type }) }
    };
    let whole = tokio::time::timeout(DOWNLOAD_PATIENCE, whole).await;
    whole.map_err(|_| failed(&url, format!("it took more than {DOWNLOAD_PATIENCE:?}")))?
}

pub(super) fn exceptions(allowed: &[String]) -> Result<Vec<Exception>, Error> {
    Ok(allowed.iter().map(|entry| entry.parse()).collect::<Result<_, _>>()?)
}

/// Checks one entry of `allowed`.
pub fn check_allowed(entry: &str) -> Result<(), Error> {
    Ok(entry.parse::<Exception>().map(drop)?)
}

async fn follow(
    mut url: Url,
    exceptions: &[Exception],
    stays_on_host: bool,
    signature: Option<&Signature<'_>>,
) -> Result<Response, Error> {
    for _ in 0..=MAX_REDIRECTS {
        let addresses = permitted_addresses(&url, exceptions).await?;
        // A second lookup could get another answer than the one that was checked.
        let pinned =
            client::direct(&url).resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses);
        let request = async {
            let request = pinned.build()?.get(url.clone()).header(ACCEPT, ACCEPTED);
            signature
                .iter()
                .fold(request, |it, signed| it.header(signed.header, signed.value))
                .send()
                .await
        };
        let response = request.await.map_err(|error| failed(&url, client::cause(error)))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let location = response.headers().get(LOCATION).filter(|_| status.is_redirection());
        let location = location.ok_or_else(|| failed(&url, format!("it answered {status}")))?;
        let next =
            url.join(&String::from_utf8_lossy(location.as_bytes())).ok().filter(client::is_http);
        let next =
            next.ok_or_else(|| failed(&url, "it redirects to something other than http or https"))?;
        if signature.is_some() && next.origin() != url.origin() {
            return Err(failed(
                &url,
                "it redirects to another server, where the secret does not go",
            ));
        } else if stays_on_host && Destination::of(&next) != Destination::of(&url) {
            let next = text::head(next.as_str(), MAX_SHOWN_URL);
            return Err(failed(
                &url,
                format!("it redirects to {next}, which its grant does not cover"),
            ));
        }
        url = next;
    }
    Err(failed(&url, format!("it redirects more than {MAX_REDIRECTS} times")))
}

pub(super) async fn permitted_addresses(
    url: &Url,
    exceptions: &[Exception],
) -> Result<Vec<SocketAddr>, Error> {
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    let mut addresses: Vec<SocketAddr> = match url.host() {
        Some(Host::Ipv4(ip)) => vec![(ip, port).into()],
        Some(Host::Ipv6(ip)) => vec![(ip, port).into()],
        _ => tokio::net::lookup_host((host, port))
            .await
            .map_err(|error| failed(url, error))?
            .collect(),
    };
    let address = addresses.first().ok_or_else(|| failed(url, "it has no address"))?.ip();
    addresses.retain(|address| address::permits(host, *address, exceptions));
    if addresses.is_empty() {
        return Err(Error::Private { host: host.to_owned(), port, address });
    }
    Ok(addresses)
}

async fn read(response: Response) -> Result<Page, Error> {
    let url = response.url().clone();
    let content_type = response.headers().get(CONTENT_TYPE).cloned();
    let content_type = content_type.unwrap_or(HeaderValue::from_static("application/octet-stream"));
    let is_html = is_html(&content_type)?;
    let broken = |error| failed(&url, client::cause(error));
    let body = client::body(response).await.map_err(broken)?;

    // reqwest decodes by the header's charset, and else by the page's own, but only a whole response.
    let own = if is_html { fhp_encoding::detect(&body.bytes).name() } else { "UTF-8" };
    let mut bounded = http::Response::new(body.bytes);
    bounded.headers_mut().insert(CONTENT_TYPE, content_type);
    let text = Response::from(bounded).text_with_charset(own).await.map_err(broken)?;
    if !is_html {
        return Ok(Page { text, cut: body.cut });
    }
    let base = url.clone();
    let text =
        tokio::task::spawn_blocking(move || hexis_html::to_text(&text, Some(base), MAX_BODY_BYTES))
            .await;
    let text = text.map_err(|error| failed(&url, error))?;
    Ok(Page { cut: body.cut || text.len() > MAX_BODY_BYTES, text })
}

/// Refuses a type that is not text at all.
fn is_html(content_type: &HeaderValue) -> Result<bool, Error> {
    let content_type = String::from_utf8_lossy(content_type.as_bytes()).to_ascii_lowercase();
    let essence = content_type.split(';').next().unwrap_or_default().trim();
    match essence.split_once('/').unwrap_or_default() {
        ("text", "html") | ("application", "xhtml+xml") => Ok(true),
        ("text", _) => Ok(false),
        ("application", format) if matches!(format.rsplit('+').next(), Some("json" | "xml")) => {
            Ok(false)
        }
        _ => Err(Error::NotText(text::head(essence, 100).to_owned())),
    }
}

impl Page {
    fn part(&self, offset: usize, limit: usize) -> Result<String, Error> {
        let (start, length) = (self.text.floor_char_boundary(offset), self.text.len());
        if offset > 0 && offset >= length {
            return Err(Error::argument("offset", format!("is past the page's {length} bytes")));
        }
        let rest = &self.text[start..];
        let shown = text::head(rest, limit.saturating_sub(NOTE_ROOM));
        let note = if rest.is_empty() {
            "The page has no text. It may need JavaScript.".to_owned()
        } else if rest.len() <= limit && !self.cut {
            return Ok(rest.to_owned());
        } else if shown.len() < rest.len() {
            let next = start + shown.len();
            format!("Cut at {next} of {length} bytes. For more, call again with offset {next}.")
        } else {
            format!("Cut: only the first {} MiB of a page can be read.", MAX_BODY_BYTES >> 20)
        };
        Ok(text::noted(shown, &note, limit))
    }
}

pub(super) fn failed(url: &Url, cause: impl ToString) -> Error {
    let host = text::head(url.host_str().unwrap_or_default(), 253).to_owned();
    Error::Fetch { host, cause: cause.to_string() }
}
