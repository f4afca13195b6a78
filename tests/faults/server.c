/* Usage: fail_one LOG ARGUMENT...
 *
 * For each line "KIND NUMBER" of standard input it runs the program with those
 * arguments in a child, whose output goes to LOG, and answers "STATUS CALLS LEAKS DESCRIPTORS".
 * The first run is made in this process, so that what is set up once counts as no leak.
 * The arguments "load FOLDER DEVICE" stand for an epoch of the loader. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "include/shardvet.h"
#include "tests/faults/faults.h"

enum {
    TIME_LIMIT = 20,
    MAX_DESCRIPTORS = 64,
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
int __real_main(int count, char **words);
int __wrap_main(int count, char **words);
/* NOLINTEND(bugprone-reserved-identifier) */
long simulated_calls(void);

static int load(char **words)
{
    sv_options *options = sv_options_new();
    sv_options_set(options, "device", words[3]);
    sv_options_set(options, "features", "dlshogi");
    sv_options_set(options, "shuffle", NULL);
    sv_options_set(options, "threads", "1");
    sv_loader *loader = options ? sv_loader_open(words[2], 2, options) : NULL;
    sv_batch *batch;
    unsigned batches = 0;
    sv_loader_start(loader, 0);
    for (; !sv_loader_error(loader) && sv_loader_next(loader, &batch) == SV_PASS && batch;
         batches++)
        sv_batch_release(batch);
    const sv_status status = sv_loader_error(loader) ? SV_ERROR : SV_PASS;
    if (status == SV_ERROR)
        fprintf(stderr, "shardvet: %s\n", sv_loader_error(loader));
    else
        fprintf(stderr, "%u batches\n", batches);
    sv_loader_close(loader);
    sv_options_free(options);
    return (int)status;
}

static int open_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void run(int count, char **words, const char *request, int answers)
{
    char *at;
    const enum fault_kind kind = (enum fault_kind)strtol(request, &at, 10);
    const long number = strtol(at, NULL, 10);
    char text[32];
    snprintf(text, sizeof text, "%ld", kind == FAULT_CUDA ? number : 0);
    setenv("SIMULATED_FAILURE", text, 1);
    const int log = open(words[0], O_WRONLY | O_CREAT | O_TRUNC, 0666);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    close(log);

    const long allocations = live_allocations();
    const int descriptors = open_descriptors();
    simulated_calls();
    faults_arm(kind, number);
    const int status = strcmp(words[1], "load") == 0 ? load(words) : __real_main(count, words);
    const long calls = faults_disarm();
    const long leaks = live_allocations() - allocations;
    dprintf(answers, "%d %ld %ld %d\n", status, kind == FAULT_CUDA ? simulated_calls() : calls,
            leaks, open_descriptors() - descriptors);
}

int __wrap_main(int count, char **words) /* NOLINT(bugprone-reserved-identifier) */
{
    const int answers = dup(STDOUT_FILENO);
    char request[64];
    for (bool is_first = true; fgets(request, sizeof request, stdin); is_first = false) {
        int status = 0;
        if (is_first) {
            run(count - 1, words + 1, request, answers);
        } else if (fork() == 0) {
            alarm(TIME_LIMIT);
            run(count - 1, words + 1, request, answers);
            _exit(EXIT_SUCCESS);
        } else if (wait(&status) < 0 || status != 0) {
            dprintf(answers, "%d 0 0 0\n", 128 + WTERMSIG(status));
        }
    }
    return EXIT_SUCCESS;
}
