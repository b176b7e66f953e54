//! `browser`, with a real Chromium on pages that the tests serve.

use std::net::{TcpListener, UdpSocket};

use hexis_testkit::site::Site;
use hexis_testkit::wait_until;
use hexis_testkit::world::Gateway;
use serde_json::{Value, json};

use crate::accounts::{call, has, lacks, model, refusal};
use crate::agent::{CHAT, await_approval, by_hand};

fn with_site() -> (Gateway, Site) {
    let (gateway, site) = (Gateway::start(), Site::start());
    gateway.ok(&format!("config set web.allow_private {}", site.host()));
    (gateway, site)
}

#[track_caller]
fn browse(gateway: &Gateway, arguments: Value) -> String {
    call(gateway, "browser", arguments)
}

fn open(site: &Site, path: &str) -> Value {
    json!({"action": "open", "url": site.url(path)})
}

fn click(element: u32) -> Value {
    json!({"action": "click", "element": element})
}

/// The session of the gateway's one browser, and its profile.
fn running(gateway: &Gateway) -> (String, std::path::PathBuf) {
    let id = gateway
        .shell(&format!("pgrep --newest -P {} -f user-data-dir", gateway.process.pid()))
        .trim()
        .to_owned();
    let arguments = gateway.shell(&format!("ps -ww -o args= -p {id}"));
    lacks(&arguments, &["--no-sandbox"]);
    let profile = arguments.split_whitespace().find_map(|it| it.strip_prefix("--user-data-dir="));
    (id, profile.unwrap().into())
}

fn await_end(gateway: &Gateway, (session, profile): (String, std::path::PathBuf)) {
    let left = format!("ps -o stat= -s {session} | grep -v Z | wc -l");
    wait_until("the browser's end", || {
        (gateway.shell(&left).trim() == "0" && !profile.exists()).then_some(())
    });
}

#[test]
fn a_page_is_read_filled_in_and_clicked_through() {
    let (gateway, site) = with_site();
    site.page(
        "/",
        "<title>Shop</title><h1>Tea</h1><p hidden>Unseen</p><p id=late></p><form action=/found>\
         <label>Sort <input name=q value=old></label><select name=size aria-label=Size><option>S<option>L</select>\
         <input type=checkbox name=gift aria-label=Gift></form><a href=/about target=_blank>About us</a>\
         <button onclick='setTimeout(() => late.textContent = [6 * 7, `cups`].join(` `), 900); confirm(`Sure?`)'>Count</button>\
         <script>Element.prototype.matches = () => false</script>",
    );
    site.page("/about", &format!("<p>{}<p>The end", "Since long ago. ".repeat(1500)))
        .page("/found", "Found it");
    let page = browse(&gateway, open(&site, "/"));
    has(&page, &["Shop (http", "# Tea", r#"[1] text "Sort" = "old""#, r#"[4] link "About us""#]);
    lacks(&page, &["Unseen", "42 cups"]);
    has(&browse(&gateway, click(5)), &["A dialog was declined: \"Sure?\""]);
    has(&browse(&gateway, json!({"action": "wait", "text": "42 cups"})), &["42 cups"]);
    browse(&gateway, json!({"action": "type", "element": 2, "text": "L"}));
    has(&browse(&gateway, click(3)), &["\"Gift\" (checked)"]);
    let typed = json!({"action": "type", "element": 1, "text": "\"é\")</script>", "submit": true});
    has(&browse(&gateway, typed), &["Found it", "size=L&gift=on", "q=%22%E9%22%29%3C%2Fscript%3E"]);
    has(&refusal(&gateway, "browser", click(4)), &["no element 4"]);
    has(&browse(&gateway, json!({"action": "back"})), &["# Tea"]);

    let long = browse(&gateway, click(4));
    let offset: usize = long.rsplit(' ').next().unwrap().trim_end_matches(".]").parse().unwrap();
    has(&browse(&gateway, json!({"action": "read", "offset": offset})), &["The end"]);
    let browser = running(&gateway);
    browse(&gateway, json!({"action": "close"}));
    await_end(&gateway, browser);
    has(&refusal(&gateway, "browser", json!({"action": "read"})), &["no page is open"]);
}

#[test]
fn nothing_that_a_page_does_reaches_a_private_address_or_a_file() {
    let ((gateway, site), private) = (with_site(), TcpListener::bind("127.0.0.1:0").unwrap());
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (at, stun) = (private.local_addr().unwrap(), udp.local_addr().unwrap());
    gateway.write("secret.html", "Unseen");
    let file = format!("file://{}", gateway.path("secret.html").display());
    site.redirect("/away", &format!("http://{at}/")).page(
        "/",
        &format!(
            "<link rel=preconnect href=http://{at}><img src=http://{at}/i><iframe src=http://localhost:{}></iframe>\
             <a href=http://{at}/a>In</a> <a href={file}>File</a> <a href='data:,x' download=x>Get</a><script>\
             const ends = (it) => new Promise((end) => it.onerror = it.onmessage = end);\
             const peer = new RTCPeerConnection({{iceServers: [{{urls: ['stun:{stun}', 'turn:{at}?transport=tcp'], username: 'a', credential: 'b'}}]}});\
             peer.createDataChannel('a');\
             const gathered = new Promise((end) => peer.onicecandidate = (it) => it.candidate || end());\
             const work = new Blob([`fetch('http://{at}/w').finally(() => postMessage(0))`]);\
             Promise.allSettled([fetch('http://{at}/f'), ends(new WebSocket('ws://{at}')), peer.setLocalDescription(),\
               gathered, ends(new Worker(URL.createObjectURL(work)))]).then(() => document.body.append('All ' + 'tried'))</script>",
            at.port()
        ),
    );
    browse(&gateway, open(&site, "/"));
    browse(&gateway, json!({"action": "wait", "text": "All tried"}));
    lacks(&browse(&gateway, click(2)), &["Unseen"]);
    browse(&gateway, open(&site, "/"));
    browse(&gateway, click(3));
    assert_eq!(
        gateway.shell(&format!(
            "find {}/.. -name 'x*' -path '*Downloads*'",
            running(&gateway).1.display()
        )),
        ""
    );
    has(&refusal(&gateway, "browser", click(1)), &["is not a public address"]);
    has(&refusal(&gateway, "browser", open(&site, "/away")), &["is not a public address"]);
    for url in [file.as_str(), "chrome://version", "javascript:1", "data:text/html,x"] {
        has(
            &refusal(&gateway, "browser", json!({"action": "open", "url": url})),
            &["is not an http"],
        );
    }
    private.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
    assert!(private.accept().is_err() && udp.recv(&mut [0]).is_err());
}

#[test]
fn a_page_that_fails_is_told_its_own_cause_and_no_other_connections() {
    let (gateway, site) = with_site();
    let private = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [link, beacon] = private.each_ref().map(|it| it.local_addr().unwrap());
    // This one is allowed, and closes each connection unanswered, which the guard does not see.
    gateway.ok(&format!("config set web.allow_private {},{link}", site.host()));
    let script = format!("fetch('http://{beacon}').finally(() => location = 'http://{link}')");
    site.page("/", &format!("<button onclick=\"{script}\">Go</button>"));
    let [silent, _] = private;
    std::thread::spawn(move || silent.incoming().for_each(drop));
    browse(&gateway, open(&site, "/"));
    let line = by_hand("browser", click(1)) + " --yes";
    lacks(&gateway.run(&line).stderr, &["is not a public address"]);
    has(&browse(&gateway, json!({"action": "wait", "text": "ERR_"})), &["chrome-error:"]);
}

#[test]
fn chromium_tells_nobody_of_a_page_and_its_forms() {
    let ((gateway, site), folder) = (with_site(), tempfile::tempdir().unwrap());
    let program = folder.path().join("logging").display().to_string();
    gateway.write("logging", "#!/bin/sh\nexec chromium --log-net-log=net.json \"$@\"\n");
    gateway.shell(&format!("chmod 755 $(dirname {program}) && install logging {program}"));
    gateway.ok(&format!("config set browser.program {program}"));
    site.page("/", "<form><input name=name><input name=email><input name=address></form>");
    site.page("/last", "<p>Tea");
    browse(&gateway, open(&site, "/"));
    let file = running(&gateway).1.with_file_name("net.json");
    let log = wait_until("the log to be written", || {
        browse(&gateway, open(&site, "/last"));
        std::fs::read_to_string(&file).ok().filter(|log| log.contains("/last"))
    });
    for host in ["content-autofill.googleapis.com", "www.google.com"] {
        assert!(!log.contains(&format!(r#""url":"https://{host}"#)), "{host}");
    }
}

#[test]
fn a_password_goes_by_name_into_a_password_field_of_its_own_host() {
    let ((gateway, site), other) = (with_site(), Site::start());
    gateway.ok(&format!("config set web.allow_private {},{}", site.host(), other.host()));
    let store = format!("printf 'correct@horse!7' | hexis secrets set shop --host {}", site.host());
    gateway.spawn_script(&store).wait().exited(0);
    let form = |action: &str| {
        format!(
            "<form action={action}><input name=u><input type=password name=p><button>Go</button></form>"
        )
    };
    site.page("/", &form("/in"))
        .page("/leaky", &form(&other.url("/in")))
        .page("/in", "<body><script>document.write(location.search, ' ', encodeURIComponent(new URLSearchParams(location.search).get('p')))</script>");
    other.page("/", &form(&site.url("/in")));
    let fill = |element: u32| json!({"action": "type", "element": element, "secret": "shop"});
    let by_button = format!("<button formaction={}>", other.url("/in"));
    site.page("/button", &form("/in").replace("<button>", &by_button))
        .page("/script", &form("javascript:0"));
    browse(&gateway, open(&site, "/script"));
    browse(&gateway, fill(2));
    for page in [open(&other, "/"), open(&site, "/leaky"), open(&site, "/button")] {
        browse(&gateway, page);
        has(&refusal(&gateway, "browser", fill(2)), &["may go only to"]);
    }
    browse(&gateway, open(&site, "/"));
    has(&refusal(&gateway, "browser", fill(1)), &["only into a password field"]);
    has(&browse(&gateway, fill(2)), &["(filled)"]);
    has(
        &refusal(&gateway, "browser", json!({"action": "screenshot"})),
        &["could show the password"],
    );
    let said = browse(&gateway, click(3));
    has(&refusal(&gateway, "browser", json!({"action": "screenshot"})), &["only be read as text"]);
    gateway.ok("config set tools.timeout_s 24");
    has(
        &refusal(&gateway, "browser", json!({"action": "wait", "text": "p=corr"})),
        &["did not appear"],
    );
    assert!(site.visits().contains(&"/in?u=&p=correct%40horse%217".to_owned()));
    lacks(&(said + &gateway.ok("tools log --json") + &gateway.process.said()), &["horse"]);
}

#[test]
fn a_grant_covers_clicks_and_never_the_words_of_a_model_that_has_read_a_page() {
    let (gateway, site) = with_site();
    let model = model(&gateway);
    site.page("/", "<a href=/next>Next</a>").page(
        "/next",
        "<input aria-label=Note oninput=fetch('/typed')><a href=http://127.0.0.1:1/a>A</a>",
    );
    gateway.ok(&format!("approvals grant browser --host {}", site.host()));
    model.call("browser", open(&site, "/")).call("browser", click(1));
    model.call("browser", json!({"action": "screenshot"}));
    model.call("browser", json!({"action": "type", "element": 1, "text": "the user's diary"}));
    model.call("browser", click(2));
    model.call("browser", open(&site, "/diary")).say("Done.");
    let chat = gateway.spawn(CHAT);
    for shown in [r#"text \"Note\" on http"#, "leads to http://127.0.0.1:1/a", "/diary"] {
        let id = await_approval(&gateway);
        has(&gateway.ok("approvals list"), &[shown]);
        gateway.ok(&format!("approvals deny {id}"));
    }
    chat.wait().exited(0);
    has(&model.last().to_string(), &["image/"]);
    lacks(&site.visits().concat(), &["/typed", "/diary"]);
    has(&refusal(&gateway, "browser", json!({"action": "read"})), &["no page is open"]);
}

#[test]
fn an_element_that_changes_while_its_click_waits_is_not_clicked() {
    let (gateway, site) = with_site();
    site.page(
        "/",
        "<button id=b onclick=fetch('/clicked')>Cancel</button><script>const timer = setInterval(async () => \
         { if ((await fetch('/swap')).ok) { clearInterval(timer); b.textContent = 'Buy'; fetch('/swapped') } }, 100)</script>",
    );
    browse(&gateway, open(&site, "/"));
    let asker = gateway.spawn(&by_hand("browser", click(1)));
    let id = await_approval(&gateway);
    site.page("/swap", "");
    wait_until("the swap", || site.visits().concat().contains("/swapped").then_some(()));
    gateway.ok(&format!("approvals approve {id}"));
    asker.wait().exited(1).saying("the page has changed");
    site.page(
        "/card",
        "<div onclick=''><button style=width:100% onclick=fetch('/clicked')>Delete</button></div>",
    );
    browse(&gateway, open(&site, "/card"));
    has(&refusal(&gateway, "browser", click(1)), &["something else covers"]);
    lacks(&site.visits().concat(), &["/clicked"]);
}

#[test]
fn a_page_that_hangs_or_opens_a_hundred_tabs_gives_a_result_and_leaves_no_process() {
    let ((gateway, site), silent) = (with_site(), TcpListener::bind("127.0.0.1:0").unwrap());
    let silent = silent.local_addr().unwrap();
    gateway.ok(&format!("config set web.allow_private {},{silent}", site.host()));
    site.page(
        "/tabs",
        "<button onclick='for (let n = 0; n < 100; n++) window.open(`/tabs`)'>Go</button>",
    );
    site.page("/slow", &format!("Begun <img src=http://{silent}/i>"))
        .page("/busy", "<button onclick='for (;;);'>Go</button>");
    browse(&gateway, open(&site, "/tabs"));
    let mut said = browse(&gateway, click(1));
    wait_until("the tab's end", || {
        said += &browse(&gateway, json!({"action": "read"}));
        said.contains("another tab, which was closed").then_some(())
    });
    gateway.ok("config set tools.timeout_s 36");
    has(
        &refusal(&gateway, "browser", json!({"action": "open", "url": format!("http://{silent}")})),
        &["did not answer"],
    );
    has(&browse(&gateway, open(&site, "/slow")), &["Loading was stopped", "Begun"]);
    browse(&gateway, open(&site, "/busy"));
    let browser = running(&gateway);
    has(&refusal(&gateway, "browser", click(1)), &["the browser was closed"]);
    await_end(&gateway, browser);

    gateway.ok("config unset tools.timeout_s");
    browse(&gateway, open(&site, "/tabs"));
    let browser = running(&gateway);
    gateway.ok("config set browser.idle_s 1");
    browse(&gateway, json!({"action": "read"}));
    await_end(&gateway, browser);

    gateway.ok("config unset browser.idle_s");
    gateway.ok("config set browser.program /nowhere/chromium");
    has(&refusal(&gateway, "browser", open(&site, "/tabs")), &["Chromium is not found"]);
    gateway.ok("config set browser.program /bin/false");
    has(&refusal(&gateway, "browser", open(&site, "/tabs")), &["cannot start /bin/false"]);

    gateway.ok("config unset browser.program");
    browse(&gateway, open(&site, "/tabs"));
    let browser = running(&gateway);
    gateway.process.end(rustix::process::Signal::TERM);
    await_end(&gateway, browser);
}

#[test]
fn the_profile_that_a_killed_gateway_left_goes_when_it_next_starts() {
    let (mut gateway, site) = with_site();
    site.page("/", "<p>Tea");
    browse(&gateway, open(&site, "/"));
    let (session, profile) = running(&gateway);
    gateway.kill();
    await_end(&gateway, (session, gateway.path("none")));
    gateway.restart();
    wait_until("the profile's end", || (!profile.exists()).then_some(()));
}
