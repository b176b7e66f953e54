//! `hexis backup`.

use std::io::{self, ErrorKind, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use hexis_archive::{Archive, Encryption};
use hexis_contract::api::{ShowStatus, TakeBackup};
use hexis_contract::{BackupQuery, Status};
use hexis_files::{self as files, FileError};
use hexis_protocol::Secret;

use crate::client::Client;
use crate::database::{self, DatabaseFlag};
use crate::home::Home;
use crate::login::Login;
use crate::prompt::{Prompt, Reply};
use crate::terminal::{Interrupted, Person};
use crate::{Result, gateway_program};

#[derive(clap::Args)]
#[command(after_help = "\
It is encrypted with HEXIS_BACKUP_PASSPHRASE if that is set, or else to the age key in the setting \
backup.recipient, or else with a passphrase that it asks for at a terminal.")]
pub struct Backup {
    /// The file, a folder for it, or - for stdout [default: hexis-INSTANCE-TIME.backup]
    file: Option<PathBuf>,
    /// The same
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
    /// Leave it, and the keys in it, readable
    #[arg(long)]
    no_encrypt: bool,
    #[command(flatten)]
    database: DatabaseFlag,
}

impl Backup {
    /// Prints the file's path.
    pub fn run(self, home: &Home) -> Result {
        if Login::of(&home.instance)?.is_none() {
            gateway_program::require()?;
        }
        let given = self.file.clone().or(self.output.clone());
        if given.as_deref().is_some_and(is_stream) {
            if io::stdout().is_terminal() {
                return Err("a backup is not for a terminal. Name a file, or pipe it.".into());
            }
            // What it is piped into may encrypt it, and want the terminal for that.
            let is_file =
                hexis_system::stream::is_on_disk(&hexis_system::stream::duplicate(io::stdout())?);
            let encryption = self.encryption(home, is_file)?;
            return self.copy_to(home, encryption.as_ref(), io::stdout()).map(drop);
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
        require_free(&path, self.overwrite)?;
        files::sweep_beside(&path);
        let staged = files::stage(&path).map_err(FileError::of("write", &path))?;
        let encryption = self.encryption(home, true)?;
        let database = match &encryption {
            Some(encryption) => self.copy_to(home, Some(encryption), staged.as_file())?,
            None => {
                let copy = Archive { name: path.clone(), file: staged.reopen()? };
                take(home, self.database.database.clone(), &copy)?
            }
        };
        staged.as_file().sync_all().map_err(FileError::of("write", &path))?;
        let size = indicatif::HumanBytes(staged.as_file().metadata()?.len());
        let kept =
            if self.overwrite { staged.persist(&path) } else { staged.persist_noclobber(&path) };
        kept.map_err(|failed| FileError::of("write", &path)(failed.error))?;
        say!("{}", path.display());
        let advice = match encryption {
            Some(Encryption::Passphrase(_)) => "Without its passphrase, nobody can restore it.",
            Some(Encryption::Recipient(_)) => {
                "To restore it takes the private key of backup.recipient."
            }
            None => {
                "It is not encrypted, and holds the gateway's key and your API keys. \
                 To have it encrypted, run: hexis config set backup.recipient AGE-KEY"
            }
        };
        tell!("Wrote {size}, from {database}. {advice}");
        Ok(())
    }

    fn encryption(&self, home: &Home, may_ask: bool) -> Result<Option<Encryption>> {
        if self.no_encrypt {
            return Ok(None);
        }
        if let Some(passphrase) = passphrase_for_scripts() {
            return Ok(Some(Encryption::Passphrase(passphrase)));
        }
        let recipient = home.setup().and_then(|setup| setup.settings(false)).map_err(|error| {
            format!("cannot tell whom to encrypt it for: {error}\nMend that, or add --no-encrypt.")
        })?;
        if let Some(recipient) = serde_json::from_value(recipient["backup"]["recipient"].clone())? {
            return Ok(Some(Encryption::Recipient(recipient)));
        }
        let Some(person) = Person::present("").ok().filter(|_| may_ask) else { return Ok(None) };
        tell!("A backup holds the gateway's key and your API keys, so it is encrypted.");
        let passphrase = ask_passphrase(&person, "A passphrase for it: ")?;
        if passphrase.reveal().is_empty() {
            return Err(
                "that is no passphrase. For a backup that anybody can read, add --no-encrypt."
                    .into(),
            );
        }
        if ask_passphrase(&person, "The same again: ")? != passphrase {
            return Err("the two differ, so no backup was made".into());
        }
        Ok(Some(Encryption::Passphrase(passphrase)))
    }

    /// Nothing reaches `output` before the whole has been read back. Returns the database's name.
    fn copy_to(
        &self,
        home: &Home,
        encryption: Option<&Encryption>,
        mut output: impl Write,
    ) -> Result<String> {
        let mut copy = spool(home, &home.folder)?;
        let database = take(home, self.database.database.clone(), &copy)?;
        copy.file.rewind()?;
        let mut fill =
            |writer: &mut dyn Write| -> Result { Ok(io::copy(&mut copy.file, writer).map(drop)?) };
        match encryption {
            Some(encryption) => encryption.write(output, fill)?,
            None => fill(&mut output)?,
        }
        Ok(database)
    }
}

/// Fails if something is at `path` that is not to be replaced.
pub fn require_free(path: &Path, overwrite: bool) -> Result {
    match path.symlink_metadata() {
        Ok(found) if !found.is_file() => {
            Err(format!("{} is not a plain file. Name another.", path.display()).into())
        }
        Ok(_) if !overwrite => {
            Err(format!("{} exists. To replace it, add --overwrite.", path.display()).into())
        }
        _ => Ok(()),
    }
}

pub fn passphrase_for_scripts() -> Option<Secret> {
    let given = std::env::var("HEXIS_BACKUP_PASSPHRASE").ok();
    given.filter(|given| !given.is_empty()).as_deref().map(Secret::new)
}

pub fn ask_passphrase(person: &Person, question: &str) -> Result<Secret> {
    match Prompt::open(person, &mut || false)?.line(question, true)? {
        Reply::Given(typed) => Ok(Secret::new(&typed)),
        _ => Err(Interrupted.into()),
    }
}

pub fn is_stream(path: &Path) -> bool {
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
    let (client, source) = match Client::if_running(&home.instance)? {
        Some(client) => {
            let Status { database: used, .. } = client.call(ShowStatus())?;
            let named = given.map(|given| database::parse(home, &given)).transpose()?;
            if let Some(named) = named.filter(|named| !database::is_named(home, named, &used)) {
                return Err(format!("the running gateway uses {used}, and not {named}").into());
            }
            (client.patient(), used)
        }
        None => {
            let settings = database::settings(home, given)?;
            let source = home.instance.database(&settings)?.to_string();
            (Client::of_folder(&home.instance, Some(settings))?, source)
        }
    };
    let mut pieces = client.call(TakeBackup(BackupQuery { plain: true }))?;
    io::copy(&mut pieces, &mut file).map_err(|error| match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            FileError::of("write", path)(error).to_string()
        }
        _ => format!("the backup broke off ({error}). See: hexis logs"),
    })?;
    file.sync_all().map_err(FileError::of("write", path))?;
    // The gateway may be newer than this program, which restores nothing itself.
    copy.check(i64::MAX)?;
    Ok(source)
}
