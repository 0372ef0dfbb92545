//! Opening a stored module, whose parts are then read as they are needed.

use std::path::Path;
use std::sync::OnceLock;

use bytes::Bytes;

use super::container::Container;
use super::layout::{self, Form, Version};
use super::{Encoding, Storage, compress, manifest, v1};
use crate::error::{Error, Place, Result};
use crate::module::{self, BLOCK_LEN, Block, Identity, Manifest, Module, Shard, Source};

/// How much of a file is read first, in the hope that it holds the head.
const FIRST_READ_BYTES: u64 = 4096;

impl Module {
    /// Opens an `.irm` file of either form. A large one stays open, and each part is read and
    /// checked when it is first needed.
    ///
    /// For a native file, see [`Schema::import`](crate::Schema::import).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_storage(Storage::open(path)?, Some(path.display().to_string()))
    }

    /// Reads an `.irm` in place from a buffer, such as a `Vec<u8>` or `include_bytes!`. Blocks are
    /// copied only if the buffer does not start at a multiple of eight.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        Self::from_storage(Storage::Memory(Bytes::from_owner(bytes)), None)
    }

    /// Checks every checksum, the whole structure, and any digest of the content that the file
    /// states. The digest of a native file takes that file's dialect to check.
    pub(crate) fn check_irm(&self) -> Result<()> {
        self.check_parts()?;
        if !self.is_stored() {
            return Ok(());
        }
        self.check_encoding()?;
        if let Some(&Identity::Content(stated)) = self.identity().get()
            && self.content_digest()? != stated
        {
            return Err(self.blame(Error::malformed("the content has another digest")));
        }
        Ok(())
    }

    /// The form that the module was read from, or else the plain one.
    #[doc(hidden)]
    pub fn encoding(&self) -> Encoding {
        if self.is_compressed() { Encoding::Compressed } else { Encoding::Plain }
    }

    /// `origin` is the name that errors give.
    #[doc(hidden)]
    pub fn from_storage(storage: Storage, origin: Option<String>) -> Result<Self> {
        match open(storage) {
            Ok((manifest, source)) => Ok(Self::lazy(manifest, source, origin)),
            Err(error) => Err(match origin {
                Some(origin) => error.in_file(origin),
                None => error,
            }),
        }
    }
}

fn open(storage: Storage) -> Result<(Manifest, Box<dyn Source>)> {
    crate::limits::check("bytes", storage.len(), crate::limits::MODULE_BYTES)?;
    let start = match &storage {
        Storage::Memory(all) => all.clone(),
        Storage::File(file) => file.read(0, file.len.min(FIRST_READ_BYTES))?,
    };
    if layout::read_version(&start)? == Version::One {
        return v1::open(storage, &start);
    }
    let container = Container::open(storage, start)?;
    let offset = Place::Offset(container.start(0));
    let opened = match container.form {
        Form::Plain => Plain::open(container),
        Form::Compressed => Compressed::open(container),
        Form::Preset => open_preset(&container),
    };
    opened.map_err(|error| error.at(offset))
}

fn open_preset(container: &Container) -> Result<(Manifest, Box<dyn Source>)> {
    compress::check_available()?;
    match container.section_count() {
        1 => compress::preset::decode(container.first()),
        _ => Err(layout::unlisted()),
    }
}

/// Checks a section, and hands it to `parse`. An error gets the section's offset.
fn read_section<T>(
    container: &Container,
    index: usize,
    parse: impl FnOnce(Bytes) -> Result<T>,
) -> Result<T> {
    let parsed = container.read(index).and_then(parse);
    parsed.map_err(|error| error.at(Place::Offset(container.start(index))))
}

struct Plain {
    container: Container,
    first_shard: usize,
    first_attachment: usize,
}

impl Plain {
    fn open(container: Container) -> Result<(Manifest, Box<dyn Source>)> {
        let mut manifest = manifest::read(container.first(), Version::Two)?;
        manifest.checksum = Some(container.checksum());
        let first_shard = 1 + (manifest.ops.instruction_count() as usize).div_ceil(BLOCK_LEN);
        let first_attachment = first_shard + manifest.shard_count;
        if container.section_count() != first_attachment + manifest.attachments.len() {
            return Err(layout::unlisted());
        }
        Ok((manifest, Box::new(Self { container, first_shard, first_attachment })))
    }

    /// Refuses a block or a shard that is too large, without reading it.
    fn read<T>(&self, index: usize, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        module::check_block_size(self.container.len(index))
            .map_err(|error| error.at(Place::Offset(self.container.start(index))))?;
        read_section(&self.container, index, parse)
    }
}

impl Source for Plain {
    fn block(&self, module: &Module, index: usize) -> Result<Block> {
        self.read(1 + index, |bytes| Block::read(bytes, module, index))
    }

    fn shard(&self, module: &Module, index: usize) -> Result<Shard> {
        self.read(self.first_shard + index, |bytes| Shard::read(bytes, module.len()))
    }

    fn attachment(&self, index: usize) -> Result<Bytes> {
        self.container.read(self.first_attachment + index)
    }

    fn is_compressed(&self) -> bool {
        false
    }

    fn is_in_place(&self) -> bool {
        true
    }
}

struct Compressed {
    container: Container,
    decoded: OnceLock<compress::Decoded>,
}

impl Compressed {
    const CODE: usize = 1;
    const FIRST_ATTACHMENT: usize = 2;

    fn open(container: Container) -> Result<(Manifest, Box<dyn Source>)> {
        let manifest = manifest::read(&compress::unpack(container.read(0)?)?, Version::Two)?;
        let count = Self::FIRST_ATTACHMENT + manifest.attachments.len();
        if container.section_count() != count {
            return Err(layout::unlisted());
        }
        if manifest.identity.is_none() {
            return Err(Error::malformed("the file is compressed, but states no digest"));
        }
        Ok((manifest, Box::new(Self { container, decoded: OnceLock::new() })))
    }

    fn decoded(&self, module: &Module) -> Result<&compress::Decoded> {
        compress::Decoded::get_or_decode(&self.decoded, || {
            let decode = |section| compress::decode(&compress::unpack(section)?, module);
            read_section(&self.container, Self::CODE, decode)
        })
    }
}

impl Source for Compressed {
    fn block(&self, module: &Module, index: usize) -> Result<Block> {
        Ok(self.decoded(module)?.blocks[index].clone())
    }

    fn shard(&self, module: &Module, index: usize) -> Result<Shard> {
        Ok(self.decoded(module)?.shards[index].clone())
    }

    fn attachment(&self, index: usize) -> Result<Bytes> {
        read_section(&self.container, Self::FIRST_ATTACHMENT + index, compress::unpack)
    }

    fn is_compressed(&self) -> bool {
        true
    }
}
