use std::fs;
use std::path::Path;
use std::time::Duration;

use hexis_local::Error;
use hexis_local::shell::{self, Args, Options, Ran};
use hexis_testkit::wait_until;

use crate::home::Home;
use crate::{LIMIT, assert_has};

const HOUR: Duration = Duration::from_secs(3600);
pub const OPTIONS: Options =
    Options { network: false, unconfined: false, timeout: HOUR, limit: LIMIT };

/// Leaves a process that ignores TERM, one in a group of its own, and one that tries to start a
/// session. They write their ids to `pids`.
const STRAGGLERS: &str = r#"
    trap '' TERM
    sleep 3000 & echo $! >> started
    set -m; sleep 3000 & echo $! >> started; set +m
    python3 -c '
import os, time
os.setsid()
print(os.getpid(), file=open("started", "a"), flush=True)
os.rename("started", "pids")
time.sleep(3000)' &
    until [ -e pids ]; do sleep 0.01; done
"#;

impl Home {
    pub async fn run_with(&self, command: &str, options: &Options) -> Result<Ran, Error> {
        shell::run(&self.workspace, Args { command: command.to_owned() }, options).await
    }

    pub async fn run(&self, command: &str) -> Ran {
        self.run_with(command, &OPTIONS).await.unwrap()
    }

    async fn stragglers_started(&self) {
        let pids = self.at("work/pids");
        let wait = move || wait_until("the command to start", || pids.exists().then_some(()));
        tokio::task::spawn_blocking(wait).await.unwrap();
    }

    fn await_end_of_stragglers(&self) {
        let pids = self.get("work/pids");
        assert_eq!(pids.lines().count(), 3);
        for pid in pids.lines() {
            wait_until("a process to end", || {
                let stat = fs::read_to_string(format!("/proc/{pid}/stat"));
                stat.map_or(true, |stat| stat.contains(") Z ")).then_some(())
            });
        }
    }
}

#[tokio::test]
async fn both_streams_and_the_status_are_reported() {
    let home = Home::new();
    let ran = home.run("cat; printf out; echo err >&2; exit 3").await;
    assert_eq!((ran.exit_code, ran.text.as_str()), (Some(3), "out\n[stderr]\nerr\n[exit code 3]"));
    assert_eq!(home.run("kill -9 $$").await.exit_code, Some(137));
}

#[tokio::test]
async fn a_flood_keeps_both_ends_of_both_streams() {
    let flood = "echo first; head -c 20000000 /dev/urandom; echo last";
    let ran = Home::new().run(&format!("{flood}; (echo start; seq 99999; echo end) >&2")).await;
    assert!(ran.text.len() <= LIMIT);
    assert!(ran.text.starts_with("first\n") && ran.text.ends_with("99999\nend\n[exit code 0]"));
    assert_has(&ran.text, "last\n[stderr]\nstart\n");
    assert_has(&ran.text, "[Cut from 20000011 bytes");
}

#[tokio::test]
async fn the_environment_is_fixed_and_the_temporary_folder_is_private_and_removed() {
    let home = Home::new();
    let names = home.run("env | cut -d= -f1 | grep -vx _ | sort | xargs").await;
    assert_eq!(names.text, "HOME LANG PATH PWD SHLVL TERM TMPDIR\n[exit code 0]");
    let ran = home.run("touch $TMPDIR/file && stat -c '%a %n' $TMPDIR").await;
    let scratch = ran.text.lines().next().unwrap().strip_prefix("700 ").unwrap();
    assert!(!Path::new(scratch).exists());
}

#[tokio::test]
async fn ordinary_programs_work() {
    let script = r#"
        set -e
        git init -q . && echo 'int main(void) { return 0; }' > a.c && git add a.c
        git -c user.name=A -c user.email=a@example.invalid commit -qm first
        cc a.c -o a && ./a
        mkdir sub && cp -p a "$TMPDIR" && mv "$TMPDIR/a" sub && chmod 700 sub/a && tar cf t.tar sub
        diff <(echo same) <(echo same > /dev/stdout) > /dev/null
        timeout 0.01 sleep 100 || [ $? = 124 ]
        python3 -c 'import asyncio, subprocess; asyncio.run(asyncio.to_thread(subprocess.run, "true"))'
        git log --format=%s | tr a-z A-Z
    "#;
    assert_eq!(Home::new().run(script).await.text, "FIRST\n[exit code 0]");
}

#[tokio::test]
async fn what_a_command_leaves_in_the_background_ends_with_it() {
    let home = Home::new();
    assert_eq!(home.run(STRAGGLERS).await.exit_code, Some(0));
    home.await_end_of_stragglers();
}

#[tokio::test]
async fn a_timeout_ends_every_process_and_keeps_the_output() {
    let home = Home::new();
    let command = format!("echo begun; {STRAGGLERS} wait");
    let (ran, ()) = tokio::join!(home.run(&command), async {
        home.stragglers_started().await;
        tokio::time::pause();
        tokio::time::advance(HOUR).await;
        tokio::time::resume();
    });
    assert_eq!(ran.exit_code, None);
    assert_eq!(ran.text, "begun\n[timed out after 3600s, and was ended]");
    home.await_end_of_stragglers();
}

#[tokio::test]
async fn dropping_the_call_ends_every_process() {
    let home = Home::new();
    let command = format!("{STRAGGLERS} wait");
    tokio::select! {
        ran = home.run(&command) => panic!("{ran:?}"),
        () = home.stragglers_started() => {}
    }
    home.await_end_of_stragglers();
}

#[tokio::test]
async fn the_call_returns_while_an_outsider_holds_the_pipe() {
    let home = Home::new();
    let command = "echo $$ > id; mv id pids; until [ -e held ]; do sleep 0.01; done; echo done";
    let (ran, _pipe) = tokio::join!(home.run(command), async {
        home.stragglers_started().await;
        let pipe = format!("/proc/{}/fd/1", home.get("work/pids").trim());
        let pipe = fs::OpenOptions::new().write(true).open(pipe).unwrap();
        home.put("work/held", "");
        pipe
    });
    assert_eq!(ran.text, "done\n[exit code 0]");
}
