//! The kinds of difference between two modules. An error is one that breaks the old one's users.

irmod_schema::declare_rules! {
    /// Every rule of a comparison of modules.
    RULES;

    SYMBOL_ADDED = "symbol-added", Info, "A module has a new symbol.",
    "Nothing that used the old module can depend on it. A new import does have to be supplied.";

    SYMBOL_REMOVED = "symbol-removed", Error, "A module has lost a symbol.",
    "Whatever links to a removed export, or starts at a removed entry point, fails. The loss of an\n\
     import or a local function is only a note.";

    SYMBOL_RETYPED = "symbol-retyped", Error, "An export or entry point has another type.",
    "Types are compared down to the fields of the structures that they reach. The type of a shader's\n\
     entry point includes its stage, inputs and outputs.";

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
