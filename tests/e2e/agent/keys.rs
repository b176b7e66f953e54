//! A key goes only where its owner said.

use hexis_testkit::provider::{Provider, Vendor};
use hexis_testkit::world::{Api, Gateway, Machine};
use serde_json::json;

use super::{CHAT, with_vendor};

#[test]
fn init_takes_no_key_for_the_current_provider_unless_it_is_that_providers() {
    let machine = Machine::fresh();
    let unknown = ["unheard-of", "sk-or-v1-x", "sk-OfAnotherService", "env:MY_KEY"];
    for (current, keys) in [
        ("anthropic", &unknown[..]),
        ("ollama", &unknown),
        ("openai-compatible --model m --base-url http://127.0.0.1:9", &["sk-ant-x", "unheard-of"]),
    ] {
        machine.ok(&format!("init --provider {current} --no-pull"));
        let before = machine.ok("config show --no-redact");
        for key in keys {
            machine.run(&format!("init --api-key {key} --no-pull")).exited(1).saying("--provider");
        }
        assert_eq!(machine.ok("config show --no-redact"), before);
    }
    machine.ok("init --provider ollama --no-pull");
    machine.ok("init --api-key AQ.x --no-pull");
    assert_eq!(
        machine.json("config show --no-redact")["keys"],
        json!({"anthropic": "env:ANTHROPIC_API_KEY", "gemini": "AQ.x"})
    );
}

#[test]
fn a_stored_key_does_not_follow_a_changed_address() {
    let gateway = Gateway::start();
    let (own, other) = (with_vendor(&gateway, Vendor::Anthropic), Provider::of(Vendor::Anthropic));
    let (settings, url) = (format!("{}/config.toml", Gateway::FOLDER), other.url());
    let changes: [&dyn Fn(); 4] = [
        &|| {
            drop(
                gateway
                    .run(&format!("config set llm.base_url {url}"))
                    .exited(0)
                    .saying("is not sent"),
            )
        },
        &|| drop(Api::of(&gateway).post("/config", &json!({"changes": {"llm.base_url": url}}))),
        &|| drop(gateway.ok(&format!("init --provider anthropic --base-url {url} --no-pull"))),
        &|| gateway.write(&settings, gateway.read(&settings).replace(&own.url(), &url)),
    ];
    for change in changes {
        change();
        for line in [CHAT, "config validate"] {
            gateway.run(line).exited(1).saying("was given for another address");
        }
        gateway.ok(&format!("config set llm.base_url {}/v1", own.url()));
        own.say("Back.");
        assert_eq!(gateway.ok(CHAT), "Back.");
    }
    // Nor does it go to the provider's usual address.
    gateway.ok("config unset llm.base_url");
    gateway.run("config validate").exited(1).saying("not sent to https://api.anthropic.com");
    assert!(other.requests().is_empty());

    Api::of(&gateway)
        .post("/config", &json!({"changes": {"llm.base_url": url, "llm.api_key": "new"}}));
    other.say("Hello.");
    gateway.ok(CHAT);
    assert_eq!(other.requests()[0].key(), Some("new"));
}

#[test]
fn a_key_with_no_address_is_for_the_one_that_is_set_or_set_next() {
    let gateway = Gateway::start();
    let key_sent_to = |model: &Provider| {
        gateway.ok(&format!("config set llm.base_url {}", model.url()));
        model.say("Hello.");
        gateway.ok(CHAT);
        model.requests().pop().unwrap().key().map(str::to_owned)
    };
    let [first, second] = [Vendor::Local; 2].map(Provider::of);
    for setting in ["llm.provider openai-compatible", "llm.model scripted", "llm.api_key early"] {
        gateway.ok(&format!("config set {setting}"));
    }
    assert_eq!([key_sent_to(&first), key_sent_to(&second)], [Some("early".into()), None]);

    gateway.write(&format!("{}/secrets.toml", Gateway::FOLDER), "openai-compatible = 'bare'\n");
    assert_eq!([key_sent_to(&first), key_sent_to(&second)], [None, Some("bare".into())]);
}
