//! `hexis secrets`.

use std::io::{self, IsTerminal, Read};

use hexis_contract::api::{ListSecrets, RemoveSecret, SetSecret};
use hexis_contract::{NewSecret, VaultEntry};
use hexis_protocol::{Secret, SecretName};
use hexis_text as text;

use crate::home::Home;
use crate::json::Format;
use crate::table::Table;
use crate::terminal::Yes;
use crate::{Result, prompt};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a secret, or replace it. Its value is asked for, or read from stdin
    Set {
        name: SecretName,
        /// A host that it may go to, such as api.github.com. Give one or more
        #[arg(long = "host", value_name = "HOST", required = true)]
        hosts: Vec<String>,
        /// The header that carries it [default: Authorization, as a bearer token]
        #[arg(long, value_name = "NAME")]
        header: Option<String>,
        /// Whose password it is
        #[arg(long, conflicts_with = "header")]
        user: Option<String>,
        /// Take it from this variable of the gateway's, at each use
        #[arg(long, value_name = "NAME")]
        env: Option<String>,
    },
    /// List the secrets, without their values
    List(Format),
    /// Delete a secret
    Remove {
        name: SecretName,
        #[command(flatten)]
        yes: Yes,
    },
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let setup = home.setup()?;
        match self {
            Self::Set { name, hosts, header, user, env } => {
                let value = match env {
                    Some(variable) => format!("env:{variable}"),
                    None if io::stdin().is_terminal() => prompt::ask("Its value", true, "")?,
                    // All of it, so that a key of several lines is refused and not cut short.
                    None => io::read_to_string(io::stdin().take(64 << 10))?,
                };
                let value = Secret::new(value.trim_start_matches('\u{feff}'));
                let stored = setup
                    .call(SetSecret(name.to_string(), NewSecret { value, hosts, header, user }))?;
                say!("Stored {name}. It goes only to {}.", text::join(stored.hosts));
            }
            Self::List(format) => {
                format.print(&setup.all(ListSecrets::default())?, |all| print(all))?
            }
            Self::Remove { name, yes } => {
                if setup.all(ListSecrets::default())?.iter().any(|it| it.name == name) {
                    yes.confirm(&format!("Delete the secret {name} for good?"))?;
                }
                setup.call(RemoveSecret(name.to_string()))?;
                say!("Deleted the secret {name}.");
            }
        }
        Ok(())
    }
}

fn print(all: &[VaultEntry]) -> Result {
    if all.is_empty() {
        tell!("The vault is empty. To store a secret, run: hexis secrets set NAME --host HOST");
        return Ok(());
    }
    let mut table = Table::headed(["NAME", "HOSTS", "SENT AS"]);
    for VaultEntry { name, hosts, header, user } in all {
        let header = header.as_ref().map(|header| format!("the header {header}"));
        let how = header.or(user.as_ref().map(|user| format!("the password of {user}")));
        table.row([name, &text::join(hosts), &how.as_deref().unwrap_or("a bearer token")]);
    }
    table.print()
}
