//! `hexis mcp`. It passes each request on to the gateway, whose gate decides.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hexis_contract::NODE_TOOLS;
use hexis_contract::api::ListTools;
use hexis_mcp::{
    Arguments, Caller, Definition, Launch, Progress, Reply, Server, ToolResult, Toolbox,
};
use hexis_policy::gate::Context;
use hexis_protocol::limits::MAX_TIMEOUT;
use hexis_text as text;

use super::tools::set_context;
use crate::Result;
use crate::client::{Client, ClientError};
use crate::home::Home;

const LIST_PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(after_help = r#"In a client's settings:
  {"mcpServers": {"hexis": {"command": "hexis", "args": ["mcp"]}}}"#)]
pub struct Mcp {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    pub database: crate::database::DsnFlag,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Let MCP clients use your nodes. Each call still needs an approval or a grant
    OpenNodes,
    /// Take the node tools away from MCP clients again
    CloseNodes,
}

/// Finds the gateway anew for each request, so that it may start later, or again.
#[derive(Clone)]
struct Relay {
    home: Home,
    gateway: Arc<Mutex<Option<Arc<Server>>>>,
}

impl Mcp {
    pub fn run(self, home: &Home) -> Result {
        let Some(command) = self.command else { return serve(home) };
        let open = matches!(command, Command::OpenNodes);
        for tool in home.setup()?.all(ListTools::default())? {
            if NODE_TOOLS.contains(&tool.name.as_str()) {
                set_context(home, tool, Context::Mcp, open)?;
            }
        }
        say!(
            "MCP clients {} use: {}.",
            if open { "may now" } else { "may no longer" },
            text::join(NODE_TOOLS)
        );
        if open {
            tell!(
                "A call waits for `hexis approvals`. To approve an alias ahead of time, run: \
                 hexis approvals grant --node NODE --alias ALIAS --context mcp"
            );
        }
        Ok(())
    }
}

fn serve(home: &Home) -> Result {
    if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        tell!("This is for an MCP client to run. Ctrl+D ends it. See: hexis mcp --help");
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime
        .block_on(hexis_mcp::serve_stdio(Relay { home: home.clone(), gateway: Arc::default() }));
    runtime.shutdown_background();
    served
}

impl Relay {
    fn gateway(&self) -> Result<Arc<Server>> {
        let launch = Launch::Remote(Client::connect(&self.home.instance)?.mcp()?);
        let mut kept = self.gateway.lock().unwrap_or_else(PoisonError::into_inner);
        let same = kept.take().filter(|server| server.is_launched_by(&launch));
        Ok(Arc::clone(
            kept.insert(same.unwrap_or_else(|| Server::new("the gateway".to_owned(), launch))),
        ))
    }
}

impl Toolbox for Relay {
    async fn tools(&self) -> std::result::Result<Vec<Definition>, String> {
        let listed: Result<_> = match self.gateway() {
            Ok(gateway) => {
                gateway.tools(LIST_PATIENCE).await.map(|tools| tools.to_vec()).map_err(Into::into)
            }
            // A call then says how to start it, where a failed list would only hide the server.
            Err(error) if matches!(error.downcast_ref(), Some(ClientError::NotRunning)) => self
                .home
                .setup()
                .and_then(|setup| Ok(hexis_mcp::offered(setup.all(ListTools::default())?))),
            Err(error) => Err(error),
        };
        listed.map_err(|error| error.to_string())
    }

    async fn call(
        &self,
        _: Option<&Caller>,
        tool: &str,
        arguments: Arguments,
        progress: &Progress,
    ) -> ToolResult {
        // The gateway has its own limits on an approval's time and a job's.
        let call =
            async { Ok(self.gateway()?.relay(tool, arguments, 2 * MAX_TIMEOUT, progress).await?) };
        let result: Result<_> = call.await;
        result.unwrap_or_else(|error| Reply::failure(error).into())
    }
}
