//! The `DXBC` container, and the header of the part that holds the program.

use std::io::{self, Read};

use irmod_core::limits;
use irmod_core::schema::SpecVersion;
use irmod_core::{Error, Result};

/// The attachment that holds the whole file.
pub(crate) const CONTAINER: &str = "container";

const MAGIC: &[u8; 4] = b"DXBC";
const SIZE_OFFSET: usize = 24;
const PART_COUNT_OFFSET: usize = 28;
const DIRECTORY_OFFSET: usize = 32;

pub(super) const PROGRAM: &[u8; 4] = b"DXIL";
/// What fxc writes in its place: shaders, libraries and effects.
const OLD_PROGRAMS: [&[u8; 4]; 4] = [b"SHEX", b"SHDR", b"LIBF", b"FX10"];

/// By `DXIL::ShaderKind`, spelled as the op tables do.
pub(super) const STAGES: [&str; 16] = [
    "Pixel",
    "Vertex",
    "Geometry",
    "Hull",
    "Domain",
    "Compute",
    LIBRARY,
    "RayGeneration",
    "Intersection",
    "AnyHit",
    "ClosestHit",
    "Miss",
    "Callable",
    "Mesh",
    "Amplification",
    "Node",
];
pub(super) const LIBRARY: &str = "Library";

/// A run of the file's bytes.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

pub(super) struct Container<'a> {
    pub parts: Vec<(&'a [u8; 4], Span<'a>)>,
}

pub(super) struct ProgramHeader<'a> {
    /// The stage in the upper half, and the shader model in the lowest byte.
    profile: u32,
    /// 106 for DXIL 1.6, which is that of shader model 6.6.
    pub module_version: u64,
    pub bitcode: Span<'a>,
}

impl ProgramHeader<'_> {
    /// An index in [`STAGES`], unless a later compiler has added it.
    pub fn stage(&self) -> u32 {
        self.profile >> 16
    }

    pub fn shader_model(&self) -> SpecVersion {
        let model = self.profile as u8;
        SpecVersion { major: model >> 4, minor: model & 0xf }
    }
}

pub(super) fn matches(start: &[u8]) -> bool {
    start.starts_with(MAGIC)
}

/// Whether a file is a sound container of something else than DXIL: an old shader, or a root
/// signature alone. `rest` is what follows `start`.
pub(crate) fn is_other_container(start: &[u8], rest: impl Read) -> io::Result<bool> {
    if !matches(start) {
        return Ok(false);
    }
    let mut file = start.to_vec();
    rest.take(limits::MODULE_BYTES).read_to_end(&mut file)?;
    let Ok(container) = Container::parse(&file) else { return Ok(false) };
    let is_old = OLD_PROGRAMS.iter().any(|tag| container.part(tag).is_some());
    let is_root_signature = matches!(container.parts[..], [(b"RTS0", _)]);
    Ok(container.part(PROGRAM).is_none() && (is_old || is_root_signature))
}

/// The name of a stage. One that a later compiler adds goes by its number.
pub(super) fn stage_name(kind: u64) -> String {
    let known = usize::try_from(kind).ok().and_then(|kind| STAGES.get(kind));
    known.map_or_else(|| format!("stage {kind}"), |&name| name.to_owned())
}

impl<'a> Span<'a> {
    pub fn slice(self, start: usize, len: usize, what: &str) -> Result<Self> {
        match self.bytes.get(start..).and_then(|rest| rest.get(..len)) {
            Some(bytes) => Ok(Self { bytes, offset: self.offset + start }),
            None => Err(Error::malformed(format_args!(
                "the file is truncated or damaged: there is no room for {what}"
            ))
            .at_offset(self.offset + start.min(self.bytes.len()))),
        }
    }

    /// Reads this as a part that holds a program.
    pub fn program(self) -> Result<ProgramHeader<'a>> {
        /// Where the bitcode's own header starts, which its offset counts from.
        const BITCODE_HEADER: usize = 8;
        // The offsets of the fields in the part.
        const PROFILE: usize = 0;
        const VERSION: usize = 12;
        const BITCODE_START: usize = 16;
        const BITCODE_LEN: usize = 20;
        /// The minor shader model of a library that is only for linking.
        const NO_MINOR: u32 = 0xf;

        let field = |at| self.number(at, "the program's header");
        let header_len = self.bytes.len().saturating_sub(BITCODE_HEADER);
        let header = self.slice(BITCODE_HEADER, header_len, "a program")?;
        if !header.bytes.starts_with(PROGRAM) {
            return Err(Error::malformed("the DXIL part has no program").at_offset(header.offset));
        }
        let profile = field(PROFILE)? as u32;
        let [dxil_minor, dxil_major, ..] = (field(VERSION)? as u32).to_le_bytes().map(u32::from);
        let model_minor = match profile & 0xf {
            NO_MINOR => 0,
            minor => minor,
        };
        // The two minor versions agree in any compiler's output.
        let module_version = u64::from(100 * dxil_major + dxil_minor.max(model_minor));
        let bitcode = header.slice(field(BITCODE_START)?, field(BITCODE_LEN)?, "the bitcode")?;
        Ok(ProgramHeader { profile, module_version, bitcode })
    }

    fn four(self, start: usize, what: &str) -> Result<&'a [u8; 4]> {
        Ok(self.slice(start, 4, what)?.bytes.try_into().expect("four bytes"))
    }

    pub fn number(self, start: usize, what: &str) -> Result<usize> {
        Ok(u32::from_le_bytes(*self.four(start, what)?) as usize)
    }
}

impl<'a> Container<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let file = Span { bytes: file, offset: 0 };
        let size = file.number(SIZE_OFFSET, "the header")?;
        if size > file.bytes.len() {
            let cause = format!("the file is truncated: its header gives a size of {size} bytes");
            return Err(Error::malformed(cause).at_offset(file.bytes.len()));
        }
        let file = file.slice(0, size, "the container")?;
        let part = |index| {
            let start = file.number(DIRECTORY_OFFSET + 4 * index, "the list of parts")?;
            let header = file.slice(start, 8, "a part's header")?;
            let data = file.slice(start + 8, header.number(4, "a size")?, "a part")?;
            Ok((header.four(0, "a tag")?, data))
        };
        let count = file.number(PART_COUNT_OFFSET, "the header")?;
        Ok(Self { parts: (0..count).map(part).collect::<Result<_>>()? })
    }

    pub fn part(&self, tag: &[u8; 4]) -> Option<Span<'a>> {
        self.parts.iter().find(|(own, _)| *own == tag).map(|&(_, data)| data)
    }

    pub fn program(&self) -> Result<ProgramHeader<'a>> {
        self.part(PROGRAM).ok_or_else(|| self.no_program())?.program()
    }

    fn no_program(&self) -> Error {
        let old = OLD_PROGRAMS.iter().find_map(|tag| self.part(tag));
        let tags: Vec<_> = self.parts.iter().map(|it| it.0.escape_ascii().to_string()).collect();
        let cause = match old {
            Some(_) => "this is an old DXBC shader (shader model 5.1 or earlier), with no DXIL \
                        part; compile it with dxc for shader model 6"
                .to_owned(),
            None => format!("this DXBC container has no DXIL part, only [{}]", tags.join(", ")),
        };
        Error::unsupported(cause).at_offset(old.map_or(0, |part| part.offset - 8))
    }
}
