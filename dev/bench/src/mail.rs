//! Listing and searching a mailbox of 50,000, beside the same commands sent straight to its server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_testkit::accounts::{ADDRESS, Dovecot, Internet, PASSWORD};
use hexis_testkit::world::{Api, Gateway};
use serde_json::json;

use crate::figure::{Figure, median, settle, side_by_side};

const MAILS: usize = 50_000;
const HEADERS: &str = "(UID FLAGS INTERNALDATE BODY.PEEK[HEADER.FIELDS (FROM TO SUBJECT)])";

pub fn measure() -> Vec<Figure> {
    let (dovecot, gateway) = (Dovecot::start(&Internet::start()), Gateway::start());
    for number in 0..MAILS {
        let head =
            format!("From: p{}@far.test\nTo: {ADDRESS}\nSubject: Matter {number}", number % 500);
        dovecot.receive(
            "INBOX",
            format!("{head}\n\n{}topic{}.\n", "Some ordinary words.\n".repeat(40), number % 1000),
        );
    }
    // The server's first look builds its index.
    ask(&dovecot, Some("FROM p7@"));
    gateway.ok(&dovecot.add_directly());
    settle();
    let (api, before) = (Api::of(&gateway), gateway.process.memory("VmRSS"));
    let mut figures = Vec::new();
    for (what, rounds, tool, arguments, search) in [
        ("The latest 20", 101, "email_list", json!({}), None),
        ("A search by sender", 21, "email_search", json!({"from": "p7@"}), Some("FROM p7@")),
        (
            "A search of the texts",
            5,
            "email_search",
            json!({"query": "topic77."}),
            Some("TEXT topic77."),
        ),
        (
            "A search that every mail matches",
            21,
            "email_search",
            json!({"unread_only": true}),
            Some("UNSEEN"),
        ),
    ] {
        let mut ours = || {
            let said =
                api.post_for_text(&format!("/tools/{tool}/call"), &json!({"arguments": arguments}));
            assert_eq!(said.matches("Matter").count(), 20, "{said}");
        };
        let [ours, own] = side_by_side(rounds, [&mut ours, &mut || ask(&dovecot, search)]);
        figures.extend([
            Figure::ms(format!("{what}, median"), median(&ours)),
            Figure::ratio("  of the server's own answer", median(&ours), median(&own)).at_most(2.0),
        ]);
    }
    let open = gateway
        .shell(&format!("ss --no-header --tcp state established dst {} | wc -l", dovecot.at(143)));
    figures.extend([
        Figure::mib(
            "What the gateway grew by, at its peak",
            gateway.process.memory("VmHWM") - before,
        )
        .at_most(20.0),
        Figure::new("Connections that are open afterwards", open.trim().parse().unwrap(), "")
            .at_most(0.0),
    ]);
    figures
}

/// The least that gets the same 20 mails on a new connection, in the inbox alone.
fn ask(dovecot: &Dovecot, search: Option<&str>) {
    let stream = TcpStream::connect(dovecot.at(143)).unwrap();
    stream.set_nodelay(true).unwrap();
    let mut lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let mut run = |command: String| {
        (&stream).write_all(format!("a {command}\r\n").as_bytes()).unwrap();
        Vec::from_iter(lines.by_ref().take_while(|line| !line.starts_with("a ")))
    };
    run(format!(
        "AUTHENTICATE PLAIN {}",
        BASE64_STANDARD.encode(format!("\0{ADDRESS}\0{PASSWORD}"))
    ));
    run("EXAMINE INBOX".to_owned());
    let which = match search {
        Some(search) => {
            let found = run(format!("UID SEARCH {search}"))
                .into_iter()
                .find(|it| it.starts_with("* SEARCH"));
            format!("UID FETCH {}", Vec::from_iter(found.unwrap().rsplit(' ').take(20)).join(","))
        }
        None => format!("FETCH {}:*", MAILS - 19),
    };
    assert_eq!(
        run(format!("{which} {HEADERS}")).iter().filter(|it| it.contains("Matter")).count(),
        20
    );
}
