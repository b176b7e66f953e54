//! Listing, searching, reading and sorting mail.

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_testkit::site::Site;
use serde_json::json;

use super::{World, call, has, id_in, lacks, mail, refusal};
use crate::agent::by_hand;

fn subjects(listing: &str) -> Vec<&str> {
    listing.lines().filter_map(|line| line.split(">: \"").nth(1)?.split('"').next()).collect()
}

#[test]
fn listing_pages_from_the_latest_and_a_search_spans_the_folders_but_for_the_trash() {
    let World { gateway, dovecot, .. } = &World::new();
    assert_eq!(call(gateway, "email_list", json!({})), "There are none.");
    (1..=25).for_each(|number| {
        dovecot.receive("INBOX", mail("jo@far.test", &format!("No {number}"), "Hi"))
    });
    dovecot.receive("B&APw-ro", mail("Al <al@far.test>", "Filed", "Grüße aus Köln"));
    dovecot.receive("Papierkorb", mail("al@far.test", "Binned", "Grüße"));

    let first = call(gateway, "email_list", json!({}));
    has(&first, &["1 to 20 of 25", "offset 20"]);
    assert_eq!((subjects(&first)[0], subjects(&first).len()), ("No 25", 20));
    assert_eq!(subjects(&call(gateway, "email_list", json!({"offset": 23}))), ["No 2", "No 1"]);
    for (asked, found) in [
        (json!({"query": "grüße"}), vec!["Filed"]),
        (json!({"query": "\"aus Köln\" from:al@far"}), vec!["Filed"]),
        (json!({"query": "Grüße", "folder": "trash"}), vec!["Binned"]),
        (json!({"subject": "No 1", "limit": 2}), vec!["No 19", "No 18"]),
        (json!({"before": "2020-01-01"}), vec![]),
        (json!({"from": "x\" OR ALL \"\r\nh9 DELETE INBOX"}), vec![]),
    ] {
        assert_eq!(subjects(&call(gateway, "email_search", asked.clone())), found, "{asked}");
    }
    has(
        &call(
            gateway,
            "email_read",
            json!({"id": id_in(&call(gateway, "email_list", json!({"folder": "büro"})))}),
        ),
        &["| Grüße aus Köln"],
    );
    has(
        &refusal(gateway, "email_list", json!({"folder": "Buro"})),
        &["there is no folder", "\"Büro\""],
    );
    has(
        &refusal(gateway, "email_search", json!({"query": "newer_than:2d"})),
        &["is not known here"],
    );
    gateway
        .run(&(by_hand("email_list", json!({})) + " --context voice"))
        .exited(1)
        .saying("private");
}

#[test]
fn reading_decodes_any_charset_marks_nothing_and_loads_nothing() {
    let (world, tracker) = (World::new(), Site::start());
    let coded = |charset: &str, encoding: &str, body: &[u8]| {
        [format!("Content-Type: text/plain; charset={charset}\nContent-Transfer-Encoding: {encoding}\n\n").as_bytes(), body].concat()
    };
    let page = format!(
        "Content-Type: text/html\n\n<style>p{{}}</style><p>Hello <b>you</b><img src='{}'>",
        tracker.url("/pixel")
    );
    let nested =
        "Content-Type: message/rfc822\n\n".repeat(20_000) + "Subject: inner\n\nAt the bottom";
    let alternatives = format!(
        "Content-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/plain\n\nSee the HTML\n--b\n{page}\n--b--\n"
    );
    for (number, (rest, shown)) in [
        (coded("iso-8859-1", "quoted-printable", b"Gr=FC=DFe,=\n Jo"), "| Grüße, Jo"),
        (coded("koi8-r", "8bit", b"\xf0\xd2\xc9\xd7\xc5\xd4"), "| Привет"),
        (coded("iso-2022-jp", "7bit", b"\x1b$B$3$s$K$A$O\x1b(B"), "| こんにちは"),
        (coded("gb2312", "base64", b"xOO6ww=="), "| 你好"),
        (coded("x-unknown", "8bit", b"half \xff known \x1b[2J"), "known \\u{1b}[2J"),
        (page.clone().into(), "| Hello you"),
        (alternatives.into(), "| Hello you"),
        (
            b"Content-Type: multipart/mixed; boundary=lost\n\nNo boundary came".into(),
            "| No boundary came",
        ),
        (
            b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nIt never ends".into(),
            "| It never ends",
        ),
        (nested.into(), "message/rfc822"),
    ]
    .into_iter()
    .enumerate()
    {
        let head = format!(
            "From: =?utf-8?q?J=C3=B6?= <jo@far.test>\nSubject: =?iso-8859-1?q?N=BA=0A{number}?=\nMIME-Version: 1.0\n"
        );
        world.dovecot.receive("INBOX", [head.as_bytes(), &rest].concat());
        let id = id_in(&call(&world.gateway, "email_list", json!({"limit": 1})));
        has(
            &call(&world.gateway, "email_read", json!({"id": id})).replace("**", ""),
            &["From: \"Jö\" <jo@far.test>", "Subject: \"Nº", shown],
        );
    }
    world.dovecot.receive("INBOX", b"\xff\xfe no headers at all");
    has(&call(&world.gateway, "email_list", json!({"limit": 1})), &["from nobody"]);
    assert!(world.dovecot.stored("INBOX").iter().all(|(flags, _)| flags.is_empty()));
    assert_eq!(tracker.visits(), Vec::<String>::new());
}

#[test]
fn a_long_mail_comes_in_parts_and_an_attachment_is_read_saved_and_ingested() {
    let world = World::new();
    let (gateway, words) =
        (&world.gateway, String::from_iter((0..4000).map(|number| format!("word{number} "))));
    let (bytes, note) =
        (Vec::from_iter((0..=255).cycle().take(5000)), "The boiler's code is 4711.");
    world.dovecot.receive(
        "INBOX",
        format!(
            "From: jo@far.test\nSubject: Papers\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n{words}\n\
             --b\nContent-Type: text/plain\nContent-Disposition: attachment; filename*=utf-8''%C3%BCber.txt\n\n{note}\n\
             --b\nContent-Type: application/octet-stream; name=\"=?utf-8?b?w6QuYmlu?=\"\nContent-Transfer-Encoding: base64\n\n{}\n--b--\n",
            BASE64_STANDARD.encode(&bytes)
        ),
    );
    let (id, mut read, mut offset) = (world.id("Papers"), String::new(), Some(0));
    has(
        &call(gateway, "email_read", json!({"id": id})),
        &["Attachment 1: \"über.txt\"", "Attachment 2: \"ä.bin\""],
    );
    while let Some(at) = offset {
        let page = call(gateway, "email_read", json!({"id": id, "offset": at}));
        read.extend(page.lines().filter_map(|line| line.strip_prefix("| ")));
        offset = page
            .rsplit_once("offset ")
            .map(|(_, next)| next.trim_end_matches('.').parse::<usize>().unwrap());
    }
    assert_eq!(read.replace(' ', ""), words.replace(' ', ""));
    has(&call(gateway, "email_read", json!({"id": id, "attachment": 1})), &[note]);
    has(
        &refusal(gateway, "email_read", json!({"id": id, "attachment": 3})),
        &["has 2 attachments"],
    );

    let save = json!({"id": id, "attachment": 2, "path": "a.bin"});
    call(gateway, "email_save_attachment", save.clone());
    assert_eq!(std::fs::read(gateway.path("hexis-workspace/a.bin")).unwrap(), bytes);
    has(&refusal(gateway, "email_save_attachment", save), &["exists already"]);
    has(&call(gateway, "ingest_emails", json!({})), &["\"Papers\" is doc:"]);
    has(&gateway.ok("docs search boiler --chunks"), &["4711"]);
}

#[test]
fn mail_is_labelled_moved_and_put_in_the_trash_also_by_a_server_that_cannot_move() {
    for settings in ["", "imap_capability = IMAP4rev1 UIDPLUS\n"] {
        let world = World::with(settings);
        let (gateway, dovecot) = (&world.gateway, &world.dovecot);
        ["One", "Two", "Three"]
            .iter()
            .for_each(|it| dovecot.receive("INBOX", mail("jo@far.test", it, "Hi")));
        let [one, two, three] =
            ["One", "Two", "Three"].map(|it| world.id(&format!("subject:{it}")));

        call(gateway, "gmail_label", json!({"ids": [one], "add": ["read", "starred", "tax"]}));
        has(&call(gateway, "email_list", json!({})), &["\"One\" (starred, tax, id"]);
        assert_eq!(
            subjects(&call(gateway, "email_list", json!({"unread_only": true}))),
            ["Three", "Two"]
        );
        call(gateway, "email_label", json!({"ids": [two], "move_to": "archive"}));
        has(&dovecot.stored("Archive")[0].1, &["Subject: Two"]);

        has(
            &refusal(gateway, "email_delete", json!({"ids": [three, two]})),
            &["is no longer there"],
        );
        has(
            &refusal(gateway, "email_label", json!({"ids": [three], "add": ["\\Deleted"]})),
            &["will not do"],
        );
        has(
            &refusal(gateway, "email_label", json!({"ids": [three], "move_to": "Papierkorb"})),
            &["call email_delete"],
        );
        assert_eq!(dovecot.stored("INBOX").len(), 2);
        has(
            &call(gateway, "email_delete", json!({"ids": [three]})),
            &["Moved 1 mail to \"Papierkorb\""],
        );
        has(
            &gateway.json("tools log")[0]["arguments"]["mails"].to_string(),
            &["jo@far.test", "Three"],
        );
        let binned = id_in(&call(gateway, "email_list", json!({"folder": "trash"})));
        has(&refusal(gateway, "email_delete", json!({"ids": [binned]})), &["already"]);
        assert_eq!([dovecot.stored("INBOX").len(), dovecot.stored("Papierkorb").len()], [1, 1]);
        lacks(&gateway.ok("tools log"), &["gmail_label"]);
    }
}

#[test]
fn hidden_characters_at_the_end_of_a_page_lose_nothing() {
    let World { gateway, dovecot, .. } = &World::new();
    gateway.ok("config set tools.max_output_bytes 1000");
    for length in 640..660 {
        let body = format!("{}{}\nThe end", "\u{200b}".repeat(20), "x".repeat(length));
        dovecot.receive("INBOX", mail("jo@far.test", "Hi", &body));
        let id = id_in(&call(gateway, "email_list", json!({"limit": 1})));
        let first = call(gateway, "email_read", json!({"id": id}));
        let offset: usize =
            first.rsplit_once("offset ").unwrap().1.trim_end_matches('.').parse().unwrap();
        has(&call(gateway, "email_read", json!({"id": id, "offset": offset})), &["| The end"]);
    }
}
