use std::fmt;
use std::str::FromStr;

use crate::SpeechError;

/// One of Whisper's languages, or `auto`, which leaves it to Whisper each time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Language(Option<i32>);

impl Language {
    pub const ENGLISH: Self = Self(Some(0));

    pub(crate) fn id(self) -> Option<i32> {
        self.0
    }

    /// A wake phrase is too short to tell its language by.
    pub(crate) fn or_english(self) -> Self {
        Self(self.0.or(Self::ENGLISH.0))
    }

    pub(crate) fn espeak_voice(self) -> &'static str {
        match self.or_english().code() {
            "en" => "en-us",
            "zh" => "cmn",
            "no" | "nn" => "nb",
            code => code,
        }
    }

    fn code(self) -> &'static str {
        self.0.and_then(whisper_rs::get_lang_str).unwrap_or("auto")
    }
}

impl FromStr for Language {
    type Err = SpeechError;

    fn from_str(typed: &str) -> Result<Self, SpeechError> {
        let name = typed.to_lowercase();
        let is_named = |&id: &i32| {
            [whisper_rs::get_lang_str(id), whisper_rs::get_lang_str_full(id)].contains(&Some(&name))
        };
        // The last is Cantonese, which only the large models know.
        match (0..whisper_rs::get_lang_max_id()).find(is_named) {
            None if name != "auto" => Err(SpeechError::UnknownLanguage(typed.to_owned())),
            id => Ok(Self(id)),
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.code())
    }
}
