#include "input.h"

#include "allocate.h"
#include "message.h"
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 1 << 17,
    LARGEST_READ = 1 << 30
};

static bool read_more(input *file)
{
    if (file->forgets && file->next > 0) {
        file->size -= file->next;
        memmove(file->bytes, file->bytes + file->next, file->size);
        file->next = 0;
    }
    if (2 * file->size >= file->capacity) {
        file->capacity = file->capacity > 0 ? 2 * file->capacity : BLOCK_SIZE;
        file->bytes = or_exit(realloc(file->bytes, file->capacity + 1));
    }
    const size_t room = file->capacity - file->size;
    const int wanted = room < LARGEST_READ ? (int)room : LARGEST_READ;
    const int count = gzread(file->stream, file->bytes + file->size, (unsigned)wanted);
    file->size += count > 0 ? (size_t)count : 0;
    file->bytes[file->size] = '\0';
    int error;
    gzerror(file->stream, &error);
    file->is_finished = count < wanted;
    if (error == Z_ERRNO || error == Z_MEM_ERROR)
        file->fault = "cannot read it to the end";
    else if (error != Z_OK)
        file->fault = "the gzip data is damaged or cut short; save or copy it again";
    return error == Z_ERRNO ? FAIL("cannot read: %s", strerror(errno))
                            : error == Z_OK || FAIL("%s", file->fault);
}

bool input_open(const char *path, input *file)
{
    *file = (input){0};
    file->descriptor = is_standard_stream(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (file->descriptor < 0)
        return FAIL("cannot read: %s", strerror(errno));
    const bool is_at_start = lseek(file->descriptor, 0, SEEK_CUR) == 0;
    file->stream = or_exit(gzdopen(file->descriptor, "rb"));
    TRY(read_more(file));
    file->is_mappable = is_at_start && gzdirect(file->stream);
    return true;
}

void input_close(input *file)
{
    if (file->stream)
        gzclose(file->stream);
    free(file->bytes);
}

bool input_read_all(input *file)
{
    while (!file->is_finished)
        TRY(read_more(file));
    return true;
}

bool next_line(input *file, char **text, size_t *length)
{
    for (; !file->fault; read_more(file)) {
        *text = file->bytes + file->next;
        *length = strcspn(*text, "\r\n");
        const char *end = *text + *length;
        const size_t left = file->size - file->next - *length;
        if (left > 0 && *end == '\0') {
            file->fault = "the file is neither UTF-8 text nor .npy; save it as \"CSV UTF-8\"";
            return false;
        }
        if (left < 2 && !file->is_finished)
            continue;
        file->next += *length + (strncmp(end, "\r\n", 2) == 0 ? 2 : left > 0);
        file->line++;
        return *length + left > 0;
    }
    return false;
}

void input_rewind(input *file, int64_t skipped)
{
    static const char mark[] = "\ufeff";
    file->next = strncmp(file->bytes, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    file->line = 0;
    char *text;
    for (size_t length; file->line < skipped && next_line(file, &text, &length);)
        continue;
}

bool read_file(const char *path, char **bytes, size_t *size)
{
    input file;
    const bool ok = input_open(path, &file) && input_read_all(&file);
    *bytes = file.bytes;
    *size = file.size;
    file.bytes = NULL;
    input_close(&file);
    return ok || FAIL("%s: %s", path, failure());
}
