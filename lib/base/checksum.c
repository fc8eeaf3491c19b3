#include "base/checksum.h"

#include "base/integer.h"

#include <pthread.h>
#include <string.h>

/* Slicing by eight: tables[k] has the remainder of each byte with k zero bytes after it. */
static uint64_t tables[8][256];

static void fill_tables(void)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t remainder = byte;
        for (int k = 0; k < 8; k++) {
            for (int bit = 0; bit < 8; bit++)
                remainder = remainder >> 1 ^ (remainder & 1) * UINT64_C(0xc96c5795d7870f42);
            tables[k][byte] = remainder;
        }
    }
}

uint64_t lmo_checksum(uint64_t checksum, const void *bytes, size_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    const unsigned char *next = bytes;
    checksum = ~checksum;
    for (; count >= 8; count -= 8, next += 8) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        word = lmo_little_endian(word) ^ checksum;
        checksum = 0;
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++)
            checksum ^= tables[7 - k][word >> 8 * k & 0xff];
    }
    for (; count > 0; count--)
        checksum = tables[0][(checksum ^ *next++) & 0xff] ^ checksum >> 8;
    return ~checksum;
}

uint64_t lmo_checksum_integer(uint64_t checksum, int64_t number)
{
    const uint64_t bytes = lmo_little_endian((uint64_t)number);
    return lmo_checksum(checksum, &bytes, sizeof bytes);
}

uint64_t lmo_checksum_real(uint64_t checksum, double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return lmo_checksum_integer(checksum, bits);
}
