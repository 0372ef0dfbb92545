//! The byte streams of the codec. Values of one kind compress best together, but a small module
//! does better with its instructions' values interleaved, since then whole instructions repeat.

use crate::error::{Error, Result};
use crate::wire::{Reader, put_number};

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Shapes,
    Types,
    References,
    Targets,
    Literals,
    NativeIds,
    Locations,
    Symbols,
    Strings,
}

const COUNT: usize = Stream::Strings as usize + 1;

/// Which buffer each stream goes to.
fn routes(interleaved: bool) -> [u8; COUNT] {
    std::array::from_fn(|stream| match interleaved && stream < Stream::Symbols as usize {
        true => 0,
        false => stream as u8,
    })
}

/// Strings in the last buffer, and all else in the first.
const HALVES: [u8; COUNT] = {
    let mut routes = [0; COUNT];
    routes[COUNT - 1] = COUNT as u8 - 1;
    routes
};

fn halves<T: Default>(code: T, text: T) -> [T; COUNT] {
    let mut buffers: [T; COUNT] = Default::default();
    (buffers[0], buffers[COUNT - 1]) = (code, text);
    buffers
}

pub(super) struct Writers {
    buffers: [Vec<u8>; COUNT],
    routes: [u8; COUNT],
}

impl Writers {
    pub fn new(interleaved: bool) -> Self {
        Self { buffers: Default::default(), routes: routes(interleaved) }
    }

    /// Appends strings to `text`, and all else to `code`.
    pub fn continuing(code: Vec<u8>, text: Vec<u8>) -> Self {
        Self { buffers: halves(code, text), routes: HALVES }
    }

    /// What [`continuing`](Self::continuing) was given, with all that was put since.
    pub fn into_halves(self) -> [Vec<u8>; 2] {
        let [code, .., text] = self.buffers;
        [code, text]
    }

    #[inline]
    pub fn buffer(&mut self, stream: Stream) -> &mut Vec<u8> {
        &mut self.buffers[self.routes[stream as usize] as usize]
    }

    #[inline]
    pub fn put(&mut self, stream: Stream, value: impl Into<u64>) {
        put_number(self.buffer(stream), value.into());
    }

    /// A prefix that says how the buffers divide, and then the buffers.
    pub fn into_pieces(self) -> Vec<Vec<u8>> {
        let mut prefix = vec![u8::from(self.routes == routes(true))];
        self.buffers.iter().for_each(|buffer| put_number(&mut prefix, buffer.len() as u64));
        std::iter::once(prefix).chain(self.buffers).collect()
    }
}

pub(super) struct Readers<'a> {
    buffers: [Reader<'a>; COUNT],
    routes: [u8; COUNT],
}

impl<'a> Readers<'a> {
    pub fn new(mut pieces: Reader<'a>) -> Result<Self> {
        let routes = match pieces.number()? {
            flag @ 0..=1 => routes(flag == 1),
            _ => return Err(Error::malformed("the streams are arranged in an unknown way")),
        };
        let mut lens = [0; COUNT];
        for len in &mut lens {
            *len = pieces.count()?;
        }
        let mut buffers = [Reader::default(); COUNT];
        for (buffer, len) in buffers.iter_mut().zip(lens) {
            *buffer = Reader(pieces.take(len)?);
        }
        pieces.finish()?;
        Ok(Self { buffers, routes })
    }

    pub fn of_halves(code: Reader<'a>, text: Reader<'a>) -> Self {
        Self { buffers: halves(code, text), routes: HALVES }
    }

    #[inline(always)]
    pub fn get(&mut self, stream: Stream) -> &mut Reader<'a> {
        &mut self.buffers[self.routes[stream as usize] as usize]
    }

    pub fn finish(self) -> Result<()> {
        self.buffers.into_iter().try_for_each(Reader::finish)
    }
}
