//! `hexis cp`.

use hexis_testkit::wait_until;
use hexis_testkit::world::{
    Api, Gateway, Machine, Node, Process, Relay, Weather, mesh, relayed_mesh,
};
use rustix::process::Signal;
use serde_json::json;

/// Every name in a folder, with each file's hash.
fn contents(machine: &Machine, folder: &str) -> String {
    machine.shell(&format!("cd '{folder}' && find . -print0 | sort -z | od -c | b3sum && find . -type f -print0 | sort -z | xargs -0r cat | b3sum"))
}

fn parts(machine: &Machine) -> String {
    machine.shell("find . -name '.hexis-part*' -size +1024k")
}

/// A copy of `big` that has got some way, over a link that is too slow for it to end soon.
fn begin_slowly(relay: &Relay, gateway: &Gateway, receiver: &Machine, line: &str) -> Process {
    relay.set_weather(
        Weather { delay: std::time::Duration::from_millis(100), ..Weather::default() },
        0,
    );
    let copy = gateway.spawn(line);
    wait_until("a part of the file", || (!parts(receiver).is_empty()).then_some(()));
    copy
}

fn clear(relay: &Relay) {
    relay.set_weather(Weather::default(), 0);
}

#[test]
fn a_tree_with_any_names_goes_up_across_and_down_unchanged() {
    let (gateway, desk) = mesh();
    let mut nas = Node::init("nas");
    nas.join(&gateway);
    desk.share(&gateway, "photos", "--write");
    nas.share(&gateway, "archive", "--write");
    gateway.shell(
        "mkdir -p 2026/empty '2026/a b/書斎' 2026/many && cd 2026 && : > none && echo x > '-r' && \
         echo y > 'line\nbreak' && echo z > \"$(printf 'not\\377utf8')\" && echo w > 'a b/書斎/שלום:1' && \
         echo long > $(printf 'n%.0s' $(seq 255)) && head -c 9000000 /dev/urandom > big && \
         for n in $(seq 1200); do echo $n > many/$n; done && touch -d 2001-02-03 big",
    );
    assert!(gateway.ok("cp -r 2026 desk:photos").starts_with("Copied 1207 files"));
    gateway.ok("cp -r desk:photos/2026 nas:archive/");
    gateway.ok("cp -r nas:archive/2026 back");
    for (machine, folder) in [(&*desk, "photos/2026"), (&*nas, "archive/2026"), (&*gateway, "back")]
    {
        assert_eq!(contents(machine, folder), contents(&gateway, "2026"), "{folder}");
    }
    assert_eq!(gateway.shell("date -r back/big +%F"), "2001-02-03\n");
    assert_eq!(gateway.json("cp -r 2026 desk:photos")["already_there"], 1207);
    gateway.run("cp 2026 desk:photos").exited(1).saying("Add -r");
    gateway.run("cp desk:photos/2026 .").exited(1).saying("Add -r");
    gateway
        .run("cp desk:photos/none nas:archive/")
        .exited(1)
        .saying("on desk, \"none\": No such file");
}

#[test]
fn a_destination_is_read_as_cp_reads_it() {
    let (gateway, node) = mesh();
    node.share(&gateway, "s", "--write");
    ["a", "b", "d/c"].into_iter().for_each(|name| gateway.write(name, name));
    for line in [
        "a desk:s",
        "a desk:s/renamed",
        "a desk:s/new/deep/",
        "a b desk:s/both",
        "-r d desk:s/copy",
        "-r d desk:s/copy",
    ] {
        gateway.ok(&format!("cp {line}"));
    }
    let all = "./a\n./both/a\n./both/b\n./copy/c\n./copy/d/c\n./new/deep/a\n./renamed\n";
    assert_eq!(node.shell("cd s && find . -type f | LC_ALL=C sort"), all);
    gateway.ok("cp desk:s/a desk:s/both/b got");
    assert_eq!(gateway.shell("cat got/a got/b"), "ab");
    gateway.run("cp a b").exited(1).saying("NODE:SHARE/PATH");
    gateway.run("cp missing desk:s").exited(1).saying("No such file");
}

#[test]
fn a_write_replaces_nothing_unasked_makes_nothing_executable_and_is_in_the_receipt() {
    let (gateway, node) = mesh();
    node.share(&gateway, "s", "--write");
    node.shell("echo old > s/tool && chmod 700 s/tool && ln s/tool twin");
    gateway
        .shell("echo new > tool && cp tool fresh && chmod 4755 tool fresh && touch -r tool fresh");
    gateway.run("cp tool fresh desk:s").exited(1).saying("add --overwrite");
    assert_eq!(node.read("s/tool"), "old\n");
    gateway.run("cp desk:s/tool .").exited(1).saying("add --overwrite");

    let hash = gateway.shell("b3sum --no-names tool");
    assert_eq!(gateway.json("cp --overwrite tool desk:s")["blake3"], hash.trim());
    assert_eq!(
        node.shell("cat s/tool twin; stat -c %a s/tool s/fresh; ls -A s"),
        "new\nold\n600\n644\nfresh\ntool\n"
    );
    let receipt = &node.json("node history")[0]["statement"]["argv"];
    assert_eq!(
        receipt,
        &json!(["share.s", "overwrite", "", "tool", format!("blake3:{}", hash.trim())])
    );
    gateway.ok("audit verify");
    assert!(gateway.ok("audit export").contains(hash.trim()));

    gateway.ok("cp desk:s/tool again");
    assert_eq!(
        gateway.job(&gateway.latest_job())["stdout"],
        "",
        "the record keeps no file's contents"
    );
}

#[test]
fn a_copy_goes_on_by_itself_across_a_cut_link_and_a_killed_gateway() {
    let (mut gateway, node, relay) = relayed_mesh();
    node.share(&gateway, "s", "--write");
    gateway.shell("head -c 60000000 /dev/urandom > big");
    let copy = begin_slowly(&relay, &gateway, &node, "cp big desk:s");
    relay.cut();
    gateway.await_online("desk", false);
    assert!(!node.path("s/big").exists());
    clear(&relay);
    relay.mend();
    copy.wait().exited(0);

    let copy = begin_slowly(&relay, &gateway, &gateway, "cp desk:s/big back");
    gateway.kill();
    clear(&relay);
    gateway.restart();
    copy.wait().exited(0);
    gateway.shell("cmp big back");
}

#[test]
fn a_copy_that_is_run_again_sends_only_the_rest_and_the_old_file_is_whole_meanwhile() {
    let (gateway, mut node, relay) = relayed_mesh();
    node.share(&gateway, "s", "--write");
    node.write("s/big", "old");
    gateway.shell("mkdir tree && head -c 60000000 /dev/urandom > tree/big");
    let copy = begin_slowly(&relay, &gateway, &node, "cp --overwrite tree/big desk:s");
    node.kill();
    clear(&relay);
    node.start();
    copy.wait().exited(1).saying("Run it again");
    assert_eq!(
        (node.read("s/big"), gateway.json("ls desk:s").as_array().unwrap().len()),
        ("old".into(), 1)
    );
    let inode = node.shell("stat -c %i s/.hexis-part*");
    gateway.ok("cp --overwrite tree/big desk:s");
    assert!(gateway.job(&gateway.latest_job())["stderr"].as_str().unwrap().contains("progress"));
    assert_eq!(node.shell("stat -c %i s/big; ls -A s"), format!("{inode}big\n"));

    // A folder that takes a new name is gone on with too, and not copied into.
    begin_slowly(&relay, &gateway, &gateway, "cp -r desk:s back").end(Signal::INT).exited(130);
    clear(&relay);
    gateway.ok("cp -r desk:s back");
    assert!(gateway.job(&gateway.latest_job())["stdout_bytes"].as_u64().unwrap() < 59_000_000);
    assert_eq!(contents(&gateway, "back"), contents(&gateway, "tree"));
}

#[test]
fn a_file_that_changes_while_it_is_read_is_not_stored_and_its_part_is_not_built_on() {
    let (gateway, node, relay) = relayed_mesh();
    node.share(&gateway, "s", "");
    node.shell("head -c 40000000 /dev/urandom > s/big");
    let change = || node.shell("head -c 9 /dev/urandom | dd of=s/big conv=notrunc 2> /dev/null");
    gateway.write("big", "old");
    let copy = begin_slowly(&relay, &gateway, &gateway, "cp --overwrite desk:s/big .");
    change();
    clear(&relay);
    copy.wait().exited(1).saying("it changed while it was read");
    assert_eq!((gateway.read("big"), parts(&gateway)), ("old".into(), String::new()));

    begin_slowly(&relay, &gateway, &gateway, "cp --overwrite desk:s/big .").end(Signal::KILL);
    change();
    clear(&relay);
    gateway.ok("cp --overwrite desk:s/big .");
    assert_eq!(gateway.shell("b3sum < big"), node.shell("b3sum < s/big"));
}

#[test]
fn a_full_disk_is_named_and_leaves_the_old_file_and_no_part() {
    let gateway = Gateway::start();
    let mut node =
        Node::init_on(Machine::with_mounts("mkdir s && mount -t tmpfs -o size=4m tmpfs s"), "desk");
    node.join(&gateway);
    node.share(&gateway, "s", "--write");
    node.shell("echo old > s/big");
    gateway.shell("head -c 30000000 /dev/zero > big; mkdir many; for n in $(seq 9); do head -c 900000 /dev/urandom > many/$n; done");
    gateway
        .run("cp --overwrite big desk:s")
        .exited(1)
        .saying("on desk, \"big\": the disk has no room");
    assert_eq!(node.shell("ls -A s; cat s/big"), "big\nold\n");
    gateway.run("cp -r many desk:s").exited(1).saying("the disk has no room");
    assert_eq!(node.shell("cd s/many; ls -A | xargs stat -c %s | uniq -c").trim(), "4 900000");
}

#[test]
fn a_terminal_gets_a_progress_bar_and_the_api_single_files() {
    let (gateway, node, relay) = relayed_mesh();
    node.share(&gateway, "s", "--write");
    let api = Api::of(&gateway);
    let stored = api.put("/nodes/desk/file?path=s/new/a%20b", b"hello").unwrap();
    assert_eq!((&stored["path"], node.read("s/new/a b")), (&json!("new/a b"), "hello".into()));
    assert!(api.put("/nodes/desk/file?path=s/new/a%20b", b"other").is_err());
    api.put("/nodes/desk/file?path=s/new/a%20b&overwrite=true", b"other").unwrap();
    assert_eq!(api.try_call("/nodes/desk/file?path=s/new/a%20b", None).unwrap(), b"other");
    assert_eq!(gateway.shell(&format!("ls -A {}/inputs", Gateway::FOLDER)), "");

    gateway.shell("head -c 20000000 /dev/zero > big");
    relay.set_weather(
        Weather { delay: std::time::Duration::from_millis(100), ..Weather::default() },
        0,
    );
    gateway.spawn_on_terminal("cp big desk:s").await_text("/19.07 MiB");
}

#[test]
fn a_dot_copies_what_a_folder_holds() {
    let (gateway, node) = mesh();
    node.share(&gateway, "s", "--write");
    gateway.write("a/inner/f", "one");
    gateway.ok("cp -r a/. desk:s/new");
    gateway.write("a/g", "two");
    gateway.ok("cp -r a/. desk:s/new");
    gateway.ok("cp -r desk:s/new/inner/. desk:s");
    gateway.ok("cp -r desk:s/. back/");
    assert_eq!(gateway.shell("cd back && find . -type f | sort"), "./f\n./new/g\n./new/inner/f\n");
    gateway.run("cp back/f a/inner/f desk:s/").exited(1).saying("two of them are called");
}

#[test]
fn a_copy_ends_when_its_share_is_taken_away() {
    let (gateway, node, relay) = relayed_mesh();
    node.share(&gateway, "s", "--write");
    gateway.shell("truncate -s 4G big");
    let copy = begin_slowly(&relay, &gateway, &node, "cp big desk:s/");
    node.ok("node unshare s");
    copy.wait().exited(1).saying("no longer permits it");
    assert!(!node.path("s/big").exists());
}
