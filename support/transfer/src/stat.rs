//! What a copy knows of a file, on any system.

#[derive(Debug, Clone, Copy)]
pub(crate) struct Stat {
    pub kind: Kind,
    pub size: u64,
    /// The bits to read, write and execute.
    pub mode: u32,
    /// Seconds since 1970, and nanoseconds.
    pub modified: (i64, u32),
    /// Unlike `modified`, it also follows a change of the file's name or times.
    pub changed: (i64, u32),
    /// Its disk, and its number there.
    pub id: (u64, u64),
    pub has_other_names: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, a device or the like.
    Other,
}

/// How a file is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// To read and write one that is there.
    Update,
    /// To read and write a new one, which gets this mode.
    Create(u32),
    /// Only so that it exists.
    Touch,
}
