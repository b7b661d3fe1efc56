//! How the reader of a command's file knows that the command is still running.

pub(super) use platform::{is_marked, mark};

#[cfg(not(windows))]
mod platform {
    use std::fs::{File, TryLockError};
    use std::path::Path;

    /// The lock only informs readers, so a file system without locks will do.
    pub(crate) fn mark(file: &File) {
        let _ = file.lock();
    }

    pub(crate) fn is_marked(file: &File, _: &Path) -> bool {
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
    }
}

/// A lock would keep readers out here. Having the file open for writing is the mark.
#[cfg(windows)]
mod platform {
    use std::fs::File;
    use std::os::windows::fs::OpenOptionsExt;
    use std::path::Path;

    const FILE_SHARE_READ: u32 = 1;
    const FILE_SHARE_DELETE: u32 = 4;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    pub(crate) fn mark(_: &File) {}

    pub(crate) fn is_marked(_: &File, path: &Path) -> bool {
        let without_writers = File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path);
        without_writers.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
    }
}
