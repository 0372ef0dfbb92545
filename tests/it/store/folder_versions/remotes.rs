//! Folder versions on a remote.

use irmod::store::Remote;

use super::*;
use crate::store::remotes::{moved, new_remote};

fn file_on(remote: &TempDir, seed: u64) -> PathBuf {
    let digest = Module::opaque(content(seed)).unwrap().digest().unwrap();
    remote.path().join(format!("modules/{digest}.irm"))
}

/// One of the scenarios that run on every kind of remote.
pub fn only_the_changed_part_of_a_folder_travels(remote: &Remote) {
    let [(_a, a), (_b, b)] = [new_store(), new_store()];
    let mut files = build(0..280);
    files.extend(mixed_build());
    put(&a, "game", &files);
    assert_eq!([moved(a.push(remote, &[])), moved(b.pull(remote, &[]))], [[1, modules(&a)]; 2]);
    assert_eq!(get(&b, "game"), files);

    files.insert(path_of(7), content(1000));
    put(&b, "game", &files);
    // The file, its listing and the root.
    assert_eq!([moved(b.push(remote, &[])), moved(a.pull(remote, &[]))], [[1, 3]; 2]);
    assert_eq!([moved(a.push(remote, &[])), moved(b.pull(remote, &[]))], [[0, 0]; 2]);
    assert_eq!(get(&a, "game"), files);
    assert_sound(&a);
}

#[test]
fn a_folder_that_lacks_a_file_on_the_remote_does_not_arrive_until_a_push_mends_it() {
    let ([(_a, a), (_b, b)], (shared, remote)) = ([new_store(), new_store()], new_remote());
    for seeds in [0..300, 0..400, 0..401] {
        put(&a, "game", &build(seeds));
    }
    moved(a.push(&remote, &[]));
    fs::remove_file(file_on(&shared, 350)).unwrap();
    let pulled = b.pull(&remote, &[]).unwrap();
    assert_eq!((pulled.versions, pulled.failures.len()), (1, 1));
    assert_eq!(try_get(&b, "game").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(get(&b, "game@1"), build(0..300));
    assert_sound(&b);

    assert_eq!(moved(a.push(&remote, &[])), [0, 1]);
    let [versions, modules] = moved(b.pull(&remote, &[]));
    assert!(versions == 2 && modules < 8, "{modules}");
    assert_eq!(get(&b, "game"), build(0..401));
}

#[test]
fn a_folder_with_a_damaged_file_is_not_pushed() {
    let ((from, a), (_b, b), (_shared, remote)) = (new_store(), new_store(), new_remote());
    put(&a, "game", &build(0..300));
    put(&a, "game", &build(0..400));
    drop(a);
    spoil(&from, 350);
    let pushed = open(&from).push(&remote, &[]).unwrap();
    assert_eq!((pushed.versions, pushed.failures.len()), (1, 1));
    assert_eq!(moved(b.pull(&remote, &[]))[0], 1);
    assert_eq!(get(&b, "game"), build(0..300));
}

#[test]
fn a_pull_brings_back_what_a_repair_removed_and_only_the_lost_file_travels() {
    let ((folder, store), (_shared, remote)) = (new_store(), new_remote());
    put(&store, "game", &build(0..300));
    moved(store.push(&remote, &[]));
    drop(store);
    spoil(&folder, 5);
    let store = open(&folder);
    store.repair().unwrap();
    assert_eq!(moved(store.pull(&remote, &[])), [1, 1]);
    assert_eq!(get(&store, "game@1"), build(0..300));
}

#[test]
fn a_get_of_a_folder_reads_through() {
    let ((_a, a), (_shared, remote), empty) = (new_store(), new_remote(), scratch());
    put(&a, "game", &mixed_build());
    moved(a.push(&remote, &[]));
    let through = strict().remote(remote).open(&empty).unwrap();
    assert!(through.get_reference("game@1/copies/blur.spv").is_ok());
    assert_eq!(get(&through, "game"), mixed_build());
}

#[test]
fn a_path_in_a_version_that_is_here_needs_no_remote() {
    let ((folder, store), (shared, remote)) = (new_store(), new_remote());
    put(&store, "game", &mixed_build());
    fs::write(shared.path().join("irmod-remote"), "damaged").unwrap();
    let through = strict().remote(remote).open(&folder).unwrap();
    assert!(through.get_reference("game@1/blur.spv").is_ok());
    assert_eq!(through.get_reference("game@2/blur.spv").unwrap_err().kind(), ErrorKind::Malformed);
}

#[test]
fn a_push_by_name_finds_a_file_that_has_rotted_unless_it_has_a_new_folder_to_send() {
    let ((_a, a), (shared, remote)) = (new_store(), new_remote());
    put(&a, "game", &build(0..5));
    moved(a.push(&remote, &["game"]));
    let file = fs::File::options().write(true).open(file_on(&shared, 1)).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    std::io::Write::write_all(&mut &file, b"rot").unwrap();
    file.set_modified(modified).unwrap();
    drop(file);

    put(&a, "game", &build(0..6));
    assert_eq!([(); 2].map(|()| a.push(&remote, &["game"]).unwrap().mended), [0, 1]);
}

#[test]
fn a_folder_of_more_than_waits_in_memory_is_put_and_travels() {
    let ([(_a, a), (_b, b)], (_shared, remote)) = ([new_store(), new_store()], new_remote());
    let mut files = build(0..300);
    files.extend((0..4).map(|byte| (format!("{byte}/large"), vec![byte; 12 << 20])));
    put(&a, "game", &files);
    assert!(a.stats().unwrap().packs > 2);
    assert_eq!([moved(a.push(&remote, &[])), moved(b.pull(&remote, &[]))], [[1, modules(&a)]; 2]);
    assert!(get(&b, "game") == files);
}
