//! Reading a picture's words with Tesseract, confined as the agent's shell is.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use hexis_local::Workspace;
use hexis_local::shell::{self, Args, Options};

pub(crate) const NOT_INSTALLED: &str =
    "Tesseract is not installed on the gateway's machine (Debian's package is tesseract-ocr)";
const PATIENCE: Duration = Duration::from_mins(2);
const MAX_WORDS: u64 = 4 << 20;
/// It reads in the languages that are installed, unless there are so many that nobody chose them.
/// One thread is quicker on a busy machine than several that wait for each other.
const SCRIPT: &str = r#"ulimit -v 2097152
set -- $(tesseract --list-langs | tail -n +2 | grep -vx osd)
[ $# -le 6 ] || set -- eng
IFS=+
OMP_THREAD_LIMIT=1 exec tesseract picture words --psm 1 -l "$*""#;

pub(crate) fn is_installed() -> bool {
    which::which_in("tesseract", Some(shell::PATH), "/").is_ok()
}

pub(crate) async fn read(picture: &[u8]) -> Result<String, String> {
    let read = async {
        let folder = tempfile::Builder::new().prefix("hexis-scan-").tempdir()?;
        let workspace = Workspace::open(&folder.path().join("work"), &[])?;
        tokio::fs::write(workspace.root().join("picture"), picture).await?;
        let options = Options { network: false, unconfined: false, timeout: PATIENCE, limit: 400 };
        let ran = shell::run(&workspace, Args { command: SCRIPT.to_owned() }, &options).await?;
        if ran.exit_code != Some(0) {
            return Err(ran.text.replace('\n', " ").into());
        }
        let mut words = Vec::new();
        workspace.open_file(Path::new("words.txt"))?.take(MAX_WORDS).read_to_end(&mut words)?;
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>(
            String::from_utf8_lossy(&words).replace('\u{c}', "\n"),
        )
    };
    read.await.map_err(|why| format!("Tesseract failed: {why}"))
}
