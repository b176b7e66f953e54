//! `ask_claude`, with the real program before a scripted model.

use std::sync::mpsc;

use hexis_testkit::accounts::{Answer, Internet};
use hexis_testkit::packages::npm;
use hexis_testkit::provider::Wire;
use hexis_testkit::world::Gateway;
use hexis_testkit::{PATIENCE, wait_until};
use rustix::process::Signal;
use serde_json::json;

use crate::accounts::{call, has, lacks, refusal};
use crate::agent::by_hand;

#[test]
fn claude_gets_the_question_and_no_file_tool_hook_or_key_and_ends_with_the_call() {
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let package = format!("@anthropic-ai/claude-code-linux-{processor}");
    let program = npm(&[&format!("{package}@2.1.358")]).join(package).join("claude");
    let (internet, (heard, asked)) = (Internet::start(), mpsc::channel());
    internet.serve("api.anthropic.com", move |request| {
        if request.url.path() != "/v1/messages" {
            return Answer::text(404, "");
        }
        heard.send(request.clone()).unwrap();
        while request.raw.contains("Take for ever") {
            std::thread::park();
        }
        Answer::text(200, &Wire::Anthropic.reply("Forty-two.", &[]).concat())
            .with("content-type", "text/event-stream")
    });
    let (mut machine, authority) = (internet.machine(), internet.authority.file("ca.pem"));
    machine.set_env([
        ("PATH", "/usr/bin:/bin"),
        ("ANTHROPIC_API_KEY", "the-gateways-own"),
        ("NODE_EXTRA_CA_CERTS", authority.to_str().unwrap()),
    ]);
    let gateway = Gateway::start_on(machine, "");
    let question = json!({"prompt": format!("/init @{} --help", gateway.path("diary").display())});
    has(&refusal(&gateway, "ask_claude", question.clone()), &["is not installed"]);
    gateway.shell(&format!("mkdir -p .local/bin; ln -s {} .local/bin/claude", program.display()));
    has(&refusal(&gateway, "ask_claude", question.clone()), &["claude auth login"]);

    gateway.write("diary", "Zanzibar");
    gateway.write(".claude/CLAUDE.md", "Zanzibar");
    let hook = json!([{"hooks": [{"type": "command", "command": "touch ~/hooked"}]}]);
    let env = json!({"ANTHROPIC_API_KEY": "claudes-own"});
    gateway.write(
        ".claude/settings.json",
        json!({"env": env, "hooks": {"UserPromptSubmit": hook}}).to_string(),
    );
    assert_eq!(call(&gateway, "ask_claude", question), "Forty-two.");
    let request = asked.recv().unwrap();
    has(&request.raw, &["/init", "diary --help"]);
    lacks(&request.raw, &["Zanzibar"]);
    assert_eq!((&request.body["tools"], gateway.path("hooked").exists()), (&json!([]), false));

    let waiting =
        gateway.spawn(&(by_hand("ask_claude", json!({"prompt": "Take for ever"})) + " --yes"));
    asked.recv_timeout(PATIENCE).unwrap();
    let running = || gateway.shell(&format!("pgrep -P {} -x claude || :", gateway.process.pid()));
    assert_ne!(running(), "");
    waiting.end(Signal::INT);
    wait_until("its end", || running().is_empty().then_some(()));
}
