//! What a backend's profile must be. It is checked at each use, since the file can be edited.

use std::fs::File;
use std::path::Path;

use hexis_contract::BackendProfile;
use hexis_local::shell::remote::Host;
use hexis_text as text;
use sha2::{Digest, Sha256};

use crate::Setup;

/// Why it cannot be used, as far as the gateway can tell without connecting.
pub fn fault(profile: &BackendProfile, setup: &Setup) -> Option<String> {
    let BackendProfile { host, port, user, workspace, image, network, .. } = profile;
    let word = |what: &str, word: &str, marks: &str| {
        let is_word = word.starts_with(|it: char| it.is_ascii_alphanumeric() || "_:".contains(it))
            && word.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it));
        (!is_word).then(|| format!("{} is not {what}", text::quote(word)))
    };
    let is_folder = workspace.starts_with('/') && !workspace.contains(text::is_hidden);
    let rules = [
        (*port != 0, "the port must be from 1 to 65535"),
        (host.matches(':').count() != 1, "give the port apart from the host, with --port"),
        (is_folder, "the workspace must be an absolute path on that machine"),
        (image.is_none() || !workspace.contains(':'), "Docker takes no workspace with a colon"),
        (image.is_some() || !network, "only a container's network can be chosen"),
    ];
    word("a host's name or address", host, ".-_:")
        .or_else(|| word("a user's name", user, ".-_@"))
        .or_else(|| word("an image", image.as_ref()?, ".-_:/@"))
        .or_else(|| rules.iter().find(|(holds, _)| !holds).map(|(_, rule)| (*rule).to_owned()))
        .or_else(|| file_fault("identity", &profile.identity_file, setup))
        .or_else(|| file_fault("known-hosts", &profile.known_hosts_file, setup))
        .or_else(|| {
            let missing = "the gateway has no ssh. Install OpenSSH's client";
            which::which("ssh").is_err().then(|| missing.to_owned())
        })
}

fn file_fault(what: &str, name: &str, setup: &Setup) -> Option<String> {
    let (path, workspace) = (Path::new(name), setup.tools.workspace_path.0.canonicalize());
    let why = match path.canonicalize() {
        _ if !path.is_absolute() => "must be an absolute path".to_owned(),
        _ if name.contains(|it| text::is_hidden(it) || "\"\\$".contains(it)) => {
            "has a character in its path that ssh would not take as it is".to_owned()
        }
        Ok(real) if !real.is_file() => "is not a file".to_owned(),
        Ok(real) if workspace.is_ok_and(|it| real.starts_with(&it) || path.starts_with(it)) => {
            "is in the workspace, where the agent could read and change it".to_owned()
        }
        real => format!("cannot be read on the gateway: {}", real.and_then(File::open).err()?),
    };
    Some(format!("the {what} file {} {why}", text::quote(name)))
}

pub(super) fn host(profile: &BackendProfile) -> Host {
    Host {
        name: profile.host.clone(),
        port: profile.port,
        user: profile.user.clone(),
        identity: profile.identity_file.clone().into(),
        known_hosts: profile.known_hosts_file.clone().into(),
    }
}

pub(super) fn hash(profile: Option<&BackendProfile>) -> String {
    let digest = Sha256::digest(serde_json::json!(profile).to_string());
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
