//! `read_manual`, `system_info` and `replace_lines`.

use std::collections::BTreeSet;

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
