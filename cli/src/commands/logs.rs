//! `hexis logs`.

use std::path::PathBuf;
use std::time::Duration;

use hexis_contract::api::ReadLog;
use hexis_contract::{LogLines, LogQuery};
use hexis_files::read_log;
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::login::Login;
use crate::service::Part;

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Logs {
    /// Whose log [default: each one that there is]
    #[arg(value_enum)]
    services: Vec<Part>,
    /// Go on printing new lines, until Ctrl+C
    #[arg(short, long)]
    follow: bool,
    /// How many of the latest lines to begin with
    #[arg(short = 'n', long, value_name = "N", default_value_t = 200)]
    lines: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no such log yet. To start the gateway, run: hexis up")]
pub struct NoLog;

struct Log {
    label: &'static str,
    /// `None` for a gateway on another machine.
    path: Option<PathBuf>,
    read: u64,
}

impl Logs {
    pub fn run(self, home: &Home) -> Result {
        let own = Login::of(&home.instance)?.is_none().then(|| home.instance.log_path());
        let all = [
            (Part::Gateway, "gateway | ", own),
            (Part::Node, "node    | ", Some(home.node.log_path())),
        ];
        let mut logs: Vec<Log> = (all.into_iter())
            .filter(|(service, _, path)| {
                path.as_ref().is_none_or(|path| path.exists()) && (service.is_among(&self.services))
            })
            .map(|(_, label, path)| Log { label, path, read: 0 })
            .collect();
        match logs.as_mut_slice() {
            [] => return Err(NoLog.into()),
            [only] => only.label = "",
            _ => {}
        }
        let mut most = self.lines;
        loop {
            for log in &mut logs {
                for line in &log.new_lines(home, most)? {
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
    /// The last `most` of the lines that were added since the last call.
    fn new_lines(&mut self, home: &Home, most: usize) -> Result<Vec<String>> {
        let (lines, end) = match &self.path {
            Some(path) => read_log(path, self.read, most)?,
            None => {
                let ask = |client: &Client| {
                    client.call(ReadLog(LogQuery { from: self.read, lines: Some(most) }))
                };
                let LogLines { lines, end } = Client::connect(&home.instance)?.persist(ask)?;
                (lines, end)
            }
        };
        self.read = end;
        Ok(lines)
    }
}
