//! The page of documents.

use hexis_testkit::browser::Dashboard;
use serde_json::json;

use crate::agent::agent;
use crate::documents::{WARRANTY, with_boiler};

#[test]
fn a_dropped_file_is_ingested_searched_studied_and_deleted() {
    let (gateway, model) = agent();
    gateway.give_documents(".", &["boiler.pdf", "locked.pdf"]);
    let page = Dashboard::of(&gateway);
    page.open("agent/documents");
    page.evaluate(
        "(() => { const dataTransfer = new DataTransfer();
           dataTransfer.items.add(new File(['<img src=x onerror=alert(1)> marzipan'], '<b>.txt'));
           document.querySelector('.drop').dispatchEvent(new DragEvent('drop', { bubbles: true, dataTransfer })); })()",
    );
    page.await_element("a.name:text('<b>.txt')");
    page.pick_files(
        "Drop documents here, or pick them",
        &[gateway.path("locked.pdf"), gateway.path("boiler.pdf")],
    );
    page.see("It is locked with a password");
    page.await_element("a.name:text('boiler.pdf')");

    page.fill("Search the documents", "warranty");
    page.click("button", "Search");
    page.click("link", "boiler.pdf, page 3");
    page.await_element(&format!(".cited:has-text('{WARRANTY}')"));
    page.download("Save the original", &gateway.path("saved"));
    gateway.shell("cmp saved boiler.pdf");
    model.say(r#"{"facts": [{"passage": 3, "fact": "The warranty ends in 2031"}]}"#);
    page.click("button", "Note its facts");
    page.see("This takes 1 request");
    page.ask("click", json!(["dialog button:text('Note its facts')"]));
    page.see("Noted 1 new fact");
    // That button goes with the next redraw, which moves the others.
    page.miss("Note its facts");
    page.click("button", "Delete");
    page.ask("click", json!(["dialog button:text('Delete')"]));
    page.await_element("a.name:text('<b>.txt')");
    assert_eq!(gateway.json("memory list"), json!([]));
    assert_eq!(page.ask("violations", json!([])), json!([]));
    page.assert_calm();
}

#[test]
fn a_citation_in_a_reply_opens_its_passage() {
    let (gateway, model) = agent();
    let citation = with_boiler(&gateway);
    model.say(&format!("In 2031 (boiler.pdf, page 3, {citation})."));
    let page = Dashboard::of(&gateway);
    page.open("chat");
    super::chat::say(&page, "When does the warranty end?");
    page.click("link", &citation);
    page.await_element(&format!(".cited:has-text('{WARRANTY}')"));
    assert_eq!(page.ask("violations", json!([])), json!([]));
    page.assert_calm();
}
