/* Usage: write_manual MAN_PAGE COMPLETION */
#include <stdio.h>

#include "src/cli/manual/writers.h"

static bool write_file(const char *path, void (*print)(struct buffer *out))
{
    struct buffer text = {0};
    print(&text);
    FILE *file = text.failed ? NULL : fopen(path, "w");
    const bool is_put = file && fputs(buffer_text(&text), file) >= 0;
    const bool is_written = file && fclose(file) == 0 && is_put;
    if (!is_written)
        perror(path);
    buffer_free(&text);
    return is_written;
}

int main(int count, char **words)
{
    return count == 3 && write_file(words[1], print_man_page) &&
                   write_file(words[2], print_completion)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
