//! The two ways to give an alias its arguments on a command line.

use clap::{Arg, ArgAction, ArgMatches, Command};

#[derive(clap::Args)]
pub struct AliasCall {
    /// The alias and its arguments. All that follows the alias is for it, so flags go before
    #[arg(required = true, trailing_var_arg = true, value_names = ["ALIAS", "ARGS"], num_args = 1..)]
    pub words: Vec<String>,
}

/// `--arg a --arg b`, or `--arg a b`. Only the word straight after the flag may begin with a dash.
pub struct Arguments(pub Vec<String>);

impl AliasCall {
    /// A `--` straight after the alias is the usual separator, and no argument.
    pub fn split(mut self) -> (String, Vec<String>) {
        let mut args = self.words.split_off(1);
        if args.first().is_some_and(|first| first == "--") {
            args.remove(0);
        }
        (self.words.concat(), args)
    }
}

impl clap::Args for Arguments {
    fn augment_args(command: Command) -> Command {
        let flag = Arg::new("args").long("arg").value_name("VALUE").allow_hyphen_values(true);
        let flag = flag.help("An argument for the alias. More may follow, with or without --arg");
        let bare = Arg::new("more").value_name("VALUE").requires("args").hide(true);
        command
            .arg(flag.action(ArgAction::Append).help_heading("system.run"))
            .arg(bare.action(ArgAction::Append).allow_negative_numbers(true))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Arguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |id| Some(matches.indices_of(id)?.zip(matches.get_many::<String>(id)?));
        let mut words: Vec<_> = ["args", "more"].into_iter().filter_map(placed).flatten().collect();
        words.sort();
        Ok(Self(words.into_iter().map(|(_, word)| word.clone()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
