//! `hexis logs`.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use hexis_files::FileError;
use hexis_protocol::text;

use crate::Result;
use crate::home::Home;

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Logs {
    /// Whose log [default: each one that there is]
    #[arg(value_enum)]
    services: Vec<Service>,
    /// Go on printing new lines, until Ctrl+C
    #[arg(short, long)]
    follow: bool,
    /// How many of the latest lines to begin with
    #[arg(short = 'n', long, value_name = "N", default_value_t = 200)]
    lines: usize,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Service {
    Gateway,
    Node,
}

struct Log {
    label: &'static str,
    path: PathBuf,
    read: u64,
}

impl Logs {
    pub fn run(self, home: &Home) -> Result {
        let all = [
            (Service::Gateway, "gateway | ", home.instance.log_path()),
            (Service::Node, "node    | ", home.node.log_path()),
        ];
        let mut logs: Vec<Log> = (all.into_iter())
            .filter(|(service, _, path)| {
                path.exists() && (self.services.is_empty() || self.services.contains(service))
            })
            .map(|(_, label, path)| Log { label, path, read: 0 })
            .collect();
        match logs.as_mut_slice() {
            [] => {
                return Err("there is no such log yet. To start the gateway, run: hexis up".into());
            }
            [only] => only.label = "",
            _ => {}
        }
        let mut most = self.lines;
        loop {
            for log in &mut logs {
                let lines = log.new_lines().map_err(FileError::of("read", &log.path))?;
                for line in &lines[lines.len().saturating_sub(most)..] {
                    say!("{}{}", log.label, text::escape(line));
                }
            }
            if !self.follow {
                return Ok(());
            }
            most = usize::MAX;
            std::thread::sleep(POLL);
        }
    }
}

impl Log {
    /// The whole lines that were added since the last call.
    fn new_lines(&mut self) -> std::io::Result<Vec<String>> {
        let mut file = BufReader::new(File::open(&self.path)?);
        if file.get_ref().metadata()?.len() < self.read {
            self.read = 0;
        }
        file.seek(SeekFrom::Start(self.read))?;
        let (mut lines, mut line) = (Vec::new(), Vec::new());
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.read += line.len() as u64;
            lines.push(String::from_utf8_lossy(line.trim_ascii_end()).into_owned());
            line.clear();
        }
        Ok(lines)
    }
}
