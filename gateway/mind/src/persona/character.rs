//! A character, as the records that a self begins with.

use std::collections::HashSet;

use hexis_contract::{Card, Protected};
use serde_json::{Value, json};

use super::traits;

pub(super) fn records(section: Protected, card: &Card) -> Vec<Value> {
    let one = |kind, text: &Option<String>| text.iter().map(|it| (kind, it.clone())).collect();
    let many = |kind, texts: &[String]| texts.iter().map(|it| (kind, it.clone())).collect();
    let (mut records, parts): (_, Vec<Vec<(&str, String)>>) = match section {
        Protected::Identity => (
            Vec::new(),
            vec![
                one("name", &card.name),
                one("description", &card.description),
                one("personality", &card.personality),
                one("voice", &card.voice),
                one("pronouns", &card.pronouns),
                one("purpose", &card.purpose),
                many("interest", &card.interests),
                many("aim", &card.goals),
            ],
        ),
        Protected::Worldview => (
            Vec::new(),
            vec![
                many("boundary", &card.boundaries),
                many("value", &card.values),
                many("belief", &card.beliefs),
            ],
        ),
        Protected::Narrative => {
            (vec![traits::empty_narrative()], vec![one("life_chapters", &card.narrative)])
        }
        _ => Default::default(),
    };
    let mut seen = HashSet::new();
    for (kind, text) in parts.concat().into_iter().filter(|part| seen.insert(part.clone())) {
        traits::add(section, &mut records, kind, &text);
    }
    for record in records.iter_mut().filter(|_| section != Protected::Narrative) {
        record["provenance"] = json!({"acquisition_mode": "bootstrap"});
    }
    records
}
