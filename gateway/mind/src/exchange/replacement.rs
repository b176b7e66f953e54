//! Replacing a protected section as a whole: the request, the agent's answer, and the way back.

use hexis_contract::{
    Card, ImportRequest, OverridePayload, Replacement, ReplacementOutcome,
    ReplacementState as State, short_id,
};
use hexis_hmx::{GROUP, Section, Source};
use hexis_policy::flow::Marks;
use hexis_store::NewItem;
use hexis_store::mind::{Entry, Evidence, MindTransaction};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::placing::add_kept;
use super::{Importer, LINEAGE, forcing};
use crate::persona::Contents;
use crate::{Mind, MindError, Result, days, log, note};

/// A request times out once both have passed: days, and beats.
const PATIENCE: (i64, u64) = (1, 10);
/// A replacement can be reverted until either has.
const WINDOW: (i64, u64) = (30, 7);

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub(super) shown: Replacement,
    pub(super) source: Source,
    /// The imported section while it waits, and the replaced one while it can be reverted.
    other: Option<Contents>,
    /// The SHA-256 of the override that it was executed on.
    pub(super) payload: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum AgentAnswer {
    Accept,
    Refuse,
    RequestModification,
    Defer,
}

/// The part of an authoritative import that is about protected sections.
pub(super) struct Replacing<'a> {
    pub asked: &'a ImportRequest,
    pub source: &'a Source,
    pub into: &'a Importer<'a>,
}

impl Entry for Request {
    const KIND: &str = "replacement request";

    fn id(&self) -> Uuid {
        self.shown.id
    }

    fn state(&self) -> String {
        self.shown.state.to_string()
    }
}

impl Replacing<'_> {
    pub async fn run(
        &self,
        transaction: &mut MindTransaction<'_>,
        incoming: Vec<Contents>,
    ) -> Result<(Vec<ReplacementOutcome>, Option<OverridePayload>)> {
        let (card, now) = (self.into.card, self.into.now);
        let rationale =
            note("a rationale for the replacement", self.asked.replacement_rationale.as_deref())?;
        settle(transaction, now).await?;
        let mut requests = Vec::new();
        for contents in incoming {
            let local = Contents::load(transaction, contents.section, card).await?;
            requests.push(Request::new(&local, contents, self.source, &rationale, now));
        }
        let forced = match self.asked.force_replace {
            true => Some(forcing::authorise(self, transaction, &requests, &rationale).await?),
            false => None,
        };
        let lineage: Option<String> = transaction.value(LINEAGE).await?;
        let is_trusted = self.asked.trust_matching_lineage_label
            && lineage.as_ref() == Some(&self.source.hexis_lineage_id);
        let mut outcomes = Vec::new();
        for mut request in requests {
            let section = request.shown.section;
            for mut earlier in
                open(transaction).await?.into_iter().filter(|it| it.shown.section == section)
            {
                earlier
                    .close(transaction, State::Cancelled, "a later request took its place", now)
                    .await?;
            }
            request
                .step(
                    transaction,
                    "requested",
                    &[("export_id", self.source.export_id.clone())],
                    now,
                )
                .await?;
            if is_trusted && request.shown.local_digest == request.shown.imported_digest {
                request.verify(transaction, now).await?;
            } else if let Some(forced) = &forced {
                request.payload = Some(forced.payload.payload_sha256.clone());
                request.execute(transaction, card, Some(forced), now).await?;
            }
            let Replacement { state, local_digest, imported_digest, .. } = request.shown;
            outcomes.push(ReplacementOutcome { section, state, local_digest, imported_digest });
        }
        Ok((outcomes, forced.map(|forced| forced.payload)))
    }
}

impl Mind {
    /// Newest first.
    pub async fn replacements(&self) -> Result<Vec<Replacement>> {
        let all = self.store.read_mind().await?.entries::<Request>(&[]).await?;
        Ok(all.into_iter().map(|request| request.shown).collect())
    }

    /// Ends the requests that have timed out, and the windows that have closed.
    pub async fn settle_replacements(&self, now: Timestamp) -> Result {
        if !overdue(&mut self.store.read_mind().await?, now).await?.is_empty() {
            let mut transaction = self.store.change_mind().await?;
            settle(&mut transaction, now).await?;
            transaction.commit().await?;
        }
        Ok(())
    }

    pub async fn answer_replacement(
        &self,
        asked: &str,
        answer: AgentAnswer,
        reason: Option<&str>,
        card: &Card,
        now: Timestamp,
    ) -> Result<Replacement> {
        let reason = note("a reason", reason)?;
        let (mut transaction, mut request) = self.waiting(asked, now).await?;
        match answer {
            AgentAnswer::Accept => {
                request.shown.note = Some(reason);
                request.step(&mut transaction, "accepted", &[], now).await?;
                request.execute(&mut transaction, card, None, now).await?;
            }
            AgentAnswer::Refuse => {
                request.close(&mut transaction, State::Refused, &reason, now).await?
            }
            AgentAnswer::RequestModification => {
                request.close(&mut transaction, State::ModificationRequested, &reason, now).await?;
            }
            AgentAnswer::Defer => {
                (request.shown.state, request.shown.note) = (State::Deferred, Some(reason));
                request.step(&mut transaction, "deferred", &[], now).await?;
            }
        }
        request.tell(&mut transaction, now).await?;
        transaction.commit().await?;
        Ok(request.shown)
    }

    pub async fn cancel_replacement(
        &self,
        asked: &str,
        rationale: &str,
        now: Timestamp,
    ) -> Result<Replacement> {
        let rationale = note("a rationale", Some(rationale))?;
        let (mut transaction, mut request) = self.waiting(asked, now).await?;
        request.close(&mut transaction, State::Cancelled, &rationale, now).await?;
        transaction.commit().await?;
        Ok(request.shown)
    }

    pub async fn revert_replacement(
        &self,
        asked: &str,
        rationale: &str,
        by: &str,
        card: &Card,
        now: Timestamp,
    ) -> Result<Replacement> {
        let rationale = note("a rationale", Some(rationale))?;
        self.settle_replacements(now).await?;
        let mut transaction = self.store.change_mind().await?;
        let mut request: Request = transaction.find_entry(asked).await?;
        let Replacement { id, section, state, .. } = request.shown;
        let refuse = |why: String| Err(MindError::Decided(why));
        let earlier = match request.other.take() {
            _ if state != State::Executed => {
                return refuse(format!("that request is {state}, so there is nothing to revert"));
            }
            None => {
                return refuse(format!(
                    "its window has closed, after {} beats or {} days",
                    WINDOW.1, WINDOW.0
                ));
            }
            Some(earlier) => earlier,
        };
        if Contents::load(&mut transaction, section, card).await?.digest()
            != request.shown.imported_digest
        {
            return refuse(format!(
                "the {section} has changed since, and reverting would lose that"
            ));
        }
        earlier.save(&mut transaction).await?;
        let audit = json!({
            GROUP: "protected_replacement_reversion_audit", "event_type": "protected_section_reverted",
            "reverts_audit_id": id, "rationale": rationale, "sections_reverted": [section],
            "restored_state_digest_v1": request.shown.local_digest,
            "post_reversion_digest_v1": Contents::load(&mut transaction, section, card).await?.digest(),
            "actor_identity": by,
        });
        add_audit(&mut transaction, Uuid::new_v4(), audit, now).await?;
        request.close(&mut transaction, State::Reverted, &rationale, now).await?;
        transaction.commit().await?;
        Ok(request.shown)
    }

    async fn waiting(&self, asked: &str, now: Timestamp) -> Result<(MindTransaction<'_>, Request)> {
        self.settle_replacements(now).await?;
        let mut transaction = self.store.change_mind().await?;
        let request: Request = transaction.find_entry(asked).await?;
        match request.shown.state {
            state if State::OPEN.contains(&state) => Ok((transaction, request)),
            state => Err(MindError::Decided(format!("that request waits no more: it is {state}"))),
        }
    }
}

impl Request {
    fn new(
        local: &Contents,
        incoming: Contents,
        source: &Source,
        rationale: &str,
        now: Timestamp,
    ) -> Self {
        let (before, after) = (local.traits(), incoming.traits());
        let only = |these: &[hexis_contract::Trait], those: &[hexis_contract::Trait]| {
            let shared: std::collections::HashSet<_> = those.iter().map(|it| &it.id).collect();
            these.iter().filter(|it| !shared.contains(&it.id)).cloned().collect()
        };
        let shown = Replacement {
            id: Uuid::new_v4(),
            state: State::Pending,
            section: incoming.section,
            rationale: rationale.to_owned(),
            origin_instance: source.origin_instance.clone(),
            local_digest: local.digest(),
            imported_digest: incoming.digest(),
            removes: only(&before, &after),
            adds: only(&after, &before),
            note: None,
            created_at: now,
            executed_at: None,
        };
        Self { shown, source: source.clone(), other: Some(incoming), payload: None }
    }

    /// Stores the request as it now stands, with an entry in the audit chain.
    async fn step(
        &self,
        transaction: &mut MindTransaction<'_>,
        step: &str,
        more: &[(&str, String)],
        now: Timestamp,
    ) -> Result {
        let Replacement { id, section, local_digest, imported_digest, .. } = &self.shown;
        let details = [
            ("section", section.to_string()),
            ("local_digest", local_digest.clone()),
            ("imported_digest", imported_digest.clone()),
        ];
        transaction.put_entry(self).await?;
        log(transaction, &format!("replacement_{step}"), id, &[&details, more].concat(), now).await
    }

    async fn close(
        &mut self,
        transaction: &mut MindTransaction<'_>,
        state: State,
        why: &str,
        now: Timestamp,
    ) -> Result {
        (self.shown.state, self.shown.note, self.other) = (state, Some(why.to_owned()), None);
        self.step(transaction, &state.to_string(), &[], now).await
    }

    async fn tell(&self, transaction: &mut MindTransaction<'_>, now: Timestamp) -> Result {
        let Replacement { id, section, state, .. } = self.shown;
        let told = format!(
            "The request {} to replace the agent's {section} is now: {}. For more, run: hexis self replacements",
            short_id(id),
            state.to_string().replace('_', " ")
        );
        Ok(transaction
            .file_item(&NewItem::message("Hexis", &told, Marks::NONE).about(id), now)
            .await?)
    }

    async fn verify(&mut self, transaction: &mut MindTransaction<'_>, now: Timestamp) -> Result {
        let audit = json!({
            GROUP: "protected_section_verified_audit", "event_type": "protected_section_verified",
            "sections_verified": [self.shown.section], "source": self.source,
            "local_digest_v1": self.shown.local_digest, "imported_digest_v1": self.shown.imported_digest,
        });
        add_audit(transaction, self.shown.id, audit, now).await?;
        self.close(transaction, State::Verified, "the section was the same already", now).await
    }

    async fn execute(
        &mut self,
        transaction: &mut MindTransaction<'_>,
        card: &Card,
        forced: Option<&forcing::Forced>,
        now: Timestamp,
    ) -> Result {
        let Replacement { id, section, created_at, .. } = self.shown;
        let local = Contents::load(transaction, section, card).await?;
        let incoming = self.other.take().filter(|_| local.digest() == self.shown.local_digest);
        let drifted = || {
            MindError::Decided(format!(
                "the {section} has changed since the request, so it needs a new import"
            ))
        };
        incoming
            .ok_or_else(drifted)?
            .save_exactly(transaction, &self.shown.imported_digest, card)
            .await?;
        let mut audit = json!({
            GROUP: "protected_replacement_audit", "event_type": "protected_section_replacement",
            "source": self.source, "sections_replaced": [section],
            "replacement_scope": {"section": section, "mode": "whole_section"},
            "consent": {
                "consent_id": id, "consent_kind": "protected_section_replacement", "consent_at": created_at,
                "rationale": self.shown.rationale,
                "operator_signature": forced.map(|it| &it.signature),
                "operator_identity": forced.map(|it| &it.operator_identity),
            },
            "agent_acknowledgement": if forced.is_some() { "bypassed" } else { "accepted" },
            "replacement_executor": if forced.is_some() { "operator_override" } else { "agent_tool" },
            "previous_state_digest_v1": self.shown.local_digest, "new_state_digest_v1": self.shown.imported_digest,
        });
        let details = forced.map(forcing::Forced::details).unwrap_or_default();
        details.iter().for_each(|(name, value)| audit[name] = value.as_str().into());
        add_audit(transaction, id, audit, now).await?;
        (self.shown.state, self.shown.executed_at, self.other) =
            (State::Executed, Some(now), Some(local));
        self.step(transaction, if forced.is_some() { "forced" } else { "executed" }, &details, now)
            .await
    }
}

async fn open(view: &mut MindTransaction<'_>) -> Result<Vec<Request>> {
    let [pending, deferred] = State::OPEN.map(|state| state.to_string());
    Ok(view.entries(&[&pending, &deferred]).await?)
}

async fn overdue(view: &mut MindTransaction<'_>, now: Timestamp) -> Result<Vec<Request>> {
    let (mut all, mut overdue) = (open(view).await?, Vec::new());
    all.extend(view.entries(&[&State::Executed.to_string()]).await?);
    for request in all.into_iter().filter(|request| request.other.is_some()) {
        let Replacement { created_at, executed_at, .. } = request.shown;
        let beats = view.count(Evidence::BeatsSince(executed_at.unwrap_or(created_at))).await?;
        let is_over = match executed_at {
            Some(at) => now >= at + days(WINDOW.0) || beats >= WINDOW.1,
            None => now >= created_at + days(PATIENCE.0) && beats >= PATIENCE.1,
        };
        overdue.extend(is_over.then_some(request));
    }
    Ok(overdue)
}

async fn settle(transaction: &mut MindTransaction<'_>, now: Timestamp) -> Result {
    for mut request in overdue(transaction, now).await? {
        if request.shown.state == State::Executed {
            request.other = None;
            request.step(transaction, "window_closed", &[], now).await?;
        } else {
            request.close(transaction, State::TimedOut, "the agent gave no answer", now).await?;
            request.tell(transaction, now).await?;
        }
    }
    Ok(())
}

/// The record that travels with the mind.
async fn add_audit(
    transaction: &mut MindTransaction<'_>,
    id: Uuid,
    mut audit: Value,
    now: Timestamp,
) -> Result {
    (audit["audit_id"], audit["event_time"]) = (json!(id), json!(now));
    add_kept(transaction, Section::AuditRecords, &[audit], 0).await.map(drop)
}
