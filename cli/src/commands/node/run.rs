//! `hexis run`: short for `node invoke`, on one node or on many.

use std::io;
use std::process::ExitCode;

use clap::{Args, Parser};
use hexis_contract::api::ShowJob;
use hexis_contract::{JobDetail, NewJob};
use hexis_protocol::{Call, Capability};
use hexis_text as text;

use super::arguments::AliasCall;
use super::artifact::Destination;
use super::fan_out::Fleet;
use super::invoke::{EXIT_STATUS, JobOptions, invoke, start};
use super::job_stdin::JobStdin;
use crate::attach::{self, Sinks};
use crate::client::Client;
use crate::commands::Command;
use crate::home::Home;
use crate::{Cli, Result};

#[derive(Args)]
#[command(
    override_usage = "hexis run [OPTIONS] <NODE>[,<NODE>...] <ALIAS> [ARGS]...\n       \
                      hexis run [OPTIONS] <--tag <TAG>|--all> <ALIAS> [ARGS]...",
    after_help = format!("{EXIT_STATUS} On many nodes, exits with 1 unless it succeeded on all.")
)]
pub struct Run {
    /// The node's name or at least 8 characters of its id (several with commas), the alias, and its arguments. All that follows the
    /// alias is for it, so flags go before
    #[arg(required = true, trailing_var_arg = true, value_name = "WORDS")]
    words: Vec<String>,
    #[command(flatten)]
    options: JobOptions,
    #[command(flatten)]
    fleet: Fleet,
}

impl Run {
    pub fn run(mut self, home: &Home) -> Result<ExitCode> {
        if self.fleet.is_chosen() {
            return self.fleet.run(home, &call(self.words), &self.options);
        }
        let node = self.words.remove(0);
        if self.words.first().is_some_and(|word| word.starts_with('-')) {
            self = self.with_flags_after_the_node(home)?;
        }
        if self.words.is_empty() {
            return Err(
                "name an alias: hexis run NODE ALIAS. To see them, run: hexis node status".into()
            );
        }
        let call = call(self.words);
        if self.fleet.take_list(home, &node)? {
            return self.fleet.run(home, &call, &self.options);
        }
        let misplaced = call.args.iter().find(|arg| JobOptions::has_flag(arg)).cloned();
        let invoked = match self.fleet.json {
            true => as_json(home, node, call, &self.options),
            false => invoke(home, node, call, None, &self.options, &Destination::default(), None),
        };
        invoked.map_err(|error| match misplaced {
            Some(flag) => format!(
                "{error}\n{flag} went to the alias. Flags for Hexis go before it: hexis run {flag} …"
            )
            .into(),
            None => error,
        })
    }

    /// The parser stops at the first word, which may be an alias. Without the node, it reads on.
    fn with_flags_after_the_node(&self, home: &Home) -> Result<Self> {
        let mut typed: Vec<_> = std::env::args_os().collect();
        typed.remove(typed.len() - self.words.len() - 1);
        let again = match Cli::try_parse_from(typed) {
            Ok(Cli { command: Command::Run(again), instance })
                if instance.as_ref().is_none_or(|name| name == home.instance.name()) =>
            {
                again
            }
            Ok(_) => return Err("--instance goes before the node".into()),
            Err(help) if !help.use_stderr() => help.exit(),
            Err(error) => {
                return Err(error.to_string().trim_start_matches("error: ").trim_end().into());
            }
        };
        match again.fleet.is_chosen() {
            true => Err("name a node, or give --tag or --all, and not both".into()),
            false => Ok(again),
        }
    }
}

/// Prints what `node jobs show --json` would, once the job has ended or been left to run.
fn as_json(home: &Home, node: String, call: Call, options: &JobOptions) -> Result<ExitCode> {
    call.check_limits()?;
    let (mut client, stdin) =
        (Client::connect(&home.instance)?, options.job_stdin(JobStdin::Streamed));
    let asked = NewJob { stdin: options.has_input(), ..options.job(node, call) };
    let (id, code) = if options.detach {
        (start(&mut client, &asked, &stdin)?.id, ExitCode::SUCCESS)
    } else {
        let sinks = Sinks { stdout: Box::new(io::sink()), stderr: Box::new(io::sink()) };
        let ended =
            attach::submit(&mut client, &home.instance, &asked, sinks, &mut |client, job| {
                stdin.start(client, &asked, job)
            })?;
        (ended.job.id, ended.exit_code())
    };
    let detail: JobDetail = client.call(ShowJob(id.to_string()))?;
    say!("{}", text::escape_json(&serde_json::to_string_pretty(&detail)?));
    Ok(code)
}

fn call(words: Vec<String>) -> Call {
    let (command, args) = AliasCall { words }.split();
    Call { capability: Capability::system_run(), command, args }
}
