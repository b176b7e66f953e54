//! `node invoke`, and `hexis run`, which is short for it.

use std::process::ExitCode;

use hexis_api::model::{Job, NewJob, Preview};
use hexis_protocol::{Call, Capability, IdempotencyKey, JobId, text};

use super::arguments::{AliasCall, Arguments};
use super::capture::Destination;
use super::status::describe_alias;
use crate::client::Client;
use crate::home::Home;
use crate::terminal::{Person, Yes};
use crate::{Result, attach, values};

const EXIT_STATUS: &str = "Exits with the program's status (128+N for a signal), 124 on a timeout, and \
                           125 when Hexis refused, failed, cancelled or does not know.";

#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Invoke {
    /// Its name, or the start of its id
    node: String,
    #[arg(value_parser = Capability::KNOWN.to_vec())]
    capability: String,
    /// The alias to run
    #[arg(long, value_name = "ALIAS", help_heading = "system.run")]
    command: Option<String>,
    #[command(flatten)]
    args: Arguments,
    /// A name or number from `hexis node monitors` [default: the primary]
    #[arg(long, conflicts_with_all = ["command", "args"], help_heading = "screen.capture")]
    monitor: Option<String>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten, next_help_heading = "Any job")]
    options: JobOptions,
    #[command(flatten)]
    yes: Yes,
}

#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Run {
    /// Its name, or the start of its id
    node: String,
    #[command(flatten)]
    call: AliasCall,
    #[command(flatten)]
    options: JobOptions,
}

#[derive(clap::Args, Default)]
pub struct JobOptions {
    /// The longest that it may run, in seconds or like 5m [default: 60]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    timeout: Option<f64>,
    /// Print the job's id and return at once
    #[arg(long)]
    detach: bool,
    /// Name the job, so that repeating this command attaches to it and runs nothing new
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<IdempotencyKey>,
    /// Wait for a node that is offline or paused
    #[arg(long)]
    queue: bool,
    /// How long it may wait to start [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    expires: Option<f64>,
}

impl JobOptions {
    fn has_flag(word: &str) -> bool {
        let name = word.strip_prefix("--").and_then(|flag| flag.split('=').next());
        let flags = <Self as clap::Args>::augment_args(clap::Command::new(""));
        name.is_some() && flags.get_arguments().any(|flag| flag.get_long() == name)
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
        }
    }
}

impl Run {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let (command, args) = self.call.split();
        let misplaced = args.iter().find(|arg| JobOptions::has_flag(arg)).cloned();
        let call = Call { capability: Capability::system_run(), command, args };
        let invoked = invoke(home, self.node, call, &self.options, &Destination::default(), None);
        invoked.map_err(|error| match misplaced {
            Some(flag) => format!(
                "{error}\n{flag} went to the alias. Flags for Hexis go before it: hexis run {flag} …"
            )
            .into(),
            None => error,
        })
    }
}

impl Invoke {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let capability: Capability = self.capability.parse()?;
        let call = match (capability.as_str(), self.command) {
            (Capability::SYSTEM_RUN, Some(command)) if self.destination.is_default() => {
                Call { capability, command, args: self.args.0 }
            }
            (Capability::SYSTEM_RUN, Some(_)) => {
                return Err("--output is for screen.capture".into());
            }
            (Capability::SYSTEM_RUN, None) => {
                return Err(
                    "system.run needs --command ALIAS. To see the aliases, run: hexis node status"
                        .into(),
                );
            }
            (_, None) if self.args.0.is_empty() => Call {
                capability,
                command: Call::CAPTURE.to_owned(),
                args: Vec::from_iter(self.monitor),
            },
            _ => return Err("--command and --arg are for system.run".into()),
        };
        if self.options.detach && !self.destination.is_default() {
            return Err(
                "with --detach, save the image later: hexis node jobs wait ID --output FILE".into(),
            );
        }
        self.destination.check()?;
        invoke(home, self.node, call, &self.options, &self.destination, self.yes.person()?)
    }
}

fn invoke(
    home: &Home,
    node: String,
    call: Call,
    options: &JobOptions,
    destination: &Destination,
    person: Option<Person>,
) -> Result<ExitCode> {
    call.check_limits()?;
    let mut client = Client::connect(&home.instance)?;
    let mut asked = options.job(node, call.clone());
    if let Some(person) = person {
        // What runs is bound to the very node and rule that were shown.
        let preview: Preview = client.post("/jobs/preview", &asked)?;
        person.confirm(&question(&call, &preview))?;
        (asked.node, asked.rule_hash) = (preview.node_id.to_string(), Some(preview.rule_hash));
    }
    if options.detach {
        let job = client.persist(|client| client.post::<Job>("/jobs", &asked));
        say!("{}", job.map_err(|error| attach::unconfirmed(error, asked.id))?.id);
        return Ok(ExitCode::SUCCESS);
    }
    let ended = attach::submit(&mut client, &home.instance, &asked, attach::passthrough(&call)?)?;
    destination.save(home, &client, &ended.job)?;
    Ok(ended.exit_code())
}

fn question(call: &Call, preview: &Preview) -> String {
    let node = format!("{} ({})", preview.node, preview.node_id.short());
    match (&preview.argv, &preview.rule) {
        _ if call.is_capture() => {
            let monitor =
                call.args.first().map(|name| format!("the monitor {}", text::quote(name)));
            format!("Capture {} of {node}?", monitor.as_deref().unwrap_or("the primary monitor"))
        }
        (Some(argv), _) => format!("On {node}:\n  {}\nRun it?", text::argv(argv)),
        (None, rule) => format!(
            "On {node}, once it is back:\n  {}\n  with the arguments {}\nRun it?",
            rule.as_ref().map(describe_alias).unwrap_or_default(),
            text::argv(&call.args)
        ),
    }
}
