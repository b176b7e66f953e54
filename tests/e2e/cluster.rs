//! Two gateways with one key and one PostgreSQL database.

use hexis_testkit::display::Desktop;
use hexis_testkit::postgres::Postgres;
use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, Node, own_address, relayed};

use crate::crashes::{assert_ran_once, ended_unheard};

struct Cluster {
    node: Node,
    /// The gateway that has the node's link.
    near: Gateway,
    far: Gateway,
    postgres: Postgres,
}

fn cluster() -> Cluster {
    let postgres = Postgres::start();
    let near = Gateway::on_database(&postgres.url());
    let (far, mut node) = (near.twin(&postgres.url()), Node::init("desk"));
    node.allow_work();
    node.join(&near);
    far.await_online("desk", true);
    Cluster { node, near, far, postgres }
}

#[test]
fn a_job_reaches_a_node_at_another_gateway_with_all_its_output() {
    let Cluster { node, near, far, postgres: _postgres } = cluster();
    node.allow_script("count", "seq 900000; echo oops >&2; exit 3");
    let ended = far.run("run desk count").exited(3).saying("oops");
    assert!(ended.text() == node.shell("seq 900000"));
    far.run("run desk nothing").exited(125).saying("there is no alias");
    node.await_empty_journal();
    assert_eq!(near.json("status")["gateways"], 2);
    assert_eq!(near.json("audit verify")["chain"]["receipts"], 1);

    node.stop();
    far.await_online("desk", false);
    far.run("run desk count").exited(125).saying("offline");
}

#[tokio::test]
async fn output_passes_no_notification_where_gateways_reach_each_other() {
    let Cluster { node, near, far, postgres } = cluster();
    far.process.await_text("is reached directly");
    let mut overheard = sqlx::postgres::PgListener::connect(&postgres.url()).await.unwrap();
    for gateway in [&near, &far] {
        let said = gateway.process.await_text("shares this database");
        let id = said.split(" shares this").next().unwrap().rsplit(' ').next().unwrap();
        overheard.listen(&format!("hexis_{id}")).await.unwrap();
    }
    node.allow_script("flood", "head -c 20000000 /dev/zero");
    assert_eq!(far.run("run desk flood").exited(0).stdout.len(), 20_000_000);
    let (mut bytes, mut count) = (0, 0);
    // At least one ping shows that these are the right channels.
    overheard.listen("end").await.unwrap();
    sqlx::query("NOTIFY \"end\"").execute(&mut overheard).await.unwrap();
    let mut has_ended = false;
    while !has_ended || count == 0 {
        let heard = overheard.recv().await.unwrap();
        has_ended |= heard.channel() == "end";
        (bytes, count) =
            (bytes + heard.payload().len(), count + usize::from(heard.channel() != "end"));
    }
    assert!(bytes < 1_000_000, "{bytes}");
}

#[test]
fn gateways_that_cannot_reach_each_other_go_through_the_database() {
    let postgres = Postgres::start();
    let url = postgres.socket_url();
    let flags = format!("--listen 0.0.0.0:43817 --advertise {} --database {url}", Machine::HUB);
    let near = Gateway::start_with(Machine::with_own_network(), &flags);
    let far = near.twin_on(Machine::with_own_network(), &url);
    let mut node = Node::init_on(near.neighbour(1), "desk");
    node.allow_script("count", "seq 900000");
    node.join(&near);
    far.process.await_text("is reached through the database");
    far.await_online("desk", true);
    assert!(far.run("run desk count").exited(0).text() == node.shell("seq 900000"));
}

#[test]
fn a_job_is_followed_and_cancelled_from_any_gateway() {
    let Cluster { node, near, far, postgres: _postgres } = cluster();
    for (owner, other) in [(&near, &far), (&far, &near)] {
        node.ok("node pause");
        owner.await_node("desk", "paused", true);
        let id = owner.ok("run --detach --queue desk work");
        let watcher = other.spawn(&format!("node jobs wait {id}"));
        node.ok("node resume");
        watcher.await_text("begun");
        other.ok(&format!("node jobs cancel {id}"));
        watcher.wait().exited(125).saying("cancelled");
    }
    assert_eq!(node.runs(), 2);
}

#[test]
fn a_decision_at_one_gateway_holds_at_the_other() {
    let Cluster { node, near, far, postgres: _postgres } = cluster();
    let mut newcomer = Node::init("nas");
    newcomer.dial(&near.url());
    far.ok(&format!("node pairing approve {}", far.await_code(1)));
    far.await_online("nas", true);

    let caller = near.spawn("run desk work");
    caller.await_text("begun");
    far.ok("node revoke desk --yes --reason stolen");
    node.daemon().wait().exited(1).saying("stolen");
    caller.wait().exited(125).saying("revoked");
    near.run("run desk work").exited(125).saying("revoked");
}

#[test]
fn a_node_moves_when_its_gateway_is_killed_and_its_job_goes_on() {
    let Cluster { mut node, near, far, postgres: _postgres } = cluster();
    node.stop();
    // Stopped, the far gateway cannot win the race.
    let urls = format!("{},{}", near.url(), far.url());
    far.process.signal(rustix::process::Signal::STOP);
    node.dial(&urls);
    near.await_online("desk", true);
    far.process.signal(rustix::process::Signal::CONT);
    far.await_online("desk", true);

    let id = near.ok("run --detach --timeout 10m desk work");
    let watcher = far.spawn(&format!("node jobs wait {id}"));
    watcher.await_text("begun");
    near.kill();
    far.process.await_text("is online");
    node.release();
    assert_eq!(watcher.wait().exited(0).text(), "begun\ndone\n");
    assert_ran_once(&far, &node, &id);
}

#[test]
fn the_queue_of_a_killed_gateway_is_taken_over() {
    let Cluster { node, near, far, postgres: _postgres } = cluster();
    node.ok("node pause");
    far.await_node("desk", "paused", true);
    let id = far.ok("run --detach --queue desk work");
    far.kill();
    node.release();
    node.ok("node resume");
    assert_ran_once(&near, &node, &id);
}

#[test]
fn a_crash_of_postgres_in_mid_job_loses_nothing() {
    let Cluster { node, near, far, mut postgres } = cluster();
    let caller = far.spawn("run --timeout 10m desk work");
    caller.await_text("begun");
    postgres.crash(|| {
        node.release();
        node.await_file("ended");
        near.process.await_text("Out of touch");
    });
    assert_eq!(caller.wait().exited(0).text(), "begun\ndone\n");
    assert_ran_once(&near, &node, &near.latest_job());
    near.ok("audit verify");
}

#[test]
fn a_postgres_that_falls_silent_is_noticed_and_used_again() {
    let Cluster { node, near, far, postgres } = cluster();
    postgres.freeze(|| {
        for gateway in [&near, &far] {
            gateway.process.await_text("Out of touch");
        }
    });
    for gateway in [&near, &far] {
        gateway.process.await_text("The database is back");
    }
    node.release();
    assert_ran_once(&far, &node, &far.ok("run --detach --queue desk work"));
}

#[test]
fn time_without_postgres_does_not_count_against_an_absent_node() {
    let mut postgres = Postgres::start();
    let database = format!("--database {}", postgres.url());
    let (gateway, node, relay) =
        relayed(Gateway::start_on(Machine::with_movable_clock(), &database));
    let id = ended_unheard(&gateway, &node, &relay, "--timeout 10m");
    let watcher = gateway.spawn(&format!("node jobs wait {id}"));
    watcher.await_text("is offline");
    postgres.crash(|| {
        gateway.process.await_text("Out of touch");
        watcher.await_text("lost its database");
        gateway.move_clock("+2d");
        gateway.process.await_text("clock jumped forward");
    });
    // The gateway has weighed the job's deadline anew, and goes on waiting.
    watcher.await_times("is offline", 2);
    relay.mend();
    assert_ran_once(&gateway, &node, &id);
    let ends = gateway.json(&format!("audit list --job {id}"));
    assert_eq!(ends.as_array().unwrap().len(), 1, "it was never unknown: {ends}");
}

#[test]
fn a_cancel_outlives_the_gateway_that_took_it() {
    let postgres = Postgres::start();
    let (near, node, relay) = relayed(Gateway::on_database(&postgres.url()));
    let far = near.twin(&postgres.url());
    node.allow_work();
    let id = near.ok("run --detach --timeout 10m desk work");
    node.await_work();
    relay.cut();
    far.ok(&format!("node jobs cancel {id}"));
    far.kill();
    near.await_online("desk", false);
    relay.mend();
    near.await_state(&id, "cancelled");
}

#[test]
fn a_gateway_with_another_key_is_told_to_copy_it() {
    let postgres = Postgres::start();
    let _first = Gateway::on_database(&postgres.url());
    let line = format!(
        "gateway run --listen {0}:0 --api {0}:0 --database {1}",
        own_address(),
        postgres.url()
    );
    Machine::fresh().run(&line).exited(1).saying("copy gateway.key");
}

#[test]
fn a_capture_that_one_gateway_took_is_fetched_from_another_after_it_has_gone() {
    let (desktop, Cluster { mut node, near, far, postgres: _postgres }) =
        (Desktop::x11(), cluster());
    node.stop();
    node.set_env(desktop.env());
    node.ok("node enable screen.capture");
    node.start();
    near.await_online("desk", true);
    near.ok("node invoke desk screen.capture --yes --output here.png");
    near.kill();
    far.ok(&format!("node jobs wait {} --output there.png", far.latest_job()));
    let primary = desktop.monitors().iter().find(|monitor| monitor.primary).unwrap();
    primary.assert_shown_in(&std::fs::read(far.path("there.png")).unwrap());
}

#[test]
fn the_agent_s_settings_and_keys_are_the_same_at_every_gateway_and_sealed_in_the_database() {
    let (Cluster { near, mut far, postgres, .. }, model) =
        (cluster(), Provider::start(Wire::OpenAi));
    let agree = |one: &Gateway, other: &Gateway| {
        let shown = |gateway: &Gateway| {
            ["llm", "agent", "chat"].map(|it| gateway.json("config show")[it].take())
        };
        wait_until("the same settings", || (shown(one) == shown(other)).then_some(()));
    };
    near.ok(&model.init("openai"));
    near.ok("config set agent.user_name Zebediah");
    agree(&near, &far);
    model.say("Hello.");
    assert_eq!(far.ok("chat -m Hello"), "Hello.");
    assert_eq!(model.requests()[0].key(), Some(Provider::KEY));

    let dump = near.shell(&format!("pg_dump {}", postgres.url()));
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
    assert!(dump.contains("COPY public.shared_files"));
    assert!(!dump.contains(Provider::KEY) && !dump.contains(&hex(Provider::KEY)));

    // Each side changes another setting while they cannot hear of each other.
    far.kill();
    far.ok("config set chat.max_steps 7");
    near.ok("config set agent.user_name Ada");
    far.restart();
    agree(&near, &far);
    assert_eq!(near.ok("config get chat.max_steps"), "7");
    assert_eq!(far.ok("config get agent.user_name"), "Ada");
}
