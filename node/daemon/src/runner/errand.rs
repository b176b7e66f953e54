//! Sees one request to an MCP server through. The server outlives the job, and keeps its state.

use std::sync::Arc;
use std::time::Duration;

use hexis_mcp::{Fault, Launch, Listing, McpError, Pool, Program, Server};
use hexis_policy::{Errand, Permit, Request};
use hexis_protocol::limits::OUTPUT_CHUNK;
use hexis_protocol::output::Stream;
use hexis_protocol::{JobState, Outcome};
use hexis_text as text;
use serde_json::{Value, json};

use super::{Job, environment};

pub(super) async fn run(
    servers: &Pool,
    permit: &Permit,
    errand: &Errand,
    timeout: Duration,
    job: &Job,
) -> Outcome {
    let mut env = hexis_mcp::host_environment();
    env.extend(environment::build(permit).await);
    let program = Program {
        argv: errand.argv.iter().map(Into::into).collect(),
        env,
        cwd: environment::working_folder(permit),
        disposable: false,
        secrets: Vec::new(),
    };
    let server = servers.get(errand.server.as_str(), Launch::Program(program));
    let work = async {
        let (answer, failed) = ask(&server, &errand.request, timeout).await?;
        for piece in format!("{answer}\n").as_bytes().chunks(OUTPUT_CHUNK) {
            job.room(Stream::Stdout).await;
            job.write(Stream::Stdout, piece);
        }
        Ok(Outcome::exited(failed.into()))
    };
    tokio::select! {
        biased;
        outcome = job.interrupted(timeout, false, false) => outcome,
        ended = work => ended.unwrap_or_else(explain),
    }
}

/// The job's output, and whether the tool says that it failed.
async fn ask(
    server: &Arc<Server>,
    request: &Request,
    patience: Duration,
) -> Result<(Value, bool), McpError> {
    match request {
        Request::List { only } => {
            let mut tools = server.tools(patience).await?.to_vec();
            tools.retain(|tool| only.as_ref().is_none_or(|only| only.contains(&tool.name)));
            Ok((json!(Listing { tools }), false))
        }
        Request::Call { tool, arguments, seen } => {
            let result = server.call(tool, seen.as_deref(), arguments.clone(), patience).await?;
            Ok((json!(result), result.is_error == Some(true)))
        }
    }
}

/// What a server writes to stderr stays in the node's log.
fn explain(error: McpError) -> Outcome {
    tracing::warn!("{}", text::escape(&error.to_string()));
    match error.fault {
        Fault::Changed(_) => Outcome::new(JobState::Refused, error),
        Fault::Silent(_) => Outcome::new(JobState::TimedOut, error),
        Fault::Ended(_) => {
            Outcome::new(JobState::Failed, format!("{error}. On the node, see: hexis logs"))
        }
        _ => Outcome::new(JobState::Failed, error),
    }
}
