//! `hexis auth`.

mod redirect;

use std::time::Duration;

use hexis_contract::api::{BeginLogin, EndLogin, FindAccount, FinishLogin, ListLogins};
use hexis_contract::{
    AuthProvider, LoginMethod, LoginReturn, LoginStatus, LoginStep, Logout, NewAccount, NewLogin,
};
use hexis_text as text;

use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::Table;
use crate::terminal::Yes;
use crate::{Result, browser, prompt};

/// It stands for the provider that an address is at.
const MAIL: &str = "mail";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hexis auth
  hexis auth openai-codex login
  hexis auth mail login me@gmail.com --client-id ID --client-secret -
  hexis auth anthropic status --json")]
pub struct Auth {
    /// Without one, the state of each is listed
    #[arg(value_parser = providers())]
    provider: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Sign in, or store an API key where the provider has no sign-in for other programs
    Login(Login),
    /// Show whether there is a login or a key
    Status(Format),
    /// Delete the login and the key
    Logout {
        /// For mail [default: every address]
        address: Option<String>,
        #[command(flatten)]
        yes: Yes,
    },
}

#[derive(clap::Args)]
struct Login {
    /// For mail
    address: Option<String>,
    /// That of your own app, where the provider needs one. It is remembered
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// That app's secret, env:NAME, or - to read it from stdin
    #[arg(long, value_name = "SECRET")]
    client_secret: Option<String>,
    /// A key in the place of a login, in the same forms
    #[arg(long, value_name = "KEY", conflicts_with_all = ["client_id", "client_secret"])]
    api_key: Option<String>,
    /// The port on this machine that the browser comes back to [default: 1455]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link. Open it anywhere, and paste the address that it ends at
    #[arg(long)]
    no_open: bool,
    /// Do not make this provider the agent's
    #[arg(long)]
    keep_model: bool,
}

fn providers() -> clap::builder::PossibleValuesParser {
    Vec::from_iter(AuthProvider::ALL.iter().map(ToString::to_string).chain([MAIL.to_owned()]))
        .into()
}

impl Auth {
    pub fn run(self, home: &Home) -> Result {
        let setup = home.setup()?;
        let (setup, asked) = (setup.patient(), self.provider.as_deref());
        let mut all = setup.all(ListLogins::default())?;
        all.retain(|it| {
            asked.is_none_or(|name| {
                it.provider.to_string() == name || (name == MAIL && it.provider.is_for_mail())
            })
        });
        match (self.command, &all[..]) {
            (None, _) => print(&all),
            (Some(Command::Status(format)), [only]) => format.print(only, |_| print(&all)),
            (Some(Command::Status(format)), _) => format.print(&all, |all| print(all)),
            _ if asked.is_none() => {
                Err("name the provider first, as in: hexis auth openai-codex login".into())
            }
            (Some(Command::Login(login)), _) => {
                home.refuse_if_only_a_node()?;
                login.run(&setup, &all)
            }
            (Some(Command::Logout { address, yes }), _) => {
                let has_address = |it: &LoginStatus, asked: &String| {
                    it.addresses.iter().any(|own| own.eq_ignore_ascii_case(asked))
                };
                all.retain(|it| {
                    it.logged_in && address.as_ref().is_none_or(|asked| has_address(it, asked))
                });
                if all.is_empty() {
                    say!("There is no such login.");
                }
                for LoginStatus { provider, in_use, .. } in all {
                    yes.confirm(&format!(
                        "Sign out of {provider}?{}",
                        if in_use { " It is in use." } else { "" }
                    ))?;
                    setup.call(EndLogin(provider, Logout { address: address.clone() }))?;
                    say!("Signed out of {provider}.");
                }
                Ok(())
            }
        }
    }
}

impl Login {
    fn run(self, setup: &Client, candidates: &[LoginStatus]) -> Result {
        let Self {
            mut address,
            mut client_id,
            mut client_secret,
            api_key,
            port,
            no_open,
            keep_model,
        } = self;
        if address.is_none() && candidates.iter().all(|it| it.provider.is_for_mail()) {
            address =
                Some(prompt::ask("Your mail address", false, "Add the address after `login`.")?);
        }
        let status = match candidates {
            [only] => only,
            _ => of_address(setup, candidates, &address)?,
        };
        let (provider, has_oauth) = (status.provider, status.methods.contains(&LoginMethod::Oauth));
        if status.methods.is_empty() {
            return Err(status.about.as_str().into());
        }
        let needs_client =
            has_oauth && api_key.is_none() && client_id.is_none() && status.needs_client_id;
        if needs_client || !has_oauth {
            tell!("{}", status.about);
        }
        if needs_client {
            client_id = Some(prompt::ask("Your app's client id", false, "Add --client-id ID.")?);
            client_secret =
                client_secret.or((provider != AuthProvider::Microsoft).then(|| "-".to_owned()));
        }
        let client_secret = client_secret
            .map(|it| prompt::secret(Some(it), "Its secret, if it has one", "--client-secret"));
        let client_secret = client_secret.transpose()?.filter(|it| !it.reveal().is_empty());
        let api_key = (api_key.is_some() || !has_oauth)
            .then(|| prompt::secret(api_key, "The API key", "--api-key"))
            .transpose()?;
        let mut step = setup.call(BeginLogin(
            provider,
            NewLogin { address, client_id, client_secret, api_key, port, keep_model },
        ))?;
        let mut is_shown = false;
        loop {
            let returned = match step {
                LoginStep::Done { changes } => {
                    say!("{}", text::escape_lines(&changes.join("\n")));
                    return Ok(());
                }
                LoginStep::Browser { url, port, state, pending } => {
                    let waiting = redirect::Waiting::begin(port, state);
                    tell!("Sign in at:\n\n  {}\n", text::escape(&url));
                    browser::program()
                        .filter(|_| !no_open)
                        .map(|program| browser::open(&program, &url));
                    tell!(
                        "If the browser is on another machine, its last page does not load. Paste that page's address here."
                    );
                    LoginReturn { pending, redirect: Some(waiting.end()?) }
                }
                LoginStep::Device { url, code, interval_s, pending } => {
                    if !std::mem::replace(&mut is_shown, true) {
                        tell!(
                            "On any device, open {} and type: {}",
                            text::escape(&url),
                            text::escape(&code)
                        );
                    }
                    std::thread::sleep(Duration::from_secs(interval_s));
                    LoginReturn { pending, redirect: None }
                }
            };
            step = setup.call(FinishLogin(provider, returned))?;
        }
    }
}

fn of_address<'a>(
    setup: &Client,
    candidates: &'a [LoginStatus],
    address: &Option<String>,
) -> Result<&'a LoginStatus> {
    let provider = setup
        .call(FindAccount(NewAccount { target: address.clone(), ..NewAccount::default() }))?
        .offers_login;
    let why = "that address is not at Google or Microsoft, so it takes an app password. Run: hexis accounts add mail";
    Ok(candidates.iter().find(|it| Some(it.provider) == provider).ok_or(why)?)
}

fn print(all: &[LoginStatus]) -> Result {
    let mut table = Table::headed(["PROVIDER", "STATE", "IN USE"]);
    for LoginStatus { provider, methods, method, addresses, in_use, .. } in all {
        let state = match method {
            Some(LoginMethod::ApiKey) => "has an API key".to_owned(),
            Some(LoginMethod::Oauth) if addresses.is_empty() => "signed in".to_owned(),
            Some(LoginMethod::Oauth) => format!("signed in as {}", text::join(addresses)),
            None if methods.is_empty() => "cannot be used".to_owned(),
            None => "not signed in".to_owned(),
        };
        table.row([provider, &state, &if *in_use { "yes" } else { "no" }]);
    }
    table.print()
}
