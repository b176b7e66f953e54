//! `check_for_updates`. It asks GitHub for the latest release, and installs nothing.

use hexis_local::web::service::{Request, ServiceError};
use hexis_policy::flow::Marks;
use hexis_protocol::VERSION;
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::tool::{Group, Tool};
use crate::{Output, Setup, ToolContext, ToolError};

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UpdateSettings {
    pub repository: Option<Repository>,
}

impl Default for UpdateSettings {
    /// A release knows where it was built.
    fn default() -> Self {
        Self { repository: option_env!("HEXIS_REPOSITORY").map(|it| Repository(it.to_owned())) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Repository(String);

impl TryFrom<String> for Repository {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        let name = typed.trim().trim_start_matches("https://").trim_start_matches("github.com/");
        let name = name.trim_end_matches('/').trim_end_matches(".git");
        let is_plain = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
        };
        match name.split_once('/') {
            Some((owner, own)) if is_plain(owner) && is_plain(own) => Ok(Self(name.to_owned())),
            _ => Err("write a repository on GitHub as OWNER/NAME"),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CheckForUpdates {}

impl Tool for CheckForUpdates {
    type Needs = ();

    const NAME: &str = "check_for_updates";
    const DESCRIPTION: &str = "See whether a newer Hexis has been released. It installs nothing.";
    const GROUP: &Group = &super::GROUP;
    const COST: u32 = 1;
    const READ_ONLY: bool = true;
    // Of a release, it gives only three numbers.
    const RESULT: Marks = Marks::NONE;

    fn obstacle(setup: &Setup) -> Option<String> {
        repository(setup).err().map(|why| why.to_string())
    }

    async fn run(self, (): (), context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let name = repository(&context.setup)?;
        let url = Url::parse(&format!("https://api.github.com/repos/{name}/releases/latest"));
        let request = Request::get(url.map_err(|why| why.to_string())?);
        let asked = request.header("accept", "application/vnd.github+json").json();
        let release = context.cancellable(asked).await?.map_err(|why| match why {
            ServiceError::Refused { status: 404, .. } => {
                ToolError::NotFound(format!("{name} has no public release"))
            }
            why => why.into(),
        })?;
        let tag = release["tag_name"].as_str().unwrap_or_default().trim_start_matches('v');
        let odd = |_| ToolError::Failed("the latest release has no version for its tag".to_owned());
        let Version { major, minor, patch, .. } = Version::parse(tag).map_err(odd)?;
        let latest = Version::new(major, minor, patch);
        Ok(match latest > Version::parse(VERSION).map_err(odd)? {
            true => format!(
                "Hexis {latest} is out, and this is {VERSION}. Nothing was installed. See https://github.com/{name}/releases/latest"
            ),
            false => format!("This is Hexis {VERSION}, and there is no newer release."),
        }
        .into())
    }
}

fn repository<'a>(setup: &Setup<'a>) -> Result<&'a str, ToolError> {
    let lack = "this build does not know where it is released. Run: hexis config set updates.repository OWNER/NAME";
    Ok(&setup.updates.repository.as_ref().ok_or_else(|| ToolError::NotSetUp(lack.to_owned()))?.0)
}
