//! The feature flags in a container's `SFI0` part, which Direct3D holds against a device.

use irmod_core::Result;
use irmod_core::module::Module;
use irmod_core::requirements::OptionalFeature;

use crate::dxil::container::{CONTAINER, Container};

const PART: &[u8; 4] = b"SFI0";

/// The bits from here on are notes between the compiler and the linker, which Direct3D ignores.
const REQUIRED_BITS: u32 = 40;

/// By bit: the compiler's name for the flag, and the member of a `D3D12_FEATURE_DATA_D3D12_OPTIONS*`
/// that tells whether a device has it.
const FLAGS: [(&str, Option<&str>); 33] = [
    ("Doubles", Some("DoublePrecisionFloatShaderOps")),
    ("ComputeShadersPlusRawAndStructuredBuffersViaShader4X", None),
    ("UAVsAtEveryStage", None),
    ("64UAVs", None),
    ("MinimumPrecision", Some("MinPrecisionSupport")),
    ("11_1_DoubleExtensions", None),
    ("11_1_ShaderExtensions", None),
    ("LEVEL9ComparisonFiltering", None),
    ("TiledResources", Some("TiledResourcesTier")),
    ("StencilRef", Some("PSSpecifiedStencilRefSupported")),
    ("InnerCoverage", Some("ConservativeRasterizationTier")),
    ("TypedUAVLoadAdditionalFormats", Some("TypedUAVLoadAdditionalFormats")),
    ("ROVs", Some("ROVsSupported")),
    (
        "ViewportAndRTArrayIndexFromAnyShaderFeedingRasterizer",
        Some("VPAndRTArrayIndexFromAnyShaderFeedingRasterizerSupportedWithoutGSEmulation"),
    ),
    ("WaveOps", Some("WaveOps")),
    ("Int64Ops", Some("Int64ShaderOps")),
    ("ViewID", Some("ViewInstancingTier")),
    ("Barycentrics", Some("BarycentricsSupported")),
    ("NativeLowPrecision", Some("Native16BitShaderOpsSupported")),
    ("ShadingRate", Some("VariableShadingRateTier")),
    ("Raytracing_Tier_1_1", Some("RaytracingTier")),
    ("SamplerFeedback", Some("SamplerFeedbackTier")),
    ("AtomicInt64OnTypedResource", Some("AtomicInt64OnTypedResourceSupported")),
    ("AtomicInt64OnGroupShared", Some("AtomicInt64OnGroupSharedSupported")),
    ("DerivativesInMeshAndAmpShaders", Some("DerivativesInMeshAndAmplificationShadersSupported")),
    ("ResourceDescriptorHeapIndexing", Some("ResourceBindingTier")),
    ("SamplerDescriptorHeapIndexing", Some("ResourceBindingTier")),
    ("WaveMMA", Some("WaveMMATier")),
    ("AtomicInt64OnHeapResource", Some("AtomicInt64OnDescriptorHeapResourceSupported")),
    ("AdvancedTextureOps", Some("AdvancedTextureOpsSupported")),
    ("WriteableMSAATextures", Some("WriteableMSAATexturesSupported")),
    ("SampleCmpGradientOrBias", Some("SampleCmpGradientAndBiasSupported")),
    ("ExtendedCommandInfo", Some("ExtendedCommandInfoSupported")),
];

/// A set of flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Flags(pub u64);

/// The number of one bit.
#[derive(Clone, Copy)]
pub(super) struct Flag(pub u32);

impl Flags {
    /// None if the module has no container, or that has no flags.
    pub fn of(module: &Module) -> Result<Option<Self>> {
        let Some(file) = module.attachment(CONTAINER) else { return Ok(None) };
        let part = Container::parse(file.bytes()?)?.part(PART);
        let bytes = part.and_then(|part| part.bytes.first_chunk());
        Ok(bytes.map(|&bytes| Self(u64::from_le_bytes(bytes))))
    }

    /// A flag's name, or a mask such as `0x4001`.
    pub fn parse(word: &str) -> Option<Self> {
        match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(Self),
            None => FLAGS.iter().position(|(name, _)| *name == word).map(|bit| Self(1 << bit)),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Flag> {
        (0..REQUIRED_BITS).filter(move |bit| self.0 >> bit & 1 == 1).map(Flag)
    }
}

impl Flag {
    /// One that a later compiler adds goes by its mask.
    pub fn name(self) -> String {
        let known = FLAGS.get(self.0 as usize);
        known.map_or_else(|| format!("{:#x}", 1u64 << self.0), |&(name, _)| name.to_owned())
    }

    pub fn to_feature(self) -> OptionalFeature {
        let name = self.name();
        let option = FLAGS.get(self.0 as usize).and_then(|&(_, option)| option);
        let message = match option {
            Some(option) => format!("the feature flag `{name}` (Direct3D's {option})"),
            None => format!("the feature flag `{name}`"),
        };
        let supplied_by = option.into_iter().map(str::to_owned).collect();
        OptionalFeature { kind: "flag", name, supplied_by, at_least: None, message }
    }
}
