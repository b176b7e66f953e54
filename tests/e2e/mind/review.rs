//! Staged and analysis records, and `hexis import-review`.

use serde_json::json;

use super::{BELIEF, TEA, column, file, memories, put, told};
use crate::agent::agent;

#[test]
fn a_staged_record_reaches_no_recall_and_no_prompt_until_it_is_accepted() {
    let (gateway, model) = agent();
    let edge = json!({"source_ref": "@m1", "target_ref": "@m2", "edge_type": "ASSOCIATED"});
    let belief = json!({"ref": "@w1", "content": BELIEF});
    put(
        &gateway,
        &file(
            "telepathy",
            json!({"memories": memories(), "relationships": [edge], "worldview": [belief]}),
        ),
    );
    assert_eq!(
        gateway.json("import in.json --confirm-intent telepathy")["strategy"],
        "deliberative"
    );
    assert_eq!(gateway.json("recall tea"), json!([]));
    let said = told(&gateway, &model, "How does Zoë take her tea? Gardens?");
    assert!(
        !said.contains(TEA)
            && !said.contains(BELIEF)
            && !gateway.ok("export --mind -o -").contains(TEA)
    );

    let ids = column(&gateway, "import-review list", "id");
    let review =
        |line: &str, place: usize| gateway.run(&format!("import-review {line} {}", ids[place]));
    review("accept", 2).exited(1).saying("to be accepted first");
    review("accept", 3).exited(1).saying("bootstrap_state_violation");
    review("quote --rationale 'Not mine'", 3).exited(0);
    assert_eq!(column(&gateway, "memory list --status archived", "content"), [BELIEF]);
    let modify = "modify --modification-kind correction --rationale 'She told me' --changes";
    review(&format!(r#"{modify} '{{"content": 5}}'"#), 0)
        .exited(1)
        .saying("content: it must be text");
    review(&format!(r#"{modify} '{{"contnt": "x"}}'"#), 0).exited(1).saying("no field");
    review(&format!(r#"{modify} '{{"importance": 7}}'"#), 0).exited(1).saying("from 0 to 1");
    review(&format!(r#"{modify} '{{"ref": "x"}}'"#), 0).exited(1).saying("cannot be changed");
    review(&format!(r#"{modify} '{{"content": "Zoë drinks her tea with lemon"}}'"#), 0).exited(0);
    review("accept", 0).exited(0);
    review("accept", 0).exited(1).saying("accepted already");
    assert_eq!(column(&gateway, "recall tea", "foreign"), [true]);
    assert!(told(&gateway, &model, "How does Zoë take her tea?").contains("with lemon"));
    assert!(gateway.ok("export --intent telepathy").contains("derived_from_import"));

    review("demote --rationale Later", 1).exited(0);
    assert_eq!(column(&gateway, "import-review list --state analysis", "id"), [ids[1].clone()]);
    review("promote --rationale Now", 1).exited(0);
    review("reject --rationale 'Too private'", 1).exited(0);
    let history = &gateway.json("import-review list --state rejected")[0]["history"];
    assert_eq!(
        json!([0, 1, 2].map(|it| &history[it]["action"])),
        json!(["demote", "promote", "reject"])
    );
    assert_eq!(gateway.json("recall safe"), json!([]));
}

#[test]
fn an_analysis_record_is_kept_apart_and_has_to_be_promoted_first() {
    let (gateway, model) = agent();
    put(&gateway, &file("analysis", json!({"memories": memories()})));
    gateway.ok("import in.json --confirm-intent analysis");
    assert_eq!(gateway.json("import-review list"), json!([]));
    assert!(!told(&gateway, &model, "How does Zoë take her tea?").contains(TEA));
    let id = &column(&gateway, "import-review list --state analysis", "id")[0];
    gateway.run(&format!("import-review accept {id}")).exited(1).saying("no staged record");
    gateway.ok(&format!("import-review promote {id} --rationale Useful"));
    gateway.ok(&format!("import-review accept {id}"));
    assert_eq!(column(&gateway, "recall tea", "content"), [TEA]);
}
