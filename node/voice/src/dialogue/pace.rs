//! What a request's words and voice say about whether it is over, or is no request at all.

use std::time::Duration;

use hexis_speech::Intonation;
use hexis_voice_contract::CLOSING_PAUSE;

use super::Words;

/// The pauses after which a request is answered, if it sounds finished and if it does not.
const FINISHED: Duration = Duration::from_millis(320);
pub(super) const UNFINISHED: Duration = Duration::from_millis(2000);
/// Words after a shorter pause belong to the same request. No tool runs before it has passed.
pub(super) const SETTLED: Duration = Duration::from_millis(1500);

/// English words with which no request ends.
const NEVER_LAST: &str = "a ah although an and any because but eh er erm every hm hmm i if into its my \
    or our than the their uh uhm um umm unless until whether whose your";
/// And those with which a few do, such as "turn it on" or "what is it for?".
const SELDOM_LAST: &str = "about also am are as at be between by can could did do does for from had has \
    have how in is just of on should so some then to was were what when where which while who will \
    with without would";
/// Of those, the ones that end everyday commands.
const PARTICLES: &str = "in on";
/// What Whisper writes for a last "and" that it did not expect.
const LIKE_AND: &str = "in end";
/// What ends a turn, in English, German, Spanish, French and Italian.
const STOPS: [&str; 19] = [
    "stop",
    "cancel",
    "never mind",
    "nevermind",
    "forget it",
    "be quiet",
    "shut up",
    "that's enough",
    "stopp",
    "abbrechen",
    "vergiss es",
    "basta",
    "cancela",
    "olvídalo",
    "arrête",
    "annule",
    "laisse tomber",
    "annulla",
    "lascia stare",
];
/// What may stand around those.
const PADDING: &str =
    "actually ah but hey it just no now oh ok okay please sorry talking thanks that uh um wait";
/// After a break in the sentence, these also take back the words before them.
const RETRACTIONS: [&str; 3] = ["never mind", "nevermind", "cancel that"];

impl Words {
    /// The silence after which these words are taken for the whole request.
    pub(super) fn pause(&self) -> Duration {
        let (plain, written) = (plain(&self.text), self.text.trim_end());
        let last = plain.rsplit(' ').next().unwrap_or_default();
        let is_closed = written.ends_with(['.', '?', '!', '。', '？', '！']);
        let trails_off = written.ends_with([',', '-', '—', '…']) || written.ends_with("..");
        let is_question = written.ends_with(['?', '？']);
        let sounds_closed = match self.intonation {
            Intonation::Falling => true,
            Intonation::Rising => is_question,
            Intonation::Level | Intonation::Held => false,
        };
        match (is_closed && sounds_closed, has(SELDOM_LAST, last)) {
            _ if plain.is_empty() => CLOSING_PAUSE,
            _ if self.is_stop() => FINISHED,
            _ if trails_off || has(NEVER_LAST, last) => UNFINISHED,
            _ if has(LIKE_AND, last) && !is_question => UNFINISHED,
            (true, false) => FINISHED,
            (false, true) => UNFINISHED,
            (true, true) if !has(PARTICLES, last) => SETTLED,
            _ if !is_closed || self.intonation == Intonation::Held => SETTLED,
            _ => CLOSING_PAUSE,
        }
    }

    /// Whether they only tell the node to stop. "Stop the backup" is a request.
    pub(super) fn is_stop(&self) -> bool {
        let mut clauses = self.text.rsplit([',', '.', '?', '!', '—', '…']).map(plain);
        let last = clauses.find(|clause| !clause.is_empty()).unwrap_or_default();
        is_only_stops(&plain(&self.text))
            || (is_only_stops(&last) && RETRACTIONS.iter().any(|it| last.ends_with(it)))
    }

    pub(super) fn are_in(&self, text: &str) -> bool {
        plain(text).contains(&plain(&self.text))
    }
}

fn is_only_stops(plain: &str) -> bool {
    let without = |rest: String, stop| {
        // Twice, since two stops in a row share the space between them.
        let stop = format!(" {stop} ");
        rest.replace(&stop, " ").replace(&stop, " ")
    };
    let rest = STOPS.iter().fold(format!(" {plain} "), without);
    rest.trim() != plain && rest.split_whitespace().all(|word| has(PADDING, word))
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

fn plain(text: &str) -> String {
    let lower = text.to_lowercase().replace('’', "'");
    let words = lower.split(|it: char| !it.is_alphanumeric() && it != '\'');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use hexis_speech::Intonation::*;

    use super::*;

    fn words(text: &str, intonation: Intonation) -> Words {
        Words { text: text.to_owned(), had_phrase: false, intonation, is_marked: false }
    }

    #[test]
    fn the_words_and_the_voice_must_both_sound_finished_for_a_quick_answer() {
        for (text, intonation, pause) in [
            ("How full is the disk?", Falling, FINISHED),
            ("Is it raining?", Rising, FINISHED),
            ("Buy milk.", Rising, CLOSING_PAUSE),
            ("Buy milk.", Level, CLOSING_PAUSE),
            ("Buy milk.", Held, SETTLED),
            ("Buy milk", Falling, SETTLED),
            ("Turn it on.", Falling, CLOSING_PAUSE),
            ("Tell me about.", Falling, SETTLED),
            ("Remind me to.", Level, UNFINISHED),
            ("Buy milk and.", Falling, UNFINISHED),
            ("Turn off the lights in.", Falling, UNFINISHED),
            ("Which folder is it in?", Falling, CLOSING_PAUSE),
            ("Call, um.", Falling, UNFINISHED),
            ("Buy milk...", Falling, UNFINISHED),
        ] {
            assert_eq!(words(text, intonation).pause(), pause, "{text} {intonation:?}");
        }
    }

    #[test]
    fn only_words_that_ask_for_nothing_else_are_a_stop() {
        for text in [
            "Stop.",
            "Stop, stop, stop!",
            "OK, cancel that.",
            "Never mind.",
            "But that's enough.",
            "Delete the, oh, nevermind",
            "Please stop talking",
            "That’s enough.",
            "Arrête !",
        ] {
            assert!(words(text, Level).is_stop(), "{text}");
        }
        for text in [
            "Stop the backup.",
            "Cancel my dentist",
            "No.",
            "",
            "Where is the bus stop?",
            "Find my meeting, and cancel that.",
            "Play Nevermind.",
        ] {
            assert!(!words(text, Level).is_stop(), "{text}");
        }
    }
}
