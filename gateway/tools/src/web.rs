//! `web_fetch` and `web_search`.

use hexis_contract::{BaseUrl, Binding};
use hexis_local::web::{self, Engine, FetchArgs, SearchArgs};
use hexis_policy::flow::Outward;
use hexis_policy::links::Link;
use hexis_store::Intake;
use serde::{Deserialize, Serialize};

use crate::tool::{Group, Tool};
use crate::{GrantScope, Output, Setup, ToolContext, ToolError};

/// The name of the secret for that search engine.
pub const TAVILY: &str = "tavily";
const GROUP: Group = Group::core("web");

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebSettings {
    pub allow_private: Vec<PrivateHost>,
    pub searxng_url: Option<BaseUrl>,
}

impl WebSettings {
    /// The private hosts that may be fetched from.
    pub fn allowed(&self) -> Vec<String> {
        self.allow_private.iter().map(|host| host.0.clone()).collect()
    }
}

/// A host, an address or a network that `web_fetch` may reach though it is private.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PrivateHost(pub String);

impl TryFrom<String> for PrivateHost {
    type Error = String;

    fn try_from(entry: String) -> Result<Self, String> {
        hexis_local::web::check_allowed(&entry).map_err(|error| error.to_string())?;
        Ok(Self(entry))
    }
}

impl Tool for FetchArgs {
    type Needs = ();

    const NAME: &str = "web_fetch";
    const OPEN_TO_GUESTS: bool = true;
    const DESCRIPTION: &str = "Fetch a web page as readable text.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const FREES_LINKS: bool = true;
    const GRANT: GrantScope = GrantScope::Host;

    async fn bind(
        &mut self,
        (): Self::Needs,
        _: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        Ok(self.target().map(|_| Vec::new())?)
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        self.target().ok().map(Outward::Url)
    }

    fn confine(&mut self) {
        self.stays_on_host = true;
    }

    async fn run(self, (): Self::Needs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        if !self.stays_on_host {
            // To ask again, as for the rest of a long page, tells its server nothing new.
            let links = [Link::of(&self.target()?)].into();
            context.take_in(Intake { links, ..Intake::default() }).await?;
        }
        let allowed = context.setup.web.allowed();
        Ok(context.cancellable(web::fetch(self, &allowed, context.limit())).await??.into())
    }
}

impl Tool for SearchArgs {
    type Needs = ();

    const NAME: &str = "web_search";
    const OPEN_TO_GUESTS: bool = true;
    const DESCRIPTION: &str = "Search the web.";
    const GROUP: &Group = &GROUP;
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const FREES_LINKS: bool = true;

    fn obstacle(setup: &Setup) -> Option<String> {
        engine(setup).err().map(|why| why.to_string())
    }

    async fn run(self, (): Self::Needs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let engine = engine(&context.setup)?;
        Ok(context.cancellable(web::search(self, &engine, context.limit())).await??.into())
    }
}

fn engine(setup: &Setup) -> Result<Engine, ToolError> {
    if let Some(url) = setup.web.searxng_url.clone() {
        return Ok(Engine::Searxng { url: url.into() });
    }
    let key = setup.secrets.key(TAVILY)?.ok_or_else(|| {
        ToolError::NotSetUp(
            "no search engine is set up. Run `hexis tools set-api-key tavily KEY`, or \
         `hexis config set web.searxng_url URL`"
                .to_owned(),
        )
    })?;
    Ok(Engine::Tavily { key: key.reveal().to_owned(), url: None })
}
