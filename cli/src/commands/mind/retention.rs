//! `hexis retention`.

use hexis_contract::api::{DecideRetention, RestNow, RestoreMemories, ShowRetention};
use hexis_contract::{
    Excerpt, NewRest, RestReport, Restoring, RetentionDecision, RetentionReview, RetentionStatus,
    short_id,
};
use hexis_text as text;

use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, relative};
use crate::terminal::Yes;
use crate::values::Id;

const ENABLED: &str = "retention.enabled";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Retention {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run one rest cycle, show what it changes, and take it back. It asks the model for each summary
    DryRun(Format),
    /// Show what the first cycle would do, and then rest every six hours
    Enable(Yes),
    /// Rest no more. Nothing is deleted or brought back
    Disable,
    /// Make a doubtful group permanent
    Keep(Id),
    /// Let a doubtful group be folded
    Release(Id),
    /// Fold a doubtful group into your own words
    Journal {
        #[command(flatten)]
        id: Id,
        /// The summary
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Bring archived memories back
    Restore {
        /// An archived memory, or a summary for all of its originals
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Every original
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

impl Retention {
    pub fn run(self, home: &Home) -> Result {
        if let Some(Command::Disable) = self.command {
            home.refuse_if_only_a_node()?;
            home.setup()?.change(&[(ENABLED, Some("false"))])?;
            say!(
                "Retention is off. What it has archived stays so, until: hexis retention restore --all"
            );
            return Ok(());
        }
        let client = Client::connect(&home.instance)?.patient();
        let decide =
            |id: Id, decision| print_report(&client.call(DecideRetention(id.id, decision))?);
        match self.command {
            None | Some(Command::Disable) => {
                self.format.print(&client.call(ShowRetention::default())?, print_status)
            }
            Some(Command::DryRun(format)) => {
                format.print(&client.call(RestNow(NewRest { dry_run: true }))?, print_report)?;
                tell!("That was a dry run, and changed nothing.");
                Ok(())
            }
            Some(Command::Enable(yes)) => {
                let person = yes.person()?;
                print_report(&client.call(RestNow(NewRest { dry_run: true }))?)?;
                person.map_or(Ok(()), |person| {
                    person.confirm("Do that now, and go on every six hours?")
                })?;
                client.change(&[(ENABLED, Some("true"))])?;
                let folded = client.call(RestNow(NewRest::default()))?.folds.len() as u64;
                say!(
                    "Retention is on, and has folded {}. To undo it, see: hexis retention restore",
                    text::counted(folded, "group")
                );
                Ok(())
            }
            Some(Command::Keep(id)) => {
                client.call(DecideRetention(id.id, RetentionDecision::Keep))?;
                say!("Those memories are permanent now.");
                Ok(())
            }
            Some(Command::Release(id)) => decide(id, RetentionDecision::Release),
            Some(Command::Journal { id, words }) => {
                decide(id, RetentionDecision::Journal { summary: words.join(" ") })
            }
            Some(Command::Restore { id, .. }) => {
                say!(
                    "Memories that are back: {}.",
                    client.call(RestoreMemories(Restoring { id }))?.restored
                );
                Ok(())
            }
        }
    }
}

/// One cycle, if retention is on.
pub fn rest_once(client: &Client) -> Result {
    match client.setting(ENABLED)? == true {
        true => print_report(&client.patient().call(RestNow(NewRest::default()))?),
        false => Ok(()),
    }
}

fn print_status(status: &RetentionStatus) -> Result {
    say!(
        "Retention is {}",
        if status.enabled {
            "on."
        } else {
            "off. To see what it would do, run: hexis retention dry-run"
        }
    );
    let deletion =
        status.delete_after_days.map(|days| format!("archived originals, after {days} days"));
    Table::of_facts([
        (
            "Active",
            format!("{}, of which {} have faded", status.active, status.faded.unwrap_or_default()),
        ),
        (
            "Archived",
            format!(
                "{}, which can be brought back. Their summaries: {}",
                status.archived, status.summaries
            ),
        ),
        ("Deleted", deletion.unwrap_or_else(|| "nothing, ever".to_owned())),
        ("Last cycle", status.last_pass_at.map(relative).unwrap_or_default()),
    ])
    .print()?;
    print_reviews(&status.reviews)
}

fn print_report(report: &RestReport) -> Result {
    if *report == (RestReport { dry_run: report.dry_run, ..RestReport::default() }) {
        say!("No group of memories has faded.");
    }
    for fold in &report.folds {
        print_excerpts("+ summary ", std::slice::from_ref(&fold.summary))?;
        print_excerpts("- archived", &fold.archived)?;
    }
    print_excerpts("- DELETED ", &report.deleted)?;
    print_reviews(&report.reviews)
}

fn print_reviews(reviews: &[RetentionReview]) -> Result {
    for RetentionReview { id, why, memories } in reviews {
        say!("? The group {} waits for you, since {}:", short_id(*id), text::escape(why));
        print_excerpts(" ", memories)?;
    }
    if !reviews.is_empty() {
        tell!("To decide, run: hexis retention keep|release|journal GROUP");
    }
    Ok(())
}

fn print_excerpts(label: &str, excerpts: &[Excerpt]) -> Result {
    for Excerpt { id, content } in excerpts {
        say!("{label} {}  {}", short_id(*id), text::escape(content));
    }
    Ok(())
}
