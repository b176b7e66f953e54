//! What the host's `sh` reads on its input. The account's own shell sees none of it, so it may be any.

use super::{GRACE, Place};
use crate::shell::{Options, quote};

/// The status of a command that the script has ended.
pub(super) const KILLED: i32 = 137;
/// Runs `$1` as the local shell would.
const IN_BASH: &str =
    r#"if command -v bash >/dev/null; then exec bash -c -- "$1"; fi; exec sh -c -- "$1""#;

/// Its last words on standard error are `mark` and the command's status, since `ssh` has one status
/// for a command's failure and for its own. `sleep` ends the command if the network has gone silent.
/// sshd gives each command a session, whose id is `$$`.
pub(super) fn of(place: &Place, line: &str, options: &Options, mark: &str) -> String {
    let (workspace, line) = (quote(place.workspace), quote(line));
    let seconds = (options.timeout + GRACE).as_secs();
    let (start, remove) = match place.image {
        None => (format!("set -- {line}; {IN_BASH}"), String::new()),
        Some(image) => (
            format!(
                "exec docker run --rm --name {mark} --pull never --network {} --cap-drop ALL \
                 --security-opt no-new-privileges --pids-limit 512 --user \"$(id -u):$(id -g)\" \
                 --volume {workspace}:/workspace --workdir /workspace --env HOME=/workspace \
                 --entrypoint sh {} -c {} sh {line}",
                if options.network { "bridge" } else { "none" },
                quote(image),
                quote(IN_BASH),
            ),
            format!(
                "[ $status != {KILLED} ] || {{ docker kill {mark}; docker rm -f {mark}; }} >/dev/null 2>&1"
            ),
        ),
    };
    format!(
        "{{
        exec 3<&0 </dev/null
        (cd {workspace} || exit 125; {start}) 3<&- &
        job=$!
        trap '' PIPE HUP
        (read -r _ <&3; kill -KILL $job) >/dev/null 2>&1 &
        (sleep {seconds}; kill -KILL $job) >/dev/null 2>&1 &
        wait $job 2>/dev/null
        status=$?
        {remove}
        echo {mark} $status >&2
        exec 2>/dev/null
        pkill -KILL -s $$
        kill -KILL -$$
        exit
        }}\n"
    )
}
