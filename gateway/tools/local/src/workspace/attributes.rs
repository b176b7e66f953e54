//! A file's extended attributes, among which Linux keeps its ACL.

use std::fs::File;
use std::io;

use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};
use rustix::io::Errno;

/// Linux's limit on a value, and on the list of names.
const MAX_BYTES: usize = 64 * 1024;
/// They vouch for the old content, so a write in place does not keep them either.
const OF_THE_CONTENT: [&[u8]; 3] = [b"security.capability", b"security.ima", b"security.evm"];

/// Gives `new` those of `old`, and no other, such as the ACL that its folder has passed on.
pub(super) fn copy(old: &File, new: &File) -> io::Result<()> {
    let (wanted, given) = (names(old)?, names(new)?);
    for name in
        given.iter().filter(|name| !wanted.contains(name) && !name.starts_with(b"security."))
    {
        fremovexattr(new, name.as_slice())?;
    }
    for name in wanted.iter().filter(|name| !OF_THE_CONTENT.contains(&name.as_slice())) {
        let wanted = value(old, name)?;
        // To set a label, even to the one that it has, can take a permission.
        if value(new, name).ok().as_ref() != Some(&wanted) {
            fsetxattr(new, name.as_slice(), &wanted, XattrFlags::empty())?;
        }
    }
    Ok(())
}

fn names(file: &File) -> io::Result<Vec<Vec<u8>>> {
    let mut list = vec![0; MAX_BYTES];
    let length = match flistxattr(file, &mut list[..]) {
        Err(Errno::NOTSUP) => 0,
        length => length?,
    };
    let names = list[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Ok(names.map(<[u8]>::to_vec).collect())
}

fn value(file: &File, name: &[u8]) -> io::Result<Vec<u8>> {
    let mut value = vec![0; MAX_BYTES];
    let length = fgetxattr(file, name, &mut value[..])?;
    value.truncate(length);
    Ok(value)
}
