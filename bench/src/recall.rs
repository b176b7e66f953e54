//! How fast a recall is among 100,000 memories, and how good among a few.

mod corpus;
mod quality;
mod speed;

use hexis_testkit::world::Gateway;
use serde_json::{Value, json};

use crate::figure::Figure;

pub fn measure() -> Vec<Figure> {
    quality::measure().into_iter().chain(speed::measure()).collect()
}

/// A gateway's HTTP API, over one connection.
struct Api {
    agent: ureq::Agent,
    base: String,
    authorization: String,
}

impl Api {
    fn of(gateway: &Gateway) -> Self {
        Self {
            agent: ureq::Agent::config_builder().proxy(None).build().new_agent(),
            base: format!("http://{}/api", gateway.json("status")["api"].as_str().unwrap()),
            authorization: format!("Bearer {}", gateway.ok("tokens create bench --scope admin")),
        }
    }

    fn post(&self, path: &str, body: &Value) -> Value {
        let request = (self.agent.post(format!("{}{path}", self.base)))
            .header("Authorization", &self.authorization)
            .content_type("application/json");
        let mut answer = request.send(body.to_string()).unwrap();
        serde_json::from_str(&answer.body_mut().read_to_string().unwrap()).unwrap()
    }

    /// The contents of the best five. Fails unless the search used the model, or did not, as said.
    fn recall(&self, query: &str, with_model: bool) -> Vec<String> {
        let answer = self.post("/memories/recall", &json!({"query": query, "limit": 5}));
        assert_eq!(answer["notice"].is_null(), with_model, "{answer}");
        let found = answer["items"].as_array().unwrap();
        found.iter().map(|found| found["content"].as_str().unwrap().to_owned()).collect()
    }
}
