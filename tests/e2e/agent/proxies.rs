//! Servers that can be reached only through a proxy. Only it knows the names in `.invalid`.

use hexis_testkit::mcp::http_server;
use hexis_testkit::provider::{Provider, Vendor};
use hexis_testkit::site::Site;
use hexis_testkit::socks::Socks;
use hexis_testkit::world::{Gateway, Machine, own_address};
use serde_json::json;

use super::{CHAT, by_hand};

fn behind(proxy: &str) -> (Gateway, Provider) {
    let (mut machine, model) = (Machine::fresh(), Provider::of(Vendor::Anthropic));
    machine.set_env([("ALL_PROXY", proxy)]);
    machine.ok(&model.init("anthropic").replace("127.0.0.1", "model.invalid"));
    machine.ok("config set llm.max_retries 0");
    (Gateway::start_on(machine, ""), model)
}

#[test]
fn providers_mcp_servers_and_downloads_go_through_a_socks_proxy() {
    for scheme in ["socks", "socks5", "socks5h"] {
        let proxy = Socks::start();
        let (gateway, model) = behind(&format!("{scheme}://{}/", proxy.address));
        model.say("Through.");
        assert_eq!(gateway.ok(CHAT), "Through.");

        let (_server, url) = http_server(&gateway);
        let url = url.replace("127.0.0.1", "tools.invalid");
        gateway.ok(&format!("tools add-mcp sums {url} --header 'X-Key: sesame'"));
        let add = by_hand("mcp_sums_add", json!({"a": 2, "b": 3}));
        assert_eq!(gateway.ok(&format!("{add} --yes")), "5");

        let hub = Site::start();
        gateway.command("memory pull").env("HF_ENDPOINT", hub.url("")).output().unwrap();
        let mut hosts = proxy.hosts();
        hosts.dedup();
        assert_eq!(hosts, ["model.invalid", "tools.invalid", "127.0.0.1"]);
        assert!(!hub.visits().is_empty());
    }
}

#[test]
fn a_proxy_that_fails_is_named_and_never_gone_round() {
    let address = format!("{}:9", own_address());
    for (proxy, why) in [
        (
            format!("socks5://me:s3cret@{address}"),
            format!("the proxy {address} that ALL_PROXY names"),
        ),
        (format!("gopher://me:s3cret@{address}"), "ALL_PROXY names no proxy".to_owned()),
    ] {
        let (gateway, _model) = behind(&proxy);
        gateway.ok("tools add-mcp far http://tools.invalid/mcp");
        for line in [CHAT, "tools list --server far"] {
            assert!(!gateway.run(line).exited(1).saying(&why).stderr.contains("s3cret"));
        }
    }
}
