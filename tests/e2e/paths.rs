//! The paths that real users have. Over each, a node pairs and its output arrives whole.

use std::time::Duration;

use hexis_testkit::world::{Gateway, Node, Relay, Weather, relayed_mesh};

const COUNT: &str = "seq 60000; until [ -e go ]; do sleep 0.05; done; seq 60001 120000";

fn pair_and_count(weather: Weather) {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    let relay = Relay::to(gateway.listen());
    relay.set_weather(weather, 1);
    node.dial(&gateway.invite_at(relay.address()));
    gateway.await_online("desk", true);
    count(&gateway, &node, || ());
}

fn count(gateway: &Gateway, node: &Node, halfway: impl FnOnce()) {
    node.allow_script("count", COUNT);
    let caller = gateway.spawn("run --timeout 10m desk count");
    caller.await_text("\n60000\n");
    halfway();
    node.release();
    assert!(caller.wait().exited(0).text() == node.shell("seq 120000"));
}

/// IPv6's least MTU, 1,280, which Tailscale also has.
const TUNNEL: Option<usize> = Some(1280 - 48);

#[test]
fn a_distant_vpn_with_small_packets() {
    pair_and_count(Weather {
        largest: TUNNEL,
        delay: Duration::from_millis(80),
        ..Weather::default()
    });
}

#[test]
fn wifi_that_loses_repeats_and_reorders() {
    let jitter = Duration::from_millis(15);
    pair_and_count(Weather { loss: 0.08, duplication: 0.05, jitter, ..Weather::default() });
}

#[test]
fn a_vpn_that_comes_up_in_mid_job_and_swallows_large_packets() {
    let (gateway, node, relay) = relayed_mesh();
    count(&gateway, &node, || {
        relay.set_weather(Weather { largest: TUNNEL, ..Weather::default() }, 1)
    });
}

#[test]
fn a_nat_that_forgets_an_idle_link_is_no_break() {
    let (gateway, node, relay) = relayed_mesh();
    node.allow_work();
    let id = gateway.ok("run --detach desk work");
    node.await_work();
    // The gateway speaks first, into a mapping that is gone.
    relay.change_source();
    gateway.ok(&format!("node jobs cancel {id}"));
    gateway.await_state(&id, "cancelled");
    assert!(!node.daemon().said().contains("Offline"));
}
