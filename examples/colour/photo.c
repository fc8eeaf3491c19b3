#include "photo.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_PIXELS = 200000000, /* stb counts bytes in an int */
    MAX_JPEG_SIDE = 65535,
    JPEG_QUALITY = 95
};

static bool fail(const char *path, const char *reason)
{
    (void)fprintf(stderr, "colour-transfer: %s: %s\n", path, reason);
    return false;
}

static bool all_have_alpha(photo self, uint8_t alpha)
{
    for (int i = 0; i < self.width * self.height; i++)
        if (self.pixels[i].alpha != alpha)
            return false;
    return true;
}

bool read_photo(const char *path, photo *out)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail(path, strerror(errno));
    const bool is_image = stbi_info_from_file(file, &out->width, &out->height, NULL);
    const bool is_too_large = is_image && (int64_t)out->width * out->height > MAX_PIXELS;
    if (is_image && !is_too_large)
        out->pixels =
            (pixel *)stbi_load_from_file(file, &out->width, &out->height, NULL, sizeof(pixel));
    (void)fclose(file);
    if (is_too_large)
        return fail(path, "it has more than 200 million pixels");
    if (!out->pixels)
        return fail(path, "it cannot be read as a PNG or JPEG image");
    return !all_have_alpha(*out, 0) || fail(path, "every pixel is transparent");
}

void free_photo(photo self)
{
    stbi_image_free(self.pixels);
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool can_write_photo(const char *path, photo self)
{
    const bool is_jpeg = has_extension(path, ".jpg") || has_extension(path, ".jpeg");
    if (!is_jpeg && !has_extension(path, ".png"))
        return fail(path, "the name must end in .png, .jpg or .jpeg");
    if (is_jpeg && !all_have_alpha(self, UINT8_MAX))
        return fail(path, "JPEG cannot keep the transparency; use .png");
    if (is_jpeg && (self.width > MAX_JPEG_SIDE || self.height > MAX_JPEG_SIDE))
        return fail(path, "JPEG cannot hold a side of more than 65,535 pixels; use .png");
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK) == 0 || fail(path, strerror(errno));
}

/* ferror() remembers a failure. */
static void append(void *file, void *bytes, int count)
{
    (void)fwrite(bytes, 1, (size_t)count, file);
}

static bool encode(FILE *file, photo self, bool as_png)
{
    const int encoded = as_png ? stbi_write_png_to_func(append, file, self.width, self.height,
                                                        sizeof(pixel), self.pixels, 0)
                               : stbi_write_jpg_to_func(append, file, self.width, self.height,
                                                        sizeof(pixel), self.pixels, JPEG_QUALITY);
    return encoded && fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
}

bool write_photo(const char *path, photo self)
{
    char temporary[PATH_MAX + 32];
    (void)snprintf(temporary, sizeof temporary, "%s.%d.part", path, getpid());
    FILE *file = fopen(temporary, "wbx");
    if (!file)
        return fail(path, strerror(errno));
    struct stat old;
    const bool written = (stat(path, &old) != 0 || fchmod(fileno(file), old.st_mode & 0777) == 0) &&
                         encode(file, self, has_extension(path, ".png")) &&
                         rename(temporary, path) == 0;
    if (!written) {
        fail(path, strerror(errno));
        unlink(temporary);
    }
    (void)fclose(file);
    return written;
}
