//! What the host's `sh` reads on its input. The account's own shell sees none of it, so it may be any.

use super::{GRACE, Place};
use crate::shell::{Options, quote};

/// The status of a command that the script has ended.
pub(super) const KILLED: i32 = 137;
/// Runs `$1` as the local shell would.
const IN_BASH: &str =
    r#"if command -v bash >/dev/null; then exec bash -c -- "$1"; fi; exec sh -c -- "$1""#;

/// Its last words on both streams are `mark` and the command's status, since `ssh` has one status for
/// a command's failure and for its own. So nobody need wait for its search for stray processes.
///
/// The command runs in the foreground, where no signal is ignored for it. Two watchers end it: one
/// when the input closes, and one in time if the network has gone silent. They and the script outlive
/// a `kill 0`. sshd gives each script a session, whose id is `$$`.
pub(super) fn of(place: &Place, line: &str, options: &Options, mark: &str) -> String {
    let (workspace, line) = (quote(place.workspace), quote(line));
    let seconds = (options.timeout + GRACE).as_secs();
    let (start, remove) = match place.image {
        None => (IN_BASH.to_owned(), String::new()),
        Some(image) => (
            format!(
                "exec docker run --rm --name {mark} --pull never --network {} --cap-drop ALL \
                 --security-opt no-new-privileges --pids-limit 512 --user \"$(id -u):$(id -g)\" \
                 --volume {workspace}:/workspace --workdir /workspace --env HOME=/workspace \
                 --entrypoint sh {} -c {} sh \"$1\"",
                if options.network { "bridge" } else { "none" },
                quote(image),
                quote(IN_BASH),
            ),
            format!(
                "[ $status != {KILLED} ] || {{ docker kill {mark}; docker rm -f {mark}; }} >/dev/null 2>&1"
            ),
        ),
    };
    let job = quote(&format!(
        "(trap '' HUP INT QUIT TERM
        (read -r _ <&3; kill -KILL $$) &
        (sleep {seconds} && kill -KILL $$) &
        ) >/dev/null 4>&-
        exec 2>&4 3<&- 4>&-
        cd {workspace} || exit 125
        {start}"
    ));
    format!(
        "{{
        exec 3<&0 4>&2 </dev/null 2>/dev/null
        trap : HUP INT QUIT TERM PIPE
        sh -c {job} sh {line}
        status=$?
        {remove}
        echo {mark} $status
        echo {mark} $status >&4
        for id in $(pgrep -s $$); do [ $id = $$ ] || kill -KILL -$id $id; done
        kill -KILL -$$
        exit
        }}\n"
    )
}
