//! `image_search`, among the openly licensed images of Openverse. The copies come from Openverse
//! too, so no other host hears of a search.

use futures_util::future::join_all;
use hexis_local::web::service::Request;
use hexis_policy::flow::{Destination, Outward};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use url::Url;
use uuid::Uuid;

use super::image::ENDINGS;
use super::{keep, present, stem};
use crate::files::Workspaces;
use crate::tool::{Group, Tool};
use crate::words::{MAX_TITLE, checked, glimpse};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

const HOST: &str = "api.openverse.org";
const MOST: u8 = 8;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SearchImages {
    query: String,
    /// From 1 to 8. It is 3 if not given.
    count: Option<u8>,
}

impl Tool for SearchImages {
    type Needs = Workspaces;

    const NAME: &str = "image_search";
    const DESCRIPTION: &str =
        "Find openly licensed images, and keep a small copy of each. Give their credits.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 2;
    const FREES_LINKS: bool = true;
    const GRANT: GrantScope = GrantScope::Host;

    fn outward(&self, _: &Setup) -> Option<Outward> {
        Some(Outward::Arguments(Destination::Host(HOST.to_owned())))
    }

    async fn run(
        self,
        workspaces: Workspaces,
        context: &ToolContext<'_>,
    ) -> Result<Output, ToolError> {
        let query = checked("a query", &context.setup.secrets.redact(&self.query), MAX_TITLE)?;
        let (count, workspace) = (self.count.unwrap_or(3), workspaces.open(&context.setup)?);
        if !(1..=MOST).contains(&count) {
            return Err(format!("the count is from 1 to {MOST}").into());
        }
        let mut url = address("")?;
        url.query_pairs_mut().append_pair("q", &query).append_pair("page_size", &count.to_string());
        let answer = context.cancellable(Request::get(url).json()).await??;
        let odd = || ToolError::Failed(format!("{HOST} did not answer with a list of images"));
        let found = answer["results"].as_array().ok_or_else(odd)?;
        let found = &found[..found.len().min(count.into())];
        let copies = context.cancellable(join_all(found.iter().map(copy_of))).await?;
        let mut lines = Vec::new();
        for (image, copy) in found.iter().zip(copies) {
            let said = |name: &str| glimpse(image[name].as_str().unwrap_or("unknown"), 400);
            let kept = async {
                let stem = stem("images", image["title"].as_str().unwrap_or_default());
                present(&workspace, &keep(&workspace, &stem, &ENDINGS, copy?).await?, context).await
            };
            let copy = kept.await.unwrap_or_else(|why| format!("There is no copy: {why}"));
            let [title, creator, licence, page, whole] =
                ["title", "creator", "license_url", "foreign_landing_url", "url"].map(said);
            lines.push(format!(
                "- {title} by {creator}. Licence: {licence}. Page: {page}. Full size: {whole}. {copy}"
            ));
        }
        Ok(context.listing(lines).into())
    }
}

async fn copy_of(image: &Value) -> Result<Vec<u8>, ToolError> {
    let id = Uuid::parse_str(image["id"].as_str().unwrap_or_default()).or(Err("it has no id"))?;
    Ok(Request::get(address(&format!("{id}/thumb/"))?).bytes().await?)
}

fn address(rest: &str) -> Result<Url, ToolError> {
    Ok(Url::parse(&format!("https://{HOST}/v1/images/{rest}")).map_err(|why| why.to_string())?)
}
