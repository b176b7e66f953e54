//! `browser`.

mod tabs;

use std::path::PathBuf;

use hexis_contract::Binding;
use hexis_files::{Seconds, Within};
use hexis_local::web::FetchArgs;
use hexis_local::web::browser::{self, Browser, Element, View};
use hexis_policy::flow::{Destination, Marks, Outward};
use hexis_policy::gate::Context;
use hexis_text as text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::OwnedMutexGuard;
use tokio::time::timeout;
use url::Url;

use self::tabs::Tab;
pub(crate) use self::tabs::Tabs;
use crate::tool::{ATTENDED, Group, Pins, Tool};
use crate::{GrantScope, Image, Output, Setup, ToolContext, ToolError, vault};

/// Of a page's address, its title, or the words that an approver sees of an element.
const MAX_SHOWN: usize = 500;

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BrowserSettings {
    pub program: Option<PathBuf>,
    pub idle_s: Seconds,
}

impl Default for BrowserSettings {
    fn default() -> Self {
        Self { program: None, idle_s: Within(600) }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[serde(alias = "navigate")]
    Open,
    Read,
    Click,
    Type,
    Wait,
    Back,
    Screenshot,
    Close,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Browse {
    action: Action,
    /// For open.
    url: Option<String>,
    /// For click and type: its number in the page's text.
    element: Option<u32>,
    /// What to type, a list's choice, or the words to wait for.
    text: Option<String>,
    /// In the place of text: the vault's name for a password.
    secret: Option<String>,
    /// Press Enter after typing.
    #[serde(default)]
    submit: bool,
    /// For read: where to go on in a page that was cut.
    offset: Option<usize>,
    /// For the approver.
    #[schemars(skip)]
    target: Option<String>,
    #[serde(skip)]
    seen: Option<Element>,
    /// The page that the call opens or acts on.
    #[serde(skip)]
    page: Option<Url>,
}

impl Tool for Browse {
    type Needs = Tabs;

    const NAME: &str = "browser";
    const DESCRIPTION: &str = "Use a web page that needs scripts, clicks or forms. Each action \
                               returns the page as text, with a number for each link, button and field.";
    const GROUP: &Group =
        &Group { name: "browser", opened_for: Some("clicking and typing on web pages") };
    const COST: u32 = 4;
    const CONTEXTS: &[Context] = ATTENDED;
    const NEEDS_APPROVAL: bool = true;
    const GRANT: GrantScope = GrantScope::Host;

    fn obstacle(setup: &Setup) -> Option<String> {
        program(setup).err()
    }

    /// These give a page nothing that it did not have.
    fn is_poll(&self) -> bool {
        !matches!(self.action, Action::Open | Action::Click | Action::Type)
    }

    async fn bind(
        &mut self,
        tabs: Tabs,
        context: &ToolContext<'_>,
    ) -> Result<Vec<Binding>, ToolError> {
        match (self.action, &self.url, self.element, &self.text, &self.secret) {
            (Action::Open, Some(url), None, None, None) => self.page = Some(web_address(url)?),
            (Action::Click, None, Some(number), None, None)
            | (Action::Type, None, Some(number), Some(_), None)
            | (Action::Type, None, Some(number), None, Some(_)) => {
                self.aim(number, &tabs, context).await?
            }
            (Action::Wait, None, None, Some(_), None)
            | (
                Action::Read | Action::Back | Action::Screenshot | Action::Close,
                None,
                None,
                None,
                None,
            ) => {}
            _ => {
                return Err(
                    "open takes a url, click an element, type an element with text or a secret, \
                            and wait text. The other actions take none of those."
                        .into(),
                );
            }
        }
        Ok(Vec::new())
    }

    /// A page can pass the model's words on to any host, by a script or a redirect.
    fn is_seen_by_others(&self) -> bool {
        self.url.is_some() || (self.action == Action::Type && self.text.is_some())
    }

    /// A choice among a stranger's links can spell out anything.
    fn is_beyond_grants(&self) -> bool {
        let own = self.page.as_ref().map(Destination::of);
        let mut onward = self.seen.iter().flat_map(|it| &it.leads_to);
        onward.any(|url| web_address(url).ok().map(|url| Destination::of(&url)) != own)
    }

    fn pins(&self) -> Pins {
        self.seen.iter().map(|_| ("target", json!(self.target))).collect()
    }

    fn outward(&self, _: &Setup) -> Option<Outward> {
        self.page.as_ref().map(|page| Outward::Arguments(Destination::of(page)))
    }

    async fn run(self, tabs: Tabs, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let mut tab = own_tab(&tabs, context).await?;
        if self.action == Action::Close {
            tab.browser = None;
            return Ok("The browser is closed.".to_owned().into());
        }
        let patience = context.setup.tools.timeout_s.duration();
        let done = context.cancellable(timeout(patience, self.act(&mut tab, context))).await;
        if !matches!(done, Ok(Ok(_))) {
            tab.browser = None;
        }
        done?.map_err(|_| stuck(context))?
    }
}

impl Browse {
    async fn aim(
        &mut self,
        number: u32,
        tabs: &Tabs,
        context: &ToolContext<'_>,
    ) -> Result<(), ToolError> {
        let mut tab = own_tab(tabs, context).await?;
        let patience = context.setup.tools.timeout_s.duration();
        let Ok(seen) = timeout(patience, open_browser(&mut tab)?.element(number)).await else {
            tab.browser = None;
            return Err(stuck(context));
        };
        let seen = seen?;
        let page = web_address(&seen.page)?;
        if let Some(name) = &self.secret {
            if !context.may_show(Marks::BOTH) {
                return Err(ToolError::Forbidden("the vault is only for an operator".to_owned()));
            } else if !seen.is_password {
                return Err("a secret is typed only into a password field".into());
            }
            for url in seen.leads_to.iter().chain([&seen.page]) {
                vault::value_for(&context.setup, name, &web_address(url)?)?;
            }
        }
        let mut target =
            format!("{} on {}", shown(&seen.name, context), shown(&seen.page, context));
        target.extend(
            seen.leads_to.iter().map(|it| format!(", which leads to {}", shown(it, context))),
        );
        if self.target.as_ref().is_some_and(|approved| *approved != target) {
            return Err("the page has changed since the approval".into());
        }
        (self.target, self.page, self.seen) = (Some(target), Some(page), Some(seen));
        Ok(())
    }

    async fn act(&self, tab: &mut Tab, context: &ToolContext<'_>) -> Result<Output, ToolError> {
        let setup = &context.setup;
        if self.action == Action::Open && tab.browser.is_none() {
            tab.browser = Some(Browser::start(&program(setup)?).await?);
        }
        if self.action == Action::Screenshot && tab.is_private {
            return Err(
                "a picture could show the password, so this browser can only be read as text"
                    .into(),
            );
        }
        if self.secret.is_some() {
            tab.is_private = true;
            context.mark(Marks::BOTH).await?;
        }
        let browser = open_browser(tab)?;
        browser.set_up(&setup.web.allowed(), setup.tools.timeout_s.duration() / 3)?;
        let words = self.text.as_deref().unwrap_or_default();
        match (self.action, &self.page, self.element.zip(self.seen.as_ref())) {
            (Action::Open, Some(url), _) => browser.open(url).await?,
            (Action::Click, _, Some((number, seen))) => browser.click(number, seen).await?,
            (Action::Type, Some(page), Some((number, seen))) => {
                let secret = self
                    .secret
                    .as_ref()
                    .map(|name| vault::value_for(setup, name, page))
                    .transpose()?;
                let typed = secret.as_ref().map_or(words, |(_, value)| value);
                browser.fill(number, seen, typed, secret.is_some(), self.submit).await?;
            }
            (Action::Wait, ..)
                if !browser.wait_for(|all| setup.secrets.redact(all).contains(words)).await =>
            {
                return Err(format!("{} did not appear. Read the page.", text::quote(words)).into());
            }
            (Action::Back, ..) => browser.back().await?,
            (Action::Screenshot, ..) => {
                let image = Some(Image(browser.screenshot().await?));
                let View { text, .. } = browser.view().await?;
                if setup.secrets.redact(&text) != text {
                    return Err("the page shows a secret, so it can only be read as text".into());
                }
                return Ok(Output { text: "This is the browser's window.".to_owned(), image });
            }
            _ => {}
        }
        let view = browser.view().await?;
        Ok(part(&view, &browser.take_notes(), self.offset.unwrap_or(0), context).into())
    }
}

/// Secrets go before the text is cut, so that no half of one is left.
fn part(view: &View, notes: &[String], offset: usize, context: &ToolContext) -> String {
    let mut lines =
        vec![format!("{} ({})", shown(&view.title, context), shown(&view.url, context))];
    lines.extend(notes.iter().map(|note| format!("[{note}]")));
    let (head, all) = (lines.join("\n"), context.setup.secrets.redact(&view.text));
    let start = all.floor_char_boundary(offset);
    let end = all.floor_char_boundary(start + context.limit().saturating_sub(head.len()).max(200));
    let rest = (end < all.len()).then(|| format!("\n[Cut. To go on, read with offset {end}.]"));
    format!("{head}\n{}{}", &all[start..end], rest.unwrap_or_default())
}

fn shown(said: &str, context: &ToolContext) -> String {
    let said = context.setup.secrets.redact(said);
    let end = said.floor_char_boundary(MAX_SHOWN);
    format!("{}{}", &said[..end], if end < said.len() { "…" } else { "" })
}

async fn own_tab(
    tabs: &Tabs,
    context: &ToolContext<'_>,
) -> Result<OwnedMutexGuard<Tab>, ToolError> {
    let tab = tabs.of(context.caller, context.setup.browser.idle_s.duration()).await?;
    if tab.is_private {
        if !context.may_show(Marks::BOTH) {
            return Err(ToolError::Forbidden(
                "this browser is signed in, and only for an operator".to_owned(),
            ));
        }
        context.mark(Marks::BOTH).await?;
    }
    Ok(tab)
}

fn open_browser(tab: &mut Tab) -> Result<&mut Browser, ToolError> {
    Ok(tab.browser.as_mut().ok_or("no page is open. Open one first.")?)
}

fn stuck(context: &ToolContext) -> ToolError {
    let patience = context.setup.tools.timeout_s.duration();
    format!("the page did not respond within {patience:?}, so the browser was closed").into()
}

fn web_address(url: &str) -> Result<Url, ToolError> {
    Ok(FetchArgs { url: url.to_owned(), offset: None, stays_on_host: false }.target()?)
}

fn program(setup: &Setup) -> Result<PathBuf, String> {
    let why = "Chromium is not found on the gateway. Install it, or run: hexis config set browser.program PATH";
    browser::find(setup.browser.program.as_deref()).ok_or_else(|| why.to_owned())
}
