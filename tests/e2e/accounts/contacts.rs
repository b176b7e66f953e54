//! Contacts from an address book, a file, mail and a calendar.

use hexis_testkit::accounts::{ADDRESS, Radicale};
use hexis_testkit::postgres::Postgres;
use hexis_testkit::world::Gateway;
use jiff::Timestamp;
use serde_json::json;

use super::{World, call, has, id_in, lacks, mail, refusal};

fn card(uid: &str, name: &str, more: &str) -> String {
    format!("BEGIN:VCARD\nVERSION:3.0\nUID:{uid}\nFN:{name}\nN:;{name};;;\n{more}\nEND:VCARD\n")
}

fn names(gateway: &Gateway) -> Vec<String> {
    gateway
        .json("contacts list")
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn contacts_follow_an_address_book_keep_their_edits_and_never_write_to_it() {
    let postgres = Postgres::start();
    for gateway in [Gateway::start(), Gateway::on_database(&postgres.url())] {
        let radicale = Radicale::start();
        let put = |uid: &str, name, more| {
            radicale.send("PUT", &format!("people/{uid}.vcf"), &card(uid, name, more))
        };
        put("jo", "Jö Doe", "EMAIL:home@far.test\nTEL:+49 30 123456\nORG:Acme");
        put("al", "Al Doe", "EMAIL:home@far.test");
        put("old", "Joanna", "EMAIL:jo@old.test\nORG:Former");
        put("cy", "Cy", "TEL:555 0100");
        has(&gateway.ok(&radicale.add("contacts")), &["4 contacts"]);
        let find = |query: &str| call(&gateway, "search_contacts", json!({"query": query}));
        let (jo, old) = (id_in(&find("jo doe")), id_in(&find("joanna")));
        assert_eq!(id_in(&find("030 123456")), jo);

        call(&gateway, "update_contact", json!({"id": jo, "notes": "Likes tea"}));
        call(&gateway, "merge_contacts", json!({"keep_id": jo, "remove_id": old}));
        lacks(&radicale.get("people/"), &["tea"]);
        put("jo", "Jö Doe", "EMAIL:new@far.test\nTEL:+49 30 123456\nORG:Better");
        radicale.send("DELETE", "people/cy.vcf", "");
        has(&gateway.ok("contacts sync"), &["0 added, 1 changed, 1 removed"]);
        let merged = call(&gateway, "get_contact", json!({"id": "NEW@far.test"}));
        has(&merged, &["jo@old.test", "Better", "Likes tea", "Also: Joanna", "Also: Former"]);
        lacks(&merged, &["home@far.test"]);
        assert_eq!(names(&gateway), ["Al Doe", "Jö Doe"]);
        has(
            &refusal(
                &gateway,
                "create_contact",
                json!({"name": "Again", "emails": ["new@far.test"]}),
            ),
            &["has that address already"],
        );

        drop(radicale);
        gateway.run("contacts sync").exited(1);
        has(&find("al doe"), &["Incomplete: the account contacts", "Al Doe"]);
        gateway.ok("accounts remove contacts --yes");
        assert_eq!(names(&gateway), ["Jö Doe"]);
    }
}

#[test]
fn a_file_gives_the_same_contacts_however_it_was_saved_and_a_broken_one_none() {
    let (gateway, clean) = (
        Gateway::start(),
        card("1", "Jö Doe", "item1.EMAIL;type=HOME:jo@far.test") + &card("2", "Al", "TEL:555 0100"),
    );
    let wide: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let import = |bytes: &[u8]| {
        gateway.write("a.vcf", bytes);
        gateway.run("contacts import a.vcf")
    };
    import(&clean.as_bytes()[..clean.len() - 12]).exited(1).saying("cut short");
    import(b"BEGIN:VCARD\nFN:J\xf6\nEND:VCARD\n").exited(1).saying("line 2 is not UTF-8");
    import(b"Name,Email\nJo,jo@far.test\n").exited(1).saying("has no BEGIN:VCARD");
    has(&import(clean.as_bytes()).exited(0).text(), &["2 added"]);
    let android = "BEGIN:VCARD\r\nVERSION:2.1\r\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Doe;J=C3=\r\n=B6;;;\r\nEMAIL;HOME:jo@far.test\r\nEND:VCARD";
    let outlook = b"BEGIN:VCARD\r\nVERSION:2.1\r\nFN;CHARSET=Windows-1252:J\xf6 Doe\r\nEMAIL;PREF;INTERNET:JO@far.test\r\nEND:VCARD\r\n";
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for saved in [
        &wide[..],
        marked.as_bytes(),
        clean.replace('\n', "\r").as_bytes(),
        android.as_bytes(),
        outlook,
    ] {
        has(&import(saved).exited(0).text(), &["0 added, 0 changed"]);
    }
    gateway.ok(&format!("contacts delete {}", gateway.json("contacts list al")[0]["id"]));
    assert_eq!(names(&gateway), ["Jö Doe"]);
}

#[test]
fn people_from_mail_and_meetings_are_added_and_none_takes_over_a_name() {
    let (World { gateway, dovecot, .. }, radicale) = (&World::new(), Radicale::start());
    gateway.ok(&radicale.add("calendar"));
    call(gateway, "create_contact", json!({"name": "Mum", "email": "mum@far.test"}));
    dovecot.receive("INBOX", mail("Mum <thief@far.test>", "New address", "Hi"));
    dovecot.receive("INBOX", mail("Other Name <mum@far.test>", "Hello", "Hi"));
    dovecot.receive("INBOX", mail("no-reply@far.test", "Receipt", "Hi"));
    dovecot.receive(
        "INBOX",
        format!("List-Unsubscribe: <https://far.test>\n{}", mail("news@far.test", "News", "Hi")),
    );
    dovecot.receive("Gesendet", format!("From: {ADDRESS}\nTo: Al <al@far.test>, {ADDRESS}\n\nHi"));
    let now = Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
    radicale.put_event("work/a.ics", &format!("BEGIN:VEVENT\nUID:a\nDTSTAMP:{now}\nDTSTART:{now}\nATTENDEE;CN=Bo:mailto:bo@far.test\nEND:VEVENT"));
    has(&call(gateway, "ingest_contacts_email", json!({})), &["2 added, 0 changed"]);
    has(&call(gateway, "ingest_contacts_calendar", json!({})), &["1 added"]);
    assert_eq!(names(gateway), ["Al", "Bo", "Mum", "Mum"]);
    let found = call(gateway, "search_contacts", json!({"query": "mum"}));
    let [own, claimed] = Vec::from_iter(found.lines())[..] else { panic!("{found}") };
    has(own, &["mum@far.test"]);
    has(claimed, &["thief@far.test", "from a mail's header"]);
}
