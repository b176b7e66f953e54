//! Gets one reply from a model, as it is written. Nothing here runs a tool, so a retry cannot.

use hexis_accounts::Tokens;
use hexis_tools::EventSink;
use reqwest::Response;
use serde_json::Value;
use tokio::time::timeout;

use super::failure::{Failure, Refusal, Remedy};
use super::reply::{Draft, End};
use super::wire::Frames;
use super::{Client, Clients, Model, Prompt, Reply, Stop};

/// A reply is cut off once its stream is this long. Framing takes most of that.
const MAX_STREAM: usize = 32 << 20;
/// And once its text is.
const MAX_TEXT: usize = 512 << 10;
const MAX_ERROR: usize = 64 << 10;

impl Model {
    /// Fills `reply`, which keeps the text that was shown even if this fails or is dropped.
    pub async fn reply(
        &mut self,
        clients: &Clients,
        prompt: &Prompt<'_>,
        sink: &EventSink,
        reply: &mut Reply,
    ) -> Result<Stop, Failure> {
        let client = clients.for_model(self).map_err(|why| Failure::new(Remedy::None, why))?;
        self.quirks = client.quirks;
        let (mut retries, mut rejected) = (0, None);
        loop {
            if let Some(logins) = &self.login {
                let token = logins.token(self.provider.name, rejected.as_ref()).await;
                self.key = Some(token.map_err(|why| Failure::new(Remedy::None, why.to_string()))?);
            }
            let failure = match self.attempt(&client, prompt, sink, reply).await {
                Ok(stop) => {
                    clients.learn(client, self.quirks);
                    return Ok(stop);
                }
                Err(failure) => failure,
            };
            let what = match failure.remedy {
                Remedy::Adapt(quirks) => {
                    tracing::info!("Changing the form of the request: {}", failure.message);
                    self.quirks = quirks;
                    continue;
                }
                Remedy::Renew if rejected.is_none() => {
                    rejected = self.key.take();
                    continue;
                }
                Remedy::Regenerate => "A garbled reply",
                // Text that was shown cannot be taken back.
                _ if !reply.text.is_empty() => return Err(failure),
                _ => "No answer",
            };
            let wait = failure.wait(retries, rand::random()).filter(|_| retries < self.max_retries);
            let Some(wait) = wait else { return Err(failure) };
            retries += 1;
            let (provider, seconds, most) = (self.provider, wait.as_secs_f64(), self.max_retries);
            tracing::warn!("{}", failure.message);
            sink.wait_notice(format!(
                "{what} from {provider}. Retry {retries} of {most} in {seconds:.1} s."
            ));
            tokio::time::sleep(wait).await;
        }
    }

    async fn attempt(
        &mut self,
        client: &Client,
        prompt: &Prompt<'_>,
        sink: &EventSink,
        reply: &mut Reply,
    ) -> Result<Stop, Failure> {
        let request = self.request(prompt);
        let response = self.patiently(client, self.post(&client.http, &request).send()).await?;
        if !response.status().is_success() {
            let refusal = self.refusal(client, response).await;
            return Err(self.explain(&refusal, &request, &client.route));
        }
        let mut draft = Draft::new(self, reply, sink);
        let read = self.read(client, response, &mut draft).await;
        match draft.close(self, &request) {
            Some(End::Stop(stop)) => Ok(stop),
            Some(End::Garbled(reason)) => Err(self.garbled(&reason)),
            Some(End::Error(body)) => {
                Err(self.explain(&Refusal::in_stream(body), &request, &client.route))
            }
            None if read? == 0 => Err(Failure::new(
                Remedy::None,
                format!(
                    "what answers at {} sent no stream of a reply. See: hexis config get llm",
                    self.base_url
                ),
            )),
            None => Err(self.cut_short("the stream ended")),
        }
    }

    /// Returns how many frames there were.
    async fn read(
        &self,
        client: &Client,
        mut response: Response,
        draft: &mut Draft<'_>,
    ) -> Result<usize, Failure> {
        let (mut reader, mut frames) = (self.wire().reader(), Frames::default());
        let (mut bytes, mut count, mut failure) = (0, 0, None);
        while !draft.is_over {
            let chunk = self.patiently(client, response.chunk()).await;
            let chunk = chunk.unwrap_or_else(|broken| {
                failure = Some(broken);
                None
            });
            // The last line may lack its end.
            for frame in frames.read(chunk.as_deref().unwrap_or(b"\n")) {
                count += 1;
                if draft.is_over {
                    break;
                } else if frame["error"].is_null() {
                    reader.read(frame, draft);
                } else {
                    (draft.end, draft.is_over) = (Some(End::Error(frame)), true);
                }
            }
            let Some(chunk) = chunk else { break };
            bytes += chunk.len();
            if draft.written().len() > MAX_TEXT || bytes > MAX_STREAM {
                (draft.end, draft.is_over) = (Some(End::Stop(Stop::TooLong)), true);
            }
        }
        reader.finish(draft);
        failure.map_or(Ok(count), Err)
    }

    async fn refusal(&self, client: &Client, mut response: Response) -> Refusal {
        let mut body = Vec::new();
        while body.len() < MAX_ERROR
            && let Ok(Some(chunk)) = self.patiently(client, response.chunk()).await
        {
            body.extend(chunk);
        }
        let body = serde_json::from_slice(&body)
            .unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&body)));
        Refusal::new(Some(response.status().as_u16()), response.headers().clone(), body)
    }

    async fn patiently<T>(
        &self,
        client: &Client,
        work: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Failure> {
        match timeout(self.patience, work).await {
            Ok(done) => done.map_err(|error| self.unreachable(client, &error)),
            Err(_) => {
                Err(self.cut_short(&format!("it was silent for {} s", self.patience.as_secs())))
            }
        }
    }
}
