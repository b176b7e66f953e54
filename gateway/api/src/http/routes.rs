//! Every route under `/api`, with the scope that it needs. The router and the OpenAPI document are
//! both made from this list.

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use hexis_policy::scope::Scope::{self, Admin, Read, Run};

use super::chat::EVENTS;
use super::openapi::{Draft, Signature};
use super::{
    Api, approvals, audit, backup, chat, config, goals, heartbeat, inbox, jobs, memories, nodes,
    operators, plugins, schedules, servers, skills, status, tokens, tools,
};
use crate::model::stream::CONTENT_TYPE as JOB_STREAM;

type Verb = (Method, MethodFilter);

const GET: Verb = (Method::GET, MethodFilter::GET);
const POST: Verb = (Method::POST, MethodFilter::POST);
const PUT: Verb = (Method::PUT, MethodFilter::PUT);
const DELETE: Verb = (Method::DELETE, MethodFilter::DELETE);

pub(super) struct Route {
    pub scope: Scope,
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    pub handler: MethodRouter<Arc<Api>>,
    pub describe: fn(&mut Draft),
    /// The media types of what is not JSON.
    pub takes: Option<&'static str>,
    pub gives: Option<&'static str>,
    pub may_be_empty: bool,
}

#[rustfmt::skip]
pub(super) fn all() -> Vec<Route> {
    vec![
        route(Read, GET, "/openapi.json", status::openapi, "This document"),
        route(Read, GET, "/status", status::show, "The gateway's state"),
        route(Read, GET, "/nodes", nodes::list, "The nodes, by name"),
        route(Read, GET, "/nodes/{node}", nodes::show, "A node, by its name or at least 8 characters of its id"),
        route(Read, GET, "/pairings", nodes::pairings, "The pairing requests that wait"),
        route(Read, GET, "/jobs", jobs::list, "Jobs, newest first"),
        route(Read, GET, "/jobs/counts", jobs::counts, "Jobs and failures over time"),
        route(Read, GET, "/jobs/{job}", jobs::show, "A job, with its recorded output"),
        route(Read, GET, "/jobs/{job}/stream", jobs::follow, "Follow a job's output").gives(JOB_STREAM),
        route(Read, GET, "/jobs/{job}/capture", jobs::capture, "The image that a job took").gives("image/png"),
        route(Read, GET, "/audit", audit::list, "Entries of the audit chain, newest first"),
        route(Read, GET, "/audit/export", audit::export, "The whole audit chain").gives("application/jsonl"),
        route(Read, GET, "/memories", memories::list, "Memories, newest first"),
        route(Read, POST, "/memories/recall", memories::recall, "Search the memories"),
        route(Read, GET, "/conversations", chat::list, "Conversations, latest first"),
        route(Read, GET, "/conversations/{id}", chat::show, "A conversation, with its messages"),
        route(Read, GET, "/chat/history", chat::history, "The last things that users said, oldest first"),
        route(Read, GET, "/questions", chat::questions, "The questions that turns wait on"),
        route(Read, GET, "/approvals", approvals::list, "The calls that wait for a decision"),
        route(Read, GET, "/grants", approvals::grants, "The standing grants"),
        route(Read, GET, "/calls", tools::calls, "Tool calls, newest first"),
        route(Read, GET, "/tools", tools::list, "The tools"),
        route(Read, GET, "/heartbeat", heartbeat::show, "The heartbeat and the energy"),
        route(Read, GET, "/beats", heartbeat::list, "Beats, newest first"),
        route(Read, GET, "/inbox", inbox::list, "Messages and questions for the user"),
        route(Read, GET, "/goals", goals::list, "Goals, by priority"),
        route(Read, GET, "/goals/{id}", goals::show, "A goal"),
        route(Read, GET, "/schedules", schedules::list, "Schedules, oldest first"),
        route(Read, GET, "/config", config::show, "Every setting"),
        route(Read, GET, "/config/problems", config::problems, "What is wrong with the settings"),
        route(Read, GET, "/config/values/{key}", config::get, "One setting, or a group"),
        route(Read, GET, "/servers", servers::list, "The MCP servers"),
        route(Read, GET, "/skills", skills::list, "The skills"),
        route(Read, GET, "/skills/{name}", skills::show, "A skill, with its instructions"),
        route(Read, GET, "/plugins", plugins::list, "The plugins"),
        route(Run, POST, "/jobs", jobs::submit, "Start a job"),
        route(Run, POST, "/jobs/preview", jobs::preview, "What a job would run. It runs nothing"),
        route(Run, POST, "/jobs/stream", jobs::submit_and_follow, "Start a job, and follow its output").gives(JOB_STREAM),
        route(Run, PUT, "/jobs/{job}/input", jobs::input, "The recording for a job that is about to be started").takes("application/octet-stream"),
        route(Run, POST, "/jobs/{job}/cancel", jobs::cancel, "Cancel a job"),
        route(Run, POST, "/chat", chat::turn, "Run a turn. Each line is an Event").gives(EVENTS),
        route(Run, POST, "/conversations/{id}/cancel", chat::cancel, "End the turn that is under way"),
        route(Run, POST, "/questions/{id}/answer", chat::answer, "Answer a turn's question"),
        route(Run, POST, "/beats", heartbeat::beat, "Beat now. Each line is an Event").gives(EVENTS).or_nothing(),
        route(Run, POST, "/inbox/{id}/answer", inbox::answer, "Answer an item"),
        route(Run, POST, "/inbox/{id}/dismiss", inbox::dismiss, "Close an item"),
        route(Run, POST, "/goals", goals::create, "Make a goal"),
        route(Run, POST, "/goals/{id}", goals::change, "Change a goal's priority"),
        route(Run, GET, "/tools/{name}", tools::show, "A tool. Its server is connected for this"),
        route(Run, POST, "/tools/{name}/call", tools::call, "Call a tool through the gate. Each line is an Event").gives(EVENTS),
        route(Run, GET, "/servers/{server}/tools", servers::tools, "A server's tools. It is connected for this"),
        route(Run, POST, "/config/probe", config::probe, "Ask the model for one tool call"),
        route(Admin, POST, "/nodes/{node}/rename", nodes::rename, "Rename a node"),
        route(Admin, POST, "/nodes/{node}/tags", nodes::tag, "Add and remove tags"),
        route(Admin, POST, "/nodes/{node}/revoke", nodes::revoke, "Cut a node's key off for good"),
        route(Admin, POST, "/pairings/{request}/approve", nodes::approve, "Approve a request, by its code or id"),
        route(Admin, POST, "/pairings/{request}/deny", nodes::deny, "Deny a request"),
        route(Admin, POST, "/invites", nodes::invite, "Make a single-use join URL for a node"),
        route(Admin, POST, "/audit/archive", audit::archive, "Take the chain's entries up to one out of the database"),
        route(Admin, POST, "/memories", memories::add, "Remember something"),
        route(Admin, POST, "/memories/model", memories::pull, "Download the embedding model"),
        route(Admin, POST, "/memories/{id}/forget", memories::forget, "Delete a memory"),
        route(Admin, DELETE, "/conversations/{id}", chat::delete, "Delete a conversation"),
        route(Admin, POST, "/approvals/{id}/approve", approvals::approve, "Approve a call"),
        route(Admin, POST, "/approvals/{id}/deny", approvals::deny, "Deny a call"),
        route(Admin, POST, "/grants", approvals::grant, "Make a standing grant"),
        route(Admin, DELETE, "/grants/{id}", approvals::revoke, "End a grant"),
        route(Admin, POST, "/schedules", schedules::create, "Make a schedule"),
        route(Admin, DELETE, "/schedules/{id}", schedules::delete, "Disable or remove a schedule"),
        route(Admin, POST, "/config", config::change, "Change settings and keys"),
        route(Admin, POST, "/servers", servers::add, "Add an MCP server"),
        route(Admin, DELETE, "/servers/{server}", servers::remove, "Remove an MCP server"),
        route(Admin, POST, "/mcp/reload", servers::reload, "End the servers that were removed from mcp.toml"),
        route(Admin, POST, "/skills", skills::install, "Install a skill").up_to(skills::MAX_PARCEL),
        route(Admin, DELETE, "/skills/{name}", skills::uninstall, "Remove a skill"),
        route(Admin, POST, "/plugins", plugins::create, "Write a plugin to start from"),
        route(Admin, POST, "/plugins/reload", plugins::reload, "Load every plugin anew"),
        route(Admin, GET, "/tokens", tokens::list, "The tokens, without their secrets"),
        route(Admin, POST, "/tokens", tokens::create, "Make a token"),
        route(Admin, DELETE, "/tokens/{name}", tokens::revoke, "Revoke a token"),
        route(Admin, GET, "/operators", operators::list, "The keys that operate from other machines"),
        route(Admin, POST, "/operators", operators::invite, "Make a single-use URL for `hexis login`"),
        route(Admin, DELETE, "/operators/{name}", operators::revoke, "Cut an operator's key off for good, or void its invite"),
        route(Admin, GET, "/backup", backup::download, "A backup, which holds the gateway's key. It is encrypted with age if `backup.recipient` is set").gives("application/gzip"),
        route(Admin, POST, "/database/check", backup::check_database, "Look for damage in the database"),
        route(Admin, GET, "/log", status::log, "The gateway's log"),
    ]
}

fn route<H, T: 'static, Arguments>(
    scope: Scope,
    (method, filter): Verb,
    path: &'static str,
    handler: H,
    summary: &'static str,
) -> Route
where
    H: Handler<T, Arc<Api>> + Signature<Arguments>,
{
    let (handler, describe) = (on(filter, handler), H::describe);
    Route {
        scope,
        method,
        path,
        summary,
        handler,
        describe,
        takes: None,
        gives: None,
        may_be_empty: false,
    }
}

impl Route {
    fn takes(self, kind: &'static str) -> Self {
        Self { takes: Some(kind), ..self }
    }

    fn gives(self, kind: &'static str) -> Self {
        Self { gives: Some(kind), ..self }
    }

    fn or_nothing(self) -> Self {
        Self { may_be_empty: true, ..self }
    }

    fn up_to(self, bytes: usize) -> Self {
        Self { handler: self.handler.layer(DefaultBodyLimit::max(bytes)), ..self }
    }
}
