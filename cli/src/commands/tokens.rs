//! `hexis tokens`.

use hexis_contract::NewToken;
use hexis_contract::api::{CreateToken, ListTokens, RevokeToken};
use hexis_policy::scope::Scope;
use hexis_protocol::TokenName;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, list, relative};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token and print it, this once
    Create {
        name: TokenName,
        /// mcp: only the MCP tools. read: see nodes, jobs and output. run: also start and cancel jobs. admin: everything
        #[arg(long = "scope", value_name = "SCOPE", default_value = "read", value_delimiter = ',')]
        scopes: Vec<Scope>,
        #[command(flatten)]
        format: Format,
    },
    /// List the tokens, without their secrets
    List(Format),
    /// Make a token useless at once. Revoking `cli` gives the CLI a new one
    Revoke { name: TokenName },
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        match self {
            Self::Create { name, scopes, format } => {
                let asked = NewToken { name, scopes: scopes.into_iter().collect() };
                format.print(&client.call(CreateToken(asked))?, |created| {
                    say!("{}", created.token.reveal());
                    tell!(
                        "Keep it: it is not shown again. Send it as `Authorization: Bearer TOKEN`. Scope: {}.",
                        list(&created.about.scopes)
                    );
                    Ok(())
                })
            }
            Self::List(format) => format.print(&client.all(ListTokens::default())?, |tokens| {
                let mut table = Table::headed(["NAME", "SCOPES", "CREATED"]);
                for token in tokens {
                    table.row([&token.name, &list(&token.scopes), &relative(token.created_at)]);
                }
                table.print()
            }),
            Self::Revoke { name } => {
                client.call(RevokeToken(name.clone()))?;
                say!("Revoked the token {name}.");
                Ok(())
            }
        }
    }
}
