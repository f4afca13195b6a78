/* Usage: fuzz_replay TARGET FILE... with absolute paths. It needs no libFuzzer. */
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "tests/fuzz/fuzz.h"

int main(int count, char **words)
{
    if (count < 2 || !fuzz_choose(words[1]))
        return EXIT_FAILURE;
    for (int i = 2; i < count; i++) {
        struct buffer bytes = {0};
        if (!read_file_head(words[i], 16 * MIB, &bytes))
            return EXIT_FAILURE;
        fprintf(stderr, "%s\n", words[i]);
        fuzz_one(bytes.data, bytes.size);
        buffer_free(&bytes);
    }
    printf("%d\n", count - 2);
    return EXIT_SUCCESS;
}
