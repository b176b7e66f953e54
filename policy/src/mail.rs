//! Mail addresses, in the one form that is approved, granted and sent to.

use std::fmt;
use std::str::FromStr;

use hexis_protocol::Invalid;
use url::Host;

/// Plain ASCII with no space, bracket or quote, so it cannot break out of a header or a command.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MailAddress(String);

impl MailAddress {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn domain(&self) -> &str {
        self.0.rsplit('@').next().unwrap_or_default()
    }

    /// As it is compared.
    pub fn folded(&self) -> String {
        self.0.to_ascii_lowercase()
    }
}

impl FromStr for MailAddress {
    type Err = Invalid;

    /// A name before the address is dropped, since it could make one person look like another.
    fn from_str(typed: &str) -> Result<Self, Invalid> {
        let named = typed.trim().strip_suffix('>').and_then(|rest| rest.split_once('<'));
        let named = named.filter(|(name, _)| !name.contains('@'));
        let bare = named.map_or(typed.trim(), |(_, address)| address);
        let is_atom = |atom: &str| {
            let is_fit =
                |it: u8| it.is_ascii_alphanumeric() || b"!#$%&'*+-/=?^_`{|}~".contains(&it);
            !atom.is_empty() && atom.bytes().all(is_fit)
        };
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
        };
        let clean = || {
            let (local, domain) = bare.trim_start_matches("mailto:").split_once('@')?;
            let Host::Domain(domain) = Host::parse(domain).ok()? else { return None };
            let is_sound = local.split('.').all(is_atom) && domain.split('.').all(is_label);
            Some(format!("{local}@{domain}")).filter(|it| is_sound && it.len() <= 254)
        };
        let rule = "Write one address on one line, such as me@example.org, in ASCII before the @.";
        let clean = clean().filter(|_| !typed.trim().contains(char::is_control));
        clean.map(Self).ok_or_else(|| Invalid::new(typed, "a mail address", rule))
    }
}

impl fmt::Display for MailAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_one_mailbox_and_nothing_else() {
        let read = |typed: &str| typed.parse::<MailAddress>().ok().map(|it| it.0);
        for typed in [" Jo@Example.ORG\n", "Doe, Jo <Jo@example.org>", "mailto:Jo@example.org"] {
            assert_eq!(read(typed).unwrap(), "Jo@example.org");
        }
        assert_eq!(read("jo@bücher.example").unwrap(), "jo@xn--bcher-kva.example");
        for typed in [
            "a@b.org\r\nBcc: c@d.org",
            "Jo\n <a@b.org>",
            "a@b.org, c@d.org",
            "a@b.org <c@d.org>",
            "<a@b.org>, <c@d.org>",
            "a@b.org> NOTIFY=NEVER",
            "\"a b\"@c.org",
            "a@[127.0.0.1]",
            "@b.org",
            "a@",
        ] {
            assert_eq!(read(typed), None, "{typed}");
        }
    }
}
