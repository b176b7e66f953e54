//! The flags of `node invoke` that say what a capability is to do. They come from the descriptors.

use std::collections::BTreeMap;

use clap::{Arg, ArgMatches};
use hexis_protocol::capability::{self, Argument, Command, Descriptor, Need};
use hexis_text as text;

use crate::Result;

/// Each argument that was given, by its name.
pub struct CallFlags(BTreeMap<&'static str, String>);

impl CallFlags {
    /// Whether the command takes each flag that was given.
    pub fn fit(&self, command: &Command) -> bool {
        self.0.keys().all(|name| command.arguments.iter().any(|argument| argument.name == *name))
    }

    /// The command's arguments, in order.
    pub fn take(&mut self, capability: &str, command: &Command) -> Result<Vec<String>> {
        let value = |Argument { name, need, .. }: &Argument| match (self.0.remove(name), need) {
            (Some(given), _) => Some(Ok(given)),
            (None, Need::Default(usual)) => Some(Ok((*usual).to_owned())),
            (None, Need::Optional) => None,
            (None, Need::Required) => {
                Some(Err(format!("{capability} needs --{name} {}", name.to_uppercase()).into()))
            }
        };
        command.arguments.iter().filter_map(value).collect()
    }

    pub fn refuse_the_rest(&self) -> Result {
        match self.0.keys().next() {
            Some(name) => Err(format!("--{name} is for {}", takers(name)).into()),
            None => Ok(()),
        }
    }
}

/// The capabilities that have a command like this.
pub fn capabilities_where(is_so: impl Fn(&Command) -> bool) -> String {
    let fitting = invocable().filter(|it| it.commands.iter().any(&is_so));
    text::join(fitting.map(|descriptor| descriptor.name))
}

fn takers(name: &str) -> String {
    capabilities_where(|command| command.arguments.iter().any(|argument| argument.name == name))
}

fn arguments() -> BTreeMap<&'static str, &'static Argument> {
    let commands = invocable().flat_map(|descriptor| descriptor.commands);
    commands
        .flat_map(|command| command.arguments)
        .map(|argument| (argument.name, argument))
        .collect()
}

fn invocable() -> impl Iterator<Item = &'static Descriptor> {
    capability::ALL.iter().copied().filter(|descriptor| descriptor.can_be_invoked())
}

impl clap::Args for CallFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(arguments().into_values().map(|Argument { name, about, need, .. }| {
            let usual = if let Need::Default(usual) = need
                && !usual.is_empty()
            {
                format!(" [default: {usual}]")
            } else {
                String::new()
            };
            let flag =
                Arg::new(name).long(name).value_name(name.to_uppercase()).allow_hyphen_values(true);
            flag.help(format!("{about}{usual}")).help_heading(takers(name))
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for CallFlags {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let given = |name| Some((name, matches.get_one::<String>(name)?.clone()));
        Ok(Self(arguments().into_keys().filter_map(given).collect()))
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
