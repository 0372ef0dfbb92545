#include "support.h"

#ifdef _WIN32
#include <direct.h>
#include <windows.h>
#else
#include <pthread.h>
#include <sys/stat.h>
#endif

const char *join(char *room, const char *folder, const char *name) {
    if (snprintf(room, PATH_ROOM, "%s/%s", folder, name) >= PATH_ROOM) abort();
    return room;
}

File read_file(const char *path) {
    File file = {NULL, 0};
    FILE *stream = fopen(path, "rb");
    if (!stream) return file;
    fseek(stream, 0, SEEK_END);
    size_t size = (size_t)ftell(stream);
    rewind(stream);
    file.data = malloc(size + 1);
    file.size = fread(file.data, 1, size, stream);
    fclose(stream);
    return file;
}

bool is_content_of(irmod_bytes bytes, const char *path) {
    File file = read_file(path);
    bool is_same = file.data && file.size == bytes.size && !memcmp(file.data, bytes.data, file.size);
    free(file.data);
    return is_same;
}

bool make_folder(const char *path) {
#ifdef _WIN32
    return _mkdir(path) == 0;
#else
    return mkdir(path, 0777) == 0;
#endif
}

uint32_t random_below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 33) % bound;
}

typedef struct {
    bool (*test)(void *context);
    void *context;
    bool passed;
} Job;

#ifdef _WIN32
typedef HANDLE Thread;

static DWORD WINAPI run_job(void *argument) {
    Job *job = argument;
    job->passed = job->test(job->context);
    return 0;
}

static void start(Thread *thread, Job *job) {
    *thread = CreateThread(NULL, 0, run_job, job, 0, NULL);
    if (!*thread) abort();
}

static void await(Thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}
#else
typedef pthread_t Thread;

static void *run_job(void *argument) {
    Job *job = argument;
    job->passed = job->test(job->context);
    return NULL;
}

static void start(Thread *thread, Job *job) {
    if (pthread_create(thread, NULL, run_job, job)) abort();
}

static void await(Thread thread) { pthread_join(thread, NULL); }
#endif

bool on_threads(bool (*test)(void *context), void *context) {
    Thread threads[THREADS];
    Job jobs[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = (Job){test, context, false};
        start(&threads[i], &jobs[i]);
    }
    bool passed = true;
    for (int i = 0; i < THREADS; i++) {
        await(threads[i]);
        passed = passed && jobs[i].passed;
    }
    return passed;
}
