//! What Windows can tell of a file, and the standard library does not ask.

#![allow(unsafe_code)]

use std::fs::File;
use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;
use std::time::Duration;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FileBasicInfo, GetFileInformationByHandleEx, GetVolumeInformationByHandleW,
};

/// When the file's content, name or attributes last changed, since 1970. FAT does not keep that.
pub(crate) fn change_time(file: &File) -> Option<Duration> {
    const FROM_1601_TO_1970: Duration = Duration::from_secs(11_644_473_600);
    const TICKS_PER_SECOND: u64 = 10_000_000;
    let mut info = FILE_BASIC_INFO::default();
    let (place, size) = ((&raw mut info).cast(), size_of_val(&info) as u32);
    // SAFETY: the handle is open, and `place` has the type and size that this class of information has.
    if unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, place, size) }
        == 0
    {
        return None;
    }
    let ticks = u64::try_from(info.ChangeTime).ok()?;
    let time = Duration::new(ticks / TICKS_PER_SECOND, (ticks % TICKS_PER_SECOND * 100) as u32);
    time.checked_sub(FROM_1601_TO_1970)
}

/// Whether the file's volume has alternate streams. On others, `a:b` may be a file of its own.
pub(crate) fn can_have_streams(file: &File) -> bool {
    const FILE_NAMED_STREAMS: u32 = 0x0004_0000;
    let handle = file.as_raw_handle();
    let mut flags = 0;
    // SAFETY: the handle is open, and each of the other results may be left out.
    let has_answered = unsafe {
        let (name, serial, longest, system) = (null_mut(), null_mut(), null_mut(), null_mut());
        GetVolumeInformationByHandleW(handle, name, 0, serial, longest, &mut flags, system, 0) != 0
    };
    has_answered && flags & FILE_NAMED_STREAMS != 0
}
