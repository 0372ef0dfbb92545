//! What a host binds.

use std::fmt;

use serde::Serialize;

use super::place::Place;
use super::types::{Length, Scalar, Type};

/// A buffer, an image, a sampler or the like, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Resource {
    /// The name of the variable, or else that of its block, unless they were stripped.
    pub name: Option<String>,
    /// Where it is bound.
    pub place: Place,
    /// What is bound there.
    pub kind: ResourceKind,
    /// The number of descriptors.
    pub count: Length,
    /// Whether the entry point's code refers to it. If not, a host need not bind it.
    pub used: bool,
    /// Whether its declaration lets the shader write to it.
    pub writable: bool,
    /// The texels of an image or a texel buffer.
    pub image: Option<Image>,
    /// For a sampler, whether it has to be one that compares depths, if the module shows that.
    pub compares: Option<bool>,
    /// Whether a buffer needs a counter beside it.
    pub counter: bool,
    /// What a buffer holds.
    pub layout: Option<Type>,
    /// The size of a buffer in bytes, if the module states it.
    pub size: Option<u32>,
    /// The module has lost the description of what the buffer holds. A `layout` is then only what
    /// the code shows.
    pub stripped: bool,
}

impl Resource {
    /// One that is used, with no name and no details.
    pub fn new(place: Place, kind: ResourceKind) -> Self {
        Self {
            name: None,
            place,
            kind,
            count: Length::Fixed(1),
            used: true,
            writable: false,
            image: None,
            compares: None,
            counter: false,
            layout: None,
            size: None,
            stripped: false,
        }
    }
}

/// The kind of descriptor or view that a host has to make. It prints as in "uniform buffer".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ResourceKind {
    /// A uniform block.
    UniformBuffer,
    /// A storage block.
    StorageBuffer,
    /// A `cbuffer`.
    ConstantBuffer,
    /// A `tbuffer`.
    TextureBuffer,
    /// A view of elements that have a stride.
    StructuredBuffer,
    /// A view of bytes.
    RawBuffer,
    /// A buffer of texels that is read.
    UniformTexelBuffer,
    /// A buffer of texels that may be written.
    StorageTexelBuffer,
    /// A sampler alone.
    Sampler,
    /// A texture alone.
    SampledImage,
    /// A texture with its sampler.
    CombinedImageSampler,
    /// A texture that may be written.
    StorageImage,
    /// A texture that records sampling.
    FeedbackImage,
    /// An attachment of the render pass.
    InputAttachment,
    /// What rays are traced against.
    AccelerationStructure,
    /// A whole heap, which the shader indexes itself.
    DescriptorHeap,
    /// Values that the host sets without a descriptor.
    Constants,
    /// A kind that irmod does not know. Its layout describes it.
    Other,
}

impl fmt::Display for ResourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UniformBuffer => "uniform buffer",
            Self::StorageBuffer => "storage buffer",
            Self::ConstantBuffer => "cbuffer",
            Self::TextureBuffer => "tbuffer",
            Self::StructuredBuffer => "structured buffer",
            Self::RawBuffer => "raw buffer",
            Self::UniformTexelBuffer => "uniform texel buffer",
            Self::StorageTexelBuffer => "storage texel buffer",
            Self::Sampler => "sampler",
            Self::SampledImage => "sampled image",
            Self::CombinedImageSampler => "combined image sampler",
            Self::StorageImage => "storage image",
            Self::FeedbackImage => "feedback image",
            Self::InputAttachment => "input attachment",
            Self::AccelerationStructure => "acceleration structure",
            Self::DescriptorHeap => "descriptor heap",
            Self::Constants => "constants",
            Self::Other => "resource",
        })
    }
}

/// The shape and the texels of an image. It prints as in "2D array of float".
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Image {
    /// How it is addressed.
    pub dimension: Dimension,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether a texel has several samples.
    pub multisampled: bool,
    /// What the shader reads a texel's components as.
    pub scalar: Option<Scalar>,
    /// The format that it has to have, such as `rgba8`, if the shader names one.
    pub format: Option<String>,
    /// The index of an input attachment.
    pub attachment: Option<u32>,
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.dimension {
            Dimension::One => "1D",
            Dimension::Two => "2D",
            Dimension::Three => "3D",
            Dimension::Cube => "cube",
            Dimension::Rectangle => "rectangle",
            Dimension::Buffer => "buffer",
            Dimension::Subpass => "subpass",
            Dimension::Other => "other",
        })?;
        if self.multisampled {
            f.write_str(" multisampled")?;
        }
        if self.arrayed {
            f.write_str(" array")?;
        }
        self.scalar.iter().try_for_each(|scalar| write!(f, " of {scalar}"))?;
        self.format.iter().try_for_each(|format| write!(f, " in {format}"))?;
        self.attachment.iter().try_for_each(|index| write!(f, " from attachment {index}"))
    }
}

/// How an image is addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dimension {
    /// By one coordinate.
    #[serde(rename = "1d")]
    One,
    /// By two.
    #[serde(rename = "2d")]
    Two,
    /// By three.
    #[serde(rename = "3d")]
    Three,
    /// By a direction.
    Cube,
    /// By two coordinates in texels.
    Rectangle,
    /// By an index.
    Buffer,
    /// By the fragment's own position.
    Subpass,
    /// In a way that irmod does not know.
    Other,
}
