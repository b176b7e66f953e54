//! Turns, jobs, beats and copies belong to the gateway, and each tab only watches.

use hexis_testkit::browser::Dashboard;
use hexis_testkit::provider::{Answer, Provider};
use hexis_testkit::wait_until;
use hexis_testkit::world::mesh;
use rustix::process::Signal;
use serde_json::json;

use super::chat::say;
use crate::agent::{agent, agent_with_node, run};

/// The model writes this much, and then nothing more.
pub fn stall_after(model: &Provider, text: &str) {
    let mut pieces = model.wire.reply(text, &[]);
    pieces.truncate(pieces.iter().rposition(|piece| piece.contains("\"content\"")).unwrap() + 1);
    model.answer(Answer { pieces, stalls: true, ..Answer::default() });
}

#[test]
fn a_turn_and_its_job_outlast_a_reload_and_another_tab_and_the_command_line_join_them() {
    let (gateway, model, node) = agent_with_node();
    gateway.ok("approvals grant --node desk --alias work");
    model.call("node_invoke", run("work", &[])).say("It has worked.").say("You are welcome.");
    let page = Dashboard::of(&gateway);
    page.open("chat");
    say(&page, "Work");
    node.await_work();
    page.reload();
    page.await_element(".call .badge:text('running')");
    let joined = gateway.spawn("chat --resume");
    joined.await_text("node_invoke");
    say(&page, "Thanks");

    let address = page.evaluate("location.href");
    page.tab(1);
    page.visit(address.as_str().unwrap());
    page.await_element(".pending:text('Thanks')");
    page.await_element("role=button[name='Stop']");
    node.release();
    joined.await_text("It has worked.");
    for tab in [1, 0] {
        page.tab(tab);
        page.await_element(".log:has-text('You are welcome.'):not(:has(.pending, .loading))");
        assert_eq!(page.evaluate("document.querySelectorAll('.markdown').length"), 2);
    }
    assert_eq!(node.runs(), 1);
    page.assert_calm();
}

#[test]
fn a_command_line_that_joins_with_no_terminal_leaves_a_question_to_the_page() {
    let (gateway, model) = agent();
    model.call("ask_user", json!({"question": "Which tea?", "choices": ["Green"]})).say("Good.");
    let page = Dashboard::of(&gateway);
    page.open("chat");
    say(&page, "Tea");
    page.see("Which tea?");
    let joined = gateway.spawn("chat --resume");
    joined.await_text("no terminal");
    page.click("button", "Green");
    joined.await_text("Good.");
    assert_eq!(model.results(), ["Green"]);
}

#[test]
fn many_live_runs_in_many_tabs_each_keep_their_place_and_cancel_still_works() {
    let (gateway, node) = mesh();
    // Opening the tabs can take longer than a job's usual minute.
    node.ok(
        "node allow hold --timeout 600 --slot n=int:1..9 -- sh -c 'echo run $0; sleep 600' {n}",
    );
    let page = Dashboard::of(&gateway);
    page.open("nodes/desk");
    for number in 1..=8 {
        page.fill("n (1 to 9)", &number.to_string());
        page.click("button", "Run hold");
        page.await_element(&format!("body:not(:has([aria-busy])) .output:text('run {number}')"));
    }
    for tab in 1..8 {
        page.tab(tab);
        page.open("nodes/desk");
        page.await_element(":nth-match(.output, 8)");
    }
    page.ask("click", json!([".run:has-text('run 3') button"]));
    page.tab(0);
    page.reload();
    page.await_element(".run:has-text('run 3') .badge:text('cancelled')");
    page.await_element(":nth-match(.run .badge:text('running'), 7)");
    assert!(gateway.jobs()[0]["asked_by"].as_str().unwrap().starts_with("dashboard:"));
    page.open(&format!("activity/{}", gateway.latest_job()));
    page.see("the dashboard, in this browser");
    page.await_element(".output:text('run 8')");
    page.assert_calm();
}

#[test]
fn a_followed_job_outlasts_a_reload_and_a_job_ends_at_the_time_that_was_typed() {
    let (gateway, node) = mesh();
    node.write("log", "first\n");
    node.ok("node allow log --follow -- tail -f log");
    let page = Dashboard::of(&gateway);
    page.open("nodes/desk");
    page.click("button", "Run log");
    page.await_element(".output:text('first')");
    page.reload();
    node.shell("echo second >> log");
    page.await_element(".run:has(.badge:text('running')) .output:text('first second')");

    page.fill("Time limit, in seconds", "0.5");
    page.click("button", "Run log");
    page.await_element(".badge:text('timed out')");
    assert_eq!(gateway.jobs()[1]["state"], "running");
}

#[test]
fn a_beat_outlasts_a_reload_until_it_is_stopped() {
    let (gateway, model) = agent();
    stall_after(&model, "Looking around");
    let page = Dashboard::of(&gateway);
    page.open("agent");
    page.click("button", "Beat now");
    model.await_requests(1);
    page.reload();
    page.ask("click", json!([".facts a"]));
    page.await_element(".markdown:has-text('Looking around')");
    page.open("agent");
    page.click("button", "Stop the beat");
    page.await_element(".facts .badge:text('cancelled')");
}

#[test]
fn a_reply_stays_when_the_gateway_stops_and_the_page_says_who_has_gone() {
    let (mut gateway, model) = agent();
    let page = Dashboard::of(&gateway);
    page.open("chat");
    for (words, signal) in [("Once upon a time", Signal::TERM), ("There was a king", Signal::KILL)]
    {
        stall_after(&model, words);
        say(&page, "Go on");
        page.see(words);
        gateway.process.end(signal);
        page.see("The gateway is away");
        gateway.restart();
        page.miss("is away");
        page.await_element(&format!(
            ".turn:has-text('{words}'):has-text('stopped during this turn')"
        ));
    }
    page.reload();
    page.see("Once upon a time [cut off]");
    page.see("This turn ended without an answer");

    page.server.end(Signal::TERM);
    page.await_element("[role=alert]:has-text('The dashboard cannot be reached')");
    let _again = gateway
        .spawn(&format!("ui --no-open --port {}", page.origin().rsplit(':').next().unwrap()));
    page.see("You are not signed in");
}

#[test]
fn a_page_that_missed_the_end_of_a_turn_still_says_that_the_gateway_stopped() {
    let (mut gateway, model) = agent();
    let page = Dashboard::of(&gateway);
    page.open("chat");
    stall_after(&model, "Once upon a time");
    say(&page, "Go on");
    page.see("Once upon a time");
    page.ask("offline", json!([true]));
    page.see("You are offline");
    gateway.process.end(Signal::TERM);
    gateway.restart();
    page.ask("offline", json!([false]));
    page.await_element(".turn:has-text('time [cut off]'):has-text('stopped during this turn')");
}

#[test]
fn a_copy_goes_on_through_a_reload() {
    let (gateway, node) = mesh();
    node.share(&gateway, "docs", "");
    node.share(&gateway, "safe", "--write --confirm");
    node.write("docs/one", "text");
    let page = Dashboard::of(&gateway);
    page.open("nodes/desk");
    page.click("button", "Browse docs");
    page.click("button", "Copy one");
    page.click("button", "Start the copy");
    let asked = node.await_confirmation();
    page.reload();
    page.await_element(".transfer .badge:text('running')");
    node.ok(&format!("node confirm approve {}", asked["id"].as_str().unwrap()));
    page.await_element(".transfer .badge:text('succeeded')");
    assert_eq!(node.read("safe/one"), "text");
}

#[test]
fn each_conversation_has_its_draft_and_what_is_typed_just_after_enter_stays() {
    let (gateway, model) = agent();
    model.say("First.").say("Second.");
    gateway.ok("chat --message Earlier");
    let page = Dashboard::of(&gateway);
    page.open("chat");
    page.ask("latency", json!([300]));
    page.fill("Message", "Hello");
    page.ask("type", json!(["\nand more"]));
    page.see("Second.");
    page.ask("type", json!([" still"]));
    page.await_value("Message", "and more still");
    page.ask("click", json!([".thread:has-text('Earlier')"]));
    page.see("First.");
    page.await_value("Message", "");
    page.ask("click", json!([".thread:has-text('Hello')"]));
    page.await_value("Message", "and more still");
}

#[test]
fn an_answer_that_was_being_typed_outlasts_its_question() {
    let (gateway, model) = agent();
    model.call("ask_user", json!({"question": "Which tea?", "choices": ["Green"]}));
    model.call("ask_user", json!({"question": "Which tea?", "choices": ["Mint"]}));
    let page = Dashboard::of(&gateway);
    page.open("chat");
    say(&page, "Tea");
    page.fill("Or in your own words", "Earl G");
    page.open("inbox");
    page.await_value("Or in your own words", "Earl G");
    page.tab(1);
    page.open("inbox");
    page.click("button", "Green");
    page.tab(0);
    page.await_element(".choices:has-text('Mint'):not(:has-text('Green'))");
    page.await_value("Or in your own words", "");
    page.click("button", "Put it in the chat");
    page.await_value("Message", "Earl G");
    wait_until("two requests", || (model.count() == 2).then_some(()));
}
