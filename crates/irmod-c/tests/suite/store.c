// The store and its cache.

#include "support.h"

static bool is_module_of(irmod_module *module, const char *path) {
    irmod_bytes native;
    OK(irmod_module_to_bytes(module, IRMOD_FORM_NATIVE, &native));
    CHECK(is_content_of(native, path));
    irmod_bytes_free(&native);
    irmod_module_free(module);
    return true;
}

static bool puts_as(const irmod_store *store, const char *path, uint64_t expected) {
    irmod_module *module;
    uint64_t number;
    OK(irmod_module_open(path, &module));
    OK(irmod_store_put(store, "blur@home", module, &number));
    CHECK(number == expected);
    irmod_module_free(module);
    return true;
}

static bool keeps_versions(const Places *places, const irmod_store *store) {
    const char *first = FIXTURE("spirv/blur.comp.spv"), *second = FIXTURE("spirv/blur-debug.comp.spv");
    irmod_module *module;
    CHECK(puts_as(store, first, 1) && puts_as(store, second, 2) && puts_as(store, second, 2));
    OK(irmod_store_tag(store, "blur@home", "1", "stable"));
    OK(irmod_store_get(store, "blur@home", "latest", &module));
    CHECK(is_module_of(module, second));
    OK(irmod_store_get(store, "blur@home", "stable", &module));
    CHECK(is_module_of(module, first));
    FAILS(irmod_store_get(store, "blur@home", "3", &module), NOT_FOUND, "no version 3");
    FAILS(irmod_store_get(store, "blur@home", NULL, &module), INVALID, "`version` is NULL");
    FAILS(irmod_store_put(store, "blur@home", NULL, NULL), INVALID, "`module` is NULL");

    irmod_versions *log;
    irmod_version_info info;
    OK(irmod_store_log(store, "blur@home", &log));
    CHECK(irmod_versions_count(log) == 2);
    FAILS(irmod_versions_at(log, 2, &info), INVALID, "there are 2 versions");
    OK(irmod_versions_at(log, 0, &info));
    CHECK(info.number == 1 && info.tag_count == 1 && info.time > 1000000000);
    SAME_TEXT(info.dialect, "spirv");
    SAME_TEXT(irmod_versions_tag(log, 0, 0), "stable");
    CHECK(irmod_versions_tag(log, 0, 1) == NULL && irmod_versions_tag(log, 2, 0) == NULL);
    OK(irmod_store_get(store, info.name, info.digest, &module));
    irmod_versions_free(log);

    OK(irmod_store_remove(store, "blur@home", "1"));
    CHECK(is_module_of(module, first));
    FAILS(irmod_store_get(store, "blur@home", "1", &module), NOT_FOUND, "no version 1");
    return true;
}

static bool keeps_folders(const Places *places, const irmod_store *store) {
    irmod_bytes bytes;
    OK(irmod_store_put_folder(store, "game", FIXTURE("spirv"), NULL));
    OK(irmod_store_get_file(store, "game", "1", "cutout.frag.spv", &bytes));
    CHECK(is_content_of(bytes, FIXTURE("spirv/cutout.frag.spv")));
    irmod_bytes_free(&bytes);
    OK(irmod_store_get_file(store, "game", "latest", "src/blur.comp", &bytes));
    CHECK(is_content_of(bytes, FIXTURE("spirv/src/blur.comp")));
    irmod_bytes_free(&bytes);
    FAILS(irmod_store_get_file(store, "game", "1", "none", &bytes), NOT_FOUND, "game@1/none");
    FAILS(irmod_store_get_file(store, "game", "1", "src", &bytes), INVALID, "folder");

    irmod_versions *all, *some;
    irmod_version_info info;
    OK(irmod_store_list(store, "", &all));
    OK(irmod_store_list(store, "ga", &some));
    CHECK(irmod_versions_count(all) == 2 && irmod_versions_count(some) == 1);
    OK(irmod_versions_at(some, 0, &info));
    SAME_TEXT(info.dialect, "irmod.folder");
    irmod_versions_free(all);
    irmod_versions_free(some);
    return true;
}

typedef struct {
    const irmod_store *store;
    irmod_key key;
    const char *result;
    // Only the thread that holds the key changes it.
    int compiles;
} Compiler;

static irmod_module *compile(void *context) {
    Compiler *compiler = context;
    irmod_module *module;
    compiler->compiles++;
    irmod_module_open(compiler->result, &module);
    return module;
}

static bool gets_or_compiles(void *context) {
    Compiler *compiler = context;
    irmod_module *module;
    OK(irmod_cache_get_or_compile(compiler->store, &compiler->key, compile, compiler, &module));
    return is_module_of(module, compiler->result);
}

static bool caches(const Places *places, const irmod_store *store) {
    irmod_module *module;
    Compiler compiler = {.store = store, .result = SCRATCH("none")};
    FAILS(irmod_cache_get(store, &compiler.key, &module), INVALID, "`key` is zeroed");
    OK(irmod_key_new("cc 1.0", &compiler.key));
    irmod_key other = compiler.key;
    OK(irmod_key_add(&other, NULL, 0));

    FAILS(irmod_cache_get_or_compile(store, &other, NULL, NULL, &module), INVALID, "`compile` is NULL");
    FAILS(irmod_cache_get_or_compile(store, &compiler.key, compile, &compiler, &module), CALLBACK,
          "no module");
    compiler.result = FIXTURE("dxil/tint.dxil");
    CHECK(on_threads(gets_or_compiles, &compiler) && compiler.compiles == 2);

    FAILS(irmod_cache_get(store, &other, &module), NOT_FOUND, "no entry");
    File source = read_file(FIXTURE("dxil/tint.hlsl"));
    OK(irmod_module_opaque(source.data, source.size, &module));
    free(source.data);
    OK(irmod_cache_put(store, &other, module));
    irmod_module_free(module);
    OK(irmod_cache_get(store, &other, &module));
    CHECK(is_module_of(module, FIXTURE("dxil/tint.hlsl")));

    // A key that lacks one of its inputs finds nothing.
    FAILS(irmod_key_add(&other, NULL, 1), INVALID, "`data` is NULL");
    FAILS(irmod_cache_get(store, &other, &module), INVALID, "`key` is zeroed");
    return true;
}

static void count_warning(void *count, const char *message) {
    *(int *)count += strstr(message, "cannot add to the cache") != NULL;
}

// A bundle is a store that cannot cache.
static bool warns(const Places *places) {
    int warnings = 0;
    irmod_store *store;
    irmod_store_options options = {.on_warning = count_warning, .context = &warnings};
    OK(irmod_store_open(FIXTURE("frozen/bundle-1.irb"), &options, &store));
    Compiler compiler = {.store = store, .result = FIXTURE("dxil/tint.dxil")};
    OK(irmod_key_new("cc 1.0", &compiler.key));
    CHECK(gets_or_compiles(&compiler) && warnings == 1);
    irmod_store_close(store);
    return true;
}

bool test_store(const Places *places) {
    irmod_store *store;
    irmod_store_options options = {.must_exist = true};
    FAILS(irmod_store_open(SCRATCH("store"), &options, &store), NOT_FOUND, "store");
    FAILS(irmod_store_open(NULL, NULL, &store), INVALID, "`path` is NULL");
    OK(irmod_store_open(SCRATCH("store"), NULL, &store));
    CHECK(keeps_versions(places, store) && keeps_folders(places, store) && caches(places, store));
    irmod_store_close(store);

    irmod_module *module;
    irmod_set_thread_limit(1);
    OK(irmod_store_open(SCRATCH("store"), &options, &store));
    OK(irmod_store_get(store, "blur@home", "latest", &module));
    irmod_store_close(store);
    CHECK(is_module_of(module, FIXTURE("spirv/blur-debug.comp.spv")));

    irmod_string path;
    OK(irmod_store_default_path(&path));
    CHECK(path.size > 0 && path.size == strlen(path.data));
    irmod_string_free(&path);
    return warns(places);
}
