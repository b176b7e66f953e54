//! The real embedding model, downloaded once for all tests.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use super::{Machine, quote};

/// What a download may need from the account that runs the tests.
const NETWORK_PREFIXES: [&str; 2] = ["HF_", "SSL_"];

/// A folder of the model's files.
static PULLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let cache = shared_cache();
    fs::create_dir_all(&cache).unwrap();
    let machine = Machine::fresh();
    let mut pull = machine.command("memory pull");
    pull.env("XDG_CACHE_HOME", cache.parent().unwrap()).envs(network_variables());
    // Not a `Process`, whose patience is too short for a slow line.
    let output = pull.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    cache.join("models/all-MiniLM-L6-v2")
});

/// A cache folder for Hexis that outlasts the tests, apart from the user's own.
pub fn shared_cache() -> PathBuf {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    named.unwrap_or_else(|| env::home_dir().unwrap().join(".cache")).join("hexis-tests/hexis")
}

pub(crate) fn network_variables() -> impl Iterator<Item = (String, String)> {
    env::vars().filter(|(name, _)| {
        NETWORK_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || name.to_ascii_uppercase().ends_with("_PROXY")
    })
}

impl Machine {
    /// Where a machine keeps the embedding model, within its home folder.
    pub const MODEL: &str = ".cache/hexis/models/all-MiniLM-L6-v2";

    /// Gives it a copy of its own of the embedding model, before or after its gateway starts.
    #[track_caller]
    pub fn give_model(&self) {
        self.ok(&format!("memory pull --from {}", quote(PULLED.to_str().unwrap())));
    }
}
