//! `hexis tools add-mcp` and `remove-mcp`.

use clap::Parser;
use hexis_contract::api::{AddServer, ReloadServers, RemoveServer};
use hexis_contract::{ErrorCode, NewServer, ServerSpec};
use hexis_protocol::ServerName;

use crate::Result;
use crate::client::Client;
use crate::home::Home;

/// The flags that end `--args`. Any other may be the server's own.
const AFTER_ARGS: [&str; 5] =
    ["--env", "--description", "--no-approval", "--not-outward", "--replace"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hexis tools add-mcp fs npx --args -y @modelcontextprotocol/server-filesystem ~/docs
  hexis tools add-mcp github github-mcp-server --args stdio --env GITHUB_TOKEN=…
  hexis tools add-mcp wiki https://wiki.example/mcp --header 'Authorization: Bearer env:WIKI_KEY'
  hexis tools add-mcp boxed docker -- run -i --rm --env HOME=/tmp IMAGE")]
pub struct AddMcp {
    name: ServerName,
    /// A program, or the URL of a server on streamable HTTP
    command: String,
    #[command(flatten)]
    options: Options,
}

#[derive(Parser)]
#[command(name = "hexis tools add-mcp", no_binary_name = true)]
struct Options {
    /// The program's arguments, up to --env, --description, --no-approval, --not-outward or --replace
    #[arg(long, value_name = "ARG", num_args = 0.., allow_hyphen_values = true)]
    args: Vec<String>,
    /// Its variables, besides PATH and HOME. A name alone passes the gateway's own on
    #[arg(long, value_name = "NAME=VALUE", num_args = 1.., value_parser = variable)]
    env: Vec<(String, String)>,
    /// For a URL. The value may end in env:NAME or secret:NAME
    #[arg(long = "header", value_name = "'NAME: VALUE'", value_parser = header)]
    headers: Vec<(String, String)>,
    /// What it is for. The model reads this to decide when to load it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Let all its tools run unasked, also after they change
    #[arg(long)]
    no_approval: bool,
    /// It passes nothing on to anybody else, so it may be called after the model has read a stranger's text
    #[arg(long)]
    not_outward: bool,
    /// Replace the server if it exists
    #[arg(long)]
    replace: bool,
    /// Arguments that are all for the program, whatever they look like
    #[arg(last = true, value_name = "ARG")]
    verbatim: Vec<String>,
}

impl AddMcp {
    pub fn run(self, home: &Home) -> Result {
        let Self { name, command, options } = self;
        let Options {
            mut args,
            env,
            headers,
            description,
            no_approval,
            not_outward,
            replace,
            verbatim,
        } = options.untangled();
        args.extend(verbatim);
        let (env, headers) = (env.into_iter().collect(), headers.into_iter().collect());
        let spec = ServerSpec {
            command,
            args,
            cwd: None,
            description,
            no_approval,
            not_outward,
            env,
            headers,
        };
        let added = home.setup_from_here()?.call(AddServer(NewServer {
            name: name.clone(),
            server: spec,
            replace,
        }));
        added.map_err(|error| {
            error.advise(ErrorCode::NameTaken, "To change it, add --replace.").advise(
                ErrorCode::Invalid,
                "For --args, --env and --header, see: hexis tools add-mcp --help",
            )
        })?;
        apply(home)?;
        let terms = match (no_approval, not_outward) {
            (false, _) => "need approval",
            (true, true) => "run with no approval",
            (true, false) => "run with no approval until the model has read text from outside",
        };
        say!("Added the MCP server {name}. It connects when it is needed, and its tools {terms}.");
        tell!("To try it, run: hexis tools list --server {name}");
        Ok(())
    }
}

pub fn remove(home: &Home, name: &ServerName) -> Result {
    home.setup()?.call(RemoveServer(name.clone()))?;
    say!("Removed the MCP server {name}.");
    Ok(())
}

impl Options {
    /// `--args` takes words with dashes, so the parser gives it all that follows.
    fn untangled(mut self) -> Self {
        let is_own =
            |word: &String| word.split('=').next().is_some_and(|flag| AFTER_ARGS.contains(&flag));
        let Some(end) = self.args.iter().take_while(|word| *word != "--").position(is_own) else {
            return self;
        };
        let later = Self::parse_from(self.args.split_off(end)).untangled();
        self.args.extend(later.args);
        self.env.extend(later.env);
        self.headers.extend(later.headers);
        Self {
            description: later.description.or(self.description),
            no_approval: self.no_approval || later.no_approval,
            not_outward: self.not_outward || later.not_outward,
            replace: self.replace || later.replace,
            verbatim: later.verbatim,
            ..self
        }
    }
}

/// Has a running gateway end the server that was replaced.
fn apply(home: &Home) -> Result {
    if let Some(client) = Client::if_running(&home.instance)? {
        client.call(ReloadServers())?;
    }
    Ok(())
}

fn variable(typed: &str) -> std::result::Result<(String, String), &'static str> {
    let own = format!("env:{typed}");
    let (name, value) = typed.split_once('=').unwrap_or((typed, &own));
    let is_name = !name.is_empty()
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_name.then(|| (name.to_owned(), value.to_owned())).ok_or("write NAME=VALUE, or NAME alone")
}

fn header(typed: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = typed.split_once(':').ok_or("write 'Name: value'")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
