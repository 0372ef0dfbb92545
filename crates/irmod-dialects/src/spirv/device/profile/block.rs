//! One of the `capabilities` of a Vulkan Profiles file, here called a block: in SPIR-V that word
//! means something else.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::requirements::DeviceText;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::spirv::device::registry::{self, Name, Names};
use crate::spirv::device::support::Stated;
use crate::spirv::json::parse;

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// A struct, a field of it, and the struct that the field holds.
const NESTED: [(&str, &str, &str); 5] = [
    ("VkPhysicalDeviceFeatures2", "features", "VkPhysicalDeviceFeatures"),
    ("VkPhysicalDeviceFeatures2KHR", "features", "VkPhysicalDeviceFeatures"),
    ("VkPhysicalDeviceProperties", "limits", "VkPhysicalDeviceLimits"),
    ("VkPhysicalDeviceProperties2", "properties", "VkPhysicalDeviceProperties"),
    ("VkPhysicalDeviceProperties2KHR", "properties", "VkPhysicalDeviceProperties"),
];

const ALL_STAGES: &str = "VK_SHADER_STAGE_ALL";
const GRAPHICS_STAGES: &str = "VK_SHADER_STAGE_ALL_GRAPHICS";
/// The registry lists these stages first.
const GRAPHICS_STAGE_COUNT: usize = 5;

const AXES: usize = 3;

/// For each struct, the fields that bear on a shader, and the member that each is.
static FIELDS: LazyLock<HashMap<Name, Vec<(Name, Name)>>> = LazyLock::new(|| {
    let mut fields = HashMap::<_, Vec<_>>::default();
    for &(member, places) in registry::PLACES {
        for (holder, field) in places.iter().filter_map(|place| place.split_once("::")) {
            fields.entry(holder).or_default().push((field, member));
        }
    }
    fields
});

#[derive(Deserialize)]
#[serde(expecting = "an object with `extensions`, `features` or `properties`")]
struct Block<'a> {
    #[serde(default, borrow)]
    extensions: Object<'a>,
    #[serde(default, borrow)]
    features: Object<'a>,
    #[serde(default, borrow)]
    properties: Object<'a>,
}

/// What the block says that bears on a shader. The rest may be anything.
pub(super) fn read(text: &DeviceText, block: &RawValue) -> Result<Stated> {
    let block: Block<'_> = parse(text.source(), block.get())?;
    let mut reader = BlockReader { text, stated: Stated::default() };
    for (name, revision) in &block.extensions {
        let revision: u64 = parse(text.source(), revision.get())?;
        // An extension's revisions start at 1.
        let is_present = revision > 0 && name.starts_with("VK_");
        reader.stated.present.extend(registry::known(name).filter(|_| is_present));
    }
    for (name, fields) in block.features.iter().chain(&block.properties) {
        reader.read_struct(name, fields)?;
    }
    // Some drivers give one answer in an extension's struct, and another in a version's.
    let mut stated = reader.stated;
    stated.disputed = &stated.present & &stated.absent;
    stated.present = &stated.present - &stated.disputed;
    Ok(stated)
}

struct BlockReader<'a> {
    text: &'a DeviceText,
    stated: Stated,
}

impl BlockReader<'_> {
    fn parse<'v, T: Deserialize<'v>>(&self, value: &'v RawValue) -> Result<T> {
        parse(self.text.source(), value.get())
    }

    fn read_struct(&mut self, name: &str, value: &RawValue) -> Result<()> {
        let object: Object<'_> = self.parse(value)?;
        if let Some((_, field, inner)) = NESTED.iter().find(|nested| nested.0 == name)
            && let Some(value) = object.get(*field)
        {
            self.read_struct(inner, value)?;
        }
        for &(field, member) in FIELDS.get(name).into_iter().flatten() {
            let Some(value) = object.get(field) else { continue };
            match registry::bits(member) {
                Some(bits) => self.read_mask(bits, value),
                None if is_limit(member) => self.read_limit(member, value),
                None => self.read_boolean(member, value),
            }
            .map_err(|error| error.context(format_args!("in `{field}`")))?;
        }
        Ok(())
    }

    fn read_boolean(&mut self, member: Name, value: &RawValue) -> Result<()> {
        match value.get() {
            "true" | "1" => self.stated.present.insert(member),
            "false" | "0" => self.stated.absent.insert(member),
            other => return Err(self.text.error(other, "expected true or false")),
        };
        Ok(())
    }

    fn read_limit(&mut self, member: Name, value: &RawValue) -> Result<()> {
        let numbers = match member.contains("WorkGroupSize") {
            true => self.parse::<[u64; AXES]>(value)?.to_vec(),
            false => vec![self.parse(value)?],
        };
        // A profile gives 0 for the limits of a feature that it does not require.
        for (axis, number) in numbers.into_iter().enumerate().filter(|&(_, number)| number > 0) {
            let known = self.stated.limits.entry((member, axis)).or_insert(number);
            *known = number.min(*known);
        }
        Ok(())
    }

    fn read_mask(&mut self, bits: Names, value: &RawValue) -> Result<()> {
        let words: Vec<String> = self.parse(value)?;
        let known = words.iter().filter_map(|word| registry::known(word));
        let mut listed: Vec<_> = known.filter(|name| bits.contains(name)).collect();
        // Tools list a group of stages if a device has any one of them, so it counts only by itself.
        for (group, stages) in
            [(GRAPHICS_STAGES, &bits[..GRAPHICS_STAGE_COUNT]), (ALL_STAGES, bits)]
        {
            if words.iter().any(|it| it == group) && !stages.iter().any(|it| listed.contains(it)) {
                listed.extend(stages);
            }
        }
        self.stated.absent.extend(bits.iter().filter(|bit| !listed.contains(bit)));
        self.stated.present.extend(listed);
        Ok(())
    }
}

fn is_limit(member: &str) -> bool {
    member.strip_prefix("max").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}
