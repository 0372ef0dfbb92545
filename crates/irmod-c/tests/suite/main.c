// The tests as a program, for a built library: main FIXTURES SCRATCH.
//
// With READER_TEST defined, it calls only the bundle reader, on a SCRATCH that a whole run has left.

#include "support.h"

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const Places places = {argv[1], argv[2]};
#ifdef READER_TEST
    bool (*const tests[])(const Places *) = {test_reader, READER_TEST};
#else
    bool (*const tests[])(const Places *) = {
        prepare_bundles, test_reader, test_reader_with_dialects, test_modules,
        test_builder,    test_check,  test_store,
    };
#endif
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        if (!tests[i](&places)) return 1;
    }
    return 0;
}
