//! Who may use a file: on Unix its owner, its group and its mode, and on Windows its access list.

use std::fs::{File, Metadata};
use std::io;
#[cfg(windows)]
use std::path::Path;

/// Gives `new` the permissions of the file that it is to replace, and its owner and its group as
/// far as this user may. Another group gets no more than everyone had.
#[cfg(unix)]
pub(super) fn copy_permissions(old: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    let has_same_group = fchown(new, Some(old.uid()), Some(old.gid())).is_ok()
        || fchown(new, None, Some(old.gid())).is_ok()
        || new.metadata()?.gid() == old.gid();
    let mut mode = old.mode();
    if !has_same_group {
        let denied_to_others = !mode & 0o007;
        mode &= !(denied_to_others << 3);
    }
    new.set_permissions(PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub(super) fn copy_permissions(old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

/// Gives `new` the access list of `old`, which it is to replace. In a folder, the files inherit it.
#[cfg(windows)]
pub fn copy_access_list(old: &Path, new: &Path) -> io::Result<()> {
    // Some file systems have no lists.
    let Ok(fresh) = windows::AccessList::of(new) else { return Ok(()) };
    let wanted = windows::AccessList::of(old)?;
    // Setting a list takes a right that writing a file does not, and most are only inherited.
    if wanted.content() == fresh.content() { Ok(()) } else { wanted.give_to(new) }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod windows {
    use std::io;
    use std::os::windows::ffi::OsStrExt;
    use std::path::Path;
    use std::ptr::{null, null_mut};

    use windows_sys::Win32::Foundation::LocalFree;
    use windows_sys::Win32::Security::Authorization::{
        GetNamedSecurityInfoW, SE_FILE_OBJECT, SetNamedSecurityInfoW,
    };
    use windows_sys::Win32::Security::{
        ACL, DACL_SECURITY_INFORMATION, GetSecurityDescriptorControl,
        PROTECTED_DACL_SECURITY_INFORMATION, PSECURITY_DESCRIPTOR, SE_DACL_PROTECTED,
        SetFileSecurityW, UNPROTECTED_DACL_SECURITY_INFORMATION,
    };

    pub struct AccessList {
        descriptor: PSECURITY_DESCRIPTOR,
        /// It points into the descriptor, or is null if everyone has access.
        list: *mut ACL,
    }

    impl AccessList {
        pub fn of(path: &Path) -> io::Result<Self> {
            let name = wide(path)?;
            let mut this = Self { descriptor: null_mut(), list: null_mut() };
            // SAFETY: the name ends with a zero, and the results that are not asked for may be null.
            check(unsafe {
                let (owner, group, audit) = (null_mut(), null_mut(), null_mut());
                let what = DACL_SECURITY_INFORMATION;
                GetNamedSecurityInfoW(
                    name.as_ptr(),
                    SE_FILE_OBJECT,
                    what,
                    owner,
                    group,
                    &mut this.list,
                    audit,
                    &mut this.descriptor,
                )
            })?;
            Ok(this)
        }

        /// Whether it takes nothing from its folder's list.
        fn is_protected(&self) -> bool {
            let (mut control, mut revision) = (0, 0);
            // SAFETY: the descriptor is valid until this is dropped.
            unsafe { GetSecurityDescriptorControl(self.descriptor, &mut control, &mut revision) };
            control & SE_DACL_PROTECTED != 0
        }

        pub fn content(&self) -> (bool, Option<&[u8]>) {
            // SAFETY: a list that is not null has as many bytes as its header says, and lasts as long as this.
            let bytes = unsafe {
                self.list.as_ref().map(|header| {
                    std::slice::from_raw_parts(self.list.cast(), header.AclSize.into())
                })
            };
            (self.is_protected(), bytes)
        }

        pub fn give_to(&self, path: &Path) -> io::Result<()> {
            let name = wide(path)?;
            if path.is_dir() {
                self.hand_down_in(&name)?;
            }
            // Unlike the call that hands a list down, this adds nothing from the folder above.
            // SAFETY: the name ends with a zero, and the descriptor is valid.
            match unsafe {
                SetFileSecurityW(name.as_ptr(), DACL_SECURITY_INFORMATION, self.descriptor)
            } {
                0 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        }

        /// Sets the list of a folder, so that what is in it inherits.
        fn hand_down_in(&self, name: &[u16]) -> io::Result<()> {
            let inheritance = match self.is_protected() {
                true => PROTECTED_DACL_SECURITY_INFORMATION,
                false => UNPROTECTED_DACL_SECURITY_INFORMATION,
            };
            let what = DACL_SECURITY_INFORMATION | inheritance;
            // SAFETY: the name ends with a zero, the list is valid, and the parts that are not set may be null.
            check(unsafe {
                SetNamedSecurityInfoW(
                    name.as_ptr(),
                    SE_FILE_OBJECT,
                    what,
                    null_mut(),
                    null_mut(),
                    self.list,
                    null(),
                )
            })
        }
    }

    impl Drop for AccessList {
        fn drop(&mut self) {
            // SAFETY: Windows allocated it for this call to free, or else it is null.
            unsafe { LocalFree(self.descriptor) };
        }
    }

    /// The real path, which may be of any length.
    fn wide(path: &Path) -> io::Result<Vec<u16>> {
        Ok(crate::files::real_path(path)?.as_os_str().encode_wide().chain([0]).collect())
    }

    fn check(status: u32) -> io::Result<()> {
        if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status.cast_signed())) }
    }
}
