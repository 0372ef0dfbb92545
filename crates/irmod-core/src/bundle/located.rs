//! Getting a file into a buffer of the caller's, with no copy.

use std::fmt;

use super::coding::CodedFile;
use super::layer::Layer;
use super::read::Bundle;
use crate::error::{Error, Result};

/// A file of a bundle whose size is known. See [`Bundle::locate`].
pub struct Located<'a> {
    name: &'a str,
    file: File<'a>,
}

enum File<'a> {
    Coded(CodedFile, &'a Layer),
    /// It had to be decoded to learn its size.
    Decoded(Vec<u8>),
}

impl Bundle {
    /// The first half of a [`read`](Self::read), for a caller that provides the memory.
    ///
    /// ```no_run
    /// # let bundle = irmod_core::bundle::Bundle::open("shaders.irb")?;
    /// # let mut arena = vec![0; 1 << 20];
    /// let file = bundle.locate("blur.comp.spv")?;
    /// file.read_into(&mut arena[..file.size()])?;
    /// # Ok::<(), irmod_core::Error>(())
    /// ```
    #[inline]
    pub fn locate<'a>(&'a self, name: &'a str) -> Result<Located<'a>> {
        let file = match self.entry(name)?.coded_file()? {
            Some((file, layer)) => File::Coded(file, layer),
            None => File::Decoded(self.read(name)?),
        };
        Ok(Located { name, file })
    }
}

impl Located<'_> {
    /// The number of bytes in the file.
    #[inline]
    pub fn size(&self) -> usize {
        match &self.file {
            File::Coded(file, _) => file.len,
            File::Decoded(file) => file.len(),
        }
    }

    /// Fills a buffer of that size with the file. After an error, it may hold anything.
    #[inline]
    pub fn read_into(&self, buffer: &mut [u8]) -> Result<()> {
        if buffer.len() != self.size() {
            let (name, size, room) = (self.name, self.size(), buffer.len());
            let message = format_args!("{name:?} has {size} bytes, and the buffer has {room}");
            return Err(Error::invalid(message));
        }
        match &self.file {
            File::Coded(file, layer) => {
                file.decode_into(buffer, || layer.origin(self.name))
                    .map_err(|it| layer.blame(it))?;
            }
            File::Decoded(file) => buffer.copy_from_slice(file),
        }
        Ok(())
    }
}

impl fmt::Debug for Located<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Located").field(&self.name).field(&self.size()).finish()
    }
}
