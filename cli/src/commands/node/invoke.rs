//! `node invoke`.

use std::path::PathBuf;
use std::process::ExitCode;

use hexis_contract::api::{PreviewJob, StartJob};
use hexis_contract::{NewJob, Preview};
use hexis_protocol::{Call, Capability, IdempotencyKey, JobId, JobState};
use hexis_text as text;

use super::arguments::Arguments;
use super::capture::Destination;
use super::recording::{self, Recording};
use super::status::describe_alias;
use crate::client::Client;
use crate::home::Home;
use crate::stdin::Stdin;
use crate::terminal::{Person, Yes};
use crate::{Result, attach, values};

const JOBS: [&str; 5] = [
    Capability::SYSTEM_NOTIFY,
    Capability::SYSTEM_RUN,
    Capability::SCREEN_CAPTURE,
    Capability::AUDIO_SPEAK,
    Capability::AUDIO_TRANSCRIBE,
];
pub const EXIT_STATUS: &str = "Exits with the program's status (128+N for a signal), 124 on a timeout, and \
                           125 when Hexis refused, failed, cancelled or does not know.";

#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Invoke {
    /// Its name, or at least 8 characters of its id
    node: String,
    /// system.run, system.notify, screen.capture, audio.speak, audio.transcribe or mcp.SERVER
    #[arg(value_parser = capability)]
    capability: Capability,
    /// The alias to run. For mcp.SERVER, a tool whose one --arg is JSON; without one, they are listed
    #[arg(long, value_name = "ALIAS", help_heading = "system.run")]
    command: Option<String>,
    #[command(flatten)]
    args: Arguments,
    /// A name or number from `hexis node monitors` [default: the primary]
    #[arg(long, help_heading = "screen.capture")]
    monitor: Option<String>,
    #[command(flatten)]
    destination: Destination,
    /// What to say or show
    #[arg(long, allow_hyphen_values = true, help_heading = "audio.speak and system.notify")]
    text: Option<String>,
    /// [default: Hexis]
    #[arg(long, allow_hyphen_values = true, help_heading = "system.notify")]
    title: Option<String>,
    /// The recording, on this machine
    #[arg(long, value_name = "FILE", help_heading = "audio.transcribe")]
    file: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Any job")]
    options: JobOptions,
    #[command(flatten)]
    yes: Yes,
}

#[derive(clap::Args, Default)]
pub struct JobOptions {
    /// The longest that it may run, in seconds or like 5m [default: the rule's time, or else 60, and 15m for audio]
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

    /// A program that expects its input would take an empty one for it, and might empty a file.
    pub fn refuse_input(&self) -> Result {
        match self.stdin.has_input() {
            true => Err("input is waiting on stdin, and a job takes none, so nothing was run. To \
                         ignore it, add -n before the alias."
                .into()),
            false => Ok(()),
        }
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

impl Invoke {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        self.check_flags()?;
        let capability = self.capability.clone();
        let recording = self.file.as_deref().map(Recording::open).transpose()?;
        let call = match capability.as_str() {
            Capability::SYSTEM_RUN => {
                let command = self.command.ok_or(
                    "system.run needs --command ALIAS. To see the aliases, run: hexis node status",
                )?;
                Call { capability, command, args: self.args.0 }
            }
            Capability::SYSTEM_NOTIFY => Call::notify(
                self.title.unwrap_or("Hexis".to_owned()),
                self.text.ok_or("system.notify needs --text TEXT")?,
            ),
            Capability::AUDIO_SPEAK => {
                Call::speak(self.text.ok_or("audio.speak needs --text TEXT")?)
            }
            Capability::AUDIO_TRANSCRIBE => {
                recording.as_ref().ok_or("audio.transcribe needs --file FILE")?.call()
            }
            _ if capability.mcp_server().is_some() => {
                let mut args = self.args.0;
                args.extend((self.command.is_some() && args.is_empty()).then(|| "{}".to_owned()));
                Call {
                    capability,
                    command: self.command.unwrap_or(Call::LIST_TOOLS.to_owned()),
                    args,
                }
            }
            _ => {
                let args = Vec::from_iter(self.monitor);
                Call { capability, command: Call::CAPTURE.to_owned(), args }
            }
        };
        if self.options.detach && !self.destination.is_default() {
            return Err(
                "with --detach, save the image later: hexis node jobs wait ID --output FILE".into(),
            );
        }
        self.destination.check()?;
        let person = self.yes.person()?;
        invoke(home, self.node, call, recording.as_ref(), &self.options, &self.destination, person)
    }

    fn check_flags(&self) -> Result {
        let is_mcp = self.capability.mcp_server().is_some();
        let runs = !is_mcp && (self.command.is_some() || !self.args.0.is_empty());
        let flags = [
            (runs, "--command and --arg are", Capability::SYSTEM_RUN),
            (self.monitor.is_some(), "--monitor is", Capability::SCREEN_CAPTURE),
            (!self.destination.is_default(), "--output is", Capability::SCREEN_CAPTURE),
            (
                self.text.is_some() && self.capability != Capability::system_notify(),
                "--text is",
                Capability::AUDIO_SPEAK,
            ),
            (self.title.is_some(), "--title is", Capability::SYSTEM_NOTIFY),
            (self.file.is_some(), "--file is", Capability::AUDIO_TRANSCRIBE),
        ];
        match flags.iter().find(|(given, _, owner)| *given && *owner != self.capability.as_str()) {
            Some((_, flags, owner)) => Err(format!("{flags} for {owner}").into()),
            None => Ok(()),
        }
    }
}

pub fn invoke(
    home: &Home,
    node: String,
    call: Call,
    recording: Option<&Recording>,
    options: &JobOptions,
    destination: &Destination,
    person: Option<Person>,
) -> Result<ExitCode> {
    call.check_limits()?;
    let mut client = Client::connect(&home.instance)?;
    options.refuse_input()?;
    let mut asked = options.job(node, call.clone());
    if let Some(person) = person {
        // What runs is bound to the very node and rule that were shown.
        let preview: Preview = client.call(PreviewJob(asked.clone()))?;
        person.confirm(&question(&call, recording, &preview))?;
        (asked.node, asked.rule_hash) = (preview.node_id.to_string(), Some(preview.rule_hash));
    }
    if let Some((recording, id)) = recording.zip(asked.id) {
        recording.send(&client, id)?;
    }
    if options.detach {
        let job = client.persist(|client| client.call(StartJob(asked.clone())));
        let job = job.map_err(|error| attach::unconfirmed(error, asked.id))?;
        say!("{}", job.id);
        if job.state == JobState::Queued {
            tell!("hexis: The job is queued until {} can take it.", job.node);
        }
        return Ok(ExitCode::SUCCESS);
    }
    let ended = attach::submit(&mut client, &home.instance, &asked, attach::passthrough(&call)?)?;
    destination.save(home, &client, &ended.job)?;
    recording::print_transcript(&client, &ended.job)?;
    Ok(ended.exit_code())
}

fn capability(typed: &str) -> std::result::Result<Capability, String> {
    let is_job = |name: &Capability| JOBS.contains(&name.as_str()) || name.mcp_server().is_some();
    typed
        .parse()
        .ok()
        .filter(is_job)
        .ok_or_else(|| format!("use {} or mcp.SERVER", text::join(JOBS)))
}

fn question(call: &Call, recording: Option<&Recording>, preview: &Preview) -> String {
    let node = format!("{} ({})", preview.node, preview.node_id.short());
    if let Some(Recording { path, .. }) = recording {
        return format!("Send {} to {node}, to transcribe?", text::quote(&path.to_string_lossy()));
    }
    match (&preview.argv, &preview.rule) {
        _ if call.is_audio() => format!("On {node}, say {}?", text::quote(&call.args.concat())),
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
