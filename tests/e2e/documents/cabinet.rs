//! Opening, replacing and deleting documents, and the desk.

use hexis_testkit::postgres::Postgres;
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine};
use serde_json::json;

use super::{WARRANTY, best, names, on_both_databases, search, with_boiler};
use crate::deletion::holders;

#[test]
fn a_document_opens_by_any_of_its_names_and_a_passage_is_an_exact_piece_of_it() {
    on_both_databases(|gateway| {
        let citation = with_boiler(&gateway);
        let about = gateway.json("docs info house/boiler.pdf");
        for name in [
            "./house/boiler.pdf",
            "boiler.pdf",
            &about["id"].as_str().unwrap()[..8],
            about["sha256"].as_str().unwrap(),
        ] {
            assert_eq!(gateway.ok(&format!("docs open {name} --page 3")), WARRANTY);
        }
        assert_eq!(gateway.ok(&format!("docs open '{citation}'")), WARRANTY);
        gateway.run("docs open boiler.pdf --page 4").exited(1).saying("has only 3 pages");
        gateway.run("docs open boiler.pdf --page 3-1").exited(2).saying("12-14");
        gateway.run("docs open 100%").exited(1).saying("there is no document");

        let text: String =
            (0..400).map(|number| format!("Zeile {number} über \u{1b}[2J猫.\n")).collect();
        gateway.write("long.txt", &text);
        gateway.ok("ingest long.txt");
        let first = gateway.run("docs open long.txt").saying("--offset 4000").text();
        assert_eq!(
            first + &gateway.run("docs open long.txt --offset 4000 --chars 99999").text(),
            text
        );
        let found = best(&gateway, "zeile 333");
        let (offset, piece) =
            (found["offset"].as_u64().unwrap() as usize, found["text"].as_str().unwrap());
        assert!(
            piece.contains("Zeile 333")
                && text.chars().skip(offset).collect::<String>().starts_with(piece)
        );
        assert!(!gateway.ok("docs search zeile --chunks").contains('\u{1b}'));
        assert_eq!(gateway.json("docs search zeile").as_array().unwrap().len(), 1);
        assert_eq!(gateway.json("docs search zeile --type pdf"), json!([]));
        gateway.run("docs open long.txt --page 1").exited(1).saying("has no pages");
    });
}

#[test]
fn a_passage_is_found_by_its_meaning_once_the_model_is_there() {
    let gateway = Gateway::start();
    with_boiler(&gateway);
    gateway
        .run("docs search how long is the guarantee valid")
        .exited(0)
        .saying("hexis memory pull")
        .saying("No passage");
    gateway.give_model();
    assert_eq!(best(&gateway, "how long is the guarantee valid")["place"], "page 3");
}

#[test]
fn the_same_content_is_stored_once_and_a_changed_file_replaces_its_old_passages() {
    on_both_databases(|gateway| {
        let ingest = |name: &str, text: &str| {
            gateway.write(name, text);
            gateway.json(&format!("ingest {name}"))
        };
        let found = || ["apples", "pears"].map(|word| search(&gateway, word).len());
        let first = ingest("a.txt", "apples")["documents"][0]["id"].clone();
        assert_eq!(ingest("copy.txt", "apples")["unchanged"], 1);
        assert_eq!(ingest("a.txt", "pears")["replaced"], 1);
        assert_eq!(
            (found(), names(&gateway.json("docs list"))),
            ([1, 1], vec!["a.txt", "copy.txt"])
        );
        ingest("copy.txt", "pears");
        assert_eq!(
            (found(), gateway.ok(&format!("docs open {first}"))),
            ([0, 1], "apples".to_owned())
        );

        gateway.write("a.txt", "%PDF-1.7");
        gateway.run("ingest a.txt").exited(1).saying("Searches still find its earlier version");
        assert_eq!(gateway.ok("docs open a.txt"), "pears");
        ingest("a.txt", "apples");
        ingest("copy.txt", "apples");
        assert_eq!((found(), &gateway.json("docs list")[0]["id"]), ([1, 0], &first));

        gateway.run("docs delete a.txt").exited(1).saying("--yes");
        assert!(gateway.ok("docs delete a.txt --yes").contains("2 earlier versions"));
        assert_eq!(
            (holders(&gateway, "apples"), holders(&gateway, "pears")),
            (String::new(), String::new())
        );
    });
}

#[test]
fn a_file_that_is_emptied_renamed_or_gone_is_not_cited_as_if_it_were_current() {
    on_both_databases(|gateway| {
        for (name, text) in [("Übersicht.txt", "apples"), ("b.txt", "plums"), ("c.txt", "figs")] {
            gateway.write(&format!("in/{name}"), text);
        }
        gateway.ok("ingest in");
        gateway.shell(
            "cd in; mv Übersicht.txt old.txt; echo pears > Übersicht.txt; : > b.txt; rm c.txt",
        );
        gateway.ok("ingest in/Übersicht.txt");
        gateway.run("ingest in").exited(0).saying("c.txt: the file is gone");
        assert_eq!(gateway.json("docs search apples --path OLD")[0]["text"], "apples");
        assert_eq!(gateway.json("docs search pears --path Übersicht")[0]["text"], "pears\n");
        assert_eq!(
            (gateway.ok("docs open Übersicht.txt"), search(&gateway, "plums").len()),
            ("pears".into(), 0)
        );
    });
}

#[test]
fn the_desk_holds_what_is_loaded_and_keeps_what_is_pinned() {
    on_both_databases(|gateway| {
        with_boiler(&gateway);
        gateway.write("note.txt", "Ask about the warranty.");
        gateway.ok("ingest --file note.txt");
        let item = gateway.json("docs load boiler.pdf --pages 1-2 --reason service --pin")["id"]
            .to_string();
        assert_eq!(names(&gateway.json("desk list")), ["boiler.pdf", "note.txt"]);
        assert_eq!(gateway.json("desk list --pinned")[0]["part"], "pages 1-2");
        assert_eq!(
            gateway.ok(&format!("desk open {item} --offset 17")),
            "Bleed the radiators every autumn."
        );
        let found = gateway.json("desk search warranty");
        assert_eq!(json!([found[0]["document"]["title"], found[1]]), json!(["note.txt", null]));

        gateway.run("desk clear").exited(2);
        assert!(gateway.ok("desk clear --all").contains("Left 1 pinned item"));
        gateway.ok(&format!("desk unpin {item}"));
        gateway.ok("desk clear --doc boiler.pdf");
        assert_eq!((gateway.json("desk list"), search(&gateway, "warranty").len()), (json!([]), 2));
    });
}

#[test]
fn an_item_that_is_not_pinned_leaves_the_desk_after_thirty_idle_days() {
    let gateway = Gateway::start_on(Machine::with_movable_clock(), "");
    with_boiler(&gateway);
    gateway.ok("docs load boiler.pdf --pages 1");
    gateway.ok("docs load boiler.pdf --pages 2 --pin");
    for (offset, left) in [("+29d", 2), ("+31d", 1)] {
        gateway.move_clock(offset);
        wait_until("the clock", || {
            (gateway.json("desk list").as_array()?.len() == left).then_some(())
        });
    }
}

#[test]
fn a_backup_brings_the_documents_into_the_other_database() {
    let (gateway, postgres, other) = (Gateway::start(), Postgres::start(), Machine::fresh());
    let citation = with_boiler(&gateway);
    gateway.ok("docs load boiler.pdf --pin");
    gateway.ok("backup copy");
    let original = std::fs::read(gateway.path("house/boiler.pdf")).unwrap();
    other.ok(&format!(
        "restore {} --yes --database {}",
        gateway.path("copy").display(),
        postgres.url()
    ));
    drop(gateway);
    let other = Gateway::start_on(other, "");
    other.write("new.txt", "marzipan");
    other.ok("ingest new.txt");
    assert_eq!(
        json!([best(&other, "warranty")["citation"], best(&other, "marzipan")["text"]]),
        json!([citation, "marzipan"])
    );
    assert_eq!(other.run("docs open boiler.pdf --original").stdout, original);
    assert_eq!(names(&other.json("desk list --pinned")), ["boiler.pdf"]);
}
