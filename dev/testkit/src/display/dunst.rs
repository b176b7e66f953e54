//! dunst, a real notification server, and its user.

use std::fs;
use std::process::Output;

use serde_json::Value;
use tempfile::TempDir;

use super::{Bus, Desktop};
use crate::server::{self, Server};
use crate::wait_until;

pub struct Dunst {
    _server: Server,
    env: Vec<(String, String)>,
    folder: TempDir,
}

impl Dunst {
    /// `desktop` is where it draws, which need not be where its clients are.
    pub fn start(desktop: &Desktop, bus: &Bus) -> Self {
        let folder = server::folder("hexis-dunst-");
        // dunst offers buttons through a menu program, which prints the line that was chosen.
        let config = "[global]\nmarkup = full\ndmenu = grep --fixed-strings --file=choice\n";
        fs::write(folder.path().join("dunstrc"), config).unwrap();
        let mut command = desktop.command("dunst");
        command.envs(bus.env()).args(["-config", "dunstrc"]);
        let mut server = Server::spawn(command, folder.path());
        let env = bus.env();
        server.wait_until("dunst", || dunstctl(&env, &["count"]).status.success().then_some(()));
        Self { _server: server, env, folder }
    }

    /// Waits until exactly this many notifications are on the screen.
    #[track_caller]
    pub fn await_displayed(&self, count: usize) {
        wait_until(&format!("{count} notifications"), || {
            (self.control(&["count", "displayed"]).trim() == count.to_string()).then_some(())
        });
    }

    /// Presses the button with this label.
    pub fn press(&self, label: &str) {
        fs::write(self.folder.path().join("choice"), format!("#{label} ")).unwrap();
        self.control(&["context"]);
    }

    pub fn dismiss_all(&self) {
        self.control(&["close-all"]);
    }

    /// The notifications that have closed, newest first, as `dunstctl history` gives them.
    pub fn history(&self) -> Vec<Value> {
        let history: Value = serde_json::from_str(&self.control(&["history"])).unwrap();
        history["data"][0].as_array().unwrap().clone()
    }

    /// Runs `dunstctl`.
    pub fn control(&self, arguments: &[&str]) -> String {
        let output = dunstctl(&self.env, arguments);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

fn dunstctl(env: &[(String, String)], arguments: &[&str]) -> Output {
    server::command("dunstctl").envs(env.to_vec()).args(arguments).output().unwrap()
}
