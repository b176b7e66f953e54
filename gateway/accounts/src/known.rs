//! The large providers, whose servers need no search.

use hexis_contract::AuthProvider;

pub(crate) struct Known {
    pub domains: &'static [&'static str],
    /// What the names of its mail exchangers end with, for a customer's own domain.
    pub exchangers: &'static [&'static str],
    pub imap: &'static str,
    pub smtp: &'static str,
    /// With `{}` for the address.
    pub calendar: Option<&'static str>,
    pub contacts: Option<&'static str>,
    pub login: Option<AuthProvider>,
    /// Whether it puts a copy of each sent mail into the mailbox by itself.
    pub files_sent_mail: bool,
    pub advice: &'static str,
}

pub(crate) const KNOWN: [Known; 5] = [
    Known {
        domains: &["gmail.com", "googlemail.com"],
        exchangers: &[".google.com", ".googlemail.com"],
        imap: "imaps://imap.gmail.com",
        smtp: "smtps://smtp.gmail.com",
        calendar: Some("https://apidata.googleusercontent.com/caldav/v2/{}/user"),
        contacts: Some("https://www.googleapis.com/.well-known/carddav"),
        login: Some(AuthProvider::Google),
        files_sent_mail: true,
        advice: "Make an app password at https://myaccount.google.com/apppasswords",
    },
    Known {
        domains: &["icloud.com", "me.com", "mac.com"],
        exchangers: &[".icloud.com"],
        imap: "imaps://imap.mail.me.com",
        smtp: "smtp://smtp.mail.me.com",
        calendar: Some("https://caldav.icloud.com"),
        contacts: Some("https://contacts.icloud.com"),
        login: None,
        files_sent_mail: false,
        advice: "Make an app-specific password at https://account.apple.com",
    },
    Known {
        domains: &["fastmail.com", "fastmail.fm"],
        exchangers: &[".messagingengine.com"],
        imap: "imaps://imap.fastmail.com",
        smtp: "smtps://smtp.fastmail.com",
        calendar: Some("https://caldav.fastmail.com"),
        contacts: Some("https://carddav.fastmail.com"),
        login: None,
        files_sent_mail: false,
        advice: "Make an app password in Fastmail's settings, under Privacy & Security",
    },
    Known {
        domains: &["outlook.com", "hotmail.com", "live.com", "msn.com"],
        exchangers: &[".outlook.com", ".mx.microsoft"],
        imap: "imaps://outlook.office365.com",
        smtp: "smtp://smtp.office365.com",
        calendar: None,
        contacts: None,
        login: Some(AuthProvider::Microsoft),
        files_sent_mail: true,
        advice: "Microsoft takes no passwords for mail",
    },
    Known {
        domains: &["yahoo.com", "ymail.com"],
        exchangers: &[".yahoodns.net"],
        imap: "imaps://imap.mail.yahoo.com",
        smtp: "smtps://smtp.mail.yahoo.com",
        calendar: Some("https://caldav.calendar.yahoo.com"),
        contacts: Some("https://carddav.address.yahoo.com"),
        login: None,
        files_sent_mail: true,
        advice: "Make an app password at https://login.yahoo.com/account/security",
    },
];
