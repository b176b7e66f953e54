//! The commands that edit and try a node's policy.

use hexis_daemon::LivePolicy;
use hexis_policy::{LimitSpec, Rate, RuleSpec, SlotValue};
use hexis_protocol::{Alias, Call, Capability, ServerName};
use hexis_text as text;
use serde::Serialize;

use super::arguments::AliasCall;
use super::status::describe_options;
use crate::home::Home;
use crate::json::Format;
use crate::{Result, values};

#[derive(clap::Args)]
#[command(after_help = "\
Slots, which a caller's arguments fill in the order declared:
  n=int:1..500       a whole number in that range
  b=choice:main,dev  one of those words
  s=regex:PATTERN    a value that matches as a whole
  f=path:FOLDER      a path inside FOLDER, absolute or relative to it

Examples:
  hexis node allow logs --slot lines=int:1..500 --default lines=50 -- journalctl -n {lines}
  hexis node allow restore --stdin -- psql mydb
  hexis node allow reboot --confirm --at-most 2/hour -- systemctl reboot")]
pub struct Allow {
    alias: Alias,
    /// A typed place for one argument, written {NAME} in the command
    #[arg(long = "slot", value_name = "NAME=KIND:SPEC")]
    slots: Vec<String>,
    /// The value of a slot that a caller leaves out. Such slots come last
    #[arg(long = "default", value_name = "NAME=VALUE", value_parser = values::variable)]
    defaults: Vec<(String, String)>,
    /// Append whatever arguments the caller gives
    #[arg(long, conflicts_with = "slots")]
    allow_args: bool,
    /// What it is for, as operators will read it
    #[arg(short, long, value_name = "TEXT")]
    description: Option<String>,
    /// Where it runs [default: your home folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<String>,
    /// A variable for it. The value never leaves this machine
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::variable)]
    env: Vec<(String, String)>,
    /// How long it may run. A caller can only ask for less [default: 60 s, or what the caller asks]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    timeout: Option<f64>,
    /// Give it the caller's input. If that breaks off, it is ended
    #[arg(long)]
    stdin: bool,
    /// Run it for as long as its caller stays, as for following a log
    #[arg(long)]
    follow: bool,
    /// Start it and return, and leave it running
    #[arg(long)]
    launch: bool,
    /// Its output is an image, which is kept whole and shown to the model
    #[arg(long, value_name = "KIND", value_parser = ["png", "jpeg"])]
    image: Option<String>,
    #[command(flatten)]
    limits: Limits,
    /// Replace the alias if it exists
    #[arg(long)]
    replace: bool,
    /// The program and its arguments. No shell is involved
    #[arg(last = true, required = true, value_name = "EXECUTABLE")]
    argv: Vec<String>,
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  hexis node allow-mcp notes --tool read_text_file search_files -- \\
      npx -y @modelcontextprotocol/server-filesystem ~/notes")]
pub struct AllowMcp {
    name: ServerName,
    /// Offer only these tools [default: all, also those that it gains later]
    #[arg(long = "tool", value_name = "TOOL", num_args = 1.., value_delimiter = ',')]
    tools: Vec<String>,
    /// Where it runs [default: your home folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<String>,
    /// A variable for it. The value never leaves this machine
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::variable)]
    env: Vec<(String, String)>,
    /// How long one call may take. A caller can only ask for less
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    timeout: Option<f64>,
    /// Replace the server if it is allowed
    #[arg(long)]
    replace: bool,
    /// A server on stdio, and its arguments. They never leave this machine
    #[arg(last = true, required = true, value_name = "COMMAND")]
    argv: Vec<String>,
}

#[derive(clap::Args)]
pub struct Limits {
    /// Have each use wait until you approve it here, by a notification or `hexis node confirm`
    #[arg(long)]
    pub confirm: bool,
    /// How often it may be used, such as 2/hour, 10/minute or 1/day
    #[arg(long, value_name = "N/PERIOD")]
    at_most: Option<Rate>,
}

#[derive(clap::Args)]
pub struct Enable {
    capability: Capability,
    /// Switch it off again after this time, such as 10m. screen.input needs one
    #[arg(long = "for", value_name = "TIME", value_parser = values::from_now)]
    until: Option<jiff::Timestamp>,
    #[command(flatten)]
    limits: Limits,
}

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    call: AliasCall,
}

#[derive(Serialize)]
struct Checked {
    argv: Vec<String>,
}

impl Limits {
    pub fn at_most(&self) -> Option<String> {
        self.at_most.map(|rate| rate.to_string())
    }
}

impl Allow {
    pub fn run(self, home: &Home) -> Result {
        let Self { alias, allow_args, replace, .. } = self;
        let spec = RuleSpec {
            argv: self.argv,
            slots: self.slots,
            allow_args,
            description: self.description,
            cwd: self.cwd,
            env: self.env.into_iter().collect(),
            timeout_seconds: self.timeout,
            defaults: self
                .defaults
                .into_iter()
                .map(|(slot, usual)| (slot, SlotValue::Text(usual)))
                .collect(),
            stdin: self.stdin,
            launch: self.launch,
            follow: self.follow,
            image: self.image,
            confirm: self.limits.confirm,
            at_most: self.limits.at_most(),
        };
        home.node.require()?;
        let rule = home.node.policy().allow(&alias, spec, replace)?;
        let more = if allow_args { " with any further arguments" } else { "" };
        say!(
            "Allowed {alias}: {}{more}{}",
            text::argv(&rule.spec().argv),
            describe_options(rule.options(), None)
        );
        rule.warning().inspect(|warning| tell!("warning: {}", text::escape(warning)));
        let RuleSpec { argv, slots, .. } = rule.spec();
        let braced = argv.iter().filter_map(|word| word.strip_prefix('{')?.strip_suffix('}'));
        for name in braced.filter(|it| !it.is_empty() && it.chars().all(char::is_alphanumeric)) {
            if slots.iter().all(|slot| slot.split('=').next() != Some(name)) {
                tell!(
                    "warning: {{{name}}} is passed as it stands. To fill it, add --slot {name}=…"
                );
            }
        }
        Ok(())
    }
}

impl AllowMcp {
    pub fn run(self, home: &Home) -> Result {
        let Self { name, tools, cwd, env, timeout, replace, argv } = self;
        let env = env.into_iter().collect();
        let spec = RuleSpec { argv, cwd, env, timeout_seconds: timeout, ..RuleSpec::default() };
        home.node.require()?;
        let rule = home.node.policy().allow_server(&name, spec, &tools, replace)?;
        let which = if tools.is_empty() { "every tool".to_owned() } else { text::argv(&tools) };
        say!("Allowed {which} of {name}: {}", text::argv(&rule.spec().argv));
        say!("It works once the gateway's operator has approved {}.", Capability::mcp(&name));
        Ok(())
    }
}

pub fn disallow_mcp(home: &Home, name: &ServerName) -> Result {
    home.node.require()?;
    home.node.policy().disallow_server(name)?;
    say!("Removed the MCP server {name}.");
    Ok(())
}

impl Check {
    pub fn run(self, home: &Home) -> Result {
        let (command, args) = self.call.split();
        let call = Call { capability: Capability::system_run(), command, args };
        let argv = live(home)?
            .check(&call)?
            .map_err(|reason| format!("this node would refuse: {reason}"))?;
        self.format.print(&Checked { argv }, |checked| {
            say!("{}", text::argv(&checked.argv));
            Ok(())
        })
    }
}

pub fn disallow(home: &Home, alias: &Alias) -> Result {
    home.node.require()?;
    home.node.policy().disallow(alias)?;
    say!("Removed {alias}.");
    Ok(())
}

impl Enable {
    pub fn run(self, home: &Home) -> Result {
        let Self { capability, until, limits } = self;
        home.node.require()?;
        home.node.policy().enable(
            &capability,
            &LimitSpec { confirm: limits.confirm, at_most: limits.at_most(), until },
        )?;
        let live = live(home)?;
        let options = live.offer()?.options.capabilities.remove(&capability).unwrap_or_default();
        let options = describe_options(&options, None);
        say!(
            "Enabled {capability}{options}. It works once the gateway's operator has approved it."
        );
        if capability.is_whole_account() {
            tell!(
                "warning: whoever can click and type here can do all that you can. A banner shows while \
                 it lasts. To end it sooner, run: hexis node disable {capability}"
            );
        }
        for (_, obstacle) in live.obstacles()?.iter().filter(|(name, _)| *name == capability) {
            tell!("warning: it is not offered yet: {obstacle}");
        }
        Ok(())
    }
}

/// Of each rule that allows more than it seems to, and of what is declared and not enabled.
pub fn warn_of_rules(home: &Home) -> Result {
    let policy = live(home)?.current()?;
    for (name, warning) in policy.rules().filter_map(|(name, rule)| Some((name, rule.warning()?))) {
        tell!("warning: in {name}, {}", text::escape(&warning));
    }
    let declared = policy
        .servers()
        .map(Capability::mcp)
        .chain(policy.shares().map(|(name, _)| Capability::share(name)));
    for idle in declared.filter(|it| !policy.listed().contains(it)) {
        tell!("warning: {idle} is not in the list of capabilities, so it is not offered.");
    }
    Ok(())
}

pub fn disable(home: &Home, capability: &Capability) -> Result {
    home.node.require()?;
    home.node.policy().disable(capability)?;
    say!("Disabled {capability}.");
    Ok(())
}

fn live(home: &Home) -> Result<LivePolicy> {
    Ok(LivePolicy::new(&home.node, &home.node.identity()?.key))
}
