// irmod for C++17: each handle of irmod.h as a class that frees it. docs/c.md is the manual.
//
// A method that fails throws irmod::Error, or without exceptions prints the message and aborts. To get
// a status instead, or for a function that has no method, pass get() and out() to the C function:
//
//     irmod::Bundle bundle;
//     if (irmod_bundle_open("shaders.irb", bundle.out()) != IRMOD_OK) { ... }

#ifndef IRMOD_HPP
#define IRMOD_HPP

#if __cplusplus < 201703L && (!defined(_MSVC_LANG) || _MSVC_LANG < 201703L)
#error "irmod.hpp needs C++17: in CMake, set CMAKE_CXX_STANDARD to 17. irmod.h works with any C++."
#endif

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "irmod.h"

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define IRMOD_HAS_EXCEPTIONS
#endif

// Engines often have an assertion of this name. With one, call the method as (module.check)(release).
#pragma push_macro("check")
#undef check

namespace irmod {

class Error : public std::runtime_error {
public:
    Error(irmod_status status, const char *message) : runtime_error(message), status_(status) {}
    irmod_status status() const noexcept { return status_; }

private:
    irmod_status status_;
};

[[noreturn]] inline void fail(irmod_status status, const char *message) {
#ifdef IRMOD_HAS_EXCEPTIONS
    throw Error(status, message);
#else
    std::fprintf(stderr, "irmod: %s (status %d)\n", message, static_cast<int>(status));
    std::abort();
#endif
}

// Turns the status of a C function into an Error.
inline void require(irmod_status status) {
    if (status != IRMOD_OK) fail(status, irmod_last_error());
}

// An argument that takes any kind of string.
class Text {
public:
    Text(const char *text) : borrowed_(text) {}
    Text(const std::string &text) : borrowed_(whole(text).c_str()) {}
    Text(std::string_view text) : copy_(text), borrowed_(whole(copy_).c_str()) {}
    Text(const Text &) = delete;
    Text &operator=(const Text &) = delete;
    operator const char *() const noexcept { return borrowed_; }

private:
    // C would take the part before a zero byte for the whole.
    static const std::string &whole(const std::string &text) {
        if (text.find('\0') != std::string::npos) fail(IRMOD_ERROR_INVALID, "a string has a zero byte");
        return text;
    }

    std::string copy_;
    const char *borrowed_;
};

// A path as the C functions take it, which on Windows is UTF-8.
inline std::string c_path(const std::filesystem::path &path) {
#ifdef _WIN32
    const auto text = path.u8string();
    return std::string(text.begin(), text.end());
#else
    return path.string();
#endif
}

namespace detail {

// Owns a handle, or a struct such as irmod_bytes. It can be moved, and not copied.
template <typename Value, void (*Free)(Value &)> class Owner {
public:
    Owner() = default;
    Owner(Owner &&other) noexcept : value_(other.take()) {}
    Owner &operator=(Owner &&other) noexcept {
        const Value taken = other.take();
        *out() = taken;
        return *this;
    }
    ~Owner() { Free(value_); }

    // Frees what it holds, and gives the place for a C function's result.
    Value *out() noexcept {
        Value old = take();
        Free(old);
        return &value_;
    }
    // The caller now has to free it.
    Value take() noexcept { return std::exchange(value_, Value{}); }

protected:
    Value value_{};
};

template <typename T, void (*Free)(T *)> void free_handle(T *&handle) { Free(handle); }
template <typename T, void (*Free)(T *)> void free_struct(T &value) { Free(&value); }

template <typename T, void (*Free)(T *)> class Handle : public Owner<T *, free_handle<T, Free>> {
public:
    T *get() const noexcept { return this->value_; }
    explicit operator bool() const noexcept { return get() != nullptr; }
};

// The last argument of a C function, for a result that has a class and for one that has none.
template <typename Result> auto out_of(Result &result, int) -> decltype(result.out()) {
    return result.out();
}
template <typename Result> Result *out_of(Result &result, long) { return &result; }

// Calls a C function, and gives what that puts in its last argument.
template <typename Result, typename Function, typename... Arguments>
Result call(Function function, const Arguments &...arguments) {
    Result result{};
    require(function(arguments..., out_of(result, 0)));
    return result;
}

} // namespace detail

class Bytes : public detail::Owner<irmod_bytes, detail::free_struct<irmod_bytes, irmod_bytes_free>> {
public:
    const uint8_t *data() const noexcept { return value_.data; }
    size_t size() const noexcept { return value_.size; }
    const uint8_t *begin() const noexcept { return data(); }
    const uint8_t *end() const noexcept { return data() + size(); }
    // For VkShaderModuleCreateInfo::pCode.
    const uint32_t *words() const noexcept {
        return static_cast<const uint32_t *>(static_cast<const void *>(data()));
    }
    std::string_view text() const noexcept { return {reinterpret_cast<const char *>(data()), size()}; }
};

class String : public detail::Owner<irmod_string, detail::free_struct<irmod_string, irmod_string_free>> {
public:
    std::string str() const { return std::string(value_.data, value_.data + value_.size); }
};

class Bundle : public detail::Handle<irmod_bundle, irmod_bundle_close> {
public:
    static Bundle open(const std::filesystem::path &path) {
        return detail::call<Bundle>(irmod_bundle_open, Text(c_path(path)));
    }
    static Bundle open_memory(const void *data, size_t size) {
        return detail::call<Bundle>(irmod_bundle_open_memory, data, size);
    }
    [[nodiscard]] Bundle patched(const std::filesystem::path &path) const {
        return detail::call<Bundle>(irmod_bundle_patch, get(), Text(c_path(path)));
    }

    Bytes read(const Text &name) const { return detail::call<Bytes>(irmod_bundle_get, get(), name); }
    bool contains(const Text &name) const {
        return detail::call<bool>(irmod_bundle_contains, get(), name);
    }
    uint64_t size() const noexcept { return irmod_bundle_count(get()); }
    std::string name(uint64_t index) const {
        return detail::call<String>(irmod_bundle_name, get(), index).str();
    }
};

// The rest is not in the bundle reader alone.

class Release : public detail::Handle<irmod_release, irmod_release_free> {
public:
    irmod_op op(const Text &name) const { return detail::call<irmod_op>(irmod_release_op, get(), name); }
};

class Schema : public detail::Handle<irmod_schema, irmod_schema_free> {
public:
    static Schema open(const std::filesystem::path &path) {
        return detail::call<Schema>(irmod_schema_open, Text(c_path(path)));
    }
    static Schema parse(const Text &text) { return detail::call<Schema>(irmod_schema_parse, text); }
    static Schema built_in(const Text &dialect) {
        return detail::call<Schema>(irmod_schema_built_in, dialect);
    }

    Release release(const Text &name) const {
        return detail::call<Release>(irmod_schema_release, get(), name);
    }
    std::string text() const { return detail::call<String>(irmod_schema_text, get()).str(); }
};

class View : public detail::Handle<irmod_view, irmod_view_free> {
public:
    uint32_t size() const noexcept { return irmod_view_count(get()); }
    irmod_inst inst(irmod_id id) const { return detail::call<irmod_inst>(irmod_view_inst, get(), id); }
    irmod_operand operand(irmod_id id, uint32_t index) const {
        return detail::call<irmod_operand>(irmod_view_operand, get(), id, index);
    }
    irmod_id find(const Text &symbol) const { return detail::call<irmod_id>(irmod_view_find, get(), symbol); }

    // With IRMOD_NO_ID, the roots.
    std::vector<irmod_id> children(irmod_id parent) const {
        const bool of_module = parent == IRMOD_NO_ID;
        const irmod_id end = of_module ? size() : inst(parent).end;
        std::vector<irmod_id> ids;
        for (irmod_id id = of_module ? 0 : parent + 1; id < end; id = inst(id).end) ids.push_back(id);
        return ids;
    }
};

class Verdict : public detail::Handle<irmod_verdict, irmod_verdict_free> {
public:
    irmod_answer answer() const noexcept { return irmod_verdict_answer(get()); }
    std::vector<std::string> causes() const {
        std::vector<std::string> all;
        while (const char *cause = irmod_verdict_cause(get(), all.size())) all.emplace_back(cause);
        return all;
    }
};

class Module : public detail::Handle<irmod_module, irmod_module_free> {
public:
    static Module open(const std::filesystem::path &path) {
        return detail::call<Module>(irmod_module_open, Text(c_path(path)));
    }
    static Module from_bytes(const void *data, size_t size) {
        return detail::call<Module>(irmod_module_from_bytes, data, size);
    }
    static Module opaque(const void *data, size_t size) {
        return detail::call<Module>(irmod_module_opaque, data, size);
    }

    Bytes to_bytes(irmod_form form = IRMOD_FORM_PLAIN) const {
        return detail::call<Bytes>(irmod_module_to_bytes, get(), form);
    }
    void write(const std::filesystem::path &path, irmod_form form = IRMOD_FORM_PLAIN) const {
        require(irmod_module_write(get(), form, Text(c_path(path))));
    }
    View load(const Release &release, irmod_strictness strictness = IRMOD_LOAD_TOLERANT) const {
        return detail::call<View>(irmod_module_load, get(), release.get(), strictness);
    }
    void validate(const Release &release) const { require(irmod_module_validate(get(), release.get())); }
    Verdict check(const Release &release, const Text &target = static_cast<const char *>(nullptr)) const {
        return detail::call<Verdict>(irmod_check, get(), release.get(), target);
    }
    std::string digest() const { return detail::call<String>(irmod_module_digest, get()).str(); }
    // Not `interface`, which is a macro on Windows.
    std::string interface_json() const { return detail::call<String>(irmod_module_interface, get()).str(); }
};

// Operands for a builder.
inline irmod_operand ref(irmod_id target) { return {IRMOD_OPERAND_REF, target, 0, nullptr, 0}; }
inline irmod_operand literal(uint64_t value) { return {IRMOD_OPERAND_LITERAL, IRMOD_NO_ID, value, nullptr, 0}; }
// It borrows the text.
inline irmod_operand bytes(std::string_view text) {
    return {IRMOD_OPERAND_BYTES, IRMOD_NO_ID, 0, text.data(), text.size()};
}

class Builder : public detail::Handle<irmod_builder, irmod_builder_free> {
public:
    Builder() = default;
    explicit Builder(const Release &release) { require(irmod_builder_new(release.get(), out())); }
    static Builder edit(const View &view) { return detail::call<Builder>(irmod_builder_edit, view.get()); }

    irmod_id push(irmod_id parent, irmod_op op, const std::vector<irmod_operand> &operands = {}) {
        return detail::call<irmod_id>(irmod_builder_push, get(), parent, op, operands.data(), operands.size());
    }
    irmod_id label() { return detail::call<irmod_id>(irmod_builder_label, get()); }
    void bind(irmod_id label, irmod_id target) { require(irmod_builder_bind(get(), label, target)); }
    void symbol(const Text &name, irmod_symbol_kind kind, irmod_id target) {
        require(irmod_builder_symbol(get(), name, kind, target));
    }
    Module finish() { return detail::call<Module>(irmod_builder_finish, get()); }
};

class Key {
public:
    explicit Key(const Text &producer) : key_(detail::call<irmod_key>(irmod_key_new, producer)) {}
    [[nodiscard]] Key with(std::string_view input) const {
        Key longer = *this;
        require(irmod_key_add(&longer.key_, input.data(), input.size()));
        return longer;
    }
    const irmod_key *get() const noexcept { return &key_; }

private:
    irmod_key key_;
};

using Versions = detail::Handle<irmod_versions, irmod_versions_free>;

class Store : public detail::Handle<irmod_store, irmod_store_close> {
public:
    static Store open(const std::filesystem::path &path, const irmod_store_options &options = {}) {
        return detail::call<Store>(irmod_store_open, Text(c_path(path)), &options);
    }

    uint64_t put(const Text &name, const Module &module) const {
        return detail::call<uint64_t>(irmod_store_put, get(), name, module.get());
    }
    Module read(const Text &name, const Text &version = "latest") const {
        return detail::call<Module>(irmod_store_get, get(), name, version);
    }

    // `compile` gives a Module. Whatever it throws comes out of this call.
    template <typename Compile> Module get_or_compile(const Key &key, Compile compile) const {
        Job<Compile> job{compile, nullptr};
        Module module;
        const irmod_status status =
            irmod_cache_get_or_compile(get(), key.get(), Job<Compile>::run, &job, module.out());
        if (job.thrown) std::rethrow_exception(job.thrown);
        require(status);
        return module;
    }

private:
    template <typename Compile> struct Job {
        Compile &compile;
        std::exception_ptr thrown;

        static irmod_module *run(void *context) noexcept {
            Job &job = *static_cast<Job *>(context);
#ifdef IRMOD_HAS_EXCEPTIONS
            try {
                return job.compile().take();
            } catch (...) {
                job.thrown = std::current_exception();
                return nullptr;
            }
#else
            return job.compile().take();
#endif
        }
    };
};

} // namespace irmod

#pragma pop_macro("check")

#endif // IRMOD_HPP
