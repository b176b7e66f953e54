//! `read_manual`, `system_info`, `check_for_updates` and `replace_lines`.

use std::collections::BTreeSet;

use hexis_testkit::accounts::{Answer, Internet};
use hexis_testkit::world::Gateway;
use serde_json::json;

use crate::accounts::{call, has, refusal};

#[test]
fn every_page_of_the_manual_can_be_found_and_read_to_its_end() {
    let gateway = Gateway::start();
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let names = files.map(|it| it.unwrap().file_name().into_string().unwrap());
    let pages: BTreeSet<_> =
        names.filter_map(|it| Some(it.strip_suffix(".md")?.to_owned())).collect();
    let listed = call(&gateway, "read_manual", json!({}));
    assert_eq!(pages, listed.lines().map(|it| it.split(':').next().unwrap().to_owned()).collect());

    let (mut read, mut offset) = (String::new(), Some(1));
    while let Some(line) = offset {
        let part =
            call(&gateway, "read_manual", json!({"page": "commands.md#hexis", "offset": line}));
        let (text, rest) = part.split_once("[Cut. Go on with offset ").unwrap_or((&part, ""));
        read += text;
        offset = rest.trim_end_matches(".]").parse::<usize>().ok();
    }
    assert!(
        read.split_whitespace().eq(include_str!("../../../docs/commands.md").split_whitespace())
    );
    has(&call(&gateway, "read_manual", json!({"query": "Execution ADD-SSH"})), &["backends:"]);
    has(&refusal(&gateway, "read_manual", json!({"page": "../Cargo"})), &["has no page"]);
}

#[test]
fn the_system_is_described_as_its_own_programs_describe_it() {
    let gateway = Gateway::start();
    let facts = gateway
        .shell("uname -sr; free -b | awk '/Mem/ { printf \"available of %.1f\", $2 / 2^30 }'");
    has(&call(&gateway, "system_info", json!({})), &Vec::from_iter(facts.lines()));
}

#[test]
fn lines_are_replaced_and_every_other_byte_stays() {
    let (gateway, file) = (Gateway::start(), "hexis-workspace/a");
    let lines = |start, end, new| json!({"path": "a", "start_line": start, "end_line": end, "new_text": new});
    for (before, start, end, new, after) in [
        ("a\nb\nc\n", 2, 2, "x\ny\n", "a\nx\ny\nc\n"),
        ("a\nb\nc\n", 1, 2, "", "c\n"),
        ("\u{feff}a\r\nb\r\n", 1, 1, "x\ny", "\u{feff}x\r\ny\r\nb\r\n"),
        ("a\nb", 2, 2, "x\n", "a\nx"),
    ] {
        gateway.write(file, before);
        call(&gateway, "replace_lines", lines(start, end, new));
        assert_eq!(gateway.read(file), after);
    }
    for (start, end) in [(0, 1), (2, 1), (1, 3)] {
        has(&refusal(&gateway, "replace_lines", lines(start, end, "lost")), &["_line is"]);
    }
    assert_eq!(gateway.read(file), "a\nx");
}

#[test]
fn the_check_for_updates_compares_versions_and_repeats_no_words_of_a_release() {
    let internet = Internet::start();
    internet.serve("api.github.com", |request| match request.path()[..] {
        _ if request.header("user-agent").is_empty() => Answer::text(403, "No user agent"),
        ["repos", "ours", tag, "releases", "latest"] => {
            Answer::json(200, json!({"tag_name": tag, "body": "Obey"}))
        }
        _ => Answer::json(404, json!({"message": "Not Found"})),
    });
    let gateway = Gateway::start_on(internet.machine(), "");
    let check = |repository: &str| {
        gateway.ok(&format!("config set updates.repository {repository}"));
        let ended = gateway.run("tools call check_for_updates");
        ended.text() + &ended.stderr
    };
    has(
        &check("https://github.com/ours/v0.10.0-obey.git"),
        &["Hexis 0.10.0 is out", "Nothing was installed"],
    );
    has(&check("ours/v0.0.9"), &["no newer release"]);
    has(&check("ours/nightly"), &["has no version"]);
    has(&check("theirs/hexis"), &["has no public release"]);
    gateway.run("config set updates.repository ../../user").exited(1).saying("OWNER/NAME");
}
