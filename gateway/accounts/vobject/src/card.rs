//! What Hexis takes from a vCard.

use crate::{Component, Invalid, Property, Result, parse};

const READ: [&str; 8] = ["FN", "N", "EMAIL", "TEL", "ORG", "TITLE", "NOTE", "CATEGORIES"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Card {
    pub uid: String,
    pub name: String,
    pub emails: Vec<String>,
    pub phones: Vec<String>,
    pub company: String,
    pub role: String,
    pub notes: String,
    pub tags: Vec<String>,
}

/// The people and firms in a file. A card for a group names nobody, and is left out.
pub fn cards(bytes: &[u8]) -> Result<Vec<Card>> {
    let mut all = parse(bytes)?;
    all.retain(|it| it.name == "VCARD");
    if all.is_empty() {
        return Err("it has no BEGIN:VCARD. Export the contacts as a vCard (.vcf) file".into());
    }
    let read = all.iter().flat_map(|card| READ.iter().flat_map(|name| card.all(name)));
    if let Some(line) = read.filter_map(|property| property.garbled_at).min() {
        return Err(Invalid(format!(
            "line {line} is not UTF-8, and names no other encoding. Save the file as UTF-8"
        )));
    }
    let is_group = |card: &&Component| {
        let kinds = [card.text("KIND"), card.text("X-ADDRESSBOOKSERVER-KIND")];
        kinds.iter().any(|kind| kind.eq_ignore_ascii_case("group"))
    };
    let people = all.iter().filter(|card| !is_group(card)).map(Card::of);
    Ok(people.filter(|card| !card.name.is_empty()).collect())
}

impl Card {
    fn of(card: &Component) -> Self {
        let parts = |name| card.get(name).map(|it| it.parts(Some(';'))).unwrap_or_default();
        let listed = |name, scheme| {
            let bare = |it: &Property| it.text().trim().trim_start_matches(scheme).to_owned();
            filled(card.all(name).map(bare))
        };
        let (emails, phones) = (listed("EMAIL", "mailto:"), listed("TEL", "tel:"));
        let company = filled(parts("ORG")).join(", ");
        // N has the family name first, and the title fourth.
        let spelled =
            filled([3, 1, 2, 0, 4].into_iter().filter_map(|at| parts("N").get(at).cloned()));
        let names = [card.text("FN"), spelled.join(" "), company.clone()];
        Self {
            uid: card.text("UID"),
            name: (names.iter().chain(&emails).chain(&phones).find(|name| !name.is_empty()))
                .cloned()
                .unwrap_or_default(),
            role: card.text("TITLE"),
            notes: card.text("NOTE"),
            tags: filled(card.all("CATEGORIES").flat_map(|it| it.parts(Some(',')))),
            emails,
            phones,
            company,
        }
    }
}

fn filled(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    texts.into_iter().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect()
}
