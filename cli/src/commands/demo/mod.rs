//! `hexis demo`: a real gateway in a temporary folder, and a model that follows a script.

mod model;
mod proofs;

use std::process::ExitCode;
use std::time::Duration;

use hexis_api::{Instance, Settings};
use hexis_brain::config::Change;
use hexis_text as text;
use serde::Serialize;

use self::model::Script;
use self::proofs::{PROOFS, Stage};
use crate::Result;
use crate::client::Client;
use crate::json::Format;
use crate::table::Table;

const NOTE: &str = "The model is scripted, and no provider is contacted. The gateway is real, in a temporary folder. Your own data is not touched.";

#[derive(Serialize)]
pub struct Report {
    ok: bool,
    model: &'static str,
    pub proofs: Vec<Proof>,
}

#[derive(Serialize)]
pub struct Proof {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
}

pub fn run(format: Format) -> Result<ExitCode> {
    let report = prove(&[])?;
    format.print(&report, |report| {
        say!("{NOTE}");
        let mut table = Table::indented();
        for Proof { name, ok, detail } in &report.proofs {
            table.row([&if *ok { "ok" } else { "FAILED" }, name, detail]);
        }
        table.print()
    })?;
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn prove(changes: &[Change]) -> Result<Report> {
    let (folder, runtime) = (tempfile::tempdir()?, tokio::runtime::Runtime::new()?);
    let (instance, workspace) = (
        Instance::new(&folder.path().join("home"), Default::default()),
        folder.path().join("workspace"),
    );
    let (script, url) = runtime.block_on(Script::serve())?;
    instance.config().change(&[
        ("llm.provider", Some("openai-compatible")),
        ("llm.model", Some("scripted")),
        ("llm.base_url", Some(&url)),
        ("llm.max_retries", Some("0")),
        ("tools.workspace_path", workspace.to_str()),
    ])?;
    instance.config().change(changes)?;
    let any_port = Some(([127, 0, 0, 1], 0).into());
    let (settings, cache) = (
        Settings { listen: any_port, api: any_port, ..Settings::default() },
        folder.path().join("cache"),
    );
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let proofs = std::thread::scope(|scope| -> Result<Vec<Proof>> {
        let shutdown = async { stopped.await.unwrap_or_default() };
        let gateway = scope.spawn(|| {
            runtime.block_on(hexis_api::run(&instance, &settings, &cache, false, shutdown))
        });
        let _stop = stop;
        while instance.gateway().holder()?.is_none() {
            if gateway.is_finished() {
                gateway.join().or(Err("the gateway crashed"))??;
                return Err("the gateway stopped".into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let stage = Stage { client: Client::connect(&instance)?, script, workspace };
        Ok(Vec::from(PROOFS.map(|(name, proof)| {
            let result = proof(&stage);
            Proof {
                name,
                ok: result.is_ok(),
                detail: result.unwrap_or_else(|why| text::escape(&why.to_string())),
            }
        })))
    })?;
    Ok(Report { ok: proofs.iter().all(|proof| proof.ok), model: "scripted", proofs })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_proof_fails_when_its_part_is_broken() {
        for (key, value, failing) in [
            ("tools.enabled.remember", "false", "recall"),
            ("tools.contexts.write_file", "heartbeat", "refusal"),
            ("tools.costs.glob", "0", "energy"),
            ("tools.enabled.queue_user_message", "false", "heartbeat"),
        ] {
            let report = super::prove(&[(key, Some(value))]).unwrap();
            let failed: Vec<_> =
                report.proofs.iter().filter(|proof| !proof.ok).map(|proof| proof.name).collect();
            assert_eq!((report.ok, failed), (false, vec![failing]));
        }
    }
}
