// A dialect of the caller's own: building, saving, loading and migrating.

#include "support.h"

// Release 1 has no `jump`, and its `print` has no `label`.
static const char SCHEMA[] = "dialect = 'calc'\n"
                             "[ops]\n"
                             "func = {}\n"
                             "jump = { operands = ['to: label'] }\n"
                             "number = { operands = ['value: int'] }\n"
                             "print = { operands = ['label: string', 'value'] }\n"
                             "[migrate_from.1]\n"
                             "print = { defaults = { label = 'sum' } }\n"
                             "[[release]]\n"
                             "name = '1'\n"
                             "ops.func = {}\n"
                             "ops.number = { operands = ['value: int'] }\n"
                             "ops.print = { operands = ['value'] }\n";

typedef struct {
    irmod_schema *schema;
    irmod_release *first, *latest;
    irmod_op func, jump, number, print;
} Calc;

static irmod_operand ref(irmod_id id) { return (irmod_operand){.kind = IRMOD_OPERAND_REF, .target = id}; }

static irmod_operand literal(uint64_t value) {
    return (irmod_operand){.kind = IRMOD_OPERAND_LITERAL, .literal = value};
}

static irmod_operand bytes(const void *data, size_t size) {
    return (irmod_operand){.kind = IRMOD_OPERAND_BYTES, .data = data, .size = size};
}

static bool is_parse_of(const Calc *calc, const irmod_module *module, const char *text) {
    irmod_module *parsed;
    irmod_string found, wanted;
    OK(irmod_module_parse(calc->schema, text, &parsed));
    OK(irmod_module_digest(parsed, &wanted));
    OK(irmod_module_digest(module, &found));
    SAME_TEXT(found.data, wanted.data);
    irmod_string_free(&found);
    irmod_string_free(&wanted);
    irmod_module_free(parsed);
    return true;
}

// Finishes and frees the builder, and gives the module as it is read back from a file.
static bool save_and_open(const Places *places, irmod_builder *builder, irmod_module **module) {
    irmod_module *built;
    OK(irmod_builder_finish(builder, &built));
    irmod_builder_free(builder);
    OK(irmod_module_write(built, IRMOD_FORM_PLAIN, SCRATCH("saved.irm")));
    irmod_module_free(built);
    OK(irmod_module_open(SCRATCH("saved.irm"), module));
    return true;
}

static bool builds_a_function(const Places *places, const Calc *calc) {
    irmod_builder *builder;
    irmod_id function, end, seven, print;
    OK(irmod_builder_new(calc->latest, &builder));
    OK(irmod_builder_push(builder, IRMOD_NO_ID, calc->func, NULL, 0, &function));
    OK(irmod_builder_label(builder, &end));
    OK(irmod_builder_push(builder, function, calc->jump, (irmod_operand[]){ref(end)}, 1, NULL));
    OK(irmod_builder_push(builder, function, calc->number, (irmod_operand[]){literal(7)}, 1, &seven));
    irmod_operand operands[] = {bytes("x", 1), ref(seven)};
    OK(irmod_builder_push(builder, function, calc->print, operands, 2, &print));
    OK(irmod_builder_bind(builder, end, print));
    OK(irmod_builder_symbol(builder, "main", IRMOD_SYMBOL_ENTRY_POINT, function));

    irmod_module *module, *edited;
    CHECK(save_and_open(places, builder, &module));
    OK(irmod_module_validate(module, calc->latest));
    CHECK(is_parse_of(calc, module,
                      ".dialect calc\n%main = func [entry-point] {\n"
                      "jump %3\n%2 = number 7\n%3 = print \"x\", %2\n}"));
    irmod_bytes native;
    FAILS(irmod_module_to_bytes(module, IRMOD_FORM_NATIVE, &native), UNSUPPORTED, "no native file");

    // The older release knows neither `jump` nor this `print`, and its edit keeps both.
    irmod_view *view;
    irmod_inst inst;
    irmod_op old_number;
    OK(irmod_module_load(module, calc->first, IRMOD_LOAD_TOLERANT, &view));
    OK(irmod_view_inst(view, 1, &inst));
    CHECK(inst.op == IRMOD_OP_UNRECOGNIZED && inst.native_op == -1);
    SAME_TEXT(inst.name, "jump");
    OK(irmod_release_op(calc->first, "number", &old_number));
    OK(irmod_builder_edit(view, &builder));
    OK(irmod_builder_insert_before(builder, 1, old_number, (irmod_operand[]){literal(1)}, 1, NULL));
    CHECK(save_and_open(places, builder, &edited));
    CHECK(is_parse_of(calc, edited,
                      ".dialect calc\n%main = func [entry-point] {\n"
                      "number 1\njump %4\n%3 = number 7\n%4 = print \"x\", %3\n}"));
    irmod_module_free(edited);
    FAILS(irmod_module_migrate(module, calc->first, &edited), INCOMPATIBLE, "jump");
    irmod_view_free(view);
    irmod_module_free(module);
    return true;
}

static bool migrates_an_old_module(const Calc *calc) {
    irmod_module *old, *migrated;
    irmod_view *view;
    irmod_operand label;
    irmod_builder *builder;
    OK(irmod_module_parse(calc->schema, ".dialect calc\n.release 1\n%0 = number 7\nprint %0", &old));
    OK(irmod_module_load(old, calc->latest, IRMOD_LOAD_WHOLE, &view));
    OK(irmod_view_operand(view, 1, 0, &label));
    CHECK(label.kind == IRMOD_OPERAND_BYTES && label.size == 3 && !memcmp(label.data, "sum", 3));
    FAILS(irmod_builder_edit(view, &builder), INVALID, "irmod_module_migrate");
    irmod_view_free(view);

    OK(irmod_module_migrate(old, calc->latest, &migrated));
    OK(irmod_module_load(migrated, calc->latest, IRMOD_LOAD_WHOLE, &view));
    OK(irmod_builder_edit(view, &builder));
    irmod_builder_free(builder);
    irmod_view_free(view);

    irmod_verdict *verdict;
    OK(irmod_check(old, calc->latest, NULL, &verdict));
    CHECK(irmod_verdict_answer(verdict) == IRMOD_NEEDS_MIGRATION);
    irmod_verdict_free(verdict);
    irmod_module_free(migrated);
    irmod_module_free(old);
    return true;
}

static bool keeps_names_and_attachments(const Places *places, const Calc *calc) {
    irmod_builder *builder;
    irmod_module *module;
    irmod_header header;
    irmod_bytes attached;
    OK(irmod_builder_new(calc->first, &builder));
    OK(irmod_builder_set_names(builder, "sums", "calc 1.0"));
    OK(irmod_builder_attach(builder, "source", "1 + 2", 5));
    CHECK(save_and_open(places, builder, &module));
    OK(irmod_module_header(module, &header));
    SAME_TEXT(header.name, "sums");
    SAME_TEXT(header.producer, "calc 1.0");
    SAME_TEXT(header.release, "1");
    FAILS(irmod_module_attachment(module, "none", &attached), NOT_FOUND, "attachment \"none\"");
    OK(irmod_module_attachment(module, "source", &attached));
    CHECK(attached.size == 5 && !memcmp(attached.data, "1 + 2", 5));
    irmod_bytes_free(&attached);
    irmod_module_free(module);
    return true;
}

static bool refuses_mistakes(const Calc *calc) {
    irmod_builder *builder;
    irmod_module *module;
    irmod_id id, label, gone;
    OK(irmod_builder_new(calc->latest, &builder));
    OK(irmod_builder_label(builder, &label));
    FAILS(irmod_builder_push(builder, 0, calc->func, NULL, 0, &id), INVALID, "`parent` is 0");
    CHECK(id == IRMOD_NO_ID);
    FAILS(irmod_builder_push(builder, label, calc->func, NULL, 0, &id), INVALID, "is a label");
    FAILS(irmod_builder_push(builder, IRMOD_NO_ID, 4, NULL, 0, &id), INVALID, "no op of calc@");
    FAILS(irmod_builder_push(builder, IRMOD_NO_ID, calc->jump, NULL, 1, &id), INVALID, "`operands`");
    irmod_operand wrong[] = {ref(5), {.kind = 9}, bytes(NULL, 1)};
    FAILS(irmod_builder_push(builder, IRMOD_NO_ID, calc->jump, wrong, 1, &id), INVALID, "`target` is 5");
    FAILS(irmod_builder_push(builder, IRMOD_NO_ID, calc->jump, wrong + 1, 1, &id), INVALID, "no kind");
    FAILS(irmod_builder_push(builder, IRMOD_NO_ID, calc->jump, wrong + 2, 1, &id), INVALID, "`data`");

    OK(irmod_builder_push(builder, IRMOD_NO_ID, calc->number, NULL, 0, &id));
    CHECK(id == 0);
    OK(irmod_builder_push(builder, IRMOD_NO_ID, calc->func, NULL, 0, &gone));
    OK(irmod_builder_remove(builder, gone));
    OK(irmod_builder_remove(builder, gone));
    FAILS(irmod_builder_insert_before(builder, gone, calc->func, NULL, 0, NULL), INVALID, "removed");
    FAILS(irmod_builder_bind(builder, id, id), INVALID, "no label");
    OK(irmod_builder_bind(builder, label, id));
    FAILS(irmod_builder_bind(builder, label, id), INVALID, "bound already");
    FAILS(irmod_builder_symbol(builder, "x", 4, id), INVALID, "`kind` is 4");
    FAILS(irmod_builder_set_location(builder, id, -2, 0), INVALID, "`location` is -2");
    FAILS(irmod_builder_set_type(builder, id, 2), INVALID, "`type_id` is 2");

    OK(irmod_builder_finish(builder, &module));
    FAILS(irmod_module_validate(module, calc->latest), MALFORMED, "instruction 0 (`number`)");
    irmod_module_free(module);
    FAILS(irmod_builder_finish(builder, &module), INVALID, "has finished");
    FAILS(irmod_builder_label(builder, &label), INVALID, "has finished");
    irmod_builder_free(builder);

    OK(irmod_builder_new(calc->latest, &builder));
    OK(irmod_builder_label(builder, &label));
    OK(irmod_builder_push(builder, IRMOD_NO_ID, calc->jump, (irmod_operand[]){ref(label)}, 1, NULL));
    FAILS(irmod_builder_finish(builder, &module), INVALID, "never bound");
    irmod_builder_free(builder);
    return true;
}

enum { MOST_OPERANDS = 40 };

typedef struct {
    irmod_inst inst;
    irmod_operand operands[MOST_OPERANDS];
} Made;

// Depends on nothing but `seed` and `id`.
static Made random_instruction(uint64_t seed, irmod_id id) {
    seed += id * 0x9E3779B97F4A7C15u;
    Made made = {.inst.op = random_below(&seed, 4)};
    made.inst.operand_count = random_below(&seed, id % 16 ? 4 : MOST_OPERANDS);
    made.inst.type_id = id % 3 ? random_below(&seed, id) : IRMOD_NO_ID;
    made.inst.location = (int64_t)random_below(&seed, 1000) - 1;
    made.inst.column = made.inst.location < 0 ? -1 : (int64_t)random_below(&seed, 3) - 1;
    made.inst.native_id = id % 2 ? (int64_t)id : -1;
    for (uint32_t i = 0; i < made.inst.operand_count; i++) {
        uint32_t kind = random_below(&seed, id ? 4 : 3);
        if (kind == 1) made.operands[i] = literal(seed >> (i * 7 % 64));
        if (kind == 2) made.operands[i] = bytes("a\0b\xff", random_below(&seed, 5));
        if (kind == 3) made.operands[i] = ref(random_below(&seed, id));
    }
    return made;
}

static bool is_same_operand(irmod_operand a, irmod_operand b) {
    if (a.kind != b.kind || a.literal != b.literal || a.size != b.size) return false;
    if (a.kind == IRMOD_OPERAND_REF) return a.target == b.target;
    return a.size == 0 || !memcmp(a.data, b.data, a.size);
}

static bool reads_back_what_was_built(const Places *places, const Calc *calc, uint64_t seed,
                                      uint32_t count) {
    irmod_builder *builder;
    OK(irmod_builder_new(calc->latest, &builder));
    for (irmod_id id = 0; id < count; id++) {
        Made made = random_instruction(seed, id);
        irmod_id parent = id % 10 ? id - id % 10 : IRMOD_NO_ID;
        OK(irmod_builder_push(builder, parent, made.inst.op, made.operands, made.inst.operand_count, NULL));
        OK(irmod_builder_set_type(builder, id, made.inst.type_id));
        OK(irmod_builder_set_location(builder, id, made.inst.location, made.inst.column));
        OK(irmod_builder_set_native_id(builder, id, made.inst.native_id));
    }
    irmod_module *module;
    irmod_view *view;
    CHECK(save_and_open(places, builder, &module));
    OK(irmod_module_load(module, calc->latest, IRMOD_LOAD_TOLERANT, &view));
    CHECK(irmod_view_count(view) == count);
    for (irmod_id id = 0; id < count; id++) {
        Made made = random_instruction(seed, id);
        irmod_inst inst;
        OK(irmod_view_inst(view, id, &inst));
        SAME_TEXT(inst.name, irmod_release_op_name(calc->latest, made.inst.op));
        CHECK(inst.end == (id % 10 ? id + 1 : id + 10) && inst.type_id == made.inst.type_id);
        CHECK(inst.location == made.inst.location && inst.column == made.inst.column);
        CHECK(inst.native_id == made.inst.native_id && inst.operand_count == made.inst.operand_count);
        for (uint32_t i = 0; i < inst.operand_count; i++) {
            irmod_operand operand;
            OK(irmod_view_operand(view, id, i, &operand));
            CHECK(is_same_operand(operand, made.operands[i]));
        }
    }
    irmod_view_free(view);
    irmod_module_free(module);
    return true;
}

static bool open_calc(Calc *calc) {
    irmod_string text;
    irmod_op none;
    OK(irmod_schema_parse(SCHEMA, &calc->schema));
    OK(irmod_schema_text(calc->schema, &text));
    SAME_TEXT(text.data, SCHEMA);
    irmod_string_free(&text);
    OK(irmod_schema_release(calc->schema, "1", &calc->first));
    OK(irmod_schema_release(calc->schema, "latest", &calc->latest));
    OK(irmod_release_op(calc->latest, "func", &calc->func));
    OK(irmod_release_op(calc->latest, "jump", &calc->jump));
    OK(irmod_release_op(calc->latest, "number", &calc->number));
    OK(irmod_release_op(calc->latest, "print", &calc->print));
    FAILS(irmod_release_op(calc->first, "jump", &none), NOT_FOUND, "calc@1 has no op `jump`");
    CHECK(none == IRMOD_OP_UNRECOGNIZED && irmod_release_op_name(calc->first, none) == NULL);
    CHECK(irmod_release_op_count(calc->first) == 3 && irmod_release_op_count(NULL) == 0);
    return true;
}

bool test_builder(const Places *places) {
    Calc calc;
    CHECK(open_calc(&calc));
    CHECK(builds_a_function(places, &calc) && migrates_an_old_module(&calc));
    CHECK(keeps_names_and_attachments(places, &calc) && refuses_mistakes(&calc));
    for (uint32_t seed = 0; seed < 4; seed++) {
        CHECK(reads_back_what_was_built(places, &calc, seed, 1500 * seed));
    }
    irmod_schema_free(calc.schema);
    irmod_release_free(calc.first);
    irmod_release_free(calc.latest);
    return true;
}
