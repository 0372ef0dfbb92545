//! The facts of `vk.xml`, as `schemas/devices/vulkan.toml` has them. A *member* is a feature or a
//! property.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::version::{SPIRV_1_4_EXTENSION, VULKAN};

include!(concat!(env!("OUT_DIR"), "/vulkan.rs"));

pub(super) type Name = &'static str;
pub(super) type Names = &'static [Name];

/// Sorted by name.
type Rows<T> = &'static [(Name, T)];

pub(super) const RELEASE: &str = imported!(release);

static CAPABILITIES: Rows<Names> = imported!(capabilities);
static EXTENSIONS: Rows<Names> = imported!(extensions);
static REQUIRES: Rows<Names> = imported!(requires);
static FLAGS: Rows<Names> = imported!(flags);
static ALIASES: Rows<Names> = imported!(aliases);

/// Each member, with every `Struct::field` that holds it.
pub(super) static PLACES: Rows<Names> = imported!(places);

/// A device has the name if it has all that is in one of the lists.
pub(super) static IMPLIED: Rows<&[Names]> = imported!(implied);

/// The extensions that only irmod's own rules ask for.
const ASKED_FOR: [Name; 2] = [SPIRV_1_4_EXTENSION, "VK_KHR_relaxed_block_layout"];

fn row<T>(rows: Rows<T>, name: &str) -> Option<&'static (Name, T)> {
    Some(&rows[rows.binary_search_by_key(&name, |row| row.0).ok()?])
}

pub(super) fn suppliers_of_capability(name: &str) -> Option<Names> {
    Some(row(CAPABILITIES, name)?.1)
}

pub(super) fn suppliers_of_extension(name: &str) -> Option<Names> {
    Some(row(EXTENSIONS, name)?.1)
}

/// A list with only this member, if there is one of that name.
pub(super) fn member(name: &str) -> Option<Names> {
    Some(std::slice::from_ref(&row(PLACES, name)?.0))
}

/// The `Struct::field` to recommend for a member.
pub(super) fn place(member: &str) -> Option<Name> {
    Some(row(PLACES, member)?.1[0])
}

/// The bits of a member that is a mask.
pub(super) fn bits(member: &str) -> Option<Names> {
    Some(row(FLAGS, member)?.1)
}

/// The member that a bit belongs to.
fn mask_with(bit: &str) -> Option<Name> {
    FLAGS.iter().find(|(_, bits)| bits.contains(&bit)).map(|row| row.0)
}

/// The versions and extensions without one of which a member or a bit means nothing.
pub(super) fn requires(name: &str) -> Names {
    row(REQUIRES, mask_with(name).unwrap_or(name)).map_or(&[], |row| row.1)
}

/// The present spelling of any name that bears on a shader.
pub(super) fn known(name: &str) -> Option<Name> {
    static ALL: LazyLock<HashSet<Name>> = LazyLock::new(|| {
        let lists = [CAPABILITIES, EXTENSIONS, REQUIRES, FLAGS].into_iter().flatten();
        let conditions = IMPLIED.iter().flat_map(|row| row.1.iter().copied());
        let listed = lists.map(|row| row.1).chain(conditions).flatten().copied();
        listed.chain(PLACES.iter().map(|row| row.0)).chain(ASKED_FOR).collect()
    });
    let by_alias = || ALIASES.iter().find(|(_, aliases)| aliases.contains(&name)).map(|row| row.0);
    ALL.get(name).copied().or_else(by_alias)
}

/// A name as a profile would state it, such as "VkPhysicalDeviceFeatures::shaderFloat64".
pub(super) fn describe(name: &str) -> String {
    if let Some(minor) = VULKAN.iter().position(|version| version.0 == name) {
        return format!("Vulkan 1.{minor}");
    }
    let text = match mask_with(name).and_then(place) {
        Some(mask) => format!("{name} in {mask}"),
        None => place(name).unwrap_or(name).to_owned(),
    };
    let requires: Vec<_> = requires(name).iter().map(|it| describe(it)).collect();
    if requires.is_empty() { text } else { format!("{text} (with {})", requires.join(" or ")) }
}
