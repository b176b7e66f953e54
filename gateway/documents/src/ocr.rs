//! Reading a picture's words with Tesseract, confined as the agent's shell is.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use hexis_contract::MAX_DOCUMENT;
use hexis_files::ScratchFolder;
use hexis_local::Workspace;
use hexis_local::shell::{self, Args, Options};
use hexis_reader::Request;

use crate::child;

pub(crate) const NOT_INSTALLED: &str =
    "Tesseract is not installed on the gateway's machine (Debian's package is tesseract-ocr)";
const PATIENCE: Duration = Duration::from_mins(2);
const MAX_WORDS: u64 = 4 << 20;
/// In bytes. With more text than this, Tesseract finds out by itself which way is up.
const SHORT: usize = 1000;
/// Confidences, out of 100. Clean print has about 95, and the same upside down 30 to 75.
const SURE: f64 = 90.0;
const LEGIBLE: f64 = 50.0;
/// It reads in the languages that are installed, unless there are so many that nobody chose them.
/// One thread is quicker on a busy machine than several that wait for each other.
const SCRIPT: &str = r#"ulimit -v 2097152
set -- $(tesseract --list-langs | tail -n +2 | grep -vx osd)
[ $# -le 6 ] || set -- eng
IFS=+
OMP_THREAD_LIMIT=1 exec tesseract picture words --psm 1 -l "$*""#;

struct Words {
    text: String,
    /// The mean over its letters.
    confidence: f64,
}

pub(crate) fn is_installed() -> bool {
    which::which_in("tesseract", Some(shell::PATH), "/").is_ok()
}

/// `None` if what it found is too doubtful to be words.
pub(crate) async fn read(picture: &[u8]) -> Result<Option<String>, String> {
    let mut best = recognise(picture).await?;
    if best.text.trim().is_empty() || best.text.len() > SHORT {
        return Ok(Some(best.text));
    }
    // Tesseract reads lines that run down the page, so half a turn also mends those that run up.
    if best.confidence < SURE {
        let turned = recognise(&upside_down(picture).await?).await?;
        best = if turned.confidence > best.confidence { turned } else { best };
    }
    Ok(Some(best.text).filter(|_| best.confidence >= LEGIBLE))
}

async fn recognise(picture: &[u8]) -> Result<Words, String> {
    let [text, table] = tesseract(picture, ["txt", "tsv"]).await?;
    let (mut sum, mut letters) = (0.0, 0.0);
    // A word's row ends with its confidence and its text.
    for row in String::from_utf8_lossy(&table).lines() {
        let mut cells = row.rsplit('\t');
        let length = cells.next().unwrap_or_default().trim().chars().count() as f64;
        if let Some(Ok(confidence)) = cells.next().map(str::parse::<f64>) {
            (sum, letters) = (sum + length * confidence, letters + length);
        }
    }
    let text = String::from_utf8_lossy(&text).replace('\u{c}', "\n");
    Ok(Words { text, confidence: sum / f64::max(letters, 1.0) })
}

/// As a PGM image. The gateway decodes no picture: Tesseract wraps any other kind in a PDF, whose
/// page the confined parser draws.
async fn upside_down(picture: &[u8]) -> Result<Vec<u8>, String> {
    let mut grey = if picture.starts_with(b"P5\n") {
        picture.to_vec()
    } else {
        let [pdf] = tesseract(picture, ["pdf"]).await?;
        child::ask(&Request::Scan(1), &pdf).await.map_err(|why| why.to_string())?
    };
    let header: usize = grey.split_inclusive(|it| *it == b'\n').take(3).map(<[u8]>::len).sum();
    grey[header..].reverse();
    Ok(grey)
}

/// Its output in each of these formats.
async fn tesseract<const N: usize>(
    picture: &[u8],
    formats: [&str; N],
) -> Result<[Vec<u8>; N], String> {
    let run = async {
        let folder = ScratchFolder::new()?;
        let workspace = Workspace::open(folder.path(), &[])?;
        tokio::fs::write(workspace.root().join("picture"), picture).await?;
        let options = Options { network: false, unconfined: false, timeout: PATIENCE, limit: 400 };
        let command = format!("{SCRIPT} {}", formats.join(" "));
        let ran = shell::run(&workspace, Args { command }, &options).await?;
        if ran.exit_code != Some(0) {
            return Err(ran.text.replace('\n', " ").into());
        }
        let mut outputs = formats.map(|_| Vec::new());
        for (format, output) in formats.iter().zip(&mut outputs) {
            let file = workspace.open_file(Path::new(&format!("words.{format}")))?;
            file.take(if *format == "pdf" { MAX_DOCUMENT as u64 } else { MAX_WORDS })
                .read_to_end(output)?;
        }
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>(outputs)
    };
    run.await.map_err(|why| format!("Tesseract failed: {why}"))
}
