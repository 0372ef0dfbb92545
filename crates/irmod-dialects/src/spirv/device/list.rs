//! A device as a plain list of what it has.

use std::collections::BTreeSet;

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::requirements::{Cause, CauseKind, Device, DeviceText, Reader, VersionLimit};
use irmod_core::schema::{Enumerant, SpecVersion};

use super::code::Code;
use super::demand::{CAPABILITY, Demand, What};
use super::registry::{self, Name};
use super::support::{Stated, Support};
use super::uses;
use super::version::{self, SPIRV_1_4_EXTENSION};
use crate::interface::Reflection;
use crate::spirv::dialect::DIALECT;
use crate::spirv::interface::SpirvReflection;
use crate::spirv::table::schema;

const EXPECTED: &str = "a SPIR-V capability, extension or version, or a Vulkan feature for shaders";

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct List {
    name: String,
    version: Option<VersionLimit>,
    /// Those that are listed, and those that they imply.
    capabilities: BTreeSet<u32>,
    extensions: BTreeSet<String>,
    /// None if the list has no word of Vulkan's, and so may be for any API.
    vulkan: Option<Support>,
}

enum Word<'a> {
    Version(VersionLimit),
    Capability(&'static Enumerant),
    /// A capability that Vulkan has, and no grammar yet. No release accepts a module that needs it.
    NewerCapability,
    Extension(&'a str),
    /// None for an extension that has no bearing on shaders.
    Vulkan(Option<Name>),
}

/// Each capability under each of its names.
struct Capabilities(HashMap<&'static str, &'static Enumerant>);

impl Capabilities {
    fn new() -> Self {
        let all = schema().latest().enumeration(CAPABILITY).into_iter();
        let all = all.flat_map(|kind| kind.enumerants());
        Self(all.flat_map(|it| it.names().map(move |name| (name, it))).collect())
    }

    fn classify<'a>(&self, word: &'a str) -> Option<Word<'a>> {
        if let Some(capability) = self.0.get(word) {
            return Some(Word::Capability(capability));
        }
        if registry::suppliers_of_capability(word).is_some() {
            return Some(Word::NewerCapability);
        }
        if is_extension(word, "SPV_") {
            return Some(Word::Extension(word));
        }
        let as_version = word.replace("VK_VERSION_", "vulkan");
        if let Some(version) = version::parse(&as_version) {
            return Some(Word::Version(version));
        }
        let name = registry::known(word);
        (name.is_some() || is_extension(word, "VK_")).then_some(Word::Vulkan(name))
    }

    fn add_with_implied(&self, capability: &Enumerant, values: &mut BTreeSet<u32>) {
        if values.insert(capability.value()) {
            for name in &capability.availability().capabilities {
                self.0.get(name.as_str()).inspect(|implied| self.add_with_implied(implied, values));
            }
        }
    }
}

/// Any such name is taken, since it may be newer than irmod.
fn is_extension(word: &str, prefix: &str) -> bool {
    word.starts_with(prefix) && word.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
}

impl List {
    /// None if no word is SPIR-V's or Vulkan's.
    pub fn read(text: &DeviceText) -> Result<Option<Self>> {
        let capabilities = Capabilities::new();
        if !text.words().any(|word| capabilities.classify(word).is_some()) {
            return Ok(None);
        }
        let mut list = Self { name: text.name().into(), ..Self::default() };
        let mut is_vulkan = false;
        let mut vulkan_names = BTreeSet::new();
        for word in text.words() {
            match capabilities.classify(word).ok_or_else(|| text.unknown_word(word, EXPECTED))? {
                Word::Version(version) => {
                    is_vulkan |= word.starts_with(['v', 'V']);
                    list.add_version(version);
                }
                Word::Capability(it) => capabilities.add_with_implied(it, &mut list.capabilities),
                Word::NewerCapability => {}
                Word::Extension(name) => {
                    list.extensions.insert(name.to_owned());
                }
                Word::Vulkan(name) => {
                    is_vulkan = true;
                    vulkan_names.extend(name);
                }
            }
        }
        if is_vulkan {
            list.add_vulkan(vulkan_names);
        }
        Ok(Some(list))
    }

    /// A device that has several versions has the newest.
    fn add_version(&mut self, new: VersionLimit) {
        let old = self.version.unwrap_or(new);
        let newest = if new.version > old.version { new } else { old };
        let api_version = old.api_version.max(new.api_version);
        self.version = Some(VersionLimit { api_version, ..newest });
    }

    fn add_vulkan(&mut self, names: BTreeSet<Name>) {
        if self.version.is_some() && names.contains(SPIRV_1_4_EXTENSION) {
            version::parse("1.4").inspect(|&version| self.add_version(version));
        }
        let version = self.version.and_then(|it| it.api_version);
        let mut stated = Stated::version(version.unwrap_or(SpecVersion { major: 1, minor: 0 }));
        stated.present.extend(&names);
        let mut support = Support::new(stated);
        // A list need not name the extension that a feature is in.
        support.names.extend(names);
        self.vulkan = Some(support);
    }

    fn cause(&self, demand: &Demand) -> Option<Cause> {
        let is_listed = match &demand.what {
            What::Capability(value, _) => self.capabilities.contains(value),
            What::Extension(name) => self.extensions.contains(name),
            What::Version(_) | What::Use(_) => false,
        };
        match &self.vulkan {
            _ if is_listed => None,
            Some(support) => (!support.supplies(demand)).then(|| demand.cause(&self.name)),
            None => {
                let problem = format_args!("is not in {}", self.name);
                Some(demand.subject().cause(CauseKind::MissingFeature, problem))
            }
        }
    }
}

impl Device for List {
    fn dialect(&self) -> &'static str {
        DIALECT
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn version_limit(&self) -> Option<VersionLimit> {
        self.version
    }

    fn causes(&self, module: &Module, reader: Reader<'_>) -> Result<Vec<Cause>> {
        let code = Code::of(module, reader)?;
        let mut demands = Demand::declared(&code, reader);
        if self.vulkan.is_some() {
            uses::add(&code, &SpirvReflection.interface(module)?, &mut demands);
        }
        Ok(demands.iter().filter_map(|demand| self.cause(demand)).collect())
    }

    fn not_judged(&self) -> Vec<String> {
        let no_version = self.version.is_none().then_some("the SPIR-V version: the list has none");
        let others = match self.vulkan {
            Some(_) => "limits, formats, and whatever else only a Vulkan profile states",
            None => "limits, formats, and features that no capability stands for",
        };
        no_version.into_iter().chain([others]).map(str::to_owned).collect()
    }
}
