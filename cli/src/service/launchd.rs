//! launchd's agents.

use std::path::PathBuf;

use super::{MARK, Manager, State, Unit, call};
use crate::Result;

pub struct Launchd;

impl Manager for Launchd {
    fn file(&self, name: &str) -> Option<PathBuf> {
        Some(std::env::home_dir()?.join(format!("Library/LaunchAgents/{name}.plist")))
    }

    fn render(&self, Unit { name, argv, environment, .. }: &Unit) -> String {
        let argv: String = argv.iter().map(|word| string(word)).collect();
        let environment: String = environment
            .iter()
            .map(|(name, value)| format!("<key>{name}</key>{}", string(value)))
            .collect();
        let name = string(name);
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key>{name}
  <key>ProgramArguments</key><array>{argv}</array>
  <key>EnvironmentVariables</key><dict>{environment}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
"#
        )
    }

    fn greet(&self) -> Result {
        let unreachable = |error| {
            format!("{error}\nAgents need this account to be logged in on the desktop.").into()
        };
        launchctl(&["print", &domain()]).map(drop).map_err(unreachable)
    }

    fn enable(&self, name: &str) -> Result {
        launchctl(&["enable", &target(name)]).map(drop)
    }

    fn remove(&self, _: &str, remove_file: &dyn Fn() -> Result) -> Result {
        remove_file()
    }

    fn start(&self, name: &str) -> Result {
        if self.state(name)?.active {
            return launchctl(&["kickstart", &target(name)]).map(drop);
        }
        launchctl(&["bootstrap", &domain(), &self.file(name).unwrap_or_default().to_string_lossy()])
            .map(drop)
    }

    fn stop(&self, name: &str) -> Result {
        launchctl(&["bootout", &target(name)]).map(drop)
    }

    fn state(&self, name: &str) -> Result<State> {
        let shown = launchctl(&["print", &target(name)]).ok();
        let pid = shown
            .iter()
            .flat_map(|all| all.lines())
            .find_map(|line| line.trim().strip_prefix("pid = ")?.parse().ok());
        Ok(State { enabled: true, active: shown.is_some(), pid })
    }
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn target(name: &str) -> String {
    format!("{}/{name}", domain())
}

fn launchctl(arguments: &[&str]) -> Result<String> {
    call("launchctl", arguments)
}

fn string(text: &str) -> String {
    format!(
        "<string>{}</string>",
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::service::Part;

    #[test]
    fn a_plist_parser_reads_back_every_word() {
        let (argv, odd) = (vec!["/a b/<hexis>".to_owned(), "]]>".to_owned()], "/R&D/é\"");
        let unit = Unit {
            name: "hexis-node",
            part: Part::Node,
            argv: argv.clone(),
            environment: [("HEXIS_HOME", odd.to_owned())].into(),
        };
        let script =
            "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.argv[1].encode())))";
        let read = call("python3", &["-c", script, &Launchd.render(&unit)]).unwrap();
        let expected = json!({
            "Label": "hexis-node", "ProgramArguments": argv, "EnvironmentVariables": {"HEXIS_HOME": odd},
            "RunAtLoad": true, "KeepAlive": {"SuccessfulExit": false},
        });
        assert_eq!(serde_json::from_str::<Value>(&read).unwrap(), expected);
    }
}
