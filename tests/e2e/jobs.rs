//! Output, status, detaching, repeating and queueing.

use std::io::Read;
use std::process::Stdio;

use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, mesh};
use rustix::process::Signal;
use serde_json::{Value, json};

/// Waits until the gateway has heard of an alias of its first node.
pub fn await_alias(gateway: &Gateway, name: &str) -> Value {
    wait_until("the alias to be offered", || {
        let nodes = gateway.nodes();
        nodes[0]["aliases"].as_array()?.iter().find(|alias| alias["name"] == name).cloned()
    })
}

#[test]
fn streams_stay_apart_and_the_status_is_passed_on() {
    let (gateway, node) = mesh();
    node.allow_script("both", "cat; echo out; echo err >&2; exit 7");
    let ended = gateway.run("node invoke desk system.run --command both --yes").exited(7);
    assert_eq!((ended.text().as_str(), ended.stderr.as_str()), ("out\n", "err\n"));
    let job = gateway.job(&gateway.latest_job());
    let fields = ["state", "exit_code", "stdout", "stderr", "truncated"].map(|name| &job[name]);
    assert_eq!(json!(fields), json!(["failed", 7, "out\n", "err\n", false]));

    node.allow_script("crash", "kill -9 $$");
    gateway.run("run desk crash").exited(137);
}

#[test]
fn output_arrives_while_the_program_runs() {
    let (gateway, node) = mesh();
    node.allow_work();
    let caller = gateway.spawn("run desk work");
    caller.await_text("begun");
    node.release();
    assert_eq!(caller.wait().exited(0).text(), "begun\ndone\n");
}

#[test]
fn large_binary_output_arrives_whole_and_the_record_keeps_both_ends() {
    let (gateway, node) = mesh();
    node.shell("head -c 40000000 /dev/urandom > data");
    node.ok("node allow data -- cat data");
    let data = std::fs::read(node.path("data")).unwrap();
    assert!(gateway.run("run desk data").exited(0).stdout == data);

    let id = gateway.latest_job();
    let job = gateway.job(&id);
    let edge = 512 * 1024;
    assert_eq!(job["truncated"], true);
    assert_eq!(job["stdout_omitted"], data.len() - 2 * edge);
    let kept = job["stdout_base64"].as_str().unwrap();
    let kept = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, kept).unwrap();
    assert!(kept == [&data[..edge], &data[data.len() - edge..]].concat());
    gateway.run(&format!("node jobs wait {id}")).exited(125).saying("were missed");
}

#[test]
fn a_slow_caller_slows_the_program_and_one_that_is_killed_does_not() {
    let (gateway, node) = mesh();
    node.allow_script("flood", "head -c 200000000 /dev/zero; echo > ended");
    let mut caller = gateway.command("run desk flood").stdout(Stdio::piped()).spawn().unwrap();
    let mut output = caller.stdout.take().unwrap();
    output.read_exact(&mut [0; 1024]).unwrap();
    let id = gateway.latest_job();
    let received = || gateway.job(&id)["stdout_bytes"].as_u64().unwrap();
    let mut before = 0;
    let stalled = wait_until("the output to stall", || {
        let now = received();
        (std::mem::replace(&mut before, now) == now).then_some(now)
    });

    node.ok("node allow hello -- echo hello");
    assert_eq!(gateway.ok("run desk hello"), "hello");
    assert!(stalled < 50_000_000 && !node.path("ended").exists());

    caller.kill().unwrap();
    caller.wait().unwrap();
    assert_eq!(gateway.await_state(&id, "succeeded")["stdout_bytes"], 200_000_000);
}

#[test]
fn a_detached_job_can_be_listed_waited_for_and_shown() {
    let (gateway, node) = mesh();
    node.allow_work();
    let id = gateway.ok("node invoke desk system.run --command work --detach --yes");
    node.await_work();
    assert_eq!(gateway.json("node jobs list --state running --node desk")[0]["id"], id);

    let impatient = gateway.spawn(&format!("node jobs wait {id}"));
    impatient.await_text("begun");
    impatient.end(Signal::INT);
    let waiting = gateway.spawn(&format!("node jobs wait {}", &id[..8]));
    node.release();
    assert_eq!(waiting.wait().exited(0).text(), "begun\ndone\n");
    assert_eq!(gateway.json(&format!("node jobs wait {id}"))["stdout"], "begun\ndone\n");
    assert!(gateway.ok(&format!("node jobs cancel {id}")).contains("had ended already"));
    node.await_empty_journal();
}

#[test]
fn a_repeated_key_attaches_to_the_same_job() {
    let (mut gateway, node) = mesh();
    node.allow_work();
    let line = "run --idempotency-key nightly desk work";
    let detached = line.replace("run", "run --detach");
    let racing: Vec<_> = (0..3).map(|_| gateway.spawn(line)).collect();
    let id = gateway.ok(&detached);
    node.release();
    for caller in racing {
        assert_eq!(caller.wait().exited(0).text(), "begun\ndone\n");
    }

    node.stop();
    gateway.restart();
    assert_eq!(gateway.ok(line), "begun\ndone");
    assert_eq!(gateway.ok(&detached), id);
    for other in [format!("{line} more"), line.replace("work", "other")] {
        gateway.run(&other).exited(125).saying(&id);
    }
    assert_eq!((node.runs(), gateway.jobs().len()), (1, 1));
}

#[test]
fn an_offline_node_is_an_error_unless_the_job_is_queued() {
    let (gateway, mut node) = mesh();
    node.allow_work();
    node.release();
    await_alias(&gateway, "work");
    node.stop();
    gateway.run("run desk work").exited(125).saying("offline").saying("--queue");
    gateway.run("run --queue --expires 0.1 desk work").exited(125).saying("expired");
    let cancelled = gateway.ok("run --queue --detach desk work");
    gateway.ok(&format!("node jobs cancel {cancelled}"));

    let waiting = gateway.spawn("run --queue desk work");
    waiting.await_text("waits for desk");
    node.start();
    waiting.wait().exited(0);
    assert_eq!((gateway.job(&cancelled)["state"].as_str(), node.runs()), (Some("cancelled"), 1));
}

#[test]
fn sixteen_jobs_run_at_once_and_further_ones_wait() {
    let (gateway, node) = mesh();
    node.allow_work();
    let ids: Vec<_> = (0..18).map(|_| gateway.ok("run --detach desk work")).collect();
    wait_until("sixteen jobs to run", || (node.runs() == 16).then_some(()));
    assert_eq!(gateway.json("status")["queued_jobs"], 2);
    node.release();
    for id in ids {
        gateway.await_state(&id, "succeeded");
    }
    assert_eq!(node.runs(), 18);
}

#[test]
fn a_call_past_a_limit_is_refused() {
    let (gateway, node) = mesh();
    node.ok("node allow any --allow-args -- true");
    gateway.ok(&format!("run desk any {}", "x ".repeat(256)));
    gateway.run(&format!("run desk any {}", "x ".repeat(257))).exited(125).saying("256");
    let large = "x".repeat(100_000);
    gateway.run(&format!("run desk any {large} {large}")).exited(125).saying("128 KiB");
    gateway.run("run --timeout 25h desk any").exited(125).saying("24 hours");
    gateway.run("run --timeout soon desk any").exited(125);
    assert_eq!(gateway.jobs().len(), 1);
}

#[test]
fn no_short_start_of_an_id_picks_a_node_or_anything_else() {
    let (gateway, node) = mesh();
    node.allow_work();
    let job = gateway.ok("run --detach desk work");
    let id = |line: &str| gateway.json(line)["id"].as_str().unwrap().to_owned();
    gateway.ok("approvals grant --node desk --alias work");
    let grant = gateway.json("approvals grants")[0]["id"].as_str().unwrap().to_owned();
    let desk = gateway.nodes()[0]["node_id"].as_str().unwrap().to_owned();
    let daily = r#"--kind daily --schedule '{"time": "08:00"}' --action queue_user_message"#;
    for (line, whole) in [
        ("run --detach ID work", desk.clone()),
        ("node jobs cancel ID", job),
        ("approvals revoke ID", grant),
        ("goals complete ID", id("goals create Tidy")),
        ("schedule delete ID", id(&format!("schedule create Stretch {daily}"))),
        ("node revoke --yes ID", desk),
    ] {
        for length in [1, 2, 7] {
            let ended = gateway.run(&line.replace("ID", &whole[..length]));
            assert!(!ended.saying("at least 8 characters").status.success());
        }
        gateway.ok(&line.replace("ID", &whole[..8]));
    }
}
