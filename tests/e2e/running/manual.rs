//! The manual, held against the program.

use std::fs;
use std::path::{Path, PathBuf};

use hexis_testkit::world::{Machine, Node, Process};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let all = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    all.chain([root().join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

#[test]
fn the_quick_start_works_as_written() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let section = readme.split("\n## ").find(|section| section.starts_with("Quick start")).unwrap();
    let blocks = section.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let machine = Machine::with_own_network();
    let folder = Path::new(&Machine::hexis()).parent().unwrap().display().to_string();
    let (mut home, mut url, mut daemons, mut outputs) = (".hexis", String::new(), Vec::new(), 0);
    for line in blocks.flat_map(str::lines).filter(|line| !line.is_empty()) {
        if let Some(place) = line.strip_prefix("# On the ") {
            home = if place == "desktop" { "desktop" } else { ".hexis" };
            continue;
        }
        let typed =
            line.split(" #").next().unwrap().replace("HOST", "localhost").replace("URL", &url);
        let mut shell = machine.program("sh");
        shell.args(["-c", &format!("PATH={folder}:$PATH; exec {typed}")]).env("HEXIS_HOME", home);
        let process = Process::spawn(shell);
        if typed.starts_with("hexis node run") {
            process.await_text("Online");
            daemons.push(process);
            hexis_testkit::wait_until("both nodes", || {
                (machine.json("status")["nodes_online"] == 2).then_some(())
            });
            continue;
        }
        let said = process.wait().exited(0).text();
        outputs += usize::from(said.contains("Filesystem"));
        if said.starts_with("hexis://") {
            url = said.trim().to_owned();
        }
    }
    assert_eq!((daemons.len(), outputs), (1, 2));
}

#[test]
fn the_command_reference_is_the_program_s() {
    let kept = fs::read_to_string(root().join("docs/commands.md")).unwrap();
    assert!(Machine::fresh().ok("man --markdown") == kept.trim_end(), "run: make docs");
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            let is_it = |line: &str| {
                let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#')
                    && title.replace(|it: char| !it.is_alphanumeric() && it != '-', "") == anchor
            };
            assert!(
                anchor.is_empty() || fs::read_to_string(target).unwrap().lines().any(is_it),
                "{page:?}: {link}"
            );
        }
    }
}

#[test]
fn the_shells_and_man_take_what_is_written_for_them() {
    let machine = Machine::fresh();
    machine.write("hexis.bash", machine.ok("completions bash"));
    let complete = "source hexis.bash; COMP_WORDS=(hexis node inv); COMP_CWORD=2; _hexis hexis inv node; echo ${COMPREPLY[*]}";
    machine.write("complete", complete);
    assert_eq!(machine.shell("bash complete | tr ' ' '\\n' | sort"), "invite\ninvoke\n");
    machine.write("_hexis", machine.ok("completions zsh"));
    machine.shell("zsh -n _hexis");
    machine.ok("man --output man/man1");
    assert!(machine.shell("man -M man hexis node-allow | col -b").contains("--allow-args"));
}

#[test]
fn each_rule_in_the_help_and_the_manual_is_allowed_as_written() {
    let node = Node::init("desk");
    let mut text = node.ok("node allow --help");
    text.extend(pages().map(|(_, page)| page));
    let text = text.replace("\\\n", " ");
    let lines = text.lines().map(str::trim).filter(|line| line.starts_with("hexis node allow "));
    let lines: Vec<_> = lines.filter_map(|line| Some((line, line.split_once(" -- ")?.1))).collect();
    assert!(lines.len() > 5);
    node.shell("mkdir bin site notes");
    for (line, argv) in lines {
        let program = argv.split(' ').next().unwrap();
        let line = line.replacen("allow", "allow --replace", 1);
        let script = format!("ln -sf /bin/true bin/{program}; PATH=$PATH:$PWD/bin; {line}");
        node.spawn_script(&script).wait().exited(0);
    }
}
