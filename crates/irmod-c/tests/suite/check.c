// Holding modules against releases.

#include "support.h"

// `kind` is that of the first cause, or NULL if there should be none.
static bool file_is(const char *path, const irmod_release *release, const char *target,
                    irmod_answer answer, const char *kind) {
    irmod_verdict *verdict;
    OK(irmod_check_file(path, release, target, &verdict));
    CHECK(irmod_verdict_answer(verdict) == answer);
    if (kind) SAME_TEXT(irmod_verdict_cause_kind(verdict, 0), kind);
    if (!kind) CHECK(irmod_verdict_cause_count(verdict) == 0);
    irmod_verdict_free(verdict);
    return true;
}

static bool gives_causes(const Places *places, const irmod_release *dxil) {
    irmod_module *module;
    irmod_verdict *verdict;
    OK(irmod_module_open(FIXTURE("dxil/instance.dxil"), &module));
    OK(irmod_check(module, dxil, NULL, &verdict));
    irmod_module_free(module);
    CHECK(irmod_verdict_answer(verdict) == IRMOD_REJECTED && irmod_verdict_cause_count(verdict) == 2);
    SAME_TEXT(irmod_verdict_oldest_release(verdict), "1.8.2403");
    CHECK(strstr(irmod_verdict_cause(verdict, 1), "StartInstanceLocation"));
    CHECK(irmod_verdict_cause(verdict, 2) == NULL && irmod_verdict_cause_kind(verdict, 2) == NULL);
    irmod_verdict_free(verdict);
    return true;
}

bool test_check(const Places *places) {
    irmod_release *dxil = built_in("dxil", "1.7.2308"), *spirv = built_in("spirv", "latest");
    irmod_release *slang = built_in("slang", "2026.4.1");
    const char *cutout = FIXTURE("spirv/cutout.frag.spv");
    CHECK(gives_causes(places, dxil));
    CHECK(file_is(cutout, spirv, NULL, IRMOD_ACCEPTED, NULL));
    CHECK(file_is(cutout, spirv, "vulkan1.0", IRMOD_REJECTED, "target"));
    CHECK(file_is(FIXTURE("slang/2026.4.1/tiles.slang-module"), slang, NULL, IRMOD_ACCEPTED, NULL));
    // This one is too old to open, which is an answer too.
    CHECK(file_is(FIXTURE("slang/2025.11.1/tiles.slang-module"), slang, NULL, IRMOD_REJECTED, "container"));

    irmod_verdict *verdict;
    FAILS(irmod_check_file(cutout, spirv, "vulcan", &verdict), INVALID, "vulcan");
    FAILS(irmod_check_file(cutout, dxil, NULL, &verdict), INVALID, "dialect is spirv");
    FAILS(irmod_check_file(SCRATCH("none"), dxil, NULL, &verdict), NO_SUCH_FILE, "none");
    FAILS(irmod_check(NULL, dxil, NULL, &verdict), INVALID, "`module` is NULL");
    CHECK(irmod_verdict_answer(verdict) == IRMOD_NOT_ASSURED);
    irmod_release_free(dxil);
    irmod_release_free(spirv);
    irmod_release_free(slang);
    return true;
}
