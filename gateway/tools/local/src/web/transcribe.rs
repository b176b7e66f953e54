//! Transcription by a service with OpenAI's API.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use hexis_net::{Route, root_cause};
use hexis_policy::flow::Destination;
use reqwest::StatusCode;
use reqwest::multipart::{Form, Part};
use reqwest::redirect::Policy;
use serde_json::Value;
use url::Url;

use super::client;
use crate::{Error, Workspace};

/// OpenAI's limit is 25 MiB for the whole request, and other services follow it.
const MAX_BYTES: usize = 25_000_000;
/// What the API takes, as `infer` names it, and the ending by which a server tells the format.
const FORMATS: [(&str, &str, &str); 9] = [
    ("flac", "flac", "audio/flac"),
    ("mp3", "mp3", "audio/mpeg"),
    ("mp4", "mp4", "video/mp4"),
    ("mpg", "mpeg", "video/mpeg"),
    ("m4a", "m4a", "audio/mp4"),
    ("ogg", "ogg", "audio/ogg"),
    ("opus", "ogg", "audio/ogg"),
    ("wav", "wav", "audio/wav"),
    ("webm", "webm", "audio/webm"),
];
const ENDPOINT: &str = "audio/transcriptions";
const CHECK_ADDRESS: &str = "Check the network, and the setting transcription.base_url.";
const MAX_COMPLAINT: usize = 300;

pub struct Transcriber {
    pub base_url: Url,
    pub key: Option<String>,
    pub model: String,
    pub language: Option<String>,
}

/// A recording that the service takes. Its name stays here.
pub struct Upload {
    bytes: Vec<u8>,
    ending: &'static str,
    media_type: &'static str,
}

impl Upload {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// It blocks. The format is told by the content, so no document leaves under a recording's name.
    pub fn read(workspace: &Workspace, path: &Path) -> Result<Self, Error> {
        let (mut file, mut bytes) =
            (workspace.open_file(path)?.take(MAX_BYTES as u64 + 1), Vec::new());
        file.read_to_end(&mut bytes).map_err(Error::io("read", path))?;
        let unfit = |why| Error::Upload { path: path.to_owned(), why };
        // `infer` knows an MP3 with no tag only in its commonest form.
        let is_mp3 = matches!(bytes[..], [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, ..]);
        let kind = if is_mp3 { Some("mp3") } else { infer::get(&bytes).map(|it| it.extension()) };
        let format = FORMATS.into_iter().find(|format| Some(format.0) == kind);
        let (_, ending, media_type) =
            format.ok_or_else(|| unfit("is not FLAC, MP3, MP4, MPEG, M4A, Ogg, WAV or WebM"))?;
        if bytes.len() > MAX_BYTES {
            return Err(unfit("is over 25 MB"));
        }
        Ok(Self { bytes, ending, media_type })
    }
}

impl Transcriber {
    /// The recording goes out once, and only to this address: there is no retry, and no redirect.
    pub async fn transcribe(&self, upload: Upload, patience: Duration) -> Result<String, Error> {
        let url = super::service::endpoint_at(&self.base_url, ENDPOINT);
        let route = Route::to(&url).map_err(|why| self.failed(&why.to_string(), CHECK_ADDRESS))?;
        let send = async {
            let file = Part::bytes(upload.bytes).file_name(format!("recording.{}", upload.ending));
            let mut form =
                Form::new().text("model", self.model.clone()).text("response_format", "json");
            if let Some(language) = &self.language {
                form = form.text("language", language.clone());
            }
            let client = route.client()?.redirect(Policy::none()).connect_timeout(client::PATIENCE);
            let mut request = client.timeout(patience).build()?.post(url);
            if let Some(key) = &self.key {
                request = request.bearer_auth(key);
            }
            let response = request
                .multipart(form.part("file", file.mime_str(upload.media_type)?))
                .send()
                .await?;
            Ok((response.status(), client::body(response).await?.bytes))
        };
        let (status, body) = send.await.map_err(|error: reqwest::Error| {
            self.failed(&format!("{}{route}", root_cause(&error.without_url())), CHECK_ADDRESS)
        })?;
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        if status.is_success() {
            let words = body["text"].as_str().map(|words| words.trim().to_owned());
            return words.ok_or_else(|| self.failed("its answer is no transcript", CHECK_ADDRESS));
        }
        let detail = [&body["error"]["message"], &body["error"], &body["detail"], &body["message"]];
        let detail = detail.into_iter().find_map(Value::as_str).or(status.canonical_reason());
        let cause = format!("it answered {}: {}", status.as_u16(), detail.unwrap_or_default());
        Err(self.failed(&cause, advice(status)))
    }

    /// A server may quote the key in its complaint.
    fn failed(&self, cause: &str, advice: &'static str) -> Error {
        let cause = self.key.iter().fold(cause.to_owned(), |cause, key| cause.replace(key, "KEY"));
        let line = cause.split_whitespace().collect::<Vec<_>>().join(" ");
        let cause = line.trim_end_matches('.').chars().take(MAX_COMPLAINT).collect();
        Error::Transcription { host: Destination::of(&self.base_url).to_string(), cause, advice }
    }
}

fn advice(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => "Set a valid key: hexis tools set-api-key transcription KEY",
        400 | 413 | 415 | 422 => "If the recording is at fault, name a node to transcribe it.",
        404 => "Check the settings transcription.base_url and transcription.model.",
        429 | 500.. => "Try again later.",
        _ => CHECK_ADDRESS,
    }
}
