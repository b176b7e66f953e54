//! One alias: the argv that it stands for, and what a caller may add.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use hexis_protocol::limits::{MAX_FRAME, MAX_TIMEOUT};
use hexis_protocol::message::AliasOffer;
use hexis_protocol::{Alias, RuleOptions, capability};
use hexis_text as text;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::limits::Limits;
use crate::slot::OPTION_STARTS;
use crate::{Paths, Permit, Refusal, RuleError, Slot, windows, wrappers};

/// A rule may use one value many times, and the argv must still fit in the frame that shows it.
const MAX_ARGV_BYTES: usize = MAX_FRAME / 2;

/// A rule as it is written in the policy file.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleSpec {
    pub argv: Vec<String>,
    #[serde(default)]
    pub slots: Vec<String>,
    #[serde(default)]
    pub allow_args: bool,
    pub description: Option<String>,
    pub cwd: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    pub timeout_seconds: Option<f64>,
    #[serde(default)]
    pub defaults: BTreeMap<String, SlotValue>,
    #[serde(default)]
    pub stdin: bool,
    #[serde(default)]
    pub launch: bool,
    #[serde(default)]
    pub follow: bool,
    pub image: Option<String>,
    #[serde(default)]
    pub confirm: bool,
    pub at_most: Option<String>,
}

/// A number's default is written with or without quotes.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a default is a text or a whole number")]
pub enum SlotValue {
    Text(String),
    Number(i64),
}

impl std::fmt::Display for SlotValue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => text.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
        }
    }
}

/// A rule that is known to make sense.
#[derive(Debug, Clone)]
pub struct Rule {
    spec: RuleSpec,
    slots: Vec<Slot>,
    template: Vec<Vec<Piece>>,
    timeout: Option<Duration>,
    limits: Limits,
    options: RuleOptions,
}

#[derive(Debug, Clone, PartialEq)]
enum Piece {
    Text(String),
    /// An index into the slots.
    Slot(usize),
}

impl Piece {
    fn text<'a>(&'a self, values: &'a [String]) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Slot(index) => &values[*index],
        }
    }
}

impl Rule {
    pub fn new(spec: RuleSpec) -> Result<Self, RuleError> {
        let program = spec.argv.first().ok_or(RuleError::NoProgram)?;
        let slots = spec.slots.iter().map(|slot| slot.parse()).collect::<Result<Vec<Slot>, _>>()?;
        let template: Vec<_> = spec.argv.iter().map(|word| pieces(word, &slots)).collect();
        if spec.allow_args && !slots.is_empty() {
            return Err(RuleError::SlotsAndFreeArgs);
        }
        for (index, slot) in slots.iter().enumerate() {
            if slots[..index].iter().any(|earlier| earlier.name() == slot.name()) {
                return Err(RuleError::DuplicateSlot(slot.name().to_owned()));
            }
            match template.iter().position(|word| word.contains(&Piece::Slot(index))) {
                None => return Err(RuleError::UnusedSlot(slot.name().to_owned())),
                Some(0) => return Err(RuleError::SlotInProgram),
                Some(_) => {}
            }
            absolute("a slot's folder", slot.folder())?;
        }
        absolute("the program", Some(Path::new(program)))?;
        if cfg!(windows)
            && (spec.allow_args || !slots.is_empty())
            && !windows::is_executable(program)
        {
            return Err(RuleError::ArgumentsForShell);
        }
        absolute("the working folder", spec.cwd.as_deref().map(Path::new))?;
        if let Some(name) =
            spec.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0']))
        {
            return Err(RuleError::EnvName(text::quote(name)));
        }
        if spec
            .argv
            .iter()
            .chain(&spec.cwd)
            .chain(spec.env.values())
            .any(|word| word.contains('\0'))
        {
            return Err(RuleError::Nul);
        }
        let timeout = spec.timeout_seconds.map(|seconds| {
            let timeout = Duration::try_from_secs_f64(seconds).ok();
            timeout.filter(|time| !time.is_zero() && *time <= MAX_TIMEOUT).ok_or(RuleError::Timeout)
        });
        let limits = Limits::new(spec.confirm, spec.at_most.as_deref())?;
        let options = options(&spec, &slots, limits)?;
        Ok(Self { timeout: timeout.transpose()?, spec, slots, template, limits, options })
    }

    pub fn options(&self) -> &RuleOptions {
        &self.options
    }

    /// Whether its program runs what it is given, such as a script among its arguments.
    pub fn is_wrapper(&self) -> bool {
        wrappers::find(&self.spec.argv).is_some()
    }

    /// The folders that its path slots lead into.
    pub fn slot_folders(&self) -> impl Iterator<Item = &Path> {
        self.slots.iter().filter_map(Slot::folder)
    }

    pub fn spec(&self) -> &RuleSpec {
        &self.spec
    }

    /// A warning, if the rule lets a caller run more than it seems to.
    pub fn warning(&self) -> Option<String> {
        let wrapper = wrappers::find(&self.spec.argv)?;
        if self.spec.allow_args {
            return Some(format!(
                "{wrapper} runs what it is given, so free arguments can allow everything that this \
                 account can do. Prefer a fixed command, or --slot."
            ));
        }
        let has_script = self.spec.argv[1..].iter().any(|word| !word.starts_with(OPTION_STARTS));
        let is_script = cfg!(windows) && !windows::is_executable(wrapper);
        if self.spec.stdin && !has_script && !is_script {
            return Some(format!(
                "{wrapper} runs what it is given, so its input can do everything that this account \
                 can do. Name a script for it to run."
            ));
        }
        let slot = self.slots.iter().find(|slot| slot.is_free_text())?;
        Some(format!(
            "{wrapper} runs what it is given. If it reads {{{}}} as code, and not as data, this \
             rule allows everything that this account can do.",
            slot.name()
        ))
    }

    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.timeout
    }

    pub(crate) fn permit(
        &self,
        alias: &Alias,
        args: &[String],
        paths: &impl Paths,
        salt: &[u8; 32],
    ) -> Result<Permit, Refusal> {
        Ok(Permit {
            cwd: self.spec.cwd.clone(),
            env: self.spec.env.clone(),
            longest: self.timeout,
            rule_hash: self.hash(salt),
            options: RuleOptions { defaults: BTreeMap::new(), ..self.options.clone() },
            quota: self.limits.rate.map(|rate| (format!("the alias {alias}"), rate)),
            ..Permit::running(self.expand(alias, args, paths)?)
        })
    }

    /// The exact argv for a caller's arguments.
    fn expand(
        &self,
        alias: &Alias,
        args: &[String],
        paths: &impl Paths,
    ) -> Result<Vec<String>, Refusal> {
        if self.spec.allow_args {
            return Ok([&self.spec.argv, args].concat());
        }
        let usual = |slot: &Slot| self.options.defaults.get(slot.name()).cloned();
        let (got, left_out) = (args.len(), self.slots.iter().skip(args.len()));
        let args: Vec<_> = args.iter().cloned().chain(left_out.map_while(usual)).collect();
        if args.len() != self.slots.len() {
            let (most, all) = (self.slots.len(), text::join(&self.slots));
            let takes = match (most - self.options.defaults.len(), most) {
                (_, 0) => "no arguments".to_owned(),
                (1, 1) => format!("1 argument ({all})"),
                (least, _) if least == most => format!("{most} arguments ({all})"),
                (least, _) => format!("{least} to {most} arguments ({all})"),
            };
            return Err(Refusal::ArgumentCount { alias: alias.clone(), takes, got });
        }
        let refuse = |index: usize, takes: String| Refusal::Argument {
            slot: self.slots[index].name().to_owned(),
            value: text::quote(&args[index].chars().take(200).collect::<String>()),
            takes,
        };
        let fill = |(index, slot): (usize, &Slot)| {
            slot.fill(&args[index], paths).map_err(|takes| refuse(index, takes))
        };
        let values = self.slots.iter().enumerate().map(fill).collect::<Result<Vec<_>, _>>()?;
        let bytes: usize = self.template.iter().flatten().map(|p| p.text(&values).len()).sum();
        if bytes > MAX_ARGV_BYTES {
            let limit = MAX_ARGV_BYTES / 1024;
            return Err(Refusal::OverLimit(format!(
                "with its slots filled, a command takes at most {limit} KiB, and this one is \
                 {bytes} bytes"
            )));
        }
        let assemble = |word: &Vec<Piece>| {
            let assembled: String = word.iter().map(|piece| piece.text(&values)).collect();
            match word.first() {
                Some(Piece::Slot(index))
                    if values[*index].is_empty() && assembled.starts_with(OPTION_STARTS) =>
                {
                    let sign = if assembled.starts_with('-') { "a dash" } else { "a slash" };
                    Err(refuse(*index, format!("cannot be empty, since {sign} follows it")))
                }
                _ => Ok(assembled),
            }
        };
        self.template.iter().map(assemble).collect()
    }

    /// Covers all that affects a run. `salt` is the node's secret, without which a gateway could
    /// guess environment values by trying them.
    pub(crate) fn hash(&self, salt: &[u8; 32]) -> String {
        let RuleSpec { argv, slots, allow_args, cwd, env, .. } = &self.spec;
        let fields: [Vec<String>; 6] = [
            argv.clone(),
            slots.clone(),
            vec![allow_args.to_string()],
            cwd.iter().cloned().collect(),
            env.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            self.timeout.iter().map(|time| time.as_millis().to_string()).collect(),
        ];
        let mut hash = Sha256::new_with_prefix(salt);
        // Absent for a rule with none, whose hash the grants from before there were options hold.
        let options =
            serde_json::to_string(&self.options).ok().filter(|_| !self.options.is_empty());
        for field in fields.into_iter().chain(options.map(|json| vec![json])) {
            hash.update((field.len() as u64).to_be_bytes());
            for word in field {
                hash.update((word.len() as u64).to_be_bytes());
                hash.update(word);
            }
        }
        hex::encode(hash.finalize())
    }

    pub(crate) fn offer(&self, name: &Alias, salt: &[u8; 32]) -> AliasOffer {
        AliasOffer {
            name: name.clone(),
            description: self.spec.description.clone(),
            argv: self.spec.argv.clone(),
            slots: self.slots.iter().map(Slot::offer).collect(),
            allow_args: self.spec.allow_args,
            timeout_ms: self.timeout.map(|time| time.as_millis() as u64),
            rule_hash: self.hash(salt),
        }
    }
}

/// The rule's options, if they go together.
fn options(spec: &RuleSpec, slots: &[Slot], limits: Limits) -> Result<RuleOptions, RuleError> {
    let RuleSpec { stdin, launch, follow, .. } = *spec;
    let image = spec.image.as_ref().map(|kind| kind.to_ascii_lowercase().replace("jpg", "jpeg"));
    if let Some(odd) = image.as_ref().filter(|kind| capability::image(kind).is_none()) {
        return Err(RuleError::Image(text::quote(odd)));
    }
    let conflicts = [
        (launch && stdin, "launch", "stdin"),
        (launch && follow, "launch", "follow"),
        (launch && image.is_some(), "launch", "image"),
        (follow && image.is_some(), "follow", "image"),
    ];
    if let Some((_, one, other)) = conflicts.into_iter().find(|(has_both, ..)| *has_both) {
        return Err(RuleError::Conflict(one, other));
    }
    let defaults: BTreeMap<_, _> =
        spec.defaults.iter().map(|(slot, value)| (slot.clone(), value.to_string())).collect();
    for (name, value) in &defaults {
        let wrong = |why: String| RuleError::Default { slot: text::quote(name), why };
        let place = slots.iter().position(|slot| slot.name() == name);
        let place = place.ok_or_else(|| wrong("there is no such slot".to_owned()))?;
        slots[place].check_default(value).map_err(|takes| wrong(format!("the slot {takes}")))?;
        if value.contains('\0') {
            return Err(RuleError::Nul);
        } else if let Some(next) =
            slots[place..].iter().find(|it| !defaults.contains_key(it.name()))
        {
            let why = format!(
                "{} follows it and has none. Declare slots with defaults last",
                next.name()
            );
            return Err(wrong(why));
        }
    }
    Ok(RuleOptions { stdin, launch, follow, image, defaults, ..limits.options() })
}

/// Splits a word at each declared slot's `{name}`. Other braces are text.
fn pieces(word: &str, slots: &[Slot]) -> Vec<Piece> {
    let mut parts = word.split('{');
    let mut pieces = vec![Piece::Text(parts.next().unwrap_or_default().to_owned())];
    for part in parts {
        let placeholder = part.split_once('}').and_then(|(name, rest)| {
            Some((slots.iter().position(|slot| slot.name() == name)?, rest))
        });
        match placeholder {
            Some((index, rest)) => {
                pieces.extend([Piece::Slot(index), Piece::Text(rest.to_owned())])
            }
            None => pieces.push(Piece::Text(format!("{{{part}"))),
        }
    }
    pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
    pieces
}

pub(crate) fn absolute(what: &'static str, path: Option<&Path>) -> Result<(), RuleError> {
    match path.filter(|path| !path.is_absolute()) {
        Some(path) => Err(RuleError::Relative { what, path: text::quote(&path.to_string_lossy()) }),
        None => Ok(()),
    }
}
