//! A node with one alias, `it`, for the tests to call.

use hexis_policy::{NodePolicy, Permit, PolicyError, Refusal};
use hexis_protocol::{Call, Capability, capability};
use proptest::prelude::*;

use crate::disk::Disk;

pub const SALT: [u8; 32] = [7; 32];

pub fn parse(source: &str) -> Result<NodePolicy, PolicyError> {
    NodePolicy::parse(source, &capability::names(), SALT)
}

pub fn strings(words: &[impl AsRef<str>]) -> Vec<String> {
    words.iter().map(|word| word.as_ref().to_owned()).collect()
}

pub fn call(alias: &str, args: &[impl AsRef<str>]) -> Call {
    Call { capability: Capability::system_run(), command: alias.into(), args: strings(args) }
}

/// What a caller might pass, rich in characters that mean something to a shell or a template.
pub fn any_value() -> impl Strategy<Value = String> {
    prop_oneof!["[^\\x00]{0,8}", r"(-|\{a\}|\{b\}|\{|\}|a|1| |\n|;|\*|\$|\\){0,5}"]
}

pub struct Desk {
    pub policy: NodePolicy,
    pub disk: Disk,
}

impl Desk {
    /// `rule` is the alias's table in TOML.
    pub fn new(rule: &str) -> Self {
        Self { policy: parse(&format!("[aliases.it]\n{rule}")).unwrap(), disk: Disk::default() }
    }

    /// Runs `/bin/x` with `template` as its arguments.
    pub fn with_slots(template: &[impl AsRef<str>], slots: &[&str]) -> Self {
        let argv = [vec!["/bin/x".to_owned()], strings(template)].concat();
        Self::new(&format!("argv = {argv:?}\nslots = {slots:?}"))
    }

    /// Runs `/bin/x` with the value of one slot, written `KIND:SPEC`.
    pub fn with_slot(slot: &str) -> Self {
        Self::with_slots(&["{a}"], &[&format!("a={slot}")])
    }

    pub fn permit(&self, args: &[impl AsRef<str>]) -> Result<Permit, Refusal> {
        self.policy.permit_alias(&call("it", args), &self.disk)
    }

    /// The arguments that the program would get.
    pub fn run(&self, args: &[impl AsRef<str>]) -> Result<Vec<String>, Refusal> {
        Ok(self.permit(args)?.argv()[1..].to_vec())
    }

    #[track_caller]
    pub fn assert_takes(&self, good: &[&str], bad: &[&str]) {
        for value in good {
            assert_eq!(self.run(&[value]), Ok(strings(&[value])));
        }
        for value in bad {
            let ran = self.run(&[value]);
            assert!(matches!(ran, Err(Refusal::Argument { .. })), "{value:?} gave {ran:?}");
        }
    }
}

pub const NO_ARGS: &[&str] = &[];
