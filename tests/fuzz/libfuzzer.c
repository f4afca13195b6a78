/* Usage: fuzz --target=NAME [libFuzzer's arguments, with absolute paths] */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

#define FLAG "--target="

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *count, char ***words)
{
    if (*count > 1 && strncmp((*words)[1], FLAG, strlen(FLAG)) == 0 &&
        fuzz_choose((*words)[1] + strlen(FLAG)))
        return 0;
    fputs("The first argument must be " FLAG "NAME, from tests/fuzz/targets.c.\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one(data, size);
    return 0;
}
