//! Plugins' FastAPI routers.

use hexis_testkit::mcp::PYTHON;
use hexis_testkit::world::Gateway;
use serde_json::json;

use super::plugins::write_plugin;
use crate::agent::by_hand;
use crate::api::{bearer, call};

fn with_router() -> Gateway {
    let gateway = Gateway::start();
    write_plugin(&gateway, "routed", include_str!("routed.py"));
    std::os::unix::fs::symlink(&*PYTHON, gateway.path(Gateway::FOLDER).join("plugins/.venv"))
        .unwrap();
    let admin = bearer(&gateway, "admin");
    let (_, reloaded) =
        call(&gateway, "POST /plugins/reload", &[("Authorization", &admin)], &json!(null));
    assert_eq!(reloaded["items"][0]["loaded"], true, "{reloaded}");
    gateway
}

#[test]
fn a_router_is_served_behind_the_token_which_it_never_sees() {
    let gateway = with_router();
    let (read, run) = (bearer(&gateway, "read"), bearer(&gateway, "run"));
    let (none, empty, note) = (&json!(null), &json!({}), &json!({"text": "é"}));
    let ask =
        |request, token: &str, body| call(&gateway, request, &[("Authorization", token)], body);
    let status = "GET /notes/status?loud=1";
    assert_eq!(ask(status, "", none).0, 401);
    assert_eq!(ask(status, &read, none), (200, json!({"loud": true, "token": null})));
    assert_eq!(ask("POST /notes/2", &read, note).0, 403);
    assert_eq!(ask("POST /notes/0", &run, note), (409, json!({"detail": "taken"})));
    assert_eq!(ask("POST /notes/2", &run, empty).0, 422);
    assert_eq!(ask("POST /notes/1", &run, note), (500, json!("Internal Server Error")));
    assert_eq!(ask("POST /notes/2", &run, note), (201, json!({"share": 1.0, "text": "é"})));
    assert_eq!(ask("GET /nothing", &run, none).1["error"]["code"], "not_found");
}

#[test]
fn a_plugin_shadows_no_route_and_no_tool() {
    let gateway = with_router();
    let plugin = &gateway.json("plugins list")[0];
    assert_eq!(plugin["routes"], json!(["GET /api/notes/status", "POST /api/notes/{number}"]));
    assert_eq!((&plugin["tools"], plugin["warnings"].as_array().unwrap().len()), (&json!([]), 3));
    assert!(gateway.json("status")["listen"].is_string());
    assert!(!gateway.ok(&by_hand("recall", json!({"query": "x"}))).contains("shadow"));
}
