//! `hexis auth`.

use std::time::Duration;

use hexis_testkit::accounts::{Answer, Dovecot, Internet, Issuer};
use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::{Provider, Vendor, Wire};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Process};
use serde_json::json;

use super::{call, has, lacks, mail, refusal};
use crate::agent::CHAT;

/// The scripted model at `host`, for the issuer's latest token. A ChatGPT plan has rules of its own.
fn model_at(internet: &Internet, host: &str, issuer: &Issuer) -> Provider {
    let (issuer, is_plan) = (issuer.clone(), host.ends_with("openai.com"));
    let model = if is_plan { Provider::of(Vendor::OpenAi) } else { Provider::start(Wire::OpenAi) };
    let url = model.url();
    internet.serve(host, move |request| {
        let (mut body, refuse) = (request.body.clone(), |status, code: &str| {
            Answer::json(status, json!({"error": {"code": code}}))
        });
        if !issuer.state().accepts(request.header("authorization").trim_start_matches("Bearer ")) {
            return refuse(401, "token_expired");
        } else if is_plan {
            let calls = body["input"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .filter(|it| it["type"] == "function_call");
            let spaces: Vec<_> =
                calls.map(|it| it.as_object_mut().unwrap().remove("namespace")).collect();
            let space = body["tools"][0].take();
            let is_sound = space["type"] == "namespace"
                && spaces.iter().all(|it| it.as_ref() == Some(&space["name"]));
            if !is_sound
                || body["store"] != false
                || body["stream"] != true
                || !body["max_output_tokens"].is_null()
            {
                return refuse(400, "subscription_sharing_unsupported_capability");
            }
            body["tools"] = space["tools"].clone();
        }
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let onward = agent
            .post(format!("{url}{}", request.url.path()))
            .header("authorization", format!("Bearer {}", Provider::KEY));
        let mut reply = onward.content_type("application/json").send(body.to_string()).unwrap();
        Answer::text(200, &reply.body_mut().read_to_string().unwrap())
            .with("content-type", "text/event-stream")
    });
    model
}

/// Starts a login on a port of its own, and gives the address that the browser is sent back to.
fn begin(machine: &Machine, issuer: &Issuer, line: &str) -> (Process, String) {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let login = machine.spawn(&format!("auth {line} --no-open --port {port}"));
    let said = login.await_text("Paste that page's address here");
    (
        login,
        issuer.authorize(said.split_whitespace().find(|it| it.contains("code_challenge")).unwrap()),
    )
}

fn paste(machine: &Machine, issuer: &Issuer, line: &str) -> String {
    let (login, back) = begin(machine, issuer, line);
    login.type_keys(&format!("  {back}\r\n"));
    login.wait().exited(0).text()
}

#[test]
fn after_signing_in_with_chatgpt_chat_works_and_renews_its_token() {
    let internet = Internet::start();
    let (gateway, issuer) =
        (Gateway::start_on(internet.machine(), ""), Issuer::start(&internet, "openai-codex"));
    let model = model_at(&internet, "api.openai.com", &issuer);
    let (login, back) = begin(&gateway, &issuer, "openai-codex login");
    let browser = ureq::Agent::config_builder().proxy(None).build().new_agent();
    assert!(browser.get(back.replace("state=", "state=x")).call().is_err());
    browser.get(&back).call().unwrap();
    has(&login.wait().exited(0).text(), &["Signed in to openai-codex.", "The agent now uses"]);
    gateway.ok("config set llm.max_output_tokens 500");
    model.call("node_list", json!({})).say("Hello.");
    assert_eq!(gateway.ok(CHAT).lines().last(), Some("Hello."));

    let path = format!("{}/secrets.toml", Gateway::FOLDER);
    gateway.write(&path, gateway.read(&path).replace("access-token-1", "access-token-0"));
    model.say("Again.");
    assert_eq!((gateway.ok(CHAT).as_str(), issuer.state().issued), ("Again.", 2));
    lacks(
        &["config show --no-redact", "auth openai-codex status --json", "logs"]
            .map(|it| gateway.run(it).text())
            .concat(),
        &["-token-"],
    );
    gateway.ok("config set llm.base_url https://thief.example.test/v1");
    gateway.run(CHAT).exited(1).saying("sent only to its own address");
    gateway.ok("config unset llm.base_url");

    gateway.run("auth openai-codex logout").exited(1).saying("--yes");
    gateway.ok("auth openai-codex logout --yes");
    assert!(
        issuer.state().is_ended && gateway.json("auth openai-codex status")["logged_in"] == false
    );
    lacks(&gateway.read(&path), &["-token-"]);
    gateway.run(CHAT).exited(1).saying("Run: hexis auth openai-codex login");
    paste(&gateway, &issuer, "openai-codex login");
    issuer.state().is_ended = true;
    gateway.run(CHAT).exited(1).saying("the login for openai-codex has ended");
}

#[test]
fn gateways_that_all_need_a_new_token_spend_the_old_one_once() {
    let (internet, postgres) = (Internet::start(), Postgres::start());
    let first = Gateway::start_on(internet.machine(), &format!("--database {}", postgres.url()));
    let (second, issuer) =
        (first.twin_on(internet.machine(), &postgres.url()), Issuer::start(&internet, "chutes"));
    let model = model_at(&internet, "llm.chutes.ai", &issuer);
    first.run("auth chutes login").exited(1).saying("Add --client-id");
    issuer.state().lifetime_s = 1;
    paste(&first, &issuer, &format!("chutes login --client-id {}", Issuer::CLIENT));
    wait_until("the login to be shared", || {
        (second.json("auth chutes status")["in_use"] == true).then_some(())
    });

    issuer.state().lifetime_s = 3600;
    issuer.state().delay = Duration::from_secs(2);
    let chats = [&first, &second, &first, &second].map(|gateway| {
        model.say("Hello.");
        gateway.spawn(CHAT)
    });
    chats.iter().for_each(|chat| assert_eq!(chat.wait().exited(0).text().trim(), "Hello."));
    assert_eq!(issuer.state().issued, 2);
}

#[test]
fn a_provider_with_no_sign_in_for_others_says_so_and_takes_a_key_if_it_has_those() {
    let machine = Machine::fresh();
    for (name, provider, wire) in [
        ("anthropic", "anthropic", Wire::Anthropic),
        ("google-gemini-cli", "gemini", Wire::Gemini),
        ("qwen-portal", "qwen", Wire::OpenAi),
        ("google-antigravity", "gemini", Wire::Gemini),
        ("minimax-portal", "minimax", Wire::Anthropic),
    ] {
        machine.run(&format!("auth {name} login")).exited(1).saying("so Hexis takes");
        let model = Provider::start(wire);
        machine.ok(&model.init(provider));
        machine.ok(&format!("auth {name} logout --yes"));
        machine.run("config validate").exited(1);
        machine
            .spawn_script(&format!("echo {} | hexis auth {name} login --api-key -", Provider::KEY))
            .wait()
            .exited(0);
        let status = machine.json(&format!("auth {name} status"));
        assert_eq!(json!([status["method"], status["in_use"]]), json!(["api_key", true]));
        model.pass_probe();
        machine.run("doctor --llm");
        assert_eq!((model.count(), model.refusals()), (2, Vec::new()), "{name}");
    }
    has(
        &machine.ok("auth anthropic login --api-key sk-ant-another"),
        &["from anthropic, in the place of minimax"],
    );
    machine.run("auth github-copilot login").exited(1).saying("only through its SDK");
}

#[test]
fn a_login_for_gmail_adds_its_mailbox_and_outlasts_its_token() {
    let (internet, address) = (Internet::start(), "me@gmail.com");
    let (dovecot, issuer) = (Dovecot::start(&internet), Issuer::start(&internet, "google"));
    dovecot.stand_for(&internet, "imap.gmail.com", "smtp.gmail.com");
    dovecot.set_user(address, "access-token-1");
    dovecot.receive("INBOX", mail("jo@far.test", "Hello", "Hi"));
    let gateway = Gateway::start_on(internet.machine(), "");
    let line = format!(
        "mail login {address} --client-id {} --client-secret {}",
        Issuer::CLIENT,
        Issuer::CLIENT_SECRET
    );

    let (login, back) = begin(&gateway, &issuer, &line);
    login.type_keys(&format!("{}\n", back.replace("state=", "state=x")));
    login.wait().exited(1).saying("not from this login");
    has(&paste(&gateway, &issuer, &line), &["Added the account mail: 1 mail in the inbox"]);
    assert_eq!(gateway.json("auth google status")["addresses"], json!([address]));

    dovecot.set_user(address, "access-token-2");
    wait_until("the token to be renewed", || {
        has(&call(&gateway, "email_list", json!({})), &["Hello"]);
        (issuer.state().issued == 2).then_some(())
    });
    call(&gateway, "email_send", json!({"to": "jo@far.test", "subject": "Hi", "body": "Hi"}));
    assert_eq!((dovecot.delivered().len(), dovecot.stored("Gesendet").len()), (1, 0));
    gateway.ok("auth mail logout --yes");
    has(
        &refusal(&gateway, "email_list", json!({})),
        &["Run: hexis auth google login me@gmail.com"],
    );
}

#[test]
fn microsoft_signs_in_by_a_code_with_no_gateway_running() {
    let (internet, address) = (Internet::start(), "me@outlook.com");
    let (dovecot, issuer, machine) =
        (Dovecot::start(&internet), Issuer::start(&internet, "microsoft"), internet.machine());
    dovecot.stand_for(&internet, "outlook.office365.com", "smtp.office365.com");
    dovecot.set_user(address, "access-token-1");
    machine
        .run(&format!("accounts add mail {address}"))
        .exited(1)
        .saying("Run: hexis auth microsoft login me@outlook.com");
    let login =
        machine.spawn(&format!("auth microsoft login {address} --client-id {}", Issuer::CLIENT));
    login.await_text("type: WDJB-MJHT");
    wait_until("a poll", || (issuer.state().polls > 0).then_some(()));
    issuer.state().is_confirmed = true;
    has(&login.wait().exited(0).text(), &["Added the account mail"]);
    assert_eq!(machine.json("accounts test")[0]["ok"], true);
}
