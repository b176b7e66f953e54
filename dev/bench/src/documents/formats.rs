//! Real documents, beside markitdown. `DOCUMENTS` names a folder with the layout of docling's test
//! data: `*/sources/NAME`, and what that program made of it in `*/groundtruth/NAME.md`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use hexis_testkit::packages;
use hexis_testkit::world::{Gateway, quote};
use regex::Regex;

use crate::figure::{Figure, median, sample, time};

const ROUNDS: usize = 3;
const MARKITDOWN: &str = "markitdown[docx,pdf,pptx,xlsx]";

pub fn measure() -> Vec<Figure> {
    let Some(root) = std::env::var_os("DOCUMENTS") else {
        println!("  Set DOCUMENTS to a folder of docling's test data.");
        return Vec::new();
    };
    let entries =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path());
    let sources = entries(root.as_ref()).flat_map(|kind| entries(&kind.join("sources")));
    let files: Vec<_> = sources.filter_map(|file| Some((expected(&file)?, file))).collect();
    let paths: Vec<_> = files.iter().map(|(_, file)| quote(file.to_str().unwrap())).collect();
    let mut gateway = None;
    let own = sample(ROUNDS, || {
        let gateway = gateway.insert(Gateway::start());
        time(|| drop(gateway.ok(&format!("ingest --no-facts {}", paths.join(" ")))))
    });
    let gateway = gateway.unwrap();
    let read = |file: &PathBuf| {
        let about = gateway.json(&format!("docs info {}", quote(file.to_str().unwrap())));
        gateway.run(&format!("docs open {} --chars 1000000", about["id"])).text()
    };
    let texts: Vec<_> = files.iter().map(|(_, file)| read(file)).collect();

    let mut python = Command::new(packages::pip(&[MARKITDOWN]).join("bin/python"));
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("python/convert.py"));
    python.args(files.iter().map(|(_, file)| file));
    let mut theirs = Vec::new();
    let rival = sample(ROUNDS, || {
        let seconds;
        (seconds, theirs) = serde_json::from_slice(&python.output().unwrap().stdout).unwrap();
        Duration::from_secs_f64(seconds)
    });
    let kept = |who: &str, texts: &[String]| {
        let keeps = |((expected, _), text): (&(HashSet<String>, _), &String)| {
            10 * expected.intersection(&words(text)).count() >= 9 * expected.len()
        };
        let count = files.iter().zip(texts).filter(|it| keeps(*it)).count();
        let what =
            format!("{who}: files that keep 90 % of their words ({count} of {})", files.len());
        Figure::new(what, 100.0 * count as f64 / files.len() as f64, "%")
    };
    vec![
        kept("Hexis", &texts).at_least(95.0),
        kept("markitdown", &theirs),
        Figure::seconds("hexis ingest, until all is stored", median(&own)),
        Figure::seconds("markitdown, once it has started", median(&rival)),
        Figure::ratio("  in Hexis's time", median(&rival), median(&own)).at_least(5.0),
    ]
}

/// Without docling's own marks and the targets of links.
fn expected(source: &Path) -> Option<HashSet<String>> {
    let read = |name: &std::ffi::OsStr| {
        fs::read_to_string(source.parent()?.join(format!("../groundtruth/{}.md", name.to_str()?)))
            .ok()
    };
    let text = read(source.file_name()?).or_else(|| read(source.file_stem()?))?;
    Some(words(&Regex::new(r"(?s)<!--.*?-->|\]\([^)]*\)|&\w+;").unwrap().replace_all(&text, " ")))
}

fn words(text: &str) -> HashSet<String> {
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
