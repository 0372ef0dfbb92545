//! The versions of SPIR-V that go with those of Vulkan.

use irmod_core::requirements::VersionLimit;
use irmod_core::schema::SpecVersion;

use crate::spirv::dialect::DIALECT;
use crate::target::split_target;

/// By minor version: Vulkan's name for it, and the newest minor version of SPIR-V that it takes.
pub(super) static VULKAN: [(&str, u8); 5] = [
    ("VK_VERSION_1_0", 0),
    ("VK_VERSION_1_1", 3),
    ("VK_VERSION_1_2", 5),
    ("VK_VERSION_1_3", 6),
    ("VK_VERSION_1_4", 6),
];

/// It brings SPIR-V 1.4 to Vulkan 1.1.
pub(super) const SPIRV_1_4_EXTENSION: &str = "VK_KHR_spirv_1_4";

/// A target such as `1.3`, `spv1.3`, `vulkan1.1` or `vulkan1.1spirv1.4`.
pub(in crate::spirv) fn parse(text: &str) -> Option<VersionLimit> {
    let text = text.to_ascii_lowercase();
    let (vulkan_text, spirv_text) = match text.starts_with("vulkan") {
        true => text.split_at(text.find("sp").unwrap_or(text.len())),
        false => ("", text.as_str()),
    };
    let (vulkan, spirv) = if vulkan_text.is_empty() {
        let spirv = spirv_minor(spirv_text)?;
        (first_vulkan_with(spirv).unwrap_or(VULKAN.len() - 1), spirv)
    } else {
        let vulkan = minor(vulkan_text.trim_end_matches(['-', '_']), &["vulkan"])?.into();
        let &(_, newest) = VULKAN.get::<usize>(vulkan)?;
        (vulkan, if spirv_text.is_empty() { newest } else { spirv_minor(spirv_text)? })
    };
    let version = SpecVersion { major: 1, minor: spirv };
    Some(VersionLimit {
        dialect: DIALECT,
        noun: "SPIR-V",
        version,
        module_version: version.number(),
        api_version: Some(SpecVersion { major: 1, minor: vulkan as u8 }),
    })
}

fn spirv_minor(text: &str) -> Option<u8> {
    minor(text, &["", "spv", "spirv", "spir-v"])
}

fn minor(text: &str, prefixes: &[&str]) -> Option<u8> {
    let (prefix, version) = split_target(text)?;
    (version.major == 1 && prefixes.contains(&prefix.as_str())).then_some(version.minor)
}

/// The first minor version of Vulkan that can take this one of SPIR-V, if need be with an extension.
fn first_vulkan_with(spirv: u8) -> Option<usize> {
    if spirv == 4 { Some(1) } else { VULKAN.iter().position(|&(_, newest)| newest >= spirv) }
}

/// Any of these lets a device take a version of SPIR-V. None for one that is too new to know.
pub(super) fn suppliers(spirv: SpecVersion) -> Option<&'static [&'static str]> {
    if spirv.major != 1 {
        return None;
    }
    if spirv.minor == 4 {
        return Some(&["VK_VERSION_1_2", SPIRV_1_4_EXTENSION]);
    }
    Some(std::slice::from_ref(&VULKAN[first_vulkan_with(spirv.minor)?].0))
}

/// The names of a version of Vulkan and of all before it.
pub(super) fn names_up_to(vulkan: SpecVersion) -> impl Iterator<Item = &'static str> {
    let is_reached = move |minor| vulkan >= SpecVersion { major: 1, minor };
    VULKAN.iter().zip(0..).filter(move |&(_, minor)| is_reached(minor)).map(|(it, _)| it.0)
}
