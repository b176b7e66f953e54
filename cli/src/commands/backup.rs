//! `hexis backup` and `hexis restore`.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, Write};
use std::path::{Path, PathBuf};

use hexis_api::Database;
use hexis_api::backup::{self, Archive, Trusted};
use hexis_api::model::Status;
use hexis_files::{self as files, FileError};
use hexis_protocol::text;

use super::up;
use crate::client::Client;
use crate::database::{self, DatabaseFlag};
use crate::home::Home;
use crate::login::Login;
use crate::table::{Table, list, relative};
use crate::terminal::Yes;
use crate::{Result, block_on};

#[derive(clap::Args)]
pub struct Backup {
    /// The file, a folder for it, or - for stdout [default: hexis-INSTANCE-TIME.backup]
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
    /// From `hexis backup`, or - for stdin
    file: PathBuf,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    yes: Yes,
}

impl Backup {
    /// Prints the file's path.
    pub fn run(self, home: &Home) -> Result {
        let given = self.file.or(self.output);
        if given.as_deref().is_some_and(is_stream) {
            if io::stdout().is_terminal() {
                return Err("a backup is not for a terminal. Name a file, or pipe it.".into());
            }
            let mut copy = spool(home, &home.folder)?;
            take(home, self.database.database, &copy)?;
            copy.file.rewind()?;
            return Ok(io::copy(&mut copy.file, &mut io::stdout()).map(drop)?);
        }
        let name = format!(
            "hexis-{}-{}.backup",
            home.instance.name(),
            jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S")
        );
        let path = match given {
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
        let staged = files::stage(&path).map_err(FileError::of("write", &path))?;
        let copy = Archive { name: path.clone(), file: staged.reopen()? };
        let database = take(home, self.database.database, &copy)?;
        let size = indicatif::HumanBytes(staged.as_file().metadata()?.len());
        let kept =
            if self.overwrite { staged.persist(&path) } else { staged.persist_noclobber(&path) };
        kept.map_err(|failed| FileError::of("write", &path)(failed.error))?;
        say!("{}", path.display());
        tell!(
            "Wrote {size}, from {database}. It holds the gateway's key and your API keys, so keep it as you would those."
        );
        Ok(())
    }
}

fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// For a backup that is read whole before it is used. Its file has no path, so none is left behind.
pub fn spool(home: &Home, name: &Path) -> Result<Archive> {
    files::create_dir(&home.folder)?;
    let file = tempfile::tempfile_in(&home.folder);
    Ok(Archive {
        name: name.to_owned(),
        file: file.map_err(FileError::of("write in", &home.folder))?,
    })
}

/// Fills `copy`, reads it back, and returns the database's name.
pub fn take(home: &Home, given: Option<String>, copy: &Archive) -> Result<String> {
    let (path, mut file) = (&copy.name, &copy.file);
    let source = match Client::if_running(&home.instance)? {
        Some(client) => {
            let Status { database: used, .. } = client.get("/status")?;
            let named = given.map(|given| database::parse(home, &given)).transpose()?;
            if let Some(named) = named.filter(|named| !database::is_named(home, named, &used)) {
                return Err(format!("the running gateway uses {used}, and not {named}").into());
            }
            io::copy(&mut client.patient().open("/backup")?, &mut file).map_err(
                |error| match error.kind() {
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                        FileError::of("write", path)(error).to_string()
                    }
                    _ => format!("the backup broke off ({error}). See: hexis logs"),
                },
            )?;
            used
        }
        None => block_on(async {
            let settings = database::settings(home, given)?;
            let source = home.instance.database(&settings)?.to_string();
            let mut pieces = backup::stream(home.instance.clone(), settings);
            while let Some(piece) = pieces.recv().await {
                file.write_all(&piece?).map_err(FileError::of("write", path))?;
            }
            Ok(source)
        })?,
    };
    file.sync_all().map_err(FileError::of("write", path))?;
    copy.check()?;
    Ok(source)
}

impl Restore {
    pub fn run(self, home: &Home) -> Result {
        Login::refuse(&home.instance)?;
        let open = || File::open(&self.file).map_err(FileError::of("read", &self.file));
        if !is_stream(&self.file) && self.file.is_file() {
            return self.apply(home, &Archive { name: self.file.clone(), file: open()? });
        }
        let mut source: Box<dyn Read> =
            if is_stream(&self.file) { Box::new(io::stdin()) } else { Box::new(open()?) };
        let mut copy = spool(home, &self.file)?;
        io::copy(&mut source, &mut copy.file).map_err(FileError::of("copy", &self.file))?;
        self.apply(home, &copy)
    }

    fn apply(&self, home: &Home, copy: &Archive) -> Result {
        let label = copy.check()?;
        let mut settings = database::settings(home, self.database.database.clone())?;
        let database = home.instance.database(&settings)?;
        database::claim(home, &database)?;
        if database::of_service(home)?.is_some() {
            // Its password stays in the env file alone.
            settings.database = home.instance.settings()?.database;
        }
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
        let trusted = block_on(async {
            Ok(backup::restore(copy, &home.instance, &database, settings).await?)
        })?;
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
