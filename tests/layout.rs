//! Which crate may use which. `docs/architecture.md` has the reasons.

#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde_json::Value;

/// What both sides of a link may use.
const COMMON: &[&str] = &["protocol", "policy", "contract", "audit", "support/"];

/// For the crates in a folder, the folders whose crates they may use besides. The first match counts.
const MAY_USE: &[(&str, &[&str])] = &[
    ("cli", &["node/daemon", "node/voice/contract", "dashboard"]),
    ("node/daemon", &["node/voice/contract"]),
    ("node/voice", &["node/voice/"]),
    ("gateway/server", &["gateway/"]),
    ("gateway/api", &["gateway/operations", "gateway/plugins"]),
    (
        "gateway/operations",
        &[
            "gateway/accounts",
            "gateway/backup",
            "gateway/brain",
            "gateway/channels",
            "gateway/documents",
            "gateway/memory",
            "gateway/mesh",
            "gateway/mind",
            "gateway/plugins",
            "gateway/secrets",
            "gateway/store",
            "gateway/tools",
        ],
    ),
    (
        "gateway/brain",
        &[
            "gateway/accounts",
            "gateway/mind",
            "gateway/documents",
            "gateway/memory",
            "gateway/mesh",
            "gateway/plugins",
            "gateway/secrets",
            "gateway/store",
            "gateway/tools",
        ],
    ),
    ("gateway/accounts/", &[]),
    ("gateway/accounts", &["gateway/accounts/", "gateway/secrets"]),
    ("gateway/backup", &["gateway/brain", "gateway/store"]),
    ("gateway/channels", &["gateway/brain", "gateway/mesh", "gateway/store", "gateway/tools"]),
    ("gateway/documents/", &[]),
    (
        "gateway/documents",
        &["gateway/documents/", "gateway/memory", "gateway/store", "gateway/tools/"],
    ),
    ("gateway/mind/", &[]),
    ("gateway/mind", &["gateway/memory", "gateway/mind/", "gateway/store"]),
    ("gateway/tools/", &[]),
    (
        "gateway/tools",
        &[
            "gateway/accounts",
            "gateway/mind",
            "gateway/documents",
            "gateway/memory",
            "gateway/mesh",
            "gateway/plugins",
            "gateway/secrets",
            "gateway/store",
            "gateway/tools/",
        ],
    ),
    ("gateway/", &["gateway/store"]),
];

/// Each crate's folder, with the names of what it links.
fn crates() -> BTreeMap<String, (String, BTreeSet<String>)> {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).output();
    let metadata: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let root = text(&metadata["workspace_root"]);
    let describe = |package: &Value| {
        let manifest = text(&package["manifest_path"]);
        let folder = manifest[root.len()..].trim_end_matches("Cargo.toml").trim_matches('/');
        let linked =
            package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"].is_null());
        (text(&package["name"]), (folder.to_owned(), linked.map(|it| text(&it["name"])).collect()))
    };
    metadata["packages"].as_array().unwrap().iter().map(describe).collect()
}

/// All that `name` links, directly or through other crates of the workspace.
fn linked_by(name: &str) -> BTreeSet<String> {
    let (crates, mut found, mut next) = (crates(), BTreeSet::new(), vec![name.to_owned()]);
    while let Some(name) = next.pop() {
        let linked = crates.get(&name).into_iter().flat_map(|(_, linked)| linked);
        next.extend(linked.filter(|name| found.insert((*name).clone())).cloned());
    }
    found
}

#[test]
fn each_crate_uses_only_what_its_place_allows() {
    let crates = crates();
    let products =
        crates.values().filter(|(folder, _)| !folder.is_empty() && !folder.starts_with("dev/"));
    let mut breaches = Vec::new();
    for (folder, linked) in products {
        let own =
            MAY_USE.iter().find(|(start, _)| folder.starts_with(start)).map_or(&[][..], |it| it.1);
        for (used, _) in linked.iter().filter_map(|name| crates.get(name)) {
            if !COMMON.iter().chain(own).any(|start| used.starts_with(start)) {
                breaches.push(format!("{folder} uses {used}"));
            }
        }
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn hexis_links_no_database_and_no_library_for_models_displays_or_sound() {
    let linked = linked_by("hexis-cli");
    assert!(linked.contains("quinn"));
    for heavy in ["sqlx", "rten", "image", "whisper-rs", "cpal", "x11rb", "xcap", "landlock"] {
        assert!(!linked.contains(heavy), "{heavy}");
    }
}

#[test]
fn only_the_store_speaks_sql() {
    let crates = crates();
    let speakers = crates
        .values()
        .filter(|(folder, linked)| linked.contains("sqlx") && !folder.starts_with("dev/"));
    assert_eq!(speakers.map(|(folder, _)| folder).collect::<Vec<_>>(), ["gateway/store"]);
}

#[test]
fn policy_has_no_means_of_input_or_output_of_its_own() {
    let (_, linked) = &crates()["hexis-policy"];
    assert!(
        linked.is_disjoint(&["tokio", "quinn", "rustix", "hexis-files"].map(String::from).into())
    );
}

#[test]
fn the_manual_s_examples_and_folders_are_the_real_ones() {
    let (root, page) =
        (std::path::Path::new(env!("CARGO_MANIFEST_DIR")), include_str!("../docs/architecture.md"));
    let examples: Vec<_> = page.split("```rust\n// ").skip(1).collect();
    assert_eq!(examples.len(), 4);
    for example in examples {
        let (file, code) = example.split("```").next().unwrap().split_once('\n').unwrap();
        assert!(
            std::fs::read_to_string(root.join(file)).unwrap().contains(code),
            "{file} has changed"
        );
    }
    let places = page.lines().filter_map(|row| row.strip_prefix("| `")?.split(" | ").next());
    for folder in places.flat_map(|cell| cell.split('`')).filter(|word| word.ends_with('/')) {
        assert!(root.join(folder).is_dir(), "{folder}");
    }
}
