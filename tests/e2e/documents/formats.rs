//! Each kind of file, and what is wrong with some.

use hexis_testkit::world::{Gateway, Machine};
use serde_json::{Value, json};

use super::{WARRANTY, best, names};

#[test]
fn each_format_gives_its_words_with_their_place() {
    let gateway = Gateway::start();
    let samples = [
        "boiler.pdf",
        "lease.docx",
        "talk.pptx",
        "bills.xlsx",
        "cellar.xls",
        "garden.odt",
        "voyage.epub",
        "post.mbox",
    ];
    gateway.give_documents("all", &samples);
    let notebook = json!({"cells": [{"source": "x"}, {"source": ["print(1)"], "outputs": [{"text": ["Perihelion\n"]}]}]});
    for (name, text) in [
        (
            "note.rtf",
            r"{\rtf1\ansi{\fonttbl{\f1\fcharset204 Arial;}}{\*\x hidden}Caf\'e9 \u8364?5 {\f1\'e4\'ee\'ec}\par}",
        ),
        (
            "page.html",
            "<nav>Menu</nav><h1>Trips</h1><h2>Alps</h2><ol start=4><li>Crampons &amp; rope</ol>",
        ),
        ("notes.md", "# Bike\n\n```\n# not a heading\n```\n## Chain\nOil the derailleur.\n"),
        ("main.rs", "fn fibonacci() {}\n"),
        ("list.csv", "My list\n\nname;price\nSaffron;\"1,50\"\n"),
        ("data.json", r#"{"bird": "nuthatch"}"#),
        ("data.yaml", "tree: hornbeam\n"),
        ("data.xml", "<?xml version='1.0'?><fish>grayling</fish>"),
        (
            "news.xml",
            "<rss><channel><title>News</title><item><title>Flood</title><description>&lt;b>Sandbags&lt;/b> are out</description></item></channel></rss>",
        ),
        ("work.ipynb", &notebook.to_string()),
    ] {
        gateway.write(&format!("all/{name}"), text);
    }
    let run = gateway.json("ingest --input all");
    assert_eq!(json!([run["read"], run["warnings"], run["skipped"]]), json!([18, [], []]));
    for (words, kind, place, text) in [
        ("exchanger", "pdf", "page 3", WARRANTY),
        (
            "tortoise",
            "docx",
            "Lease > Pets",
            "1. No reptiles.\n\n2. One tortoise is excepted.\n\nDeposit | 1800",
        ),
        ("medlars", "pptx", "slide 2", "Harvest of quinces"),
        ("electricity", "xlsx", "sheet Bills, rows 1-1048576", "Electricity | 2030-02-01 | 0.3\n"),
        ("tariff", "xlsx", "sheet Bills", "Comment on C4 by Landlord: Ask about the tariff"),
        ("cordial", "xls", "sheet Cellar, row 5", "Elderflower cordial"),
        ("wisteria", "odt", "Garden", "Prune the wisteria twice."),
        ("albatross", "epub", "Landfall", "An albatross."),
        ("schornsteinfeger", "mail", "message 2, Grüße", "kommt früh"),
        ("дом", "rtf", "", "Café €5 дом\n"),
        ("crampons", "html", "Trips > Alps", "4. Crampons & rope"),
        ("derailleur", "markdown", "Bike > Chain, line 6", "Oil the derailleur."),
        ("fibonacci", "code", "line 1", "fn fibonacci() {}"),
        ("saffron", "csv", "rows 1-4", "Saffron;\"1,50\""),
        ("nuthatch", "json", "line 1", "nuthatch"),
        ("hornbeam", "yaml", "line 1", "hornbeam"),
        ("grayling", "xml", "line 1", "grayling"),
        ("sandbags", "feed", "Flood", "Sandbags are out"),
        ("perihelion", "notebook", "cell 2", "print(1)"),
    ] {
        let found = best(&gateway, words);
        assert_eq!(
            json!([found["document"]["type"], found["place"]]),
            json!([kind, place]),
            "{words}"
        );
        assert!(found["text"].as_str().unwrap().contains(text), "{found}");
    }
    assert_eq!(best(&gateway, "electricity")["locator"]["columns"], "Item | Due | Amount");
    assert_eq!(best(&gateway, "saffron")["locator"]["columns"], "name;price");

    gateway.give_documents(".", &["letter.eml"]);
    gateway.ok("ingest --file letter.eml");
    assert_eq!(
        gateway.json("docs search exchanger --type mail")[0]["place"],
        "attachment boiler.pdf page 3"
    );
}

#[test]
fn numbers_and_answers_keep_their_meaning() {
    let gateway = Gateway::start();
    gateway
        .give_documents("in", &["form.pdf", "marks.docx", "rates.xlsx", "rates.xls", "rates.ods"]);
    gateway.write("in/a.html", "<p>10<sup>6</sup> was <del>40</del>35");
    gateway.write("in/a.csv", "sep=;\nname;note\nA;\"one\ntwo\"\nB;x\n");
    gateway.write(
        "in/a.atom",
        "<feed><entry><title>T</title><content>a&lt;b, Vec&lt;u8></content></entry></feed>",
    );
    gateway.ok("ingest in");
    for (name, text) in [
        ("form.pdf", "Labour 120.00\nParts 35.50\nSmoker: ☐\nDiabetic: ☒"),
        ("marks.docx", "500^1 for ~~40~~35"),
        (
            "rates.xlsx",
            "Sheet\n7.5% | 1234.5 $ | 99.9 € | 02134 | 4111111111111111 | 50% | 2030-02-01",
        ),
        (
            "rates.xls",
            "Sheet\n7.5% | 1234.5 $ | 99.9 € | 02134 | 4111111111111111 | 50% | 2030-02-01",
        ),
        ("rates.ods", "Sheet\n7.5% | 1234.5 USD | 99.9 € | 02134 | x | x | 50% | 2030-02-01"),
        ("a.html", "10^6 was ~~40~~35"),
        ("a.atom", "T\na<b, Vec<u8>"),
    ] {
        assert_eq!(gateway.ok(&format!("docs open {name}")).replace("\n\n", "\n"), text);
    }
    assert_eq!(gateway.json("docs open a.csv")["places"][0]["place"], "rows 1-3");
}

#[test]
fn a_cell_stays_in_its_column_beside_merged_and_empty_ones() {
    let gateway = Gateway::start();
    gateway.give_documents("in", &["merged.docx", "merged.odt", "merged.pptx"]);
    gateway.write(
        "in/merged.html",
        "<table><thead><tr><th colspan=2 rowspan=9>Kind<th>Price<tbody>\
         <tr><td rowspan=2>Fruit<td><p>Fig</p><td><p>3</p></tr><tr><td></td><td>4</table>",
    );
    gateway.write("in/layout.html", "<table><tr><td><h1>Orchard</h1><td>Quinces</table>");
    gateway.ok("ingest in");
    assert_eq!(best(&gateway, "quinces")["place"], "Orchard");
    for kind in ["docx", "html", "odt", "pptx"] {
        let read = gateway.json(&format!("docs open merged.{kind}"));
        let lines = read["text"].as_str().unwrap().lines().filter(|line| !line.is_empty());
        let rows: Vec<Vec<_>> =
            lines.map(|line| line.split('|').map(str::trim).collect()).collect();
        assert_eq!(rows, [["Kind", "", "Price"], ["Fruit", "Fig", "3"], ["", "", "4"]], "{kind}");
    }
}

#[test]
fn a_formula_with_no_stored_result_is_shown_with_a_warning() {
    let gateway = Gateway::start();
    for (name, formula) in [
        ("sums.xlsx", "=A1*3"),
        ("zeros.xlsx", "=A1*3"),
        ("sums.xls", "=A1*3"),
        ("sums.ods", "=[.A1]*3"),
    ] {
        gateway.give_documents(".", &[name]);
        gateway.run(&format!("ingest {name}")).exited(0).saying("formulas with no stored result");
        let read = gateway.json(&format!("docs open {name}"));
        assert_eq!(read["text"], format!("Sheet\n2 | {formula}\n"));
    }
}

#[test]
fn a_short_scan_is_read_whichever_way_is_up_and_an_illegible_one_is_left_out() {
    let gateway = Gateway::start();
    let turned = ["upside-down.pdf", "upside-down.jpg", "sideways.png"];
    gateway.give_documents("in", &turned);
    gateway.give_documents("in", &["mirrored.pdf"]);
    gateway
        .run("ingest in")
        .exited(0)
        .saying("on page 2, there is only a picture, and no word is legible");
    for name in turned {
        assert_eq!(
            gateway.json(&format!("docs open {name}"))["text"],
            "Paid 120.50 on 3 May\n\n",
            "{name}"
        );
    }
    assert_eq!(gateway.json("docs open mirrored.pdf")["text"], "A covering letter.\n\n");
}

#[test]
fn a_text_reads_the_same_however_it_was_saved() {
    let (gateway, text) =
        (Gateway::start(), "# Café\n\nLa crème brûlée était déjà prête à être servie.\n");
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let saved = [
        windows.clone().into(),
        wide(&windows),
        text.chars().map(|it| it as u8).collect(),
        text.replace('\n', "\r").into(),
    ];
    for (number, bytes) in saved.iter().enumerate() {
        gateway.write(&format!("{number}.MD"), bytes);
        gateway.ok(&format!("ingest {number}.MD"));
        let read = gateway.json(&format!("docs open {number}.MD"));
        assert_eq!(
            json!([read["text"], read["places"][0]["place"]]),
            json!([text, "Café, line 1"]),
            "{number}"
        );
        assert_eq!(gateway.run(&format!("docs open {number}.MD --original")).stdout, *bytes);
    }
}

#[test]
fn a_bad_file_is_named_with_its_cause_and_the_rest_of_the_run_goes_on() {
    let gateway = Gateway::start();
    gateway.give_documents(
        "in",
        &["boiler.pdf", "lease.docx", "locked.pdf", "locked.docx", "endless.docx", "endless.xlsx"],
    );
    gateway.shell("cd in; head -c 2000 lease.docx > cut.docx; mv lease.docx lease.pdf; : > empty.txt; echo %PDF-1.7 > broken.pdf");
    gateway.shell("cd in; cp /bin/true program; echo hello > words.docx; truncate -s 101M huge.pdf; echo ' ' > blank.txt");
    let ended = gateway
        .run("ingest --input in --json")
        .exited(1)
        .saying("in/locked.pdf: it is locked with a password");
    let run: Value = serde_json::from_slice(&ended.stdout).unwrap();
    for (list, name, cause) in [
        ("failed", "locked.docx", "locked with a password"),
        ("failed", "broken.pdf", "it is damaged"),
        ("failed", "cut.docx", "it is damaged"),
        ("failed", "endless.docx", "it unpacks to more than 256 MiB"),
        ("failed", "endless.xlsx", "it unpacks to more than 256 MiB"),
        ("skipped", "empty.txt", "it is empty"),
        ("skipped", "program", "which Hexis does not read"),
        ("skipped", "huge.pdf", "larger than 100 MiB"),
        ("warnings", "lease.pdf", "it is named .pdf, and was read as docx"),
        ("warnings", "words.docx", "it is named .docx, and was read as text"),
        ("warnings", "blank.txt", "it has no text"),
    ] {
        let is_it = |it: &&Value| it["path"].as_str().unwrap().ends_with(name);
        let remark = run[list]
            .as_array()
            .unwrap()
            .iter()
            .find(is_it)
            .unwrap_or_else(|| panic!("{name}: {run}"));
        assert!(remark["why"].as_str().unwrap().contains(cause), "{remark}");
    }
    assert_eq!(best(&gateway, "tortoise")["document"]["type"], "docx");
    let unread = gateway.json("ingest status --pending");
    assert_eq!(
        names(&unread["recent"]),
        ["broken.pdf", "cut.docx", "endless.docx", "endless.xlsx", "locked.docx", "locked.pdf"]
    );
    assert_eq!(
        gateway.run("docs open locked.pdf --original").stdout,
        std::fs::read(gateway.path("in/locked.pdf")).unwrap()
    );
    gateway.run("docs open locked.pdf").exited(1).saying("could not be read: it is locked");
    assert!(gateway.run("doctor").text().contains("6 stored files could not be read"));
    gateway.run("ingest --file in/empty.txt").exited(1).saying("it is empty");
    gateway.run("ingest --file in/huge.pdf").exited(1).saying("larger than 100 MiB");
}

#[test]
fn scans_are_read_by_tesseract_and_wait_for_it_where_it_is_missing() {
    let machine = Machine::with_mounts("mount --bind /dev/null /usr/bin/tesseract");
    let gateway = Gateway::start_on(machine, "");
    gateway.give_documents("in", &["scan.pdf", "mixed.pdf", "receipt.png"]);
    let ended = gateway
        .run("ingest --input in")
        .exited(1)
        .saying("scan.pdf: its pages are pictures, and Tesseract is not installed");
    ended
        .saying("mixed.pdf: on page 2, there is only a picture")
        .saying("receipt.png: it is a picture");
    gateway.ok("backup copy");

    let other = Machine::fresh();
    other.ok(&format!("restore {} --yes", gateway.path("copy").display()));
    drop(gateway);
    let other = Gateway::start_on(other, "");
    other
        .run("ingest backfill-chunks")
        .exited(0)
        .saying("scan.pdf: on page 1, the words were recognised");
    other.give_documents("in", &["mixed.pdf"]);
    other.ok("ingest in/mixed.pdf");
    for (name, place) in [("scan.pdf", "page 1"), ("mixed.pdf", "page 2"), ("receipt.png", "")] {
        let found = &other.json(&format!("docs search chimney --path {name}"))[0];
        assert!(
            found["text"].as_str().unwrap().contains("The chimney was swept in October."),
            "{found}"
        );
        assert_eq!(
            json!([found["place"], found["document"]["warnings"][0]["code"]]),
            json!([place, "ocr_used"])
        );
    }
}

#[test]
fn a_binary_workbook_is_refused_since_its_numbers_would_be_misread() {
    let gateway = Gateway::start();
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument";
    gateway.shell("mkdir _rels xl; echo > xl/workbook.bin");
    let relationship = format!(r#"<Relationship Id="a" Type="{kind}" Target="xl/workbook.bin"/>"#);
    gateway.write("_rels/.rels", format!("<Relationships>{relationship}</Relationships>"));
    gateway.shell("python3 -m zipfile -c book.xlsb _rels xl");
    gateway.run("ingest --file book.xlsb").exited(1).saying("Save it as XLSX");
}
