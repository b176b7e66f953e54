//! Links over TCP, between network namespaces whose firewall drops UDP.

mod proxies;
mod strangers;

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node};

use crate::running::doctor::finding;

const NO_UDP: &str = "meta l4proto udp drop";

/// On the default ports, where the API has the number of the nodes' port.
fn open_gateway() -> Gateway {
    let flags = format!("--listen 0.0.0.0:43817 --advertise {}", Machine::HUB);
    Gateway::start_with(Machine::with_own_network(), &flags)
}

fn joined(gateway: &Gateway) -> Node {
    let mut node = Node::init_on(gateway.neighbour(1), "desk");
    node.join(gateway);
    node
}

#[track_caller]
fn await_carrier(gateway: &Gateway, node: &Node, carrier: &str) {
    gateway.await_node("desk", "carrier", carrier);
    let local = || node.json("node status")["local"]["carrier"].clone();
    wait_until(carrier, || (local() == carrier).then_some(()));
}

/// Has the node echo a stream, and runs each of `changes` in the middle of it.
fn echo_through(gateway: &Gateway, node: &Node, changes: &[&dyn Fn()]) {
    node.ok("node allow echo --stdin -- cat");
    let job = gateway.spawn_script(
        "set -o pipefail; until [ -e enough ]; do head -c 300000 /dev/urandom; sleep 0.02; done | \
         tee sent | hexis run desk echo > got",
    );
    let size = || gateway.path("got").metadata().map_or(0, |file| file.len());
    let await_more = || {
        let before = size();
        wait_until("more output", || (size() > before + 4_000_000).then_some(()));
    };
    for change in changes {
        await_more();
        change();
    }
    await_more();
    gateway.write("enough", "");
    job.wait().exited(0);
    gateway.shell("cmp sent got");
}

#[test]
fn with_udp_dropped_a_node_pairs_and_works_and_the_api_stays_out_of_reach() {
    let gateway = open_gateway();
    gateway.filter(NO_UDP);
    let mut node = Node::init_on(gateway.neighbour(1), "desk");
    node.dial(&gateway.url());
    gateway.ok(&format!("node pairing approve {}", gateway.await_code(1)));
    assert!(
        gateway.await_online("desk", true)["address"].as_str().unwrap().starts_with("10.77.1.2:")
    );
    node.allow_script("count", "seq 900000");
    assert!(gateway.run("run desk count").exited(0).text() == node.shell("seq 900000"));

    assert!(node.ok("node status").contains("online as desk over TCP"));
    assert!(gateway.ok("node status").contains(" over TCP"));
    finding(&node, "node.daemon", "ok", "over TCP");
    finding(&node, "node.udp", "warning", "TCP only");
    finding(&gateway, "gateway.tcp", "ok", "desk");

    let token = gateway.ok("tokens create script --scope admin");
    let proxied = format!(
        "curl -s -H 'X-Forwarded-For: 10.77.1.2' -H 'Authorization: Bearer {token}' http://127.0.0.1:43817/api/status"
    );
    assert!(gateway.shell(&proxied).contains("no request through a proxy"));
    let ask = |machine: &Machine, host: &str| {
        machine.shell(&format!(
            "curl -s -o /dev/null -w '%{{http_code}}' -H 'Host: 127.0.0.1:43817' \
             -H 'Authorization: Bearer {token}' http://{host}:43817/api/status"
        ))
    };
    assert_eq!(
        (ask(&gateway, "127.0.0.1"), ask(&node, Machine::HUB)),
        ("200".into(), "426".into())
    );
}

#[test]
fn a_job_goes_on_while_its_link_moves_to_tcp_and_back() {
    let gateway = open_gateway();
    let node = joined(&gateway);
    await_carrier(&gateway, &node, "udp");
    let change = |rules, carrier| {
        gateway.filter(rules);
        await_carrier(&gateway, &node, carrier);
    };
    echo_through(&gateway, &node, &[&|| change(NO_UDP, "tcp"), &|| change("", "udp")]);
    assert!(!node.daemon().said().contains("Offline"), "{}", node.daemon().said());
}

#[test]
fn an_idle_link_notices_that_answers_are_dropped_and_outlasts_its_gateway_on_tcp() {
    let mut gateway = open_gateway();
    let node = joined(&gateway);
    node.filter(NO_UDP);
    await_carrier(&gateway, &node, "tcp");
    assert!(!node.daemon().said().contains("Offline"));
    node.allow_work();
    let id = gateway.ok("run --detach desk work");
    node.await_work();
    gateway.kill();
    gateway.restart();
    node.daemon().await_text("the gateway was restarted");
    node.release();
    gateway.await_state(&id, "succeeded");
    assert_eq!(node.runs(), 1);
}

#[test]
fn an_operator_works_over_tcp_and_goes_back_to_udp() {
    let gateway = open_gateway();
    let (node, laptop) = (joined(&gateway), gateway.neighbour(2));
    laptop.filter(NO_UDP);
    laptop.ok(&format!("login {}", gateway.ok("operator invite ada")));
    node.allow_script("count", "seq 900000");
    assert!(laptop.run("run desk count").exited(0).text() == node.shell("seq 900000"));
    finding(&laptop, "gateway.login", "ok", "over TCP");
    laptop.filter("");
    wait_until("UDP", || laptop.run("doctor").text().contains("over UDP").then_some(()));
}

#[test]
fn a_tunnel_to_the_default_port_carries_a_link_and_a_second_gateway_finds_the_port_taken() {
    let gateway = Gateway::start_with(Machine::with_own_network(), "");
    gateway.filter(NO_UDP);
    gateway.ok("node init --name desk");
    let _daemon = gateway.spawn(&format!("node run --gateway {}", gateway.ok("node invite")));
    gateway.await_node("desk", "carrier", "tcp");

    let open = open_gateway();
    open.ok("instance create other");
    let second = "gateway run -i other --listen 127.0.0.1:0 --api 127.0.0.1:43817";
    open.run(second).exited(1).saying("in use by another program");
}

#[test]
fn a_gateway_whose_tcp_port_is_another_programs_serves_udp_and_says_so() {
    let address = hexis_testkit::world::own_address();
    let other = std::net::TcpListener::bind((address, 0)).unwrap();
    let flags = format!("--listen {} --api {address}:0", other.local_addr().unwrap());
    let gateway = Gateway::start_with(Machine::fresh(), &flags);
    Node::init("desk").join(&gateway);
    assert!(gateway.ok("status").contains("UDP only"));
    finding(&gateway, "gateway.tcp", "warning", "in use by another program");
}
