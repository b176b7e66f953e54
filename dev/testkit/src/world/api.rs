//! A gateway's HTTP API, over connections that are kept.

use std::fs;
use std::path::PathBuf;
use std::sync::RwLock;

use serde_json::Value;

use super::Gateway;

pub struct Api {
    agent: ureq::Agent,
    report: PathBuf,
    base: RwLock<String>,
    authorization: String,
}

impl Api {
    pub fn of(gateway: &Gateway) -> Self {
        let token = format!("tokens create t{} --scope admin", rand::random::<u32>());
        let api = Self {
            agent: ureq::Agent::config_builder().proxy(None).build().new_agent(),
            report: gateway.path(Gateway::FOLDER).join("gateway.json"),
            base: RwLock::default(),
            authorization: format!("Bearer {}", gateway.ok(&token)),
        };
        api.find();
        api
    }

    /// The whole answer, which may be a stream. After a failure, the gateway is looked for anew.
    pub fn try_call(&self, path: &str, body: Option<&Value>) -> Result<Vec<u8>, ureq::Error> {
        let (url, token) = (format!("{}{path}", self.base.read().unwrap()), &self.authorization);
        let answer = match body {
            None => self.agent.get(url).header("Authorization", token).call(),
            Some(body) => (self.agent.post(url).header("Authorization", token))
                .content_type("application/json")
                .send(body.to_string()),
        };
        let read =
            answer.and_then(|mut it| it.body_mut().with_config().limit(u64::MAX).read_to_vec());
        read.inspect_err(|_| self.find())
    }

    /// Sends bytes, and returns the JSON of an answer that is no error.
    pub fn put(&self, path: &str, body: &[u8]) -> Result<Value, ureq::Error> {
        let request = self.agent.put(format!("{}{path}", self.base.read().unwrap()));
        let mut answer = request.header("Authorization", &self.authorization).send(body)?;
        Ok(serde_json::from_slice(&answer.body_mut().read_to_vec()?).unwrap())
    }

    pub fn post_for_text(&self, path: &str, body: &Value) -> String {
        String::from_utf8_lossy(&self.try_call(path, Some(body)).unwrap()).into_owned()
    }

    pub fn post(&self, path: &str, body: &Value) -> Value {
        serde_json::from_str(&self.post_for_text(path, body)).unwrap()
    }

    pub fn try_get(&self, path: &str) -> Option<Value> {
        serde_json::from_slice(&self.try_call(path, None).ok()?).ok()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        crate::wait_until(path, || self.try_get(path))
    }

    fn find(&self) {
        let report = fs::read(&self.report).unwrap_or_default();
        if let Ok(report) = serde_json::from_slice::<Value>(&report) {
            *self.base.write().unwrap() = format!("http://{}/api", report["api"].as_str().unwrap());
        }
    }
}
