//! One tab of an installed Chromium. The caller bounds each call's time, and drops a browser that
//! has passed it.

mod devtools;
mod guard;
mod process;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use url::Url;

use self::devtools::DevTools;
use self::guard::Guard;
use self::process::Process;
pub use self::process::find;
use super::fetch::exceptions;
use crate::Error;

const PAGE_SCRIPT: &str = include_str!("page.js");
/// For a page to react to an action, or to begin loading the next.
const REACTION: Duration = Duration::from_millis(250);

pub struct Browser {
    devtools: DevTools,
    session: String,
    frame: String,
    guard: Guard,
    /// How long a page may take to load.
    patience: Duration,
    _process: Process,
}

/// A page as text, in which each thing that can be clicked or typed into has a number.
#[derive(Deserialize)]
pub struct View {
    pub url: String,
    pub title: String,
    pub text: String,
}

/// An element as it was when a call was decided on.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Element {
    pub page: String,
    pub name: String,
    /// Where its link goes, or wherever its form can be sent.
    pub leads_to: Vec<String>,
    pub is_password: bool,
}

impl Browser {
    pub async fn start(program: &Path) -> Result<Self, Error> {
        let failed =
            |why: String| Error::Browser(format!("cannot start {}: {why}", program.display()));
        let guard = Guard::start().await.map_err(|why| failed(why.to_string()))?;
        let (mut process, input, output) =
            process::start(program).map_err(|why| failed(why.to_string()))?;
        let devtools = DevTools::over(input, output);
        match open_tab(&devtools, &guard).await {
            Ok((frame, session)) => {
                Ok(Self { devtools, session, frame, guard, patience: REACTION, _process: process })
            }
            Err(_) if devtools.has_ended() => {
                Err(failed((&mut process.last_words).await.unwrap_or_default()))
            }
            Err(why) => Err(why),
        }
    }

    /// Sets the private hosts that pages may reach, and how long one may take to load.
    pub fn set_up(&mut self, allowed: &[String], patience: Duration) -> Result<(), Error> {
        *lock(&self.guard.state) = guard::State::new(exceptions(allowed)?);
        self.patience = patience;
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        self.devtools.has_ended()
    }

    pub async fn open(&self, url: &Url) -> Result<(), Error> {
        let Ok(begun) =
            timeout(self.patience, self.call("Page.navigate", json!({"url": url.as_str()}))).await
        else {
            self.call("Page.stopLoading", json!({})).await?;
            return Err(super::fetch::failed(
                url,
                format!("it did not answer within {:?}", self.patience),
            ));
        };
        let begun = begun?;
        self.settle().await?;
        match begun["errorText"].as_str() {
            Some(_) if begun["isDownload"] == true => Err(Error::Browser(
                "that is a download, which the browser refuses. For a document, use url_ingest."
                    .into(),
            )),
            Some(code) => {
                Err(self.failure().await.unwrap_or_else(|| super::fetch::failed(url, code)))
            }
            None => Ok(()),
        }
    }

    pub async fn back(&self) -> Result<(), Error> {
        self.evaluate::<Value>("history.back()").await?;
        self.settle().await
    }

    pub async fn view(&self) -> Result<View, Error> {
        let view: View = match self.evaluate("hexis.view()").await {
            Ok(view) => view,
            // The page may just have given way to another.
            Err(_) => {
                self.settle().await?;
                self.evaluate("hexis.view()").await?
            }
        };
        match view.url.starts_with("chrome-error:") {
            true => self.failure().await.map_or(Ok(view), Err),
            false => Ok(view),
        }
    }

    /// What was done about dialogs, tabs and downloads since this was last asked.
    pub fn take_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        self.devtools.tab.send_modify(|tab| notes = std::mem::take(&mut tab.notes));
        notes
    }

    pub async fn element(&self, number: u32) -> Result<Element, Error> {
        self.evaluate(&format!("hexis.look({number})")).await
    }

    pub async fn click(&self, number: u32, seen: &Element) -> Result<(), Error> {
        let at: Value = self.evaluate(&format!("hexis.aim({number}, {})", json!(seen))).await?;
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": at["x"], "y": at["y"], "button": "left", "clickCount": 1});
            self.act("Input.dispatchMouseEvent", event).await?;
        }
        self.settle().await
    }

    /// Replaces what the element holds, and then presses Enter if it `submits`.
    pub async fn fill(
        &self,
        number: u32,
        seen: &Element,
        text: &str,
        is_secret: bool,
        submits: bool,
    ) -> Result<(), Error> {
        self.evaluate::<Value>(&format!(
            "hexis.fill(...{})",
            json!([number, seen, text, is_secret])
        ))
        .await?;
        for (kind, text) in [("keyDown", "\r"), ("keyUp", "")].into_iter().filter(|_| submits) {
            let event = json!({"type": kind, "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13, "text": text});
            self.act("Input.dispatchKeyEvent", event).await?;
        }
        self.settle().await
    }

    /// Whether the page's text came to be as `wanted` in time.
    pub async fn wait_for(&self, wanted: impl Fn(&str) -> bool) -> bool {
        let looking = async {
            while !self.view().await.is_ok_and(|view| wanted(&view.text)) {
                sleep(REACTION).await;
            }
        };
        timeout(self.patience, looking).await.is_ok()
    }

    /// What is in the window, as a PNG.
    pub async fn screenshot(&self) -> Result<Vec<u8>, Error> {
        let taken = self.call("Page.captureScreenshot", json!({})).await?;
        let bytes = BASE64_STANDARD.decode(taken["data"].as_str().unwrap_or_default());
        bytes.map_err(|why| Error::Browser(format!("the screenshot cannot be read: {why}")))
    }

    /// Chromium may hold its answer for as long as the page that the action asked for is silent.
    async fn act(&self, method: &str, event: Value) -> Result<(), Error> {
        timeout(self.patience / 4, self.call(method, event))
            .await
            .map_or(Ok(()), |done| done.map(drop))
    }

    async fn settle(&self) -> Result<(), Error> {
        // After one turn of its tasks, a busy page too has asked for the next. That may cut this short.
        let turn =
            json!({"expression": "new Promise((end) => setTimeout(end))", "awaitPromise": true});
        let _ = self.act("Runtime.evaluate", turn).await;
        sleep(REACTION).await;
        let mut tab = self.devtools.tab.subscribe();
        if timeout(self.patience, tab.wait_for(|tab| !tab.is_loading)).await.is_err() {
            let note =
                format!("Loading was stopped after {:?}, so parts may be missing.", self.patience);
            self.devtools.tab.send_modify(|tab| tab.note(note));
            self.call("Page.stopLoading", json!({})).await?;
        }
        Ok(())
    }

    /// Why the tab shows Chromium's error page, if the guard knows.
    async fn failure(&self) -> Option<Error> {
        let frames = self.call("Page.getFrameTree", json!({})).await.ok()?;
        let page = frames["frameTree"]["frame"]["unreachableUrl"].as_str()?.parse().ok()?;
        lock(&self.guard.state).failure_of(&page).map(Error::Browser)
    }

    async fn evaluate<T: DeserializeOwned>(&self, expression: &str) -> Result<T, Error> {
        let world = json!({"frameId": self.frame, "worldName": "hexis"});
        let world = self.call("Page.createIsolatedWorld", world).await?;
        let expression = format!("{PAGE_SCRIPT}\n{expression}");
        let asked = json!({"expression": expression, "contextId": world["executionContextId"], "returnByValue": true});
        let mut done = self.call("Runtime.evaluate", asked).await?;
        let unreadable = || "the page cannot be read".to_owned();
        if let Some(thrown) = done.pointer("/exceptionDetails/exception") {
            return Err(Error::Browser(
                thrown["value"].as_str().map_or_else(unreadable, str::to_owned),
            ));
        }
        serde_json::from_value(done["result"]["value"].take())
            .map_err(|_| Error::Browser(unreadable()))
    }

    async fn call(&self, method: &str, params: Value) -> Result<Value, Error> {
        self.devtools.call(Some(&self.session), method, params).await
    }
}

/// Its id and its session. It is in a context that keeps nothing on disk, and that alone has the proxy.
async fn open_tab(devtools: &DevTools, guard: &Guard) -> Result<(String, String), Error> {
    let text = |value: Value, name: &str| value[name].as_str().unwrap_or_default().to_owned();
    let proxy = json!({"proxyServer": format!("socks5://{}", guard.address), "proxyBypassList": "<-loopback>"});
    let context =
        text(devtools.call(None, "Target.createBrowserContext", proxy).await?, "browserContextId");
    let downloads = json!({"behavior": "deny", "browserContextId": context, "eventsEnabled": true});
    devtools.call(None, "Browser.setDownloadBehavior", downloads).await?;
    let blank = json!({"url": "about:blank", "browserContextId": context});
    let id = text(devtools.call(None, "Target.createTarget", blank).await?, "targetId");
    devtools.tab.send_modify(|tab| tab.id = Some(id.clone()));
    let attached =
        devtools.call(None, "Target.attachToTarget", json!({"targetId": id, "flatten": true}));
    let session = text(attached.await?, "sessionId");
    devtools.call(Some(&session), "Page.enable", json!({})).await?;
    devtools.call(None, "Target.setDiscoverTargets", json!({"discover": true})).await?;
    Ok((id, session))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
