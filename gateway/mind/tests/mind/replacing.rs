//! The times that a request and a replacement have.

use hexis_contract::{BeatEnding, ImportRequest, ReplacementState};
use hexis_mind::AgentAnswer;
use hexis_policy::budget::{Effort, Rhythm};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::{Site, day, port};

async fn request(site: &Site, belief: &str, now: Timestamp) -> String {
    let (replace, replacement_rationale) = (Some("worldview".to_owned()), Some("why".to_owned()));
    let asked = ImportRequest { replace, replacement_rationale, ..ImportRequest::default() };
    site.try_import(&port(json!({"worldview": [{"ref": "@w", "content": belief}]})), asked, now)
        .await
        .unwrap();
    site.mind.replacements().await.unwrap()[0].id.to_string()
}

async fn beat(site: &Site, times: usize, now: Timestamp) {
    let rhythm = Rhythm { interval: SignedDuration::from_mins(1), gain: 1, most_energy: 1 };
    for _ in 0..times {
        let id = site.store.begin_beat(rhythm, false, now).await.unwrap().unwrap().id;
        site.store.note_effort(id, Effort { steps: 1, tokens: 1 }, &[]).await.unwrap();
        site.store.end_beat(id, BeatEnding::Completed, "", None, now).await.unwrap();
    }
}

async fn state(site: &Site, now: Timestamp) -> ReplacementState {
    site.mind.settle_replacements(now).await.unwrap();
    site.mind.replacements().await.unwrap()[0].state
}

#[tokio::test]
async fn a_request_times_out_once_both_a_day_and_ten_beats_have_passed() {
    for site in Site::both().await {
        let id = request(&site, "a", day(0)).await;
        beat(&site, 9, day(0)).await;
        assert_eq!(state(&site, day(99)).await, ReplacementState::Pending);
        beat(&site, 1, day(0)).await;
        assert_eq!(state(&site, day(0)).await, ReplacementState::Pending);
        assert_eq!(state(&site, day(1)).await, ReplacementState::TimedOut);
        let late =
            site.mind.answer_replacement(&id, AgentAnswer::Accept, Some("yes"), &site.card, day(1));
        assert!(late.await.unwrap_err().to_string().contains("timed_out"));
    }
}

#[tokio::test]
async fn a_replacement_can_be_reverted_until_seven_beats_or_thirty_days() {
    let site = Site::on(None).await;
    for (began, beats, days, is_open) in [(0, 6, 29, true), (100, 7, 0, false), (200, 0, 30, false)]
    {
        let id = request(&site, &began.to_string(), day(began)).await;
        site.mind
            .answer_replacement(&id, AgentAnswer::Accept, Some("yes"), &site.card, day(began))
            .await
            .unwrap();
        beat(&site, beats, day(began)).await;
        let reverted =
            site.mind.revert_replacement(&id, "no", "cli", &site.card, day(began + days)).await;
        assert_eq!(reverted.is_ok(), is_open, "{reverted:?}");
    }
}
