//! Replacing a protected section: the agent's answer, and the operator's override.

use hexis_contract::{OPERATOR_KEY, OVERRIDE_PHRASE};
use hexis_testkit::provider::Provider;
use hexis_testkit::world::{Api, Gateway, quote};
use serde_json::{Value, json};

use super::exchange::validate;
use super::{BELIEF, fern, put, steps, told};
use crate::agent::{agent, by_hand};

const REPLACE: &str = "import in.json --strategy authoritative --replace worldview --replacement-rationale 'Zoë asked'";

fn request(gateway: &Gateway) -> Value {
    put(gateway, &fern());
    gateway.ok(&format!("{REPLACE} --confirm-intent port"));
    gateway.json("self replacements")[0]["id"].clone()
}

fn answer(gateway: &Gateway, model: &Provider, id: &Value, decision: &str) -> Value {
    model.call("review_replacement", json!({}));
    model
        .call("review_replacement", json!({"id": id, "decision": decision, "reason": "So I think"}))
        .say("Done.");
    gateway.ok("heartbeat now");
    gateway.json("self replacements")[0]["state"].clone()
}

fn has_belief(gateway: &Gateway) -> bool {
    gateway.ok("self show worldview").contains(BELIEF)
}

/// Makes a key with OpenSSL, and returns the command for an override without its signature.
fn prepare_override(gateway: &mut Gateway) -> String {
    put(gateway, &fern());
    let public = gateway
        .shell("openssl genpkey -algorithm ed25519 -out key.pem; openssl pkey -in key.pem -pubout");
    gateway.set_env([(OPERATOR_KEY, public.as_str())]);
    format!(
        "{REPLACE} --force-replace --override-reason-code agent_paused --override-evidence-ref report:1 --override-acknowledgement {}",
        quote(OVERRIDE_PHRASE)
    )
}

fn sign(gateway: &Gateway, command: &str) -> String {
    let payload =
        &gateway.json(&format!("{command} --dry-run"))["operator_override"]["payload_base64"];
    let script = format!(
        "echo {payload} | base64 -d > payload; openssl pkeyutl -sign -inkey key.pem -rawin -in payload | base64"
    );
    format!(
        "{command} --confirm-intent port --operator-signature {}",
        quote(&gateway.shell(&script))
    )
}

fn drift(gateway: &Gateway) {
    gateway.ok("config set agent.card.name Moss");
    gateway.ok("config set agent.card.values Thrift");
}

#[test]
fn the_agent_defers_and_then_accepts_and_the_operator_reverts() {
    let (mut gateway, model) = agent();
    let id = request(&gateway);
    assert!(
        !has_belief(&gateway) && told(&gateway, &model, "Hello").contains("review_replacement")
    );
    let impersonated =
        by_hand("review_replacement", json!({"id": id, "decision": "accept", "reason": "x"}));
    gateway.run(&impersonated).exited(1).saying("only the agent");
    assert_eq!(answer(&gateway, &model, &id, "defer"), "deferred");
    assert!(model.results()[0].contains(BELIEF) && model.results()[0].contains("Zoë asked"));
    gateway.restart();
    assert_eq!(answer(&gateway, &model, &id, "accept"), "executed");
    assert!(has_belief(&gateway) && gateway.json("self")["name"] == "Hexis");

    gateway.ok(&format!("self revert {id} --rationale 'A mistake'"));
    assert!(!has_belief(&gateway));
    let expected = [
        "replacement_requested",
        "imported",
        "replacement_deferred",
        "replacement_accepted",
        "replacement_executed",
        "replacement_reverted",
    ];
    assert_eq!(steps(&gateway), expected);
    gateway.ok("export --mind -o out.json");
    validate(&gateway, "out.json");
    assert!(gateway.read("out.json").contains("protected_section_reverted"));
}

#[test]
fn a_request_is_void_once_the_section_has_changed_and_a_same_section_needs_none_if_the_lineage_is_trusted()
 {
    let (gateway, model) = agent();
    let id = request(&gateway);
    drift(&gateway);
    assert_eq!(answer(&gateway, &model, &id, "accept"), "pending");
    assert!(model.results()[1].contains("has changed since"));
    gateway.ok(&format!("self cancel {id} --rationale Stale"));

    gateway.ok("import in.json --mind --confirm-intent port");
    for (flag, state) in [("", "pending"), ("--trust-matching-lineage-label", "verified")] {
        assert_eq!(
            gateway.json(&format!("{REPLACE} --confirm-intent port {flag}"))["replacements"][0]["state"],
            state
        );
    }
}

#[test]
fn an_override_signs_exactly_the_documented_payload_once_and_is_void_after_drift() {
    let (mut gateway, _model) = agent();
    let command = prepare_override(&mut gateway);
    let early = sign(&gateway, &command);
    let expected = format!(
        r#"{{"acknowledgement":"{OVERRIDE_PHRASE}","action":"hmx_operator_override_v1","operator_identity":null,"override_evidence_ref":"report:1","override_reason_code":"agent_paused","rationale":"Zo\u00eb asked","replacement_scope":[{{"imported_digest_v1":{},"local_digest_v1":{},"section":"worldview"}}],"source":{{"export_id":"exp_0123456789abcdef","export_intent":"port","hexis_lineage_id":"fern","origin_instance":"attic"}}}}"#,
        fern()["section_digests"]["worldview"],
        gateway.json("self show worldview")["sections"][0]["digest"]
    );
    assert_eq!(gateway.read("payload"), expected);
    gateway.run(&format!("{command} --confirm-intent port")).exited(1).saying("needs a signature");
    gateway.run(&early.replace("report:1", "report:2")).exited(1).saying("the signature is not");
    gateway
        .run(&early.replace("agent_paused", "agent_unresponsive"))
        .exited(1)
        .saying("not unresponsive");
    drift(&gateway);
    gateway.run(&early).exited(1).saying("the signature is not");
    assert_eq!(json!([gateway.json("memory list"), steps(&gateway)]), json!([[], []]));

    let signed = sign(&gateway, &command);
    gateway.ok(&signed);
    assert!(has_belief(&gateway) && steps(&gateway).contains(&"replacement_forced".into()));
    gateway.ok(&format!(
        "self revert {} --rationale Undo",
        gateway.json("self replacements")[0]["id"]
    ));
    gateway.run(&signed).exited(1).saying("used once");
    gateway.ok("export --mind -o out.json");
    validate(&gateway, "out.json");
}

#[test]
fn no_override_overrules_a_refusal_or_a_request_for_changes() {
    for (decision, state) in
        [("refuse", "refused"), ("request_modification", "modification_requested")]
    {
        let (mut gateway, model) = agent();
        let command = prepare_override(&mut gateway);
        let signed = sign(&gateway, &command);
        assert_eq!(answer(&gateway, &model, &request(&gateway), decision), state);
        gateway.run(&signed).exited(1).saying("no override overrules");
        assert!(!has_belief(&gateway));
    }
}

#[test]
fn the_gateway_s_own_key_counts_before_the_caller_s() {
    let (mut gateway, _model) = agent();
    prepare_override(&mut gateway);
    gateway.restart();
    let command = prepare_override(&mut gateway);
    gateway.run(&sign(&gateway, &command)).exited(1).saying("the signature is not");
    assert_eq!(Api::of(&gateway).get("/self/replacements")["items"], json!([]));
}
