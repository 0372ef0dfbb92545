//! Slang's RIFF: a tree of chunks, each aligned by padding that goes before it.

use std::io::{self, Write};

use bytes::Bytes;
use irmod_core::limits;
use irmod_core::{Error, Result};

pub(super) type Tag = [u8; 4];

const CHUNK_HEADER: usize = 8;
const LIST_HEADER: usize = 12;

pub(super) struct Riff {
    pub root: Chunk,
    /// 2 up to Slang 2025.24.1, and 8 since.
    pub alignment: usize,
}

pub(super) struct Chunk {
    /// A data chunk's tag, or a list's type.
    pub tag: Tag,
    /// Where the chunk's content was in the file.
    pub offset: usize,
    body: Body,
}

enum Body {
    Data(Bytes),
    /// With its own tag, `RIFF` or `LIST`.
    List(Tag, Vec<Chunk>),
}

/// With 8-byte alignment, padding takes the place of the first child's tag.
pub(super) fn alignment(file: &[u8]) -> usize {
    if file.get(12..16) == Some(&[0; 4]) { 8 } else { 2 }
}

impl Riff {
    pub fn parse(file: &Bytes) -> Result<Self> {
        let alignment = alignment(file);
        let (root, end) = Chunk::parse(file, 0, alignment, 0)?;
        if end < file.len() {
            let message = format_args!("{} bytes follow the end of the module", file.len() - end);
            return Err(Error::malformed(message).at_offset(end));
        }
        Ok(Self { root, alignment })
    }

    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        limits::check(
            "bytes in a RIFF file",
            self.root.len(self.alignment) as u64,
            u32::MAX.into(),
        )?;
        Ok(self.root.write(self.alignment, out)?)
    }

    /// Every data chunk in order, each with the tags that lead to it from the root.
    pub fn leaves(&self) -> Vec<(Vec<Tag>, Bytes)> {
        let (mut leaves, mut pending) = (Vec::new(), vec![(Vec::new(), &self.root)]);
        while let Some((mut path, chunk)) = pending.pop() {
            path.push(chunk.tag);
            match &chunk.body {
                Body::Data(bytes) => leaves.push((path, bytes.clone())),
                Body::List(_, children) => {
                    pending.extend(children.iter().rev().map(|child| (path.clone(), child)));
                }
            }
        }
        leaves
    }

    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.root.len(self.alignment));
        self.write(&mut bytes).map(|()| bytes)
    }
}

impl Chunk {
    /// The first list of this type, here or below.
    pub fn find_list(&mut self, tag: &Tag) -> Option<&mut Chunk> {
        if self.tag == *tag && matches!(self.body, Body::List(..)) {
            return Some(self);
        }
        self.children().iter_mut().find_map(|child| child.find_list(tag))
    }

    /// The first data chunk with this tag among the children, and its offset.
    pub fn data(&mut self, tag: &Tag) -> Option<(&mut Bytes, usize)> {
        self.children().iter_mut().find_map(|child| match &mut child.body {
            Body::Data(bytes) if child.tag == *tag => Some((bytes, child.offset)),
            _ => None,
        })
    }

    /// Every data chunk, here or below, with its tag.
    pub fn data_chunks(&self) -> Vec<(Tag, &Bytes)> {
        match &self.body {
            Body::Data(bytes) => vec![(self.tag, bytes)],
            Body::List(_, children) => children.iter().flat_map(Self::data_chunks).collect(),
        }
    }

    fn children(&mut self) -> &mut [Chunk] {
        match &mut self.body {
            Body::List(_, children) => children,
            Body::Data(_) => &mut [],
        }
    }

    /// The chunk at `start` of what its parent holds, and where it ends.
    fn parse(parent: &Bytes, start: usize, alignment: usize, depth: u64) -> Result<(Self, usize)> {
        limits::check("levels of chunks", depth, limits::SYNTAX_DEPTH)
            .map_err(|error| error.at_offset(start))?;
        let cut_short = |needed: usize| {
            if depth > 0 {
                return Error::malformed("a chunk runs past the end of its list").at_offset(start);
            }
            let cause = format!("the file is truncated: it has {} of {needed} bytes", parent.len());
            Error::malformed(cause).at_offset(parent.len())
        };
        let word = |at: usize, within: usize| -> Result<Tag> {
            let bytes = parent[..within].get(at..).and_then(<[u8]>::first_chunk);
            bytes.copied().ok_or_else(|| cut_short(at + 4))
        };
        let tag = word(start, parent.len())?;
        let size = u32::from_le_bytes(word(start + 4, parent.len())?);
        let offset = start + CHUNK_HEADER;
        let end = offset.saturating_add(size as usize);
        if end > parent.len() {
            return Err(cut_short(end));
        }
        if !matches!(&tag, b"RIFF" | b"LIST") {
            return Ok((Self { tag, offset, body: Body::Data(parent.slice(offset..end)) }, end));
        }
        let list_type = word(offset, end)?;
        let content = parent.slice(..end);
        let mut children = Vec::new();
        let mut at = start + LIST_HEADER;
        while at < end {
            let child_start = at.next_multiple_of(alignment);
            let (child, child_end) = Self::parse(&content, child_start, alignment, depth + 1)?;
            at = child_end;
            children.push(child);
        }
        Ok((Self { tag: list_type, offset, body: Body::List(tag, children) }, end))
    }

    fn len(&self, alignment: usize) -> usize {
        match &self.body {
            Body::Data(bytes) => CHUNK_HEADER + bytes.len(),
            Body::List(_, children) => children.iter().fold(LIST_HEADER, |len, child| {
                len.next_multiple_of(alignment) + child.len(alignment)
            }),
        }
    }

    fn write(&self, alignment: usize, out: &mut dyn Write) -> io::Result<()> {
        let size = ((self.len(alignment) - CHUNK_HEADER) as u32).to_le_bytes();
        match &self.body {
            Body::Data(bytes) => {
                out.write_all([self.tag, size].as_flattened())?;
                out.write_all(bytes)
            }
            Body::List(tag, children) => {
                out.write_all([*tag, size, self.tag].as_flattened())?;
                let mut len = LIST_HEADER;
                for child in children {
                    let start = len.next_multiple_of(alignment);
                    out.write_all(&[0; 8][..start - len])?;
                    child.write(alignment, out)?;
                    len = start + child.len(alignment);
                }
                Ok(())
            }
        }
    }
}
