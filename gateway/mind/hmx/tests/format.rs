//! The format, held against Python's own JSON and against itself.

#![allow(clippy::unwrap_used)]

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use hexis_contract::{ExchangeFormat, Protected};
use hexis_hmx::{
    GROUP, HmxError, Section, Writer, canonical, content_hash, exact, read, section_digest, sha256,
};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

const PYTHON: &str = "
import json, sys
def rounded(v):
    if isinstance(v, float): return round(v, 6) or 0.0
    if isinstance(v, list): return [rounded(it) for it in v]
    if isinstance(v, dict): return {k: rounded(it) for k, it in v.items()}
    return v
for line in sys.stdin.buffer.read().split(b'\\n')[:-1]:
    print(json.dumps(rounded(json.loads(line)), sort_keys=True, separators=(',', ':')))";

/// As text, since a value cannot hold every number.
fn any_json() -> impl Strategy<Value = String> {
    let text = || "(?s).{0,6}".prop_map(|it| json!(it).to_string());
    let leaf = prop_oneof![
        "null|true|-?(0|[1-9][0-9]{0,40})",
        "-?(0|[1-9][0-9]{0,17})\\.[0-9]{1,9}(e-?[0-9]{1,2})?",
        "0\\.[0-9]{6}5|[1-9][0-9]{14}\\.(25|75|125)",
        any::<f64>()
            .prop_filter("finite", |it| it.is_finite())
            .prop_map(|it| json!(it).to_string()),
        text(),
    ];
    leaf.prop_recursive(3, 20, 5, move |inner| {
        let field = (text(), inner.clone()).prop_map(|(name, value)| format!("{name}:{value}"));
        prop_oneof![
            prop::collection::vec(inner, 0..5).prop_map(|all| format!("[{}]", all.join(","))),
            prop::collection::vec(field, 0..5).prop_map(|all| format!("{{{}}}", all.join(","))),
        ]
    })
}

fn envelope() -> Value {
    json!({
        "hmx_version": "1.7", "export_id": "exp_0123456789abcdef", "export_intent": "port",
        "exported_at": "2030-01-31T08:00:00Z",
        "source": {"instance_id": "a", "schema_version": "1", "embedding_model": "m", "embedding_dimension": 3, "hexis_lineage_id": "l"},
    })
}

fn written(format: ExchangeFormat, sections: &[(Section, Vec<Value>)]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), format, &envelope()).unwrap();
    for (section, records) in sections {
        writer.begin(*section).unwrap();
        records.iter().for_each(|record| writer.record(record.clone()).unwrap());
    }
    writer.finish().unwrap()
}

fn records(file: impl Read) -> Result<Vec<(Section, Value)>, HmxError> {
    let mut all = Vec::new();
    read(file, |entry| {
        all.push((entry.section, entry.record));
        Ok(())
    })?;
    Ok(all)
}

fn one_of_each(extra: &Value) -> Vec<(Section, Vec<Value>)> {
    let records = |section| match section {
        Section::Clusters => vec![],
        Section::Protected(Protected::Narrative) => vec![json!({"life_chapters": [extra]})],
        Section::InFlightWork => vec![json!({"extra": extra, GROUP: "consolidation_tasks"})],
        Section::AuditRecords => vec![json!({"extra": extra, GROUP: "transformation_history"})],
        _ => vec![json!({"extra": extra}), json!({})],
    };
    Section::all().map(|section| (section, records(section))).collect()
}

#[test]
fn canonical_json_is_what_python_writes() {
    let (mut runner, strategy) = (TestRunner::deterministic(), any_json());
    let texts: Vec<_> =
        (0..5000).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    let mut python = Command::new("python3");
    let mut python =
        python.args(["-c", PYTHON]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    python.stdin.take().unwrap().write_all((texts.join("\n") + "\n").as_bytes()).unwrap();
    let expected = String::from_utf8(python.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(expected.lines().count(), texts.len());
    for (text, expected) in texts.iter().zip(expected.lines()) {
        assert_eq!(canonical(&exact::parse(text).unwrap()), expected, "{text}");
    }
}

proptest! {
    #[test]
    fn a_record_comes_back_as_it_was_written_in_either_form(extra in any_json()) {
        let sections = one_of_each(&exact::parse(&extra).unwrap());
        let all = sections.iter().flat_map(|(section, all)| all.iter().map(|it| (*section, canonical(it))));
        for format in [ExchangeFormat::Json, ExchangeFormat::Jsonl] {
            let back = records(&written(format, &sections)[..]).unwrap();
            prop_assert!(back.iter().map(|(section, it)| (*section, canonical(it))).eq(all.clone()));
        }
    }
}

#[test]
fn a_file_that_is_cut_at_any_byte_is_refused() {
    for format in [ExchangeFormat::Json, ExchangeFormat::Jsonl] {
        let file = written(format, &one_of_each(&json!("é")));
        (0..file.len() - 1)
            .for_each(|end| assert!(records(&file[..end]).is_err(), "{format} at {end}"));
    }
}

#[test]
fn a_file_as_an_editor_or_a_shell_saves_it_reads_the_same() {
    for format in [ExchangeFormat::Json, ExchangeFormat::Jsonl] {
        let clean = String::from_utf8(written(format, &one_of_each(&json!("é")))).unwrap();
        let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let spaced = format!("\u{feff}\n{}", clean.replace('\n', "\r\n\r\n"));
        for saved in [utf16, spaced.into_bytes(), clean.trim_end().into()] {
            assert_eq!(records(&saved[..]).unwrap(), records(clean.as_bytes()).unwrap());
        }
    }
}

#[test]
fn what_is_nested_or_goes_on_without_end_is_refused() {
    let first_line = format!("{}\n", json!({"record_type": "envelope", "data": envelope()}));
    let line = format!(r#"{first_line}{{"record_type":"memory","data":"#);
    for start in ["", r#"{"sections":{"memories":["#, r#"{"sections":{"other":"#, r#"{"x":"#, &line]
    {
        let why = records(start.as_bytes().chain(io::repeat(b'['))).unwrap_err().to_string();
        assert!(why.contains("nested without end") || start.is_empty(), "{why}");
    }
    let deep = format!("{line}{}{}}}\n", "[".repeat(100), "]".repeat(100));
    assert!(
        records(deep.as_bytes())
            .unwrap_err()
            .to_string()
            .contains("memory 1 cannot be read: it is nested")
    );
}

#[test]
fn a_digest_is_blind_to_order_and_to_travel_and_not_to_the_kind_of_a_number() {
    let digest = |records: Value| section_digest(Protected::Worldview, records.as_array().unwrap());
    let plain = digest(json!([{"content": "b", "n": 1.0}, {"content": "A", "metadata": {}}]));
    assert_eq!(plain, sha256(r#"[{"content":"b","n":1.0},{"content":"A","metadata":{}}]"#));
    let travelled = json!([
        {"ref": "x", "content": "A", "metadata": {"hmx": 1, "embedding_model": "m"}, "provenance": {}},
        {"n": 1.000_000_4, "content": "b", "supporting_refs": ["y"], "_transient_x": 1},
    ]);
    assert_eq!(digest(travelled), plain);
    assert_ne!(digest(json!([{"content": "b", "n": 1}, {"content": "A", "metadata": {}}])), plain);
    assert_eq!(content_hash(" A \u{1c}\u{a0}b "), sha256("a b"));
}
