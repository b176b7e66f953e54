//! Whatever is done to an export, the first entry that it touches is named.

#![allow(clippy::unwrap_used)]

use hexis_audit::{Event, Fault, Head, JobEnd, Summary, pack, stand_in, unpack, verify};
use hexis_protocol::message::Start;
use hexis_protocol::receipt::Statement;
use hexis_protocol::{Call, JobId, JobState, Keypair, Outcome, capability};
use jiff::Timestamp;
use serde_json::Value;

fn job(node: &Keypair) -> JobEnd {
    let (job, call) = (JobId::random(), capability::SPEAK.call(["é \"\u{202e}\n".into()]));
    let start = Start { job, call, rule_hash: "ab".into(), timeout_ms: 1, live: true };
    let said = Statement::begun(&start, vec!["say".into()]).ended(&Outcome::exited(3), u64::MAX);
    JobEnd {
        job_id: job,
        node_id: node.public().fingerprint(),
        node: "desk".parse().unwrap(),
        call: start.call,
        state: JobState::Failed,
        exit_code: Some(3),
        reason: None,
        receipt: Some(said.sign(node)),
    }
}

fn export(key: &Keypair, jobs: Vec<JobEnd>) -> Vec<String> {
    let events = jobs.into_iter().map(|job| Event::Job(Box::new(job))).chain([Event::End]);
    let extend = |head: &mut Head, event| {
        let written;
        (written, *head) = head.extend(event, None, Timestamp::UNIX_EPOCH, key);
        Some(written.whole().to_string())
    };
    events.scan(Head::default(), extend).collect()
}

fn three(key: &Keypair) -> Vec<String> {
    export(key, (0..3).map(|_| job(&Keypair::generate())).collect())
}

fn check(lines: &[String]) -> Result<Summary, Fault> {
    verify(lines.join("\n").as_bytes(), 1, Vec::new())
}

#[test]
fn a_sound_export_passes_however_it_was_saved() {
    let lines = three(&Keypair::generate());
    let summary = check(&lines).unwrap();
    assert_eq!((summary.entries, summary.receipts, summary.head.seq), (3, 3, 3));
    let pretty = |line: &String| format!("{:#}", serde_json::from_str::<Value>(line).unwrap());
    let saved = lines.iter().map(pretty).collect::<Vec<_>>().join("\r\n\r\n");
    let saved = format!("\u{feff}{}\r\n", saved.replace('é', "\\u00e9"));
    assert_eq!(verify(saved.as_bytes(), 1, Vec::new()).unwrap(), summary);
}

#[test]
fn any_changed_character_names_its_entry() {
    let lines = three(&Keypair::generate());
    for (position, old) in lines[1].char_indices() {
        let mut changed = lines.clone();
        let new = if old == '1' { "2" } else { "1" };
        changed[1].replace_range(position..position + old.len_utf8(), new);
        assert_eq!(check(&changed).unwrap_err().entry(), Some(2), "{}", changed[1]);
    }
}

#[test]
fn a_removed_moved_or_added_entry_is_named() {
    let lines = three(&Keypair::generate());
    for index in 0..lines.len() {
        let mut without = lines.clone();
        without.remove(index);
        assert_eq!(check(&without).unwrap_err().entry(), Some(index as u64 + 1));
    }
    let order = |order: &[usize]| {
        check(&order.iter().map(|&index| lines[index].clone()).collect::<Vec<_>>()).unwrap_err()
    };
    assert!(matches!(order(&[0, 2, 1, 3]), Fault::Removed { first: 2, next: 3 }));
    assert!(matches!(order(&[0, 1, 2, 3, 2]), Fault::Added(4)));
    assert!(matches!(order(&[]), Fault::Cut(1)));
}

#[test]
fn what_follows_a_gap_can_be_checked_alone() {
    let mut lines = three(&Keypair::generate());
    lines.remove(1);
    assert_eq!(verify(lines.join("\n").as_bytes(), 3, Vec::new()).unwrap().entries, 1);
}

#[test]
fn a_chain_that_was_made_anew_needs_the_gateways_key() {
    let (key, forger) = (Keypair::generate(), Keypair::generate());
    let trusted = vec![key.public().fingerprint()];
    let forged = verify(three(&forger).join("\n").as_bytes(), 1, trusted);
    assert!(matches!(forged, Err(Fault::Foreign { seq: 1, .. })));

    let mut spliced = three(&key);
    spliced[0] = three(&key).remove(0);
    assert!(matches!(check(&spliced), Err(Fault::Replaced(1))));
}

#[test]
fn not_even_the_gateways_key_can_change_what_a_node_signed() {
    let (gateway, node) = (Keypair::generate(), Keypair::generate());
    let lies: [fn(&mut JobEnd); 5] = [
        |job| (job.state, job.exit_code) = (JobState::Succeeded, Some(0)),
        |job| job.job_id = JobId::random(),
        |job| job.call.command.push('x'),
        |job| job.node_id = Keypair::generate().public().fingerprint(),
        |job| job.receipt.as_mut().unwrap().statement.argv.clear(),
    ];
    for lie in lies {
        let mut told = job(&node);
        lie(&mut told);
        let lines = export(&gateway, vec![job(&node), told]);
        assert!(matches!(check(&lines), Err(Fault::FalseReceipt(2))));
    }
}

fn parsed(line: &str) -> Value {
    serde_json::from_str(line).unwrap()
}

#[test]
fn words_can_be_deleted_whole_and_never_in_part() {
    let mut lines = three(&Keypair::generate());
    let head = check(&lines).unwrap().head;
    let mut entry = parsed(&lines[1]);
    for field in ["receipt", "salt", "reason", "args"] {
        entry.as_object_mut().unwrap().remove(field).unwrap();
        lines[1] = entry.to_string();
        assert_eq!(check(&lines).is_ok(), field == "args", "{field}");
    }
    let summary = check(&lines).unwrap();
    assert_eq!((summary.deleted, summary.receipts, summary.head), (1, 2, head));
    assert!(!lines[1].contains('é'));
}

#[test]
fn only_the_gateway_can_put_another_entry_in_the_place_of_a_sound_one() {
    let (key, node) = (Keypair::generate(), Keypair::generate());
    let plain = || JobEnd { call: Call { args: vec![], ..job(&node).call }, ..job(&node) };
    let lines = export(&key, vec![plain(), plain(), job(&node), plain()]);
    let erased = |line: &str, key| {
        stand_in(parsed(line), |stands_for| Event::Erased { stands_for }, None, key)
    };
    let with_erased = |index: usize, key| {
        let mut lines = lines.clone();
        lines[index] = erased(&lines[index], key).unwrap().to_string();
        check(&lines)
    };
    assert_eq!(with_erased(1, &key).unwrap().deleted, 1);
    assert!(matches!(with_erased(1, &node), Err(Fault::Foreign { seq: 2, .. })));
    assert!(matches!(with_erased(3, &key), Err(Fault::Changed(4))));
    assert!(erased(&lines[1].replace("desk", "task"), &key).is_none());
}

#[test]
fn packing_loses_nothing_and_takes_no_other_spelling() {
    let odd = format!(
        r#"["{}","ABCDEF01-0000-0000-0000-000000000000","é\u0001"]"#,
        "a1".repeat(333) + "b"
    );
    for line in three(&Keypair::generate()).into_iter().chain([odd]) {
        assert_eq!(unpack(&pack(&line)).as_ref(), Some(&line));
        assert_eq!(unpack(line.as_bytes()), None);
    }
    for cut in [&[0][..], &[0, 9, 1], &[1, 2], &[0xff]] {
        assert_eq!(unpack(cut), None);
    }
}
