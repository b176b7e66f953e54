//! A gateway's HTTP API, over one connection.

use hexis_testkit::world::Gateway;
use serde_json::Value;

pub struct Api {
    agent: ureq::Agent,
    base: String,
    authorization: String,
}

impl Api {
    pub fn of(gateway: &Gateway) -> Self {
        Self {
            agent: ureq::Agent::config_builder().proxy(None).build().new_agent(),
            base: format!("http://{}/api", gateway.json("status")["api"].as_str().unwrap()),
            authorization: format!("Bearer {}", gateway.ok("tokens create bench --scope admin")),
        }
    }

    /// The whole answer, which may be a stream.
    pub fn post_for_text(&self, path: &str, body: &Value) -> String {
        let request = (self.agent.post(format!("{}{path}", self.base)))
            .header("Authorization", &self.authorization)
            .content_type("application/json");
        request.send(body.to_string()).unwrap().body_mut().read_to_string().unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> Value {
        serde_json::from_str(&self.post_for_text(path, body)).unwrap()
    }
}
