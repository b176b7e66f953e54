//! `generate_video`, by Runway. A job takes minutes, and goes on there whatever becomes of its call.

use std::time::Duration;

use hexis_files::{Seconds, Within};
use hexis_local::Workspace;
use hexis_local::web::service::{Request, ServiceError};
use hexis_policy::flow::{Destination, Outward};
use hexis_store::PaidJob;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use url::Url;
use uuid::Uuid;

use super::paid::{AGAIN, PaidJobs};
use super::{keep, present, stem_of_job};
use crate::tool::{Group, Tool};
use crate::words::{checked, glimpse};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

/// The name of the secret for that service.
pub const RUNWAY: &str = "runway";
pub(super) const MAX_BYTES: usize = 100 << 20;
const HOST: &str = "api.dev.runwayml.com";
const VERSION: &str = "2024-11-06";
const MAX_PROMPT: usize = 1000;
/// Runway updates a job's state no more often.
const POLL: Duration = Duration::from_secs(5);
const DOWNLOAD_PATIENCE: Duration = Duration::from_mins(5);

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VideoSettings {
    pub model: String,
    pub wait_s: Seconds,
}

impl Default for VideoSettings {
    fn default() -> Self {
        Self { model: "gen4.5".to_owned(), wait_s: Within(600) }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GenerateVideo {
    prompt: Option<String>,
    /// In seconds, from 2 to 10.
    duration: Option<u8>,
    /// 16:9 or 9:16.
    aspect_ratio: Option<String>,
    /// Pay for another, though the same was asked for today.
    #[serde(default)]
    again: bool,
    /// In the place of a prompt: wait for a job that was begun before.
    job: Option<String>,
    #[serde(skip)]
    is_for_others: bool,
}

impl Tool for GenerateVideo {
    type Needs = PaidJobs;

    const NAME: &str = "generate_video";
    const DESCRIPTION: &str = "Make a short video from a description. It costs money.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 8;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Host;

    fn obstacle(setup: &Setup) -> Option<String> {
        key(setup).err().map(|why| why.to_string())
    }

    fn is_poll(&self) -> bool {
        self.job.as_ref().is_some_and(|it| !it.is_empty())
    }

    async fn bind(
        &mut self,
        _: PaidJobs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<hexis_contract::Binding>, ToolError> {
        if !Tool::is_poll(self) {
            self.order(&context.setup)?;
        }
        self.is_for_others = !context.caller.is_with_operator;
        Ok(Vec::new())
    }

    // A job's id alone must not get a guest somebody else's video.
    fn must_ask(&self) -> bool {
        self.is_for_others
    }

    fn is_beyond_grants(&self) -> bool {
        self.again
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        (!Tool::is_poll(self)).then(|| Outward::Arguments(Destination::Host(HOST.to_owned())))
    }

    async fn run(self, jobs: PaidJobs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (key, workspace) = (key(&context.setup)?, jobs.workspaces.open(&context.setup)?);
        let mut job = self.job(&jobs, &key, context).await?;
        let earlier = if job.id == context.call || Tool::is_poll(&self) {
            ""
        } else {
            "The same was asked for before. "
        };
        if job.file.is_none() {
            let Some(url) = context.cancellable(wait(&jobs, &job, &key, context)).await?? else {
                let id = job.id;
                return Ok(format!(
                    "{earlier}It is not ready yet. To wait on, call again with only the job {id}."
                )
                .into());
            };
            let stem = stem_of_job("videos", job.id, context);
            job.file = Some(context.cancellable(fetch(url, &workspace, &stem)).await??);
            jobs.store.update_paid_job(&job).await?;
        }
        let shown = present(&workspace, &job.file.unwrap_or_default(), context).await;
        let shown = shown.map_err(|why| format!("it was made, but {why} {AGAIN}"))?;
        Ok(format!("{earlier}{shown}").into())
    }
}

impl GenerateVideo {
    fn order(&self, setup: &Setup) -> Result<Value, ToolError> {
        let prompt = setup.secrets.redact(self.prompt.as_deref().unwrap_or_default());
        let (prompt, duration) =
            (checked("a prompt", &prompt, MAX_PROMPT)?, self.duration.unwrap_or(4));
        let ratio = match self.aspect_ratio.as_deref().unwrap_or_default().trim() {
            "" | "16:9" => "1280:720",
            "9:16" => "720:1280",
            _ => return Err("the aspect ratio is 16:9 or 9:16".into()),
        };
        if !(2..=10).contains(&duration) {
            return Err("the duration is from 2 to 10 seconds".into());
        }
        Ok(
            json!({"model": setup.videos.model, "promptText": prompt, "duration": duration, "ratio": ratio}),
        )
    }

    /// The one that it names or repeats, or else a new one.
    async fn job(
        &self,
        jobs: &PaidJobs,
        key: &str,
        context: &ToolContext<'_>,
    ) -> Result<PaidJob, ToolError> {
        if let Some(named) = self.job.as_deref().filter(|_| Tool::is_poll(self)) {
            let found =
                jobs.store.paid_job(Uuid::parse_str(named.trim()).unwrap_or_default()).await?;
            let none = || ToolError::NotFound(format!("there is no job {}", glimpse(named, 40)));
            return found.filter(|job| job.task.is_some()).ok_or_else(none);
        }
        let (id, order) = (context.call, self.order(&context.setup)?);
        if let Some(earlier) = jobs.claim(id, &order, self.again).await? {
            return Ok(earlier);
        }
        let request = signed(Request::post(address(&["text_to_video"])?, order), key);
        let task = jobs.begin(id, request, RUNWAY).await?["id"].as_str().map(str::to_owned);
        let none =
            || ToolError::Failed(format!("Runway named no job, and may have begun one. {AGAIN}"));
        let job = PaidJob { id, task: Some(task.ok_or_else(none)?), file: None };
        jobs.store.update_paid_job(&job).await?;
        Ok(job)
    }
}

/// The video's address, unless the time is over first.
async fn wait(
    jobs: &PaidJobs,
    job: &PaidJob,
    key: &str,
    context: &ToolContext<'_>,
) -> Result<Option<Url>, ToolError> {
    let url = address(&["tasks", job.task.as_deref().unwrap_or_default()])?;
    let deadline = Instant::now() + context.setup.videos.wait_s.duration();
    context.caller.events.wait_notice("Runway is making the video, which takes minutes.");
    loop {
        let task = match signed(Request::get(url.clone()), key).json().await {
            Err(why @ ServiceError::Refused { status: ..429, .. }) => return Err(why.into()),
            answer => answer.unwrap_or_default(),
        };
        match task["status"].as_str() {
            Some("SUCCEEDED") => {
                let url = task["output"][0].as_str().and_then(|it| Url::parse(it).ok());
                let url = url.filter(|it| it.scheme() == "https" && it.domain().is_some());
                return url
                    .map(Some)
                    .ok_or_else(|| ToolError::Failed("Runway named no video".into()));
            }
            Some("FAILED" | "CANCELLED") => {
                // A job that has failed may be charged for too.
                if task["cost"]["credits"] == 0 {
                    jobs.store.release_paid_job(job.id).await?;
                }
                let why =
                    glimpse(task["failure"].as_str().unwrap_or("it was cancelled there"), 300);
                return Err(ToolError::Failed(format!("Runway made no video: {why}. {AGAIN}")));
            }
            _ if Instant::now() + POLL > deadline => return Ok(None),
            _ => sleep(POLL).await,
        }
    }
}

async fn fetch(url: Url, workspace: &Workspace, stem: &str) -> Result<String, ToolError> {
    let bytes = Request::get(url).allowing(DOWNLOAD_PATIENCE, MAX_BYTES).bytes().await;
    let lost = |why| {
        ToolError::Failed(format!(
            "{why}. The video is made, so the same call fetches it for free."
        ))
    };
    keep(workspace, stem, &["mp4", "m4v", "mov", "webm"], bytes.map_err(lost)?).await
}

fn address(path: &[&str]) -> Result<Url, ToolError> {
    let mut url = Url::parse(&format!("https://{HOST}/v1")).map_err(|why| why.to_string())?;
    url.path_segments_mut().or(Err("Runway's address has no path"))?.extend(path);
    Ok(url)
}

fn signed(request: Request, key: &str) -> Request {
    request.key(Some(key.to_owned())).header("x-runway-version", VERSION)
}

fn key(setup: &Setup) -> Result<String, ToolError> {
    let lack = format!("there is no key for Runway. Run: hexis tools set-api-key {RUNWAY} KEY");
    Ok(setup.secrets.key(RUNWAY)?.ok_or(ToolError::NotSetUp(lack))?.reveal().to_owned())
}
