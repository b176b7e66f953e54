//! What may be shared, and that nothing leaves a share.

use std::os::unix::fs::symlink;

use hexis_testkit::world::{Api, Node, mesh};
use serde_json::json;

#[test]
fn a_share_is_a_capability_to_approve_and_is_read_only_unless_it_says_so() {
    let (gateway, node) = mesh();
    node.write("photos/a.jpg", "A");
    gateway.write("new", "N");
    gateway.run("ls desk:photos").exited(1).saying("hexis node share photos FOLDER");
    node.ok("node share photos photos");
    gateway.await_code(1);
    gateway.run("cp desk:photos/a.jpg .").exited(1).saying("waits for approval");
    assert_eq!(
        gateway.json("ls desk:"),
        json!([{"name": "photos", "write": false, "approved": false}])
    );
    node.get_approved(&gateway, "share.photos");
    gateway.ok("cp desk:photos/a.jpg .");
    assert_eq!(gateway.read("a.jpg"), "A");
    gateway.run("cp new desk:photos/").exited(1).saying("read-only");

    node.ok("node unshare photos");
    gateway.run("ls desk:photos").exited(1).saying("there is no share photos");
    assert_eq!(node.shell("ls -A photos"), "a.jpg\n");
}

#[test]
fn a_list_shows_any_name_as_text() {
    let (gateway, node) = mesh();
    ["s/b\n\u{1b}[2J", "s/a 書/inner"].into_iter().for_each(|name| node.write(name, "123"));
    node.share(&gateway, "s", "");
    let items = gateway.json("ls desk:s");
    let shown =
        [0, 1].map(|index| ["name", "kind", "bytes"].map(|field| items[index][field].clone()));
    assert_eq!(json!(shown), json!([["a 書", "folder", null], ["b\n\u{1b}[2J", "file", 3]]));
    assert!(gateway.ok("ls desk:s/").contains(r"b\n\u{1b}[2J"));
    assert_eq!(gateway.json("ls 'desk:s/a 書/inner'")[0]["name"], "inner");
    gateway.run("ls desk:s/missing").exited(1).saying("No such file");
}

#[test]
fn hexis_s_state_is_never_shared_and_nothing_that_runs_is_writable() {
    let node = Node::init("desk");
    node.shell(
        "mkdir -p bin scripts dotfiles other .ssh .config plain && cp /bin/true bin/tool && \
         echo true > scripts/job.sh && echo > dotfiles/bashrc && ln -s dotfiles/bashrc .bashrc && \
         echo > other/.zshrc && ln -s .hexis state && mkdir links && ln -s /bin/true links/true",
    );
    node.ok("node allow tool -- ./bin/tool");
    node.ok("node allow linked -- ./links/true");
    node.ok("node allow job -- sh scripts/job.sh");
    for folder in [".", "/", ".hexis", ".hexis/node/", "state", "/proc"] {
        node.run(&format!("node share it {folder}")).exited(1).saying("Hexis keeps its own state");
    }
    for folder in
        ["bin", "links", "scripts", "dotfiles", "other", ".ssh", ".config", "/usr/bin", "/etc"]
    {
        node.run(&format!("node share it {folder} --write"))
            .exited(1)
            .saying("whoever writes there");
        node.ok(&format!("node share it {folder}"));
        node.ok("node unshare it");
    }
    node.ok("node share plain plain --write");
    node.shell("cp /bin/true plain/tool; echo > plain/notes");
    node.run("node allow late -- ./plain/tool").exited(1).saying("which late runs");
    node.ok("node allow notes -- cat plain/notes");
    for rule in [
        "-- sh -c 'sh plain/notes; echo done'",
        r#"-- sh -c 'sh "$HOME/plain/notes"'"#,
        "-- sh -c 'cd ~/plain && sh notes'",
        "-- sh plain/later",
        "--cwd plain -- sh later",
        "--slot f=path:plain -- sh -e {f}",
    ] {
        node.run(&format!("node allow late {rule}")).exited(1).saying("which late runs");
    }
    node.ok("node allow dump -- sh -c 'du -s ~/plain >>~/plain/notes'");
}

#[test]
fn another_accounts_state_is_left_out() {
    let (gateway, node) = mesh();
    node.write("homes/ada/.hexis/node/node.key", "secret");
    node.write("homes/ada/notes", "plain");
    node.share(&gateway, "homes", "--write");
    node.run("node share it homes/ada/.hexis/node").exited(1).saying("Hexis keeps its own state");
    gateway.run("cp desk:homes/ada/.hexis/node/node.key .").exited(1).saying("Hexis's own state");
    gateway.run("cp -r desk:homes/ada .").exited(0).saying("left out");
    gateway.run("cp ada/notes desk:homes/.hexis/").exited(1).saying("Hexis's own state");
    assert_eq!(
        (gateway.shell("ls -A ada"), node.shell("ls -A homes")),
        ("notes\n".into(), "ada\n".into())
    );
}

#[test]
fn a_share_that_was_made_unsafe_by_hand_or_since_is_not_served() {
    let (gateway, node) = mesh();
    node.share(&gateway, "s", "--write");
    node.write("s/rc", "");
    symlink("s/rc", node.path(".profile")).unwrap();
    gateway.run("ls desk:s").exited(1).saying("not safe to serve");
    assert!(
        node.ok("node status").contains(".profile")
            && node.run("doctor").text().contains("node unshare s")
    );

    node.shell("rm -r .profile s && ln -s .hexis s");
    gateway.run("ls desk:s").exited(1).saying("goes through a link");
    node.shell("rm s && sed -i 's|/s\"|\"|; /^write/d' .hexis/node/policy.toml");
    gateway.run("cp desk:s/.hexis/node/node.key .").exited(1).saying("not safe to serve");
}

#[test]
fn no_path_and_no_link_leads_out_of_a_share() {
    let (gateway, node) = mesh();
    node.share(&gateway, "s", "--write");
    node.shell("mkdir out && echo secret > out/key && echo in > s/in && ln -s ../out s/dir && ln -s ../out/key s/file && mkfifo s/pipe");
    gateway.write("new", "new");
    for line in [
        "cp desk:s/dir/key .",
        "cp desk:s/file .",
        "ls desk:s/dir",
        "cp new desk:s/dir/",
        "cp --overwrite new desk:s/file",
    ] {
        gateway.run(line).exited(1).saying("it is a link");
    }
    gateway.run("cp desk:s/../out/key .").exited(1).saying("cannot leave its share");
    gateway.run("cp desk:s/pipe .").exited(1).saying("neither a file nor a folder");
    node.shell("ln .hexis/node/node.key s/twin");
    gateway.run("cp desk:s/twin .").exited(1).saying("Hexis's own state");
    gateway.run("cp -r desk:s all").exited(0).saying("left out \"s/dir\"");
    assert_eq!(gateway.shell("ls -A all"), "in\n");
    assert!(Api::of(&gateway).try_call("/nodes/desk/file?path=s/%2E%2E/out/key", None).is_err());
    assert_eq!(node.shell("ls -A out; cat out/key"), "key\nsecret\n");
}

#[test]
fn a_folder_that_is_swapped_for_a_link_again_and_again_lets_nothing_through() {
    let (gateway, node) = mesh();
    node.share(&gateway, "s", "--write");
    node.shell("mkdir out s/real && for n in $(seq 50); do echo secret > out/$n; echo plain > s/real/$n; done; ln -s ../out s/link");
    gateway.shell("mkdir up && for n in $(seq 50); do echo new > up/new$n; done");
    let swapping = std::sync::atomic::AtomicBool::new(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let (real, link) = (node.path("s/real"), node.path("s/link"));
            while swapping.load(std::sync::atomic::Ordering::SeqCst) {
                let (here, flags) = (rustix::fs::CWD, rustix::fs::RenameFlags::EXCHANGE);
                rustix::fs::renameat_with(here, &real, here, &link, flags).unwrap();
                std::thread::sleep(std::time::Duration::from_micros(100));
            }
        });
        for round in 0..15 {
            gateway.run(&format!("cp -r desk:s got{round}"));
            gateway.spawn_script("hexis cp up/* desk:s/real/").wait();
        }
        swapping.store(false, std::sync::atomic::Ordering::SeqCst);
    });
    assert_eq!(gateway.shell("cat got*/*/[0-9]* | sort -u"), "plain\n");
    assert_eq!(node.shell("ls -A out | wc -l").trim(), "50");
}
