/* Serves the image tests. Reads one request a line, and answers each with a line of JSON and then
 * the `size` bytes that it announces. A picture is FILE HEIGHT WIDTH CHANNELS DTYPE.
 *
 *     decode FILE NEED                    name FILE
 *     thumbnail FILE
 *     resize PICTURE HEIGHT WIDTH FIT NEAREST FILL PORTABLE
 *     turn PICTURE ORIENTATION            rgb PICTURE
 *     transpose PICTURE                   draw PICTURE */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/codecs/drawing.h"
#include "formats/codecs/image.h"

static struct image_decoder decoder;
static struct buffer scratch, out;
static char *rest_of_line;

static const char *word(void)
{
    const char *next = strtok_r(NULL, " \n", &rest_of_line);
    return next ? next : "";
}

static size_t number(void)
{
    return strtoul(word(), NULL, 10);
}

static void answer(const struct picture *picture)
{
    const size_t size = picture->bytes ? picture_size(picture) : 0;
    printf("\"shape\": [%zu, %zu, %zu], \"dtype\": \"%s\", \"size\": %zu}\n", picture->height,
           picture->width, picture->channels, dtype_name(picture->dtype), size);
    if (size > 0)
        fwrite(picture->bytes, 1, size, stdout);
}

static bool decode(const uint8_t *bytes, size_t size, const char *name)
{
    struct image image;
    if (!image_decode(&decoder, bytes, size, name, (enum image_need)number(), &image))
        return false;
    printf("{\"kind\": \"%s\", \"sized\": %d, \"orientation\": %d, \"constant\": %d, \"flaws\": {",
           image.kind ? image.kind : "", image.is_sized, image.orientation, image.is_constant);
    for (size_t i = 0; i < image.finding_count; i++) {
        printf("%s\"%s\": \"", i ? ", " : "", rule_info(image.findings[i].rule)->name);
        for (const char *at = image.findings[i].message; *at; at++)
            printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        printf("\"");
    }
    printf("}, ");
    answer(&image.picture);
    return true;
}

static bool make_thumbnail(const uint8_t *bytes, size_t size)
{
    struct image image;
    if (!image_decode(&decoder, bytes, size, NULL, NEED_VERDICT, &image))
        return false;
    printf("{\"walked\": %d, ", image.was_walked);
    answer(&image.thumbnail);
    return true;
}

static bool change(const char *verb, struct picture *picture)
{
    if (strcmp(verb, "turn") == 0)
        return picture_turn_upright(picture, (int)number(), &out);
    if (strcmp(verb, "rgb") == 0)
        return picture_grey_to_rgb(picture, &out);
    if (strcmp(verb, "draw") == 0) {
        out.size = 0;
        draw_picture(&out, picture, &(struct overlay){0});
        *picture = (struct picture){1, out.size, 1, DTYPE_U8, out.data};
        return !out.failed;
    }
    if (strcmp(verb, "transpose") == 0) {
        if (!buffer_reuse(&out, picture_size(picture)))
            return false;
        transpose(picture->bytes, picture->height * picture->width, picture->channels,
                  dtype_size(picture->dtype), out.data);
        *picture = (struct picture){picture->channels, picture->height, picture->width,
                                    picture->dtype, out.data};
        return true;
    }
    struct framing framing = {.height = number()};
    framing.width = number();
    framing.fit = (enum fit)number();
    framing.nearest = number();
    framing.fill = strtod(word(), NULL);
    framing.simd = number() ? SIMD_PORTABLE : simd_best();
    return picture_resize(picture, &framing, &scratch, &out);
}

static bool serve(const char *verb, const char *name, const uint8_t *bytes, size_t size)
{
    if (strcmp(verb, "decode") == 0)
        return decode(bytes, size, name);
    if (strcmp(verb, "thumbnail") == 0)
        return make_thumbnail(bytes, size);
    struct picture picture = {.height = number(), .bytes = bytes};
    picture.width = number();
    picture.channels = number();
    picture.dtype = dtype_named(word());
    if (!change(verb, &picture))
        return false;
    printf("{");
    answer(&picture);
    return true;
}

int main(void)
{
    char line[4096];
    bool is_well = true;
    while (is_well && fgets(line, sizeof line, stdin)) {
        const char *verb = strtok_r(line, " ", &rest_of_line), *name = word();
        uint64_t size = 0;
        if (strcmp(verb, "name") == 0) {
            printf("{\"class\": %d, \"size\": 0}\n", image_name_class(name));
        } else {
            /* Memory of the exact size lets the sanitizer see a read past the end. */
            const int fd = open_regular(name, &size);
            uint8_t *bytes = malloc(size ? size : 1);
            is_well = fd >= 0 && bytes && read_at(fd, bytes, size, 0) == size &&
                      serve(verb, name, bytes, size);
            free(bytes);
            close(fd);
        }
        fflush(stdout);
    }
    image_decoder_free(&decoder);
    buffer_free(&scratch);
    buffer_free(&out);
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
