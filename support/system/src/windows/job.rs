//! A job object: a process and all that it starts, which none of them can leave.

use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use tokio::process::{Child, Command};
use windows_sys::Win32::Foundation::{
    DUPLICATE_CLOSE_SOURCE, DUPLICATE_SAME_ACCESS, DuplicateHandle, HANDLE, NTSTATUS,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess,
};

use super::{check, check_status, owned};

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    /// The standard library does not hand out a child's first thread, which `ResumeThread` needs.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// Its processes end when this is dropped or this process dies, unless they were let go.
pub struct JobObject {
    job: OwnedHandle,
    first: OwnedHandle,
}

/// A copy of a handle that another process holds without knowing, until it is taken back.
pub struct Lent {
    holder: OwnedHandle,
    /// Its value in that process.
    handle: usize,
}

impl JobObject {
    /// The child has a console with no window, and runs nothing until [`Self::resume`].
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        // SAFETY: the handle is new.
        let job = unsafe { owned(CreateJobObjectW(null(), null())) }?;
        // With the second, a program that crashes ends, and does not wait behind a dialog.
        set_limits(
            &job,
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
        )?;
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).spawn()?;
        let process = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: `child` keeps its handle open.
        let first = unsafe {
            check(AssignProcessToJobObject(job.as_raw_handle(), process))
                .and_then(|()| BorrowedHandle::borrow_raw(process).try_clone_to_owned())
        };
        Ok((Self { job, first: first.inspect_err(|_| drop(child.start_kill()))? }, child))
    }

    /// Has the first process hold `handle` open too. Its own children do not inherit that copy.
    pub fn lend(&self, handle: BorrowedHandle) -> io::Result<Lent> {
        let (holder, mut copy) = (self.first.try_clone()?, null_mut());
        // SAFETY: all three handles are open.
        check(unsafe {
            DuplicateHandle(
                GetCurrentProcess(),
                handle.as_raw_handle(),
                holder.as_raw_handle(),
                &raw mut copy,
                0,
                0,
                DUPLICATE_SAME_ACCESS,
            )
        })?;
        Ok(Lent { holder, handle: copy.addr() })
    }

    pub fn resume(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        check_status(unsafe { NtResumeProcess(self.first.as_raw_handle()) })
    }

    /// From here on its processes outlive this one.
    pub fn let_go(&self) -> io::Result<()> {
        set_limits(&self.job, 0)
    }

    pub fn kill(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        check(unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) })
    }

    pub fn is_empty(&self) -> io::Result<bool> {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        // SAFETY: the class, the buffer and the size go together.
        check(unsafe {
            QueryInformationJobObject(
                self.job.as_raw_handle(),
                class,
                (&raw mut counts).cast(),
                size,
                null_mut(),
            )
        })?;
        Ok(counts.ActiveProcesses == 0)
    }
}

impl Lent {
    pub fn take_back(self) {
        let (holder, handle) =
            (self.holder.as_raw_handle(), std::ptr::without_provenance_mut(self.handle));
        let (mut moved, options) = (null_mut(), DUPLICATE_CLOSE_SOURCE | DUPLICATE_SAME_ACCESS);
        // SAFETY: this moves the copy to this process, which closes it. It fails if the holder has ended.
        unsafe {
            if DuplicateHandle(holder, handle, GetCurrentProcess(), &raw mut moved, 0, 0, options)
                != 0
            {
                drop(owned(moved));
            }
        }
    }
}

fn set_limits(job: &OwnedHandle, flags: u32) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the class, the buffer and the size go together.
    check(unsafe {
        SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
    })
}
