#include "formats/codecs/tiff_file.h"

#include <pthread.h>
#include <stdio.h>

#include "base/text.h"

#define TAKES_VA_LIST(format_index) __attribute__((format(printf, format_index, 0)))
#define LIBTIFF_4_5 20221213

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t size)
{
    struct tiff_file *file = handle;
    const size_t at = min_u64(file->at, file->decoding->size);
    const size_t count = min_u64((size_t)size, file->decoding->size - at);
    load_bytes(file->decoding, at, count);
    if (count > 0)
        memcpy(out, file->decoding->bytes + at, count);
    file->at += count;
    file->has_run_out |= count < (size_t)size;
    return (tmsize_t)count;
}

static toff_t size_of(thandle_t handle)
{
    return ((const struct tiff_file *)handle)->decoding->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int origin)
{
    struct tiff_file *file = handle;
    file->at = offset + (origin == SEEK_CUR ? file->at : origin == SEEK_END ? size_of(file) : 0);
    return file->at;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

TAKES_VA_LIST(2) static void save_error(struct tiff_file *file, const char *format, va_list args)
{
    if (!file->is_reading_data || !file->error[0])
        vsnprintf(file->error, sizeof file->error, format, args);
}

/* The fax, JPEG and PackBits codecs only warn of damage, and go on. */
TAKES_VA_LIST(3)
static void warn(struct tiff_file *file, const char *module, const char *format, va_list args)
{
    char message[sizeof file->error];
    file->has_undeclared_samples |= strstr(format, "as ExtraSamples") != NULL;
    if (!file->is_reading_data || !module || file->error[0])
        return;
    vsnprintf(message, sizeof message, format, args);
    const bool is_from_jpeg = strcmp(module, "JPEGLib") == 0 || strcmp(module, "LibJpeg") == 0;
    if (text_starts_with(module, "Fax") ||
        (is_from_jpeg && !strstr(message, "extraneous") &&
         (text_starts_with(message, "Corrupt") || text_starts_with(message, "Premature"))))
        memcpy(file->error, message, strlen(message) + 1);
    else if (is_from_jpeg || text_starts_with(module, "PackBits"))
        image_report(file->decoding, RULE_IMAGE_FLAW, "the TIFF decoder says: %s", message);
}

/* The "m" turns off memory mapping, so that all reads use read_bytes(). Nothing is written. */
#define CLIENT(file)                                                                               \
    "TIFF", "rm", file, read_bytes, read_bytes, seek, close_nothing, size_of, NULL, NULL

#if TIFFLIB_VERSION >= LIBTIFF_4_5

TAKES_VA_LIST(4)
static int on_error(TIFF *tiff, void *file, const char *module, const char *format, va_list args)
{
    (void)tiff;
    (void)module;
    save_error(file, format, args);
    return 1;
}

TAKES_VA_LIST(4)
static int on_warning(TIFF *tiff, void *file, const char *module, const char *format, va_list args)
{
    (void)tiff;
    warn(file, module, format, args);
    return 1;
}

static TIFF *open_quietly(struct tiff_file *file)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) {
        stop_without_memory(file->decoding);
        return NULL;
    }
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    TIFF *tiff = TIFFClientOpenExt(CLIENT(file), options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

#else /* Handlers are global. They are set once, and ignore files that others have opened. */

static _Thread_local struct tiff_file *open_file;

TAKES_VA_LIST(3)
static void on_error(thandle_t file, const char *module, const char *format, va_list args)
{
    (void)module;
    if (file && file == open_file)
        save_error(file, format, args);
}

TAKES_VA_LIST(3)
static void on_warning(thandle_t file, const char *module, const char *format, va_list args)
{
    if (file && file == open_file)
        warn(file, module, format, args);
}

static void set_handlers(void)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandlerExt(on_error);
    TIFFSetWarningHandlerExt(on_warning);
}

static TIFF *open_quietly(struct tiff_file *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_handlers);
    open_file = file;
    return TIFFClientOpen(CLIENT(file));
}

#endif

bool tiff_open(struct tiff_file *file, struct decoding *decoding)
{
    *file = (struct tiff_file){.decoding = decoding};
    file->tiff = open_quietly(file);
    if (!file->tiff)
        return tiff_check(file, false);
    if (file->has_run_out)
        image_report(decoding, RULE_IMAGE_FLAW, "some of the TIFF's tags lie past the file's end");
    return true;
}

bool tiff_check(struct tiff_file *file, bool has_succeeded)
{
    if (has_succeeded && !(file->is_reading_data && file->error[0]))
        return true;
    if (file->has_run_out)
        return stop_as_truncated(file->decoding,
                                 file->tiff ? "inside its image data" : "before its tags");
    return stop_decoding(file->decoding, RULE_IMAGE_CORRUPT, "the TIFF decoder says: %s",
                         file->error[0] ? file->error : "the data cannot be read");
}

void tiff_close(struct tiff_file *file)
{
    if (file->tiff)
        TIFFClose(file->tiff);
#if TIFFLIB_VERSION < LIBTIFF_4_5
    open_file = NULL;
#endif
}
