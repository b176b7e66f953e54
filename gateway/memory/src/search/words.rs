//! Text as the terms that the index holds and is asked for.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::embedding::{keep_ends, shorten};

/// In characters. A longer query loses its middle.
const MAX_QUERY: usize = 2000;
/// Each costs a look-up.
const MAX_TERMS: usize = 24;
/// A longer word is known by its start.
const MAX_WORD: usize = 64;
/// Terms that agree in this many letters may be forms of one word, and are kept side by side.
pub(super) const ROOT: usize = 4;
/// The most letters by which each of two forms may go on from there.
const ENDING: usize = 3;

/// English words that say nothing of a text's subject. They are in no index.
static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());
/// Those of other languages. Some are words in English, so they are left only out of other queries.
static OTHER_STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words_other.txt").split_whitespace().collect());
/// English stop words that other languages do not have.
const ONLY_ENGLISH: &str = "about and are can did does for from have her his how my please that the their \
                            this what when where which who why with you your";
/// Words and particles of Chinese that say nothing of a query's subject, longest first.
const HAN_STOP_WORDS: &str = "为什么 记得 告诉 什么 甚麼 什麼 东西 地方 哪里 哪儿 哪裡 怎么 多少 不能 可以 知道 \
                              我们 的 了 吗 嗎 呢 吧 是 在 我 你 他 她 请 請 还 对 谁 哪";
/// What Korean joins to the end of a noun, longest first.
const PARTICLES: &str =
    "에서는 에게 에서 으로 부터 까지 한테 이야 이랑 은 는 을 를 이 가 에 의 도 로 와 과 야";
/// Korean words that begin so only say that something is, or ask for it.
const HANGUL_STOP_STARTS: &str = "있 없 어디 어떻 언제 누구 뭐 무엇 알려 기억";

pub(super) struct Query {
    pub terms: Vec<String>,
    /// Whether it may be in a language whose endings no stemmer here knows.
    pub is_loose: bool,
    /// Whether it is plainly in another language than English.
    pub is_foreign: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Gap,
    Spaced,
    /// Han, and the scripts of Thai, Lao, Burmese and Khmer, which have no spaces.
    Unspaced,
    Hiragana,
    Hangul,
}

impl Query {
    pub fn of(text: &str) -> Self {
        let folded = fold(&shorten(text, MAX_QUERY));
        let runs: Vec<_> = runs(&folded).collect();
        let is_english = runs.iter().any(|(_, word)| ONLY_ENGLISH.split(' ').any(|it| it == *word));
        let is_all_hiragana = runs.iter().all(|(script, _)| *script == Script::Hiragana);
        let others = runs
            .iter()
            .filter(|(_, word)| OTHER_STOP_WORDS.contains(word) && !STOP_WORDS.contains(word));
        let others = others.map(|(_, word)| word).collect::<HashSet<_>>().len();
        let (is_foreign, mut terms) =
            (!is_english && others >= 2 && 8 * others >= runs.len().min(80), Vec::new());
        for (script, run) in runs {
            match script {
                _ if !is_english && OTHER_STOP_WORDS.contains(run) && folded.trim() != run => {}
                Script::Spaced => terms.extend(term(run)),
                // Beside other scripts, it is mostly particles and endings.
                Script::Hiragana if !is_all_hiragana => {}
                Script::Hangul => terms.extend(pairs(without_particle(run))),
                _ => {
                    let spaced = HAN_STOP_WORDS
                        .split(' ')
                        .fold(run.to_owned(), |run, word| run.replace(word, " "));
                    terms.extend(spaced.split(' ').flat_map(pairs));
                }
            }
        }
        let mut seen = HashSet::new();
        terms.retain(|term| seen.insert(term.clone()));
        keep_ends(&mut terms, MAX_TERMS);
        Self { terms, is_loose: !is_english, is_foreign }
    }
}

/// Calls `take` with each word, in lower case and without accents. A script that has no spaces gives
/// each character and each pair of neighbours.
pub(super) fn each_word(text: &str, mut take: impl FnMut(&str)) {
    for (script, run) in runs(&fold(text)) {
        if script == Script::Spaced {
            take(run);
            continue;
        }
        let edges: Vec<_> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
        for width in [2, 3] {
            edges.windows(width).for_each(|edges| take(&run[edges[0]..edges[width - 1]]));
        }
    }
}

/// What the index knows a word by, unless it is a stop word.
pub(super) fn term(word: &str) -> Option<String> {
    if STOP_WORDS.contains(word) {
        return None;
    }
    let word = word.char_indices().nth(MAX_WORD).map_or(word, |(end, _)| &word[..end]);
    let language = match word.chars().next()? {
        'a'..='z' => Algorithm::English,
        'а'..='я' => Algorithm::Russian,
        'α'..='ω' => Algorithm::Greek,
        '\u{620}'..='\u{64a}' => Algorithm::Arabic,
        _ => return Some(word.to_owned()),
    };
    let stem = Stemmer::create(language).stem(word);
    Some(if stem.is_empty() { word } else { &stem }.to_owned())
}

/// Whether two different terms may be forms of one word, as "siostra" and "siostry" are.
pub(super) fn are_akin(one: &str, other: &str) -> bool {
    let common = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let is_form = |term: &str| {
        term.chars().count() <= common + ENDING && term.chars().all(char::is_alphabetic)
    };
    common >= ROOT && is_form(one) && is_form(other)
}

/// The different words that say something of a text's subject.
pub(crate) fn subjects(text: &str) -> Vec<String> {
    let (mut words, mut seen) = (Vec::new(), HashSet::new());
    each_word(&shorten(text, MAX_QUERY), |word| {
        if !STOP_WORDS.contains(word) && seen.insert(word.to_owned()) {
            words.push(word.to_owned());
        }
    });
    words
}

/// Whether two texts differ only in case, accents, articles and the punctuation after their words.
pub fn same_words(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| {
        let folded = fold(text);
        let words = folded
            .split_whitespace()
            .map(|word| word.trim_end_matches(['.', ',', ';', ':', '!', '。']));
        words.filter(|word| !["a", "an", "the"].contains(word)).collect::<Vec<_>>().join(" ")
    });
    one == other
}

fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for letter in text.nfkd().flat_map(char::to_lowercase) {
        match letter {
            // Russian's endings need й.
            '\u{306}' if folded.ends_with('и') => folded.push(letter),
            // Only these marks are accents. Those of other scripts are vowels, and tell words apart.
            '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}' | '\u{ad}' => {}
            'ς' => folded.push('σ'),
            'ß' => folded.push_str("ss"),
            _ => folded.push(letter),
        }
    }
    folded.nfc().collect()
}

/// Each stretch of letters in one kind of script.
fn runs(mut text: &str) -> impl Iterator<Item = (Script, &str)> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|it| script(it) == Script::Gap);
        let kind = script(text.chars().next()?);
        let (run, rest) = text.split_at(text.find(|it| script(it) != kind).unwrap_or(text.len()));
        text = rest;
        Some((kind, run))
    })
}

fn script(character: char) -> Script {
    match character {
        'a'..='z' | '0'..='9' => Script::Spaced,
        _ if character.is_ascii() => Script::Gap,
        _ if !character.is_alphanumeric() && !is_combining_mark(character) => Script::Gap,
        '\u{3041}'..='\u{309f}' => Script::Hiragana,
        '\u{ac00}'..='\u{d7af}' => Script::Hangul,
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{20000}'..='\u{3ffff}' => Script::Unspaced,
        _ => Script::Spaced,
    }
}

/// Each pair of neighbours, or a character that stands alone.
fn pairs(run: &str) -> Vec<String> {
    let letters: Vec<char> = run.chars().collect();
    letters.windows(letters.len().clamp(1, 2)).map(String::from_iter).collect()
}

fn without_particle(word: &str) -> &str {
    if HANGUL_STOP_STARTS.split(' ').any(|start| word.starts_with(start)) {
        return "";
    }
    let nouns = PARTICLES.split(' ').filter_map(|particle| word.strip_suffix(particle));
    nouns.into_iter().find(|noun| !noun.is_empty()).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        each_word(text, |word| terms.extend(term(word)));
        terms
    }

    #[test]
    fn case_accents_punctuation_and_endings_do_not_tell_words_apart() {
        assert_eq!(
            terms("Zoë's CAFE\u{301}\0ｗｉｆｉ: /srv/b running"),
            ["zoe", "cafe", "wifi", "srv", "b", "run"]
        );
        assert_eq!(terms("ΟΔΌΣ Straße запасные ключи"), terms("οδός strasse запасной ключ"));
    }

    #[test]
    fn a_script_without_spaces_is_found_by_any_part() {
        let held = terms("我的猫叫Momo 여권은 サーバー");
        for query in ["猫", "我的猫", "momo", "여권이 어디에 있지?", "サーバーはどこですか"]
        {
            let words = Query::of(query).terms;
            assert!(!words.is_empty() && words.iter().all(|word| held.contains(word)), "{query}");
        }
        assert_eq!(Query::of("हिन्दी भाषा").terms, ["हिन्दी", "भाषा"]);
    }

    #[test]
    fn a_query_keeps_its_subject_and_the_ends_of_a_long_message() {
        assert_eq!(Query::of("What's my son's name, my SON?").terms, ["son", "name"]);
        assert_eq!(Query::of("Wo ist der Pass?").terms, ["pass"]);
        let long: String = (0..300).map(|number| format!("w{number} ")).collect();
        let terms = Query::of(&long).terms;
        assert_eq!((terms.len(), &*terms[0], &*terms[MAX_TERMS - 1]), (MAX_TERMS, "w0", "w299"));
    }

    #[test]
    fn forms_of_a_word_are_akin_and_numbers_never_are() {
        assert!(are_akin("siostra", "siostry") && are_akin("avain", "avaimet"));
        assert!(!are_akin("internet", "interview") && !are_akin("20931", "20932"));
    }

    #[test]
    fn another_number_or_a_denial_makes_another_fact() {
        assert!(!same_words("Keep at -18 °C", "Keep at 18 °C") && !same_words("$500", "€500"));
        assert!(same_words("The boiler is 12 years old.", "boiler is 12 years old"));
        assert!(
            !same_words("It ends in 2027", "It ends in 2028") && !same_words("it is", "it is not")
        );
    }
}
