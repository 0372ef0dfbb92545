//! The order of the paths in a depfile, where that changes with the folder.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::places::Place;
use super::{Hole, hash_order};
use crate::cache::job::{Job, Role};
use crate::cache::search::{Input, Inputs, folder_of};
use crate::files;

fn sources(job: &Job) -> impl Iterator<Item = &PathBuf> {
    job.sources.iter().filter(|(_, role)| *role == Role::Source).map(|(path, _)| path)
}

/// Each rule of glslang's has its target, then the sources as they were given, and then the includes.
pub(super) fn sort_includes(job: &Job, holes: &[Hole], mut paths: &mut [String]) {
    // A relative path leaves no hole.
    let cut_sources = sources(job).filter(|path| path.is_absolute()).count();
    let is_target = |hole: &Hole| matches!(hole.places[..], [Place::Target(_), ..]);
    for rule in holes.chunk_by(|_, next| !is_target(next)) {
        let rule_paths;
        (rule_paths, paths) = paths.split_at_mut(rule.len());
        if let Some(includes) = rule_paths[1..].get_mut(cut_sources..) {
            includes.sort();
        }
    }
}

/// Puts the paths of the holes that have a turn in the order that glslc would.
pub(super) fn list_includes_by_hash(holes: &[Hole], paths: &mut [String]) -> Option<()> {
    let includes: Vec<usize> = (0..holes.len()).filter(|&at| holes[at].turn.is_some()).collect();
    let mut as_read = includes.clone();
    as_read.sort_by_key(|&at| holes[at].turn);
    let as_read = as_read.into_iter().map(|at| std::mem::take(&mut paths[at])).collect();
    for (at, path) in includes.into_iter().zip(hash_order::as_listed(as_read)?) {
        paths[at] = path;
    }
    Some(())
}

/// For each of the `listed` paths that is an include, how many glslc read before it. This is a
/// guess, which takes no account of conditions.
pub(super) fn turns(job: &Job, inputs: &Inputs, listed: &[String]) -> Vec<Option<usize>> {
    let listed_paths: HashSet<_> = listed.iter().map(String::as_str).collect();
    let includes_of = |path: &Path, file: &Input| -> Vec<&str> {
        let find = |name: &String| {
            let folders = [folder_of(path)].into_iter().chain(job.folders.iter().map(|it| &**it));
            let mut candidates = folders.map(|folder| folder.join(name));
            candidates.find_map(|candidate| listed_paths.get(candidate.to_str()?).copied())
        };
        file.includes().iter().rev().filter_map(find).collect()
    };
    let by_real_path: HashMap<_, _> = inputs.files.iter().map(|it| (&it.canonical, it)).collect();

    let source = inputs.files.iter().find(|file| Some(&file.path) == sources(job).next());
    let mut pending = source.map_or(Vec::new(), |file| includes_of(&file.path, file));
    let mut turns = HashMap::default();
    while let Some(path) = pending.pop() {
        if turns.contains_key(path) {
            continue;
        }
        turns.insert(path, turns.len());
        let file = files::real_path(path.as_ref()).ok().and_then(|real| by_real_path.get(&real));
        pending.extend(file.into_iter().flat_map(|file| includes_of(path.as_ref(), file)));
    }
    listed.iter().map(|path| turns.get(path.as_str()).copied()).collect()
}
