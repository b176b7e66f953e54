//! `hexis contacts`.

use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

use hexis_contract::api::{DeleteContact, ImportContacts, ListContacts, SyncContacts};
use hexis_contract::{Contact, ContactChanges, ContactQuery, MAX_CARDS};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;
use crate::values::Id;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the contacts, or those that have these words
    #[command(visible_alias = "search")]
    List {
        words: Vec<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Take the contacts of a vCard file
    Import {
        file: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Read the address books now. It exits 1 if one cannot be read
    Sync(Format),
    /// Delete a contact. One from an address book comes back while that has it
    Delete(Id),
}

impl Command {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let client = Client::connect(&home.instance)?.patient();
        match self {
            Self::List { words, format } => {
                let query =
                    ContactQuery { search: Some(words.join(" ")), ..ContactQuery::default() };
                format.print(&client.all(ListContacts(query))?, |all| print(all))?;
            }
            Self::Import { file, format } => {
                let unread = |why: &dyn std::fmt::Display| {
                    format!("cannot read {}: {why}", text::quote(&file.to_string_lossy()))
                };
                let opened = File::open(&file)
                    .and_then(|it| Ok((it.metadata()?, it)))
                    .map_err(|why| unread(&why))?;
                if !opened.0.is_file() || opened.0.len() > MAX_CARDS as u64 {
                    return Err(unread(&format!(
                        "it must be one file of at most {} MiB",
                        MAX_CARDS >> 20
                    ))
                    .into());
                }
                return report(&client.upload(ImportContacts(), opened.1)?, format);
            }
            Self::Sync(format) => return report(&client.call(SyncContacts())?, format),
            Self::Delete(Id { id }) => {
                client.call(DeleteContact(id))?;
                say!("Deleted the contact.");
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn report(changes: &ContactChanges, format: Format) -> Result<ExitCode> {
    format.print(changes, |changes| {
        say!("{changes}");
        changes.problems.iter().for_each(|why| tell!("warning: {}", text::escape(why)));
        Ok(())
    })?;
    Ok(ExitCode::from(u8::from(!changes.problems.is_empty())))
}

fn print(all: &[Contact]) -> Result {
    if all.is_empty() {
        tell!(
            "There are no such contacts. To add some, run: hexis accounts add contacts, or hexis contacts import FILE"
        );
        return Ok(());
    }
    let mut table = Table::headed(["ID", "NAME", "MAIL", "PHONE", "FROM"]);
    for contact @ Contact { id, fields, .. } in all {
        let [emails, phones] = [&fields.emails, &fields.phones].map(text::join);
        table.row([
            &format!("{:.8}", id.to_string()),
            &fields.name,
            &emails,
            &phones,
            &text::join(contact.sources()),
        ]);
    }
    table.print()
}
