//! `hexis self`.

use hexis_contract::api::{
    CancelReplacement, ListProposals, ListReplacements, RevertReplacement, ReviewProposal,
    ShowPersona, VouchForPersona,
};
use hexis_contract::{
    Persona, PersonaSection, Proposal, ProposalQuery, ProposalReview, ProposalState, Protected,
    Rationale, Replacement, Vouching, short_id,
};
use hexis_text as text;

use super::{Decide, pick, print_traits, words};
use crate::Result;
use crate::client::Client;
use crate::home::Home;
use crate::json::Format;
use crate::table::relative;
use crate::terminal::Yes;
use crate::values::Id;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Own {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the protected sections and the mood
    Show {
        /// identity, worldview, goals, drives, emotional-triggers or narrative
        section: Option<Protected>,
        #[command(flatten)]
        format: Format,
    },
    /// Read the imported sections, and stop taking them for a stranger's text
    Vouch(Yes),
    /// List the changes that the agent has proposed
    Proposals {
        /// pending, applied or rejected
        #[arg(long)]
        status: Option<ProposalState>,
        #[command(flatten)]
        format: Format,
    },
    /// Show a proposed change, and decide it
    Review(Decide),
    /// List the requests to replace a section with an imported one
    Replacements(Format),
    /// Withdraw a request that waits for the agent
    Cancel(Reasoned),
    /// Bring back the section that a request has replaced
    Revert(Reasoned),
}

#[derive(clap::Args)]
struct Reasoned {
    #[command(flatten)]
    id: Id,
    /// Why. It is kept with the request
    #[arg(long, value_name = "TEXT")]
    rationale: String,
}

impl Own {
    pub fn run(self, home: &Home) -> Result {
        let client = Client::connect(&home.instance)?;
        match self.command.unwrap_or(Command::Show { section: None, format: self.format }) {
            Command::Show { section, format } => {
                let mut persona = client.call(ShowPersona())?;
                persona.sections.retain(|it| section.is_none_or(|section| it.section == section));
                format.print(&persona, print)
            }
            Command::Vouch(yes) => vouch(&client, &yes),
            Command::Proposals { status, format } => {
                let all = client
                    .all(ListProposals(ProposalQuery { status, ..ProposalQuery::default() }))?;
                format.print(&all, |all| {
                    if all.is_empty() {
                        tell!("There are no such proposals.");
                    }
                    all.iter().try_for_each(print_proposal)
                })
            }
            Command::Review(Decide { id, action, yes }) => {
                let proposal = pick(
                    client.all(ListProposals::default())?,
                    &id.id,
                    |it| it.id,
                    "self proposals",
                )?;
                print_proposal(&proposal)?;
                let Some(action) = action else {
                    tell!(
                        "To decide, add --action apply or --action reject. Whoever talks with the agent may learn what is applied."
                    );
                    return Ok(());
                };
                yes.confirm(&format!("Go ahead and {action} it?"))?;
                say!(
                    "It is {}.",
                    client
                        .call(ReviewProposal(proposal.id.to_string(), ProposalReview { action }))?
                        .state
                );
                Ok(())
            }
            Command::Replacements(format) => {
                format.print(&client.all(ListReplacements::default())?, |all| {
                    if all.is_empty() {
                        tell!("There are no requests. An import with --replace makes one.");
                    }
                    all.iter().try_for_each(print_replacement)
                })
            }
            Command::Cancel(Reasoned { id, rationale }) => {
                print_replacement(&client.call(CancelReplacement(id.id, Rationale { rationale }))?)
            }
            Command::Revert(Reasoned { id, rationale }) => {
                print_replacement(&client.call(RevertReplacement(id.id, Rationale { rationale }))?)
            }
        }
    }
}

fn vouch(client: &Client, yes: &Yes) -> Result {
    let mut foreign = client.call(ShowPersona())?.sections;
    foreign.retain(|section| section.foreign);
    if foreign.is_empty() {
        say!("No section is foreign.");
        return Ok(());
    }
    foreign.iter().try_for_each(print_section)?;
    yes.confirm("Have you read this, and is there no stranger's instruction in it?")?;
    client.call(VouchForPersona(Vouching {
        digests: foreign.into_iter().map(|it| it.digest).collect(),
    }))?;
    say!("These sections mark no new conversation. Imported memories and goals stay foreign.");
    Ok(())
}

fn print(persona: &Persona) -> Result {
    say!("{}, in a {} mood", text::escape(&persona.name), persona.mood);
    persona.sections.iter().filter(|it| !it.traits.is_empty()).try_for_each(print_section)?;
    if persona.sections.iter().any(|it| it.foreign) {
        tell!(
            "\nA foreign section makes each conversation ask before it sends anything out. See: hexis self vouch"
        );
    }
    Ok(())
}

fn print_section(
    PersonaSection { section, from_character, foreign, traits, .. }: &PersonaSection,
) -> Result {
    let origin = [(from_character, " (from the character)"), (foreign, " (foreign)")];
    say!("\n{}{}", words(section), origin.iter().find(|it| *it.0).map_or("", |it| it.1));
    print_traits("", traits)
}

fn print_proposal(proposal: &Proposal) -> Result {
    let Proposal { id, state, section, removes, adds, reason, foreign, created_at } = proposal;
    say!(
        "{}  {state}: a change to the {}, {}",
        short_id(*id),
        words(section),
        relative(*created_at)
    );
    print_traits("- ", removes)?;
    print_traits("+ ", adds)?;
    say!("  Its reason: {}", text::escape(reason));
    if *foreign {
        say!("  It had read a stranger's text when it asked.");
    }
    Ok(())
}

fn print_replacement(request: &Replacement) -> Result {
    let Replacement { id, state, section, rationale, origin_instance, note, created_at, .. } =
        request;
    let origin = text::escape(origin_instance);
    say!(
        "{}  {}: the {} from {origin}, {}",
        short_id(*id),
        words(state),
        words(section),
        relative(*created_at)
    );
    say!("  Asked because: {}", text::escape(rationale));
    if let Some(note) = note {
        say!("  Since then: {}", text::escape(note));
    }
    print_traits("- ", &request.removes)?;
    print_traits("+ ", &request.adds)
}
