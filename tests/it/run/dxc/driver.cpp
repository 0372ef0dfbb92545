// A stand-in for the dxc program, which no package has. The real libdxcompiler does all the work.
// This only does what DXC's own main does around it: it reads the source and writes the outputs.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dxcapi.h"

namespace {

const std::set<std::string> JOINED_OR_SEPARATE = {"D",  "E",  "Fc", "Fd", "Fe", "Fh", "Fi",
                                                  "Fo", "I",  "MF", "T",  "Vn"};
const std::set<std::string> SEPARATE = {"Fre", "Frs", "Fsh", "HV"};
const std::set<std::string> FLAGS = {"M", "MD", "P", "nologo"};
// The library refuses these, or takes them in another way.
const std::set<std::string> FOR_THE_PROGRAM = {"E", "Fc", "Fh", "Fi", "P", "T", "Vn", "nologo"};

[[noreturn]] void fail(const std::string &message) {
    std::fprintf(stderr, "dxc failed : %s\n", message.c_str());
    std::exit(1);
}

void check(HRESULT status, const std::string &action) {
    if (FAILED(status)) fail("cannot " + action);
}

bool ends_with(const std::string &text, const std::string &end) {
    return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

std::wstring wide(const std::string &text) { return {text.begin(), text.end()}; }

std::string bytes_of(IDxcBlob *blob) {
    if (!blob) return "";
    return {static_cast<const char *>(blob->GetBufferPointer()), blob->GetBufferSize()};
}

std::string text_of(IDxcBlob *blob) { return bytes_of(blob).c_str(); }

void write(const std::string &path, const std::string &bytes) {
    if (!(std::ofstream(path, std::ios::binary) << bytes)) fail("cannot write " + path);
}

void print(FILE *stream, const std::string &text) { std::fputs(text.c_str(), stream); }

template <typename Interface> Interface *create(REFCLSID kind) {
    void *library = dlopen("libdxcompiler.so", RTLD_LAZY);
    if (!library) fail(dlerror());
    auto make = reinterpret_cast<DxcCreateInstanceProc>(dlsym(library, "DxcCreateInstance"));
    Interface *made = nullptr;
    check(make(kind, __uuidof(Interface), reinterpret_cast<void **>(&made)), "start the library");
    return made;
}

struct Options {
    std::string source;
    std::map<std::string, std::string> values = {{"E", "main"}};
    std::vector<std::wstring> for_library;

    Options(int count, char **words) {
        for (int at = 1; at < count; at++) {
            const std::string word = words[at];
            if (word.empty()) continue;
            const std::string name = name_of(word);
            if (name.empty()) {
                // Of the rest, only the source is a file.
                const bool is_source = word[0] != '-' && std::ifstream(word).good();
                const bool is_value = at > 1 && takes_file(words[at - 1]);
                if (is_source && !is_value) source = word;
                else for_library.push_back(wide(word));
                continue;
            }
            std::string value = word.substr(1 + name.size());
            value.erase(0, value.find_first_not_of(' '));
            const bool is_flag = FLAGS.count(name);
            if (!is_flag && value.empty() && at + 1 < count) value = words[++at];
            values[name] = value;
            // The older form is `-P a.i a.hlsl`.
            if (name == "P" && at + 1 < count && ends_with(words[at + 1], ".i")) {
                values["Fi"] = words[++at];
            }
            if (FOR_THE_PROGRAM.count(name)) continue;
            for_library.push_back(wide("-" + name));
            if (!is_flag) for_library.push_back(wide(value));
        }
    }

    static bool takes_file(const std::string &word) {
        const std::set<std::string> names = {"setprivate", "setrootsignature",
                                             "import-binding-table"};
        return !word.empty() && names.count(word.substr(1));
    }

    static std::string name_of(const std::string &word) {
        if (word[0] != '-' && word[0] != '/') return "";
        const std::string rest = word.substr(1);
        if (SEPARATE.count(rest) || FLAGS.count(rest)) return rest;
        for (const std::string &name : JOINED_OR_SEPARATE) {
            if (rest.rfind(name, 0) == 0) return name;
        }
        return "";
    }

    bool has(const std::string &name) const { return values.count(name); }

    std::string get(const std::string &name, const std::string &otherwise = "") const {
        return has(name) ? values.at(name) : otherwise;
    }

    std::string beside_source(const std::string &extension) const {
        return source.substr(0, source.rfind('.')) + extension;
    }
};

std::string header(const Options &options, const std::string &listing, const std::string &code) {
    const std::string name = options.get("Vn", "g_" + options.get("E"));
    std::string text = "#if 0\n" + listing + "#endif\nconst unsigned char " + name + "[] = {";
    for (const unsigned char byte : code) text += std::to_string(byte) + ",";
    return text + "};\n";
}

void write_code(const Options &options, IDxcCompiler2 *compiler, IDxcBlob *code) {
    if (options.has("Fo")) write(options.get("Fo"), bytes_of(code));
    const bool lists_in_file = options.has("Fc") || options.has("Fh");
    if (!lists_in_file && (options.has("Fo") || options.has("Fd"))) return;
    IDxcBlobEncoding *blob = nullptr;
    check(compiler->Disassemble(code, &blob), "disassemble");
    const std::string listing = text_of(blob);
    if (options.has("Fh")) write(options.get("Fh"), header(options, listing, bytes_of(code)));
    if (options.has("Fc")) write(options.get("Fc"), listing);
    if (!lists_in_file) print(stdout, listing);
}

// Each is written only if the compile made it.
void write_parts(const Options &options, IDxcOperationResult *operation) {
    IDxcResult *result = nullptr;
    check(operation->QueryInterface(&result), "get the parts");
    const std::map<std::string, DXC_OUT_KIND> kinds = {{"Fre", DXC_OUT_REFLECTION},
                                                       {"Frs", DXC_OUT_ROOT_SIGNATURE},
                                                       {"Fsh", DXC_OUT_SHADER_HASH}};
    for (const auto &[name, kind] : kinds) {
        if (!options.has(name) || !result->HasOutput(kind)) continue;
        IDxcBlob *part = nullptr;
        check(result->GetOutput(kind, IID_PPV_ARGS(&part), nullptr), "get a part");
        write(options.get(name), bytes_of(part));
    }
}

}  // namespace

int main(int count, char **words) {
    const Options options(count, words);
    auto *library = create<IDxcLibrary>(CLSID_DxcLibrary);
    auto *compiler = create<IDxcCompiler2>(CLSID_DxcCompiler);
    const std::wstring name = wide(options.source);
    IDxcBlobEncoding *source = nullptr;
    check(library->CreateBlobFromFile(name.c_str(), nullptr, &source), "read the source");
    IDxcIncludeHandler *includes = nullptr;
    check(library->CreateIncludeHandler(&includes), "make an include handler");

    std::vector<LPCWSTR> arguments;
    for (const std::wstring &word : options.for_library) arguments.push_back(word.c_str());
    const std::wstring entry = wide(options.get("E"));
    const std::wstring profile = wide(options.get("T"));
    IDxcOperationResult *result = nullptr;
    LPWSTR pdb_name = nullptr;
    IDxcBlob *pdb = nullptr;
    if (options.has("P")) {
        check(compiler->Preprocess(source, name.c_str(), arguments.data(), arguments.size(), nullptr,
                                   0, includes, &result), "preprocess");
    } else if (options.has("Fd")) {
        check(compiler->CompileWithDebug(source, name.c_str(), entry.c_str(), profile.c_str(),
                                         arguments.data(), arguments.size(), nullptr, 0, includes,
                                         &result, &pdb_name, &pdb), "compile");
    } else {
        check(compiler->Compile(source, name.c_str(), entry.c_str(), profile.c_str(),
                                arguments.data(), arguments.size(), nullptr, 0, includes, &result),
              "compile");
    }

    IDxcBlobEncoding *messages = nullptr;
    check(result->GetErrorBuffer(&messages), "get the messages");
    if (!options.has("Fe") || options.has("P")) print(stderr, text_of(messages));
    else if (messages) write(options.get("Fe"), text_of(messages));
    HRESULT status = 0;
    check(result->GetStatus(&status), "get the status");
    if (FAILED(status)) return 1;
    IDxcBlob *output = nullptr;
    check(result->GetResult(&output), "get the result");

    if (options.has("P")) {
        write(options.get("Fi", options.beside_source(".i")), text_of(output));
    } else if (options.has("MD") || options.has("MF")) {
        write(options.get("MF", options.beside_source(".d")), text_of(output));
    } else if (options.has("M")) {
        print(stdout, text_of(output));
    } else {
        write_code(options, compiler, output);
        if (options.has("Fd")) {
            if (!pdb) fail("-Fd needs -Zi or -Zs");
            const std::wstring own_name = pdb_name;
            std::string path = options.get("Fd");
            if (path.back() == '/') path.append(own_name.begin(), own_name.end());
            write(path, bytes_of(pdb));
        }
        write_parts(options, result);
    }
}
