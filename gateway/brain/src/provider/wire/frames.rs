//! The JSON values in a stream, which come as server-sent events or one on each line.

use serde_json::Value;

/// The frame that ends a stream of Chat Completions, and the only one that is not JSON.
pub(super) const DONE: &str = "[DONE]";

#[derive(Default)]
pub(in crate::provider) struct Frames {
    line: Vec<u8>,
    /// The lines of an event whose JSON is not yet whole.
    data: String,
}

impl Frames {
    pub fn read(&mut self, chunk: &[u8]) -> Vec<Value> {
        let mut frames = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                frames.extend(self.read_line(String::from_utf8_lossy(&line).trim()));
            }
        }
        frames
    }

    fn read_line(&mut self, line: &str) -> Option<Value> {
        match line.trim_start_matches('\u{feff}').strip_prefix("data:").map(str::trim_start) {
            Some(DONE) => return Some(DONE.into()),
            Some(data) => self.data += data,
            None if line.is_empty() => self.data.clear(),
            None => return serde_json::from_str(line).ok().filter(Value::is_object),
        }
        serde_json::from_str(&self.data).ok().inspect(|_| self.data.clear())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn frames_are_found_wherever_a_stream_is_split() {
        let stream =
            ": ping\r\nevent: a\r\ndata: {\"a\":\r\ndata:\"é\"}\r\n\r\n{\"b\":1}\ndata: [DONE]\n";
        for cut in 0..stream.len() {
            let (mut frames, (first, second)) =
                (Frames::default(), stream.as_bytes().split_at(cut));
            let found = [frames.read(first), frames.read(second)].concat();
            assert_eq!(found, [json!({"a": "é"}), json!({"b": 1}), json!(DONE)]);
        }
    }
}
