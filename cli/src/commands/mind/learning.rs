//! The part of `hexis skills` that is about the weekly pass.

use hexis_contract::api::{
    AnswerDigest, LearnNow, ListSkillProposals, ReviewSkillProposal, ShowLearning,
};
use hexis_contract::{
    DigestAnswer, ErrorCode, LearningStatus, Memory, ProposalQuery, ProposalReview, ProposalState,
    SkillProposal, short_id,
};
use hexis_text as text;

use super::{Decide, pick};
use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::{Table, clip, relative};
use crate::terminal::Yes;

const ENABLED: &str = "learning.enabled";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Switch the weekly pass on. It asks the model once a week, which may cost money
    Enable,
    /// Switch it off. Its proposals stay
    Disable,
    /// Run the pass now
    Learn(Format),
    /// List the skills that it has proposed
    Proposals {
        /// pending, applied or rejected
        #[arg(long)]
        status: Option<ProposalState>,
        #[command(flatten)]
        format: Format,
    },
    /// Show a proposed skill, and decide it
    Review(Decide),
    /// Answer for a memory that a weekly digest has listed
    #[command(subcommand)]
    Digest(Answer),
}

#[derive(clap::Subcommand)]
pub enum Answer {
    /// Believe it as if you had said it
    Approve { code: String },
    /// Put other words in its place. The old ones are kept as history
    Correct {
        code: String,
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Delete it for good
    Forget {
        code: String,
        #[command(flatten)]
        yes: Yes,
    },
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let client = || Client::connect(&home.instance).map(|client| client.patient());
        match self {
            Self::Enable => {
                let setup = home.setup()?;
                setup.require_provider()?;
                setup.change(&[(ENABLED, Some("true"))])?;
                let tokens = setup.setting("learning.max_tokens")?;
                say!(
                    "The weekly pass is on: one request of at most {tokens} tokens. It installs nothing by itself."
                );
            }
            Self::Disable => {
                home.setup()?.change(&[(ENABLED, Some("false"))])?;
                say!("The weekly pass is off.");
            }
            Self::Learn(format) => format.print(&client()?.call(LearnNow())?, |learned| {
                print_digest(&learned.digest)?;
                print_proposals(&learned.proposals)
            })?,
            Self::Proposals { status, format } => {
                let query = ProposalQuery { status, ..ProposalQuery::default() };
                format.print(&client()?.all(ListSkillProposals(query))?, |all| {
                    print_proposals(all)
                })?;
            }
            Self::Review(decide) => review(&client()?, decide)?,
            Self::Digest(answer) => answer.run(&client()?)?,
        }
        Ok(())
    }
}

impl Answer {
    fn run(self, client: &Client) -> Result {
        let (code, answer, done) = match self {
            Self::Approve { code } => (code, DigestAnswer::Approve, "Approved"),
            Self::Correct { code, words } => {
                (code, DigestAnswer::Correct { content: words.join(" ") }, "Corrected")
            }
            Self::Forget { code, yes } => match client
                .call(AnswerDigest(code.clone(), DigestAnswer::Forget { confirmed: false }))
            {
                Err(error) if error.is(ErrorCode::NotApproved) => {
                    yes.confirm("That memory is permanent or important. Forget it all the same?")?;
                    (code, DigestAnswer::Forget { confirmed: true }, "Forgot")
                }
                forgotten => return print_answered("Forgot", &forgotten?),
            },
        };
        print_answered(
            done,
            &client.call(AnswerDigest(code.trim_end_matches(':').to_owned(), answer))?,
        )
    }
}

pub fn status(home: &Home, format: Format) -> Result {
    format.print(
        &Client::connect(&home.instance)?.call(ShowLearning())?,
        |status: &LearningStatus| {
            say!(
                "The weekly pass is {}",
                if status.enabled {
                    "on."
                } else {
                    "off. To switch it on, run: hexis skills enable"
                }
            );
            Table::of_facts([
                ("Last pass", status.last_pass_at.map(relative).unwrap_or_default()),
                ("Next pass", status.next_pass_at.map(relative).unwrap_or_default()),
                ("Proposals", format!("{} to decide", status.pending_proposals)),
            ])
            .print()?;
            print_digest(&status.digest)?;
            tell!("For the skills that are installed, run: hexis skills list");
            Ok(())
        },
    )
}

fn review(client: &Client, Decide { id, action, yes }: Decide) -> Result {
    let proposal =
        pick(client.all(ListSkillProposals::default())?, &id.id, |it| it.id, "skills proposals")?;
    let SkillProposal { id, state, name, description, instructions, sources, .. } = &proposal;
    say!(
        "{} ({state}): {}\n\n{}\n",
        text::escape(name),
        text::escape(description),
        text::escape_lines(instructions)
    );
    say!("From the conversations {}.", text::join(sources.iter().map(|it| short_id(*it))));
    if proposal.foreign {
        tell!(
            "warning: the model had read a stranger's text. An installed skill counts as your own instructions."
        );
    }
    let Some(action) = action else {
        tell!("To decide, add --action apply or --action reject.");
        return Ok(());
    };
    yes.confirm(&format!("Go ahead and {action} it?"))?;
    say!(
        "It is {}.",
        client.call(ReviewSkillProposal(id.to_string(), ProposalReview { action }))?.state
    );
    Ok(())
}

fn print_answered(done: &str, memory: &Memory) -> Result {
    say!("{done}: {}", text::escape(&memory.content));
    Ok(())
}

fn print_digest(memories: &[Memory]) -> Result {
    for memory in memories {
        say!("{}  {}", short_id(memory.id.0), text::escape(&memory.content));
    }
    if !memories.is_empty() {
        tell!(
            "It has learned these. For each, run: hexis skills digest approve|correct|forget CODE"
        );
    }
    Ok(())
}

fn print_proposals(proposals: &[SkillProposal]) -> Result {
    if proposals.is_empty() {
        tell!("There are no such proposals.");
        return Ok(());
    }
    let mut table = Table::headed(["ID", "STATE", "NAME", "DESCRIPTION"]);
    for SkillProposal { id, state, name, description, .. } in proposals {
        table.row([&short_id(*id), state, name, &clip(description.clone(), 80)]);
    }
    table.print()
}
