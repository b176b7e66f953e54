//! `hexis export`.

use std::io;
use std::path::{Path, PathBuf};

use hexis_contract::api::ExportMind;
use hexis_contract::{ExchangeFormat, ExportRequest, Intent, MemoryKind, Protected};
use hexis_files::{self as files, FileError};
use jiff::Timestamp;

use crate::Result;
use crate::client::Client;
use crate::commands::backup::{is_stream, require_free};
use crate::home::Home;

const FILTERS: [&str; 5] = ["intent", "types", "since", "until", "include_protected"];

#[derive(clap::Args)]
#[command(
    after_help = "A file is readable by you alone, and is not encrypted. It holds no key, node, grant or document."
)]
pub struct Export {
    /// port or duplicate for the whole agent; telepathy or analysis for its memories alone
    #[arg(long, required_unless_present = "mind")]
    intent: Option<Intent>,
    /// A whole port, by default into $HEXIS_HOME/exports
    #[arg(long, conflicts_with_all = FILTERS)]
    mind: bool,
    /// The file, or - for stdout [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// json or jsonl [default: by the file's name, or else json]
    #[arg(long)]
    format: Option<ExchangeFormat>,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
    /// Only memories of these types, with commas between them
    #[arg(long, value_delimiter = ',')]
    types: Vec<MemoryKind>,
    /// Only memories from this day or time on
    #[arg(long, value_name = "TIME", value_parser = |typed: &str| moment(typed, false))]
    since: Option<Timestamp>,
    /// Only memories up to this day or time
    #[arg(long, value_name = "TIME", value_parser = |typed: &str| moment(typed, true))]
    until: Option<Timestamp>,
    /// Share these protected sections too, with commas between them
    #[arg(long, value_name = "SECTIONS", value_delimiter = ',')]
    include_protected: Vec<Protected>,
    /// Share private memories too
    #[arg(long)]
    include_sensitive: bool,
    /// Add the raw units that were imported. To share them takes --include-sensitive too
    #[arg(long)]
    include_raw: bool,
    /// Add the agent's settings, which no import applies
    #[arg(long)]
    include_config: bool,
}

impl Export {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?.for_bulk();
        let by_name = self
            .output
            .as_deref()
            .and_then(Path::extension)
            .and_then(|it| it.to_str()?.parse().ok());
        let format = self.format.or(by_name).unwrap_or_default();
        let asked = ExportMind(ExportRequest {
            intent: self.intent.unwrap_or(Intent::Port),
            format,
            types: self.types,
            since: self.since,
            until: self.until,
            include_protected: self.include_protected,
            include_sensitive: self.include_sensitive,
            include_raw: self.include_raw || self.mind,
            include_config: self.include_config,
        });
        let now = jiff::ZonedDateTime::now().strftime("%Y%m%d-%H%M%S").to_string();
        let name = format!("hexis-{}-{now}.hmx.{format}", home.instance.name());
        let path = match self.output {
            Some(folder) if folder.is_dir() => folder.join(name),
            Some(file) if !is_stream(&file) => file,
            None if self.mind => {
                files::create_dir(&home.folder.join("exports"))?;
                home.folder.join("exports").join(name)
            }
            _ => return Ok(io::copy(&mut client.call(asked)?, &mut io::stdout().lock()).map(drop)?),
        };
        require_free(&path, self.overwrite)?;
        files::sweep_beside(&path);
        let mut staged = files::stage(&path).map_err(FileError::of("write", &path))?;
        let size = io::copy(&mut client.call(asked)?, &mut staged)
            .map_err(FileError::of("write", &path))?;
        staged.as_file().sync_all().map_err(FileError::of("write", &path))?;
        let kept =
            if self.overwrite { staged.persist(&path) } else { staged.persist_noclobber(&path) };
        kept.map_err(|failed| FileError::of("write", &path)(failed.error))?;
        say!("{}", path.display());
        tell!(
            "Wrote {}. It is not encrypted, and holds what the agent knows of you.",
            indicatif::HumanBytes(size)
        );
        Ok(())
    }
}

/// A day stands for its start or its end on this machine's clock.
fn moment(typed: &str, is_end: bool) -> std::result::Result<Timestamp, &'static str> {
    let local = || {
        let typed = if is_end && !typed.contains(':') {
            format!("{typed}T23:59:59.999")
        } else {
            typed.to_owned()
        };
        jiff::tz::TimeZone::system().to_timestamp(typed.parse().ok()?).ok()
    };
    typed
        .parse()
        .ok()
        .or_else(local)
        .ok_or("write a day such as 2030-01-31, or a time such as 2030-01-31T08:00:00Z")
}
