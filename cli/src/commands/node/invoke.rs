//! `node invoke`.

use std::path::PathBuf;
use std::process::ExitCode;

use hexis_contract::api::{PreviewJob, ShowJob, StartJob};
use hexis_contract::{Job, NewJob, Preview};
use hexis_protocol::capability::{self, Command, Descriptor, Returns, Rule};
use hexis_protocol::{Call, Capability, IdempotencyKey, JobId, JobState};
use hexis_text as text;

use super::arguments::Arguments;
use super::artifact::Destination;
use super::call_flags::{CallFlags, capabilities_where};
use super::input::Input;
use super::job_stdin::JobStdin;
use super::status::describe_alias;
use crate::client::Client;
use crate::home::Home;
use crate::stdin::Stdin;
use crate::terminal::{Person, Yes};
use crate::{Result, attach, values};

pub const EXIT_STATUS: &str = "Exits with the program's status (128+N for a signal), 124 on a timeout, and \
                           125 when Hexis refused, failed, cancelled or does not know.";

#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Invoke {
    /// Its name, or at least 8 characters of its id
    node: String,
    #[arg(value_parser = parse_capability, help = jobs())]
    capability: Capability,
    /// The alias to run. For screen.input: click, move, drag, scroll, type or key. For mcp.SERVER, a
    /// tool whose one --arg is JSON; without one, they are listed
    #[arg(long, value_name = "ALIAS", help_heading = capability::RUN.name)]
    command: Option<String>,
    #[command(flatten)]
    args: Arguments,
    #[command(flatten)]
    flags: CallFlags,
    /// The file to send, from this machine
    #[arg(long, value_name = "FILE", help_heading = capabilities_where(|it| it.input.is_some()))]
    file: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten, next_help_heading = "Any job")]
    options: JobOptions,
    #[command(flatten)]
    yes: Yes,
}

#[derive(clap::Args, Default)]
pub struct JobOptions {
    /// The longest that it may run, in seconds or like 5m [default: the rule's time, or else 60. Audio gets 15m, and a rule with stdin a day]
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    timeout: Option<f64>,
    /// Print the job's id and return at once
    #[arg(long)]
    pub detach: bool,
    /// Name the job, so that repeating this command attaches to it and runs nothing new
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<IdempotencyKey>,
    /// Wait for a node that is offline or paused
    #[arg(long)]
    queue: bool,
    /// How long it may wait to start [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    expires: Option<f64>,
    #[command(flatten)]
    stdin: Stdin,
}

impl JobOptions {
    pub fn has_flag(word: &str) -> bool {
        let name = word.strip_prefix("--").and_then(|flag| flag.split('=').next());
        let flags = <Self as clap::Args>::augment_args(clap::Command::new(""));
        name.is_some() && flags.get_arguments().any(|flag| flag.get_long() == name)
    }

    /// A job is refused if it would drop that input, since its program might then empty a file.
    pub fn has_input(&self) -> bool {
        self.stdin.has_input()
    }

    /// `unless_ignored`, or an empty input with `-n`.
    pub(super) fn job_stdin(&self, unless_ignored: JobStdin) -> JobStdin {
        if self.stdin.is_ignored() { JobStdin::Empty } else { unless_ignored }
    }

    pub fn job(&self, node: String, Call { capability, command, args }: Call) -> NewJob {
        NewJob {
            id: Some(JobId::random()),
            node,
            capability,
            command,
            args,
            rule_hash: None,
            timeout_seconds: self.timeout,
            idempotency_key: self.idempotency_key.clone(),
            queue: self.queue,
            expires_seconds: self.expires,
            stdin: false,
        }
    }
}

impl Invoke {
    pub fn run(mut self, home: &Home) -> Result<ExitCode> {
        let input = self.file.as_deref().map(Input::open).transpose()?;
        let call = self.call(input.as_ref())?;
        if self.options.detach && !self.destination.is_default() {
            return Err(
                "with --detach, save the file later: hexis node jobs wait ID --output FILE".into(),
            );
        }
        self.destination.check()?;
        let person = self.yes.person()?;
        invoke(home, self.node, call, input.as_ref(), &self.options, &self.destination, person)
    }

    fn call(&mut self, input: Option<&Input>) -> Result<Call> {
        let capability = self.capability.clone();
        let (named, mut args) = (self.command.take(), std::mem::take(&mut self.args.0));
        let descriptor = capability.descriptor().ok_or("there is no such capability")?;
        let commands = || text::join(descriptor.commands.iter().map(|it| it.name));
        let usual = match (descriptor.commands, &named) {
            ([], _) => None,
            (all, None) => all.iter().find(|it| self.flags.fit(it)).or(all.first()),
            (all, Some(named)) => {
                Some(all.iter().find(|it| it.name == named).ok_or_else(|| {
                    format!(
                        "--command ALIAS is for {}. {capability} has: {}",
                        capability::RUN.name,
                        commands()
                    )
                })?)
            }
        };
        let makes_file = |it: &Command| matches!(it.returns, Returns::Artifact(_));
        if usual.is_some() && !args.is_empty() {
            return Err(format!("--arg is for {}", capability::RUN.name).into());
        } else if input.is_some() && usual.is_none_or(|it| it.input.is_none()) {
            return Err(
                format!("--file is for {}", capabilities_where(|it| it.input.is_some())).into()
            );
        } else if !self.destination.is_default()
            && !usual.map_or(descriptor.rule == Rule::Aliases, makes_file)
        {
            return Err(format!("--output is for {}", capabilities_where(makes_file)).into());
        }
        let command = match (usual, descriptor.rule, named) {
            (Some(usual), ..) => {
                if usual.input.is_some() {
                    let input = input.ok_or_else(|| format!("{capability} needs --file FILE"))?;
                    args.push(input.digest.clone());
                }
                args.extend(self.flags.take(descriptor.name, usual)?);
                usual.name.to_owned()
            }
            (None, Rule::Server, None) => capability::LIST_TOOLS.to_owned(),
            (None, Rule::Server, Some(tool)) => {
                args.extend(args.is_empty().then(|| "{}".to_owned()));
                tool
            }
            (None, _, alias) => alias.ok_or_else(|| {
                format!(
                    "{capability} needs --command ALIAS. To see the aliases, run: hexis node status"
                )
            })?,
        };
        self.flags.refuse_the_rest()?;
        Ok(Call { capability, command, args })
    }
}

pub fn invoke(
    home: &Home,
    node: String,
    call: Call,
    input: Option<&Input>,
    options: &JobOptions,
    destination: &Destination,
    person: Option<Person>,
) -> Result<ExitCode> {
    call.check_limits()?;
    let mut client = Client::connect(&home.instance)?;
    let mut asked = NewJob { stdin: options.has_input(), ..options.job(node, call.clone()) };
    if person.is_some() || (!destination.is_default() && call.described().is_none()) {
        // What runs is bound to the very node and rule that were shown.
        let preview: Preview = client.call(PreviewJob(asked.clone())).map_err(attach::advised)?;
        if !destination.is_default() && preview.options.returns(&call).artifact().is_none() {
            return Err(format!(
                "--output is for an alias with --image, and {} is none",
                call.command
            )
            .into());
        }
        person.map_or(Ok(()), |person| person.confirm(&question(&call, input, &preview)))?;
        (asked.node, asked.rule_hash) = (preview.node_id.to_string(), Some(preview.rule_hash));
    }
    if let Some((input, id)) = input.zip(asked.id) {
        input.send(&client, id)?;
    }
    let stdin = options.job_stdin(JobStdin::Streamed);
    if options.detach {
        let job = start(&mut client, &asked, &stdin)?;
        say!("{}", job.id);
        if job.state == JobState::Queued {
            tell!("hexis: The job is queued until {} can take it.", job.node);
        }
        return Ok(ExitCode::SUCCESS);
    }
    let (sinks, on_start) = (attach::passthrough(&call)?, &mut |client: &Client, job: &Job| {
        stdin.start(client, &asked, job)
    });
    let ended = attach::submit(&mut client, &home.instance, &asked, sinks, on_start)?;
    deliver(home, &client, &ended.job, destination)?;
    Ok(ended.exit_code())
}

/// Starts a job that goes on without its caller, once it has its input.
pub(super) fn start(client: &mut Client, asked: &NewJob, stdin: &JobStdin) -> Result<Job> {
    let job = client.persist(|client| client.call(StartJob(asked.clone())));
    let job = job.map_err(|error| attach::unconfirmed(error, asked.id))?;
    if stdin.is_for(asked, &job) {
        stdin.send(client, job.id, |_| {})?;
    }
    Ok(job)
}

/// Saves or prints what a job has returned, unless that was passed on as it came.
pub fn deliver(home: &Home, client: &Client, job: &Job, destination: &Destination) -> Result {
    if matches!(job.call.returns(), Returns::Text) && job.state == JobState::Succeeded {
        // A node wrote it.
        for line in client.call(ShowJob(job.id.to_string()))?.stdout.lines() {
            say!("{}", text::escape_lines(line));
        }
    }
    destination.save(home, client, job)
}

fn jobs() -> String {
    text::join(
        capability::ALL.iter().filter(|it| it.can_be_invoked()).map(|descriptor| descriptor.name),
    )
}

fn parse_capability(typed: &str) -> std::result::Result<Capability, String> {
    let is_job = |name: &Capability| name.descriptor().is_some_and(Descriptor::can_be_invoked);
    typed
        .parse()
        .ok()
        .filter(is_job)
        .ok_or_else(|| format!("use one of {}. For a share, use `hexis cp` and `hexis ls`", jobs()))
}

fn question(call: &Call, input: Option<&Input>, preview: &Preview) -> String {
    let node = format!("{} ({})", preview.node, preview.node_id.short());
    if let Some(command) = call.described() {
        let sent = command.input.zip(input).map(|(noun, it)| (noun, it.path.to_string_lossy()));
        let given = call
            .named_arguments()
            .filter(|(_, value)| !value.is_empty())
            .map(|(argument, value)| (argument.name, value.into()));
        let lines: String = sent
            .into_iter()
            .chain(given)
            .map(|(name, value)| format!("The {name}: {}\n", text::quote(&value)))
            .collect();
        return format!("{lines}On {node}, {}?", command.does);
    }
    match (&preview.argv, &preview.rule) {
        (Some(argv), _) => format!("On {node}:\n  {}\nRun it?", text::argv(argv)),
        (None, rule) => format!(
            "On {node}, once it is back:\n  {}\n  with the arguments {}\nRun it?",
            rule.as_ref().map(describe_alias).unwrap_or_default(),
            text::argv(&call.args)
        ),
    }
}
