//! Who may use a folder.

use std::io;
use std::path::Path;

/// Gives the empty folder `new` the owner, the group, the mode and the access lists of `old`. What
/// is then made in it inherits as it would in `old`.
#[cfg(unix)]
pub(super) fn copy(old: &Path, new: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, chown};
    let (wanted, fresh) = (old.metadata()?, new.metadata()?);
    if (wanted.uid(), wanted.gid()) != (fresh.uid(), fresh.gid()) {
        chown(new, Some(wanted.uid()), Some(wanted.gid()))?;
    }
    #[cfg(target_os = "linux")]
    for list in ["system.posix_acl_access", "system.posix_acl_default"] {
        copy_attribute(old, new, list)?;
    }
    std::fs::set_permissions(new, wanted.permissions())
}

#[cfg(windows)]
pub(super) fn copy(old: &Path, new: &Path) -> io::Result<()> {
    std::fs::set_permissions(new, old.metadata()?.permissions())?;
    crate::files::copy_access_list(old, new)
}

/// If `old` lacks the attribute, `new` loses the one that it has inherited.
#[cfg(target_os = "linux")]
fn copy_attribute(old: &Path, new: &Path, name: &str) -> io::Result<()> {
    use rustix::fs::{XattrFlags, getxattr, removexattr, setxattr};
    use rustix::io::Errno;
    const LONGEST_VALUE: usize = 64 << 10;
    let read = |path: &Path| {
        let mut value = vec![0; LONGEST_VALUE];
        match getxattr(path, name, &mut value[..]) {
            Ok(len) => Ok(Some(value[..len].to_vec())),
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(None),
            Err(error) => Err(error),
        }
    };
    match (read(old)?, read(new)?) {
        (Some(value), _) => Ok(setxattr(new, name, &value, XattrFlags::empty())?),
        (None, Some(_)) => Ok(removexattr(new, name)?),
        (None, None) => Ok(()),
    }
}

/// Whether this user owns the thing at `path`, which is not followed if it is a link.
#[cfg(unix)]
pub(super) fn is_own(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.symlink_metadata().is_ok_and(|it| it.uid() == rustix::process::geteuid().as_raw())
}

#[cfg(not(unix))]
pub(super) fn is_own(_: &Path) -> bool {
    true
}
