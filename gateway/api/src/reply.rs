//! Writing an operation's result in the form that its endpoint promises.

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use hexis_contract::endpoint::{Done, EventLines, JobFrames, Json, Media, Stream, StreamOrDone};
use hexis_operations::{Download, Events, JobEvents};
use serde::Serialize;

pub(crate) trait Reply<Form> {
    fn reply(self) -> Response;
}

impl<T: Serialize> Reply<Json<T>> for T {
    fn reply(self) -> Response {
        axum::Json(self).into_response()
    }
}

impl Reply<Done> for () {
    fn reply(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }
}

impl Reply<Stream<EventLines>> for Events {
    fn reply(self) -> Response {
        let lines = self.map(|event| serde_json::to_string(&event).map(|json| json + "\n"));
        typed(EventLines::TYPE, Body::from_stream(lines))
    }
}

impl Reply<Stream<JobFrames>> for JobEvents {
    fn reply(self) -> Response {
        typed(JobFrames::TYPE, Body::from_stream(self.map(|event| event.encode())))
    }
}

impl<M: Media> Reply<Stream<M>> for Download {
    fn reply(self) -> Response {
        typed(self.media_type.unwrap_or(M::TYPE), Body::from_stream(self.pieces))
    }
}

impl<M: Media, T: Reply<Stream<M>>> Reply<StreamOrDone<M>> for Option<T> {
    fn reply(self) -> Response {
        self.map_or_else(|| StatusCode::NO_CONTENT.into_response(), T::reply)
    }
}

fn typed(media_type: &'static str, body: Body) -> Response {
    ([(header::CONTENT_TYPE, media_type)], body).into_response()
}
