//! `hexis schedule`.

mod what;
mod when;

use hexis_contract::api::{CreateSchedule, DeleteSchedule, ListNodes, ListSchedules};
use hexis_contract::{
    Action, Erasure, NewSchedule, Node, ScheduleQuery, ScheduleStatus, UpcomingSchedule,
};
use hexis_policy::timing::Days;
use hexis_text as text;
use jiff::Timestamp;
use serde_json::Value;

use self::what::What;
use self::when::When;
use super::init::users_zone;
use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, clip, relative};
use crate::values::Id;

const BRIEFING: &str = "Write my morning briefing. Look at my goals, today's schedules and my machines, and recall \
                        what I have planned. Say what needs me today, the most urgent first, in a few lines. Change nothing.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the schedules
    List {
        /// active, completed or disabled [default: all but the disabled]
        #[arg(long)]
        status: Option<ScheduleStatus>,
        #[command(flatten)]
        format: Format,
    },
    /// Make a schedule, and print its next times
    Create(Box<Create>),
    /// Have the agent send you a briefing each morning
    Briefing {
        /// The time of day
        #[arg(long, value_name = "TIME", default_value = "07:30")]
        at: String,
        /// Such as mon-fri or weekends
        #[arg(long, default_value = "daily")]
        days: Days,
        #[command(flatten)]
        format: Format,
    },
    /// Disable a schedule for good
    Delete {
        #[command(flatten)]
        id: Id,
        /// Remove its record too
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  hexis schedule create morning --at 07:00 --days mon-fri --prompt "check all machines"
  hexis schedule create tea --in 20m --message "The tea is ready"
  hexis schedule create dentist --at "2030-01-31 8am"
  hexis schedule create backup --at 3am --days daily --node nas --alias backup
  hexis schedule create review --cron '0 9 1 * *' --goal "Review the month"

Kinds, each with its --schedule:
  once      {"run_at": "2030-01-31T08:00"}, or in_seconds
  interval  {"every_minutes": 30}, or every_seconds or every_hours
  daily     {"time": "08:00"}
  weekly    {"weekday": "monday", "time": "08:00"}
  days      {"days": "mon-fri", "time": "08:00"}
  cron      {"cron": "0 8 * * 1-5"}

Actions, each with its --payload:
  queue_user_message  {"message": "Water the plants"}
  create_goal         {"title": "Review the week", "priority": "active"}
  run_alias           {"node": "nas", "alias": "backup", "args": [], "timeout_seconds": 3600}
  run_prompt          {"prompt": "Check all machines"}"#)]
pub struct Create {
    name: String,
    /// An IANA name, such as Europe/Berlin [default: agent.timezone, or else this machine's]
    #[arg(long, value_name = "TZ")]
    timezone: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    when: When,
    #[command(flatten)]
    what: What,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        match self {
            Self::List { status, format } => {
                let query = ScheduleQuery { status, ..ScheduleQuery::default() };
                let mut all: Vec<UpcomingSchedule> = client.all(ListSchedules(query))?;
                all.retain(|it| status.is_some() || it.task.status != ScheduleStatus::Disabled);
                format.print(&all, |all| print(all, &client.all(ListNodes::default())?))
            }
            Self::Briefing { at, days, format } => {
                let (when, what) = (When::on(days, at), What::prompt(BRIEFING));
                let name = "morning briefing".to_owned();
                Self::Create(Box::new(Create { name, timezone: None, format, when, what }))
                    .run(home)
            }
            Self::Create(create) => {
                let Create { name, when, what, timezone, format } = *create;
                let setup = home.setup()?;
                let timezone = match timezone {
                    Some(named) => Some(named),
                    None => users_zone(&setup)?,
                };
                let ((kind, schedule), (action, payload)) =
                    (when.into_json(timezone.as_deref())?, what.into_json());
                let new = NewSchedule { name, kind, schedule, action, payload, timezone };
                format.print(&client.call(CreateSchedule(new))?, |made: &UpcomingSchedule| {
                    say!(
                        "{}  {}, {}",
                        made.task.id,
                        text::escape(&made.task.name),
                        made.task.timing
                    );
                    for time in &made.next_times {
                        say!("  {}  ({})", local(made, *time), relative(*time));
                    }
                    if let (Action::RunPrompt { .. }, Err(why)) =
                        (&made.task.action, setup.require_provider())
                    {
                        tell!("warning: {why}");
                    }
                    Ok(())
                })
            }
            Self::Delete { id, force } => {
                client.call(DeleteSchedule(id.id, Erasure { force }))?;
                say!("{} the schedule.", if force { "Removed" } else { "Disabled" });
                Ok(())
            }
        }
    }
}

fn json(typed: &str) -> std::result::Result<Value, String> {
    typed.parse().map_err(|why| {
        format!(r#"it is not JSON ({why}). Put it in single quotes, like '{{"time": "08:00"}}'"#)
    })
}

fn local(schedule: &UpcomingSchedule, time: Timestamp) -> String {
    time.to_zoned_datetime(schedule.task.zone()).strftime("%a %F %T %Z").to_string()
}

fn print(schedules: &[UpcomingSchedule], nodes: &[Node]) -> Result {
    if schedules.is_empty() {
        tell!("There are no such schedules. To make one, see: hexis schedule create --help");
        return Ok(());
    }
    let mut table = Table::headed(["ID", "NAME", "WHEN", "NEXT", "RUNS", "DOES"]);
    for schedule @ UpcomingSchedule { task, .. } in schedules {
        let does = match &task.action {
            Action::QueueUserMessage { message } => {
                format!("says {}", text::quote(&clip(message.clone(), 40)))
            }
            Action::CreateGoal { title, .. } => {
                format!("sets the goal {}", text::quote(&clip(title.clone(), 40)))
            }
            Action::RunPrompt { prompt } => {
                format!("asks {}", text::quote(&clip(prompt.clone(), 40)))
            }
            Action::RunAlias { node, alias, args, .. } => {
                let known = nodes.iter().find(|it| it.node_id.to_string() == *node);
                let node = known.map_or_else(|| format!("{node:.12}"), |it| it.name.to_string());
                let args =
                    if args.is_empty() { String::new() } else { format!(" {}", text::argv(args)) };
                format!("runs {alias}{args} on {node}")
            }
        };
        let next = task.next_at.map_or(task.status.to_string(), |next| local(schedule, next));
        table.row([
            &format!("{:.8}", task.id.to_string()),
            &task.name,
            &task.timing,
            &next,
            &task.runs,
            &does,
        ]);
    }
    table.print()
}
