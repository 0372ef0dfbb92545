//! A Vulkan Profiles file, as far as the names of its profiles and blocks.

use std::collections::BTreeMap;

use irmod_core::requirements::{CHOOSE_PROFILE, DeviceText};
use irmod_core::schema::SpecVersion;
use irmod_core::{Error, ErrorKind, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::spirv::json::{offset_in, parse};

/// How many of a file's profiles an error names.
const NAMES_SHOWN: usize = 20;

#[derive(Deserialize)]
struct Top<'a> {
    #[serde(borrow)]
    profiles: Option<BTreeMap<String, &'a RawValue>>,
    #[serde(borrow)]
    capabilities: Option<BTreeMap<String, &'a RawValue>>,
}

pub(super) struct File<'a> {
    pub text: &'a DeviceText,
    pub profiles: BTreeMap<String, &'a RawValue>,
    pub blocks: BTreeMap<String, &'a RawValue>,
}

/// Its `optionals` and its `fallback` promise nothing, so they are not read.
#[derive(Deserialize)]
#[serde(expecting = "an object with `api-version` and `capabilities`")]
pub(super) struct Definition<'a> {
    #[serde(rename = "api-version", borrow)]
    api_version: &'a RawValue,
    /// Each is the name of a block, or a list of which a device has at least one.
    #[serde(borrow)]
    pub capabilities: Vec<&'a RawValue>,
    /// The names of the profiles that it requires.
    #[serde(default, borrow)]
    pub profiles: Vec<&'a RawValue>,
}

impl<'a> File<'a> {
    pub fn new(text: &'a DeviceText) -> Result<Self> {
        let whole: &RawValue = parse(text.source(), text.text())?;
        let end = offset_in(text.text(), whole.get()) + whole.get().len();
        let rest = text.text()[end..].trim_start();
        if !rest.is_empty() {
            return Err(text.error(rest, "there is more after the JSON object"));
        }
        let Top { profiles: Some(profiles), capabilities: Some(blocks) } =
            parse(text.source(), whole.get())?
        else {
            let cause = "this is no Vulkan Profiles file, which has `profiles` and `capabilities`";
            return Err(text.error(whole.get(), cause));
        };
        Ok(Self { text, profiles, blocks })
    }

    pub fn parse<T: Deserialize<'a>>(&self, value: &'a RawValue) -> Result<T> {
        parse(self.text.source(), value.get())
    }

    /// The name of the profile that was chosen, or else of the only one.
    pub fn chosen(&self) -> Result<&str> {
        let mut names = self.profiles.keys().map(String::as_str);
        let problem = match (self.text.profile(), self.profiles.len()) {
            (_, 0) => return Err(self.text.error(self.text.text(), "`profiles` is empty")),
            (Some(name), _) if self.profiles.contains_key(name) => return Ok(name),
            (Some(name), _) => format!("there is no profile {name:?}"),
            (None, 1) => return Ok(names.next().unwrap_or_default()),
            (None, count) => format!("there are {count} profiles"),
        };
        let shown: Vec<_> = names.take(NAMES_SHOWN).collect();
        let more = if self.profiles.len() > NAMES_SHOWN { ", ..." } else { "" };
        let message =
            format!("{problem}. The file has {}{more}: {CHOOSE_PROFILE}", shown.join(", "));
        let error = Error::new(ErrorKind::Invalid, message);
        Err(self.text.path().into_iter().fold(error, Error::in_file))
    }

    /// The first two numbers of a profile's `api-version`.
    pub fn api_version(&self, definition: &Definition<'a>) -> Result<SpecVersion> {
        let text: String = self.parse(definition.api_version)?;
        let numbers: Option<Vec<u32>> = text.split('.').map(|it| it.parse().ok()).collect();
        if let Some([1, minor] | [1, minor, _]) = numbers.as_deref()
            && let Ok(minor) = u8::try_from(*minor)
        {
            return Ok(SpecVersion { major: 1, minor });
        }
        let cause = "expected a version of Vulkan, such as \"1.3.204\"";
        Err(self.text.error(definition.api_version.get(), cause))
    }
}
