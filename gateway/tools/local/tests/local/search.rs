use hexis_local::Error;
use hexis_local::web::{self, Engine};
use serde_json::{Value, json};

use crate::server::{Server, reply};
use crate::{LIMIT, args, assert_has};

const KEY: &str = "tvly-test-key";

async fn answering(status: u16, body: Value) -> Server {
    Server::new(reply(status, "Content-Type: application/json", body.to_string())).await
}

fn tavily(server: &Server) -> Engine {
    Engine::Tavily { key: KEY.into(), url: Some(server.url()) }
}

fn searxng(server: &Server) -> Engine {
    Engine::Searxng { url: format!("{}/searx/", server.url()) }
}

async fn search(engine: Engine, count: usize) -> Result<String, Error> {
    web::search(args(json!({"query": "tea & cake", "max_results": count})), &engine, LIMIT).await
}

#[tokio::test]
async fn tavily_is_posted_json_with_the_key_as_a_bearer_token() {
    let hit = json!({"title": "Tea", "url": "https://tea.invalid/", "content": "Hot\n water", "score": 0.8});
    let server =
        answering(200, json!({"answer": null, "results": [hit], "response_time": 1.2})).await;
    assert_eq!(
        search(tavily(&server), 99).await.unwrap(),
        "1. Tea\nhttps://tea.invalid/\nHot water"
    );

    let requests = server.requests();
    let (head, body) = requests[0].split_once("\r\n\r\n").unwrap();
    assert!(head.starts_with("POST /search "));
    assert_has(head, &format!("authorization: Bearer {KEY}"));
    assert_has(head, "content-type: application/json");
    assert_eq!(body.parse::<Value>().unwrap(), json!({"query": "tea & cake", "max_results": 20}));
}

#[tokio::test]
async fn searxng_is_asked_for_json_and_its_page_is_cut_to_the_count() {
    let hits =
        ["a", "b", "c"].map(|name| json!({"title": name, "url": format!("http://{name}.invalid")}));
    let server =
        answering(200, json!({"results": hits, "unresponsive_engines": [["x", "timeout"]]})).await;
    let found = search(searxng(&server), 2).await.unwrap();
    assert_eq!(found, "1. a\nhttp://a.invalid\n\n2. b\nhttp://b.invalid");
    assert!(server.requests()[0].starts_with("GET /searx/search?q=tea+%26+cake&format=json "));
}

#[tokio::test]
async fn long_results_are_cut_and_say_so() {
    let hit = json!({"title": "Tea", "url": "https://tea.invalid/", "content": "é".repeat(9000)});
    let server = answering(200, json!({"results": vec![hit; 20]})).await;
    let found = search(tavily(&server), 20).await.unwrap();
    assert!(found.len() <= LIMIT);
    assert_has(&found, "3. Tea");
    assert_has(&found, "[Cut.");
}

#[tokio::test]
async fn no_results_differ_from_failed_sources() {
    let empty = answering(200, json!({"results": [], "unresponsive_engines": []})).await;
    assert_has(search(searxng(&empty), 5).await.unwrap(), "No results");
    let blocked =
        answering(200, json!({"results": [], "unresponsive_engines": [["x", "CAPTCHA"]]})).await;
    assert_has(search(searxng(&blocked), 5).await.unwrap_err(), "CAPTCHA");
}

#[tokio::test]
async fn a_refusal_names_the_next_step_and_never_the_key() {
    let complaint = json!({"detail": {"error": format!("Invalid key {KEY}")}});
    for (status, advice) in
        [(401, "set-api-key tavily KEY"), (432, "usage limit"), (429, "later"), (200, "network")]
    {
        let error =
            search(tavily(&answering(status, complaint.clone()).await), 5).await.unwrap_err();
        assert!(!format!("{error} {error:?}").contains(KEY), "{error}");
        assert_has(error, advice);
    }
    assert_has(
        search(searxng(&answering(403, json!(null)).await), 5).await.unwrap_err(),
        "search.formats",
    );
    let page = Server::of("text/html", "<p>Welcome").await;
    assert_has(search(searxng(&page), 5).await.unwrap_err(), "web.searxng_url");
}

#[tokio::test]
async fn the_key_does_not_follow_a_redirect() {
    let elsewhere = answering(200, json!({"results": []})).await;
    let server = Server::new(reply(307, &format!("Location: {}", elsewhere.url()), "")).await;
    assert_has(search(tavily(&server), 5).await.unwrap_err(), "307");
    assert!(elsewhere.requests().is_empty());
}
