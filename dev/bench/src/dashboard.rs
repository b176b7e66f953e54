//! The dashboard's first load, and its pages with ten nodes and jobs and with very many.

use std::time::Duration;

use hexis_testkit::browser::Dashboard;
use hexis_testkit::provider::{Provider, Wire};
use hexis_testkit::world::{Gateway, mesh};
use serde_json::json;

use crate::figure::{Figure, median, runtime, sample};
use crate::{fleet, stored};

const PAGES: [&str; 4] = ["inbox", "nodes", "activity", "agent"];
const ROUNDS: usize = 21;
/// How many commands a node runs at once.
const SLOTS: usize = 16;
/// Clicks the oldest run's Cancel, and waits until its run is painted as cancelled.
const CANCEL: &str = "new Promise(done => { const button = [...document.querySelectorAll('.run button')].at(-1), \
    run = button.closest('.run'), began = performance.now(); button.click(); \
    const look = () => run.querySelector('.badge').textContent == 'cancelled' \
    ? setTimeout(() => done(performance.now() - began)) : requestAnimationFrame(look); look(); })";

pub fn measure() -> Vec<Figure> {
    sqlx::any::install_default_drivers();
    let runtime = runtime();
    let sites = [(10, 10), (5000, 100_000)].map(|(nodes, jobs)| {
        let gateway = Gateway::start();
        // Later this process is too large to fork.
        let dashboard = Dashboard::of(&gateway);
        let _ = fleet::connect(&gateway, &runtime, nodes);
        gateway.ok("run node0 uptime");
        stored::copy_job(
            &format!("sqlite://{}/hexis.db", gateway.path(Gateway::FOLDER).display()),
            false,
            jobs - 1,
            0,
        );
        (dashboard, gateway)
    });
    let loaded = |size: &str| sites[0].0.loaded_kib(size);
    let mut figures = vec![
        Figure::new("The first load, uncompressed", loaded("decodedBodySize"), "KiB").under(300.0),
        Figure::new("  As it is sent", loaded("transferSize"), "KiB"),
    ];
    sites[0].0.open("chat");
    figures.push(Figure::new("  With the chat's parser", loaded("decodedBodySize"), "KiB"));
    for page in PAGES {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            sites
                .iter()
                .zip(&mut times)
                .for_each(|((dashboard, _), times)| times.push(show(dashboard, page)));
        }
        let [few, many] = times.map(|mut times| {
            times.sort();
            median(&times)
        });
        figures
            .push(Figure::ms(format!("The page {page}, with 5,000 nodes and 100,000 jobs"), many));
        figures.push(Figure::ratio("  in its time with ten of each", many, few).at_most(2.0));
    }
    figures
}

/// Each run prints a line ten times a second, once its node has a slot. Each turn waits for an approval.
pub fn measure_cancel() -> Vec<Figure> {
    let [alone, crowded] = [(1, 0), (30, 10)].map(|(runs, turns)| {
        let ((gateway, node), model) = (mesh(), Provider::start(Wire::OpenAi));
        gateway.ok(&model.init("openai-compatible"));
        node.ok("node allow tick --timeout 1h -- sh -c 'while sleep 0.1; do echo tick; done'");
        let start = || gateway.ok("node invoke desk system.run --command tick --detach --yes");
        (1..runs).for_each(|_| drop(start()));
        let wait = |count: usize| {
            model.call(
                "node_invoke",
                json!({"node": "desk", "action": "system.run", "command": "tick"}),
            );
            let turn = gateway.spawn("chat --message Tick");
            model.await_requests(count);
            turn
        };
        let (_turns, page): (Vec<_>, _) =
            ((1..=turns).map(wait).collect(), Dashboard::of(&gateway));
        page.open("nodes/desk");
        let times = sample(ROUNDS, || {
            start();
            page.await_element(&format!(":nth-match(.run:has(button:text('Cancel')), {runs})"));
            let printing = ".run:has(.badge:text('running')):has(.output)";
            page.await_element(&format!(":nth-match({printing}, {})", SLOTS.min(runs)));
            Duration::from_secs_f64(page.evaluate(CANCEL).as_f64().unwrap() / 1000.0)
        });
        assert_eq!(gateway.json("approvals list").as_array().unwrap().len(), turns);
        median(&times)
    });
    vec![
        Figure::ms("Cancel, with one live run", alone),
        Figure::ms("Cancel, with 30 live runs and 10 waiting turns", crowded),
        Figure::ratio("  in its time with one", crowded, alone).at_most(2.0),
    ]
}

/// From following a link until the frame that has the page was painted.
fn show(dashboard: &Dashboard, page: &str) -> Duration {
    dashboard.open("settings");
    let milliseconds = dashboard.evaluate(&format!(
        "new Promise(done => {{ const began = performance.now(); location.hash = '#/{page}'; \
         const look = () => document.querySelector('.page[data-page=\"{page}/\"]') \
         ? setTimeout(() => done(performance.now() - began)) : requestAnimationFrame(look); look(); }})"
    ));
    Duration::from_secs_f64(milliseconds.as_f64().unwrap() / 1000.0)
}
