// What other tests start from.

#include "support.h"

irmod_release *built_in(const char *dialect, const char *name) {
    irmod_schema *schema;
    irmod_release *release;
    // After a failure each is NULL, so nothing needs a check.
    irmod_schema_built_in(dialect, &schema);
    irmod_schema_release(schema, name, &release);
    irmod_schema_free(schema);
    return release;
}

// Unlike fopen, irmod takes UTF-8 on Windows.
static bool write_file(const char *path, const void *data, size_t size) {
    irmod_module *module;
    OK(irmod_module_opaque(data, size, &module));
    OK(irmod_module_write(module, IRMOD_FORM_NATIVE, path));
    irmod_module_free(module);
    return true;
}

static bool copy_file(const char *from, const char *to) {
    File file = read_file(from);
    CHECK(file.data && write_file(to, file.data, file.size));
    free(file.data);
    return true;
}

static bool make_build(const Places *places, const char *folder, const char *blur) {
    CHECK(make_folder(folder) && make_folder(JOIN(folder, "post")));
    CHECK(copy_file(blur, JOIN(folder, "post/blur.spv")));
    CHECK(copy_file(FIXTURE("dxil/tint.dxil"), JOIN(folder, "tint.dxil")));
    CHECK(copy_file(FIXTURE("slang/2026.4.1/tiles.slang-module"), JOIN(folder, "tiles.slang-module")));
    CHECK(write_file(JOIN(folder, "empty"), NULL, 0));
    CHECK(write_file(JOIN(folder, ACCENTED_NAME), "odd", 3));
    return true;
}

bool prepare_bundles(const Places *places) {
    CHECK(make_build(places, SCRATCH("v1"), FIXTURE("spirv/blur.comp.spv")));
    CHECK(write_file(SCRATCH("v1/old.txt"), "old", 3));
    CHECK(make_build(places, SCRATCH("v2"), FIXTURE("spirv/blur-debug.comp.spv")));
    CHECK(copy_file(FIXTURE("spirv/cutout.frag.spv"), SCRATCH("v2/post/cutout.spv")));

    irmod_bundle *base;
    OK(irmod_pack(SCRATCH("v1"), NULL, SCRATCH("v1.irb")));
    OK(irmod_pack(SCRATCH("v2"), NULL, SCRATCH("v2.irb")));
    OK(irmod_bundle_open(SCRATCH("v1.irb"), &base));
    OK(irmod_pack(SCRATCH("v2"), base, SCRATCH(PATCH_NAME)));
    OK(irmod_pack(SCRATCH("v2"), base, SCRATCH("patch.irb")));
    FAILS(irmod_pack(SCRATCH("v2"), base, SCRATCH("v1.irb")), INVALID, "its own base");
    FAILS(irmod_pack(SCRATCH("v3"), NULL, SCRATCH("v3.irb")), NO_SUCH_FILE, "v3");
    irmod_bundle_close(base);
    return true;
}
