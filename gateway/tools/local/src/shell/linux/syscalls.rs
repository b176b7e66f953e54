//! The seccomp filter: the ways out that do not go through a file.

use std::collections::BTreeMap;

use libc::{AF_INET, AF_INET6, AF_UNIX, c_int, c_long};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, TargetArch, sock_filter,
};

const REFUSED: &[c_long] = &[
    // A ring opens sockets without a system call that could be filtered.
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_io_uring_setup,
    // Other processes' memory and descriptors.
    libc::SYS_perf_event_open,
    libc::SYS_pidfd_getfd,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_ptrace,
    // What the account shares outside the file system: keyrings, memory, queues and semaphores.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_msgctl,
    libc::SYS_msgget,
    libc::SYS_msgrcv,
    libc::SYS_msgsnd,
    libc::SYS_semctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_shmget,
    // A namespace would bring capabilities back.
    libc::SYS_setns,
    libc::SYS_unshare,
    // Much of the kernel, which no ordinary program needs.
    libc::SYS_bpf,
    libc::SYS_syslog,
    libc::SYS_userfaultfd,
];
/// The bits of a socket's type that are not flags.
const SOCKET_TYPE: c_int = 0xf;
/// On x86-64, every system call has a second number from here on.
const X32_CALLS: u32 = 0x4000_0000;

pub(super) fn probe() -> Result<TargetArch, String> {
    let action = libc::SECCOMP_RET_ERRNO;
    // SAFETY: the kernel only reads the number that the pointer leads to.
    let available = unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action)
    };
    super::check(available).map_err(|_| "this kernel has no seccomp filters")?;
    let name = std::env::consts::ARCH;
    name.try_into().map_err(|_| format!("there is no seccomp filter for {name}"))
}

pub(super) fn filter(architecture: TargetArch, network: bool) -> Result<BpfProgram, BackendError> {
    let mut refused: BTreeMap<_, _> = REFUSED.iter().map(|call| (*call, Vec::new())).collect();

    let other_family = when(&[(0, Ne, AF_INET), (0, Ne, AF_INET6)])?;
    refused.insert(libc::SYS_socket, if network { vec![other_family] } else { Vec::new() });
    // A connected pair is a pipe, and Python, Node and Rust use it as one. A datagram socket,
    // paired or not, can send to any address.
    let mut pairs = vec![when(&[(0, Ne, AF_UNIX)])?];
    for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
        pairs.push(when(&[(1, MaskedEq(SOCKET_TYPE as u64), kind)])?);
    }
    refused.insert(libc::SYS_socketpair, pairs);

    let new_user = MaskedEq(libc::CLONE_NEWUSER as u64);
    refused.insert(libc::SYS_clone, vec![when(&[(0, new_user, libc::CLONE_NEWUSER)])?]);
    // A lowered limit would end another process as surely as a signal.
    refused.insert(libc::SYS_prlimit64, vec![when(&[(0, Ne, 0)])?]);
    // Landlock stops signals only since Linux 6.12. Before that, this prevents the accidents.
    let gateway = std::process::id().cast_signed();
    refused.insert(libc::SYS_kill, vec![when(&[(0, Eq, gateway)])?, when(&[(0, Eq, -1)])?]);

    #[allow(clippy::useless_conversion, reason = "a long has 32 bits on some machines")]
    let refused = refused.into_iter().map(|(call, rules)| (i64::from(call), rules)).collect();
    let refusal = SeccompAction::Errno(libc::EPERM.cast_unsigned());
    let filter = SeccompFilter::new(refused, SeccompAction::Allow, refusal, architecture)?;
    Ok(other_answers().into_iter().chain(BpfProgram::try_from(filter)?).collect())
}

/// A rule that holds when each argument, by its position, compares so with its value.
fn when(arguments: &[(u8, SeccompCmpOp, c_int)]) -> Result<SeccompRule, BackendError> {
    let conditions = arguments.iter().map(|(position, comparison, value)| {
        let value = value.cast_unsigned().into();
        SeccompCondition::new(*position, SeccompCmpArgLen::Dword, comparison.clone(), value)
    });
    SeccompRule::new(conditions.collect::<Result<_, _>>()?)
}

/// What seccompiler cannot say, since it has one refusal for all calls and no ranges of them.
fn other_answers() -> [sock_filter; 6] {
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let answer =
        |errno: c_int| step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | errno.cast_unsigned(), 0, 0);
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0, 0),
        // x32's numbers would slip past every rule, and a filter cannot see clone3's flags. Told
        // that there is no such call, programs use clone.
        step(libc::BPF_JMP | libc::BPF_JGE, X32_CALLS, 1, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_clone3 as u32, 0, 1),
        answer(libc::ENOSYS),
        // The session is how a command's processes are found and ended, so none may leave it.
        // The call succeeds and does nothing, since a failure makes `git commit` print "fatal".
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_setsid as u32, 0, 1),
        answer(0),
    ]
}
