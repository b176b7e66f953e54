//! `hexis recall`, `hexis memory`, and their routes.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use hexis_testkit::world::{Gateway, Machine, own_address, quote};
use serde_json::{Value, json};

use crate::api::{bearer, call};

const SISTER: &str = "my sister is called Ana";
const WEIGHTS: &str = "model_quantized.onnx";

fn contents(memories: &Value) -> Vec<&str> {
    memories.as_array().unwrap().iter().map(|memory| memory["content"].as_str().unwrap()).collect()
}

fn model_files(machine: &Machine) -> Vec<String> {
    let files = fs::read_dir(machine.path(Machine::MODEL)).into_iter().flatten();
    let mut names: Vec<_> =
        files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Serves the model in `folder` as a hub does, with each answer for the weights passed through `spoil`.
fn hub(folder: PathBuf, spoil: fn(&mut Vec<u8>)) -> String {
    let listener = TcpListener::bind((own_address(), 0)).unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let (status, body) = match path.strip_prefix("/Xenova/all-MiniLM-L6-v2/resolve/main") {
                Some(file) => {
                    let name = file.rsplit('/').next().unwrap();
                    (format!("302 Found\r\nLocation: /{name}"), Vec::new())
                }
                None => ("200 OK".to_owned(), fs::read(folder.join(&path[1..])).unwrap()),
            };
            let length = body.len();
            let head =
                format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}");
            let mut answer = [head.as_bytes(), b"\r\n\r\n", &body].concat();
            if path[1..] == *WEIGHTS {
                spoil(&mut answer);
            }
            let _ = stream.write_all(&answer);
        }
    });
    address
}

#[test]
fn recall_is_by_full_text_and_says_so_until_the_running_gateway_gets_the_model() {
    let gateway = Gateway::start();
    gateway.ok(&format!("memory add {SISTER}"));
    let early = gateway.run("recall sisters --json").exited(0);
    let early = early.saying("full text only").saying("hexis memory pull");
    assert_eq!(contents(&serde_json::from_slice(&early.stdout).unwrap()), [SISTER]);
    assert_eq!(gateway.json("recall 'who is my sibling?'"), json!([]));

    gateway.give_model();
    let late = gateway.run("recall 'who is my sibling?'").exited(0);
    assert!(late.text().contains(SISTER) && late.stderr.is_empty(), "{late:?}");
}

#[test]
fn only_a_recall_with_memories_to_search_loads_the_model() {
    let gateway = Gateway::start();
    gateway.give_model();
    let is_loaded = || {
        let threads = fs::read_dir(format!("/proc/{}/task", gateway.process.pid())).unwrap();
        let mut names = threads.flat_map(|thread| fs::read(thread.unwrap().path().join("comm")));
        names.any(|name| name.starts_with(b"rten"))
    };
    gateway.ok("recall anything");
    gateway.ok(&format!("memory add {SISTER}"));
    gateway.ok("memory list");
    assert!(!is_loaded());
    gateway.ok("recall anything");
    assert!(is_loaded());
}

#[test]
fn a_memory_lasts_through_a_crash_until_it_is_forgotten() {
    let mut gateway = Gateway::start();
    let id = gateway.ok("memory add 'saw Zanzibar' --type episodic --importance 0.9");
    gateway.ok("memory add saw a heron");
    gateway.kill();
    gateway.restart();
    assert_eq!(contents(&gateway.json("memory list")), ["saw a heron", "saw Zanzibar"]);
    assert_eq!(contents(&gateway.json("memory list --limit 1")), ["saw a heron"]);
    assert_eq!(contents(&gateway.json("memory list --type episodic")), ["saw Zanzibar"]);
    assert_eq!(contents(&gateway.json("recall saw --limit 1")), ["saw Zanzibar"]);
    assert_eq!(contents(&gateway.json("recall saw --type semantic")), ["saw a heron"]);
    let found = &gateway.json("recall zanzibar")[0];
    let fields = json!([found["id"], found["type"], found["importance"], found["source"]]);
    assert_eq!(fields, json!([id, "episodic", 0.9, "cli"]));
    assert!(found["score"].is_f64() && found["created_at"].is_string());

    assert!(gateway.ok(&format!("memory forget {}", &id[..8])).contains("saw Zanzibar"));
    assert_eq!(contents(&gateway.json("recall saw")), ["saw a heron"]);
    gateway.shell("! grep -rqi zanzibar .hexis");
    gateway.run(&format!("memory forget {id}")).exited(1).saying("hexis memory list");
}

#[test]
fn a_memory_cannot_drive_the_terminal() {
    let gateway = Gateway::start();
    let id = gateway.ok(&format!("memory add {}", quote("trap \x1b[2J\n\u{202e}")));
    for line in ["memory list", "recall trap", &format!("memory forget {id}")] {
        assert!(gateway.ok(line).ends_with(r"trap \u{1b}[2J\n\u{202e}"), "{line}");
    }
}

#[test]
fn bad_input_is_refused_with_its_rule() {
    let gateway = Gateway::start();
    gateway.run("memory add ' '").exited(1).saying("needs some text");
    gateway.run(&format!("memory add {}", "x".repeat(4001))).exited(1).saying("at most 4000");
    for importance in ["2", "NaN"] {
        let line = format!("memory add x --importance {importance}");
        gateway.run(&line).exited(1).saying("from 0 to 1");
    }
    gateway.run("recall x --type odd").exited(2).saying("episodic, semantic");
    gateway.run("recall x --limit 0").exited(2).saying("1..=100");
    assert_eq!(gateway.json("memory list"), json!([]));
}

#[test]
fn any_token_reads_memories_in_pages_and_only_an_admin_changes_them() {
    let gateway = Gateway::start();
    let ids = ["one", "two", "three"].map(|text| gateway.ok(&format!("memory add {text}")));
    let [read, run, admin] = ["read", "run", "admin"].map(|scope| bearer(&gateway, scope));
    let ask = |token: &str, request: &str, body: Value| {
        call(&gateway, request, &[("Authorization", token)], &body)
    };
    let (_, first) = ask(&read, "GET /memories?limit=2", Value::Null);
    assert_eq!(contents(&first["items"]), ["three", "two"]);
    let next = format!("GET /memories?limit=2&cursor={}", first["next"].as_str().unwrap());
    let (_, last) = ask(&read, &next, Value::Null);
    assert_eq!((contents(&last["items"]), &last["next"]), (vec!["one"], &Value::Null));
    let (_, recalled) = ask(&read, "POST /memories/recall", json!({"query": "two\0"}));
    assert_eq!(contents(&recalled["items"]), ["two"]);

    let forget = format!("POST /memories/{}/forget", ids[0]);
    for (token, status) in [(&run, 403), (&admin, 200)] {
        assert_eq!(ask(token, "POST /memories", json!({"content": "four"})).0, status);
        assert_eq!(ask(token, &forget, Value::Null).0, status);
    }
    assert_eq!(ask(&admin, &forget, Value::Null).1["error"]["code"], "not_found");
    assert_eq!(ask(&admin, "POST /memories", json!({"content": ""})).1["error"]["code"], "invalid");
}

#[test]
fn pull_keeps_only_a_whole_and_right_download() {
    let (mirror, mut machine) = (Machine::fresh(), Machine::fresh());
    mirror.give_model();
    let mut pull = |spoil| {
        machine.set_env([("HF_ENDPOINT", hub(mirror.path(Machine::MODEL), spoil).as_str())]);
        (machine.run("memory pull"), model_files(&machine))
    };
    type Fault = fn(&mut Vec<u8>);
    let faults: [(Fault, _); 3] = [
        (|answer| answer.truncate(1_000_000), "cannot download"),
        (|answer| answer[1_000_000] ^= 1, "SHA-256"),
        (|answer| answer[9..12].copy_from_slice(b"404"), "404"),
    ];
    for (spoil, complaint) in faults {
        let (ended, files) = pull(spoil);
        ended.exited(1).saying(complaint).saying("--from FOLDER");
        assert!(!files.iter().any(|file| file == WEIGHTS), "{files:?}");
    }
    let (ended, files) = pull(|_| ());
    ended.exited(0);
    assert_eq!(files, [WEIGHTS, "tokenizer.json"]);
    // Now that it is here, the hub is not asked.
    pull(Vec::clear).0.exited(0);
}

#[test]
fn pull_takes_a_copy_of_the_repository_and_shows_its_progress() {
    let machine = Machine::fresh();
    machine.give_model();
    machine.shell(&format!("mv {} copy && mkdir copy/onnx", Machine::MODEL));
    machine.run("memory pull --from nowhere").exited(1).saying("has no tokenizer.json");
    machine.write(&format!("copy/onnx/{WEIGHTS}"), "a pointer to a large file");
    machine.run("memory pull --from copy").exited(1).saying("SHA-256");
    machine.shell(&format!("mv copy/{WEIGHTS} copy/onnx"));
    let shown = machine.spawn_on_terminal("memory pull --from copy").wait().exited(0).text();
    assert!(shown.contains(" left"), "{shown}");
    assert_eq!(model_files(&machine), [WEIGHTS, "tokenizer.json"]);
}
