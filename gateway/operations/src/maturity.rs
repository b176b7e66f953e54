//! How far each ability has come in this instance. An area has four steps, and its score is the
//! number that hold before the first that does not.

use hexis_brain::config::Config;
use hexis_contract::api::ShowMaturity;
use hexis_contract::{Maturity, MaturityArea, ProposalState};
use hexis_store::mind::Evidence;
use hexis_text::counted;
use jiff::Timestamp;

use crate::{Access, Result};

const LEVELS: [&str; 5] = ["unavailable", "installed", "configured", "operational", "observed"];
const INIT: &str = "Give the agent a model: hexis init";

/// Whether it holds, what is so if it does, and what to do if it does not.
struct Step(bool, String, &'static str);

pub async fn show(gateway: Access, ShowMaturity(): ShowMaturity) -> Result<Maturity> {
    let config = gateway.config()?;
    let areas = vec![
        area("mesh", mesh(&gateway).await?),
        area("memory", memory(&gateway).await?),
        area("boundaries", boundaries(&gateway, &config).await?),
        area("heartbeat", heartbeat(&gateway, &config).await?),
        area("energy", energy(&gateway, &config).await?),
        area("self_improvement", improvement(&gateway, &config).await?),
    ];
    let total: u32 = areas.iter().map(|area| area.score).sum();
    Ok(Maturity { percent: total * 100 / (4 * areas.len() as u32), areas })
}

fn area(name: &str, steps: [Step; 4]) -> MaturityArea {
    let score = steps.iter().take_while(|step| step.0).count();
    MaturityArea {
        name: name.to_owned(),
        score: score as u32,
        level: LEVELS[score].to_owned(),
        next_step: steps.get(score).map(|step| step.2.to_owned()),
        evidence: steps.into_iter().filter(|step| step.0).map(|step| step.1).collect(),
    }
}

async fn count(gateway: &Access, evidence: Evidence) -> Result<u64> {
    Ok(gateway.store.read_mind().await?.count(evidence).await?)
}

async fn mesh(gateway: &Access) -> Result<[Step; 4]> {
    let (nodes, jobs) =
        (gateway.store.nodes().await?, count(gateway, Evidence::SucceededJobs).await?);
    let offering = nodes.iter().filter(|node| !node.offer.aliases.is_empty()).count() as u64;
    let online = nodes.iter().filter(|node| gateway.mesh.is_online(node.id)).count() as u64;
    Ok([
        Step(
            !nodes.is_empty(),
            format!("{} paired", counted(nodes.len() as u64, "node")),
            "Pair a machine: hexis node invite",
        ),
        Step(
            offering > 0,
            format!("{offering} with an alias"),
            "Allow a command on a node: hexis node allow",
        ),
        Step(online > 0, format!("{online} online"), "Start a node: hexis node run"),
        Step(
            jobs > 0,
            format!("{} succeeded", counted(jobs, "job")),
            "Run a job: hexis run NODE ALIAS",
        ),
    ])
}

async fn memory(gateway: &Access) -> Result<[Step; 4]> {
    let (model, memories) =
        (gateway.memories.search.model(), gateway.store.count_memories().await?);
    let (embedded, recalls) = (
        count(gateway, Evidence::EmbeddedMemories).await?,
        count(gateway, Evidence::Recalls).await?,
    );
    Ok([
        Step(
            model.is_present(),
            format!("the model {} is here", model.name()),
            "Get the embedding model: hexis memory pull",
        ),
        Step(
            memories > 0,
            format!("memories: {memories}"),
            "Tell the agent something: hexis memory add TEXT",
        ),
        Step(
            embedded > 0,
            format!("{embedded} can be found by meaning"),
            "Search them once: hexis recall WORDS",
        ),
        Step(
            recalls > 0,
            format!("{} recalled something", counted(recalls, "turn")),
            "Ask about one of them: hexis chat",
        ),
    ])
}

async fn boundaries(gateway: &Access, config: &Config) -> Result<[Step; 4]> {
    let mut tools = hexis_tools::catalogue(&config.for_tools());
    tools.retain(|tool| tool.terms.enabled);
    let guarded = tools.iter().filter(|tool| tool.terms.needs_approval).count();
    let (calls, stopped) =
        (count(gateway, Evidence::Calls).await?, count(gateway, Evidence::StoppedCalls).await?);
    let decided = count(gateway, Evidence::DecidedCalls).await?;
    Ok([
        Step(
            guarded > 0,
            format!("{guarded} of {} tools need approval", tools.len()),
            "Enable a tool that acts: hexis tools list",
        ),
        Step(
            config.settings.llm.provider.is_some(),
            "a model works behind the gate".to_owned(),
            INIT,
        ),
        Step(
            calls > 0,
            format!("{} came to the gate", counted(calls, "call")),
            "Ask the agent to do something: hexis chat",
        ),
        Step(
            stopped + decided > 0,
            format!("{decided} were decided, and {stopped} stopped"),
            "Ask for something that needs approval, and decide it: hexis approvals",
        ),
    ])
}

async fn heartbeat(gateway: &Access, config: &Config) -> Result<[Step; 4]> {
    let (status, beats) = (
        gateway.brain.heartbeat().await?,
        count(gateway, Evidence::BeatsSince(Timestamp::MIN)).await?,
    );
    let failing = count(gateway, Evidence::FailedBeatsInARow).await?;
    let mend = if status.withheld.is_some() {
        "Ask the model again: hexis consents request"
    } else {
        "See why beats fail: hexis heartbeat log"
    };
    Ok([
        Step(config.settings.llm.provider.is_some(), "there is a model".to_owned(), INIT),
        Step(
            status.enabled,
            format!("a beat every {} min", status.interval_minutes),
            "Switch it on: hexis start",
        ),
        Step(
            status.enabled && status.withheld.is_none() && failing == 0,
            "nothing stops the next beat".to_owned(),
            mend,
        ),
        Step(
            beats > 0,
            format!("{} ran", counted(beats, "beat")),
            "Beat once: hexis heartbeat now",
        ),
    ])
}

async fn energy(gateway: &Access, config: &Config) -> Result<[Step; 4]> {
    let tools = hexis_tools::catalogue(&config.for_tools());
    let costly = tools.iter().filter(|tool| tool.terms.enabled && tool.terms.cost > 0).count();
    let (settings, spent) =
        (&config.settings.heartbeat, count(gateway, Evidence::BeatsThatSpent).await?);
    let gain = settings.energy_per_beat.get().min(settings.max_energy.get());
    let has_beaten = gateway.store.pulse().await?.last_at.is_some();
    Ok([
        Step(
            costly > 0,
            format!("{costly} tools cost energy"),
            "Give a tool a cost: hexis tools set-cost",
        ),
        Step(
            gain > 0,
            format!("a beat brings {gain}"),
            "Give beats some: hexis config set heartbeat.energy_per_beat 10",
        ),
        Step(
            has_beaten,
            "a beat has been given its energy".to_owned(),
            "Beat once: hexis heartbeat now",
        ),
        Step(
            spent > 0,
            format!("{} spent some", counted(spent, "beat")),
            "Give beats something to do: hexis goals create TITLE",
        ),
    ])
}

async fn improvement(gateway: &Access, config: &Config) -> Result<[Step; 4]> {
    let (mind, settings) = (gateway.mind(), &config.settings.learning);
    let status =
        mind.learning(settings.enabled, settings.max_tokens.get(), gateway.brain.now()).await?;
    let skills = mind.skill_proposals().await?.into_iter().map(|it| it.state);
    let states = skills.chain(mind.proposals().await?.into_iter().map(|it| it.state));
    let applied = states.filter(|state| *state == ProposalState::Applied).count() as u64;
    Ok([
        Step(config.settings.llm.provider.is_some(), "there is a model".to_owned(), INIT),
        Step(
            status.enabled,
            "the weekly pass is on".to_owned(),
            "Switch it on: hexis skills enable",
        ),
        Step(
            status.last_pass_at.is_some(),
            "a pass has run".to_owned(),
            "Run one now: hexis skills learn",
        ),
        Step(
            applied > 0,
            format!("{} applied", counted(applied, "proposal")),
            "Apply a proposal once there is one: hexis skills proposals",
        ),
    ])
}
