//! The dashboard's first load, and its pages with ten nodes and jobs and with very many.

use std::time::Duration;

use hexis_testkit::browser::Dashboard;
use hexis_testkit::world::Gateway;

use crate::figure::{Figure, median, runtime};
use crate::{fleet, stored};

const PAGES: [&str; 4] = ["inbox", "nodes", "activity", "agent"];
const ROUNDS: usize = 21;
const LOADED: &str = "performance.getEntries().filter(it => it.transferSize && !it.name.includes('/api/'))\
                      .reduce((sum, it) => sum + it.transferSize, 0)";

pub fn measure() -> Vec<Figure> {
    sqlx::any::install_default_drivers();
    let runtime = runtime();
    let sites = [(10, 10), (5000, 100_000)].map(|(nodes, jobs)| {
        let gateway = Gateway::start();
        let _ = fleet::connect(&gateway, &runtime, nodes);
        gateway.ok("run node0 uptime");
        stored::copy_job(
            &format!("sqlite://{}/hexis.db", gateway.path(Gateway::FOLDER).display()),
            false,
            jobs - 1,
            0,
        );
        (Dashboard::of(&gateway), gateway)
    });
    let loaded = sites[0].0.evaluate(LOADED).as_f64().unwrap() / 1024.0;
    let mut figures = vec![Figure::new("The first load, uncompressed", loaded, "KiB").under(300.0)];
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

/// From following a link until the frame that has the page was painted.
fn show(dashboard: &Dashboard, page: &str) -> Duration {
    dashboard.open("settings");
    let milliseconds = dashboard.evaluate(&format!(
        "new Promise(done => {{ const began = performance.now(); location.hash = '#/{page}'; \
         const look = () => document.querySelector('.page[key=\"{page}/\"]') \
         ? setTimeout(() => done(performance.now() - began)) : requestAnimationFrame(look); look(); }})"
    ));
    Duration::from_secs_f64(milliseconds.as_f64().unwrap() / 1000.0)
}
