//! The HTTP API's tokens and guards.

use hexis_testkit::world::{Gateway, Node, mesh};
use serde_json::{Value, json};

/// A request such as `GET /nodes`, and the status and body of its answer.
pub fn call(
    gateway: &Gateway,
    request: &str,
    headers: &[(&str, &str)],
    body: &Value,
) -> (u16, Value) {
    let (method, path) = request.split_once(' ').unwrap();
    let address = gateway.json("status")["api"].as_str().unwrap().to_owned();
    let root = if path == "/mcp" { "" } else { "/api" };
    let mut request = ureq::http::Request::builder()
        .method(method)
        .uri(format!("http://{address}{root}{path}"))
        .header("Content-Type", "application/json");
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build();
    let mut response = agent.new_agent().run(request.body(body).unwrap()).unwrap();
    let text = response.body_mut().read_to_string().unwrap();
    (response.status().as_u16(), serde_json::from_str(&text).unwrap_or(text.into()))
}

pub fn bearer(gateway: &Gateway, scope: &str) -> String {
    format!("Bearer {}", gateway.ok(&format!("tokens create {scope} --scope {scope}")))
}

#[test]
fn a_token_does_what_its_scope_allows_until_it_is_revoked() {
    let (gateway, node) = mesh();
    node.ok("node allow hello -- echo hello");
    let job = json!({"node": "desk", "capability": "system.run", "command": "hello"});
    let requests = [("GET /nodes", Value::Null), ("POST /jobs", job), ("POST /invites", json!({}))];
    let statuses = |token: &str| {
        let headers = [("Authorization", token)];
        requests.each_ref().map(|(request, body)| call(&gateway, request, &headers, body).0)
    };
    assert_eq!(statuses("Bearer guess"), [401; 3]);
    for (scope, expected) in
        [("read", [200, 403, 403]), ("run", [200, 200, 403]), ("admin", [200; 3])]
    {
        let token = bearer(&gateway, scope);
        assert_eq!(statuses(&token), expected, "{scope}");
        assert_eq!(gateway.json("tokens list")[1]["name"], scope);
        gateway.shell(&format!("! grep -rqF -e '{}' .hexis", &token["Bearer ".len()..]));
        gateway.ok(&format!("tokens revoke {scope}"));
        assert_eq!(statuses(&token), [401; 3]);
    }

    let cli = format!("Bearer {}", gateway.read(".hexis/instances/default/cli.token").trim());
    gateway.ok("tokens revoke cli");
    assert_eq!(statuses(&cli), [401; 3]);
}

#[test]
fn another_program_can_decide_a_pairing_once() {
    let (gateway, mut node) = (Gateway::start(), Node::init("desk"));
    node.dial(&gateway.url());
    let approve = format!("POST /pairings/{}/approve", gateway.await_code(1));
    let token = bearer(&gateway, "admin");
    let decide = || call(&gateway, &approve, &[("Authorization", &token)], &json!({}));
    assert_eq!(decide().0, 200);
    assert_eq!(decide().1["error"]["code"], "decided");
    gateway.await_online("desk", true);
}

#[test]
fn a_web_page_is_kept_out_even_with_a_token() {
    let gateway = Gateway::start();
    let token = bearer(&gateway, "read");
    for (header, status) in [
        (("Host", "localhost:8080"), 200),
        (("Host", "rebound.example"), 403),
        (("Host", "127.0.0.1.rebound.example"), 403),
        (("Origin", "https://page.example"), 403),
        (("Origin", "http://127.0.0.1:3000"), 403),
        (("Origin", "null"), 403),
    ] {
        let headers = [("Authorization", token.as_str()), header];
        assert_eq!(call(&gateway, "GET /status", &headers, &Value::Null).0, status, "{header:?}");
    }
    assert_eq!(call(&gateway, "GET /status", &[], &Value::Null).0, 401);
}

#[test]
fn every_error_has_one_shape() {
    let gateway = Gateway::start();
    let token = bearer(&gateway, "admin");
    let with_env = json!({"node": "a", "capability": "system.run", "command": "a", "env": {}});
    for (request, body, status, code) in [
        ("GET /nothing", Value::Null, 404, "not_found"),
        ("GET /nodes/nobody", Value::Null, 404, "not_found"),
        ("GET /jobs?state=odd", Value::Null, 400, "invalid"),
        ("POST /jobs", with_env, 422, "invalid"),
        ("POST /invites", json!({"expires_seconds": -1}), 422, "invalid"),
    ] {
        let (found, answer) = call(&gateway, request, &[("Authorization", &token)], &body);
        assert_eq!((found, answer["error"]["code"].as_str()), (status, Some(code)), "{request}");
        assert!(answer["error"]["message"].is_string());
    }
}

#[test]
fn the_document_in_the_manual_is_the_one_that_is_served() {
    let gateway = Gateway::start();
    let served = call(
        &gateway,
        "GET /openapi.json",
        &[("Authorization", &bearer(&gateway, "read"))],
        &Value::Null,
    )
    .1;
    let kept: Value = serde_json::from_str(include_str!("../../docs/openapi.json")).unwrap();
    assert!(served == kept, "run: make docs");
}

#[test]
fn each_route_takes_the_scope_that_the_document_names_and_each_list_is_paged() {
    let gateway = Gateway::start();
    let document: Value = serde_json::from_str(&gateway.ok("api --openapi")).unwrap();
    let [mcp, read, run] = ["mcp", "read", "run"].map(|scope| bearer(&gateway, scope));
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let lesser = match operation["description"].as_str().unwrap().split('`').nth(1).unwrap()
            {
                "read" => &mcp,
                "run" => &read,
                _ => &run,
            };
            let request = format!(
                "{} {}",
                method.to_uppercase(),
                path["/api".len()..].replace(['{', '}'], "")
            );
            assert_eq!(
                call(&gateway, &request, &[("Authorization", lesser)], &Value::Null).0,
                403,
                "{request}"
            );
            let is_list = operation["responses"].to_string().contains("Page\"");
            assert_eq!(
                operation["parameters"].to_string().contains("\"cursor\""),
                is_list,
                "{request}"
            );
        }
    }
    assert_eq!(
        call(&gateway, "GET /config?reveal=true", &[("Authorization", &run)], &Value::Null).0,
        403
    );

    let page = |query: &str| {
        call(&gateway, &format!("GET /tools?{query}"), &[("Authorization", &read)], &Value::Null).1
    };
    let second = page(&format!("limit=2&cursor={}", page("limit=2")["next"].as_str().unwrap()));
    assert_eq!(second["items"].as_array().unwrap(), &page("")["items"].as_array().unwrap()[2..4]);
}

#[test]
fn an_uploaded_skill_writes_nothing_outside_itself() {
    let gateway = Gateway::start();
    let (token, outside) = (bearer(&gateway, "admin"), gateway.path("outside"));
    for (folder, path) in
        [("tea", outside.to_str().unwrap()), ("tea", "../../outside"), ("..", "outside")]
    {
        let parcel = json!({"folder": folder, "files": [{"path": path, "base64": ""}]});
        let (status, answer) =
            call(&gateway, "POST /skills", &[("Authorization", &token)], &parcel);
        assert!(status == 422 && answer.to_string().contains("no path within"), "{answer}");
    }
    assert!(!outside.exists());
}
