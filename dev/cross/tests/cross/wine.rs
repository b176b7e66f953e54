//! One Wine for all the tests that run at a time, with a desktop of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use hexis_testkit::display::Desktop;

static SHARED: Mutex<Weak<Wine>> = Mutex::new(Weak::new());

pub struct Wine {
    pub desktop: Desktop,
    prefix: tempfile::TempDir,
}

impl Wine {
    pub const TARGET: &str = "x86_64-pc-windows-gnu";

    pub fn shared() -> Arc<Self> {
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        shared.upgrade().unwrap_or_else(|| {
            let wine = Arc::new(Self::start());
            *shared = Arc::downgrade(&wine);
            wine
        })
    }

    fn start() -> Self {
        let wine = Self { desktop: Desktop::x11(), prefix: tempfile::tempdir().unwrap() };
        wine.run("wineserver", &["--persistent"]);
        wine.run("wine", &["wineboot", "--init"]);
        let library = wine.drive_c().join("windows/system32/bcryptprimitives.dll");
        if !library.exists() {
            let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("random.c");
            wine.run(
                "x86_64-w64-mingw32-gcc",
                &["-shared", source.to_str().unwrap(), "-o", library.to_str().unwrap()],
            );
        }
        wine
    }

    pub fn env(&self) -> Vec<(String, String)> {
        let own = [
            ("WINEPREFIX", self.prefix.path().to_str().unwrap()),
            ("WINEDEBUG", "-all"),
            // It would offer to download the first two, and add to the account's menus with the last.
            ("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe="),
            // How it reads arguments and file names.
            ("LC_ALL", "C.UTF-8"),
        ];
        [self.desktop.env(), own.map(|(name, value)| (name.into(), value.into())).into()].concat()
    }

    pub fn drive_c(&self) -> PathBuf {
        self.prefix.path().join("drive_c")
    }

    #[track_caller]
    pub fn run(&self, program: &str, arguments: &[&str]) {
        assert!(
            self.command(program).args(arguments).status().expect(program).success(),
            "{program} {arguments:?}"
        );
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.envs(self.env()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }
}

impl Drop for Wine {
    /// Ends the processes of this prefix.
    fn drop(&mut self) {
        for flag in ["--kill", "--wait"] {
            let _ = self.command("wineserver").arg(flag).status();
        }
    }
}
