//! One shader of a module.

use serde::Serialize;

use super::place::Place;
use super::resource::Resource;
use super::types::{Length, Scalar, Type};

/// What a pipeline that starts here has to supply, and what it gets. Each list is sorted by place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name.
    pub name: String,
    /// The host takes the module whole, and never gives that name.
    #[serde(skip)]
    pub implicit: bool,
    /// Its stage in the dialect's own word, such as `fragment` or `pixel`.
    pub stage: String,
    /// What the host binds.
    pub resources: Vec<Resource>,
    /// Its blocks of push constants, of which it may use one.
    pub push_constants: Vec<Resource>,
    /// What the host may set when it makes the pipeline.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// Vertex attributes, or what the stage before gives it.
    pub inputs: Vec<Varying>,
    /// Render targets, or what it gives the next stage.
    pub outputs: Vec<Varying>,
    /// What it shares with the shaders that it starts, or that start it.
    pub payloads: Vec<Payload>,
    /// The threads in a workgroup, along x, y and z.
    pub workgroup_size: Option<[Length; 3]>,
    /// Whatever else the pipeline has to agree with.
    pub settings: Vec<Setting>,
}

impl EntryPoint {
    /// Puts each list in the order of places.
    pub fn sort(&mut self) {
        self.resources.sort_by(|a, b| a.place.cmp(&b.place));
        self.specialization_constants.sort_by_key(|constant| constant.id);
        for varyings in [&mut self.inputs, &mut self.outputs] {
            varyings.sort_by(|a, b| (a.per_patch, &a.place).cmp(&(b.per_patch, &b.place)));
        }
    }
}

/// A constant that the host may set by its ID.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SpecializationConstant {
    /// Its name, unless that was stripped.
    pub name: Option<String>,
    /// Its ID.
    pub id: u32,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: Scalar,
    /// Its value if the host sets none, as in `true`, `-3` or `0.5`.
    pub default: String,
    /// Whether anything in the entry point depends on it.
    pub used: bool,
}

/// An input or an output. Each member of a block is one of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Varying {
    /// Its name, unless that was stripped.
    pub name: Option<String>,
    /// What it is matched by.
    pub place: Place,
    /// Its type, for one vertex.
    #[serde(rename = "type")]
    pub ty: Type,
    /// Whether there is one for a whole patch.
    pub per_patch: bool,
    /// Whether the pipeline has to supply this input, or the shader writes this output.
    pub used: bool,
    /// Whether it has a meaning to the pipeline itself, such as `SV_Position`.
    pub built_in: bool,
    /// Whatever else its other end has to agree with, such as `xfb_offset 16`.
    pub qualifiers: Vec<String>,
    /// How closely its other end has to match its type.
    #[serde(skip)]
    pub fit: Fit,
}

impl Varying {
    /// One that is used, with no name and no qualifiers.
    pub fn new(place: Place, ty: Type, fit: Fit) -> Self {
        let (name, per_patch, built_in, qualifiers) = Default::default();
        Self { name, place, ty, per_patch, used: true, built_in, qualifiers, fit }
    }
}

/// How closely the two ends of an input or an output have to match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// They have one type.
    Exact,
    /// The reader may take fewer components than the writer gives.
    Prefix,
    /// It may also have another precision, since a format of the host's is at the other end.
    Converted,
}

/// Data that ray tracing or mesh shaders hand to each other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Payload {
    /// What it is for, such as `incoming ray payload`.
    pub role: &'static str,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: Type,
}

/// A property that the pipeline has to agree with, such as a geometry shader's input primitive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Setting {
    /// What it is.
    pub name: &'static str,
    /// What the shader has for it.
    pub value: String,
}
