//! The flags that say when a schedule fires.

use hexis_policy::timing::{Cron, Days, Kind, Timing, time_of_day};
use hexis_text as text;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::{Result, values};

const DAY: f64 = 86_400.0;
const FLAGS: [&str; 5] = ["at", "days", "every", "after", "cron"];

#[derive(clap::Args, Default)]
#[group(id = "when", required = true, multiple = true)]
#[command(next_help_heading = "When")]
pub struct When {
    /// A time such as 07:00 or 7am, or a day with one, such as "2030-01-31 8:00" or "tomorrow 6pm". Without --days, it fires once
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// With --at, each week on these days: mon-fri, Mon,Wed, sat-mon, weekends or daily
    #[arg(long)]
    days: Option<Days>,
    /// Again and again, from now: 30m, 2h or 1d. With --at: day, or days as for --days
    #[arg(long, value_name = "TIME", value_parser = every)]
    every: Option<Every>,
    /// Once, after this long, such as 20m
    #[arg(long = "in", value_name = "TIME", value_parser = values::seconds)]
    #[arg(conflicts_with_all = ["at", "days", "every", "cron"])]
    after: Option<f64>,
    /// A crontab's five fields, in quotes, such as '0 7 * * 1-5'
    #[arg(long, value_name = "FIELDS", conflicts_with_all = ["at", "days", "every"])]
    cron: Option<Cron>,
    /// In place of those: one of the kinds below
    #[arg(long, requires = "schedule", conflicts_with_all = FLAGS)]
    kind: Option<Kind>,
    /// For --kind
    #[arg(long, value_name = "JSON", value_parser = super::json)]
    #[arg(requires = "kind", conflicts_with_all = FLAGS)]
    schedule: Option<Value>,
}

#[derive(Clone, Copy)]
enum Every {
    Seconds(f64),
    Days(Days),
}

fn every(typed: &str) -> std::result::Result<Every, &'static str> {
    // A unit alone, such as "hour", is one of it.
    let seconds =
        values::seconds(typed).or_else(|why| match typed.starts_with(char::is_alphabetic) {
            true => values::seconds(&format!("1 {typed}")),
            false => Err(why),
        });
    seconds.map(Every::Seconds).or_else(|why| typed.parse().map(Every::Days).or(Err(why)))
}

impl When {
    pub fn on(days: Days, at: String) -> Self {
        Self { at: Some(at), days: Some(days), ..Self::default() }
    }

    /// The kind, and its schedule.
    pub fn into_json(self, zone: Option<&str>) -> Result<(Kind, Value)> {
        let (kind, schedule) = match self {
            Self { kind: Some(kind), schedule: Some(schedule), .. } => return Ok((kind, schedule)),
            Self { cron: Some(cron), .. } => (Kind::Cron, json!({"cron": cron})),
            Self { after: Some(seconds), .. } => (Kind::Once, json!({"in_seconds": seconds})),
            Self { at, days, every, .. } => by_the_clock(at, days, every)?,
        };
        // The gateway checks it too, but would answer with an example in JSON.
        if let Some(zone) =
            zone.and_then(|name| TimeZone::get(name).ok()).or(zone.is_none().then(TimeZone::system))
        {
            Timing::read(kind, &schedule, &zone, Timestamp::now()).map_err(|why| {
                format!("{}. For examples, see: hexis schedule create --help", text::escape(&why))
            })?;
        }
        Ok((kind, schedule))
    }
}

fn by_the_clock(
    at: Option<String>,
    days: Option<Days>,
    every: Option<Every>,
) -> Result<(Kind, Value)> {
    let days = match (days, every, &at) {
        (Some(_), Some(_), _) => {
            return Err(
                "--every and --days do not go together. For an interval on some days, use \
                        a line like: --cron '*/30 * * * mon-fri'"
                    .into(),
            );
        }
        (None, Some(Every::Seconds(seconds)), None) => {
            return Ok((Kind::Interval, json!({"every_seconds": seconds})));
        }
        (None, Some(Every::Seconds(DAY)), Some(_)) => Days::EVERY,
        (None, Some(Every::Seconds(_)), Some(_)) => {
            return Err(
                "--every counts from now, so it takes no --at. For a time of day, use --at \
                        with --days, or --cron."
                    .into(),
            );
        }
        (None, None, _) => return Ok((Kind::Once, json!({"run_at": at}))),
        (Some(days), None, _) | (None, Some(Every::Days(days)), _) => days,
    };
    match at {
        None => Err("days need a time. Add one like: --at 07:00".into()),
        Some(time) if time_of_day(&time).is_none() => Err(format!(
            "a schedule that repeats takes a time of day with no date, such as 07:00 or 7am, and {} is none",
            text::quote(&time)
        )
        .into()),
        Some(time) => Ok((Kind::Days, json!({"days": days, "time": time}))),
    }
}
