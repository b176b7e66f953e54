//! The pages for accounts, logins, the vault, contacts and the to-do list, and a mail's approval.

use hexis_testkit::accounts::{ADDRESS, Dovecot, Internet, Issuer, PASSWORD};
use hexis_testkit::browser::Dashboard;
use hexis_testkit::wait_until;
use hexis_testkit::world::Gateway;
use serde_json::json;

use crate::agent::by_hand;

#[test]
fn a_mailbox_is_added_and_its_mail_is_approved_as_it_will_read() {
    let internet = Internet::start();
    let (dovecot, gateway) = (Dovecot::start(&internet), Gateway::start_on(internet.machine(), ""));
    let page = Dashboard::of(&gateway);
    page.open("settings/accounts");
    page.fill("Your address", ADDRESS);
    page.fill("App password", "wrong");
    page.click("button", "Check and save");
    page.await_element(".error:has-text('Nothing was saved')");
    page.fill("App password", PASSWORD);
    page.click("button", "Check and save");
    page.see("0 mails in the inbox");

    let mail = json!({"to": "jo@far.test", "bcc": "al@far.test", "subject": "<img src=x>", "body": "Dear Jo,\n\nHi"});
    let sending = gateway.spawn(&by_hand("email_send", mail));
    page.open("inbox");
    page.see("al@far.test, jo@far.test");
    page.see("<img src=x>");
    assert_eq!(page.evaluate("[...document.querySelectorAll('pre')].some((it) => it.textContent === 'Dear Jo,\\n\\nHi')"), true);
    super::access::check(&page, "a mail's approval");
    page.click("button", "Allow for 30 days");
    sending.wait().exited(0);
    assert_eq!(dovecot.delivered().len(), 1);
    assert_eq!(
        gateway.json("approvals grants")[0]["destination"]["name"],
        json!(["al@far.test", "jo@far.test"])
    );

    page.open("settings/accounts");
    super::access::check(&page, "accounts");
    page.click("button", "Remove");
    page.ask("click", json!(["dialog button:text('Remove')"]));
    wait_until("the removal", || (gateway.json("accounts list") == json!([])).then_some(()));
}

#[test]
fn a_login_a_secret_a_contact_and_an_item_are_added() {
    let internet = Internet::start();
    let (issuer, gateway) =
        (Issuer::start(&internet, "openai-codex"), Gateway::start_on(internet.machine(), ""));
    let page = Dashboard::of(&gateway);
    page.open("settings/accounts");
    page.ask("click", json!(["summary:text('Sign in to a provider')"]));
    page.click("button", "Sign in");
    page.await_element("a[href*=code_challenge]");
    let link = page.evaluate("document.querySelector('a[href*=code_challenge]').href");
    page.fill("That address", &issuer.authorize(link.as_str().unwrap()));
    page.click("button", "Finish");
    page.see("The agent now uses");

    page.ask("click", json!(["summary:text('Store a secret')"]));
    for (label, text) in
        [("Its name", "forum"), ("Its value", "long enough"), ("Its hosts", "a.test, b.test")]
    {
        page.fill(label, text);
    }
    page.click("button", "Store");
    page.await_element("td:text('a.test, b.test')");

    gateway.write("a.vcf", "BEGIN:VCARD\nFN:<b>Jo</b>\nEMAIL:jo@far.test\nEND:VCARD\n");
    page.open("agent/contacts");
    page.pick_files("Import a vCard file", &[gateway.path("a.vcf")]);
    page.see("<b>Jo</b>");
    super::access::check(&page, "contacts");
    page.open("agent/backlog");
    page.fill("Something to do", "Buy stamps");
    page.click("button", "Add item");
    page.choose("Status of Buy stamps", "done");
    wait_until("the item", || {
        (gateway.json("backlog list --all")[0]["status"] == "done").then_some(())
    });
    super::access::check(&page, "backlog");
    page.assert_calm();
}
