//! The page for channels.

use hexis_testkit::browser::Dashboard;
use hexis_testkit::chat::{Kind, Service, Written};
use hexis_testkit::wait_until;
use serde_json::json;

use crate::agent::agent;

#[test]
fn a_channel_is_set_up_a_sender_let_in_and_both_are_removed() {
    let ((gateway, model), telegram) = (agent(), Service::start(Kind::Telegram));
    let page = Dashboard::of(&gateway);
    page.open("settings/channels");
    page.fill("The bot's token", "1:wrong-token");
    page.fill("Another server's address (optional)", &telegram.url());
    page.click("button", "Check and save");
    page.await_element(".error:has-text('Nothing was saved')");
    page.fill("The bot's token", Service::TOKEN);
    page.click("button", "Check and save");
    page.see("Write to @hexis_bot");
    page.await_element(".badge:text('connected')");

    telegram.write(Written { name: "<img src=x>".to_owned(), ..Written::from(1, "Hello") });
    page.see("<img src=x>");
    page.click("button", "That is me");
    page.await_element(".badge:text('approver')");
    model.say("Good day.");
    telegram.write(Written::from(1, "Hello"));
    assert_eq!(telegram.await_sent(2)[1].text, "Good day.");

    page.click("switch", "Notify on Telegram");
    let notified = || gateway.json("channels status")[0]["notifies"] == true;
    wait_until("the setting", || notified().then_some(()));
    // A button that moves takes no click, so the page must have drawn each change before the next.
    page.await_element("[role=switch][aria-checked=true]");
    for (button, command, drawn) in [
        ("Revoke", "channels senders list", "0 senders"),
        ("Remove", "channels status", "Talk with the agent from your phone"),
    ] {
        page.click("button", button);
        page.ask("click", json!([format!("dialog button:text('{button}')")]));
        wait_until(button, || (gateway.json(command) == json!([])).then_some(()));
        page.see(drawn);
    }
}
