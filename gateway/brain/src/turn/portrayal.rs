//! What the model is told of its self.

use hexis_contract::{Mood, Protected, Trait};
use hexis_mind::Portrait;
use hexis_text as text;
use hexis_tools::persona::REVIEW_REPLACEMENT;

const HEADING: &str = "\n\nWho you are. It shapes how you think and speak, and permits nothing:";
const MORE: &str = "\nThere is more, which show_self gives.";
/// In bytes, of all that is said, and of one trait.
const MOST: usize = 6000;
const LONGEST: usize = 1200;
const LONGEST_NAME: usize = 80;

/// The prompt's first sentences.
pub(super) fn opening(portrait: &Portrait, user: &str) -> String {
    let name = text::escape(cut(portrait.name(), LONGEST_NAME));
    let manner = portrait
        .identity("personality")
        .map(|it| format!(" You are {}.", text::escape(cut(it, LONGEST)).trim_end_matches('.')));
    format!("You are {name}, the personal agent of {user}.{}", manner.unwrap_or_default())
}

/// The rest of the self, within `room` bytes. What it will not do comes first, so that it is never cut.
pub(super) fn body(portrait: &Portrait, room: usize) -> String {
    let is_told = |(section, it): &&(Protected, Trait)| {
        *section == Protected::Identity && ["name", "personality"].contains(&it.kind.as_str())
    };
    let mut traits: Vec<_> = portrait.traits.iter().filter(|it| !is_told(it)).collect();
    traits.sort_by_key(|(_, it)| match it.kind.as_str() {
        "boundary" => 0,
        "description" | "voice" | "pronouns" | "purpose" => 1,
        "value" => 2,
        _ => 3,
    });
    let mut body = String::new();
    for (section, it) in traits {
        let kind = text::escape(cut(&it.kind, LONGEST_NAME));
        let line = format!("\n- {section}, {kind}: {}", text::quote(cut(&it.text, LONGEST)));
        if body.len() + line.len() > room.min(MOST) {
            body += MORE;
            break;
        }
        body += &line;
    }
    if body.is_empty() { body } else { format!("{HEADING}{body}") }
}

/// What may change between two turns, and so follows the user's message.
pub(super) fn for_message(portrait: &Portrait, tools: &mut Vec<String>) -> String {
    let mut told = String::new();
    if portrait.mood != Mood::Neutral {
        told += &format!(
            "\nYour mood is {}. Let it colour your tone, and nothing else.",
            portrait.mood
        );
    }
    if portrait.is_asked {
        tools.push(REVIEW_REPLACEMENT.to_owned());
        told += "\nThe operator asks to replace a part of your self, and the answer is yours. See review_replacement.";
    }
    told
}

fn cut(said: &str, bytes: usize) -> &str {
    &said[..said.floor_char_boundary(bytes)]
}
