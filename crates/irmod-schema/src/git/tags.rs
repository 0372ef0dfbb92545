//! A repository's tags, in the order of their version numbers.

use irmod_core::Result;

use super::commit::Commit;
use super::repository::Repository;

/// One run of digits or of letters in a tag, or its end. So `1.0rc1 < 1.0 < 1.0.1 < 1.10`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Word(&'a str),
    End,
    /// How many digits it has, and those.
    Number(usize, &'a str),
}

impl Repository {
    /// The names of the tags that match a pattern of `git tag --list`, from the oldest version on.
    pub fn tags(&self, pattern: &str) -> Result<Vec<String>> {
        let listing = self.text(&["tag", "--list", "--no-column", "--", pattern])?;
        let mut tags: Vec<_> = listing.lines().collect();
        tags.sort_by_cached_key(|tag| (version_in(tag), *tag));
        Ok(tags.into_iter().map(str::to_owned).collect())
    }
}

impl Commit {
    /// The commit of a tag, even if a branch has its name.
    pub fn of_tag(repository: &Repository, tag: &str) -> Result<Self> {
        Ok(Self { revision: tag.into(), ..Self::find(repository, &format!("refs/tags/{tag}"))? })
    }

    /// Whether `other` was made from it, in one step or more.
    pub fn is_before(&self, other: &Self) -> Result<bool> {
        let arguments = ["merge-base", "--is-ancestor", &self.hash, &other.hash];
        Ok(self.hash != other.hash && self.repository.run(&arguments)?.status.success())
    }
}

pub(crate) fn has_version(tag: &str) -> bool {
    tag.contains(|c: char| c.is_ascii_digit())
}

pub(crate) fn is_earlier_version(tag: &str, other: &str) -> bool {
    version_in(tag) < version_in(other)
}

fn version_in(tag: &str) -> Vec<Part<'_>> {
    let mut rest = tag.trim_start_matches(|c: char| !c.is_ascii_digit());
    let mut parts = Vec::new();
    while let Some(first) = rest.chars().next() {
        let is_number = first.is_ascii_digit();
        let ends_run = |c: char| !c.is_alphanumeric() || c.is_ascii_digit() != is_number;
        let (run, after) = rest.split_at(rest.find(ends_run).unwrap_or(rest.len()));
        let digits = run.trim_start_matches('0');
        parts.push(if is_number { Part::Number(digits.len(), digits) } else { Part::Word(run) });
        rest = after.trim_start_matches(|c: char| !c.is_alphanumeric());
    }
    parts.push(Part::End);
    parts
}

#[cfg(test)]
mod tests {
    use super::is_earlier_version;

    #[test]
    fn tags_sort_as_versions() {
        let tags = ["0.9", "v1.0a2", "v1.0-rc1", "1.0rc10", "v1.0", "1.0.1", "vm-1.02", "v1.10"];
        assert!(tags.is_sorted_by(|a, b| is_earlier_version(a, b)));
    }
}
