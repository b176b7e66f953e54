//! What Hexis adds to a call of a plugin's tool or an MCP server's, when the tool takes no time.

use hexis_testkit::mcp::moody_server;
use hexis_testkit::world::{Api, Gateway};
use serde_json::json;

use crate::figure::{Figure, median, settle, side_by_side};

const CALLS: usize = 1001;

pub fn measure() -> Vec<Figure> {
    let gateway = Gateway::start();
    let ([python, script], api) = (moody_server(&gateway), Api::of(&gateway));
    gateway.ok(&format!("tools add-mcp moody {python} --args {script} --no-approval"));
    let children = gateway.shell(&format!("pgrep -P {} | wc -l", gateway.process.pid()));
    gateway.ok("plugins new hello");
    let call = |tool: &str, arguments| {
        let said =
            api.post_for_text(&format!("/tools/{tool}/call"), &json!({"arguments": arguments}));
        assert!(said.contains("completed"), "{said}");
    };
    settle();
    let [own, plugin, server] = side_by_side(
        CALLS,
        [
            &mut || call("node_list", json!({})),
            &mut || call("hello", json!({"name": "you"})),
            &mut || call("mcp_moody_echo", json!({"text": "hello"})),
        ],
    );
    let mut figures = vec![
        Figure::new(
            "Processes for a server that is not in use",
            children.trim().parse().unwrap(),
            "",
        )
        .at_most(0.0),
        Figure::ms("A built-in tool through the API, median", median(&own)),
    ];
    for (what, times) in [("A plugin's tool", plugin), ("An MCP server's tool", server)] {
        figures.extend([
            Figure::ms(format!("{what}, median"), median(&times)).under(5.0),
            Figure::ms("  99th percentile", times[CALLS * 99 / 100]),
            Figure::ratio("  of the built-in's", median(&times), median(&own)),
        ]);
    }
    figures
        .push(Figure::mib("Gateway after these calls, resident", gateway.process.memory("VmRSS")));
    figures
}
