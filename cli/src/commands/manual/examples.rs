//! Every command that the help or the manual shows is one that the program takes.

use std::fs;
use std::path::Path;

use clap::error::ErrorKind;
use clap::{Command, Parser};

use crate::Cli;

/// What each command's `--help` prints after its options.
fn afterwords(command: &Command, all: &mut Vec<String>) {
    let help = command.clone().term_width(0).render_long_help().to_string();
    let texts =
        command.get_arguments().filter(|arg| !arg.is_hide_set()).filter_map(|arg| arg.get_help());
    for written in texts.chain(command.get_after_help()).map(ToString::to_string) {
        let mut words = written.split_whitespace();
        assert_eq!(words.find(|word| !help.contains(word)), None, "{}", command.get_name());
    }
    all.extend(command.get_after_help().map(ToString::to_string));
    command.get_subcommands().for_each(|inner| afterwords(inner, all));
}

fn pages() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let all = pages.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name)));
    all.map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// The words of each `hexis` command in some lines of shell.
fn commands(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ");
    let lines = script.lines().filter(|line| line.contains("hexis "));
    let split = |line: &str| shlex::split(line).unwrap_or_else(|| panic!("bad quotes: {line}"));
    let is_operator = |word: &String| ["|", "&&", "||", ">", "<", "&"].contains(&word.as_str());
    let mut found = Vec::new();
    for words in lines.map(split) {
        for simple in words.split_inclusive(|word| is_operator(word) || word.ends_with(';')) {
            let own =
                simple.iter().skip_while(|word| *word != "hexis").filter(|it| !is_operator(it));
            found.push(own.map(|word| word.trim_end_matches(';').to_owned()).collect::<Vec<_>>());
        }
    }
    found.retain(|words| words.len() > 1);
    found
}

/// A synopsis has `[options]`, `this|that` and `PLACEHOLDERS`, so only its own words must be right.
fn is_synopsis(words: &[String]) -> bool {
    let is_placeholder = |word: &str| word.len() > 1 && word.chars().all(char::is_uppercase);
    words.iter().any(|word| word.starts_with('[') || is_choice(word) || is_placeholder(word))
}

fn is_choice(word: &str) -> bool {
    word.contains('|') && word.chars().all(|it| it.is_ascii_alphabetic() || "|[]".contains(it))
}

/// With its options, and ending in each of its first choices.
fn spell_out(synopsis: &[String]) -> Vec<Vec<String>> {
    let words: Vec<_> = synopsis.iter().map(|word| word.replace(['[', ']', '…'], "")).collect();
    let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
    let Some(place) = words.iter().position(|word| is_choice(word)) else { return vec![words] };
    words[place].split('|').map(|choice| [&words[..place], &[choice.to_owned()]].concat()).collect()
}

fn assert_parsed(commands: Vec<Vec<String>>, is_partial: fn(&[String]) -> bool) {
    use ErrorKind::*;
    assert!(!commands.is_empty());
    let mut faults = Vec::new();
    for shown in commands {
        let (is_partial, mut typed) = (is_partial(&shown), vec![shown]);
        if is_partial {
            typed = spell_out(&typed[0]);
        }
        for words in typed {
            match Cli::try_parse_from(&words).map_err(|error| error.kind()) {
                Ok(_) | Err(DisplayHelp | DisplayVersion) => {}
                Err(
                    MissingRequiredArgument
                    | MissingSubcommand
                    | DisplayHelpOnMissingArgumentOrSubcommand
                    | InvalidValue
                    | ValueValidation,
                ) if is_partial => {}
                Err(kind) => faults.push(format!("{}: {kind:?}", words.join(" "))),
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn each_example_in_the_help_is_shown_whole_and_parses() {
    let mut texts = Vec::new();
    afterwords(&super::definition(), &mut texts);
    let text = texts.join("\n").replace("\\\n", " ");
    let examples = text.lines().map(str::trim).filter(|line| line.starts_with("hexis "));
    // A description follows two spaces, and begins with a capital.
    let bare = |line: &str| {
        let parts =
            line.split("  ").take_while(|part| !part.trim().starts_with(char::is_uppercase));
        parts.collect::<Vec<_>>().join(" ")
    };
    assert_parsed(examples.flat_map(|line| commands(&bare(line))).collect(), is_synopsis);
}

#[test]
fn each_example_in_the_manual_parses() {
    let pages = pages();
    let blocks = pages.iter().flat_map(|page| page.split("```sh\n").skip(1));
    assert_parsed(
        blocks.flat_map(|rest| commands(rest.split("```").next().unwrap())).collect(),
        is_synopsis,
    );
}

/// A sentence may name a command without its arguments, or with words that stand for them.
#[test]
fn each_command_and_flag_that_a_sentence_of_the_manual_names_exists() {
    let pages = pages();
    let prose = pages.iter().flat_map(|page| page.split("```").step_by(2));
    let quoted = prose.flat_map(|text| text.split('`').skip(1).step_by(2));
    let signed_prefixes = ["hexis audit ", "hexis receipt "];
    let is_signed = |code: &str| signed_prefixes.contains(&code.trim_end_matches(char::is_numeric));
    let named = quoted.filter(|code| code.starts_with("hexis ") && !is_signed(code));
    assert_parsed(named.flat_map(|code| commands(&code.replace('\n', " "))).collect(), |_| true);
}
