//! The newest SPIR-V version or shader model that a driver takes.

use std::fmt;
use std::str::FromStr;

use super::cause::{Cause, CauseKind, Wording};
use super::declared::{Lack, SHADER_MODEL_OVER_DXIL};
use super::needs::{Need, Needs};
use crate::error::{Error, Result};
use crate::schema::SpecVersion;

/// The newest minor version of SPIR-V that each minor version of Vulkan has to take.
const SPIRV_OF_VULKAN: [u8; 5] = [0, 3, 5, 6, 6];

/// A SPIR-V version or a shader model.
///
/// It parses from `1.3`, `spv1.3` or `vulkan1.1`, and from `6.6`, `6_6` or `sm6.6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    dialect: &'static str,
    version: SpecVersion,
}

impl Target {
    /// The dialect that it is for.
    pub fn dialect(self) -> &'static str {
        self.dialect
    }

    /// Each need that is beyond this target.
    pub(super) fn causes(self, needs: &Needs, wording: Wording<'_>) -> Vec<Cause> {
        let Some(declarations) = needs.declarations.first() else { return Vec::new() };
        let [own, latest] =
            [wording.table, wording.schema.latest()].map(|it| declarations.at(it, self.version));
        let cause = |need: &Need| {
            let subject = || wording.subject(need);
            let message = match need {
                Need::Version(version) if *version > self.module_version() => {
                    format!("the module is for {}, and the target is {}", subject(), self.version)
                }
                _ => {
                    let allowance = if need.is_met(wording.table) { &own } else { &latest };
                    let lack = allowance.lack(need)?;
                    if !matches!(lack, Lack::Version(_) | Lack::Extension(_)) {
                        return None;
                    }
                    let what = wording.lack(lack);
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
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let (prefix, number) =
            lower.split_at(lower.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let version = number.replace('_', ".").parse::<SpecVersion>().ok();
        match (prefix.trim_end_matches(['-', '_', ' ']), version) {
            ("" | "spv" | "spirv" | "spir-v", Some(version @ SpecVersion { major: 1, .. })) => {
                Ok(Self { dialect: "spirv", version })
            }
            ("vulkan", Some(SpecVersion { major: 1, minor }))
                if let Some(&minor) = SPIRV_OF_VULKAN.get(usize::from(minor)) =>
            {
                Ok(Self { dialect: "spirv", version: SpecVersion { major: 1, minor } })
            }
            ("" | "sm", Some(version @ SpecVersion { major: 6, .. })) => {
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
