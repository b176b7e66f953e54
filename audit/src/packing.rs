//! An entry's JSON in half the room. Most of it is keys, hashes and signatures in hex, which no
//! general compressor shrinks as well in so short a text, or leaves searchable.
//!
//! JSON has no control characters, so those bytes stand for other things. This is a stored format.

use uuid::Uuid;

/// A count of bytes follows, and then those. They stand for their lower-case hex.
const HEX: u8 = 0;
/// Its 16 bytes follow.
const UUID: u8 = 1;
const FIRST_PHRASE: u8 = 2;
const SHORTEST_HEX: usize = 16;
const UUID_LENGTH: usize = 36;

/// No phrase ends in a comma, so a field packs alike wherever it stands.
const PHRASES: [&str; 30] = [
    r#"{"args":[]"#,
    r#"{"blake3":"af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262","bytes":0}"#,
    r#"{"blake3":""#,
    r#","at":"20"#,
    r#","by":""#,
    r#","bytes":"#,
    r#","capability":"system.run""#,
    r#","command":""#,
    r#","ended_ms":"#,
    r#","exit_code":"#,
    r#","gateway_key":""#,
    r#","hash":""#,
    r#","job":""#,
    r#","job_id":""#,
    r#","kind":""#,
    r#","node":""#,
    r#","node_id":""#,
    r#","prev":""#,
    r#","reason":null"#,
    r#","receipt":{"key":""#,
    r#","rule_hash":""#,
    r#","seq":"#,
    r#","signature":""#,
    r#","state":"succeeded""#,
    r#","statement":{"argv":[""#,
    r#","stderr":"#,
    r#","stdout":"#,
    r#","text":{"digest":""#,
    r#","fields":["args","reason","receipt"]}"#,
    "/usr/bin/",
];

/// `json` is as `serde_json` writes it, or a whole field of that.
pub fn pack(json: &str) -> Vec<u8> {
    let (mut packed, mut rest) = (Vec::new(), json.as_bytes());
    while let [first, ..] = rest {
        let is_digit = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        let digits = rest.iter().take(2 * usize::from(u8::MAX)).take_while(is_digit).count() & !1;
        let mut phrases = PHRASES.iter().zip(FIRST_PHRASE..);
        let taken = if digits >= SHORTEST_HEX {
            packed.extend([HEX, (digits / 2) as u8]);
            packed.extend(hex::decode(&rest[..digits]).unwrap_or_default());
            digits
        } else if let Some(id) = rest.get(..UUID_LENGTH).filter(|_| digits == 8).and_then(uuid) {
            packed.push(UUID);
            packed.extend(id.as_bytes());
            UUID_LENGTH
        } else if let Some((phrase, code)) = phrases.find(|(it, _)| rest.starts_with(it.as_bytes()))
        {
            packed.push(code);
            phrase.len()
        } else {
            packed.push(*first);
            1
        };
        rest = &rest[taken..];
    }
    packed
}

/// `None` for bytes that [`pack`] did not write, which a search could be made to miss.
pub fn unpack(packed: &[u8]) -> Option<String> {
    let (mut json, mut rest) = (Vec::new(), packed);
    while let Some(&first) = rest.split_off_first() {
        match first {
            HEX => {
                let count = usize::from(*rest.split_off_first()?);
                json.extend(hex::encode(rest.split_off(..count)?).bytes());
            }
            UUID => json.extend(Uuid::from_slice(rest.split_off(..16)?).ok()?.to_string().bytes()),
            _ => match PHRASES.get(usize::from(first - FIRST_PHRASE)) {
                Some(phrase) => json.extend(phrase.bytes()),
                None => json.push(first),
            },
        }
    }
    String::from_utf8(json).ok().filter(|json| pack(json) == packed)
}

/// Only in the one spelling that it would come back in.
fn uuid(text: &[u8]) -> Option<Uuid> {
    Uuid::try_parse_ascii(text).ok().filter(|id| id.to_string().as_bytes() == text)
}
