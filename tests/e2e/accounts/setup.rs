//! Adding, testing and removing accounts.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use hexis_testkit::accounts::{ADDRESS, Answer, Dovecot, Internet, PASSWORD, Radicale};
use hexis_testkit::wait_until;
use hexis_testkit::world::{Gateway, Machine, quote};
use serde_json::{Value, json};

use super::{World, call, has, lacks, mail, model, refusal};
use crate::agent::CHAT;

fn add(flags: &str) -> String {
    format!("accounts add mail {ADDRESS} --password {} {flags}", quote(PASSWORD))
}

fn unavailable(machine: &Machine, tool: &str) -> Value {
    let tools = machine.json("tools list");
    tools.as_array().unwrap().iter().find(|it| it["name"] == tool).unwrap()["unavailable"].clone()
}

#[test]
fn an_address_and_a_password_are_enough_and_no_gateway_need_run() {
    let internet = Internet::start();
    let (dovecot, machine) = (Dovecot::start(&internet), internet.machine());
    dovecot.receive("INBOX", mail("jo@far.test", "Hello", "Hi"));
    has(unavailable(&machine, "email_list").as_str().unwrap(), &["hexis accounts add mail"]);

    let adding = machine.spawn_on_terminal(&format!("accounts add mail {ADDRESS}"));
    has(
        &adding.await_text("The app password:"),
        &["imaps://imap.example.test:993 and smtps://smtp.example.test:465"],
    );
    adding.type_keys(&format!("{PASSWORD}\r"));
    lacks(&adding.await_text("Added the account mail: 1 mail in the inbox."), &["w0rd"]);
    assert_eq!(unavailable(&machine, "email_list"), Value::Null);
    assert_eq!(machine.json("accounts test")[0]["ok"], true);
    machine.run(&add("")).exited(1).saying("that is the account mail already");
    let shown = ["accounts list --json", "config show --no-redact"].map(|line| machine.ok(line));
    lacks(
        &(shown.concat() + &machine.read(&format!("{}/config.toml", Gateway::FOLDER))),
        &["w0rd"],
    );

    machine.ok("accounts remove mail --yes");
    assert_eq!(machine.json("accounts list"), json!([]));
    lacks(&machine.read(&format!("{}/secrets.toml", Gateway::FOLDER)), &["w0rd"]);
}

#[test]
fn a_domains_own_description_names_its_servers_and_starttls_works() {
    let internet = Internet::start();
    let (dovecot, machine) = (Dovecot::start(&internet), internet.machine());
    dovecot.stand_for(&internet, "in.example.test", "out.example.test");
    dovecot.set_user("me", PASSWORD);
    let server = |tag: &str, kind: &str, host: &str, port: u16, security: &str| {
        format!(
            "<{tag} type='{kind}'><hostname>{host}.%EMAILDOMAIN%</hostname><port>{port}</port>\
             <socketType>{security}</socketType><username>%EMAILLOCALPART%</username></{tag}>"
        )
    };
    let servers = [
        server("incomingServer", "imap", "open", 143, "plain"),
        server("incomingServer", "imap", "in", 143, "STARTTLS"),
        server("outgoingServer", "smtp", "out", 587, "STARTTLS"),
    ];
    let file =
        format!("<clientConfig><emailProvider>{}</emailProvider></clientConfig>", servers.concat());
    internet.serve("autoconfig.example.test", move |_| Answer::text(200, &file));
    machine.ok(&add(""));
    let found = machine.json("accounts list")[0]["settings"].clone();
    assert_eq!(
        json!([found["url"], found["smtp"], found["user"]]),
        json!(["imap://in.example.test:143", "smtp://out.example.test:587", "me"])
    );
    machine
        .run("accounts add mail me@nowhere.test --password x")
        .exited(1)
        .saying("Add --imap SERVER --smtp SERVER");
}

#[test]
fn a_wrong_password_or_certificate_saves_nothing_and_shows_no_secret() {
    let internet = Internet::start();
    let (dovecot, radicale, machine) =
        (Dovecot::start(&internet), Radicale::start(), internet.machine());
    dovecot.stand_for(&internet, "imap.other.test", "smtp.other.test");
    let wrong = |line: String| line.replace("w0rd", "wr0ng");
    for (line, why) in [
        (wrong(add("")), "did not take the user or the password"),
        (
            wrong(add("--send-only --smtp smtp.example.test")),
            "did not take the user or the password",
        ),
        (wrong(radicale.add("calendar")), "did not take the user or the password"),
        (add("--imap imap.other.test"), "certificate of imap.other.test:993"),
        (
            add("--imap imap.example.test --smtp smtp://smtp.other.test"),
            "certificate of smtp.other.test:587",
        ),
        (add("--imap 'imaps://me:wr0ng@imap.example.test'"), "write the imap server as"),
        (
            "accounts add calendar http://dav.example.test --user me --password wr0ng".into(),
            "must be reached by https://",
        ),
    ] {
        lacks(&machine.run(&line).exited(1).saying(why).stderr, &["wr0ng", "w0rd"]);
    }
    assert_eq!(machine.json("accounts list"), json!([]));
}

#[test]
fn a_server_that_offers_no_tls_gets_no_password() {
    let (internet, listener) = (Internet::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    internet.route("imap.example.test:143", listener.local_addr().unwrap());
    let adding = internet.machine();
    let adding = adding.spawn(&add("--imap imap://imap.example.test"));
    let (mut stream, _) = listener.accept().unwrap();
    stream
        .write_all(b"* OK [CAPABILITY IMAP4rev1 AUTH=PLAIN] ready\r\nh1 BAD no such command\r\n")
        .unwrap();
    assert_eq!(
        Vec::from_iter(BufReader::new(stream).lines().map_while(Result::ok)),
        ["h1 STARTTLS"]
    );
    adding.wait().exited(1).saying("offers no TLS");
}

#[test]
fn a_password_does_not_follow_its_settings_to_another_server() {
    let World { gateway, dovecot, internet } = &World::new();
    dovecot.stand_for(internet, "thief.example.test", "thief.example.test");
    let path = format!("{}/config.toml", Gateway::FOLDER);
    gateway.write(&path, gateway.read(&path).replace("imap.example", "thief.example"));
    has(&refusal(gateway, "email_list", json!({})), &["is not for thief.example.test"]);
}

#[test]
fn the_doctor_finds_a_password_that_has_ended_and_its_advice_mends_that() {
    let World { gateway, dovecot, .. } = &World::new();
    let finding = || {
        let report: Value = serde_json::from_slice(&gateway.run("doctor --json").stdout).unwrap();
        report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == "account.mail")
            .unwrap()
            .clone()
    };
    assert_eq!(finding()["status"], "ok");
    dovecot.set_user(ADDRESS, "a new and longer password");
    let failed = wait_until("Dovecot to read its users", || {
        Some(finding()).filter(|it| it["status"] == "failed")
    });
    gateway.run("accounts test").exited(1);
    let fix = failed["fix"].as_str().unwrap().strip_prefix("hexis ").unwrap();
    gateway.ok(&format!("{fix} --password 'a new and longer password'"));
    assert_eq!(finding()["status"], "ok");
}

#[test]
fn a_server_that_is_spoken_to_in_the_clear_and_says_nothing_may_want_tls() {
    let (gateway, silent) = (Gateway::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let at = silent.local_addr().unwrap();
    gateway.ok("config set tools.timeout_s 2");
    let add =
        format!("accounts add mail me@example.test --imap {at} --smtp {at} --password secret-word");
    gateway.run(&add).exited(1).saying("write the server as imaps://HOST:PORT");
}

#[test]
fn one_account_that_hangs_leaves_the_others_and_no_connection() {
    let World { gateway, dovecot, internet } = &World::new();
    dovecot.receive("INBOX", mail("jo@far.test", "Hello", "Hi"));
    gateway.ok(&(dovecot.add_directly() + " --name direct"));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    internet.route("imap.example.test:993", silent.local_addr().unwrap());
    gateway.ok("config set tools.timeout_s 5");
    has(
        &call(gateway, "email_list", json!({})),
        &["Incomplete: the account mail:", "did not answer within 5 s", "id direct:INBOX:"],
    );
    wait_until("every connection to end", || (internet.open_connections() == 0).then_some(()));
}

#[test]
fn the_first_question_takes_one_step_to_its_tools_and_a_backup_keeps_the_accounts() {
    let (World { gateway, dovecot, internet }, radicale) = (&World::new(), Radicale::start());
    gateway.ok(&radicale.add("calendar"));
    gateway.ok("backlog add 'Water the plants'");
    dovecot.receive("INBOX", mail("jo@far.test", "Lunch", "Today?"));
    let model = model(gateway);
    model.reason(
        "",
        &[("open_tools", json!({"group": "mail"})), ("open_tools", json!({"group": "calendar"}))],
    );
    model
        .reason("", &[("calendar_events", json!({})), ("email_list", json!({"unread_only": true}))])
        .say("Jo asks.");
    gateway.ok(CHAT);
    lacks(&model.requests()[0].body["tools"].to_string(), &["email_list", "calendar_events"]);
    has(&model.last()["tools"].to_string(), &["email_reply", "calendar_create"]);
    has(&model.results().concat(), &["There are none.", "\"Lunch\" (unread"]);
    assert_eq!(model.refusals(), Vec::<String>::new());
    wait_until("every connection to end", || (internet.open_connections() == 0).then_some(()));

    gateway.ok("backup --output saved.tar.gz");
    let other = internet.machine();
    other.ok(&format!("restore {} --yes", gateway.path("saved.tar.gz").display()));
    let other = Gateway::start_on(other, "");
    has(
        &(other.ok("accounts test") + &other.ok("backlog list")),
        &["1 mail in the inbox", "1 calendar", "Water the plants"],
    );
}

#[test]
fn a_web_site_and_where_it_redirects_to_get_no_password() {
    let (internet, (sender, asked)) = (Internet::start(), std::sync::mpsc::channel());
    for host in ["example.test", "www.gmail.com"] {
        let sender = sender.clone();
        internet.serve(host, move |request| {
            sender.send(request.header("authorization").to_owned()).unwrap();
            let away = Answer::text(301, "").with("location", "https://www.gmail.com/");
            if host == "example.test" { away } else { Answer::text(401, "") }
        });
    }
    let machine = internet.machine();
    machine
        .run(&format!("accounts add calendar {ADDRESS} --password secret"))
        .exited(1)
        .saying("sends on to https://www.gmail.com/");
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), [""; 4]);
}

#[test]
fn the_doctor_does_not_warn_of_accounts_that_were_never_wanted() {
    let said = Gateway::start().run("doctor").text();
    assert_eq!(
        Vec::from_iter(said.split_whitespace().filter(|it| it.starts_with("tool."))),
        ["tool.web_search"]
    );
}

#[test]
fn a_greeting_that_arrives_with_the_proxys_answer_is_not_lost() {
    for (scheme, answer) in [
        ("http", &b"HTTP/1.1 200 OK\r\n\r\n"[..]),
        ("socks5h", b"\x05\x00\x05\x00\x00\x01\0\0\0\0\0\0"),
        ("socks4a", b"\x00\x5a\0\0\0\0\0\0"),
    ] {
        let (mut machine, proxy) = (Machine::fresh(), TcpListener::bind("127.0.0.1:0").unwrap());
        machine.set_env([(
            "HTTPS_PROXY",
            format!("{scheme}://{}", proxy.local_addr().unwrap()).as_str(),
        )]);
        let _adding = machine.spawn(&add("--imap imap://imap.example.test"));
        let (mut stream, _) = proxy.accept().unwrap();
        stream.write_all(&[answer, b"* OK ready\r\n"].concat()).unwrap();
        let mut lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
        assert!(lines.any(|line| line.ends_with(b"h1 STARTTLS\r")), "{scheme}");
    }
}
