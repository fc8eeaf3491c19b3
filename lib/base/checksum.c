#include "base/checksum.h"

#include <endian.h>
#include <string.h>

uint64_t lmo_checksum(uint64_t checksum, const void *bytes, size_t count)
{
    /* Remainders add, so those of the single bits give the table in a few hundred operations. */
    uint64_t table[256] = {0};
    uint64_t remainder = 1;
    for (unsigned bit = 128; bit > 0; bit >>= 1) {
        remainder = remainder >> 1 ^ (remainder & 1) * UINT64_C(0xc96c5795d7870f42);
        for (unsigned higher = 0; higher < 256; higher += 2 * bit)
            table[higher + bit] = table[higher] ^ remainder;
    }
    checksum = ~checksum;
    for (size_t i = 0; i < count; i++)
        checksum = table[(checksum ^ ((const unsigned char *)bytes)[i]) & 0xff] ^ checksum >> 8;
    return ~checksum;
}

uint64_t lmo_checksum_integer(uint64_t checksum, int64_t number)
{
    const uint64_t bytes = htole64((uint64_t)number);
    return lmo_checksum(checksum, &bytes, sizeof bytes);
}

uint64_t lmo_checksum_real(uint64_t checksum, double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return lmo_checksum_integer(checksum, bits);
}
