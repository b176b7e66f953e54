//! Any rule and any arguments: a caller changes nothing but what a slot stands for.
//!
//! The input is three lines, which are the template, the slots and the arguments, with tabs
//! between the items.

#![no_main]
#![allow(clippy::unwrap_used)]

use std::path::{Component, Path, PathBuf};

use hexis_policy::{NodePolicy, Paths};
use hexis_protocol::{Call, Capability, capability};

/// Has no links.
struct PlainDisk;

impl Paths for PlainDisk {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let mut real = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                real.pop();
            } else {
                real.push(part);
            }
        }
        Some(real)
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let items = |line: &str| line.split_terminator('\t').map(str::to_owned).collect::<Vec<_>>();
    let lines: Vec<_> = input.splitn(3, '\n').map(items).collect();
    let Ok([mut template, slots, args]) = <[_; 3]>::try_from(lines) else { return };
    template.insert(0, "/bin/x".to_owned());
    let [argv, written] = [&template, &slots].map(|list| toml::Value::from(list.clone()));
    let source = format!("[aliases.it]\nargv = {argv}\nslots = {written}");
    let Ok(policy) = NodePolicy::parse(&source, &capability::names(), [0; 32]) else { return };
    let call = Call { capability: Capability::system_run(), command: "it".into(), args };
    if let Ok(permit) = policy.permit_alias(&call, &PlainDisk) {
        check(&policy, &template, &call.args, permit.argv());
    }
});

fn check(policy: &NodePolicy, template: &[String], args: &[String], argv: &[String]) {
    let slots = policy.aliases().remove(0).slots;
    assert_eq!((argv.len(), args.len()), (template.len(), slots.len()));
    assert!(!argv.concat().contains('\0'));
    let mut values = Vec::new();
    for (slot, arg) in slots.iter().zip(args) {
        let mut value = arg.clone();
        if slot.kind == "path" {
            let real = PlainDisk.resolve(&Path::new(&slot.spec).join(arg)).unwrap();
            assert!(real.starts_with(&slot.spec));
            value = real.into_os_string().into_string().unwrap();
        }
        values.push((format!("{{{}}}", slot.name), value, matches!(&*slot.kind, "int" | "choice")));
    }
    for (written, word) in template.iter().zip(argv) {
        let (mut rest, mut expected) = (written.as_str(), String::new());
        while let Some(next) = rest.chars().next() {
            let slot = values.iter().find(|(name, ..)| rest.starts_with(name));
            expected += &slot.map_or(next.to_string(), |(_, value, _)| value.clone());
            rest = &rest[slot.map_or(next.len_utf8(), |(name, ..)| name.len())..];
        }
        assert_eq!(*word, expected);
        let is_listed = values.iter().any(|(name, _, listed)| *listed && written.starts_with(name));
        assert!(
            !word.starts_with('-') || written.starts_with('-') || is_listed,
            "an option appeared"
        );
    }
}
