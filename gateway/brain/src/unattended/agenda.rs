//! The message that a beat begins with. Whatever others wrote is quoted.

use std::collections::{BTreeMap, HashSet};

use hexis_contract::{Beat, Goal, Priority, TodoOwner};
use hexis_policy::flow::Marks;
use hexis_policy::gate::{Context, Target};
use hexis_policy::links;
use hexis_protocol::{JobState, Tag};
use hexis_store::{Intake, JobFilter, Node, StoreError, StoredGrant};
use hexis_text as text;
use hexis_tools::planning::{describe_goal, describe_todo, intake_of_goals};
use jiff::Timestamp;

use crate::Brain;
use crate::config::Config;

/// Lines in one section.
const MOST: u32 = 30;
const RECALLED_BEATS: u32 = 3;
const GLIMPSE: usize = 300;
const WITHHELD: &str = "(private)";

pub(crate) struct Agenda {
    pub text: String,
    /// What memories and tier 2 tools are chosen by.
    pub subject: String,
    /// The news that it holds.
    pub news: Vec<i64>,
    /// What reading it brings.
    pub intake: Intake,
}

/// Sections, each within its share of the model's context.
struct Page {
    text: String,
    room: usize,
}

impl Brain {
    /// A beat with a `task` has that in place of the goals.
    pub(crate) async fn agenda(
        &self,
        beat: &Beat,
        task: Option<&str>,
        config: &Config,
        context_tokens: usize,
    ) -> Result<Agenda, StoreError> {
        let (store, now, zone) = (self.store(), beat.started_at, config.settings.zone());
        let when = |time: Timestamp| zone.to_datetime(time).strftime("%F %R").to_string();
        let mut tools = self.services.extensions.tools_at_hand(&config.for_tools()).await;
        tools.retain(|tool| tool.is_usable_in(Context::Heartbeat) && tool.terms.cost > 0);
        let costs =
            text::join(tools.iter().map(|tool| format!("{} {}", tool.name, tool.terms.cost)));
        let opening = match task {
            Some(task) => format!("The user's scheduled task:\n{task}\n\n"),
            None => "A heartbeat begins. ".to_owned(),
        };
        let text =
            format!("{opening}You have {} energy. These calls cost some: {costs}.", beat.energy);
        let mut page = Page { text, room: context_tokens / 6 };

        let mut goals = store.goals(&Priority::OPEN, 0, MOST).await?;
        let mut news = store.news(MOST).await?;
        let mut todos = self.services.backlog.items().await?;
        todos.retain(|it| it.status.is_open() && it.owner != TodoOwner::User && task.is_none());
        todos.truncate(MOST as usize);
        if task.is_some() {
            goals.clear();
            // News is told once, so it is left to the ordinary beats if there are any.
            news.retain(|_| !config.settings.heartbeat.enabled);
        }
        // What earlier beats left behind is private only for a beat that has private work. Otherwise
        // each would pass the mark to the next, for ever.
        let is_private = news.iter().any(|it| it.marks.private)
            || todos.iter().any(|it| it.marks.private)
            || goals.iter().filter_map(|it| it.history.first()).any(|it| it.marks.private);
        if !is_private {
            goals.iter_mut().for_each(Goal::hide_private_reasons);
        }
        if page.add("Goals", goals.iter().map(describe_goal)) == 0 && task.is_none() {
            page.text += "\n\nThere are no goals.";
        }
        page.add(
            "Your items on the to-do list, for manage_backlog",
            todos.iter().map(describe_todo),
        );
        let told = page.add(
            "New, and shown only this once",
            news.iter().map(|it| format!("- {}: {}", when(it.created_at), it.text)),
        );
        news.truncate(told);
        let mut intake = intake_of_goals(&goals);
        intake.links.extend(task.into_iter().flat_map(links::typed_in));
        intake.marks |=
            news.iter().map(|it| it.marks).chain(todos.iter().map(|it| it.marks)).collect();

        page.room /= 2;
        let mut read = |marks: Marks, said: &str| match marks.may_show(is_private) {
            true => {
                intake.marks |= marks;
                glimpse(said)
            }
            false => WITHHELD.to_owned(),
        };
        let (earlier, mut notes) =
            (store.beats(None, Some(beat.id), RECALLED_BEATS).await?, Vec::new());
        for it in &earlier {
            if let (Some(note), Some(ending)) = (&it.summary, it.ending) {
                let note = read(store.intake(it.id).await?.marks, note);
                let calls = text::join(it.calls.iter().map(|call| &call.tool));
                let began = when(it.started_at);
                notes.push(format!("- {began}, {ending}, with the calls [{calls}]: {note}"));
            }
        }
        page.add("Your last beats", notes.into_iter());
        let items = store.inbox(true, None, MOST / 3).await?;
        page.add(
            "The latest items in the user's inbox",
            items.iter().map(|it| {
                let state = if it.closed_at.is_some() { "closed" } else { "open" };
                let said = read(it.marks, &it.text);
                format!("- {}, {state} {}: {said}", when(it.created_at), it.kind)
            }),
        );
        let mut waiting = store.waiting_calls(now).await?;
        waiting.retain(|call| call.context == Context::Heartbeat);
        page.add(
            "Your calls that still wait for approval",
            waiting
                .iter()
                .map(|it| format!("- {} {}", it.tool, read(it.marks, &it.arguments.to_string()))),
        );

        let since = earlier
            .first()
            .map_or(now - config.settings.heartbeat.rhythm().interval, |it| it.started_at);
        let mut failed = Vec::new();
        for state in [JobState::Failed, JobState::TimedOut, JobState::Unknown] {
            failed.extend(
                store
                    .jobs(JobFilter { state: Some(state), ..JobFilter::default() }, MOST / 3)
                    .await?,
            );
        }
        failed.retain(|job| job.finished_at > Some(since));
        page.add(
            "Jobs that went wrong since the last beat",
            failed.iter().map(|job| {
                format!(
                    "- {} on {}: {}",
                    text::quote(&job.asked.call.command),
                    job.node_name,
                    job.state
                )
            }),
        );
        let nodes = store.nodes().await?;
        let offline = nodes.iter().filter(|node| !self.mesh.is_online(node.id));
        page.add(
            "Nodes that are offline",
            offline.map(|node| format!("- {}", node.name)).take(MOST as usize),
        );
        let mut grants = store.grants(now).await?;
        grants.retain(|it| it.grant.contexts.contains(&Context::Heartbeat));
        page.add("Granted to you", grants.iter().flat_map(|it| describe_grant(it, &nodes)));

        let subject = goals
            .iter()
            .map(|goal| goal.title.as_str())
            .chain(todos.iter().map(|it| it.title.as_str()))
            .chain(task)
            .chain(news.iter().map(|it| it.text.as_str()));
        let subject = subject.collect::<Vec<_>>().join(".\n");
        Ok(Agenda {
            text: page.text,
            subject,
            news: news.iter().map(|it| it.seq).collect(),
            intake,
        })
    }
}

impl Page {
    /// Returns how many lines it took. The first always fits.
    fn add(&mut self, heading: &str, lines: impl Iterator<Item = String>) -> usize {
        let (end, mut taken) = (self.text.len() + self.room, 0);
        for line in lines {
            if taken == 0 {
                self.text.extend(["\n\n", heading, ":"]);
            } else if self.text.len() + line.len() > end {
                self.text += "\n- (More than there is room for.)";
                break;
            }
            self.text.extend(["\n", &line]);
            taken += 1;
        }
        taken
    }
}

/// A line for each of its commands.
fn describe_grant(StoredGrant { grant, tag, .. }: &StoredGrant, nodes: &[Node]) -> Vec<String> {
    if grant.targets.is_empty() {
        let to = grant.destination.as_ref().map(|place| format!(" to {place}"));
        return vec![format!("- {}{}", grant.tool, to.unwrap_or_default())];
    }
    let mut commands = BTreeMap::<_, Vec<&Node>>::new();
    for Target { node_id, capability, command, .. } in &grant.targets {
        if let Some(node) = nodes.iter().find(|node| node.id == *node_id) {
            commands.entry((capability, command)).or_default().push(node);
        }
    }
    let line = |((capability, command), covered): ((_, &String), Vec<&Node>)| {
        // A call to the tag runs unasked only if it reaches no node beyond the grant.
        let is_whole = |tag: &&Tag| {
            let tagged = nodes.iter().filter(|node| node.tags.contains(*tag));
            tagged.map(|node| node.id).collect::<HashSet<_>>()
                == covered.iter().map(|it| it.id).collect()
        };
        let on = match tag.as_ref().filter(is_whole) {
            Some(tag) => format!("the tag {tag}"),
            None if covered.len() > MOST as usize => format!("{} nodes", covered.len()),
            None => text::join(covered.iter().map(|node| &node.name)),
        };
        format!("- {} of {capability} {} on {on}", grant.tool, text::quote(command))
    };
    commands.into_iter().map(line).collect()
}

fn glimpse(said: &str) -> String {
    text::quote(&said[..said.floor_char_boundary(GLIMPSE)])
}
