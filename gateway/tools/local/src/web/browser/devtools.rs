//! The DevTools protocol: JSON messages that each end in a NUL. A task answers what a page does
//! unasked, also between calls.

use std::collections::HashMap;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;

use crate::Error;
use crate::text;

const MAX_NOTES: usize = 5;

/// With no one waiting, its answer is dropped.
type Request = (Value, Option<oneshot::Sender<Value>>);

pub(super) struct DevTools {
    requests: mpsc::UnboundedSender<Request>,
    pub tab: watch::Sender<Tab>,
    _tasks: JoinSet<()>,
}

#[derive(Default)]
pub(super) struct Tab {
    /// Also the id of its main frame.
    pub id: Option<String>,
    pub is_loading: bool,
    /// What was done about the page's dialogs, windows and downloads.
    pub notes: Vec<String>,
}

impl DevTools {
    pub fn over(mut input: ChildStdin, output: ChildStdout) -> Self {
        let (requests, mut queue) = mpsc::unbounded_channel::<Request>();
        let (wire, mut outgoing) = mpsc::unbounded_channel::<Value>();
        let (tab, mut tasks) = (watch::Sender::new(Tab::default()), JoinSet::new());
        tasks.spawn(async move {
            while let Some(message) = outgoing.recv().await {
                let _ = input.write_all(format!("{message}\0").as_bytes()).await;
            }
        });
        let (own, seen) = (requests.clone(), tab.clone());
        tasks.spawn(async move {
            let (mut messages, mut waiting, mut id) = (BufReader::new(output).split(0), HashMap::new(), 0_u64);
            loop {
                tokio::select! {
                    Some((mut request, answer)) = queue.recv() => {
                        id += 1;
                        request["id"] = id.into();
                        waiting.extend(answer.map(|answer| (id, answer)));
                        let _ = wire.send(request);
                    }
                    message = messages.next_segment() => {
                        let Ok(Some(message)) = message else { break };
                        let message: Value = serde_json::from_slice(&message).unwrap_or_default();
                        if let Some(answer) = message["id"].as_u64().and_then(|id| waiting.remove(&id)) {
                            let _ = answer.send(message);
                        } else {
                            seen.send_modify(|tab| {
                                let _ = tab.follow(&message).map(|request| own.send((request, None)));
                            });
                        }
                    }
                }
            }
        });
        Self { requests, tab, _tasks: tasks }
    }

    /// With no `session`, the browser itself is asked.
    pub async fn call(
        &self,
        session: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<Value, Error> {
        let (mut request, (answer, answered)) =
            (json!({"method": method, "params": params}), oneshot::channel());
        if let Some(session) = session {
            request["sessionId"] = session.into();
        }
        let _ = self.requests.send((request, Some(answer)));
        let mut answer =
            answered.await.map_err(|_| Error::Browser("the browser has ended".into()))?;
        match answer["error"]["message"].as_str() {
            Some(why) => Err(Error::Browser(format!("the browser said: {why}"))),
            None => Ok(answer["result"].take()),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.requests.is_closed()
    }
}

impl Tab {
    /// Gives the request that answers `event`, if it takes one.
    fn follow(&mut self, event: &Value) -> Option<Value> {
        let (params, own) = (&event["params"], self.id.clone()?);
        match event["method"].as_str()? {
            method @ ("Page.frameStartedLoading" | "Page.frameStoppedLoading")
                if params["frameId"] == own =>
            {
                self.is_loading = method.contains("Started");
                None
            }
            "Page.javascriptDialogOpening" => {
                let accept = params["type"] == "alert" || params["type"] == "beforeunload";
                let said = text::head(params["message"].as_str()?, 300);
                self.note(format!(
                    "A dialog was {}: {said:?}",
                    if accept { "closed" } else { "declined" }
                ));
                let (method, session) = ("Page.handleJavaScriptDialog", &event["sessionId"]);
                Some(json!({"method": method, "params": {"accept": accept}, "sessionId": session}))
            }
            "Target.targetCreated" => {
                let target = Some(&params["targetInfo"])
                    .filter(|it| it["type"] == "page" && it["targetId"] != own)?;
                self.note("The page opened another tab, which was closed.".into());
                Some(
                    json!({"method": "Target.closeTarget", "params": {"targetId": target["targetId"]}}),
                )
            }
            "Browser.downloadWillBegin" => {
                self.note("A download was refused. For a document, use url_ingest.".into());
                None
            }
            _ => None,
        }
    }

    pub fn note(&mut self, note: String) {
        if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
