//! What Hexis adds to a turn: everything, when the model is instant and there is nothing to recall.

use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Api, mesh};
use serde_json::json;

use crate::figure::{Figure, median, sample, settle, time};

const TURNS: usize = 201;

pub fn measure() -> Vec<Figure> {
    let ((gateway, node), model) = (mesh(), Provider::start(Wire::Responses));
    gateway.ok(&model.init("openai"));
    node.ok("node allow nothing -- true");
    let grant = "approvals grant node_invoke --node desk --alias nothing";
    hexis_testkit::wait_until("the alias", || gateway.run(grant).status.success().then_some(()));

    let (api, call) =
        (Api::of(&gateway), json!({"node": "desk", "action": "system.run", "command": "nothing"}));
    settle();
    let turns = sample(TURNS, || {
        model.call("node_invoke", call.clone()).say("Done.");
        let took = time(|| drop(api.post_for_text("/chat", &json!({"message": "Do nothing"}))));
        assert!(model.results()[0].starts_with("state: succeeded"));
        took
    });
    let spawns = sample(TURNS, || time(|| drop(std::process::Command::new("true").status())));
    vec![
        Figure::ms("A turn with one granted node call, median", median(&turns)).under(25.0),
        Figure::ms("  95th percentile", turns[TURNS * 95 / 100]),
        Figure::new("  in spawns of `true`", median(&turns).div_duration_f64(median(&spawns)), "×"),
        Figure::mib("Gateway after these turns, resident", gateway.process.memory("VmRSS"))
            .under(40.0),
    ]
}
