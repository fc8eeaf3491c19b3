/* Photographs in PNG and JPEG files. A function that fails says why, and returns false. */
#ifndef COLOUR_PHOTO_H
#define COLOUR_PHOTO_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pixel {
    uint8_t colour[3], alpha;
} pixel;

typedef struct photo {
    int width, height;
    pixel *pixels;
} photo;

/* At least one pixel is visible. Free the photo even after a failure. */
bool read_photo(const char *path, photo *out);
void free_photo(photo self);

/* The extension gives the format. `path` keeps its old bytes unless all goes well. */
bool write_photo(const char *path, photo self);

/* Fails now if write_photo() would for want of a format or a folder. */
bool can_write_photo(const char *path, photo self);

#endif
