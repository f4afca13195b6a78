#include "src/cli/arguments.h"

#include <ctype.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "base/words.h"
#include "formats/common/file_names.h"

/* Most locales sort by the letters and digits first, and without regard to case. */
static int compare_letters(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (ispunct((uint8_t)*a) || *a == ' ')
            a++;
        while (ispunct((uint8_t)*b) || *b == ' ')
            b++;
        if ((*a | *b) & 0x80)
            return 0; /* The order of non-ASCII letters depends on the language. */
        if (!*a || tolower(*a) != tolower(*b))
            return tolower(*a) - tolower(*b);
    }
}

/* The shell's locale and settings are not known, so any usual order counts. */
static bool may_sort_before(const char *a, const char *b)
{
    return strcmp(a, b) < 0 || strverscmp(a, b) < 0 || compare_letters(a, b) <= 0;
}

static size_t parent_length(const char *path)
{
    size_t length = strlen(path) - text_ends_with(path, "/");
    while (length > 0 && path[length - 1] != '/')
        length--;
    return length;
}

static bool share_parent(const char *a, const char *b)
{
    return parent_length(a) == parent_length(b) && strncmp(a, b, parent_length(a)) == 0;
}

/* Compares the extensions, or the whole names of paths that have none. */
static bool have_same_ending(const char *a, const char *b)
{
    const char *name = a + parent_length(a);
    const char *dot = strrchr(name, '.');
    return text_ends_with(b, dot ? dot : name);
}

/* Tells whether the two are the first matches of the glob that has a star for each part in which
 * they differ. */
static bool are_first_matches(const char *value, const char *input)
{
    struct buffer pattern = {0};
    for (const char *a = value, *b = input; *a && *b; a += *a == '/', b += *b == '/') {
        const size_t length = strcspn(a, "/"), other = strcspn(b, "/");
        size_t common = 0;
        while (common < length && a[common] == b[common])
            common++;
        buffer_printf(&pattern, "%.*s%s%s", (int)common, a,
                      common < length || common < other ? "*" : "", a[length] ? "/" : "");
        a += length;
        b += other;
    }
    glob_t found = {0};
    const bool are_first = glob(buffer_text(&pattern), 0, NULL, &found) == 0 &&
                           found.gl_pathc > 1 && strcmp(found.gl_pathv[0], value) == 0 &&
                           strcmp(found.gl_pathv[1], input) == 0;
    globfree(&found);
    buffer_free(&pattern);
    return are_first;
}

bool guard_against_glob(const struct given_option *given, bool adds_to_folder, struct error *err)
{
    const char *name = given->option->name, *value = given->value, *input = given->input;
    if (!input)
        return true;
    const bool takes_records =
        (strcmp(name, "output") == 0 && !adds_to_folder) || strcmp(name, "rejects") == 0;
    /* A report never replaces a file that is named like data, so that case needs no guard. */
    const bool takes_report = !file_name_suggests_data(path_last_part(value)) &&
                              is_one_of(name, WORDS("findings", "html", "junit"));
    struct stat own, other;
    if (!(takes_records || takes_report) || stat(value, &own) != 0 || stat(input, &other) != 0 ||
        !(S_ISDIR(own.st_mode) || (S_ISREG(own.st_mode) && own.st_size > 0)))
        return true;
    const bool are_siblings =
        (own.st_mode & S_IFMT) == (other.st_mode & S_IFMT) &&
        text_ends_with(value, "/") == text_ends_with(input, "/") &&
        (have_same_ending(value, input) || (takes_records && share_parent(value, input)));
    const bool may_be_glob = (are_siblings && may_sort_before(value, input)) ||
                             (takes_records && are_first_matches(value, input));
    return !may_be_glob || strcmp(value, input) == 0 ||
           fail(err,
                "--force would replace %.200s, which may be the first match of a glob that was "
                "meant to give the inputs, as %.200s follows it. To replace it, put the option "
                "after the inputs, or write --%s=%.200s",
                value, input, name, value);
}
