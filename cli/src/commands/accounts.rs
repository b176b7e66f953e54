//! `hexis accounts`.

use std::process::ExitCode;

use hexis_contract::api::{AddAccount, FindAccount, ListAccounts, RemoveAccount, TestAccount};
use hexis_contract::{
    AccountInfo, AccountKind, AccountPlan, AccountSettings, AccountTest, ErrorCode, NewAccount,
};
use hexis_protocol::AccountName;
use hexis_text as text;

use crate::client::{Client, ClientError};
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;
use crate::terminal::Yes;
use crate::{Result, prompt};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find an account's servers, ask for its password, and try it
    Add(Add),
    /// List the accounts
    List(Format),
    /// Sign in to one account, or to each. It exits 1 if any fails
    Test {
        name: Option<AccountName>,
        #[command(flatten)]
        format: Format,
    },
    /// Remove an account and its password. Nothing on its server changes
    Remove {
        name: AccountName,
        #[command(flatten)]
        yes: Yes,
    },
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hexis accounts add mail me@example.org
  hexis accounts add calendar https://dav.example.org --user me
  hexis accounts add calendar webcal://example.org/holidays.ics --name holidays
  hexis accounts add contacts me@icloud.com
  hexis accounts add todoist")]
pub struct Add {
    /// mail, calendar, contacts, todoist or asana
    kind: AccountKind,
    /// Your address or, for a calendar and contacts, a URL
    #[arg(value_name = "ADDRESS|URL")]
    target: Option<String>,
    /// What to call it [default: its kind]
    #[arg(long)]
    name: Option<AccountName>,
    /// The name to sign in with [default: the address]
    #[arg(long)]
    user: Option<String>,
    /// The password or token, env:NAME for a variable of the gateway's, or - to read it from stdin
    #[arg(long, visible_alias = "token", allow_hyphen_values = true)]
    password: Option<String>,
    /// HOST, imaps://HOST:PORT, or imap://HOST:PORT for STARTTLS
    #[arg(long, value_name = "SERVER")]
    imap: Option<String>,
    /// Likewise, with smtps:// or smtp://
    #[arg(long, value_name = "SERVER")]
    smtp: Option<String>,
    /// Your name, as recipients see it
    #[arg(long, value_name = "NAME")]
    sender_name: Option<String>,
    /// For a calendar, the address to invite from, if its server does not say
    #[arg(long)]
    address: Option<String>,
    /// For a relay that has no mailbox
    #[arg(long, conflicts_with = "imap")]
    send_only: bool,
    /// Replace the account of that name. With no address or URL, it keeps its servers
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let setup = home.setup()?;
        let setup = setup.patient();
        match self {
            Self::Add(add) => add.run(&setup)?,
            Self::List(format) => {
                format.print(&setup.all(ListAccounts::default())?, |all| print(all))?
            }
            Self::Test { name, format } => {
                let names = match name {
                    Some(name) => vec![name],
                    None => {
                        setup.all(ListAccounts::default())?.into_iter().map(|it| it.name).collect()
                    }
                };
                let tests = test(&setup, &names)?;
                format.print(&tests, |tests| {
                    let mut table = Table::headed(["NAME", "STATE", "DETAIL"]);
                    for AccountTest { name, ok, detail } in tests {
                        table.row([name, &if *ok { "ok" } else { "FAILED" }, detail]);
                    }
                    if tests.is_empty() { print(&[]) } else { table.print() }
                })?;
                return Ok(ExitCode::from(u8::from(tests.iter().any(|it| !it.ok))));
            }
            Self::Remove { name, yes } => {
                if setup.all(ListAccounts::default())?.iter().any(|it| it.name == name) {
                    yes.confirm(&format!("Remove the account {name}, and delete its password?"))?;
                }
                setup.call(RemoveAccount(name.to_string()))?;
                say!("Removed the account {name}.");
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Add {
    fn run(self, setup: &Client) -> Result {
        let Self {
            kind,
            mut target,
            name,
            user,
            password,
            imap,
            smtp,
            sender_name,
            address,
            send_only,
            replace,
            format,
        } = self;
        let is_token = matches!(kind, AccountKind::Todoist | AccountKind::Asana);
        if target.is_none() && !is_token && !replace {
            let what = if kind == AccountKind::Mail {
                "Your mail address"
            } else {
                "The server's URL, or your address there"
            };
            target =
                Some(prompt::ask(what, false, &format!("Run: hexis accounts add {kind} ADDRESS"))?);
        }
        let ask = |typed| {
            prompt::secret(
                typed,
                if is_token { "The token" } else { "The app password" },
                "--password",
            )
        };
        // One that is asked for on a terminal waits until its servers have been shown.
        let password =
            password.filter(|it| it != "-" || !std::io::IsTerminal::is_terminal(&std::io::stdin()));
        let password = password.map(|typed| ask(Some(typed))).transpose()?;
        let mut new = NewAccount {
            kind,
            target,
            name,
            user,
            password,
            imap,
            smtp,
            sender_name,
            address,
            send_only,
            replace,
        };
        let advise = |error: ClientError| match kind {
            AccountKind::Mail => {
                error.advise(ErrorCode::NotFound, "Add --imap SERVER --smtp SERVER.")
            }
            _ => error,
        };
        let plan = setup.call(FindAccount(new.clone())).map_err(advise);
        let plan = plan.map_err(|it| {
            it.advise(ErrorCode::NameTaken, "To replace it, add --replace with its --name.")
        })?;
        let AccountPlan { settings, needs_password, advice, offers_login, .. } = plan;
        if !is_token && !settings.feed {
            tell!("It signs in at {}.", text::escape(&servers(&settings)));
        }
        if kind == AccountKind::Mail {
            // The password goes to the servers that were shown, and to none that a second search finds.
            (new.imap, new.smtp, new.user) = (settings.url, settings.smtp, settings.user);
        } else if needs_password && !is_token && settings.user.or(settings.address).is_none() {
            new.user = Some(prompt::ask("Your user name there", false, "Add --user NAME.")?);
        }
        if needs_password && new.password.is_none() {
            if let Some(advice) = advice {
                tell!("{}", text::escape(&advice));
            }
            if let Some(provider) = offers_login {
                tell!("To sign in with OAuth instead, run: hexis auth {provider} login");
            }
            new.password = Some(ask(None)?);
        }
        format.print(&setup.call(AddAccount(new))?, |AccountTest { name, detail, .. }| {
            say!("Added the account {name}: {}.", text::escape(detail));
            Ok(())
        })
    }
}

/// All at once, so that one server that hangs does not hold up the others.
pub fn test(setup: &Client, names: &[AccountName]) -> Result<Vec<AccountTest>> {
    std::thread::scope(|scope| {
        let begun =
            names.iter().map(|name| scope.spawn(move || setup.call(TestAccount(name.to_string()))));
        Vec::from_iter(begun)
            .into_iter()
            .map(|it| Ok(it.join().map_err(|_| "a test was lost")??))
            .collect()
    })
}

fn servers(settings: &AccountSettings) -> String {
    Vec::from_iter([&settings.url, &settings.smtp].into_iter().flatten().cloned()).join(" and ")
}

fn print(all: &[AccountInfo]) -> Result {
    if all.is_empty() {
        tell!("There are no accounts. To add one, run: hexis accounts add mail ADDRESS");
        return Ok(());
    }
    let mut table = Table::headed(["NAME", "KIND", "AS", "WITH", "SERVERS"]);
    for AccountInfo { name, settings } in all {
        let who = settings.address.as_ref().or(settings.user.as_ref()).map_or("", String::as_str);
        let with = match settings.login {
            Some(provider) => format!("{provider}'s login"),
            None => if settings.feed {
                "a link"
            } else if who.is_empty() {
                "a token"
            } else {
                "a password"
            }
            .to_owned(),
        };
        table.row([name, &settings.kind, &who, &with, &servers(settings)]);
    }
    table.print()
}
