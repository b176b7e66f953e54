//! The system's Chromium, driven through Playwright. Selectors are Playwright's.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::world::{Machine, Process};
use crate::{packages, wait_until};

/// A later Playwright refuses Debian 12's Node.js 18.
static MODULES: LazyLock<PathBuf> =
    LazyLock::new(|| packages::npm(&["playwright-core@1.61.1", "axe-core@4.14.1"]));

pub struct Browser {
    driver: Process,
    asked: Cell<usize>,
    _machine: Machine,
}

/// A dashboard in the foreground, and a browser that is signed in to it.
pub struct Dashboard {
    pub browser: Browser,
    pub server: Process,
    /// The link that signed it in.
    pub link: String,
}

impl Browser {
    pub fn start() -> Self {
        let machine = Machine::fresh();
        let mut node = machine.program("node");
        node.env("NODE_PATH", &*MODULES).args(["--eval", include_str!("driver.cjs")]);
        node.arg(machine.shell("command -v chromium").trim());
        Self { driver: Process::spawn(node), asked: Cell::new(0), _machine: machine }
    }

    #[track_caller]
    pub fn ask(&self, method: &str, arguments: Value) -> Value {
        self.asked.update(|asked| asked + 1);
        self.driver.type_keys(&format!("{}\n", json!([self.asked.get(), method, arguments])));
        let mark = format!("answer {} ", self.asked.get());
        self.driver.await_text(&mark);
        let mut answer: Value = wait_until("a whole answer", || {
            serde_json::from_str(self.driver.said().lines().find_map(|it| it.strip_prefix(&mark))?)
                .ok()
        });
        assert!(answer["error"].is_null(), "{}", answer["error"].as_str().unwrap());
        answer["value"].take()
    }

    #[track_caller]
    pub fn visit(&self, url: &str) {
        self.ask("goto", json!([url]));
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.ask("evaluate", json!([expression]))
    }

    /// Clicks the one thing that has this role and exactly this name.
    #[track_caller]
    pub fn click(&self, role: &str, name: &str) {
        self.ask("click", json!([format!("role={role}[name={}s]", json!(name)), {"strict": true}]));
    }

    /// Goes to the tab with this number, or to a new one.
    pub fn tab(&self, number: usize) {
        self.ask("tab", json!([number]));
    }

    #[track_caller]
    pub fn reload(&self) {
        self.ask("reload", json!([]));
    }

    /// Waits until the field holds exactly this.
    #[track_caller]
    pub fn await_value(&self, label: &str, value: &str) {
        let selector = format!("internal:label={}s", json!(label));
        wait_until(label, || (self.ask("inputValue", json!([selector])) == value).then_some(()));
    }

    #[track_caller]
    pub fn fill(&self, label: &str, text: &str) {
        self.ask("fill", json!([format!("internal:label={}s", json!(label)), text]));
    }

    #[track_caller]
    pub fn choose(&self, label: &str, value: &str) {
        self.ask("selectOption", json!([format!("role=combobox[name={}s]", json!(label)), value]));
    }

    #[track_caller]
    pub fn pick_files(&self, label: &str, files: &[PathBuf]) {
        self.ask("setInputFiles", json!([format!("internal:label={}s", json!(label)), files]));
    }

    /// Clicks a button, and saves the download that it begins. Gives the name that the browser suggests.
    #[track_caller]
    pub fn download(&self, button: &str, to: &Path) -> Value {
        self.ask("download", json!([format!("role=button[name={}s]", json!(button)), to]))
    }

    #[track_caller]
    pub fn await_element(&self, selector: &str) {
        self.ask("waitForSelector", json!([selector]));
    }

    #[track_caller]
    pub fn see(&self, text: &str) {
        self.await_element(&format!("body:has-text({})", json!(text)));
    }

    #[track_caller]
    pub fn miss(&self, text: &str) {
        self.await_element(&format!("body:not(:has-text({}))", json!(text)));
    }

    /// No script has failed, none from elsewhere has run or was stopped, and no other host was asked.
    #[track_caller]
    pub fn assert_calm(&self) {
        assert_eq!(self.ask("troubles", json!([])), json!([]));
    }
}

impl Dashboard {
    pub fn of(machine: &Machine) -> Self {
        let server = machine.spawn("ui --no-open --port 0");
        let link = server.await_text("Ctrl+C").lines().next().unwrap().to_owned();
        let browser = Browser::start();
        browser.visit(&link);
        browser.await_element("h1:text('Inbox')");
        Self { browser, server, link }
    }

    pub fn origin(&self) -> &str {
        self.link.split_once("/#").unwrap().0
    }

    /// Its own files so far, by a resource timing's `size`: `decodedBodySize` or `transferSize`.
    pub fn loaded_kib(&self, size: &str) -> f64 {
        let sum = format!(
            "performance.getEntries().filter(it => it.decodedBodySize && !it.name.includes('/api/'))\
             .reduce((sum, it) => sum + it.{size}, 0)"
        );
        self.evaluate(&sum).as_f64().unwrap() / 1024.0
    }

    /// Goes to a page such as `nodes/desk`, and waits for it.
    #[track_caller]
    pub fn open(&self, page: &str) {
        self.browser.visit(&format!("{}/#/{page}", self.origin()));
        let (name, id) = page.split_once('/').unwrap_or((page, ""));
        self.browser.await_element(&format!(".page[data-page='{name}/{id}']"));
    }
}

impl std::ops::Deref for Dashboard {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}
