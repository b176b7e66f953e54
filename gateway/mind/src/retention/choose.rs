//! Which memories have faded, and which belong together.

use std::collections::{BTreeMap, HashMap, HashSet};

use hexis_contract::{Card, Protected};
use hexis_hmx::{Section, refs};
use hexis_policy::flow::Marks;
use hexis_store::mind::{MemoryRow, MindTransaction};
use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use crate::exchange::{local, next_records};
use crate::persona::Contents;
use crate::{Result, days, id_for};

const LEAST_AGE_DAYS: i64 = 30;
const LEAST_IDLE_DAYS: i64 = 21;
/// Importance, times what is left of it after the idle days.
const FADED: f64 = 0.4;
/// Each day.
const USUAL_DECAY: f64 = 0.01;
/// A memory that comes this near to being exempt is doubtful.
const MARGIN: f64 = 0.15;
const SMALLEST_GROUP: usize = 3;
/// A small model must be able to read a group, and one memory to hold its summary.
const LARGEST_GROUP: usize = 12;
const PAGE: i64 = 1000;

pub(super) struct Group {
    pub id: Uuid,
    pub members: Vec<Uuid>,
    /// Why the user is to be asked.
    pub doubt: Option<&'static str>,
}

struct Faded {
    id: Uuid,
    /// In seconds since 1970.
    made: i64,
    marks: Marks,
    doubt: Option<&'static str>,
    /// The number of the imported episode that it is in.
    episode: Option<u32>,
}

enum Verdict {
    Stays,
    Fades,
    Doubtful(&'static str),
}

/// Oldest first. A group is of one imported episode, or else of one day, and its memories bear the same marks.
pub(super) async fn groups(
    view: &mut MindTransaction<'_>,
    card: &Card,
    passed_over: &[Uuid],
    now: Timestamp,
) -> Result<Vec<Group>> {
    let mut exempt: HashSet<_> = passed_over.iter().copied().collect();
    for section in Protected::ALL {
        for mut record in Contents::load(view, section, card).await?.records() {
            refs::rewrite(&mut record, &mut |_, named| {
                exempt.extend(local::id_of(named));
                None
            });
        }
    }
    let mut episodes = BTreeMap::<_, (i64, Vec<_>)>::new();
    for Faded { id, made, marks, doubt, episode } in faded(view, &exempt, now).await? {
        let key = (episode.ok_or(made.div_euclid(days(1).as_secs())), marks.foreign, marks.private);
        episodes.entry(key).or_insert((made, Vec::new())).1.push((id, doubt));
    }
    let mut episodes: Vec<_> = episodes.into_values().collect();
    episodes.sort_by_key(|(began, _)| *began);
    let parts = episodes.iter().flat_map(|(_, members)| {
        members.chunks(members.len().div_ceil(members.len().div_ceil(LARGEST_GROUP)))
    });
    let group = |part: &[(Uuid, Option<&'static str>)]| {
        let members: Vec<_> = part.iter().map(|(id, _)| *id).collect();
        Group {
            id: group_id(members.iter().copied()),
            members,
            doubt: part.iter().find_map(|it| it.1),
        }
    };
    Ok(parts.filter(|part| part.len() >= SMALLEST_GROUP).map(group).collect())
}

/// Oldest first.
async fn faded(
    view: &mut MindTransaction<'_>,
    exempt: &HashSet<Uuid>,
    now: Timestamp,
) -> Result<Vec<Faded>> {
    let (mut all, mut after) = (Vec::new(), 0);
    while let page @ [.., last] =
        &view.old_episodes(now - days(LEAST_AGE_DAYS), after, PAGE).await?[..]
    {
        after = last.seq;
        for row in page.iter().filter(|row| !exempt.contains(&row.id)) {
            let doubt = match judge(row, now) {
                Verdict::Stays => continue,
                Verdict::Fades => None,
                Verdict::Doubtful(why) => Some(why),
            };
            let (id, made, marks) = (row.id, row.created_at.as_second(), row.entry.marks);
            all.push(Faded { id, made, marks, doubt, episode: None });
        }
    }
    let places: HashMap<_, _> = all.iter().enumerate().map(|(place, it)| (it.id, place)).collect();
    let (mut after, mut number) = (0, 0);
    while let Some(episodes) = next_records(view, Section::Episodes, &mut after).await? {
        for episode in episodes {
            number += 1;
            let members = episode["memory_refs"].as_array().into_iter().flatten();
            let members = members.filter_map(|member| places.get(&local::id_in(member)?));
            members.for_each(|place| all[*place].episode = Some(number));
        }
    }
    Ok(all)
}

pub(super) fn group_id(members: impl Iterator<Item = Uuid>) -> Uuid {
    id_for(&hexis_text::join(members))
}

fn judge(row: &MemoryRow, now: Timestamp) -> Verdict {
    let record: Value =
        row.extra.as_deref().and_then(|extra| serde_json::from_str(extra).ok()).unwrap_or_default();
    let (metadata, importance) = (&record["metadata"], row.entry.importance);
    let feeling = |name: &str| {
        let given = metadata["emotional_context"][name].as_f64();
        given.or(metadata[format!("emotional_{name}")].as_f64()).unwrap_or_default().abs()
    };
    let idle = now.duration_since(row.recalled_at.unwrap_or(row.created_at).max(row.created_at));
    let decay = record["decay_rate"].as_f64().unwrap_or(USUAL_DECAY);
    let strength = importance * (-decay * idle.div_duration_f64(days(1))).exp();
    let weights = [
        (importance, 0.85, "one is fairly important"),
        (feeling("intensity"), 0.75, "one was felt strongly"),
        (feeling("valence"), 0.7, "one was felt strongly"),
    ];
    // The Python Hexis marks what came from a document by that document's hash.
    let is_exempt = !record["source_attribution"]["content_hash"].is_null()
        || metadata["protected"] == true
        || weights.iter().any(|(weight, bar, _)| weight >= bar);
    if is_exempt || idle < days(LEAST_IDLE_DAYS) || strength >= FADED {
        return Verdict::Stays;
    }
    // The difference is rounded, or 0.7 would not be within 0.15 of 0.85.
    let near =
        weights.iter().find(|(weight, bar, _)| ((bar - weight) * 1e6).round() <= MARGIN * 1e6);
    near.map_or(Verdict::Fades, |(.., why)| Verdict::Doubtful(why))
}
