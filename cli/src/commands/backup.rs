//! `hexis backup` and `hexis restore`.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use hexis_api::Database;
use hexis_api::backup::{self, Trusted};
use hexis_files::{self as files, FileError};
use hexis_protocol::text;
use tempfile::NamedTempFile;

use super::gateway::{self, DatabaseFlag};
use super::up;
use crate::client::Client;
use crate::home::Home;
use crate::login::Login;
use crate::table::{Table, list, relative};
use crate::terminal::Yes;
use crate::{Result, block_on};

#[derive(clap::Args)]
pub struct Backup {
    /// The file, or a folder for it [default: hexis-INSTANCE-TIME.backup]
    file: Option<PathBuf>,
    /// The same
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    database: DatabaseFlag,
}

#[derive(clap::Args)]
pub struct Restore {
    /// From `hexis backup`
    file: PathBuf,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    yes: Yes,
}

impl Backup {
    /// Prints the file's path.
    pub fn run(self, home: &Home) -> Result {
        let name = format!(
            "hexis-{}-{}.backup",
            home.instance.name(),
            jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S")
        );
        let path = match self.file.or(self.output) {
            Some(folder) if folder.is_dir() => folder.join(name),
            given => given.unwrap_or(name.into()),
        };
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() => {
                return Err(format!("{} is not a plain file. Name another.", path.display()).into());
            }
            Ok(_) if !self.overwrite => {
                return Err(
                    format!("{} exists. To replace it, add --overwrite.", path.display()).into()
                );
            }
            _ => {}
        }
        let staged = take(home, self.database.database, &path)?;
        let size = indicatif::HumanBytes(staged.as_file().metadata()?.len());
        let kept =
            if self.overwrite { staged.persist(&path) } else { staged.persist_noclobber(&path) };
        kept.map_err(|failed| FileError::of("write", &path)(failed.error))?;
        say!("{}", path.display());
        tell!(
            "Wrote {size}. It holds the gateway's key and your API keys, so keep it as you would those."
        );
        Ok(())
    }
}

/// A backup that has been read back, in a temporary file beside `path`.
pub fn take(home: &Home, database: Option<String>, path: &Path) -> Result<NamedTempFile> {
    let staged = files::stage(path).map_err(FileError::of("write", path))?;
    let mut file = staged.as_file();
    match Client::if_running(&home.instance)? {
        Some(client) => {
            io::copy(&mut client.patient().open("/backup")?, &mut file).map_err(
                |error| match error.kind() {
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                        FileError::of("write", path)(error).to_string()
                    }
                    _ => format!("the backup broke off ({error}). See: hexis logs"),
                },
            )?;
        }
        None => block_on(async {
            let mut pieces =
                backup::stream(home.instance.clone(), gateway::settings(home, database)?);
            while let Some(piece) = pieces.recv().await {
                file.write_all(&piece?).map_err(FileError::of("write", path))?;
            }
            Ok(())
        })?,
    }
    file.sync_all().map_err(FileError::of("write", path))?;
    backup::check(staged.path())?;
    Ok(staged)
}

impl Restore {
    pub fn run(self, home: &Home) -> Result {
        Login::refuse(&home.instance)?;
        let label = backup::check(&self.file)?;
        let settings = gateway::settings(home, self.database.database.clone())?;
        let database = home.instance.database(&settings)?;
        refuse_shared(home, &database)?;
        let is_in_use = match &database {
            Database::Sqlite(file) => file.exists(),
            Database::Postgres(_) => block_on(async { Ok(database.schema().await? > 0) })?,
        };
        tell!(
            "This backup was made {}, by the gateway {}.",
            relative(label.made_at),
            label.fingerprint.short()
        );
        if is_in_use
            || home.instance.has_gateway()
            || home.instance.config().settings_path().exists()
        {
            let (name, folder) = (home.instance.name(), home.instance.folder().display());
            tell!(
                "It replaces the key, settings, skills and plugins of the instance {name} in {folder},\nand all that is in {database}."
            );
            self.yes.confirm("Go ahead?")?;
        }
        if up::stop_gateway(home)? {
            tell!("Stopped the gateway.");
        }
        let trusted =
            block_on(async { Ok(backup::restore(&self.file, &home.instance, settings).await?) })?;
        say!(
            "Restored into {database}. Approvals and invites are void, and unfinished jobs are unknown."
        );
        print(&trusted)?;
        tell!("Any of these may have been revoked since the backup. If so, revoke it again.");
        tell!("Next, run: {}", home.command("up"));
        tell!(
            "If the gateway's address has changed, give each node the new URL: hexis node run --gateway URL"
        );
        Ok(())
    }
}

/// Two instances on one database would not be apart.
pub fn refuse_shared(home: &Home, database: &Database) -> Result {
    let uses_it = |other: &Home| {
        let theirs = gateway::settings(other, None)
            .ok()
            .and_then(|settings| other.instance.database(&settings).ok());
        other.instance.name() != home.instance.name()
            && theirs.is_some_and(|theirs| theirs.to_string() == database.to_string())
    };
    match home.all().iter().find(|other| uses_it(other)) {
        Some(other) => Err(format!(
            "{database} belongs to the instance {}. Name another with --database.",
            other.instance.name()
        )
        .into()),
        None => Ok(()),
    }
}

fn print(Trusted { nodes, operators, tokens, grants }: &Trusted) -> Result {
    say!("It trusts{}", if nodes.is_empty() { " no node." } else { ":" });
    let mut table = Table::indented();
    for node in nodes {
        table.row([&"node", &node.name, &node.id.short(), &list(&node.approved)]);
    }
    for operator in operators {
        table.row([&"operator", &operator.name, &operator.id.short(), &""]);
    }
    for token in tokens {
        table.row([&"token", &token.name, &"", &list(&token.scopes)]);
    }
    for stored in grants {
        let on = stored
            .grant
            .target
            .as_ref()
            .map(|it| format!("{} on {}", text::quote(&it.command), it.node_id.short()));
        table.row([
            &"grant",
            &stored.grant.tool,
            &format!("{:.8}", stored.id.to_string()),
            &on.unwrap_or_default(),
        ]);
    }
    table.print()
}
