/* shardvet: checks, cleans and converts training data. docs/library.md has an example.
 *
 * The library never prints or exits. Calls may run at the same time on different threads, and may
 * share options that no thread is changing. It uses a GPU only if the option "device" asks for one,
 * where "cuda" means the calling thread's current device, and it never changes that device. */
#ifndef SHARDVET_H
#define SHARDVET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SV_API __attribute__((visibility("default")))

typedef struct sv_options sv_options;
typedef struct sv_report sv_report;

/* Also the program's exit codes. */
typedef enum {
    SV_PASS = 0,
    SV_FAIL = 1,  /* The data failed. */
    SV_ERROR = 2, /* The job could not be done. */
} sv_status;

SV_API const char *sv_version(void);

/* Returns NULL without memory. */
SV_API sv_options *sv_options_new(void);
SV_API void sv_options_free(sv_options *options);

/* Takes a long option of the program, without its dashes: ("max-bad", "1%"), ("force", NULL).
 * A failure sticks: any job run with these options then reports it instead of running. */
SV_API sv_status sv_options_set(sv_options *options, const char *name, const char *value);
/* Why the first failed sv_options_set failed, or NULL. */
SV_API const char *sv_options_error(const sv_options *options);

/* Called about ten times a second, on the thread that started the job. `total_bytes` is 0 when it
 * is not known. A result other than 0 cancels the job, which then leaves no output. */
typedef int sv_progress(void *context, uint64_t records, uint64_t bytes, uint64_t total_bytes);
SV_API void sv_options_on_progress(sv_options *options, sv_progress *callback, void *context);

/* Extra results, which cost time and are off by default. `extras` is a sum of these. */
enum {
    SV_EXTRA_HTML = 1,  /* For sv_report_html. */
    SV_EXTRA_STAMP = 2, /* For sv_report_stamp. */
    /* One finding may make several records bad, as in a game. The file of the option "findings"
     * then gets further lines, each with a first "record" and the number of bad "records". */
    SV_EXTRA_RANGES = 4,
};
SV_API void sv_options_set_extras(sv_options *options, unsigned extras);

/* The program's commands. `options` may be NULL, and those that a command has no use for are passed
 * over. Each returns a report to be freed, or NULL without memory. */
SV_API sv_report *sv_check(const char *const *inputs, size_t count, const sv_options *options);
SV_API sv_report *sv_clean(const char *const *inputs, size_t count, const char *output,
                           const sv_options *options);
SV_API sv_report *sv_convert(const char *const *inputs, size_t count, const char *output,
                             const sv_options *options);
/* Checks the data and, if it passes, writes what was understood to the file `config`, with a
 * baseline beside it. A NULL `config` means "shardvet.ini". */
SV_API sv_report *sv_init(const char *const *inputs, size_t count, const char *config,
                          const sv_options *options);
/* Joins what the jobs with the option "part" left: their JSON reports, or their shard folders.
 * Without an `output` it only reports. */
SV_API sv_report *sv_merge(const char *const *parts, size_t count, const char *output,
                           const sv_options *options);
SV_API sv_report *sv_show(const char *input, uint64_t record, const sv_options *options);
/* Also takes the name or the message of a CUDA error. A NULL rule lists them all. */
SV_API sv_report *sv_explain(const char *rule);
SV_API sv_report *sv_formats(void);
/* SV_FAIL means that it found a problem. It starts child processes, and leaves this process with a
 * CUDA context on each GPU. */
SV_API sv_report *sv_doctor(const sv_options *options);

/* These take a NULL report as one that ran out of memory. Strings live as long as the report. */
SV_API sv_status sv_report_status(const sv_report *report);
/* A count at the top of the JSON report, such as "records" or "bad"; -1 if there is none. */
SV_API int64_t sv_report_count(const sv_report *report, const char *name);
SV_API const char *sv_report_json(const sv_report *report);
SV_API const char *sv_report_text(const sv_report *report, int colour);
/* The page that the option "html" would write, or NULL. */
SV_API const char *sv_report_html(const sv_report *report);
/* A hash of the names, sizes and times of the files that check, clean or convert read. It is 0 if
 * an input was a pipe, or if no record is bad and the JSON has room for more findings. */
SV_API uint64_t sv_report_stamp(const sv_report *report);
SV_API void sv_report_free(sv_report *report);

/* An array in memory, which is only read. Its first dimension counts the records. */
typedef struct sv_array {
    const char *name;  /* It gives the role, as in an .npz file. A single array may have NULL. */
    const char *dtype; /* Such as "F32" or "float32", or as NumPy's .npy spells it: ">i4", "<U8". */
    size_t rank;
    const int64_t *shape;
    const int64_t *strides; /* In bytes, or NULL for C order. */
    const void *data;
    /* Not 0 if the data is on the calling thread's current GPU. It is then read after the work on
     * CUDA's legacy default stream. */
    int is_on_gpu;
} sv_array;

/* Returns the calling thread's current CUDA device, or -1 if this library cannot use one. */
SV_API int sv_current_gpu(void);

/* Checks arrays as sv_check would check a file of them. */
SV_API sv_report *sv_check_arrays(const sv_array *arrays, size_t count, const sv_options *options);

/* A guard checks one training batch after another. One thread at a time may use it. */
typedef struct sv_guard sv_guard;
/* The options must outlast the guard. Returns NULL without memory. */
SV_API sv_guard *sv_guard_new(const sv_options *options);
/* A batch also fails if its names, dtypes or shapes of rows are not those of the earlier good ones.
 * `*report` is NULL if the batch passes, and otherwise gets a report to be freed. */
SV_API sv_status sv_guard_check(sv_guard *guard, const sv_array *arrays, size_t count,
                                sv_report **report);
SV_API void sv_guard_free(sv_guard *guard);

/* The loader: batches of tensors from a shard folder. docs/library.md tells what it promises.
 * One thread at a time may use a loader. Any thread may release a batch. */
typedef struct sv_loader sv_loader;
typedef struct sv_batch sv_batch;

/* In C order. Later releases may add members at the end. */
typedef struct {
    const char *name;
    const char *dtype; /* As safetensors spells it, such as "F32". */
    size_t rank;
    const int64_t *shape;
    void *data; /* Aligned to 256 bytes, and complete: any CUDA stream may use it at once. */
    int device; /* The GPU's number, or -1 for host memory. */
} sv_tensor;

/* Heeds the options "device", "shuffle", "seed", "rank", "world-size", "features", "targets",
 * "entering-king", "drop-last", "memory", "threads" and "simd". Returns NULL without memory;
 * otherwise see sv_loader_error. */
SV_API sv_loader *sv_loader_open(const char *folder, uint64_t batch_size,
                                 const sv_options *options);
/* Loads several folders as one dataset. They must have the same tensors and classes. */
SV_API sv_loader *sv_loader_open_all(const char *const *folders, size_t count, uint64_t batch_size,
                                     const sv_options *options);
/* Why the last call failed, or NULL. A failure to open sticks. */
SV_API const char *sv_loader_error(const sv_loader *loader);
/* In each epoch, and on each rank. */
SV_API uint64_t sv_loader_batches(const sv_loader *loader);
/* Begins an epoch, and drops what is left of the one before. */
SV_API sv_status sv_loader_start(sv_loader *loader, uint64_t epoch);
/* The same, but leaves out the epoch's first `batch` batches, as when training resumes. */
SV_API sv_status sv_loader_start_at(sv_loader *loader, uint64_t epoch, uint64_t batch);
/* Returns a checksum of the shards and of all that decides their order, apart from the rank. Two
 * loaders with the same one give the same batches. */
SV_API uint64_t sv_loader_order(const sv_loader *loader);
/* Gives NULL at the end of the epoch. While it waits it calls the options' sv_progress, which may
 * make it give up with SV_ERROR; the epoch then goes on with the next call. */
SV_API sv_status sv_loader_next(sv_loader *loader, sv_batch **batch);
/* Batches that are not released stay valid. */
SV_API void sv_loader_close(sv_loader *loader);

/* Returns NULL past the last. It lives as long as the batch. */
SV_API const sv_tensor *sv_batch_tensor(const sv_batch *batch, size_t index);
/* Returns a new batch, to be released, whose one tensor is a complete copy: in host memory if
 * `to_host` is not 0, and otherwise where the original is. On failure it returns NULL, and sets
 * `*problem`, if `problem` is not NULL, to a message that lasts until this thread's next copy. */
SV_API sv_batch *sv_batch_copy(const sv_batch *batch, size_t index, int to_host,
                               const char **problem);
/* Work that is already queued on these `count` streams, each a cudaStream_t of the batch's GPU, may
 * go on using the batch. No other work may. The streams need to exist only during the call. */
SV_API void sv_batch_release_after(sv_batch *batch, void *const *streams, size_t count);
/* Work that is already queued on the GPU, on any stream, may go on using the batch. The loader then
 * waits for the whole GPU before it reuses the memory, which CUDA forbids during the capture of a
 * graph. So prefer sv_batch_release_after on a GPU. */
SV_API void sv_batch_release(sv_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
