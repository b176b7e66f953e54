//! `hexis init` and `hexis config`.

use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Gateway, Machine, mesh};

use super::{CHAT, PROVIDERS, agent, with_model};

const SETTINGS: &str = ".hexis/instances/default/config.toml";

#[test]
fn init_works_before_the_gateway_and_after_it_and_contacts_no_provider() {
    let (machine, first) = (Machine::fresh(), Provider::start(Wire::OpenAi));
    machine.ok(&format!("{} --character Jarvis --name Zoë", first.init("openai")));
    assert!(first.requests().is_empty());
    let gateway = Gateway::start_on(machine, "");
    first.say("One.");
    assert_eq!(gateway.ok(CHAT), "One.");
    let briefing = first.last()["messages"][0]["content"].to_string();
    assert!(briefing.contains("You are Jarvis, the personal agent of Zoë"), "{briefing}");

    let second = with_model(&gateway, PROVIDERS[2]);
    second.say("Two.");
    assert_eq!(gateway.ok(CHAT), "Two.");
    assert_eq!(gateway.ok("config get agent.user_name"), "Zoë");
}

#[test]
fn a_key_names_its_provider_and_each_provider_keeps_its_own() {
    let machine = Machine::fresh();
    machine.run("init --api-key unheard-of --no-pull").exited(1).saying("--provider");
    machine.run("init --no-pull").exited(1).saying("no terminal");
    machine.run("init --provider openai-compatible --no-pull").exited(1).saying("--base-url");
    machine.run("init --provider ollama --character hal --no-pull").exited(1).saying("jarvis");
    assert_eq!(machine.read(SETTINGS), "");

    machine.ok("init --provider xai --model mine --base-url http://127.0.0.1:9 --no-pull");
    let deepseek = format!("sk-{}", "a".repeat(32));
    for (key, provider) in [
        ("sk-ant-api03-x", "anthropic"),
        ("sk-proj-x", "openai"),
        ("AIzaX", "gemini"),
        (&deepseek, "deepseek"),
        ("xai-x", "xai"),
        ("env:OPENAI_API_KEY", "openai"),
    ] {
        machine.ok(&format!("init --api-key ' {key}\n' --no-pull"));
        let llm = machine.json("config show --no-redact")["llm"].clone();
        assert_eq!(
            (llm["provider"].as_str(), llm["api_key"].as_str()),
            (Some(provider), Some(key))
        );
        assert!(
            llm["model"] != "mine" && llm["base_url"].as_str().unwrap().starts_with("https://")
        );
    }
}

#[test]
fn a_key_is_in_one_private_file_and_nowhere_else() {
    let (gateway, model) = agent();
    let echoed = serde_json::json!({"error": {"message": format!("Bad key {}", Provider::KEY)}});
    model.say("Hi.").fail(500, &[("retry-after", "0")], echoed.clone()).fail(401, &[], echoed);
    gateway.ok(CHAT);
    let failed = gateway.run(CHAT).exited(1).saying("<redacted>");
    let shown =
        ["config show", "config show --json", "config get llm.api_key", "tools status", "logs"];
    let shown =
        shown.map(|line| gateway.ok(line)).concat() + &failed.stderr + &model.last().to_string();
    assert!(!shown.contains(Provider::KEY), "{shown}");

    let holders = gateway.shell(&format!("grep -rl {} . | xargs stat -c '%a %n'", Provider::KEY));
    assert_eq!(holders, "600 ./.hexis/instances/default/secrets.toml\n");
}

#[test]
fn a_key_may_be_a_variable_of_the_gateways() {
    let mut machine = Machine::fresh();
    machine.set_env([("MY_KEY", "from-the-environment")]);
    let gateway = Gateway::start_on(machine, "");
    let model = with_model(&gateway, PROVIDERS[1]);
    gateway.ok("config set llm.api_key env:MY_KEY");
    gateway.ok("config validate");
    model.say("Hi.");
    gateway.ok(CHAT);
    assert_eq!(model.requests()[0].headers["authorization"], "Bearer from-the-environment");

    gateway.ok("tools set-api-key openai env:OTHER_KEY");
    for line in ["config validate", CHAT] {
        gateway.run(line).exited(1).saying("env:OTHER_KEY, which is not set");
    }
}

#[test]
fn a_setting_takes_its_kind_of_value_and_the_file_keeps_its_comments() {
    let machine = Machine::fresh();
    machine.write(SETTINGS, "\u{feff}# Mine.\r\n[chat]\r\nmax_steps = 3 # few");
    let home = machine.path("work").display().to_string();
    for (key, typed, shown) in [
        ("chat.max_steps", "7", "7"),
        ("chat.question_timeout_s", "1", "1"),
        ("llm.model", "123", "123"),
        ("llm.vision", "false", "false"),
        ("agent.user_name", "true", "true"),
        ("tools.workspace_path", "~/work", &home),
        ("tools.costs.shell", "4", "4"),
        ("web.allow_private", "nas.lan, 10.0.0.0/8", r#"["nas.lan","10.0.0.0/8"]"#),
        ("web.allow_private", r#"["127.0.0.1"]"#, r#"["127.0.0.1"]"#),
    ] {
        machine.ok(&format!("config set {key} '{typed}'"));
        assert_eq!(machine.ok(&format!("config get {key}")), shown);
    }
    let before = machine.read(SETTINGS);
    assert!(before.contains("# Mine.") && before.contains("max_steps = 7 # few"), "{before}");

    for (setting, why) in [
        ("chat.max_steps 0", "from 1 to 200"),
        ("chat.max_steps many", "whole number"),
        ("chat.max_step 3", "there is no setting"),
        ("chat 3", "there is no setting"),
        ("tools.costs.shel 1", "there is no setting"),
        ("llm.provider acme", "openai-compatible"),
        ("llm.base_url http://me:pw@host/", "cannot have a user"),
        ("tools.workspace_path here", "full path"),
    ] {
        machine.run(&format!("config set {setting}")).exited(1).saying(why);
    }
    assert_eq!(machine.read(SETTINGS), before);
    machine.ok("config unset chat.max_steps");
    assert_eq!(machine.json("config get chat")["max_steps"], 20);
}

#[test]
fn the_mesh_works_with_no_provider_and_with_broken_settings_while_no_tool_does() {
    let (mut gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    gateway.run(CHAT).exited(1).saying("hexis init");
    gateway.ok("tools call node_list");

    gateway.write(SETTINGS, "[tools.enabled]\nshel = false\n");
    gateway.restart();
    gateway.await_online("desk", true);
    assert_eq!(gateway.ok("run desk hello"), "hello");
    for line in [CHAT, "config validate", "tools call node_list"] {
        gateway.run(line).exited(1).saying("config.toml").saying("line 2");
    }
    gateway.ok("config unset tools.enabled.shel");
    gateway.ok("config validate");
}
