//! Fetching a model's file, and resuming that. hf-hub 1.0 would do it with 220 crates, a runtime and
//! a transfer protocol of its own among them, and the files would still have to be checked here.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hexis_files as files;
use ureq::Agent;
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{DownloadError, Part, Progress, length};

const CONNECT_PATIENCE: Duration = Duration::from_secs(15);
/// A mirror may fetch the file before it begins to answer.
const ANSWER_PATIENCE: Duration = Duration::from_secs(120);
/// How long a stalled line goes unnoticed. A slow one is simply asked for the rest.
const BODY_PATIENCE: Duration = Duration::from_secs(5 * 60);

pub(crate) fn url(hub: &str, repository: &str, path: &str) -> String {
    format!("{}/{repository}/resolve/main/{path}", hub.trim_end_matches('/'))
}

pub(crate) fn whole(url: &str) -> Result<Vec<u8>, DownloadError> {
    let body = agent().get(url).call().and_then(|answer| answer.into_body().read_to_vec());
    body.map_err(|error| failed(url, error.into_io()))
}

/// Completes the file at `partial`. What an earlier run left there is kept if it proves right.
pub(crate) fn resume(
    url: &str,
    part: &Part,
    partial: &Path,
    progress: &mut Progress,
) -> Result<(), DownloadError> {
    if length(partial) > 0 {
        complete(url, part, partial, progress)?;
        if part.is_at(partial) {
            return Ok(());
        }
        files::remove(partial)?;
    }
    complete(url, part, partial, progress)
}

/// Asks for the rest again and again, for as long as each answer gets further than the last.
fn complete(
    url: &str,
    part: &Part,
    partial: &Path,
    progress: &mut Progress,
) -> Result<(), DownloadError> {
    let agent = agent();
    loop {
        let had = length(partial);
        if had >= part.size {
            progress.reach(part.size);
            return Ok(());
        }
        let mut request = agent.get(url);
        if had > 0 {
            request = request.header("Range", format!("bytes={had}-"));
        }
        let answer = match request.call() {
            // The hub's file is shorter than ours, which the checksum will show.
            Err(ureq::Error::StatusCode(416)) => return Ok(()),
            answer => answer.map_err(|error| failed(url, error.into_io()))?,
        };
        if answer.status() != StatusCode::PARTIAL_CONTENT {
            files::remove(partial)?;
        }
        match progress.append(answer.into_body().into_reader(), partial, part)? {
            Ok(()) => return Ok(()),
            Err(error) if length(partial) <= had => return Err(failed(url, error)),
            Err(_) => {}
        }
    }
}

fn failed(url: &str, why: impl ToString) -> DownloadError {
    DownloadError::Download { url: url.to_owned(), why: why.to_string() }
}

fn agent() -> Agent {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(CONNECT_PATIENCE))
        .timeout_recv_response(Some(ANSWER_PATIENCE))
        .timeout_recv_body(Some(BODY_PATIENCE))
        .build()
        .new_agent()
}
