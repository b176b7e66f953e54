//! `web_fetch` and `web_search`.

use hexis_contract::Binding;
use hexis_local::web::{self, Engine, FetchArgs, SearchArgs};
use hexis_policy::flow::Outward;
use hexis_policy::links::Link;
use hexis_store::Intake;

use super::{Failure, Output, Scene, Tool};
use crate::config::{Config, Secrets};

impl Tool for FetchArgs {
    const NAME: &str = "web_fetch";
    const DESCRIPTION: &str = "Fetch a web page as readable text.";
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const FREES_LINKS: bool = true;
    const SENDS_TO_HOSTS: bool = true;

    async fn bind(&mut self, _: &Scene<'_>) -> Result<Option<Binding>, Failure> {
        Ok(self.target().map(|_| None)?)
    }

    fn outward(&self, _: &Config) -> Option<Outward> {
        self.target().ok().map(Outward::Url)
    }

    fn confine(&mut self) {
        self.stays_on_host = true;
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        if !self.stays_on_host {
            // To ask again, as for the rest of a long page, tells its server nothing new.
            let links = [Link::of(&self.target()?)].into();
            scene.take_in(Intake { links, ..Intake::default() }).await?;
        }
        let listed = &scene.config.settings.web.allow_private;
        let allowed: Vec<_> = listed.iter().map(|host| host.0.clone()).collect();
        Ok(scene.cancellable(web::fetch(self, &allowed, scene.limit())).await??.into())
    }
}

impl Tool for SearchArgs {
    const NAME: &str = "web_search";
    const DESCRIPTION: &str = "Search the web.";
    const COST: u32 = 2;
    const READ_ONLY: bool = true;
    const FREES_LINKS: bool = true;

    fn obstacle(config: &Config) -> Option<String> {
        engine(config).err().map(|why| why.to_string())
    }

    async fn run(self, scene: &Scene<'_>) -> Result<Output, Failure> {
        let engine = engine(scene.config)?;
        Ok(scene.cancellable(web::search(self, &engine, scene.limit())).await??.into())
    }
}

fn engine(config: &Config) -> Result<Engine, Failure> {
    if let Some(url) = config.settings.web.searxng_url.clone() {
        return Ok(Engine::Searxng { url: url.into() });
    }
    let key = config.secrets.key(Secrets::TAVILY)?.ok_or(
        "no search engine is set up. Run `hexis tools set-api-key tavily KEY`, or \
         `hexis config set web.searxng_url URL`",
    )?;
    Ok(Engine::Tavily { key: key.reveal().to_owned(), url: None })
}
