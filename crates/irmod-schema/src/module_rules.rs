//! The kinds of difference between two modules. An error is one that breaks the old one's users.

crate::declare_rules! {
    /// Every rule of a comparison of modules.
    RULES;

    SYMBOL_ADDED = "symbol-added", Info, "A module has a new symbol.",
    "Nothing that used the old module can depend on it. A new import does have to be supplied.";

    SYMBOL_REMOVED = "symbol-removed", Error, "A module has lost a symbol.",
    "Whatever links to a removed export, or starts at a removed entry point, fails. The loss of an\n\
     import or a local function is only a note.";

    SYMBOL_RETYPED = "symbol-retyped", Error, "An export or entry point has another type.",
    "Types are compared down to the fields of the structures that they reach. The type of a shader's\n\
     entry point includes its stage, and the payloads that it shares with other shaders.";

    RESOURCE_ADDED = "resource-added", Error, "A shader uses a resource that it did not.",
    "A host that was written for the old shader binds nothing there. Only what an entry point's code\n\
     refers to counts, so a declaration alone is no change, and its first use is.";

    RESOURCE_MOVED = "resource-moved", Error, "A resource has another set, binding or register.",
    "The host still binds it at the old place. Its name is the evidence: without names, a move shows\n\
     as a resource that is newly needed.";

    RESOURCE_CHANGED = "resource-changed", Error, "A resource needs another kind of descriptor, or more.",
    "Its kind, dimension, texel type or format changed, its count grew, it needs a counter, or a\n\
     sampler started or stopped comparing depths.";

    ACCESS_WIDENED = "access-widened", Warning, "A resource is no longer declared read-only.",
    "The host's descriptor is still right. If the shader does write, the host needs barriers for that.";

    LAYOUT_CHANGED = "layout-changed", Error, "Memory that a host fills has another layout.",
    "A member of a block, a cbuffer or the push constants is new, has moved, or has another type,\n\
     stride or matrix order, or a longer array. Every declared member counts, read or not.";

    LAYOUT_UNKNOWN = "layout-unknown", Error, "A buffer's layout may have changed, and was stripped.",
    "DXIL keeps the offsets of a cbuffer's members only in its reflection data. Without that on both\n\
     sides, any change of the code may be one of the layout. Compare builds that were made without\n\
     `-Qstrip_reflect`, and strip them afterwards.";

    CONSTANT_CHANGED = "constant-changed", Error, "A specialization constant has another ID or type.",
    "The host's value would be ignored or misread. A constant that only comes or goes, or has another\n\
     default, breaks nothing.";

    INPUT_ADDED = "input-added", Error, "A shader needs an input that it did not.",
    "No vertex attribute or earlier stage supplies it. In SPIR-V, an input that is never read does\n\
     not count.";

    INPUT_CHANGED = "input-changed", Error, "An input has another place or type.",
    "It no longer matches the vertex attribute or the earlier stage. A vertex shader may take fewer\n\
     components than it did.";

    OUTPUT_REMOVED = "output-removed", Error, "A shader has lost an output.",
    "The next stage or a render target may rely on it. If it is still declared but no longer written,\n\
     this is a warning, since an optimiser does that to a write that could never happen.";

    OUTPUT_CHANGED = "output-changed", Error, "An output has another place or type.",
    "It no longer matches the next stage, the render target or the transform feedback buffer.\n\
     Precision, invariance and interpolation do not count.";

    WORKGROUP_CHANGED = "workgroup-changed", Error, "A workgroup has another size.",
    "A host works out how many groups to dispatch from it, so a smaller size is as wrong as a larger.";

    SETTING_CHANGED = "setting-changed", Error, "A shader needs another state of the pipeline.",
    "Examples are a geometry shader's input primitive, the control points of a patch, an embedded\n\
     root signature, and a DXIL library's hit groups and other subobjects.";

    INTERFACE_CHANGED = "interface-changed", Info, "A shader's interface changed, and breaks no host.",
    "It needs less, gives more, or has another default. Deny this rule to hold an interface as it is.";

    SYMBOL_CHANGED = "symbol-changed", Info, "A function, variable or type has other instructions.",
    "The report lists the changed lines. Callers of a changed function have not changed themselves.";

    DECLARATIONS_CHANGED = "declarations-changed", Info, "Instructions outside any symbol differ.",
    "These are types, constants, capabilities, metadata and the like.";

    REORDERED = "reordered", Info, "Top-level instructions are in another order.",
    "With `ignore_debug`, the order of types, constants and decorations is left out, since debug\n\
     information changes it.";

    OP_NEEDED = "op-needed", Info, "A module uses an op or enumerant that it did not.",
    "The report gives the first release that has it.";

    RELEASE_NEEDED = "release-needed", Error, "A module needs a newer release than it did.",
    "A toolchain that took the old module may refuse the new one; `irmod check` says why. For Slang\n\
     this is about the IR, as slangc is sure to load only what its own release wrote.";

    HEADER_CHANGED = "header-changed", Info, "A module has another name, version or dialect.",
    "A version that only follows from the writer's release is no difference. Another dialect is an\n\
     error.";

    ATTACHMENT_CHANGED = "attachment-changed", Info, "Something other than the instructions differs.",
    "Examples are Slang's AST, and the parts of a DXIL container.";

    MODULE_ADDED = "module-added", Info, "A folder has a new module.",
    "Modules are paired by their paths in the two folders, with or without a final `.irm`.";

    MODULE_REMOVED = "module-removed", Error, "A folder has lost a module.",
    "Its exports and entry points are gone with it.";
}
