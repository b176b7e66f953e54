//! Which operation serves which endpoint. The compiler checks each against the contract.

use std::io;
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::{DefaultBodyLimit, Request};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use axum::{Extension, Router};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryStreamExt};
use hexis_contract::api::ShowOpenApi;
use hexis_contract::endpoint::{Endpoint, Route};
use hexis_operations::*;
use hexis_protocol::limits::MAX_FRAME;
use tokio_util::io::StreamReader;

use crate::error::ApiError;
use crate::reply::Reply;
use crate::{guard, request};

#[derive(Default)]
pub(crate) struct Routes {
    pub router: Router,
    pub paths: Vec<String>,
}

type Handler = Arc<dyn Fn(Caller, Request) -> BoxFuture<'static, Response> + Send + Sync>;

impl Routes {
    /// The endpoints that need no running gateway.
    pub fn with_setup(self, setup: &Arc<Setup>) -> Self {
        self.add(setup, tools::list)
            .add(setup, tools::show)
            .add(setup, config::show)
            .add(setup, config::problems)
            .add(setup, config::get)
            .add(setup, config::probe)
            .add(setup, config::change)
            .add(setup, consents::request)
            .add(setup, channels::list)
            .add(setup, channels::set_up)
            .add(setup, channels::remove)
            .add(setup, accounts::list)
            .add(setup, accounts::find)
            .add(setup, accounts::add)
            .add(setup, accounts::test)
            .add(setup, accounts::remove)
            .add(setup, logins::list)
            .add(setup, logins::begin)
            .add(setup, logins::finish)
            .add(setup, logins::end)
            .add(setup, backends::list)
            .add(setup, backends::add)
            .add(setup, backends::test)
            .add(setup, backends::choose)
            .add(setup, backends::remove)
            .add(setup, vault::list)
            .add(setup, vault::set)
            .add(setup, vault::remove)
            .add(setup, servers::list)
            .add(setup, servers::add)
            .add(setup, servers::remove)
            .add(setup, skills::list)
            .add(setup, skills::show)
            .add(setup, skills::uninstall)
            .add(setup, plugins::create)
            .add(setup, backup::download)
            .add(setup, backup::check_database)
            .add_up_to(skills::MAX_PARCEL, setup, |setup, asked, _| skills::install(setup, asked))
    }

    pub fn with_gateway(self, gateway: &Arc<Gateway>) -> Self {
        self.add(gateway, openapi)
            .add_up_to(MAX_FRAME, gateway, jobs::input)
            .add_up_to(MAX_FRAME, gateway, jobs::stdin)
            .add_up_to(MAX_FRAME, gateway, files::store)
            .add(gateway, files::list)
            .add(gateway, files::fetch)
            .add(gateway, copies::copy)
            .add(gateway, copies::start)
            .add(gateway, copies::end)
            .add(gateway, watch::watch)
            .add(gateway, status::show)
            .add(gateway, status::log)
            .add(gateway, nodes::list)
            .add(gateway, nodes::show)
            .add(gateway, nodes::capabilities)
            .add(gateway, nodes::pairings)
            .add(gateway, nodes::edit)
            .add(gateway, nodes::rename)
            .add(gateway, nodes::tag)
            .add(gateway, nodes::revoke)
            .add(gateway, nodes::approve)
            .add(gateway, nodes::deny)
            .add(gateway, nodes::invite)
            .add(gateway, nodes::invite_use)
            .add(gateway, jobs::list)
            .add(gateway, jobs::counts)
            .add(gateway, jobs::show)
            .add(gateway, jobs::follow)
            .add(gateway, jobs::artifact)
            .add(gateway, jobs::capture)
            .add(gateway, jobs::submit)
            .add(gateway, jobs::submit_watched)
            .add(gateway, jobs::preview)
            .add(gateway, jobs::submit_and_follow)
            .add(gateway, jobs::cancel)
            .add(gateway, audit::list)
            .add(gateway, audit::export)
            .add(gateway, audit::archive)
            .add(gateway, memories::list)
            .add(gateway, memories::recall)
            .add(gateway, memories::add)
            .add(gateway, memories::pull)
            .add(gateway, memories::show)
            .add(gateway, memories::correct)
            .add(gateway, memories::forget)
            .add(gateway, memories::search_conversations)
            .add(gateway, persona::show)
            .add(gateway, persona::vouch)
            .add(gateway, persona::proposals)
            .add(gateway, persona::review)
            .add(gateway, persona::replacements)
            .add(gateway, persona::cancel)
            .add(gateway, persona::revert)
            .add(gateway, exchange::export)
            .add_up_to(MAX_FRAME, gateway, exchange::import)
            .add(gateway, exchange::staged)
            .add(gateway, exchange::review)
            .add(gateway, retention::show)
            .add(gateway, retention::rest)
            .add(gateway, retention::decide)
            .add(gateway, retention::restore)
            .add(gateway, learning::show)
            .add(gateway, learning::run)
            .add(gateway, learning::answer)
            .add(gateway, learning::proposals)
            .add(gateway, learning::review)
            .add(gateway, consents::list)
            .add(gateway, consents::revoke)
            .add(gateway, maturity::show)
            .add(gateway, documents::list)
            .add(gateway, documents::status)
            .add(gateway, documents::search)
            .add(gateway, documents::show)
            .add(gateway, documents::open)
            .add(gateway, documents::original)
            .add(gateway, documents::delete)
            .add_up_to(MAX_FRAME, gateway, ingest::upload)
            .add(gateway, ingest::fetch)
            .add(gateway, ingest::cost)
            .add(gateway, ingest::study)
            .add(gateway, desk::list)
            .add(gateway, desk::open)
            .add(gateway, desk::load)
            .add(gateway, desk::pin)
            .add(gateway, desk::clear)
            .add(gateway, chat::list)
            .add(gateway, chat::show)
            .add(gateway, chat::history)
            .add(gateway, chat::questions)
            .add_up_to(chat::MAX_TURN, gateway, |gateway, asked, _| chat::turn(gateway, asked))
            .add_up_to(chat::MAX_TURN, gateway, |gateway, asked, _| chat::start(gateway, asked))
            .add(gateway, chat::turns)
            .add(gateway, chat::watch)
            .add(gateway, chat::cancel_turn)
            .add(gateway, chat::attachment)
            .add(gateway, chat::cancel)
            .add(gateway, chat::claim_results)
            .add(gateway, chat::answer)
            .add(gateway, chat::delete)
            .add(gateway, approvals::list)
            .add(gateway, approvals::grants)
            .add(gateway, approvals::approve)
            .add(gateway, approvals::deny)
            .add(gateway, approvals::grant)
            .add(gateway, approvals::revoke)
            .add(gateway, tools::calls)
            .add(gateway, tools::call)
            .add(gateway, heartbeat::show)
            .add(gateway, heartbeat::list)
            .add(gateway, heartbeat::beat)
            .add(gateway, inbox::list)
            .add(gateway, inbox::answer)
            .add(gateway, inbox::dismiss)
            .add(gateway, goals::list)
            .add(gateway, goals::show)
            .add(gateway, goals::create)
            .add(gateway, goals::change)
            .add(gateway, backlog::list)
            .add(gateway, backlog::create)
            .add(gateway, backlog::change)
            .add(gateway, backlog::delete)
            .add(gateway, council::list)
            .add(gateway, council::show)
            .add(gateway, council::delete)
            .add(gateway, patches::list)
            .add(gateway, patches::show)
            .add(gateway, patches::apply)
            .add(gateway, patches::revert)
            .add(gateway, patches::delete)
            .add(gateway, tools::reachability)
            .add(gateway, contacts::list)
            .add_up_to(MAX_FRAME, gateway, contacts::import)
            .add(gateway, contacts::sync)
            .add(gateway, contacts::delete)
            .add(gateway, schedules::list)
            .add(gateway, schedules::create)
            .add(gateway, schedules::edit)
            .add(gateway, schedules::delete)
            .add(gateway, channels::requests)
            .add(gateway, channels::approve)
            .add(gateway, channels::deny)
            .add(gateway, channels::senders)
            .add(gateway, channels::allow)
            .add(gateway, channels::revoke)
            .add(gateway, servers::tools)
            .add(gateway, servers::reload)
            .add(gateway, plugins::list)
            .add(gateway, plugins::reload)
            .add(gateway, tokens::list)
            .add(gateway, tokens::create)
            .add(gateway, tokens::revoke)
            .add(gateway, operators::list)
            .add(gateway, operators::invite)
            .add(gateway, operators::revoke)
    }

    fn add<S, E, F, T>(self, services: &Arc<S>, operation: fn(Access<S>, E) -> F) -> Self
    where
        S: Send + Sync + 'static,
        E: Endpoint,
        F: Future<Output = Result<T>> + Send + 'static,
        T: Reply<E::Answer>,
    {
        self.add_up_to(MAX_FRAME, services, move |access, asked, _| operation(access, asked))
    }

    /// `limit` is for a JSON body. An upload is left to its operation.
    fn add_up_to<S, E, F, T>(
        self,
        limit: usize,
        services: &Arc<S>,
        operation: impl Fn(Access<S>, E, Upload) -> F + Copy + Send + Sync + 'static,
    ) -> Self
    where
        S: Send + Sync + 'static,
        E: Endpoint,
        F: Future<Output = Result<T>> + Send + 'static,
        T: Reply<E::Answer>,
    {
        let services = Arc::clone(services);
        let handle = move |caller, mut request: Request| {
            let access = Access { services: Arc::clone(&services), caller };
            let upload = upload(E::ROUTE.upload.map(|_| std::mem::take(request.body_mut())));
            let answer = async move {
                match request::read(request).await {
                    Ok(asked) => operation(access, asked, upload)
                        .await
                        .map(T::reply)
                        .map_err(ApiError)
                        .into_response(),
                    Err(rejection) => rejection.into_response(),
                }
            };
            answer.boxed()
        };
        self.mount(E::ROUTE, limit, Arc::new(handle))
    }

    fn mount(mut self, route: Route, limit: usize, handler: Handler) -> Self {
        let method = MethodFilter::try_from(route.method).unwrap_or(MethodFilter::GET);
        let served =
            on(method, move |Extension(caller), request: Request| handler(caller, request))
                .layer(DefaultBodyLimit::max(limit))
                .route_layer(from_fn_with_state(route.scope, guard::authorise));
        let path = format!("/api{}", route.path);
        self.router = self.router.route(&path, served);
        self.paths.push(path);
        self
    }
}

async fn openapi(_: Access, _: ShowOpenApi) -> Result<serde_json::Value> {
    Ok(crate::document())
}

fn upload(body: Option<Body>) -> Upload {
    let body = body.unwrap_or_default();
    let least_length = body.size_hint().lower();
    let bytes = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
    Upload { least_length, bytes: Box::pin(bytes) }
}
