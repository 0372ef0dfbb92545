//! Edits of real shaders, each of which is known to break a host or not to.

use std::collections::HashMap;

use proptest::prelude::RngExt as _;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::tools::{Toolchain, breaks, output_of, source, spirv_modules};
use crate::support::permutations::{file_of, words_of};

/// What an edit comes to.
enum Expected {
    /// This is in an error, and there is one too when the names are stripped.
    Break(&'static str),
    /// The same, but only the names show it.
    Swap(&'static str),
    Harmless,
}
use Expected::{Break, Harmless, Swap};

/// A shader, what to replace in it as `FROM -> TO` with ` && ` between several, and the outcome.
#[rustfmt::skip]
const EDITS: &[(&str, &str, Expected)] = &[
    ("material.frag", "set = 0, binding = 0 -> set = 3, binding = 0", Break("moved from set 0, binding 0 to set 3, binding 0")),
    ("material.frag", "uniform Scene -> readonly buffer Scene", Break("was a uniform buffer and is a storage buffer")),
    ("material.frag", "sampler2D albedo -> sampler2DArray albedo && (albedo, uv) -> (albedo, uv.xyx)", Break("is 2D array of float")),
    ("material.frag", "sampler2D albedo -> usampler2D albedo", Break("is 2D of uint")),
    ("material.frag", "sampler2DShadow -> sampler2D && surface.position) -> uv)", Break("no longer compares depths")),
    ("material.frag", "sampler bilinear -> samplerShadow bilinear && sampler2D(decals[draw.decal], bilinear), uv -> sampler2DShadow(decals[draw.decal], bilinear), uv.xyx", Break("now compares depths")),
    ("material.frag", "decals[4] -> decals[5]", Break("had a count of 4 and has 5")),
    ("material.frag", "index = 0 -> index = 1", Break("from attachment 1")),
    ("material.frag", "motion = uv -> motion = texture(spare, uv).xy", Break("`spare` (set 1, binding 5) is newly needed")),
    ("material.frag", "motion = uv -> motion = unread.xy", Break("`unread` (location 2) is newly needed")),
    ("material.frag", "mat4 view -> layout(row_major) mat4 view", Break("`Scene.view` was column-major and is row-major")),
    ("material.frag", "vec3 colour; float power; -> float power; vec3 colour;", Break("`Light.power` moved from offset 12 to 0")),
    ("material.frag", "vec4 cone; -> vec4 cone; float range;", Break("had an array stride of 32 and has 48")),
    ("material.frag", "LIGHTS * 2 -> LIGHTS + 4", Break("had a length of (#0 * 2) = 8 and has (#0 + 4) = 8")),
    ("material.frag", "LIGHTS = 4 -> LIGHTS = 5", Break("has (#0 * 2) = 10")),
    ("material.frag", "float near; -> int near;", Break("`Scene.near` was float and is int")),
    ("material.frag", "float fade; -> float fade; float mist;", Break("`Draw.mist` (offset 8) is new")),
    ("material.frag", "uint decal; -> layout(offset = 16) uint decal;", Break("`Draw.decal` moved from offset 0 to 16")),
    ("material.frag", "constant_id = 1 -> constant_id = 9", Break("`GAMMA` moved from ID 1 to 9")),
    ("material.frag", "1) const float -> 2)const float && 2) const float -> 1) const float", Break("`BIAS` moved from ID 2 to 1")),
    ("material.frag", "const float BIAS = 0.5 -> const int BIAS = 1", Break("`BIAS` was float and is int")),
    ("material.frag", "location = 3) in -> location = 4) in", Break("`surface.normal` moved from location 3 to location 4")),
    ("material.frag", "location = 1) in -> location = 1, component = 2) in", Break("to location 1, component 2")),
    ("material.frag", "out vec2 motion -> out float motion && motion = uv -> motion = uv.x", Break("was float2 and is float")),
    ("material.frag", "location = 1) out -> location = 0, index = 1) out", Break("to location 0, index 1")),
    ("material.frag", "float near; float far; -> float far; float near;", Swap("`Scene.far` moved from offset 84 to 80")),
    ("material.frag", "2D albedo; -> 2D  normals; && 2D normals; -> 2D albedo;", Swap("`albedo` moved from set 1, binding 0 to set 1, binding 1")),
    ("material.frag", "vec2 uv; -> vec2  detail; && vec2 detail; -> vec2 uv;", Swap("`uv` moved from location 0 to location 1")),
    ("material.frag", "albedo -> diffuse && Scene -> Frame && power -> watts && GAMMA -> CURVE && motion -> flow", Harmless),
    ("material.frag", " + texture(normals, detail) -> ", Harmless),
    ("material.frag", "decals[4] -> decals[2]", Harmless),
    ("material.frag", "binding = 5 -> binding = 9 && vec3 unread -> flat ivec4 unread", Harmless),
    ("material.frag", " float fade; ->  &&  * draw.fade -> ", Harmless),
    ("material.frag", "vec4 fog; float near; -> vec2 fog; layout(offset = 80) float near;", Harmless),
    ("material.frag", "uniform Draw { uint decal; float fade; } -> uniform Draw { Inner it; } && struct Light -> struct Inner { uint decal; float fade; }; struct Light && draw. -> draw.it.", Harmless),
    ("material.frag", "GAMMA = 2.2 -> GAMMA = 2.4", Harmless),
    ("material.frag", "out vec4 colour -> out mediump vec4 colour && in vec2 uv -> centroid in vec2 uv", Harmless),
    ("material.frag", "motion = uv; -> motion = uv; extra = 1; && vec4 lit -> layout(location = 2) out float extra; vec4 lit", Harmless),
    ("material.frag", "motion = uv -> motion = gl_FragCoord.xy * 2", Harmless),
    ("skin.vert", "std430) readonly buffer Bones { -> std430, row_major) readonly buffer Bones {", Break("had an array stride of 64 and has 48")),
    ("skin.vert", "uvec2 joints -> ivec2 joints", Break("was uint2 and is int2")),
    ("skin.vert", "uvec2 joints -> uvec4 joints", Break("was uint2 and is uint4")),
    ("skin.vert", "location = 2) in -> location = 3) in", Break("`model[0]` moved from location 2 to location 3")),
    ("skin.vert", "xfb_offset = 0 -> xfb_offset = 16", Break("xfb_offset 16")),
    ("skin.vert", "layout(location = 0) out vec3 world -> vec3 world", Break("`world` (location 0) is gone")),
    ("skin.vert", "out vec3 world -> invariant out mediump vec3 world", Harmless),
    ("skin.vert", "mat4x3 bones -> Bone bones && #version 450 -> #version 450\nstruct Bone { vec3 c[4]; }; && bones[joints.x] * vec4(position.xyz, 1) -> bones[joints.x].c[3] + position.xyz", Harmless),
    ("skin.vert", "mat4x3 bones -> Bone bones && #version 450 -> #version 450\nstruct Bone { vec4 c[4]; }; && bones[joints.x] * vec4(position.xyz, 1) -> bones[joints.x].c[3].xyz + position.xyz", Break("was float3x4 and is float4[4]")),
    ("skin.vert", "in vec4 position -> in vec3 position", Harmless),
    ("skin.vert", "in mat4 model -> in vec4 columns[4] && model * -> mat4(columns[0], columns[1], columns[2], columns[3]) *", Harmless),
    ("list.comp", "float weight; uint count; -> uint count; float weight;", Break("`Node.count` moved from offset 12 to 8")),
    ("list.comp", "0, std430 -> 0, std140", Break("`Sums.sums` moved from offset 4 to 16")),
    ("list.comp", "rgba8 -> rgba16f", Break("is 2D of float in rgba16f")),
    ("list.comp", "local_size_y = 2 -> local_size_y = 1", Break("was (#7 = 1, 2, 1) and is (#7 = 1, 1, 1)")),
    ("list.comp", "local_size_x_id = 7 -> local_size_x = 1", Break("and is (1, 2, 1)")),
    ("list.comp", "_id = 7 -> _id = 8", Break("and is (#8 = 1, 2, 1)")),
    ("list.comp", "local_size_y = 2 -> local_size_y = 2, local_size_z_id = 3", Harmless),
    ("list.comp", "Node -> Link", Harmless),
    ("patch.tesc", "vertices = 3 -> vertices = 4", Break("was 3 and is 4")),
    ("patch.tesc", "patch out float crease -> out float crease[] && crease = -> crease[gl_InvocationID] =", Break("had `per patch` and has no qualifier")),
    ("shade.rchit", "float distance; -> float distance; uint depth;", Break("`main` has another type")),
    ("shade.rchit", "vec4 tint; uint mask; -> uint mask; vec4 tint;", Break("`Record.mask` moved from offset 16 to 0")),
    ("shade.rchit", "location = 1) -> location = 2) && 100, 1 -> 100, 2 && Hit hit -> Hit result && hit.colour -> result.colour", Harmless),
];

#[test]
#[ignore = "needs Debian's and conda-forge's glslang"]
fn an_edit_of_the_source_breaks_exactly_when_the_host_would_be_wrong() {
    let (mut originals, mut wrong) = (HashMap::new(), Vec::new());
    for (name, edit, expected) in EDITS {
        let mut edited = source(name);
        for (from, to) in edit.split(" && ").map(|it| it.split_once(" -> ").unwrap()) {
            assert!(edited.contains(from), "{from}");
            edited = edited.replace(from, to);
        }
        let [named, stripped] = [&[][..], &["-g0"]].map(|options| {
            let compile = || Toolchain::debian().compile(name, &source(name), options);
            let old = originals.entry((name, options)).or_insert_with(compile);
            breaks(old, &Toolchain::current().compile(name, &edited, options))
        });
        let says = |words: &str| named.iter().any(|error| error.contains(words));
        let is_right = match expected {
            Break(words) => says(words) && !stripped.is_empty(),
            Swap(words) => says(words),
            Harmless => named.is_empty() && stripped.is_empty(),
        };
        if !is_right {
            wrong.push(format!("{edit}: {named:?}, and stripped {stripped:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The positions of the words that give a binding, a set, a location, an offset, a stride, the ID of a
/// constant or a side of the workgroup.
fn host_numbers(words: &[u32]) -> Vec<usize> {
    const DECORATIONS: [u32; 7] = [1, 6, 7, 30, 33, 34, 35];
    let (mut found, mut start) = (Vec::new(), 5);
    while let Some(first) = words.get(start) {
        let end = start + (first >> 16) as usize;
        match (first & 0xffff, &words[start + 1..end]) {
            (71, [_, it, _]) | (72, [_, _, it, _]) if DECORATIONS.contains(it) => {
                found.push(end - 1)
            }
            (16, [_, 17, _, _, _]) => found.extend(end - 3..end),
            _ => {}
        }
        start = end;
    }
    found
}

/// What spirv-cross shows a host, without the types that nothing of the host's has.
fn reflected(module: &[u8]) -> Option<String> {
    let text = output_of("spirv-cross", &["--reflect", "--remove-unused-variables"], module)?;
    let mut all: serde_json::Value = serde_json::from_str(&text).ok()?;
    let types = all.as_object_mut()?.remove("types").unwrap_or_default();
    let mut shown = all.to_string();
    // A structure comes after those that it contains.
    let mut types = Vec::from_iter(types.as_object().into_iter().flatten());
    types.sort_by_key(|(id, _)| std::cmp::Reverse(id[1..].parse::<u32>().unwrap()));
    for (id, definition) in types {
        if shown.contains(&format!("\"{id}\"")) {
            shown += &definition.to_string();
        }
    }
    Some(shown)
}

#[test]
#[ignore = "needs spirv-cross, and conda-forge's spirv-opt"]
fn no_seeded_edit_that_spirv_cross_sees_is_missed() {
    const EDITS_PER_MODULE: usize = 4;
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let (mut seen, mut missed) = (0, Vec::new());
    for (name, module) in spirv_modules() {
        // Then all that is left is in use.
        let passes = ["-O", "--remove-unused-interface-variables", "--eliminate-dead-const", "-O"];
        let Some(module) = Toolchain::current().optimise(&module, &passes) else { continue };
        let Some(before) = reflected(&module) else { continue };
        let numbers = host_numbers(&words_of(&module));
        for _ in 0..EDITS_PER_MODULE.min(numbers.len()) {
            let mut words = words_of(&module);
            let position = numbers[random.random_range(0..numbers.len())];
            words[position] += 16 * random.random_range(4..64);
            let edited = file_of(&words);
            if reflected(&edited).is_some_and(|after| after != before) {
                seen += 1;
                if breaks(&module, &edited).is_empty() {
                    missed.push(format!("{name}: {:?}", &words[position - 3..=position]));
                }
            }
        }
    }
    println!("{seen} edits");
    assert!(seen >= 100 && missed.is_empty(), "of {seen}:\n{}", missed.join("\n"));
}
