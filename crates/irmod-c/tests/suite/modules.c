// Real modules: opening, loading under a release, walking and editing.

#include "support.h"

#define TILES FIXTURE("slang/2026.4.1/tiles.slang-module")

// The view outlasts the release that this makes for it.
static irmod_status load(const irmod_module *module, const char *dialect, const char *name,
                         irmod_strictness strictness, irmod_view **view) {
    irmod_release *release = built_in(dialect, name);
    irmod_status status = irmod_module_load(module, release, strictness, view);
    irmod_release_free(release);
    return status;
}

static bool find_op(const irmod_view *view, const char *name, irmod_id *id, irmod_inst *inst) {
    for (*id = 0; *id < irmod_view_count(view); ++*id) {
        OK(irmod_view_inst(view, *id, inst));
        if (!strcmp(inst->name, name)) return true;
    }
    return false;
}

// Goes by `end`, and counts what it meets.
static bool visit(const irmod_view *view, irmod_id first, irmod_id end, uint32_t *count) {
    irmod_inst inst;
    for (irmod_id id = first; id < end; id = inst.end) {
        OK(irmod_view_inst(view, id, &inst));
        CHECK(id == (*count)++ && inst.end <= end);
        for (uint32_t index = 0; index < inst.operand_count; index++) {
            irmod_operand operand;
            OK(irmod_view_operand(view, id, index, &operand));
            CHECK(operand.kind != IRMOD_OPERAND_REF || operand.target < irmod_view_count(view));
        }
        CHECK(visit(view, id + 1, inst.end, count));
    }
    return true;
}

static bool visits_all(void *view) {
    uint32_t count = 0;
    CHECK(visit(view, 0, irmod_view_count(view), &count));
    CHECK(count == 104);
    return true;
}

static bool reads_slang_under_three_releases(const Places *places) {
    irmod_module *module;
    irmod_view *own, *newer, *older, *refused;
    OK(irmod_module_open(TILES, &module));
    OK(load(module, "slang", "2026.4.1", IRMOD_LOAD_STRICT, &own));
    OK(load(module, "slang", "2026.14.1", IRMOD_LOAD_TOLERANT, &newer));
    OK(load(module, "slang", "2025.21.1", IRMOD_LOAD_TOLERANT, &older));
    FAILS(load(module, "slang", "2025.21.1", IRMOD_LOAD_WHOLE, &refused), INCOMPATIBLE, "constexprAdd");
    FAILS(load(module, "spirv", "latest", IRMOD_LOAD_TOLERANT, &refused), INVALID, "dialect");
    FAILS(load(module, "slang", "latest", 99, &refused), INVALID, "`strictness` is 99");
    irmod_module_free(module);

    irmod_id id;
    irmod_inst inst;
    CHECK(find_op(own, "constexprAdd", &id, &inst) && inst.native_op == 737);
    CHECK(find_op(newer, "constexprAdd", &id, &inst) && inst.native_op == 825);
    CHECK(inst.op != IRMOD_OP_UNRECOGNIZED);
    CHECK(find_op(older, "constexprAdd", &id, &inst) && inst.op == IRMOD_OP_UNRECOGNIZED);
    CHECK(inst.operand_count == 2 && inst.native_op == 737 && inst.type_id != IRMOD_NO_ID);
    SAME_TEXT(inst.stable_name, "constexprAdd");
    CHECK(on_threads(visits_all, older));

    irmod_operand operand;
    FAILS(irmod_view_operand(older, id, 2, &operand), INVALID, "there are 2 operands");
    FAILS(irmod_view_inst(older, 104, &inst), INVALID, "there are 104 instructions");
    CHECK(inst.op == IRMOD_OP_UNRECOGNIZED && inst.end == IRMOD_NO_ID);
    FAILS(irmod_view_inst(NULL, 0, &inst), INVALID, "`view` is NULL");
    irmod_view_free(own);
    irmod_view_free(newer);
    irmod_view_free(older);
    return true;
}

static bool survives_every_form(const Places *places, const char *path) {
    irmod_module *module;
    irmod_string digest;
    OK(irmod_module_open(path, &module));
    OK(irmod_module_digest(module, &digest));
    for (irmod_form form = IRMOD_FORM_PLAIN; form <= IRMOD_FORM_TEXT; form++) {
        irmod_bytes bytes, native;
        irmod_module *again;
        irmod_string digest_again;
        OK(irmod_module_to_bytes(module, form, &bytes));
        OK(irmod_module_write(module, form, SCRATCH("written")));
        CHECK(is_content_of(bytes, SCRATCH("written")));
        OK(irmod_module_from_bytes(bytes.data, bytes.size, &again));
        irmod_bytes_free(&bytes);
        OK(irmod_module_digest(again, &digest_again));
        SAME_TEXT(digest_again.data, digest.data);
        OK(irmod_module_to_bytes(again, IRMOD_FORM_NATIVE, &native));
        CHECK(is_content_of(native, path));
        irmod_bytes_free(&native);
        irmod_string_free(&digest_again);
        irmod_module_free(again);
    }
    FAILS(irmod_module_write(module, 4, SCRATCH("written")), INVALID, "`form` is 4");
    irmod_string_free(&digest);
    irmod_module_free(module);
    return true;
}

static bool finds_symbols(const irmod_view *view, const char *op_of_main) {
    irmod_id id;
    irmod_inst inst;
    irmod_symbol symbol;
    size_t count, entry_points = 0;
    FAILS(irmod_view_find(view, "none", &id), NOT_FOUND, "symbol \"none\"");
    CHECK(id == IRMOD_NO_ID);
    OK(irmod_view_find(view, "main", &id));
    OK(irmod_view_inst(view, id, &inst));
    SAME_TEXT(inst.name, op_of_main);
    OK(irmod_view_symbol_count(view, &count));
    for (size_t index = 0; index < count; index++) {
        OK(irmod_view_symbol(view, index, &symbol));
        if (symbol.kind != IRMOD_SYMBOL_ENTRY_POINT) continue;
        SAME_TEXT(symbol.name, "main");
        CHECK(symbol.name_size == 4 && symbol.target == id);
        entry_points++;
    }
    CHECK(entry_points == 1);
    FAILS(irmod_view_symbol(view, count, &symbol), INVALID, "symbols");
    return true;
}

static bool reads_dxil_from_a_bundle(const Places *places) {
    irmod_bundle *bundle;
    irmod_module *module;
    irmod_view *view;
    irmod_id id;
    irmod_inst inst;
    OK(irmod_bundle_open(FIXTURE("frozen/bundle-1.irb"), &bundle));
    OK(irmod_module_from_bundle(bundle, "tint", &module));
    irmod_bundle_close(bundle);
    OK(load(module, "dxil", "latest", IRMOD_LOAD_WHOLE, &view));
    CHECK(finds_symbols(view, "irmod.function"));
    CHECK(find_op(view, "irmod.function", &id, &inst) && inst.op == IRMOD_OP_STRUCTURAL);
    irmod_view_free(view);
    irmod_module_free(module);
    return true;
}

// Gives a shader another workgroup size.
static bool edits_spirv(const Places *places) {
    irmod_module *module, *edited;
    irmod_view *view;
    irmod_header header;
    OK(irmod_module_open(FIXTURE("spirv/blur.comp.spv"), &module));
    OK(irmod_module_header(module, &header));
    SAME_TEXT(header.dialect, "spirv");
    CHECK(header.has_version && header.version == 100 && header.name == NULL);
    OK(load(module, "spirv", "latest", IRMOD_LOAD_WHOLE, &view));
    CHECK(finds_symbols(view, "OpFunction"));

    irmod_id id;
    irmod_inst inst;
    irmod_operand operands[5];
    CHECK(find_op(view, "OpTypeVoid", &id, &inst) && inst.native_id == 2 && inst.native_op == 19);
    CHECK(find_op(view, "OpExecutionMode", &id, &inst) && inst.native_id == -1);
    for (uint32_t i = 0; i < 5; i++) OK(irmod_view_operand(view, id, i, &operands[i]));
    CHECK(operands[2].kind == IRMOD_OPERAND_LITERAL && operands[2].literal == 8);
    operands[2].literal = 16;

    irmod_builder *builder;
    irmod_bytes before, after;
    OK(irmod_builder_edit(view, &builder));
    irmod_view_free(view);
    OK(irmod_builder_set_operands(builder, id, operands, 5));
    OK(irmod_builder_finish(builder, &edited));
    OK(irmod_module_to_bytes(module, IRMOD_FORM_NATIVE, &before));
    OK(irmod_module_to_bytes(edited, IRMOD_FORM_NATIVE, &after));
    CHECK(before.size == after.size);
    size_t differences = 0;
    for (size_t i = 0; i < before.size; i++) differences += before.data[i] != after.data[i];
    CHECK(differences == 1);
    irmod_bytes_free(&before);
    irmod_bytes_free(&after);
    irmod_builder_free(builder);
    irmod_module_free(edited);
    irmod_module_free(module);
    return true;
}

static bool gives_the_interface(const Places *places) {
    irmod_module *module;
    irmod_string json;
    OK(irmod_module_open(FIXTURE("spirv/blur.comp.spv"), &module));
    OK(irmod_module_interface(module, &json));
    CHECK(strstr(json.data, "\"workgroup_size\":[8,8,1]"));
    irmod_string_free(&json);
    irmod_module_free(module);
    FAILS(irmod_module_interface(NULL, &json), INVALID, "module");
    return true;
}

static bool explains_wrong_inputs(const Places *places) {
    irmod_module *module;
    irmod_schema *schema;
    irmod_release *release;
    FAILS(irmod_module_open(SCRATCH("none.irm"), &module), NO_SUCH_FILE, "none.irm");
    FAILS(irmod_module_open(FIXTURE("dxil/tint.hlsl"), &module), MALFORMED, "tint.hlsl");
    FAILS(irmod_module_from_bytes(NULL, 0, &module), MALFORMED, "empty");
    FAILS(irmod_module_from_bytes(".dialect calc\nadd", 17, &module), NOT_FOUND, "irmod_module_parse");
    FAILS(irmod_schema_built_in("wasm", &schema), NOT_FOUND, "slang, spirv, dxil");
    FAILS(irmod_schema_parse("dialect = 'x'\nops = 3", &schema), MALFORMED, "line 2");
    OK(irmod_schema_open(FIXTURE("../schemas/dxil.toml"), &schema));
    FAILS(irmod_schema_release(schema, "0.1", &release), NOT_FOUND, "its releases run from");
    irmod_schema_free(schema);
    return true;
}

bool test_modules(const Places *places) {
    return reads_slang_under_three_releases(places) && survives_every_form(places, TILES) &&
           survives_every_form(places, FIXTURE("spirv/cutout.frag.spv")) &&
           reads_dxil_from_a_bundle(places) && edits_spirv(places) && gives_the_interface(places) &&
           explains_wrong_inputs(places);
}
