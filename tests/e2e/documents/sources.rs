//! Where documents come from.

use hexis_testkit::site::Site;
use hexis_testkit::world::{Gateway, Machine, mesh};
use hexis_testkit::{speech, wait_until};
use serde_json::json;

use super::{best, names, search};
use crate::operators::laptop;
use crate::voice::jobs::desk_with;

pub fn make_repository(machine: &Machine, folder: &str) {
    for (name, text) in [
        ("README.md", "A tool for sundials."),
        (".gitignore", "build/\n*.log\n"),
        ("build/out.txt", "x"),
        ("run.log", "y"),
    ] {
        machine.write(&format!("{folder}/{name}"), text);
    }
    machine.shell(&format!("cd {folder}; git init -q; git add .; git -c user.name=t -c user.email=t@example.org commit -qm first"));
}

#[test]
fn a_folder_leaves_out_hidden_files_keys_links_and_what_git_ignores() {
    let gateway = Gateway::start();
    make_repository(&gateway, "in/code");
    for name in
        ["top.txt", ".env", ".ssh/config", "id_ed25519", "tls/server.pem", "deep/er/note.txt"]
    {
        gateway.write(&format!("in/{name}"), name);
    }
    gateway.write("outside.txt", "outside");
    gateway.shell(
        "ln -s ../outside.txt in/link.txt; openssl genpkey -algorithm ed25519 > in/deploy.txt",
    );
    assert_eq!(names(&gateway.json("ingest --input in --no-recursive")["documents"]), ["top.txt"]);
    let run = gateway.json("ingest --input in");
    assert_eq!(names(&run["documents"]), ["README.md", "note.txt", "top.txt"]);
    assert_eq!(
        names(&run["left_out"]),
        [
            ".env",
            ".git",
            ".gitignore",
            ".ssh",
            "build",
            "id_ed25519",
            "link.txt",
            "run.log",
            "server.pem"
        ]
    );
    assert_eq!(run["skipped"][0]["why"], "it holds a private key");
    assert_eq!(
        json!([gateway.json("ingest status")["originals"], gateway.json("desk list")]),
        json!([3, []])
    );
    assert_eq!(names(&gateway.json("ingest --input in/code/build")["documents"]), ["out.txt"]);
}

#[test]
fn stdin_a_url_and_a_repository_are_ingested() {
    let (gateway, site) = (Gateway::start(), Site::start());
    let hexis = Machine::hexis();
    gateway.shell(&format!("printf '<h1>Soup</h1>Add lovage.' | {hexis} ingest --stdin --stdin-type html --stdin-title Recipe"));
    let found = best(&gateway, "lovage");
    assert_eq!(json!([found["document"]["title"], found["place"]]), json!(["Recipe", "Soup"]));

    site.page("/tides", "<title>Tides</title><p>High water at noon.");
    let ingest = format!("ingest --url http://me:hunter2@{}/tides#top", site.host());
    gateway.run(&ingest).exited(1).saying("web.allow_private");
    assert_eq!(site.visits(), [""; 0]);
    gateway.ok(&format!("config set web.allow_private {}", site.host()));
    gateway.ok(&ingest);
    let document = &best(&gateway, "water")["document"];
    assert_eq!(json!([document["path"], document["title"]]), json!([site.url("/tides"), "Tides"]));
    gateway.run(&format!("ingest --url {}", site.url("/gone"))).exited(1).saying("404");

    make_repository(&gateway, "code");
    gateway.ok("ingest --git code");
    assert_eq!(best(&gateway, "sundial")["document"]["path"], "code/README.md");
    gateway.run("ingest --git nowhere").exited(1).saying("could not clone");
}

#[test]
fn a_node_s_share_is_ingested_by_folder_or_by_file() {
    let (gateway, node) = mesh();
    node.give_documents("papers/house", &["boiler.pdf"]);
    node.write("papers/.hidden", "x");
    node.write("papers/a.txt", "marzipan");
    node.share(&gateway, "papers", "");
    assert_eq!(
        names(&gateway.json("ingest --input desk:papers")["documents"]),
        ["a.txt", "boiler.pdf"]
    );
    assert_eq!(
        gateway.json("docs open desk:papers/house/boiler.pdf --page 1")["text"],
        "Boiler handbook\n\n"
    );
    node.write("papers/a.txt", "nougat");
    assert_eq!(gateway.json("ingest --file desk:papers/a.txt")["replaced"], 1);
    assert_eq!((search(&gateway, "marzipan").len(), search(&gateway, "nougat").len()), (0, 1));
}

#[test]
fn a_repository_in_a_share_leaves_out_what_git_ignores() {
    let (gateway, node) = mesh();
    make_repository(&node, "papers/code");
    for (name, text) in [
        ("plain.log", "outside the repository"),
        ("code/.git/info/exclude", "mine.txt"),
        ("code/mine.txt", "a"),
        ("code/src/.gitignore", "!kept.log"),
        ("code/src/kept.log", "b"),
        ("code/src/lost.log", "c"),
        ("code/src/build", "a file, where the rule is for folders"),
    ] {
        node.write(&format!("papers/{name}"), text);
    }
    node.share(&gateway, "papers", "");
    let read = |path: &str| gateway.json(&format!("ingest desk:papers{path}"))["documents"].take();
    assert_eq!(names(&read("")), ["README.md", "build", "kept.log", "plain.log"]);
    assert_eq!(names(&read("/code/src")), ["build", "kept.log"]);
    assert_eq!(names(&read("/code/build")), ["out.txt"]);
}

#[test]
fn a_laptop_ingests_its_own_files_and_replaces_none_of_another_machine() {
    let gateway = Gateway::start();
    let (laptop, shared) = (laptop(&gateway), gateway.path("todo.txt").display().to_string());
    gateway.write("todo.txt", "Sharpen the scythe.");
    gateway.ok("ingest todo.txt");
    gateway.write("todo.txt", "Descale the kettle. ".repeat(20_000));
    laptop.ok(&format!("ingest {shared}"));
    assert_eq!(laptop.json(&format!("ingest {shared}"))["unchanged"], 1);
    assert_eq!(best(&laptop, "kettle")["document"]["added_by"], "operator:laptop");
    assert_eq!(search(&laptop, "scythe").len(), 1);
}

#[test]
fn a_recording_is_kept_until_a_node_can_transcribe_it() {
    let (note, gateway) = (speech::recording("The green train leaves at noon."), Gateway::start());
    gateway
        .run(&format!("ingest {}", note.display()))
        .exited(1)
        .saying("hexis node enable audio.transcribe");
    let _desk = desk_with(&gateway, "audio.transcribe");
    gateway.ok("ingest backfill-chunks");
    assert_eq!(best(&gateway, "green train")["document"]["type"], "recording");
}

#[test]
fn a_run_goes_on_through_a_crash_of_the_gateway_and_stores_each_file_once() {
    let mut gateway = Gateway::start();
    (0..150).for_each(|number| {
        gateway.write(&format!("in/{number}.txt"), format!("note {number}\n").repeat(300))
    });
    let run = gateway.spawn("ingest --input in --json");
    wait_until("some files", || {
        (gateway.json("ingest status")["documents"].as_u64()? > 3).then_some(())
    });
    gateway.kill();
    gateway.restart();
    run.wait().exited(0);
    let status = gateway.json("ingest status");
    assert_eq!(
        json!([status["documents"], status["originals"], status["pending"]]),
        json!([150, 150, 0])
    );
    assert_eq!(gateway.json("ingest --input in")["unchanged"], 150);
}
