//! `hexis restore`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use hexis_archive::{Archive, Decryption, Needs};
use hexis_contract::{Sender, SenderRole};
use hexis_files::FileError;
use hexis_instance::Database;
use hexis_instance::task::{Origin, Task, Trusted};
use hexis_text as text;

use super::backup::{ask_passphrase, is_stream, passphrase_for_scripts, spool};
use super::up;
use crate::Result;
use crate::database::{self, DatabaseFlag};
use crate::gateway_program::{self, Working};
use crate::home::Home;
use crate::login::Login;
use crate::table::{Table, list, relative};
use crate::terminal::{Person, Yes};

#[derive(clap::Args)]
pub struct Restore {
    /// From `hexis backup`, or - for stdin
    file: PathBuf,
    /// For a backup to `backup.recipient`, the file with its private key
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,
    #[command(flatten)]
    database: DatabaseFlag,
    #[command(flatten)]
    yes: Yes,
}

impl Restore {
    pub fn run(self, home: &Home) -> Result {
        Login::refuse(&home.instance)?;
        gateway_program::require()?;
        let open = || File::open(&self.file).map_err(FileError::of("read", &self.file));
        if !is_stream(&self.file) && self.file.is_file() {
            return self.apply(home, Archive { name: self.file.clone(), file: open()? });
        }
        let mut source: Box<dyn Read> =
            if is_stream(&self.file) { Box::new(io::stdin()) } else { Box::new(open()?) };
        let mut copy = spool(home, &self.file)?;
        io::copy(&mut source, &mut copy.file).map_err(FileError::of("copy", &self.file))?;
        self.apply(home, copy)
    }

    fn decrypted(&self, home: &Home, copy: Archive) -> Result<Archive> {
        let with = match (copy.needs(), self.identity.clone(), passphrase_for_scripts()) {
            (None, ..) => return Ok(copy),
            (Some(Needs::Identity), Some(file), _) => Decryption::Identity(file),
            (Some(Needs::Identity), None, _) => {
                return Err("this backup is encrypted to an age key. Add --identity FILE.".into());
            }
            (Some(Needs::Passphrase), _, Some(passphrase)) => Decryption::Passphrase(passphrase),
            (Some(Needs::Passphrase), _, None) => {
                let person = Person::present("Put its passphrase in HEXIS_BACKUP_PASSPHRASE.")?;
                Decryption::Passphrase(ask_passphrase(&person, "The backup's passphrase: ")?)
            }
        };
        let plain = spool(home, &self.file)?;
        copy.decrypt(&with, &plain)?;
        Ok(plain)
    }

    fn apply(&self, home: &Home, copy: Archive) -> Result {
        let Archive { name, file } = self.decrypted(home, copy)?;
        let name = name.display().to_string();
        let label: Origin = gateway_program::ask_about(
            &home.instance,
            &Task::Examine { name: name.clone() },
            &file,
        )?;
        let settings = database::settings(home, self.database.database.clone())?;
        let (database, mut remember) = (home.instance.database(&settings)?, settings.clone());
        database::claim(home, &settings)?;
        if database::of_service(home)?.is_some() {
            // Its password stays in the env file alone.
            remember.database = home.instance.settings()?.database;
        }
        let is_in_use = match &database {
            Database::Sqlite(file) => file.exists(),
            Database::Postgres(_) => database::is_used(home, &settings)?,
        };
        tell!(
            "This backup was made {}, by the gateway {}.",
            relative(label.made_at),
            label.fingerprint.short()
        );
        if is_in_use || home.instance.has_gateway() || home.instance.config_path().exists() {
            let (name, folder) = (home.instance.name(), home.instance.folder().display());
            tell!(
                "It replaces the key, settings, skills and plugins of the instance {name} in {folder},\nand all that is in {database}."
            );
            self.yes.confirm("Go ahead?")?;
        }
        if up::stop_gateway(home)? {
            tell!("Stopped the gateway.");
        }
        let task = Task::Restore { name, settings, remember };
        let mut restoring = Working::start(&home.instance, &task, file.into())?;
        restoring.pass_signals_on()?;
        let trusted = restoring.answer()?;
        say!(
            "Restored into {database}. Approvals and invites are void, and unfinished jobs are unknown."
        );
        print(&trusted)?;
        if !is_in_use {
            tell!(
                "If any of these was revoked since the backup, on another machine, revoke it again."
            );
        }
        tell!("Next, run: {}", home.command("up"));
        tell!("If the gateway's address has changed, run on each node: hexis node set-gateway URL");
        Ok(())
    }
}

fn print(Trusted { nodes, operators, tokens, grants, senders, revoked }: &Trusted) -> Result {
    if !revoked.is_empty() {
        say!("Revoked since the backup, and still so: {}.", text::join(revoked));
    }
    say!("It trusts{}", if nodes.is_empty() { " no node." } else { ":" });
    let mut table = Table::indented();
    for (name, id, approved) in nodes {
        table.row([&"node", name, &id.short(), &list(approved)]);
    }
    for operator in operators {
        table.row([&"operator", &operator.name, &operator.id.short(), &""]);
    }
    for token in tokens {
        table.row([&"token", &token.name, &"", &list(&token.scopes)]);
    }
    for Sender { party, role, .. } in senders.iter().filter(|it| it.role != SenderRole::Denied) {
        table.row([&"sender", &party.sender, &party.channel, role]);
    }
    for (id, tool, targets) in grants {
        let on = targets
            .iter()
            .map(|it| format!("{} on {}", text::quote(&it.command), it.node_id.short()));
        table.row([&"grant", tool, &format!("{:.8}", id.to_string()), &text::join(on)]);
    }
    table.print()
}
