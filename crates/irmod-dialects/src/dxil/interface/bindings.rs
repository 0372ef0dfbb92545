//! Each resource's metadata in words, for a listing.

use foldhash::HashMap;
use irmod_core::Result;

use super::resources::{self, ID, VARIABLE};
use crate::dxil::llvm::Program;
use crate::dxil::node::Node;
use crate::interface::{Length, Place, RegisterClass, Resource, ResourceKind};

pub(in crate::dxil) struct Binding {
    /// The resource's name. If that is stripped, its class and number, such as `srv0`.
    pub name: String,
    /// Such as "t0, space0: sampled image, 2D float". With the variable, it says all that the node does.
    pub text: String,
    /// The number of the metadata that refers to its variable.
    pub variable: Option<u64>,
}

/// By the number of the metadata node.
pub(in crate::dxil) fn read<'a>(program: &'a Program<'a>) -> Result<HashMap<u64, Binding>> {
    let mut bindings = HashMap::default();
    for (class, node) in resources::nodes(program)? {
        let resource = resources::without_layout(class, node)?;
        let number = node.get(ID).number().unwrap_or(0);
        let numbered = format!("{}{number}", abbreviation(class));
        let mut details = details(class, node, &resource)?;
        // Instructions refer to it by this.
        details.extend(resource.name.is_some().then(|| numbered.clone()));
        let place = match resource.place {
            Place::Unassigned { .. } => format!("space{}", node.get(resources::SPACE).spell(0)?),
            place => place.to_string(),
        };
        let text = format!("{place}: {}", details.join(", "));
        let (name, variable) = (resource.name.unwrap_or(numbered), node.get(VARIABLE).id());
        bindings.extend(node.id().map(|id| (id, Binding { name, text, variable })));
    }
    Ok(bindings)
}

fn abbreviation(class: RegisterClass) -> &'static str {
    match class {
        RegisterClass::T => "srv",
        RegisterClass::U => "uav",
        RegisterClass::B => "cbv",
        RegisterClass::S => "sampler",
    }
}

/// What the members of a node are called, from the first that only its class has. A list of tags
/// and values follows them.
fn member_names(class: RegisterClass) -> &'static [&'static str] {
    match class {
        RegisterClass::T => &["shape", "samples"],
        RegisterClass::U => &["shape", "globally coherent", "counter", "rasterizer ordered"],
        RegisterClass::B => &["bytes"],
        RegisterClass::S => &["mode"],
    }
}

fn details(class: RegisterClass, node: Node<'_>, resource: &Resource) -> Result<Vec<String>> {
    const TAGS: [&str; 4] = ["element type", "stride", "feedback", "atomic64"];
    let mut details = vec![resource.kind.to_string()];
    details.extend(resource.image.iter().map(ToString::to_string));
    if resource.count != Length::Fixed(1) {
        details.push(format!("count {}", resource.count));
    }
    let is_said = |name: &str| name == "shape" && resource.kind != ResourceKind::Other;
    let names = member_names(class);
    let members = node.list()?;
    for (index, member) in members.iter().skip(resources::SHAPE).enumerate() {
        match names.get(index) {
            Some(name) if is_said(name) || member.number() == Some(0) => {}
            Some(name) => details.push(format!("{name} {}", member.spell(0)?)),
            None => {
                for pair in member.list()?.chunks(2) {
                    let tag = pair[0].number().and_then(|it| TAGS.get(it as usize));
                    let tag =
                        tag.map_or(format!("tag {}", pair[0].spell(0)?), |it| (*it).to_owned());
                    details.push(format!("{tag} {}", pair[pair.len() - 1].spell(2)?));
                }
            }
        }
    }
    Ok(details)
}
