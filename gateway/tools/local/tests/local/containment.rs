//! Where the file tools cannot go.

use std::fs;
use std::process::Command;

use hexis_local::{Error, Workspace};
use serde_json::json;

use crate::home::{Home, SECRET};
use crate::{LIMIT, args, assert_has};

#[test]
fn no_path_or_link_leads_outside() {
    let home = Home::new();
    home.put("diary", SECRET);
    home.put("work-other/diary", SECRET);
    home.put("work/sub/file", "");
    home.link("work/relative", "../diary");
    home.link("work/absolute", home.at("diary"));
    home.link("work/sub/up", "../..");
    home.link("work/dangling", "../new");
    let absolute = ["diary", "work/../diary", "work-other/diary"].map(|path| home.at(path));
    let relative =
        ["../diary", "sub/../../diary", "relative", "absolute", "sub/up/diary", "dangling"];
    for path in absolute.iter().map(|path| path.to_str().unwrap()).chain(relative) {
        for result in home.every_tool(path) {
            assert!(matches!(result, Err(Error::Outside { .. })), "{path}: {result:?}");
        }
    }
    assert!(home.write("missing/../../new", "").is_err());
    assert_eq!(home.grep(json!({"pattern": SECRET})).unwrap(), "[No matches.]");
    assert_eq!(home.glob("**/diary").unwrap(), "[No matches.]");
    assert_eq!(home.get("diary"), SECRET);
    assert!(!home.at("new").exists() && !home.at("work/missing").exists());
}

#[test]
fn paths_and_links_that_stay_inside_work() {
    let home = Home::new();
    home.put("work/a/b/file", "here");
    home.link("work/relative", "a/b");
    home.link("work/a/absolute", home.at("work/a/b/file"));
    let absolute = home.at("work/a/b/file");
    for path in ["./a//b/file", "relative/../b/file", "a/absolute", absolute.to_str().unwrap()] {
        assert_eq!(home.read(path).unwrap(), "here", "{path}");
    }
    home.write("a/absolute", "through").unwrap();
    assert_eq!(home.get("work/a/b/file"), "through");
    assert!(home.at("work/a/absolute").is_symlink());
}

#[test]
fn a_workspace_behind_a_link_answers_to_both_spellings() {
    let home = Home::new();
    home.put("work/file", "here");
    home.link("alias", "work");
    let workspace = Workspace::open(&home.at("alias"), &[]).unwrap();
    for path in ["alias/file", "work/file"] {
        assert_eq!(
            workspace.read_file(args(json!({"path": home.at(path)})), LIMIT).unwrap(),
            "here"
        );
    }
}

#[test]
fn state_inside_the_workspace_is_out_of_reach_by_every_route() {
    let home = Home::with_workspace("");
    home.put("data/notes", "plain");
    home.link("to-folder", ".hexis");
    home.link("to-key", home.at(".hexis/key"));
    fs::hard_link(home.at(".hexis/key"), home.at("second-name")).unwrap();
    let routes = ".hexis .hexis/key .hexis/new data/../.hexis/key to-folder/key to-key second-name \
        data/hexis.db data/hexis.db-wal data/hexis.db-journal cache/hexis/model";
    for path in routes.split(' ') {
        for result in home.every_tool(path) {
            assert!(matches!(result, Err(Error::Hidden(_))), "{path}: {result:?}");
        }
    }
    assert_eq!(home.glob("**").unwrap(), "data/\ndata/notes\nto-folder\nto-key\n");
    assert_eq!(home.grep(json!({"pattern": "."})).unwrap(), "data/notes:1:plain\n");
    assert_eq!(home.get(".hexis/key"), SECRET);
}

#[test]
fn a_workspace_inside_the_state_is_refused_before_it_is_created() {
    let home = Home::new();
    home.link("alias", ".hexis");
    for root in [".hexis", ".hexis/work", "alias/work", "missing/../.hexis/work"] {
        let error = Workspace::open(&home.at(root), &[home.at(".hexis")]).unwrap_err();
        assert!(matches!(error, Error::WorkspaceInState(_)), "{root}: {error}");
        assert_has(error, "tools.workspace_path");
    }
    assert!(!home.at(".hexis/work").exists());
}

#[test]
fn pipes_and_link_loops_are_refused_without_waiting() {
    let home = Home::new();
    assert!(Command::new("mkfifo").arg(home.at("work/pipe")).status().unwrap().success());
    home.link("work/loop", "loop");
    for result in home.every_tool("pipe") {
        assert!(matches!(result, Err(Error::Special(_))), "{result:?}");
    }
    assert!(home.every_tool("loop").iter().all(Result::is_err));
    assert_eq!(home.grep(json!({"pattern": "."})).unwrap(), "[No matches.]");
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_is_swapped_for_a_link_meanwhile_leads_nowhere() {
    use rustix::fs::{CWD, RenameFlags, renameat_with};

    let home = Home::new();
    home.put("work/folder/key", "plain");
    home.link("work/link", "../.hexis");
    let (folder, link) = (home.at("work/folder"), home.at("work/link"));
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let (mut read, mut refused) = (0, 0);
            while read < 2000 || refused < 2000 {
                match home.read("folder/key") {
                    Ok(text) => {
                        assert_eq!(text, "plain");
                        read += 1;
                    }
                    Err(_) => refused += 1,
                }
            }
        });
        while !reader.is_finished() {
            renameat_with(CWD, &folder, CWD, &link, RenameFlags::EXCHANGE).unwrap();
        }
    });
}
