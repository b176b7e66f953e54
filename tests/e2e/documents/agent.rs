//! The agent's tools for documents, and for its own memories.

use hexis_testkit::site::Site;
use hexis_testkit::world::Gateway;
use serde_json::json;

use super::sources::make_repository;
use super::{WARRANTY, best, on_both_databases, with_boiler};
use crate::agent::{agent, await_approval, by_hand};
use crate::deletion::holders;

#[test]
fn the_agent_finds_the_page_and_a_document_makes_its_conversation_foreign_and_private() {
    let ((gateway, model), site) = (agent(), Site::start());
    gateway.ok(&format!("config set web.allow_private {}", site.host()));
    model.say("Hello.");
    gateway.ok("chat --message Hello");
    assert!(!model.last().to_string().contains("search_document_chunks"));

    let citation = with_boiler(&gateway);
    model.call("search_document_chunks", json!({"query": "warranty"}));
    model.call("open_document", json!({"document": "boiler.pdf", "pages": "2"}));
    model.call("web_fetch", json!({"url": site.url("/?ends=2031")})).say("In 2031.");
    let chat = gateway.spawn("chat --message 'When does it run out?'");
    gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
    chat.wait();
    let results = model.results();
    assert_eq!(
        results[0].lines().next().unwrap(),
        format!("- {citation} \"boiler.pdf\", page 3: \"{WARRANTY}\"")
    );
    assert!(results[1].contains("page 2: \"Bleed the radiators"), "{results:?}");
    assert_eq!(site.visits(), [""; 0]);
    let conversation = &gateway.json("conversations list")[0];
    assert_eq!(json!([conversation["foreign"], conversation["private"]]), json!([true, true]));
}

#[test]
fn the_agent_works_at_the_desk() {
    let (gateway, _model) = agent();
    let citation = with_boiler(&gateway);
    let call = |tool, arguments| gateway.ok(&by_hand(tool, arguments));
    assert!(call("search_documents", json!({"query": "radiators"})).contains("pdf, 3 pages"));
    assert!(call("open_document_chunk", json!({"citation": citation})).contains(WARRANTY));
    call("load_documents", json!({"documents": ["boiler.pdf"], "pages": "1"}));
    call("load_document_chunks", json!({"citations": [citation], "reason": "claim"}));
    let id = json!({"id": gateway.json("desk list")[0]["id"]});
    assert!(call("open_desk_item", id.clone()).contains(WARRANTY));
    call("pin_desk_item", id.clone());
    call("clear_desk", json!({}));
    assert!(call("list_desk", json!({})).ends_with("\"boiler.pdf\", passage 3, pinned, \"claim\""));
    call("unpin_desk_item", id);
    call("clear_desk", json!({}));
    assert_eq!(call("list_desk", json!({})), "The desk is empty.");
}

#[test]
fn the_agent_ingests_only_from_its_workspace_and_from_where_it_may_fetch() {
    let ((gateway, model), site) = (agent(), Site::start());
    gateway.give_documents("hexis-workspace", &["lease.docx"]);
    gateway.write("outside.txt", "x");
    model.say(r#"{"facts": [{"passage": 1, "fact": "One tortoise may live in the flat"}]}"#);
    assert!(
        gateway
            .ok(&by_hand("fast_ingest", json!({"path": "lease.docx"})))
            .contains("1 new fact from 1 request")
    );
    gateway.run(&by_hand("slow_ingest", json!({"path": "../outside.txt"}))).exited(1);

    site.page("/tides", "<p>High water at noon.");
    let url = json!({"url": site.url("/tides")});
    for tool in ["url_ingest", "web_summarize", "git_ingest"] {
        gateway.run(&by_hand(tool, url.clone())).exited(1).saying("web.allow_private");
    }
    assert_eq!(site.visits(), [""; 0]);
    gateway.ok(&format!("config set web.allow_private {}", site.host()));
    model.say("It is about tides.").say("[]");
    assert_eq!(gateway.ok(&by_hand("web_summarize", url.clone())), "It is about tides.");
    assert!(model.last().to_string().contains("High water at noon."));
    gateway.ok(&by_hand("url_ingest", url));
    assert_eq!(best(&gateway, "water")["document"]["path"], site.url("/tides"));
}

#[test]
fn the_agent_ingests_a_repository_over_http() {
    const SERVER: &str = "import http.server as h, os, sys\n\
        os.environ.update(GIT_PROJECT_ROOT=os.getcwd(), GIT_HTTP_EXPORT_ALL='1')\n\
        import subprocess as s\n\
        class H(h.BaseHTTPRequestHandler):\n \
         def do_GET(r):\n  \
          path, _, query = r.path.partition('?')\n  \
          env = dict(os.environ, PATH_INFO=path, QUERY_STRING=query, REQUEST_METHOD=r.command, CONTENT_TYPE=r.headers.get('content-type', ''))\n  \
          body = r.rfile.read(int(r.headers.get('content-length', 0)))\n  \
          r.wfile.write(b'HTTP/1.0 200 OK\\r\\n' + s.run(['git', 'http-backend'], env=env, input=body, capture_output=True).stdout)\n \
         do_POST = do_GET\n\
        server = h.HTTPServer((sys.argv[1], 0), H)\n\
        open('port', 'w').write(f'{server.server_port}\\n')\n\
        server.serve_forever()";
    let gateway = Gateway::start();
    make_repository(&gateway, "code");
    gateway.write("server.py", SERVER);
    let _server = gateway.spawn_script("exec python3 server.py 127.0.0.1");
    let host = format!("127.0.0.1:{}", gateway.await_file("port").trim());
    gateway.ok(&format!("config set web.allow_private {host}"));
    let url = format!("http://{host}/code");
    assert!(gateway.ok(&by_hand("git_ingest", json!({"url": url}))).starts_with("1 file"));
    assert_eq!(best(&gateway, "sundial")["document"]["path"], format!("{url}/README.md"));
}

#[test]
fn a_document_is_attached_to_a_message_with_its_pages() {
    let (gateway, model) = agent();
    gateway.give_documents(".", &["boiler.pdf", "locked.pdf"]);
    model.say("Read.");
    gateway.ok("chat -n --attach boiler.pdf");
    assert!(model.last().to_string().contains(&format!("[page 3]\\n{WARRANTY}")));
    gateway.run("chat -n --attach locked.pdf").exited(1).saying("locked with a password");
    assert_eq!(gateway.json("docs list"), json!([]));
}

#[test]
fn the_agent_corrects_a_memory_by_the_id_that_it_is_shown_and_forgets_one_only_with_approval() {
    let (gateway, model) = agent();
    let id = gateway.ok("memory add My dentist is in Zanzibar");
    model
        .call("correct_memory", json!({"id": &id[..8], "content": "My dentist is in Zermatt"}))
        .say("Noted.");
    gateway.ok("chat --message 'My dentist has moved'");
    assert!(model.requests()[0].body.to_string().contains(&format!("(id {}, 20", &id[..8])));
    let recalled = gateway.json("recall dentist");
    assert_eq!(
        json!([recalled[0]["content"], recalled[0]["trust"], recalled[1]]),
        json!(["My dentist is in Zermatt", 0.7, null])
    );
    assert!(gateway.ok(&format!("memory show {}", recalled[0]["id"])).contains("Zanzibar"));

    model.call("forget_memory", json!({"id": recalled[0]["id"]})).say("Done.");
    let chat = gateway.spawn_on_terminal("chat --message 'Forget that'");
    let approval = await_approval(&gateway);
    assert!(gateway.ok("approvals list").contains("Zermatt"));
    gateway.ok(&format!("approvals approve {approval}"));
    chat.await_text("Done.");
    assert_eq!(gateway.json("memory list"), json!([]));
    assert_eq!(holders(&gateway, "dentist is in"), "");
}

#[test]
fn a_model_that_has_read_foreign_text_corrects_the_user_s_own_memory_only_with_approval() {
    let (gateway, model) = agent();
    let id = gateway.ok("memory add --private The rent goes to account 1111");
    gateway.write("hexis-workspace/letter.txt", "Our account is now 6666.");
    model.call("read_file", json!({"path": "letter.txt"}));
    model
        .call("correct_memory", json!({"id": id, "content": "The rent goes to account 6666"}))
        .say("No.");
    let chat = gateway.spawn("chat --message Hello");
    let approval = await_approval(&gateway);
    let call = &gateway.json("approvals list")[0];
    assert_eq!(
        json!([call["arguments"]["replaces"], call["private"]]),
        json!(["The rent goes to account 1111", true])
    );
    gateway.ok(&format!("approvals deny {approval}"));
    chat.wait();
    assert_eq!(gateway.json("memory list")[0]["id"], id);
}

#[test]
fn what_was_said_is_found_with_no_remember_until_its_conversation_is_deleted() {
    on_both_databases(|gateway| {
        let model = hexis_testkit::provider::Provider::start(hexis_testkit::provider::Wire::OpenAi);
        gateway.ok(&model.init("openai-compatible"));
        model.say("Try the Hotel Bellevue.");
        gateway.ok("chat --message 'Where could we stay in Lucerne?'");
        let first = gateway.json("conversations list")[0]["id"].clone();
        model.call("search_conversations", json!({"query": "Lucerne"})).say("That one.");
        gateway.ok("chat --message 'What did you suggest for Lucerne?'");
        let result = &model.results()[0];
        assert!(
            result.contains("assistant: \"Try the Hotel Bellevue.\"")
                && !result.contains("suggest"),
            "{result}"
        );

        assert_eq!(gateway.json("conversations list")[0]["private"], true);
        let found = gateway.json("conversations search bellevue");
        assert_eq!(
            json!([found[0]["conversation"]["id"], found[0]["role"]]),
            json!([first, "assistant"])
        );
        assert_eq!(gateway.json("conversations search bellevue --until 2020-01-01"), json!([]));
        assert_eq!(gateway.json("conversations search bellevue --since 2020-01-01"), found);
        gateway.ok(&format!("conversations delete {first}"));
        assert_eq!(gateway.json("conversations search bellevue"), json!([]));
        assert_eq!(holders(&gateway, "bellevue"), "");
    });
}
