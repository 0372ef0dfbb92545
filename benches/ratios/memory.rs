//! Peak memory, measured in a process of its own so that no allocator slows the timed work.

use std::fs;
use std::path::Path;
use std::process::Command;

use irmod::{Encoding, Registry};

const FLAG: &str = "--peak-of-packing";
const STORE_FLAG: &str = "--heap-of-getting";

/// How far resident memory rises while a native file is read and encoded. Linux only.
pub fn peak_of_packing(file: &Path, warm_up: &Path) -> Option<u64> {
    let output =
        Command::new(std::env::current_exe().unwrap()).arg(FLAG).args([file, warm_up]).output();
    String::from_utf8(output.unwrap().stdout).unwrap().trim().parse().ok()
}

/// The memory, apart from mapped files, that getting from a store of `count` names takes.
pub fn heap_of_getting(store: &Path, count: usize) -> Option<u64> {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.arg(STORE_FLAG).arg(store).arg(count.to_string()).output();
    String::from_utf8(output.unwrap().stdout).unwrap().trim().parse().ok()
}

/// Does the child's part, if this process is that child.
pub fn serve(arguments: &[String]) -> bool {
    if let [flag, store, count] = arguments
        && flag == STORE_FLAG
    {
        let _store = crate::store::get_scattered(store.as_ref(), count.parse().unwrap());
        status("RssAnon:").inspect(|bytes| println!("{bytes}"));
        return true;
    }
    let [flag, file, warm_up] = arguments else { return false };
    if flag != FLAG {
        return false;
    }
    let pack = |file| Registry::new().open(file).unwrap().to_bytes(Encoding::Plain).unwrap();
    // A small module first pages in the code and the op table, which do not grow with the input.
    pack(warm_up);
    let before = status("VmRSS:");
    pack(file);
    if let (Some(before), Some(peak)) = (before, status("VmHWM:")) {
        println!("{}", peak - before);
    }
    true
}

fn status(field: &str) -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.split_once(field)?.1.split_whitespace().next()?;
    kilobytes.parse::<u64>().ok().map(|kilobytes| kilobytes * 1024)
}
