//! The services that make and find images and videos. They hold requests to the rules in OpenAI's
//! and Runway's own SDKs, and to those that Openverse's clients follow.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::accounts::{Answer, Internet};
use crate::chat::Request;

pub const KEY: &str = "k3y-0f-the-studio";
const FOUND: &str = "4bc43a04-ef46-4544-a0c1-63c63f56e276";

pub struct Studios {
    pub internet: Internet,
    state: Arc<Mutex<State>>,
}

type Service = fn(&mut State, &Request) -> Answer;

#[derive(Default)]
pub struct State {
    pub image: Vec<u8>,
    pub video: Vec<u8>,
    /// The body of each request that was charged for.
    pub paid: Vec<Value>,
    /// The next orders are charged for, and then get these statuses.
    pub faults: VecDeque<u16>,
    /// Whether videos are still being made.
    pub is_busy: bool,
    pub searches: Vec<String>,
}

impl Studios {
    pub fn start(internet: Internet) -> Self {
        let made = |kind: &str, format: &[&str]| {
            let mut ffmpeg = std::process::Command::new("ffmpeg");
            ffmpeg.args(["-v", "error", "-f", "lavfi", "-i", kind]).args(format).arg("-");
            ffmpeg.output().unwrap().stdout
        };
        let image =
            made("testsrc=size=320x200", &["-frames:v", "1", "-c:v", "png", "-f", "image2pipe"]);
        let video = made(
            "testsrc=size=160x90:duration=1",
            &["-pix_fmt", "yuv420p", "-movflags", "empty_moov", "-f", "mp4"],
        );
        let state = Arc::new(Mutex::new(State { image, video, ..State::default() }));
        let hosts: [(_, Service); 4] = [
            ("api.openai.com", openai),
            ("api.dev.runwayml.com", runway),
            ("api.openverse.org", openverse),
            ("cdn.example.test", |state, request| match request.header("authorization") {
                "" => file(&state.video),
                _ => Answer::text(400, "the key came here"),
            }),
        ];
        for (host, answer) in hosts {
            let state = Arc::clone(&state);
            internet.serve(host, move |request| answer(&mut state.lock().unwrap(), request));
        }
        Self { internet, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn file(bytes: &[u8]) -> Answer {
    Answer { status: 200, headers: String::new(), body: bytes.to_vec() }
}

fn is_signed(request: &Request) -> bool {
    request.header("authorization") == format!("Bearer {KEY}")
}

/// Whether each field of `body` is named in `rules`, and has one of its values if it lists any.
fn follows(body: &Value, rules: &[(&str, &str)]) -> bool {
    body.as_object().into_iter().flatten().all(|(name, value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        rules.iter().any(|(known, all)| {
            known == name && (all.is_empty() || all.split(' ').any(|it| it == value))
        })
    })
}

fn openai(state: &mut State, request: &Request) -> Answer {
    let failure =
        |status, message: &str| Answer::json(status, json!({"error": {"message": message}}));
    let rules = [
        ("model", "gpt-image-2.6-flare gpt-image-2.6-sunburst"),
        ("prompt", ""),
        ("n", "1"),
        ("size", "auto 1024x1024 1536x1024 1024x1536"),
        ("quality", "auto low medium high xhigh max"),
    ];
    if !is_signed(request) {
        return failure(
            401,
            &format!("Incorrect API key provided: {}", request.header("authorization")),
        );
    } else if request.url.path() != "/v1/images/generations" || !follows(&request.body, &rules) {
        return failure(400, "Invalid value.");
    } else if request.raw.contains("forbidden") {
        return failure(400, "Your request was rejected by the safety system.");
    }
    state.paid.push(request.body.clone());
    match state.faults.pop_front() {
        Some(status) => failure(status, "The server had an error."),
        None => Answer::json(
            200,
            json!({"created": 1, "data": [{"b64_json": BASE64_STANDARD.encode(&state.image)}]}),
        ),
    }
}

fn runway(state: &mut State, request: &Request) -> Answer {
    let failure = |status, why: &str| Answer::json(status, json!({"error": why}));
    let rules = [
        ("model", "gen4.5"),
        ("promptText", ""),
        ("ratio", "1280:720 720:1280"),
        ("duration", "2 3 4 5 6 7 8 9 10"),
    ];
    let is_whole = rules.iter().all(|(name, _)| !request.body[name].is_null());
    match (request.method.as_str(), &request.path()[..]) {
        _ if !is_signed(request) => failure(401, "The provided API key is not valid."),
        _ if request.header("x-runway-version") != "2024-11-06" => failure(400, "No version."),
        ("POST", ["v1", "text_to_video"]) if is_whole && follows(&request.body, &rules) => {
            state.paid.push(request.body.clone());
            let begun =
                json!({"id": (state.paid.len() - 1).to_string(), "estimatedCost": {"credits": 48}});
            state
                .faults
                .pop_front()
                .map_or(Answer::json(200, begun), |status| failure(status, "Try later."))
        }
        ("GET", ["v1", "tasks", id]) => Answer::json(
            200,
            match &state.paid[id.parse::<usize>().unwrap()] {
                _ if state.is_busy => json!({"id": id, "status": "RUNNING", "progress": 0.5}),
                order if order["promptText"] == "forbidden" => {
                    json!({"id": id, "status": "FAILED", "failure": "It did not pass moderation.", "cost": {"credits": 48}})
                }
                _ => {
                    json!({"id": id, "status": "SUCCEEDED", "cost": {"credits": 48}, "output": ["https://cdn.example.test/v.mp4?_jwt=1"]})
                }
            },
        ),
        _ => failure(400, "Validation of body failed"),
    }
}

/// The second image that it finds has no small copy.
fn openverse(state: &mut State, request: &Request) -> Answer {
    match request.path()[..] {
        ["v1", "images", ""] => {
            state.searches.extend(request.query("q"));
            let found = |id: &str, title: &str| {
                json!({
                    "id": id, "title": title, "creator": null, "license": "by",
                    "license_url": "https://creativecommons.org/licenses/by/2.0/",
                    "foreign_landing_url": "https://photos.example.test/1", "url": "https://photos.example.test/1.jpg",
                })
            };
            let results = [found(FOUND, "../A heron"), found(&FOUND.replace('4', "5"), "Gone")];
            Answer::json(200, json!({"result_count": 2, "results": results}))
        }
        ["v1", "images", FOUND, "thumb", ""] => file(&state.image),
        _ => Answer::json(
            424,
            json!({"detail": "Could not render thumbnail due to upstream provider error."}),
        ),
    }
}
