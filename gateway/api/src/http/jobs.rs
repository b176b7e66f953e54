//! Starting, following and reading jobs.

use std::io::{self, ErrorKind};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::stream::{self, StreamExt, TryStreamExt};
use hexis_files::FileError;
use hexis_mesh::{Event, Follower, Order, TimeLimit};
use hexis_policy::deadline::DEFAULT_EXPIRY;
use hexis_protocol::limits::OUTPUT_CHUNK;
use hexis_protocol::output::Offsets;
use hexis_protocol::{Call, JobId, JobState, input};
use hexis_store::{self as store, JobFilter};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::io::{ReaderStream, StreamReader};

use super::guard::Bearer;
use super::{Answer, ApiError, Shared, duration, page, seconds};
use crate::model::stream::{CONTENT_TYPE, StreamEvent};
use crate::model::{CountQuery, Job, JobCount, JobDetail, JobQuery, NewJob, Page, Preview};

/// How much of each stream a returning caller has.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Position {
    stdout: u64,
    stderr: u64,
}

pub(super) async fn preview(State(api): Shared, Json(asked): Json<NewJob>) -> Answer<Preview> {
    Ok(Json(api.mesh.preview(&order(asked)?).await?.into()))
}

/// Takes the recording for a job that is about to be submitted with this id.
pub(super) async fn input(
    State(api): Shared,
    Path(job): Path<JobId>,
    body: Body,
) -> Result<StatusCode, ApiError> {
    let stage = async {
        input::check_length(body.size_hint().lower())?;
        let source = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
        api.mesh.stage_input(job, source).await
    };
    stage.await.map(|()| StatusCode::NO_CONTENT).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "invalid", error),
        _ => ApiError::unavailable(format!("the gateway cannot keep the recording: {error}")),
    })
}

pub(super) async fn submit(State(api): Shared, Json(asked): Json<NewJob>) -> Answer<Job> {
    Ok(Json(api.mesh.submit(&order(asked)?).await?.into()))
}

pub(super) async fn submit_and_follow(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Json(asked): Json<NewJob>,
) -> Result<Response, ApiError> {
    let (job, follower) = api.mesh.submit_and_follow(&order(asked)?).await?;
    Ok(events(job, follower, &bearer))
}

pub(super) async fn follow(
    State(api): Shared,
    Extension(bearer): Extension<Bearer>,
    Path(job): Path<String>,
    Query(Position { stdout, stderr }): Query<Position>,
) -> Result<Response, ApiError> {
    let job = api.mesh.store().find_job(&job).await?;
    let follower = api.mesh.follow(&job, Offsets { stdout, stderr }).await?;
    Ok(events(job, follower, &bearer))
}

pub(super) async fn list(State(api): Shared, Query(query): Query<JobQuery>) -> Answer<Page<Job>> {
    let store = api.mesh.store();
    let node = match &query.node {
        Some(node) => Some(store.lookup_node(node).await?.id),
        None => None,
    };
    let limit = page::limit(query.limit);
    let filter = JobFilter { node, state: query.state, before: query.cursor };
    let Page { items, next } =
        page::cut(store.jobs(filter, limit + 1).await?, limit, |job| job.seq);
    Ok(Json(Page { items: items.into_iter().map(Job::from).collect(), next }))
}

pub(super) async fn counts(
    State(api): Shared,
    Query(asked): Query<CountQuery>,
) -> Answer<Vec<JobCount>> {
    let (minutes, periods) = (asked.minutes.unwrap_or(60), asked.periods.unwrap_or(24));
    if !(1..=44_640).contains(&minutes) || !(1..=100).contains(&periods) {
        return Err(ApiError::invalid("ask for 1 to 100 periods, of 1 to 44,640 minutes each"));
    }
    let (length, now) =
        (Duration::from_secs(u64::from(minutes) * 60), Timestamp::now().as_second());
    let present = Timestamp::from_second(now - now % length.as_secs().cast_signed())
        .map_err(ApiError::invalid)?;
    let start = present - length * (periods - 1);
    let counts = api.mesh.store().count_jobs(start, length, periods).await?.into_iter().zip(0..);
    Ok(Json(
        counts
            .map(|((jobs, failures), index)| JobCount {
                from: start + length * index,
                jobs,
                failures,
            })
            .collect(),
    ))
}

pub(super) async fn show(State(api): Shared, Path(job): Path<String>) -> Answer<JobDetail> {
    let job = api.mesh.store().find_job(&job).await?;
    let record = api.mesh.record(&job).await?;
    Ok(Json(JobDetail::new(job, &record)))
}

pub(super) async fn cancel(State(api): Shared, Path(job): Path<String>) -> Answer<Job> {
    let job = api.mesh.store().find_job(&job).await?;
    Ok(Json(api.mesh.cancel(&job).await?.into()))
}

pub(super) async fn capture(
    State(api): Shared,
    Path(job): Path<String>,
) -> Result<Response, ApiError> {
    let store::Job { asked, state, .. } = api.mesh.store().find_job(&job).await?;
    if !asked.call.is_capture() || state != JobState::Succeeded {
        return Err(ApiError::not_found(format!("job {} has no capture", asked.id)));
    }
    let path = api.mesh.capture_path(asked.id);
    let file = tokio::fs::File::open(&path).await.map_err(FileError::of("read", &path));
    let file =
        file.map_err(|error| ApiError::not_found(format!("{error}. Take another capture.")))?;
    let body = Body::from_stream(ReaderStream::with_capacity(file, OUTPUT_CHUNK));
    Ok(([(header::CONTENT_TYPE, "image/png")], body).into_response())
}

fn order(asked: NewJob) -> Result<Order, ApiError> {
    let call = Call { capability: asked.capability, command: asked.command, args: asked.args };
    let timeout = asked.timeout_seconds.map(duration).transpose()?;
    Ok(Order {
        id: asked.id.unwrap_or_else(JobId::random),
        idempotency_key: asked.idempotency_key,
        node: asked.node,
        rule_hash: asked.rule_hash,
        timeout: TimeLimit::new(timeout, &call),
        call,
        queue: asked.queue,
        expiry: seconds(asked.expires_seconds, DEFAULT_EXPIRY)?,
    })
}

/// The next event is taken only when the connection has room, which is what slows the program.
fn events(job: store::Job, mut follower: Follower, caller: &Bearer) -> Response {
    if caller.is_remote {
        follower.set_remote();
    }
    let rest = stream::unfold(Some(follower), async |follower| {
        let mut follower = follower?;
        Some(match follower.next().await {
            Event::Output(piece) => (StreamEvent::Output(piece), Some(follower)),
            Event::Notice(notice) => (StreamEvent::Notice(notice), Some(follower)),
            Event::Settled(job) => (StreamEvent::Settled(Box::new((*job).into())), None),
        })
    });
    let all = stream::iter([StreamEvent::Attached(Box::new(job.into()))]).chain(rest);
    ([(header::CONTENT_TYPE, CONTENT_TYPE)], Body::from_stream(all.map(|event| event.encode())))
        .into_response()
}
