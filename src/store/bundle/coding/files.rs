//! Coding a family of native files: as words those that suit it, and the rest as bytes.

use irmod_core::bundle::coding::vocabulary::tag;
use irmod_core::bundle::coding::{Content, group};
use irmod_core::wire::put_number;

use super::family::{self, CodedFamily, Grouped};
use super::groups;
use super::instructions;
use super::member::Member;
use super::sorting::File;
use super::words::{self, Listing};
use crate::error::Result;
use crate::threads;

/// `bundle_modules` is how many there are in all families.
pub(super) fn encode(files: &[File], bundle_modules: usize) -> Result<Vec<CodedFamily>> {
    let listing = |index: usize| Listing::new(&files[index].module, &files[index].bytes);
    let (mut listed, mut unlisted) = (Vec::new(), Vec::new());
    for (file, listing) in files.iter().zip(threads::try_map(files.len(), listing)?) {
        match listing {
            Some(listing) => listed.push((file, listing)),
            None => unlisted.push(file),
        }
    }

    let (in_words, misfits) = family::of_survivors(
        listed,
        |files| as_words(files, bundle_modules),
        |(file, _), content| is_file(file, content),
    )?;
    unlisted.extend(misfits.into_iter().map(|(file, _)| file));
    let (in_bytes, misfits) = family::of_survivors(
        unlisted,
        |files| as_bytes(files, bundle_modules),
        |file, content| is_file(file, content),
    )?;
    let alone = misfits.into_iter().map(|file| instructions::alone(&file.module));
    in_words.into_iter().chain(in_bytes).map(Ok).chain(alone).collect()
}

fn is_file(file: &File, content: Content) -> bool {
    matches!(content, Content::File(bytes) if bytes == file.bytes)
}

fn as_words(files: &[(&File, Listing)], bundle_modules: usize) -> Result<Grouped> {
    let listings: Vec<_> = files.iter().map(|(_, listing)| listing).collect();
    let (patterns, codes) = words::encode(&listings);
    let members = files.iter().zip(codes).map(|((file, _), code)| member(file, code));
    groups::encode(tag::WORDS, &patterns, &Vec::from_iter(members), bundle_modules)
}

fn as_bytes(files: &[&File], bundle_modules: usize) -> Result<Grouped> {
    let members = files.iter().map(|file| member(file, file.bytes.to_vec()));
    groups::encode(tag::BYTES, &[], &Vec::from_iter(members), bundle_modules)
}

fn member(file: &File, code: Vec<u8>) -> Member {
    let mut lens = Vec::new();
    put_number(&mut lens, code.len() as u64);
    Member { digest: file.digest, lens, code, rest: group::checksum(&file.bytes).to_vec() }
}
