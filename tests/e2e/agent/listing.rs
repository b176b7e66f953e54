//! `node_list`, with more nodes or aliases than a result has room for.

use hexis_testkit::peer::Peer;
use hexis_testkit::world::{Api, Gateway, Node};
use serde_json::{Value, json};

use super::tags::lab_node;
use super::{CHAT, agent, by_hand};
use crate::jobs::await_alias;

/// Each JSON line of each page, by following what the last line of a page says.
fn follow(gateway: &Gateway, mut arguments: Value, limit: usize) -> (Vec<Value>, usize) {
    let (mut lines, mut pages) = (Vec::new(), 0);
    loop {
        let page = gateway.ok(&by_hand("node_list", arguments));
        assert!(page.len() <= limit && !page.contains("left out"), "{page}");
        lines.extend(page.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()));
        pages += 1;
        match page.lines().last().unwrap().split_once("Call node_list ") {
            Some((_, next)) => arguments = next.parse().unwrap(),
            None => return (lines, pages),
        }
    }
}

fn names(lines: &[Value]) -> Vec<String> {
    let of = |line: &Value| line["nodes"].as_array().cloned().unwrap_or(vec![line["node"].clone()]);
    let mut names: Vec<_> =
        lines.iter().flat_map(of).map(|it| it.as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

#[tokio::test(flavor = "multi_thread")]
async fn no_node_among_500_is_lost_whatever_the_limit() {
    let (gateway, model) = agent();
    let (api, _desk) = (Api::of(&gateway), lab_node(&gateway, "desk"));
    let (mut all, mut tagged) = (vec!["desk".to_owned()], vec!["desk".to_owned()]);
    for number in 0..499 {
        let name = format!("{}-{number}", ["Rack", "rack", "étage"][number % 3]);
        let invite = api.post("/invites", &json!({}));
        Peer::paired(invite["url"].as_str().unwrap(), &name)
            .await
            .connection
            .close(0u8.into(), b"");
        if number % 3 == 1 {
            api.post(
                &format!("/nodes/{name}/tags"),
                &json!({"add": ["lab", format!("row{number}")], "remove": []}),
            );
            tagged.push(name.clone());
        }
        all.push(name);
    }
    all.sort();
    tagged.sort();
    hexis_testkit::wait_until("the others to have left", || {
        (api.get("/status")["nodes_online"] == 1).then_some(())
    });

    for (limit, most_pages) in [(1_000_000, 1), (16_000, 2), (1000, 60)] {
        gateway.ok(&format!("config set tools.max_output_bytes {limit}"));
        let (lines, pages) = follow(&gateway, json!({}), limit);
        assert!(names(&lines) == all && pages <= most_pages, "{pages} pages of {limit}");
        assert_eq!(names(&follow(&gateway, json!({"tag": "LAB"}), limit).0), tagged);
    }

    gateway.ok("config unset tools.max_output_bytes");
    gateway.ok("config set llm.context_tokens 8000");
    model.call("node_list", json!({})).say("There are many.");
    gateway.ok(CHAT);
    let page = model.results().remove(0);
    let lines: Vec<_> = page.lines().filter_map(|line| line.parse().ok()).collect();
    let left = format!("{} more nodes. Call node_list {{", 500 - names(&lines).len());
    assert!(page.lines().last().unwrap().starts_with(&left), "{page}");
}

#[test]
fn a_node_with_many_aliases_gives_them_a_page_at_a_time() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    let all: Vec<_> = (10..30).map(|number| format!("task{number}")).collect();
    for alias in &all {
        let length = if alias == "task17" { 3000 } else { 100 };
        node.allow_script(alias, &format!("echo {}", "x".repeat(length)));
    }
    node.join(&gateway);
    await_alias(&gateway, "task29");
    gateway.ok("config set tools.max_output_bytes 1000");
    assert_eq!(follow(&gateway, json!({}), 1000).0[0]["aliases"], json!(all));
    let (pages, _) = follow(&gateway, json!({"node": "desk"}), 1000);
    let aliases = pages.iter().flat_map(|page| page["aliases"].as_array().unwrap());
    assert_eq!(aliases.map(|it| it["command"].as_str().unwrap()).collect::<Vec<_>>(), all);
}
