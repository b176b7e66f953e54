//! The word error rate, beside faster-whisper's.

use std::fs;

use hexis_testkit::speech;

use super::{output, python, recordings, with_models};
use crate::figure::Figure;

/// `read/transcripts.tsv` has a line for each recording: its name, a tab, and its words.
pub fn measure() -> Vec<Figure> {
    let Some(folder) = recordings("read") else { return Vec::new() };
    let listed = fs::read_to_string(folder.join("transcripts.tsv")).unwrap();
    let rows = listed.lines().filter_map(|line| line.split_once('\t'));
    let (files, truths): (Vec<_>, Vec<_>) =
        rows.map(|(name, truth)| (folder.join(name), words(truth))).unzip();
    let total = truths.iter().map(Vec::len).sum::<usize>();
    let rate = |who: &str, heard: Vec<String>| {
        let wrong = truths.iter().zip(heard).map(|(truth, heard)| errors(truth, &words(&heard)));
        let what = format!("{who}: word error rate, over {total} words");
        Figure::new(what, 100.0 * wrong.sum::<usize>() as f64 / total as f64, "%")
    };

    let (machine, text) = (with_models(), |bytes| String::from_utf8(bytes).unwrap());
    let ours = files.iter().map(|file| text(output(machine.command("voice transcribe").arg(file))));
    let theirs = text(output(python::baseline().args(&files)));
    vec![
        rate("Hexis", ours.collect()),
        rate("faster-whisper", theirs.lines().map(str::to_owned).collect()),
    ]
}

fn words(text: &str) -> Vec<String> {
    let spelt_out = |word| if word == "mr" { "mister" } else { word }.to_owned();
    speech::plain(text).split_whitespace().map(spelt_out).collect()
}

/// The fewest words to add, drop or replace.
fn errors(truth: &[String], heard: &[String]) -> usize {
    let mut costs: Vec<_> = (0..=heard.len()).collect();
    for wanted in truth {
        let mut diagonal = costs[0];
        costs[0] += 1;
        for (index, word) in heard.iter().enumerate() {
            let replaced = diagonal + usize::from(word != wanted);
            diagonal = costs[index + 1];
            costs[index + 1] = replaced.min(costs[index] + 1).min(diagonal + 1);
        }
    }
    costs[heard.len()]
}
