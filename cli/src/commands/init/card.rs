//! A `chara_card_v2` file, as the setting `agent.card`. Its prompts, greetings and examples are left
//! out: a character says who the agent is, and not what it must do.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use hexis_contract::Card;
use hexis_files::FileError;
use hexis_text as text;
use serde_json::{Value, json};

use crate::Result;
use crate::home::Home;

/// In bytes. Most of a PNG is its picture.
const MAX_FILE: u64 = 20 << 20;
/// In bytes, of what is kept.
const MAX_CARD: usize = 40_000;
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// The file that `--character` names: a path, or a card in `characters` in Hexis's folder.
pub fn find(home: &Home, named: &str) -> Result<PathBuf> {
    let own = ["json", "png"]
        .map(|ending| home.folder.join("characters").join(format!("{named}.{ending}")));
    let found = [PathBuf::from(named)].into_iter().chain(own).find(|path| path.is_file());
    Ok(found.ok_or_else(|| {
        format!(
            "there is no character {}. Give hexis, jarvis, or a card's file.",
            text::quote(named)
        )
    })?)
}

/// Each setting, with its value as TOML.
pub fn settings(path: &Path) -> Result<Vec<(String, String)>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE).read_to_end(&mut bytes));
    read.map_err(FileError::of("read", path))?;
    let card = json!(
        parse(&bytes)
            .map_err(|why| format!("{} is not a character card: {why}", path.display()))?
    );
    if card.to_string().len() > MAX_CARD {
        return Err(
            format!("the character in {} is longer than {MAX_CARD} bytes", path.display()).into()
        );
    }
    let fields = card
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null() && **value != json!([]));
    Ok(fields.map(|(name, value)| (format!("agent.card.{name}"), value.to_string())).collect())
}

fn parse(bytes: &[u8]) -> std::result::Result<Card, String> {
    let embedded = bytes
        .strip_prefix(PNG)
        .map(|chunks| embedded(chunks).ok_or("the picture has no card in it"));
    let embedded = embedded.transpose()?;
    let mut json = String::new();
    let mut decoded = encoding_rs_io::DecodeReaderBytes::new(embedded.as_deref().unwrap_or(bytes));
    decoded.read_to_string(&mut json).map_err(|why| why.to_string())?;
    let file: Value =
        serde_json::from_str(&json).map_err(|why| format!("it is not JSON ({why})"))?;
    if !file["spec"].as_str().is_some_and(|spec| spec.starts_with("chara_card_v")) {
        return Err("its spec is not chara_card_v2".to_owned());
    }
    let (data, own) = (&file["data"], &file["data"]["extensions"]["hexis"]);
    let one = |field: &str, usual: &str| words(&own[field]).or_else(|| words(&data[usual]));
    let many = |field: &str| match &own[field] {
        Value::Array(items) => items.iter().filter_map(words).collect(),
        Value::Object(fields) => fields.values().filter_map(words).collect(),
        single => words(single).into_iter().collect(),
    };
    Ok(Card {
        name: Some(one("name", "name").ok_or("it has no name")?),
        description: one("description", "description"),
        personality: one("personality_description", "personality"),
        voice: words(&own["voice"]),
        pronouns: words(&own["pronouns"]),
        purpose: words(&own["purpose"]),
        narrative: words(&own["narrative"]),
        values: many("values"),
        beliefs: many("worldview"),
        boundaries: many("boundaries"),
        interests: many("interests"),
        goals: many("goals"),
    })
}

/// On one line.
fn words(value: &Value) -> Option<String> {
    let parts = value.as_str()?.split(|it: char| it.is_whitespace() || it.is_control());
    Some(parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "))
        .filter(|it| !it.is_empty())
}

/// A picture has its card in base64, in the text chunk `chara`.
fn embedded(mut chunks: &[u8]) -> Option<Vec<u8>> {
    loop {
        let (length, rest) = chunks.split_first_chunk()?;
        let (chunk, rest) = rest.split_at_checked(4 + u32::from_be_bytes(*length) as usize)?;
        if let Some(encoded) = chunk.strip_prefix(b"tEXtchara\0") {
            return BASE64_STANDARD.decode(encoded).ok();
        }
        chunks = rest.get(4..)?;
    }
}
