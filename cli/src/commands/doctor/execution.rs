//! The backend that runs the shell, if that is another machine. It is connected to.

use hexis_contract::BackendPatience;
use hexis_contract::api::TestBackend;

use super::findings::Findings;
use crate::client::Client;
use crate::commands::execution;
use crate::home::Home;

pub fn check(found: &mut Findings, home: &Home, setup: &Client) {
    let Some(backend) =
        execution::in_use(setup).ok().filter(|it| it.name != hexis_contract::LOCAL_BACKEND)
    else {
        return;
    };
    let fix = home.command("execution test");
    let tested =
        setup.patient().call(TestBackend(backend.name, BackendPatience { timeout_s: Some(10) }));
    if let Some(tested) = found.pass("agent.backend", tested, &fix) {
        let detail = format!("{}: {}", tested.name, tested.detail);
        found.judge("agent.backend", if tested.ok { Ok(&detail) } else { Err(&detail) }, &fix);
    }
}
