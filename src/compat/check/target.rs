//! The newest SPIR-V version or shader model that a driver takes.

use std::fmt;
use std::str::FromStr;

use super::cause::{Cause, CauseKind, Wording};
use super::needs::{Need, Needs};
use crate::dialects::dxil;
use crate::error::{Error, Result};
use crate::schema::{Availability, Table, Version};

/// Shader model 6.n goes with DXIL 1.n.
pub(super) const SHADER_MODEL_OVER_DXIL: u64 = 5;

/// The newest minor version of SPIR-V that each minor version of Vulkan has to take.
const SPIRV_OF_VULKAN: [u8; 5] = [0, 3, 5, 6, 6];

/// The DXIL ops whose 64-bit overloads came later than they did.
const ATOMICS: [&str; 2] = ["AtomicBinOp", "AtomicCompareExchange"];
const WIDE_ATOMICS: Version = Version { major: 6, minor: 6 };

/// A SPIR-V version or a shader model.
///
/// It parses from `1.3`, `spv1.3` or `vulkan1.1`, and from `6.6`, `6_6` or `sm6.6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    dialect: &'static str,
    version: Version,
}

impl Target {
    /// The dialect that it is for.
    pub fn dialect(self) -> &'static str {
        self.dialect
    }

    /// Each need that is beyond this target.
    pub(super) fn causes(self, needs: &Needs, wording: Wording<'_>) -> Vec<Cause> {
        let tables = [wording.table, wording.schema.latest()];
        let cause = |need: &Need| {
            let subject = || wording.subject(need);
            let message = match need {
                Need::Version(version) if *version > self.module_version() => {
                    format!("the module is for {}, and the target is {}", subject(), self.version)
                }
                _ => {
                    let what = match self.lacking(need, needs, tables)? {
                        Lack::Version(least) => format!("{} {least}", wording.version_noun()),
                        Lack::Extension(name) => format!("the module to declare {name}"),
                    };
                    format!("{} needs {what}, and the target is {}", subject(), self.version)
                }
            };
            let (op, id) = wording.identity(need);
            Some(Cause::new(CauseKind::Target, message).about(op, id))
        };
        needs.all.iter().filter_map(cause).collect()
    }

    fn module_version(self) -> u64 {
        self.version.number()
            - if self.dialect == "dxil" { 100 * SHADER_MODEL_OVER_DXIL } else { 0 }
    }

    /// What a need calls for, if the target does not have it.
    fn lacking<'t>(self, need: &Need, needs: &Needs, tables: [&'t Table; 2]) -> Option<Lack<'t>> {
        let least = tables.into_iter().find_map(|table| match need {
            Need::Op(op) => Some(without_extension(op.find(table)?.availability(), needs, table)),
            Need::Enumerant { kind, value } => {
                let enumerant = table.enumeration(kind)?.enumerant(*value)?;
                Some(without_extension(enumerant.availability(), needs, table))
            }
            Need::Callee(op, callee) => {
                let is_wide = dxil::usage::split_callee(callee).1 == "i64";
                Some(
                    (is_wide && ATOMICS.contains(&op.find(table)?.name()))
                        .then_some(Lack::Version(WIDE_ATOMICS)),
                )
            }
            _ => None,
        });
        least?.filter(|lack| !matches!(lack, Lack::Version(least) if *least <= self.version))
    }
}

enum Lack<'t> {
    Version(Version),
    Extension(&'t str),
}

/// The first version that has something, or else an extension that does. None if one of the
/// module's extensions supplies it, by itself or through a capability.
fn without_extension<'t>(
    available: &'t Availability,
    needs: &Needs,
    table: &Table,
) -> Option<Lack<'t>> {
    let is_supplied =
        |it: &Availability| it.extensions.iter().any(|it| needs.extensions.contains(it));
    let capabilities = table.enumeration("Capability").map_or(&[][..], |kind| kind.enumerants());
    let supplies = |name: &String| {
        let mut named =
            capabilities.iter().filter(|it| it.name() == name || it.aliases().contains(name));
        named.any(|capability| is_supplied(capability.availability()))
    };
    let lack = match available.version {
        Some(version) => (version.minor > 0).then_some(Lack::Version(version))?,
        None => Lack::Extension(available.extensions.first()?),
    };
    (!is_supplied(available) && !available.capabilities.iter().any(supplies)).then_some(lack)
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let (prefix, number) =
            lower.split_at(lower.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let version = number.replace('_', ".").parse::<Version>().ok();
        match (prefix.trim_end_matches(['-', '_', ' ']), version) {
            ("" | "spv" | "spirv" | "spir-v", Some(version @ Version { major: 1, .. })) => {
                Ok(Self { dialect: "spirv", version })
            }
            ("vulkan", Some(Version { major: 1, minor }))
                if let Some(&minor) = SPIRV_OF_VULKAN.get(usize::from(minor)) =>
            {
                Ok(Self { dialect: "spirv", version: Version { major: 1, minor } })
            }
            ("" | "sm", Some(version @ Version { major: 6, .. })) => {
                Ok(Self { dialect: "dxil", version })
            }
            _ => Err(Error::invalid(format_args!(
                "{text:?} is neither a SPIR-V version, such as 1.3 or vulkan1.1, nor a shader \
                 model, such as 6.6"
            ))),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.dialect == "dxil" { "shader model" } else { "SPIR-V" };
        write!(f, "{noun} {}", self.version)
    }
}
