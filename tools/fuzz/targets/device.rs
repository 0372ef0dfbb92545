//! Vulkan Profiles files, and lists of what a device has.
//!
//! A `Target` keeps its device for good, so this asks the dialects directly.

#![no_main]

use std::sync::LazyLock;

use irmod::dialects::requirements::{DeviceText, Reader};
use irmod::{Module, Registry};
use irmod_fuzz::seeds;

irmod_fuzz::target!(["json", "list"].map(seeds::files).concat(), read);

static MODULES: LazyLock<Vec<Module>> = LazyLock::new(seeds::modules);

fn read(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let registry = Registry::new();
    for profile in [None, Some("VP_GAME_new")] {
        let text = DeviceText::new(&text).with_profile(profile);
        for plugin in registry.plugins() {
            let Some(requirements) = plugin.requirements() else { continue };
            let Ok(Some(device)) = requirements.read_device(&text) else { continue };
            assert_eq!(requirements.read_device(&text).unwrap().as_ref(), Some(&device));

            let schema = plugin.schema();
            let reader = Reader::new(schema, schema.latest(), requirements.version_style());
            for module in MODULES.iter().filter(|it| it.header().dialect == device.dialect()) {
                device.causes(module, reader).unwrap();
            }
        }
    }
}
