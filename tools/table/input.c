#include "input.h"

#include "allocate.h"
#include "message.h"
#include "output.h"

#include <errno.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1 << 17,
    LARGEST_READ = 1 << 30
};

/* gzread() would end without a word at anything that follows a member and is not another. */
static size_t unpack(input *file, size_t wanted)
{
    z_stream *z = &file->unpacker;
    z->next_out = (unsigned char *)file->bytes + file->size;
    z->avail_out = (unsigned)wanted;
    int status = Z_OK;
    while (status == Z_OK && z->avail_out > 0) {
        if (z->avail_in == 0) {
            z->next_in = file->packed;
            z->avail_in = (unsigned)fread(file->packed, 1, BLOCK_SIZE, file->stream);
        }
        if (z->total_in == 0 && z->avail_in == 0)
            break;
        if (z->total_in == 0 && *z->next_in == 0) { /* padding after a member */
            z->next_in++;
            z->avail_in--;
        } else if ((status = inflate(z, Z_NO_FLUSH)) == Z_STREAM_END) {
            status = inflateReset(z);
        }
    }
    if (status != Z_OK)
        file->fault = status == Z_MEM_ERROR ? "out of memory"
                                            : "the gzip data is damaged, cut short or followed by "
                                              "something else; save or copy it again";
    return wanted - z->avail_out;
}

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
    const size_t wanted = room < LARGEST_READ ? room : LARGEST_READ;
    const size_t count = file->packed ? unpack(file, wanted)
                                      : fread(file->bytes + file->size, 1, wanted, file->stream);
    file->size += count;
    file->bytes[file->size] = '\0';
    file->is_finished = count < wanted;
    if (!ferror(file->stream))
        return !file->fault || FAIL("%s", file->fault);
    file->fault = "cannot read it to the end";
    return FAIL("cannot read: %s", strerror(errno));
}

bool input_open(const char *path, input *file)
{
    *file = (input){.stream = is_standard_stream(path) ? stdin : fopen(path, "rb")};
    if (!file->stream)
        return FAIL("cannot read: %s", strerror(errno));
    const bool is_at_start = ftello(file->stream) == 0;
    /* No table starts with gzip's first byte. The 16 asks for its wrapper. */
    if (ungetc(getc(file->stream), file->stream) == 0x1f) {
        file->packed = allocate(BLOCK_SIZE, 1);
        TRY(inflateInit2(&file->unpacker, MAX_WBITS + 16) == Z_OK || FAIL("out of memory"));
    }
    file->is_mappable = is_at_start && !file->packed;
    return read_more(file);
}

void input_close(input *file)
{
    if (file->stream && file->stream != stdin)
        fclose(file->stream);
    inflateEnd(&file->unpacker);
    free(file->packed);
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
