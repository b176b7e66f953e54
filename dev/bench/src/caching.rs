//! How much of a conversation's requests a provider can take from its cache.

use hexis_testkit::provider::{Provider, Vendor};
use hexis_testkit::world::{Api, Gateway};
use serde_json::{Value, json};

use crate::figure::Figure;

const TURNS: usize = 20;
const FILE_BYTES: usize = 2000;

pub fn measure() -> Vec<Figure> {
    let gateway = Gateway::start();
    for turn in 0..TURNS {
        let line = format!("A line of the notes on project{turn}.\n");
        gateway.write(&format!("hexis-workspace/{turn}.txt"), line.repeat(FILE_BYTES / line.len()));
        gateway.ok(&format!("memory add 'The user leads project{turn}, which is due in May.'"));
    }
    let figure = |vendor| {
        let what = format!("Repeated bytes in {TURNS} turns: {vendor:?}");
        Figure::new(what, 100.0 * repeated(&gateway, vendor), "%").at_least(90.0)
    };
    Vendor::ALL.map(figure).into()
}

/// Each turn recalls another memory, reasons, reads a file and answers. A request that does not ask
/// for caching, where a vendor has a way to, counts as new, and so does the first.
fn repeated(gateway: &Gateway, vendor: Vendor) -> f64 {
    let (api, model, mut conversation) = (Api::of(gateway), Provider::of(vendor), Value::Null);
    gateway.ok(&model.init(vendor.provider()));
    for turn in 0..TURNS {
        model.reason("", &[("read_file", json!({"path": format!("{turn}.txt")}))]);
        model.reason(&"The notes say that all is going well. ".repeat(8), &[]);
        let asked = json!({"conversation": conversation, "message": format!("project{turn}?")});
        let events = api.post_for_text("/chat", &asked);
        let started: Value = serde_json::from_str(events.lines().next().unwrap()).unwrap();
        conversation = started["conversation"].clone();
        assert!(model.last().to_string().contains(&format!("leads project{turn},")));
    }
    let requests = model.requests();
    assert_eq!((requests.len(), model.refusals()), (2 * TURNS, Vec::new()));
    let pairs = requests.iter().zip(&requests[1..]);
    let marked = pairs.filter(|(earlier, later)| later.asks_for_caching(earlier, vendor));
    let repeated: usize = marked.map(|(earlier, later)| later.repeats(earlier)).sum();
    repeated as f64 / requests.iter().map(|request| request.raw.len()).sum::<usize>() as f64
}
