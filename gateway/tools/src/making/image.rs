//! `generate_image`, by a service with OpenAI's API.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_contract::BaseUrl;
use hexis_local::web::service::{Request, endpoint_at};
use hexis_policy::flow::{Destination, Outward};
use hexis_store::PaidJob;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::paid::{AGAIN, PaidJobs};
use super::{keep, present, stem_of_job};
use crate::tool::{Group, Tool};
use crate::words::checked;
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

/// The name of the secret for that service.
pub const IMAGES: &str = "images";
pub(super) const ENDINGS: [&str; 4] = ["png", "jpg", "webp", "gif"];
const OPENAI: &str = "https://api.openai.com/v1/";
const MAX_PROMPT: usize = 4000;
const PATIENCE: Duration = Duration::from_mins(5);
const MAX_ANSWER: usize = 48 << 20;

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImageSettings {
    pub base_url: Option<BaseUrl>,
    pub model: String,
}

impl Default for ImageSettings {
    fn default() -> Self {
        Self { base_url: None, model: "gpt-image-2.6-flare".to_owned() }
    }
}

impl ImageSettings {
    pub fn address(&self) -> &str {
        self.base_url.as_ref().map_or(OPENAI, |url| url.0.as_str())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GenerateImage {
    prompt: String,
    /// 1024x1024, 1536x1024 or 1024x1536.
    size: Option<String>,
    /// Such as watercolour.
    style: Option<String>,
    /// low, medium or high.
    quality: Option<String>,
    /// Pay for another, though the same was asked for today.
    #[serde(default)]
    again: bool,
}

impl Tool for GenerateImage {
    type Needs = PaidJobs;

    const NAME: &str = "generate_image";
    const DESCRIPTION: &str = "Make an image from a description. It costs money.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 3;
    const GRANT: GrantScope = GrantScope::Host;

    fn obstacle(setup: &Setup) -> Option<String> {
        service(setup).err().map(|why| why.to_string())
    }

    fn is_beyond_grants(&self) -> bool {
        self.again
    }

    fn outward(&self, setup: &Setup) -> Option<Outward> {
        Some(Outward::Arguments(Destination::of(&setup.images.address().parse().ok()?)))
    }

    async fn run(self, jobs: PaidJobs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let (url, key) = service(&context.setup)?;
        let (order, workspace) =
            (self.order(&context.setup)?, jobs.workspaces.open(&context.setup)?);
        if let Some(earlier) = jobs.claim(context.call, &order, self.again).await? {
            let shown = present(&workspace, &earlier.file.unwrap_or_default(), context).await;
            let shown =
                shown.map_err(|why| format!("the same was made before, but {why} {AGAIN}"))?;
            return Ok(format!("The same was made before. {shown} {AGAIN}").into());
        }
        let stem = stem_of_job("images", context.call, context);
        let request = Request::post(url, order).key(key).allowing(PATIENCE, MAX_ANSWER);
        let (id, own) = (context.call, workspace.clone());
        // A task, so that what is paid for is kept even if the turn is cancelled.
        let made = tokio::spawn(async move {
            let answer = jobs.begin(id, request, IMAGES).await?;
            let image = answer["data"][0]["b64_json"].as_str().map(|it| BASE64_STANDARD.decode(it));
            let none = || ToolError::Failed("the service's answer holds no image".to_owned());
            let path =
                keep(&own, &stem, &ENDINGS, image.and_then(Result::ok).ok_or_else(none)?).await?;
            jobs.store
                .update_paid_job(&PaidJob { id, task: None, file: Some(path.clone()) })
                .await?;
            Ok::<_, ToolError>(path)
        });
        Ok(present(&workspace, &context.cancellable(made).await???, context).await?.into())
    }
}

impl GenerateImage {
    fn order(&self, setup: &Setup) -> Result<Value, ToolError> {
        let given = |it: &Option<String>| {
            Some(setup.secrets.redact(it.as_ref()?.trim()).into_owned()).filter(|it| !it.is_empty())
        };
        let mut prompt = checked("a prompt", &setup.secrets.redact(&self.prompt), MAX_PROMPT)?;
        prompt.extend(given(&self.style).map(|style| format!("\nStyle: {style}")));
        let mut order = json!({"model": setup.images.model, "prompt": prompt, "n": 1});
        // OpenAI's models always answer so, and refuse to be asked to.
        let format = (!setup.images.model.contains("gpt-image")).then(|| "b64_json".to_owned());
        for (name, value) in [
            ("size", given(&self.size)),
            ("quality", given(&self.quality)),
            ("response_format", format),
        ] {
            if let Some(value) = value {
                order[name] = value.into();
            }
        }
        Ok(order)
    }
}

/// Its endpoint and its key. A server of one's own may need no key.
fn service(setup: &Setup) -> Result<(Url, Option<String>), ToolError> {
    let base = Url::parse(setup.images.address()).map_err(|why| why.to_string())?;
    let key = setup.secrets.key(IMAGES)?.map(|key| key.reveal().to_owned());
    let other =
        setup.secrets.address(IMAGES).filter(|it| *it != base.origin().ascii_serialization());
    let lack = match (&key, other) {
        (Some(_), Some(other)) => format!("the key for images was given for {other}"),
        (None, _) if setup.images.address() == OPENAI => "there is no key for images".to_owned(),
        _ => return Ok((endpoint_at(&base, "images/generations"), key)),
    };
    let host = Destination::of(&base);
    Err(ToolError::NotSetUp(format!(
        "{lack}. To give one for {host}, run: hexis tools set-api-key {IMAGES} KEY"
    )))
}
