//! Who may open a file, a pipe or an event.

use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACL, DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation,
    INHERIT_ONLY_ACE, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY,
    TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{check, owned, wide};

/// The system and its administrators, who can take any file anyway, and the file's own owner.
const TRUSTED: [&str; 3] = ["S-1-5-18", "S-1-5-32-544", "S-1-3-4"];
const ALLOWS: u8 = 0;
const DENIES: u8 = 1;

/// Memory that Windows has handed out.
struct Local(*mut c_void);

/// For a new object that this account owns, and that only it and the system can open. It takes
/// nothing over from its folder.
pub(super) struct Private(Local);

/// What an object's security descriptor says.
pub(super) struct Rights {
    owner: String,
    /// All who are allowed anything. `None` if that may be anybody.
    allowed: Option<Vec<String>>,
}

impl Private {
    pub fn file() -> io::Result<Self> {
        Self::new(";FA")
    }

    /// What is made in it later inherits this.
    pub fn folder() -> io::Result<Self> {
        Self::new("OICI;FA")
    }

    pub fn object() -> io::Result<Self> {
        Self::new(";GA")
    }

    fn new(rights: &str) -> io::Result<Self> {
        let user = user()?;
        let text = wide(format!("O:{user}D:P(A;{rights};;;{user})(A;{rights};;;SY)"))?;
        let mut made = Local(null_mut());
        // SAFETY: the text ends with a NUL, and `made` frees the result.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &raw mut made.0,
                null_mut(),
            )
        })?;
        Ok(Self(made))
    }

    /// Valid for as long as `self` is.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: self.0.0,
            bInheritHandle: 0,
        }
    }
}

impl Rights {
    pub fn of(object: BorrowedHandle) -> io::Result<Self> {
        let (mut descriptor, mut owner, mut list) = (Local(null_mut()), null_mut(), null_mut());
        let wanted = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        // SAFETY: `owner` and `list` point into `descriptor`, which outlives their use.
        unsafe {
            match GetSecurityInfo(
                object.as_raw_handle(),
                SE_KERNEL_OBJECT,
                wanted,
                &raw mut owner,
                null_mut(),
                &raw mut list,
                null_mut(),
                &raw mut descriptor.0,
            ) {
                0 => Ok(Self { owner: name_of(owner)?, allowed: allowed_by(list)? }),
                error => Err(io::Error::from_raw_os_error(error.cast_signed())),
            }
        }
    }

    pub fn is_own(&self) -> io::Result<bool> {
        Ok(self.owner == user()?)
    }

    /// An owner counts, since it can give itself any right.
    pub fn admit_others(&self) -> io::Result<bool> {
        let user = user()?;
        let is_other = |sid: &String| *sid != user && !TRUSTED.contains(&sid.as_str());
        Ok(is_other(&self.owner)
            || self.allowed.as_ref().is_none_or(|all| all.iter().any(is_other)))
    }
}

/// This account's SID.
pub(super) fn user() -> io::Result<String> {
    // A SID takes at most 68 bytes.
    let (mut token, mut buffer, mut length) = (null_mut(), [0usize; 32], 0);
    // SAFETY: the buffer is aligned for a `TOKEN_USER`, and holds the SID that this points to.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let (token, size) = (owned(token)?, size_of_val(&buffer) as u32);
        check(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            buffer.as_mut_ptr().cast(),
            size,
            &raw mut length,
        ))?;
        name_of((*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid)
    }
}

/// # Safety
///
/// `list` is null or a valid ACL.
unsafe fn allowed_by(list: *mut ACL) -> io::Result<Option<Vec<String>>> {
    let mut allowed = Vec::new();
    // SAFETY: each entry begins with a header, and one of the type `ALLOWS` has a SID.
    unsafe {
        let Some(count) = list.as_ref().map(|list| list.AceCount) else { return Ok(None) };
        for index in 0..count {
            let mut entry = null_mut();
            check(GetAce(list, index.into(), &raw mut entry))?;
            let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
            match (*entry).Header.AceType {
                _ if u32::from((*entry).Header.AceFlags) & INHERIT_ONLY_ACE != 0 => {}
                DENIES => {}
                ALLOWS => allowed.push(name_of((&raw mut (*entry).SidStart).cast())?),
                _ => return Ok(None),
            }
        }
    }
    Ok(Some(allowed))
}

/// # Safety
///
/// `sid` is null or a valid SID.
unsafe fn name_of(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: the text ends with a NUL, and is read before it is freed.
    unsafe {
        check(ConvertSidToStringSidW(sid, &raw mut text))?;
        let _freed = Local(text.cast());
        let units: Vec<_> =
            (0..).map(|index| *text.add(index)).take_while(|unit| *unit != 0).collect();
        Ok(String::from_utf16_lossy(&units))
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, or came from a call whose result is freed this way.
        unsafe { LocalFree(self.0) };
    }
}
