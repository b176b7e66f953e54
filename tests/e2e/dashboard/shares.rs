//! Browsing a share, and moving files out of it, into it and between two nodes.

use std::fs;

use hexis_testkit::browser::Dashboard;
use hexis_testkit::world::{Gateway, Node, mesh};
use serde_json::json;

use super::chat::say;
use super::rules::large;
use crate::agent::agent_with_node;

const PAGE: &str = "<script>alert(1)</script>";

fn browse(gateway: &Gateway, share: &str) -> Dashboard {
    let page = Dashboard::of(gateway);
    page.open("nodes/desk");
    page.click("button", &format!("Browse {share}"));
    page
}

#[test]
fn odd_names_stay_text_and_a_web_page_is_saved_and_not_shown() {
    let (gateway, node) = mesh();
    node.share(&gateway, "docs", "");
    let folder = "<img src=x onerror=alert(1)> 50% & #書+";
    fs::create_dir(node.path(&format!("docs/{folder}"))).unwrap();
    node.write(&format!("docs/{folder}/page.html"), PAGE);
    node.write(&format!("docs/{folder}/two\nlines"), "both");
    let page = browse(&gateway, "docs");
    page.click("button", folder);
    assert_eq!(page.download("Download page.html", &gateway.path("saved")), "page.html");
    assert_eq!(gateway.read("saved"), PAGE);
    page.download(r"Download two\u{a}lines", &gateway.path("saved"));
    assert_eq!(gateway.read("saved"), "both");
    page.miss("Upload files");
    assert_eq!(gateway.jobs().len(), 4, "the page lists nothing by itself");

    fs::remove_file(node.path(&format!("docs/{folder}/page.html"))).unwrap();
    page.click("button", "Download page.html");
    page.await_element(".transfer .badge:text('failed')");
    page.click("button", "docs");
    page.await_element(".files:has-text('onerror')");
    page.open(&format!("activity/{}", gateway.latest_job()));
    page.see("is passed on and not kept");
    page.assert_calm();
}

#[test]
fn an_upload_of_any_size_replaces_a_file_only_when_the_user_agrees() {
    let (gateway, node) = mesh();
    node.share(&gateway, "inbox", "--write");
    let page = browse(&gateway, "inbox");
    page.see("This folder is empty");
    node.write("inbox/a note", "old");
    gateway.write("a note", "new");
    gateway.write("large", large());
    page.pick_files("Upload files", &[gateway.path("a note"), gateway.path("large")]);
    page.see("a note is already there");
    page.click("button", "Cancel");
    page.see("Stored 1 of 1 file");
    assert!(node.read("inbox/large") == large());
    assert_eq!(node.read("inbox/a note"), "old");

    page.pick_files("Upload files", &[gateway.path("a note")]);
    page.click("button", "Replace");
    page.await_element(".transfer:has-text('a note') .badge:text('succeeded')");
    assert_eq!(node.read("inbox/a note"), "new");
    page.assert_calm();
}

#[test]
fn only_the_two_uploads_of_a_signed_in_page_may_exceed_a_mebibyte() {
    let (gateway, node) = mesh();
    node.share(&gateway, "inbox", "--write");
    let page = Dashboard::of(&gateway);
    let status = |method: &str, path: &str, proof: &str| {
        page.evaluate(&format!(
            "fetch('/api{path}', {{method: '{method}', body: new Uint8Array(2 ** 20 + 1), \
             headers: {{'hexis-proof': {proof}}}}}).then(answer => answer.status)"
        ))
    };
    let (file, proof) = ("/nodes/desk/file?path=inbox/zeros", "localStorage['hexis-proof']");
    assert_eq!(status("PUT", file, "'wrong'"), 401);
    assert_eq!(status("POST", file, proof), 413);
    assert_eq!(status("PUT", "/jobs/any/input", proof), 413);
    assert!(!node.path("inbox/zeros").exists());
    assert_eq!(status("PUT", file, proof), 200);
}

#[test]
fn a_folder_is_copied_to_another_node_and_what_was_not_copied_is_named() {
    let ((gateway, desk), mut nas) = (mesh(), Node::init("nas"));
    nas.join(&gateway);
    desk.share(&gateway, "photos", "--write");
    nas.share(&gateway, "archive", "--write");
    desk.shell(
        "cd photos; mkdir 2026; echo x > cover.png; cd 2026; echo a > a; echo b > b; ln -s a link",
    );
    nas.shell("mkdir -p archive/old/2026; echo other > archive/old/2026/b");
    let page = browse(&gateway, "photos");
    page.click("button", "Copy 2026");
    page.fill("Into the folder", "old");
    assert_eq!(page.ask("violations", json!([])), json!([]));
    page.click("button", "Start the copy");
    page.await_element(".transfer:has-text('nas:archive/old'):has-text('1 problem')");
    page.await_element(".problems:has-text('b: '):has-text('Left out')");
    assert_eq!(nas.shell("cd archive/old/2026; cat *"), "a\nother\n");

    page.click("button", "Copy 2026");
    page.fill("Into the folder", "old");
    page.click("checkbox", "Replace files of the same name");
    page.click("button", "Start the copy");
    page.await_element(".transfer .badge:text('succeeded')");
    assert_eq!(nas.shell("cd archive/old/2026; cat *"), "a\nb\n");
    page.assert_calm();
}

#[test]
fn the_approval_of_an_agents_copy_shows_both_of_its_ends() {
    let (gateway, model, node) = agent_with_node();
    node.share(&gateway, "docs", "--write");
    node.write("docs/one", "text");
    model.call("node_copy", json!({"from": "desk:docs/one", "to": "desk:docs/two"})).say("Done.");
    let page = Dashboard::of(&gateway);
    page.open("chat");
    say(&page, "Copy it");
    page.await_element(".decision .exact:has-text('desk:docs/one'):has-text('desk:docs/two')");
    page.await_element(r#".decision .exact:has-text('["'):has-text('two')"#);
    page.click("button", "Allow once");
    page.see("Done.");
    assert_eq!(node.read("docs/two"), "text");
}
