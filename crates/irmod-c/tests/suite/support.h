// What the tests share. A test is a function that gives false, after printing why, if it fails.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <irmod.h>

typedef struct {
    // The repository's compat-fixtures.
    const char *fixtures;
    // A folder that starts empty.
    const char *scratch;
} Places;

// Makes the folders v1 and v2, the bundle v1.irb, and PATCH_NAME, which leads from one to the other.
bool prepare_bundles(const Places *places);
// These three read those, and call nothing but the bundle reader.
bool test_reader(const Places *places);
bool test_reader_with_dialects(const Places *places);
bool test_reader_without_dialects(const Places *places);

bool test_modules(const Places *places);
bool test_builder(const Places *places);
bool test_check(const Places *places);
bool test_store(const Places *places);

#define PATCH_NAME "mise \xc3\xa0 jour.irb"
#define ACCENTED_NAME "caf\xc3\xa9.txt"
#define NOT_UTF8 "caf\xe9.txt"

#define CHECK(condition)                                                                   \
    do {                                                                                   \
        if (!(condition)) {                                                                \
            fprintf(stderr, "%s:%d: failed: %s\n  the last error: %s\n", __FILE__, __LINE__, \
                    #condition, irmod_last_error());                                       \
            return false;                                                                  \
        }                                                                                  \
    } while (0)

#define OK(call) CHECK((call) == IRMOD_OK)
// The call fails with IRMOD_ERROR_ and `status`, and its message has these words.
#define FAILS(call, status, words) CHECK((call) == IRMOD_ERROR_##status && strstr(irmod_last_error(), words))
#define SAME_TEXT(a, b) CHECK((a) != NULL && strcmp(a, b) == 0)

typedef struct {
    uint8_t *data;
    size_t size;
} File;

enum { PATH_ROOM = 1024 };
const char *join(char *room, const char *folder, const char *name);
// These last until the end of their block.
#define JOIN(folder, name) join((char[PATH_ROOM]){0}, folder, name)
#define FIXTURE(name) JOIN(places->fixtures, name)
#define SCRATCH(name) JOIN(places->scratch, name)

// The caller frees `data`, which is NULL if the file cannot be read. The path must be ASCII.
File read_file(const char *path);
bool is_content_of(irmod_bytes bytes, const char *path);
bool make_folder(const char *path);

// Gives a release of a built-in dialect, or NULL. It is in prepare.c.
irmod_release *built_in(const char *dialect, const char *release);

// The same numbers for the same seed, on every machine.
uint32_t random_below(uint64_t *seed, uint32_t bound);

enum { THREADS = 8 };
// Runs a test on THREADS threads at once, and says whether it passed on all.
bool on_threads(bool (*test)(void *context), void *context);

#endif
