//! Where a gateway stores. Opening that is for `hexis-store`.

use std::fmt;
use std::path::{Path, PathBuf};

use hexis_protocol::Invalid;
use url::Url;

const POSTGRES_PORT: u16 = 5432;

#[derive(Clone, PartialEq, Eq)]
pub enum Database {
    Sqlite(PathBuf),
    Postgres(Url),
}

impl Database {
    /// Parses `postgres://…`, `sqlite:PATH`, or `sqlite`, which stands for `embedded`.
    pub fn parse(text: &str, embedded: &Path) -> Result<Self, Invalid> {
        let (scheme, rest) = text.split_once(':').unwrap_or((text, ""));
        let path = Path::new(rest.strip_prefix("//").unwrap_or(rest));
        let database = match scheme {
            "sqlite" if rest.is_empty() => Some(Self::Sqlite(embedded.to_owned())),
            "sqlite" if path.is_absolute() && !rest.contains('?') => {
                Some(Self::Sqlite(path.into()))
            }
            "postgres" | "postgresql" => Url::parse(text).ok().map(Self::Postgres),
            _ => None,
        };
        // Anything after the first word may hold a password.
        let cut = text.split_once(|next: char| !next.is_ascii_alphanumeric());
        let shown = cut.map_or_else(|| text.to_owned(), |(word, _)| format!("{word}…"));
        let rule = "Write postgres://USER:PASSWORD@HOST/NAME, sqlite:/FULL/PATH, or sqlite for the \
                    embedded one.";
        database.ok_or_else(|| Invalid::new(&shown, "a database", rule))
    }

    /// Whether both lead to one database, however each is spelt.
    pub fn is_same(&self, other: &Self) -> bool {
        let place = |url: &Url| {
            let is_here = |host: &&str| ["localhost", "127.0.0.1", "[::1]"].contains(host);
            let host = url.host_str().filter(|host| !is_here(host)).map(str::to_lowercase);
            let name = Some(url.path().trim_matches('/')).filter(|name| !name.is_empty());
            (host, url.port().unwrap_or(POSTGRES_PORT), name.unwrap_or(url.username()).to_owned())
        };
        match (self, other) {
            (Self::Postgres(one), Self::Postgres(other)) => place(one) == place(other),
            (Self::Sqlite(one), Self::Sqlite(other)) => resolve(one) == resolve(other),
            _ => false,
        }
    }

    /// Whether deleting `folder`, which follows no link, would take it away.
    pub fn is_within(&self, folder: &Path) -> bool {
        matches!(self, Self::Sqlite(file) if !folder.is_symlink() && resolve(file).starts_with(resolve(folder)))
    }
}

/// Without links or `..`, as far as the path exists.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => resolve(folder).join(name),
        _ => path.to_owned(),
    })
}

/// Shows no password.
impl fmt::Display for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(formatter, "sqlite:{}", path.display()),
            Self::Postgres(url) => {
                let mut url = url.clone();
                let _ = url.set_password(None);
                url.set_query(None);
                url.fmt(formatter)
            }
        }
    }
}
