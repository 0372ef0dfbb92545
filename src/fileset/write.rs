//! Writing a folder whole, in place of an earlier build.
//!
//! The files go into a new scratch folder, in which there is no link to follow, and no file is opened
//! that exists already. That folder then takes the place of the old one.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::scratch::{self, NEW, OLD, Scratch};
use super::{access, mark, names, open_stores, walk};
use crate::error::{Error, InFile, Result};
use crate::{files, threads};

/// `names` are sorted and writable, and `read` gives the content of each.
pub(super) fn write(
    folder: &Path,
    names: &[&OsStr],
    read: impl Fn(usize) -> Result<Bytes> + Sync,
) -> Result<()> {
    files::check_outside_stores(folder).in_file(folder)?;
    clear_abandoned(folder);
    let earlier = EarlierBuild::find(folder, names, &read)?;
    let scratch = match &earlier {
        Some(earlier) => earlier.scratch(),
        None => scratch_beside(folder),
    };
    let scratch = scratch.in_file(folder)?;
    let new = scratch.path().join(NEW);
    fill(&new, folder, names, &read)?;
    match earlier {
        Some(earlier) => earlier.replace_with(&new, scratch),
        None => files::rename(&new, folder).in_file(folder),
    }
}

/// Clears both places in which a scratch folder may have been made.
fn clear_abandoned(folder: &Path) {
    let Ok(folder) = files::real_path(folder).or_else(|_| std::path::absolute(folder)) else {
        return;
    };
    for place in folder.ancestors().take(2) {
        scratch::clear_abandoned(place, &folder);
    }
}

fn scratch_beside(folder: &Path) -> io::Result<Scratch> {
    let folder = std::path::absolute(folder)?;
    let parent = folder.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(parent)?;
    Scratch::new(parent, &folder)
}

/// Fills the empty folder `new`. Errors name a file's place in `target`.
fn fill(
    new: &Path,
    target: &Path,
    names: &[&OsStr],
    read: impl Fn(usize) -> Result<Bytes> + Sync,
) -> Result<()> {
    let explain = |error: io::Error, name: &Path| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            let cause = "this file system takes another name for the same, as if by ignoring case";
            Error::invalid(cause).in_file(target.join(name))
        }
        _ => Error::from(error).in_file(target.join(name)),
    };
    for folder in names::folders_of(names) {
        fs::create_dir(new.join(folder)).map_err(|error| explain(error, folder))?;
    }
    threads::try_map(names.len(), |index| {
        let name = names[index];
        create_marked(&new.join(name), name, &read(index)?).map_err(|it| explain(it, name.as_ref()))
    })?;
    Ok(())
}

fn create_marked(path: &Path, name: &OsStr, content: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(content)?;
    mark::write(&file, path, mark::of(name, blake3::hash(content)));
    Ok(())
}

/// A folder of which nothing would be lost if it were replaced.
struct EarlierBuild {
    /// As the user gave it.
    shown: PathBuf,
    real: PathBuf,
    /// Paths within it, each as it was before it was checked.
    files: Vec<(PathBuf, Metadata)>,
    /// Each comes after those that are in it.
    folders: Vec<PathBuf>,
}

impl EarlierBuild {
    /// None if there is no such folder, and an error if it holds anything else.
    fn find(
        folder: &Path,
        names: &[&OsStr],
        read: impl Fn(usize) -> Result<Bytes> + Sync,
    ) -> Result<Option<Self>> {
        let real = match files::real_path(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            real => real.in_file(folder)?,
        };
        if !real.is_dir() {
            return Err(Error::invalid("this is not a folder").in_file(folder));
        }
        if open_stores::real_paths().iter().any(|store| store.starts_with(&real)) {
            let message =
                "this holds a store that is open, so it is left as it is; give a new folder";
            return Err(Error::invalid(message).in_file(folder));
        }
        let mut build = Self { shown: folder.into(), real, files: Vec::new(), folders: Vec::new() };
        let new_content = |name: &OsStr| names.binary_search(&name).ok().map(&read).transpose();
        build.list(names, new_content)?;
        threads::try_map(build.files.len(), |index| {
            let (relative, _) = &build.files[index];
            match build.is_replaceable(relative, new_content)? {
                true => Ok(()),
                false => Err(build.refusal(relative)),
            }
        })?;
        Ok(Some(build))
    }

    /// Stops at a file that is plainly another's, since the folder may be a whole disk.
    fn list(
        &mut self,
        names: &[&OsStr],
        new_content: impl Fn(&OsStr) -> Result<Option<Bytes>>,
    ) -> Result<()> {
        let walk = walkdir::WalkDir::new(&self.real).min_depth(1).contents_first(true);
        for entry in walk.sort_by_file_name() {
            let entry = entry.map_err(io::Error::from).in_file(&self.shown)?;
            let relative = entry.path().strip_prefix(&self.real).expect("it is within").to_owned();
            if entry.file_type().is_dir() {
                self.folders.push(relative);
                continue;
            }
            let path = entry.path();
            let metadata = path.symlink_metadata().in_file(path)?;
            let has_successor = || names.binary_search(&&*walk::name_of(&relative)).is_ok();
            let has_mark = || File::open(path).is_ok_and(|file| mark::is_evident(&file, path));
            let may_be_replaceable = metadata.is_file()
                && (has_successor()
                    || has_mark()
                    || self.is_replaceable(&relative, &new_content)?);
            if !may_be_replaceable {
                return Err(self.refusal(&relative));
            }
            self.files.push((relative, metadata));
        }
        Ok(())
    }

    fn is_replaceable(
        &self,
        relative: &Path,
        new_content: impl Fn(&OsStr) -> Result<Option<Bytes>>,
    ) -> Result<bool> {
        let path = self.real.join(relative);
        let name = walk::name_of(relative);
        let file = mark::inspect(&path, &name).in_file(&path)?;
        Ok(file.is_marked
            || new_content(&name)?.is_some_and(|it| blake3::hash(&it) == file.content))
    }

    fn refusal(&self, relative: &Path) -> Error {
        let name = walk::name_of(relative);
        let message = format_args!(
            "irmod did not write {name:?} here, or it has changed since, so the folder is left \
             as it is; move that file away, or give a new folder"
        );
        Error::invalid(message).in_file(&self.shown)
    }

    /// Beside the folder, unless that has to stay where it is, or no new one can be made like it.
    fn scratch(&self) -> io::Result<Scratch> {
        let within = || Scratch::new(&self.real, &self.real);
        let beside = || -> io::Result<Scratch> {
            let scratch = scratch_beside(&self.real)?;
            access::copy(&self.real, &scratch.path().join(NEW)).map(|()| scratch)
        };
        let current = std::env::current_dir().and_then(|current| files::real_path(&current));
        let is_current = current.is_ok_and(|current| current.starts_with(&self.real));
        if is_current || is_mount_point(&self.real) {
            return within();
        }
        beside().or_else(|_| within())
    }

    fn replace_with(self, new: &Path, scratch: Scratch) -> Result<()> {
        // From here on it may hold the old files, which are deleted only one by one.
        let (scratch, lock) = scratch.keep();
        let old = scratch.join(OLD);
        let swapped = match scratch.starts_with(&self.real) {
            true => self.swap_contents(new, &old),
            // A bind mount does not look like a mount point.
            false => self.swap_whole(new, &old).or_else(|_| self.swap_contents(new, &old)),
        };
        if swapped.is_ok() {
            self.delete_from(&old);
        } else {
            let _ = (fs::remove_dir_all(new), fs::remove_dir(&old));
        }
        drop(lock);
        let cleared = fs::remove_dir(&scratch);
        swapped.in_file(&self.shown)?;
        cleared.map_err(|_| {
            let message = format_args!(
                "the new files are in place, but some of the old were changed meanwhile or could \
                 not be deleted; they are in {}",
                old.display()
            );
            Error::invalid(message).in_file(&self.shown)
        })
    }

    /// Moves the folder to `old`, and `new` to its place.
    fn swap_whole(&self, new: &Path, old: &Path) -> io::Result<()> {
        // What `new` holds is deleted on failure, so the old files must never be there.
        files::rename(new, old)?;
        if exchange(old, &self.real).is_ok() {
            return Ok(());
        }
        files::rename(old, new)?;
        rename_all(&[(self.real.clone(), old.into()), (new.into(), self.real.clone())])
    }

    /// The same, for each thing at the top of the folder.
    fn swap_contents(&self, new: &Path, old: &Path) -> io::Result<()> {
        fs::create_dir(old)?;
        let mut renames = Vec::new();
        for (from, to) in [(&*self.real, old), (new, &*self.real)] {
            for entry in fs::read_dir(from)? {
                let entry = entry?;
                if !new.starts_with(entry.path()) {
                    renames.push((entry.path(), to.join(entry.file_name())));
                }
            }
        }
        rename_all(&renames)?;
        fs::remove_dir(new)
    }

    /// Deletes what was checked, and leaves whatever has come or changed since.
    fn delete_from(&self, old: &Path) {
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        threads::map(self.files.len(), |index| {
            let (relative, checked) = &self.files[index];
            let path = old.join(relative);
            if path.symlink_metadata().is_ok_and(|now| stamp(&now) == stamp(checked)) {
                let _ = fs::remove_file(path);
            }
        });
        for folder in &self.folders {
            let _ = fs::remove_dir(old.join(folder));
        }
        let _ = fs::remove_dir(old);
    }
}

/// If one fails, those before it are undone.
fn rename_all(renames: &[(PathBuf, PathBuf)]) -> io::Result<()> {
    for (done, (from, to)) in renames.iter().enumerate() {
        if let Err(error) = files::rename(from, to) {
            renames[..done].iter().rev().try_for_each(|(from, to)| files::rename(to, from))?;
            return Err(error);
        }
    }
    Ok(())
}

/// Swaps two folders in one step.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(unix)]
fn is_mount_point(folder: &Path) -> bool {
    use rustix::fs::{AtFlags, CWD, statat};
    let device = |path: &Path| statat(CWD, path, AtFlags::empty()).map(|stat| stat.st_dev);
    device(folder) != device(&folder.join(".."))
}

/// A real path ends in a link only where a volume with no drive letter is mounted.
#[cfg(not(unix))]
fn is_mount_point(folder: &Path) -> bool {
    folder.is_symlink()
}
