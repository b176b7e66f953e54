//! Finding the servers of a mail address.
//!
//! DNS can be forged, so it may only choose among the known providers and the domain's own hosts.
//! Any other host must be named by the domain itself, over HTTPS.

use std::time::Duration;

use futures_util::future::join_all;
use hexis_net::Route;
use hexis_policy::mail::MailAddress;
use hickory_resolver::Resolver;
use hickory_resolver::proto::rr::{RData, RecordType};
use url::Url;

use crate::http;
use crate::known::{KNOWN, Known};
use crate::mail::{Protocol, Server};

const PATIENCE: Duration = Duration::from_secs(6);

#[derive(Debug, Default, PartialEq)]
pub(crate) struct MailServers {
    pub imap: Option<String>,
    pub smtp: Option<String>,
    pub user: Option<String>,
}

pub(crate) async fn provider(address: &MailAddress) -> Option<&'static Known> {
    let domain = address.domain();
    match KNOWN.iter().find(|known| known.domains.contains(&domain)) {
        Some(known) => Some(known),
        None => by_exchanger(&look_up(domain, RecordType::MX).await),
    }
}

fn by_exchanger(records: &[(String, u16)]) -> Option<&'static Known> {
    let (first, _) = records.first()?;
    KNOWN.iter().find(|known| known.exchangers.iter().any(|end| first.ends_with(end)))
}

/// For a domain of no known provider.
pub(crate) async fn mail_servers(address: &MailAddress) -> MailServers {
    let domain = address.domain();
    let places = [format!("autoconfig.{domain}"), format!("{domain}/.well-known/autoconfig")];
    let asked = places.iter().map(|place| async move {
        let url = Url::parse(&format!("https://{place}/mail/config-v1.1.xml")).ok()?;
        let answer = http::fetch(&url, PATIENCE).await.ok().filter(|it| it.status.is_success())?;
        autoconfig(&String::from_utf8_lossy(&answer.body), address)
    });
    if let Some(found) = join_all(asked).await.into_iter().flatten().next() {
        return found;
    }
    let (imap, smtp) = tokio::join!(
        search(domain, Protocol::Imap, [("imaps", "imaps"), ("imap", "imap")]),
        search(domain, Protocol::Smtp, [("submissions", "smtps"), ("submission", "smtp")]),
    );
    MailServers { imap, smtp, user: None }
}

/// The file that Thunderbird reads too. Servers without TLS are passed over.
fn autoconfig(file: &str, address: &MailAddress) -> Option<MailServers> {
    let (file, local) =
        (roxmltree::Document::parse(file).ok()?, address.as_str().split('@').next()?);
    let first = |kind: &str| {
        file.descendants().filter(|it| it.attribute("type") == Some(kind)).find_map(|server| {
            let field = |name| {
                let written = server.children().find(|it| it.has_tag_name(name))?.text()?.trim();
                let filled = written.replace("%EMAILADDRESS%", address.as_str());
                Some(
                    filled
                        .replace("%EMAILLOCALPART%", local)
                        .replace("%EMAILDOMAIN%", address.domain()),
                )
            };
            let scheme = match field("socketType")?.as_str() {
                "SSL" => format!("{kind}s"),
                "STARTTLS" => kind.to_owned(),
                _ => return None,
            };
            Some((
                format!("{scheme}://{}:{}", field("hostname")?, field("port")?),
                field("username"),
            ))
        })
    };
    let ((imap, user), (smtp, _)) = (first("imap")?, first("smtp")?);
    Some(MailServers { imap: Some(imap), smtp: Some(smtp), user })
}

/// The first server that answers with a sound certificate: by RFC 6186's records, or by a usual name.
async fn search(domain: &str, protocol: Protocol, ways: [(&str, &str); 2]) -> Option<String> {
    let mut candidates = Vec::new();
    for (service, scheme) in ways {
        let listed = look_up(&format!("_{service}._tcp.{domain}"), RecordType::SRV).await;
        let own = listed.into_iter().filter(|(host, _)| is_within(host, domain));
        candidates.extend(own.map(|(host, port)| format!("{scheme}://{host}:{port}")));
    }
    for host in [format!("{}.{domain}", ways[1].1), format!("mail.{domain}"), domain.to_owned()] {
        candidates.extend(ways.map(|(_, scheme)| format!("{scheme}://{host}")));
    }
    let tried = candidates.into_iter().map(|url| async move {
        Server::parse(&url, protocol).ok()?.answers(PATIENCE).await.then_some(url)
    });
    join_all(tried).await.into_iter().flatten().next()
}

/// Where RFC 6764 has a domain's CalDAV or CardDAV server.
pub(crate) async fn dav_server(domain: &str, service: &str) -> String {
    let listed = look_up(&format!("_{service}s._tcp.{domain}"), RecordType::SRV).await;
    let own = listed.into_iter().find(|(host, _)| is_within(host, domain));
    own.map_or(format!("https://{domain}"), |(host, port)| format!("https://{host}:{port}"))
}

pub(crate) fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Each host and its port, the preferred one first. Behind a proxy, only that looks names up.
async fn look_up(name: &str, kind: RecordType) -> Vec<(String, u16)> {
    let found = async {
        let route = Route::to(&Url::parse(&format!("https://{name}")).ok()?).ok()?;
        let resolver =
            Resolver::builder_tokio().ok().filter(|_| route.is_direct())?.build().ok()?;
        tokio::time::timeout(PATIENCE, resolver.lookup(format!("{name}."), kind)).await.ok()?.ok()
    };
    let found = found.await;
    let records =
        found.iter().flat_map(|it| it.answers()).filter_map(|record| match &record.data {
            RData::MX(mx) => Some((mx.preference, mx.exchange.to_ascii(), 25)),
            RData::SRV(srv) => Some((srv.priority, srv.target.to_ascii(), srv.port)),
            _ => None,
        });
    let mut records: Vec<_> = records.collect();
    records.sort();
    let bare = |(_, host, port): (_, String, _)| (host.trim_end_matches('.').to_lowercase(), port);
    records.into_iter().take(4).map(bare).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dns_chooses_only_a_known_provider_or_a_host_of_the_domain() {
        let imap = |host: &str| by_exchanger(&[(host.to_owned(), 25)]).map(|known| known.imap);
        assert_eq!(imap("in1-smtp.messagingengine.com"), Some("imaps://imap.fastmail.com"));
        assert_eq!(imap("mx.notgoogle.com"), None);
        assert!(is_within("imap.example.org", "example.org"));
        assert!(!is_within("imap.badexample.org", "example.org"));
    }
}
