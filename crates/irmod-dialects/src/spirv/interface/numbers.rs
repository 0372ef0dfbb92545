//! The numbers from the specification that an interface is read by.

pub(in crate::spirv) mod op {
    pub const MEMBER_NAME: u32 = 6;
    pub const EXECUTION_MODE: u32 = 16;
    pub const TYPE_BOOL: u32 = 20;
    pub const TYPE_FLOAT: u32 = 22;
    pub const TYPE_VECTOR: u32 = 23;
    pub const TYPE_MATRIX: u32 = 24;
    pub const TYPE_IMAGE: u32 = 25;
    pub const TYPE_SAMPLER: u32 = 26;
    pub const TYPE_SAMPLED_IMAGE: u32 = 27;
    pub const TYPE_ARRAY: u32 = 28;
    pub const TYPE_RUNTIME_ARRAY: u32 = 29;
    pub const TYPE_STRUCT: u32 = 30;
    pub const TYPE_POINTER: u32 = 32;
    pub const CONSTANT_TRUE: u32 = 41;
    pub const CONSTANT_FALSE: u32 = 42;
    pub const CONSTANT: u32 = 43;
    pub const CONSTANT_COMPOSITE: u32 = 44;
    pub const CONSTANT_NULL: u32 = 46;
    pub const SPEC_CONSTANT_TRUE: u32 = 48;
    pub const SPEC_CONSTANT_FALSE: u32 = 49;
    pub const SPEC_CONSTANT: u32 = 50;
    pub const SPEC_CONSTANT_COMPOSITE: u32 = 51;
    pub const SPEC_CONSTANT_OP: u32 = 52;
    pub const VARIABLE: u32 = 59;
    pub const LOAD: u32 = 61;
    pub const ACCESS_CHAIN: u32 = 65;
    pub const IN_BOUNDS_ACCESS_CHAIN: u32 = 66;
    pub const MEMBER_DECORATE: u32 = 72;
    pub const GROUP_DECORATE: u32 = 74;
    pub const GROUP_MEMBER_DECORATE: u32 = 75;
    pub const COMPOSITE_EXTRACT: u32 = 81;
    pub const COPY_OBJECT: u32 = 83;
    pub const SAMPLED_IMAGE: u32 = 86;
    pub const EXECUTION_MODE_ID: u32 = 331;
    pub const UNTYPED_VARIABLE: u32 = 4418;
    pub const TYPE_ACCELERATION_STRUCTURE: u32 = 5341;

    /// The ops that sample or gather, sparse or not, with no comparison.
    pub const PLAIN_SAMPLES: [u32; 8] = [87, 88, 91, 92, 96, 305, 306, 314];
    /// Those that compare depths.
    pub const DEPTH_SAMPLES: [u32; 8] = [89, 90, 93, 94, 97, 307, 308, 315];
}

pub(super) mod class {
    pub const UNIFORM_CONSTANT: u32 = 0;
    pub const INPUT: u32 = 1;
    pub const UNIFORM: u32 = 2;
    pub const OUTPUT: u32 = 3;
    pub const PUSH_CONSTANT: u32 = 9;
    pub const ATOMIC_COUNTER: u32 = 10;
    pub const STORAGE_BUFFER: u32 = 12;
    pub const SHADER_RECORD: u32 = 5343;

    pub const PAYLOADS: [(u32, &str); 6] = [
        (5328, "callable data"),
        (5329, "incoming callable data"),
        (5338, "ray payload"),
        (5339, "hit attributes"),
        (5342, "incoming ray payload"),
        (5402, "task payload"),
    ];
}

pub(in crate::spirv) mod decoration {
    pub const SPEC_ID: u32 = 1;
    pub const BUFFER_BLOCK: u32 = 3;
    pub const ROW_MAJOR: u32 = 4;
    pub const COL_MAJOR: u32 = 5;
    pub const ARRAY_STRIDE: u32 = 6;
    pub const MATRIX_STRIDE: u32 = 7;
    pub const BUILT_IN: u32 = 11;
    pub const PATCH: u32 = 15;
    pub const NON_WRITABLE: u32 = 24;
    pub const STREAM: u32 = 29;
    pub const LOCATION: u32 = 30;
    pub const COMPONENT: u32 = 31;
    pub const INDEX: u32 = 32;
    pub const BINDING: u32 = 33;
    pub const DESCRIPTOR_SET: u32 = 34;
    pub const OFFSET: u32 = 35;
    pub const XFB_BUFFER: u32 = 36;
    pub const XFB_STRIDE: u32 = 37;
    pub const INPUT_ATTACHMENT_INDEX: u32 = 43;
    pub const PER_PRIMITIVE: u32 = 5271;
    pub const PER_TASK: u32 = 5273;
    pub const PER_VERTEX: u32 = 5285;

    /// Whether it may be one of those above. There are few such, however many a module has.
    pub fn may_matter(number: u32) -> bool {
        number <= INPUT_ATTACHMENT_INDEX || [PER_PRIMITIVE, PER_TASK, PER_VERTEX].contains(&number)
    }
}

pub(super) mod model {
    pub const VERTEX: u32 = 0;
    pub const TESSELLATION_CONTROL: u32 = 1;
    pub const TESSELLATION_EVALUATION: u32 = 2;
    pub const GEOMETRY: u32 = 3;
    pub const FRAGMENT: u32 = 4;
    pub const MESHES: [u32; 2] = [5268, 5365];
    /// Compute, kernel, and both forms of task and mesh.
    pub const WITH_WORKGROUPS: [u32; 6] = [5, 6, 5267, 5268, 5364, 5365];

    pub fn name(model: u32) -> String {
        let name = match model {
            VERTEX => "vertex",
            TESSELLATION_CONTROL => "tessellation control",
            TESSELLATION_EVALUATION => "tessellation evaluation",
            GEOMETRY => "geometry",
            FRAGMENT => "fragment",
            5 => "compute",
            6 => "kernel",
            5267 => "task (NV)",
            5268 => "mesh (NV)",
            5313 => "ray generation",
            5314 => "intersection",
            5315 => "any hit",
            5316 => "closest hit",
            5317 => "miss",
            5318 => "callable",
            5364 => "task",
            5365 => "mesh",
            _ => return format!("stage {model}"),
        };
        name.to_owned()
    }
}

pub(super) mod mode {
    pub const LOCAL_SIZE: u32 = 17;
    pub const OUTPUT_VERTICES: u32 = 26;
    pub const LOCAL_SIZE_ID: u32 = 38;

    /// What a geometry shader takes, or what is tessellated.
    pub const PRIMITIVES: [(u32, &str); 7] = [
        (19, "points"),
        (20, "lines"),
        (21, "lines with adjacency"),
        (22, "triangles"),
        (23, "triangles with adjacency"),
        (24, "quads"),
        (25, "isolines"),
    ];
}

pub(super) const BUILT_IN_WORKGROUP_SIZE: u32 = 25;

/// From `ImageFormat` 1 on, as GLSL spells them.
pub(super) const FORMATS: &str = "rgba32f rgba16f r32f rgba8 rgba8_snorm rg32f rg16f \
    r11f_g11f_b10f r16f rgba16 rgb10_a2 rg16 rg8 r16 r8 rgba16_snorm rg16_snorm rg8_snorm \
    r16_snorm r8_snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i r8i rgba32ui rgba16ui \
    rgba8ui r32ui rgb10_a2ui rg32ui rg16ui rg8ui r16ui r8ui r64ui r64i";

/// The word that a table has for a number.
pub(super) fn word_for(table: &[(u32, &'static str)], number: u32) -> Option<&'static str> {
    table.iter().find(|entry| entry.0 == number).map(|entry| entry.1)
}
