//! The dashboard behind a real nginx with HTTPS: a QR code, sessions, installing, and being offline.

use std::net::{TcpListener, TcpStream};

use hexis_testkit::browser::{Browser, Dashboard};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Process};
use rustix::process::Signal;
use serde_json::json;

use super::chat::say;
use super::work::stall_after;
use crate::agent::agent;

/// With the manual's `location`. Returns it with its host.
fn nginx(gateway: &Gateway, dashboard: &str) -> (Process, String) {
    let manual = include_str!("../../../docs/phone.md");
    let location = manual.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let location = location.replace("http://127.0.0.1:3477", dashboard);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path {it};"));
    gateway.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}} http {{ access_log off; {}
             server {{ listen {address} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem; {location} }} }}",
            folders.concat()
        ),
    );
    let nginx = gateway.spawn_script(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hexis.test -keyout key.pem \
         -out cert.pem && PATH=$PATH:/usr/sbin exec nginx -e stderr -p $PWD -c nginx.conf",
    );
    wait_until("nginx", || TcpStream::connect(address).ok());
    (nginx, format!("hexis.test:{}", address.port()))
}

fn phone() -> Browser {
    let phone = Browser::start();
    phone.ask("setViewportSize", json!([{"width": 360, "height": 740}]));
    phone
}

#[test]
fn a_phone_signs_in_by_a_qr_code_and_its_session_outlasts_a_restart_until_it_is_revoked() {
    let (gateway, model) = agent();
    let (desk, phone) = (Dashboard::of(&gateway), phone());
    let (_nginx, host) = nginx(&gateway, desk.origin());
    phone.visit(&gateway.ok("open --no-open").replace(desk.origin(), &format!("https://{host}")));
    phone.see("hexis tunnel start --host HOST");

    gateway.ok(&format!("tunnel start --host {host} --json"));
    assert!(gateway.run("doctor").text().contains(&format!("https://{host}, if your proxy")));
    phone.visit(&format!("https://{host}"));
    phone.see("You are not signed in");
    desk.open("settings/access");
    desk.click("button", "Sign in a phone");
    desk.await_element(".qr");
    desk.ask("screenshot", json!([{"path": gateway.path("page.png")}]));
    phone.visit(gateway.shell("zbarimg --quiet --raw --nodbus page.png").trim());
    phone.await_element("h1:text('Inbox')");
    assert_eq!(phone.ask("cookies", json!([]))[0]["secure"], true);
    desk.await_element(&format!(".card:has-text('{host}'):not(:has(.qr))"));

    stall_after(&model, "As it comes");
    phone.click("link", "Chat");
    gateway.write("large.pdf", "%PDF-".repeat(2_000_000));
    phone.pick_files("Attach", &[gateway.path("large.pdf")]);
    phone.click("button", "Send");
    phone.await_element(".error:has-text('it is damaged')");
    phone.click("button", "Remove large.pdf");
    phone.fill("Message", "Hello");
    phone.click("button", "Send");
    phone.see("As it comes");

    desk.server.end(Signal::TERM);
    phone.see("The dashboard cannot be reached");
    let _again = gateway.spawn("ui --no-open");
    phone.await_element(".foot .badge.good");
    let sessions = gateway.json("sessions list");
    assert_eq!(sessions.as_array().unwrap().len(), 1, "the desk's has ended: {sessions}");
    assert_eq!(sessions[0]["origin"], format!("https://{host}"));
    desk.see("You are not signed in");
    desk.visit(&gateway.ok("open --no-open"));
    desk.await_element(".foot .badge.good");
    gateway.ok(&format!("sessions revoke {}", sessions[0]["id"].as_str().unwrap()));
    phone.await_element("body:has-text('You are not signed in'):not(:has-text('As it comes'))");
    desk.open("chat");
    model.say("Still here.");
    say(&desk, "And you?");
    desk.see("Still here.");
    phone.assert_calm();
}

#[test]
fn it_can_be_installed_says_when_it_is_offline_and_ends_with_its_route() {
    let (gateway, phone) = (Gateway::start(), phone());
    let server = gateway.spawn("ui --no-open --port 0");
    let started = server.await_text("Ctrl+C");
    let origin = started.split_once("/#").unwrap().0;
    // Asked on loopback, since the test's certificate is not trusted. A browser that is driven is
    // always in private mode, where nothing is installed.
    phone.visit(origin);
    let errors = phone.ask("installability", json!([]))["installabilityErrors"].take();
    assert_eq!(errors, json!([{"errorId": "in-incognito", "errorArguments": []}]));

    let (_nginx, host) = nginx(&gateway, origin);
    let shown = gateway.ok(&format!("tunnel start --host https://{host}/"));
    let link = shown.lines().last().unwrap();
    assert_eq!(scan(&gateway, &shown), link);
    phone.visit(link);
    phone.await_element("h1:text('Inbox')");
    phone.evaluate("navigator.serviceWorker.ready.then(() => null)");

    phone.ask("offline", json!([true]));
    phone.see("You are offline");
    phone.ask("offline", json!([false]));
    phone.miss("You are offline");
    server.end(Signal::TERM);
    phone.reload();
    phone.see("Hexis is offline");
    let _again = gateway.spawn("ui --no-open");
    phone.await_element("h1:text('Inbox')");

    gateway.ok("tunnel stop");
    phone.see("You are not signed in");
}

/// Reads the QR code that was printed, from a picture of its characters.
fn scan(gateway: &Gateway, printed: &str) -> String {
    let lines = printed.lines().filter_map(|line| line.strip_suffix("\x1b[0m")?.split_once('m'));
    let mut rows = Vec::new();
    for (_, cells) in lines {
        for dark in ["█▀", "█▄"] {
            let row: String =
                cells.chars().map(|it| if dark.contains(it) { "1111" } else { "0000" }).collect();
            rows.extend(std::iter::repeat_n(row, 4));
        }
    }
    gateway
        .write("code.pbm", format!("P1 {} {}\n{}\n", rows[0].len(), rows.len(), rows.join("\n")));
    gateway.shell("zbarimg --quiet --raw --nodbus code.pbm").trim().to_owned()
}
