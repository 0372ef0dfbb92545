//! The subobjects of DXIL libraries, as a real dxc writes them.

use std::fs;

use irmod::Registry;
use snapbox::cmd::Command;

use super::tools::breaks;

const LIBRARY: &str = r#"
struct Payload { float4 colour; };
typedef BuiltInTriangleIntersectionAttributes Hit;
[shader("closesthit")] void shade(inout Payload p, Hit hit) { p.colour = 1; }
[shader("closesthit")] void darken(inout Payload p, Hit hit) { p.colour = 0; }
StateObjectConfig state = { STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS };
GlobalRootSignature scene = { "SRV(t0)" };
LocalRootSignature material = { "RootConstants(num32BitConstants = 4, b1)" };
TriangleHitGroup opaque = { "", "shade" };
TriangleHitGroup shadow = { "", "darken" };
SubobjectToExportsAssociation use = { "material", "opaque" };
RaytracingShaderConfig sizes = { 16, 8 };
RaytracingPipelineConfig depth = { 2 };
"#;

fn compile(source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.hlsl"), source).unwrap();
    let dxc = std::env::var("IRMOD_DXC").expect("IRMOD_DXC must be the path of a dxc");
    let command = Command::new(dxc).args(["-T", "lib_6_3", "a.hlsl", "-Fo", "a.dxil"]);
    command.current_dir(folder.path()).assert().success();
    fs::read(folder.path().join("a.dxil")).unwrap()
}

#[test]
#[ignore = "needs dxc"]
fn a_changed_subobject_breaks_its_host() {
    let old = compile(LIBRARY);
    let extra = "LocalRootSignature extra = { \"SRV(t1)\" };\nRaytracingShaderConfig";
    for (from, to, expected) in [
        ("Constants = 4", "Constants = 8", "local root signature `material` was ("),
        ("SRV(t0)", "SRV(t0), UAV(u0)", "global root signature `scene` was ("),
        ("Group shadow", "Group dark", "hit group `shadow` is gone"),
        ("\"darken\" }", "\"shade\" }", "and is (triangles, closest hit shade)"),
        ("\"opaque\" }", "\"shadow\" }", "`material` was for `opaque` and is for `shadow`"),
        ("\"opaque\" }", "\"\" }", "`material` was for `opaque` and is for `*`"),
        ("{ 16, 8 }", "{ 32, 8 }", "and is (payload 32 bytes, attributes 8)"),
        ("{ 2 }", "{ 1 }", "`depth` was (recursion 2, flags 0x0) and is (recursion 1,"),
        ("RaytracingShaderConfig", extra, "`extra` is new, for `*`"),
    ] {
        let found = breaks(&old, &compile(&LIBRARY.replace(from, to)));
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{to}: {found:?}");
    }

    let new_material = r#"
        TriangleHitGroup glass = { "", "shade" };
        TriangleHitGroup water = { "", "shade" };
        LocalRootSignature tint = { "CBV(b2)" };
        SubobjectToExportsAssociation tinted = { "tint", "glass" };
        SubobjectToExportsAssociation plain = { "material", "water" };"#;
    for same in [LIBRARY.replace("colour = 1", "colour = 2"), format!("{LIBRARY}{new_material}")] {
        assert_eq!(breaks(&old, &compile(&same)), [""; 0]);
    }
}

#[test]
#[ignore = "needs dxc"]
fn damaged_runtime_data_gives_an_interface_or_an_error() {
    let (registry, file) = (Registry::new(), compile(LIBRARY));
    let interface = |file: Vec<u8>| registry.interface(&registry.read(file)?);
    let text = interface(file.clone()).unwrap().to_string();
    assert!(text.contains("opaque: triangles, closest hit shade"), "{text}");

    let start = 8 + file.windows(4).position(|it| it == b"RDAT").unwrap();
    let len = u32::from_le_bytes(file[start - 4..start].try_into().unwrap()) as usize;
    let mut refused = 0;
    for at in (start..start + len).step_by(4) {
        for word in [0, 7, u32::MAX - 1, u32::MAX] {
            let mut damaged = file.clone();
            damaged[at..at + 4].copy_from_slice(&word.to_le_bytes());
            refused += usize::from(interface(damaged).is_err());
        }
    }
    assert!(refused > 0);
}
