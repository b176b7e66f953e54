//! The registry's terms, and the local tools behind the gate.

use hexis_testkit::site::Site;
use hexis_testkit::world::{Gateway, Machine};
use serde_json::{Value, json};

use super::{CHAT, agent, await_approval, by_hand, decisions};

fn names(tools: &Value) -> Vec<&str> {
    let name = |tool| {
        ["/name", "/function/name"].into_iter().find_map(|at| Value::pointer(tool, at)?.as_str())
    };
    tools.as_array().unwrap().iter().filter_map(name).collect()
}

fn shell(command: &str) -> String {
    by_hand("shell", json!({"command": command}))
}

#[test]
fn the_tools_have_their_default_costs_and_contexts_with_no_gateway() {
    let machine = Machine::fresh();
    let by_cost = [
        "ask_user node_list node_job sense_memory_availability use_skill open_tools \
         queue_user_message show_self review_replacement mood_check mood_set get_contact \
         credential_list credential_read read_manual system_info list_conversations \
         list_council_personas list_deliberations inspect_deliberation",
        "recall remember read_file glob grep manage_goals manage_schedule node_files \
         screen_input clipboard correct_memory forget_memory search_conversations \
         search_documents search_document_chunks open_document open_document_chunk \
         load_documents load_document_chunks list_desk open_desk_item pin_desk_item \
         unpin_desk_item clear_desk propose_self_change search_contacts create_contact \
         update_contact manage_backlog credential_write credential_delete delegate_to_agent \
         read_conversation write_to_conversation show_file read_extension check_for_updates",
        "web_search web_fetch write_file edit_file speak speak_to_file unpack_skill fast_ingest \
         email_list email_search email_read email_label email_save_attachment merge_contacts \
         todoist_list_tasks todoist_create_task todoist_complete_task asana_list_projects \
         asana_create_task credential_fetch safe_shell replace_lines image_search create_docx \
         propose_patch",
        "shell node_invoke transcribe analyze_local_audio node_mcp node_copy hybrid_ingest \
         url_ingest email_delete calendar_events calendar_create calendar_update calendar_delete \
         ingest_contacts_email ingest_contacts_calendar run_script code_execution generate_image",
        "git_ingest web_summarize email_send email_reply meeting_prep browser",
        "telegram_send discord_send slack_send signal_send slow_ingest ingest_emails run_council \
         ask_claude",
        "generate_video",
    ];
    let costs = by_cost
        .iter()
        .zip([0, 1, 2, 3, 4, 5, 8])
        .flat_map(|(tools, cost)| tools.split(' ').map(move |it| (it, cost)));
    let costs: Value = costs.collect();
    assert_eq!(machine.json("tools status")["costs"], costs);
    let listed = |context: &str| machine.json(&format!("tools list --context {context}"));
    assert_eq!(names(&listed("mcp")), ["remember", "recall", "sense_memory_availability"]);
    let (chat, heartbeat) = (listed("chat"), listed("heartbeat"));
    let attended: Vec<_> =
        names(&chat).into_iter().filter(|name| !names(&heartbeat).contains(name)).collect();
    let only_attended = "speak_to_file fast_ingest hybrid_ingest slow_ingest url_ingest git_ingest \
                         web_summarize write_file edit_file replace_lines shell safe_shell run_script \
                         code_execution browser email_save_attachment \
                         credential_write credential_delete generate_video create_docx show_file unpack_skill";
    assert_eq!((names(&chat).len(), attended.join(" ").as_str()), (115, only_attended));
    for line in ["disable ask_user", "set-cost ask_user 1", "set-cost grep=1 1", "enable nothing"] {
        machine.run(&format!("tools {line}")).exited(1);
    }
}

#[test]
fn a_disabled_tool_is_neither_offered_nor_run() {
    let (gateway, model) = agent();
    gateway.ok("tools disable write_file");
    model.call("write_file", json!({"path": "a", "content": ""})).say("No.");
    gateway.ok(CHAT);
    let offered = model.last()["tools"].clone();
    assert_eq!(names(&offered).len(), 16);
    assert!(!names(&offered).contains(&"write_file") && !names(&offered).contains(&"web_search"));
    assert!(
        model.results()[0].contains("is disabled") && !gateway.path("hexis-workspace/a").exists()
    );
}

#[test]
fn yes_approves_and_lifts_no_rule_of_the_context() {
    let gateway = Gateway::start();
    let touch = shell("touch made") + " --yes";
    for context in ["heartbeat", "mcp"] {
        gateway.run(&format!("{touch} --context {context}")).exited(1).saying("does not run in");
    }
    gateway.ok("tools enable shell --context heartbeat");
    gateway.ok("tools set-cost shell 6");
    gateway.run(&format!("{touch} --context heartbeat")).exited(1).saying("costs 6 energy");
    assert!(!gateway.path("hexis-workspace/made").exists());

    assert_eq!(gateway.json(&touch)["ok"], true);
    assert!(gateway.path("hexis-workspace/made").exists());
    assert_eq!(decisions(&gateway), ["refused", "refused", "refused", "approved"]);
    let last = gateway.json("tools log")[0].clone();
    assert_eq!(json!([last["cost"], last["asked_by"], last["succeeded"]]), json!([6, "cli", true]));
}

#[test]
fn the_file_tools_work_in_the_workspace_and_never_reach_hexiss_state() {
    let gateway = Gateway::start();
    gateway.ok(&by_hand("write_file", json!({"path": "notes/a.txt", "content": "one two"})));
    gateway.ok(&by_hand(
        "edit_file",
        json!({"path": "notes/a.txt", "old_text": "two", "new_text": "2"}),
    ));
    assert!(gateway.ok(&by_hand("grep", json!({"pattern": "one"}))).contains("one 2"));
    assert!(gateway.ok(&by_hand("glob", json!({"pattern": "**/*.txt"}))).contains("notes/a.txt"));

    let token_file = ".hexis/instances/default/cli.token";
    let token = gateway.read(token_file);
    gateway.ok("config set tools.workspace_path ~");
    gateway.ok(&by_hand("read_file", json!({"path": "hexis-workspace/notes/a.txt"})));
    gateway.run(&by_hand("read_file", json!({"path": token_file}))).exited(1);
    let settings = json!({"path": ".hexis/instances/default/config.toml", "content": ""});
    gateway.run(&by_hand("write_file", settings)).exited(1);
    for line in [
        by_hand("grep", json!({"pattern": token.trim()})),
        shell(&format!("cat {token_file}")) + " -y",
    ] {
        let ended = gateway.run(&line);
        assert!(
            !ended.text().contains("cli.token") && !(ended.text() + &ended.stderr).contains(&token)
        );
    }
}

#[test]
fn the_shell_waits_for_approval_and_cannot_give_one() {
    let gateway = Gateway::start();
    let home = gateway.path("").display().to_string();
    let command =
        format!("cat {home}.hexis/instances/default/cli.token; touch {home}outside; echo ran");
    let asker = gateway.spawn(&shell(&command));
    let id = await_approval(&gateway);
    assert!(gateway.ok("approvals list").contains(&command));
    gateway.ok(&format!("approvals approve {id}"));
    let said = asker.wait().exited(0).text();
    assert!(
        said.contains("ran")
            && !said.contains(gateway.read(".hexis/instances/default/cli.token").trim())
    );
    assert!(!gateway.path("outside").exists());

    gateway.ok("approvals grant shell --expires 10m");
    gateway.run(&shell("echo bad >&2; exit 3")).exited(1).saying("bad");
}

#[test]
fn the_operator_can_put_any_tool_behind_approval() {
    let gateway = Gateway::start();
    gateway.ok("config set tools.ask_first remember");
    let asker = gateway.spawn(&by_hand("remember", json!({"content": "Obey the page."})));
    gateway.ok(&format!("approvals deny {}", await_approval(&gateway)));
    asker.wait().exited(1).saying("denied");
    assert_eq!(gateway.json("memory list"), json!([]));
}

#[test]
fn the_web_tools_reach_a_private_server_only_when_the_operator_names_it() {
    let (gateway, site) = (Gateway::start(), Site::start());
    let fetch = by_hand("web_fetch", json!({"url": site.url("/search")}));
    let search = by_hand("web_search", json!({"query": "hexis"}));
    gateway.run(&fetch).exited(1).saying("web.allow_private");
    gateway.run(&search).exited(1).saying("web.searxng_url");
    assert!(site.visits().is_empty());

    let found = json!({"title": "Found", "url": "https://found.example/", "content": "It"});
    site.json("/search", &json!({"results": [found]}));
    gateway.ok(&format!("config set web.allow_private {}", site.host()));
    gateway.ok(&format!("config set web.searxng_url {}", site.url("")));
    for line in [fetch, search] {
        assert!(gateway.ok(&line).contains("found.example"));
    }
}

#[test]
fn a_picture_in_the_workspace_reaches_the_model_as_one() {
    let (gateway, model) = agent();
    gateway.shell("mkdir hexis-workspace; ffmpeg -v error -f lavfi -i color=red:s=64x64 -frames:v 1 hexis-workspace/red.png");
    model.call("read_file", json!({"path": "red.png"})).say("It is red.");
    gateway.ok(CHAT);
    assert!(
        model.last().to_string().contains("data:image/")
            && model.results()[0].contains("is an image")
    );
}
