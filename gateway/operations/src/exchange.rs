//! Exporting and importing a mind, and reviewing what an import has staged.

use std::io::{self, BufWriter, Read, Seek};

use futures_util::TryStreamExt;
use hexis_brain::config::Config;
use hexis_contract::api::{ExportMind, ImportMind, ListStaged, ReviewStaged};
use hexis_contract::{ImportReport, ImportRequest, MAX_IMPORT, OPERATOR_KEY, Page, StagedRecord};
use hexis_hmx::TrustAnchor;
use hexis_mind::{AgentState, Exporter, Importer, Inspected, MindError};
use serde_json::{Map, Value};
use tokio_util::io::{ReaderStream, SyncIoBridge};

use crate::caller::CLI;
use crate::{Access, Download, OperationError, Result, Upload, page};

/// The settings that tell of the agent, and not of this machine.
const PORTABLE: [&str; 4] = ["agent", "heartbeat", "retention", "learning"];
const PIECE: usize = 1 << 16;

/// The file is written whole before it is sent, so that a slow reader holds no transaction open.
pub async fn export(gateway: Access, ExportMind(asked): ExportMind) -> Result<Download> {
    let (config, instance) = (gateway.config()?, &gateway.setup.instance);
    let spool = tempfile::tempfile_in(instance.folder()).map_err(MindError::from)?;
    let from = Exporter {
        instance: instance.name().as_str(),
        embedding_model: gateway.memories.search.model().name(),
        card: &config.card,
        settings: portable(&config),
        redact: &config.secrets.redactor(),
        now: gateway.brain.now(),
    };
    let written =
        gateway.mind().export(&asked, from, BufWriter::with_capacity(PIECE, spool)).await?;
    let mut file = written.into_inner().map_err(|why| MindError::from(why.into_error()))?;
    file.rewind().map_err(MindError::from)?;
    Ok(Download::of(
        ReaderStream::with_capacity(tokio::fs::File::from_std(file), PIECE).map_ok(Vec::from),
    ))
}

pub async fn import(
    gateway: Access,
    ImportMind(asked): ImportMind,
    upload: Upload,
) -> Result<ImportReport> {
    let too_large =
        || OperationError::too_large(format!("an import takes at most {} GiB", MAX_IMPORT >> 30));
    if upload.least_length > MAX_IMPORT {
        return Err(too_large());
    }
    let folder = gateway.setup.instance.folder().to_owned();
    let mut source = SyncIoBridge::new(upload.bytes).take(MAX_IMPORT + 1);
    let inspect = move || {
        let inspected = Inspected::read(&mut source, &folder);
        // A caller that is still sending would not hear why.
        let _ = io::copy(&mut source, &mut io::sink());
        (source.limit() > 0).then_some(inspected)
    };
    let inspected =
        tokio::task::spawn_blocking(inspect).await.map_err(OperationError::unavailable)?;
    let (inspected, config) = (inspected.ok_or_else(too_large)??, gateway.config()?);
    let has_model =
        config.settings.llm.provider.is_some() && gateway.brain.withheld(&config).await?.is_none();
    let into = Importer {
        instance: gateway.setup.instance.name().as_str(),
        card: &config.card,
        anchor: anchor(&gateway, &asked)?,
        agent: AgentState {
            is_paused: !config.settings.heartbeat.enabled,
            is_terminated: !has_model,
        },
        now: gateway.brain.now(),
    };
    let report = gateway.mind().import(inspected, &asked, into).await?;
    if !asked.dry_run && report.sections.get("memories").is_some_and(|counts| counts.added > 0) {
        gateway.memories.search.catch_up();
    }
    Ok(report)
}

pub async fn staged(gateway: Access, ListStaged(asked): ListStaged) -> Result<Page<StagedRecord>> {
    let limit = page::limit(asked.limit);
    let found = gateway.mind().staged(
        asked.state.unwrap_or_default(),
        asked.cursor.unwrap_or(0),
        limit + 1,
    );
    let Page { items, next } = page::cut(found.await?, limit, |(seq, _)| *seq);
    Ok(Page { items: items.into_iter().map(|(_, record)| record).collect(), next })
}

pub async fn review(
    gateway: Access,
    ReviewStaged(id, review): ReviewStaged,
) -> Result<StagedRecord> {
    let (card, by) = (gateway.config()?.card, &gateway.caller.name);
    Ok(gateway.mind().review(&id, review, by, &card, gateway.brain.now()).await?)
}

/// Whoever could name the key could sign for themselves. So only the gateway's own environment does,
/// or its own command line, which could change that environment anyway.
fn anchor(gateway: &Access, asked: &ImportRequest) -> Result<Option<TrustAnchor>> {
    let given = asked.operator_key.clone().filter(|_| gateway.caller.name == CLI);
    let key = std::env::var(OPERATOR_KEY).ok().or(given).filter(|_| asked.force_replace);
    let wrong = || {
        OperationError::invalid(format!(
            "{OPERATOR_KEY} is not an Ed25519 public key, in PEM or as 32 bytes of base64"
        ))
    };
    key.map(|key| TrustAnchor::parse(&key).ok_or_else(wrong)).transpose()
}

fn portable(config: &Config) -> Map<String, Value> {
    let all = config.show(true);
    let groups = PORTABLE.iter().filter_map(|group| Some((group, all[group].as_object()?)));
    let each = groups.flat_map(|(group, settings)| {
        settings.iter().map(move |(name, value)| (format!("{group}.{name}"), value.clone()))
    });
    each.filter(|(_, value)| !value.is_object()).collect()
}
