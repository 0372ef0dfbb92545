// Tests irmod.hpp: classes FIXTURES SCRATCH, on a SCRATCH that the C tests have left.

#include <cassert>
#include <fstream>
#include <iterator>

// An engine's own assertion neither breaks the header nor is lost.
#define check(condition) static_assert(condition)
#include <irmod.hpp>
check(true);
#undef check

namespace fs = std::filesystem;
using namespace std::string_literals;

static std::string content_of(const fs::path &path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

template <typename Work> static bool fails(irmod_status status, const char *words, Work work) {
    try {
        work();
    } catch (const irmod::Error &error) {
        return error.status() == status && std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}

// Its destructor runs after the thread's own state has gone.
static struct Global {
    irmod::Bundle bundle;
    ~Global() {
        assert(bundle.read("tint.dxil").size() > 0);
        assert(fails(IRMOD_ERROR_NOT_FOUND, "", [&] { bundle.read("none"); }));
    }
} global;

static void test_bundle(const fs::path &scratch) {
    irmod::Bundle bundle = irmod::Bundle::open(scratch / "v1.irb");
    assert(bundle.size() == 6 && bundle.name(1) == "empty" && bundle.contains("old.txt"s));
    assert(bundle.read(std::string_view("old.txt, and more").substr(0, 7)).text() == "old");
    assert(fails(IRMOD_ERROR_INVALID, "zero byte", [&] { bundle.read("old.txt\0more"s); }));
    assert(fails(IRMOD_ERROR_NOT_FOUND, "none", [&] { bundle.read("none"); }));

    bundle = bundle.patched(scratch / "patch.irb");
    irmod::Bytes bytes = bundle.read("tint.dxil");
    bytes = bundle.read("post/cutout.spv");
    irmod::Bytes &same = bytes;
    bytes = std::move(same);
    assert(bytes.words()[0] == 0x07230203 && bytes.text() == content_of(scratch / "v2/post/cutout.spv"));

    global.bundle = std::move(bundle);
    assert(!bundle && fails(IRMOD_ERROR_INVALID, "NULL", [&] { bundle.read("empty"); }));
    const std::string file = content_of(scratch / "v1.irb");
    bundle = irmod::Bundle::open_memory(file.data(), file.size());
    assert(irmod_bundle_get(bundle.get(), "old.txt", bytes.out()) == IRMOD_OK && bytes.size() == 3);
}

static void test_builder() {
    const auto schema = irmod::Schema::parse("dialect = 'calc'\nops = { func = {}, jump = {}, say = {} }");
    const auto release = schema.release("latest");
    irmod::Builder builder(release);
    const irmod_id func = builder.push(IRMOD_NO_ID, release.op("func"));
    const irmod_id end = builder.label();
    builder.push(func, release.op("jump"), {irmod::ref(end)});
    builder.bind(end, builder.push(func, release.op("say"), {irmod::bytes("hi"), irmod::literal(2)}));
    builder.symbol("main", IRMOD_SYMBOL_EXPORT, func);
    const irmod::Module built = builder.finish();

    const irmod::Bytes file = built.to_bytes(IRMOD_FORM_COMPRESSED);
    const irmod::View view = irmod::Module::from_bytes(file.data(), file.size()).load(release);
    assert(view.children(IRMOD_NO_ID) == std::vector<irmod_id>{view.find("main")});
    assert((view.children(0) == std::vector<irmod_id>{1, 2}));
    assert(view.inst(1).name == "jump"s && view.operand(1, 0).target == 2 && view.operand(2, 1).literal == 2);
    assert(irmod::Builder::edit(view).finish().digest() == built.digest());
    assert(schema.text().find("calc") != std::string::npos);
}

static void test_store(const fs::path &fixtures, const fs::path &scratch) {
    const auto store = irmod::Store::open(scratch / "store of C++");
    const auto shader = irmod::Module::open(fixtures / "spirv/cutout.frag.spv");
    assert(store.put("cutout", shader) == 1 && store.read("cutout").digest() == shader.digest());

    const auto spirv = irmod::Schema::built_in("spirv").release("latest");
    assert(shader.check(spirv).answer() == IRMOD_ACCEPTED);
    assert(shader.check(spirv, "vulkan1.0").causes().size() == 1);

    const irmod::Key key = irmod::Key("cc").with("source");
    const auto refuse = []() -> irmod::Module { throw irmod::Error(IRMOD_ERROR_LIMIT, "my own"); };
    assert(fails(IRMOD_ERROR_LIMIT, "my own", [&] { store.get_or_compile(key, refuse); }));
    store.get_or_compile(key, [] { return irmod::Module::opaque("done", 4); });
    assert(store.get_or_compile(key, refuse).to_bytes(IRMOD_FORM_NATIVE).text() == "done");
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    test_bundle(argv[2]);
    test_builder();
    test_store(argv[1], argv[2]);
}
