// The bundle reader.

#include "support.h"

static bool gives(const irmod_bundle *bundle, const char *name, const char *original) {
    irmod_bytes bytes;
    OK(irmod_bundle_get(bundle, name, &bytes));
    CHECK(bytes.data != NULL && (uintptr_t)bytes.data % IRMOD_ALIGNMENT == 0);
    CHECK(is_content_of(bytes, original));
    irmod_bytes_free(&bytes);
    return true;
}

static bool is_v1(const Places *places, const irmod_bundle *bundle) {
    CHECK(gives(bundle, "post/blur.spv", FIXTURE("spirv/blur.comp.spv")));
    CHECK(gives(bundle, "tint.dxil", FIXTURE("dxil/tint.dxil")));
    CHECK(gives(bundle, "empty", SCRATCH("v1/empty")));
    CHECK(gives(bundle, "old.txt", SCRATCH("v1/old.txt")));
    return true;
}

static bool is_v2(const Places *places, const irmod_bundle *bundle) {
    bool has_old;
    CHECK(gives(bundle, "post/blur.spv", FIXTURE("spirv/blur-debug.comp.spv")));
    CHECK(gives(bundle, "post/cutout.spv", FIXTURE("spirv/cutout.frag.spv")));
    CHECK(gives(bundle, "tint.dxil", FIXTURE("dxil/tint.dxil")));
    OK(irmod_bundle_contains(bundle, "old.txt", &has_old));
    CHECK(!has_old);
    return true;
}

static bool lists_names(const irmod_bundle *bundle) {
    const char *names[] = {ACCENTED_NAME,   "empty", "old.txt", "post/blur.spv", "tiles.slang-module",
                           "tint.dxil"};
    irmod_string name;
    CHECK(irmod_bundle_count(bundle) == 6);
    for (uint64_t i = 0; i < 6; i++) {
        bool is_there;
        OK(irmod_bundle_name(bundle, i, &name));
        SAME_TEXT(name.data, names[i]);
        CHECK(name.size == strlen(names[i]));
        OK(irmod_bundle_contains(bundle, name.data, &is_there));
        CHECK(is_there);
        irmod_string_free(&name);
    }
    FAILS(irmod_bundle_name(bundle, 6, &name), INVALID, "`index` is 6, but there are 6 names");
    return true;
}

static bool fills_a_buffer(const irmod_bundle *bundle, const char *name, const char *original) {
    size_t needed, size;
    FAILS(irmod_bundle_get_into(bundle, name, NULL, 0, &needed), BUFFER_TOO_SMALL, "holds 0");
    // One byte on each side, so it is unaligned too.
    uint8_t *room = memset(malloc(needed + 2), 0xAB, needed + 2), *buffer = room + 1;
    FAILS(irmod_bundle_get_into(bundle, name, buffer, needed - 1, &size), BUFFER_TOO_SMALL, name);
    CHECK(size == needed && buffer[0] == 0xAB);
    OK(irmod_bundle_get_into(bundle, name, buffer, needed + 1, &size));
    CHECK(is_content_of((irmod_bytes){.data = buffer, .size = size}, original));
    CHECK(room[0] == 0xAB && room[needed + 1] == 0xAB);

    FAILS(irmod_bundle_get_into(bundle, "none", buffer, needed, &size), NOT_FOUND, "none");
    CHECK(size == 0);
    OK(irmod_bundle_get_into(bundle, "empty", NULL, 0, &size));
    FAILS(irmod_bundle_get_into(bundle, "empty", NULL, 9, &size), INVALID, "`buffer` is NULL");
    FAILS(irmod_bundle_get_into(bundle, "empty", buffer, 9, NULL), INVALID, "`size` is NULL");
    free(room);
    return true;
}

static bool explains_wrong_names(const irmod_bundle *bundle) {
    irmod_bytes bytes;
    memset(&bytes, 0xAB, sizeof bytes);
    FAILS(irmod_bundle_get(bundle, "TINT.dxil", &bytes), NOT_FOUND, "v1.irb: the bundle has nothing");
    CHECK(bytes.data == NULL && bytes.size == 0);
    irmod_bytes_free(&bytes);
    FAILS(irmod_bundle_get(bundle, "post\\blur.spv", &bytes), NOT_FOUND, "ask for \"post/blur.spv\"");
    FAILS(irmod_bundle_get(bundle, "", &bytes), NOT_FOUND, "\"\"");
    FAILS(irmod_bundle_get(bundle, NOT_UTF8, &bytes), INVALID, "`name` is not UTF-8, at byte 3");
    FAILS(irmod_bundle_get(bundle, NULL, &bytes), INVALID, "`name` is NULL");
    FAILS(irmod_bundle_get(NULL, "empty", &bytes), INVALID, "`bundle` is NULL");
    FAILS(irmod_bundle_get(bundle, "empty", NULL), INVALID, "`out` is NULL");
    return true;
}

static bool explains_wrong_inputs(const Places *places) {
    irmod_bundle *bundle;
    memset(&bundle, 0xAB, sizeof bundle);
    FAILS(irmod_bundle_open(SCRATCH("none.irb"), &bundle), NO_SUCH_FILE, "none.irb");
    CHECK(bundle == NULL);
    FAILS(irmod_bundle_open(SCRATCH("v1"), &bundle), IO, "v1");
    FAILS(irmod_bundle_open(FIXTURE("dxil/tint.dxil"), &bundle), MALFORMED, "tint.dxil");
    FAILS(irmod_bundle_open(SCRATCH("patch.irb"), &bundle), INVALID, "needs its base");
    FAILS(irmod_bundle_open("", &bundle), INVALID, "`path` is empty");
    FAILS(irmod_bundle_open(NULL, &bundle), INVALID, "`path` is NULL");
    FAILS(irmod_bundle_open(SCRATCH("v1.irb"), NULL), INVALID, "`out` is NULL");
#ifdef _WIN32
    FAILS(irmod_bundle_open(NOT_UTF8, &bundle), INVALID, "ANSI code page");
#else
    FAILS(irmod_bundle_open(NOT_UTF8, &bundle), NO_SUCH_FILE, "caf");
#endif

    FAILS(irmod_bundle_open_memory(NULL, 0, &bundle), MALFORMED, "(memory)");
    FAILS(irmod_bundle_open_memory(NULL, 9, &bundle), INVALID, "`data` is NULL");
    FAILS(irmod_bundle_open_memory("", (size_t)-1, &bundle), INVALID, "cannot have a length");

    irmod_input input = {0};
    FAILS(irmod_bundle_open_input(NULL, 0, &bundle), INVALID, "`input` is NULL");
    FAILS(irmod_bundle_open_input(&input, 0, &bundle), INVALID, "either `path` or `data`");
    input = (irmod_input){.path = SCRATCH("v1.irb"), .part_offset = 4};
    FAILS(irmod_bundle_open_input(&input, 0, &bundle), INVALID, "no `part_size`");
    input.part_size = UINT64_MAX;
    FAILS(irmod_bundle_open_input(&input, 0, &bundle), INVALID, "past the end");
    return true;
}

static bool frees_harmlessly(const Places *places) {
    irmod_bundle *bundle;
    irmod_bytes bytes, zeroed = {0};
    irmod_string name;
    OK(irmod_bundle_open(SCRATCH("v1.irb"), &bundle));
    OK(irmod_bundle_get(bundle, ACCENTED_NAME, &bytes));
    OK(irmod_bundle_name(bundle, 0, &name));
    irmod_bundle_close(bundle);
    CHECK(bytes.size == 3 && !memcmp(bytes.data, "odd", 3));
    for (int times = 0; times < 2; times++) {
        irmod_bytes_free(&bytes);
        irmod_bytes_free(&zeroed);
        irmod_string_free(&name);
        CHECK(bytes.data == NULL && bytes.size == 0 && name.data == NULL);
    }
    irmod_bytes_free(NULL);
    irmod_string_free(NULL);
    irmod_bundle_close(NULL);
    CHECK(irmod_bundle_count(NULL) == 0);
    return true;
}

static bool opens_memory(const Places *places) {
    irmod_bundle *copied, *borrowed;
    File file = read_file(SCRATCH("v1.irb"));
    uint8_t *pak = calloc(file.size + 10, 1);
    memcpy(pak + 3, file.data, file.size);
    OK(irmod_bundle_open_memory(file.data, file.size, &copied));
    memset(file.data, 0, file.size);
    free(file.data);
    CHECK(is_v1(places, copied));
    irmod_bundle_close(copied);

    irmod_input input = {.data = pak + 3, .size = file.size, .borrow = true};
    OK(irmod_bundle_open_input(&input, 1, &borrowed));
    CHECK(is_v1(places, borrowed));
    irmod_bundle_close(borrowed);

    FILE *stream = fopen(SCRATCH("game.pak"), "wb");
    CHECK(stream && fwrite(pak, file.size + 10, 1, stream) == 1 && fclose(stream) == 0);
    free(pak);
    irmod_bundle *part;
    input = (irmod_input){.path = SCRATCH("game.pak"), .part_offset = 3, .part_size = file.size};
    OK(irmod_bundle_open_input(&input, 0, &part));
    CHECK(is_v1(places, part));
    irmod_bundle_close(part);
    return true;
}

static bool has_fingerprint_of(const irmod_bundle *bundle, const char *path) {
    irmod_bundle *whole;
    irmod_string found, wanted;
    OK(irmod_bundle_open(path, &whole));
    OK(irmod_bundle_fingerprint(whole, &wanted));
    OK(irmod_bundle_fingerprint(bundle, &found));
    CHECK(found.size == 64 && !strcmp(found.data, wanted.data));
    irmod_string_free(&found);
    irmod_string_free(&wanted);
    irmod_bundle_close(whole);
    return true;
}

static bool takes_patches(const Places *places) {
    irmod_bundle *base, *from_path, *from_memory, *refused;
    OK(irmod_bundle_open(SCRATCH("v1.irb"), &base));
    OK(irmod_bundle_patch(base, SCRATCH(PATCH_NAME), &from_path));
    File file = read_file(SCRATCH("patch.irb"));
    irmod_input input = {.data = file.data, .size = file.size};
    OK(irmod_bundle_patch_input(base, &input, &from_memory));
    free(file.data);
    FAILS(irmod_bundle_patch(base, SCRATCH("v2.irb"), &refused), INVALID, "no patch");
    FAILS(irmod_bundle_patch(from_path, SCRATCH("patch.irb"), &refused), INVALID, "another base");
    FAILS(irmod_bundle_patch(NULL, SCRATCH("patch.irb"), &refused), INVALID, "`base` is NULL");
    CHECK(is_v1(places, base));
    irmod_bundle_close(base);

    CHECK(is_v2(places, from_path) && is_v2(places, from_memory));
    CHECK(fills_a_buffer(from_path, "post/blur.spv", FIXTURE("spirv/blur-debug.comp.spv")));
    CHECK(has_fingerprint_of(from_path, SCRATCH("v2.irb")));
    irmod_bundle_close(from_path);
    irmod_bundle_close(from_memory);
    return true;
}

// A get from a damaged bundle fails, or is right.
static bool survives_damage(const Places *places) {
    File file = read_file(SCRATCH("v1.irb"));
    uint64_t seed = 17;
    int failures = 0;
    for (int round = 0; round < 200; round++) {
        uint8_t *damaged = &file.data[random_below(&seed, (uint32_t)file.size)];
        uint8_t bit = (uint8_t)(1 << random_below(&seed, 8));
        *damaged ^= bit;
        irmod_bundle *bundle;
        irmod_bytes bytes = {0};
        irmod_status status = irmod_bundle_open_memory(file.data, file.size, &bundle);
        if (status == IRMOD_OK) status = irmod_bundle_get(bundle, "post/blur.spv", &bytes);
        CHECK(status != IRMOD_ERROR_INTERNAL);
        CHECK(status != IRMOD_OK || is_content_of(bytes, FIXTURE("spirv/blur.comp.spv")));
        failures += status != IRMOD_OK;
        irmod_bytes_free(&bytes);
        irmod_bundle_close(bundle);
        *damaged ^= bit;
    }
    CHECK(failures > 0);
    free(file.data);
    return true;
}

typedef struct {
    const Places *places;
    const irmod_bundle *bundle;
} Shared;

static bool reads_on_a_thread(void *context) {
    const Shared *shared = context;
    irmod_bytes bytes;
    char own_name[64];
    SAME_TEXT(irmod_last_error(), "");
    snprintf(own_name, sizeof own_name, "missing at %p", (void *)&bytes);
    FAILS(irmod_bundle_get(shared->bundle, own_name, &bytes), NOT_FOUND, own_name);
    for (int round = 0; round < 20; round++) CHECK(is_v2(shared->places, shared->bundle));
    CHECK(strstr(irmod_last_error(), own_name));
    return true;
}

static bool is_shared_by_threads(const Places *places) {
    irmod_bundle *base, *patched;
    irmod_input input = {.path = SCRATCH("v1.irb")};
    // So small a cache makes them evict each other's parts.
    OK(irmod_bundle_open_input(&input, 4096, &base));
    OK(irmod_bundle_patch(base, SCRATCH("patch.irb"), &patched));
    CHECK(on_threads(reads_on_a_thread, &(Shared){places, patched}));
    irmod_bundle_close(base);
    irmod_bundle_close(patched);
    return true;
}

bool test_reader(const Places *places) {
    irmod_bundle *bundle;
    CHECK(strchr(irmod_version(), '.'));
    OK(irmod_bundle_open(SCRATCH("v1.irb"), &bundle));
    CHECK(is_v1(places, bundle) && lists_names(bundle));
    CHECK(fills_a_buffer(bundle, "post/blur.spv", FIXTURE("spirv/blur.comp.spv")));
    CHECK(fills_a_buffer(bundle, "tint.dxil", FIXTURE("dxil/tint.dxil")));
    CHECK(explains_wrong_names(bundle));
    irmod_bundle_close(bundle);
    return explains_wrong_inputs(places) && frees_harmlessly(places) && opens_memory(places) &&
           takes_patches(places) && survives_damage(places) && is_shared_by_threads(places);
}

bool test_reader_with_dialects(const Places *places) {
    irmod_bundle *bundle, *first_format;
    OK(irmod_bundle_open(SCRATCH("v1.irb"), &bundle));
    CHECK(gives(bundle, "tiles.slang-module", FIXTURE("slang/2026.4.1/tiles.slang-module")));
    OK(irmod_bundle_open(FIXTURE("frozen/bundle-1.irb"), &first_format));
    CHECK(gives(first_format, "tint", FIXTURE("dxil/tint.dxil")));
    irmod_bundle_close(bundle);
    irmod_bundle_close(first_format);
    return true;
}

bool test_reader_without_dialects(const Places *places) {
    irmod_bundle *bundle;
    irmod_bytes bytes;
    OK(irmod_bundle_open(SCRATCH("v1.irb"), &bundle));
    FAILS(irmod_bundle_get(bundle, "tiles.slang-module", &bytes), UNSUPPORTED,
          "\"slang\", which this program lacks; build irmod-c with");
    irmod_bundle_close(bundle);
    return true;
}
