/* A checksum for stored data. Files hold its values, so it never changes. */
#ifndef LMO_BASE_CHECKSUM_H
#define LMO_BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/* CRC-64/XZ. Start from 0, and pass each result to the next call. */
uint64_t lmo_checksum(uint64_t checksum, const void *bytes, size_t count);

/* The same for the eight little-endian bytes of a number. */
uint64_t lmo_checksum_integer(uint64_t checksum, int64_t number);
uint64_t lmo_checksum_real(uint64_t checksum, double number);

/* Adds a word to a hash that is far quicker, and that no file holds. Its upper bits are the best.
 */
static inline uint64_t lmo_quick_hash(uint64_t hash, uint32_t word)
{
    return ((hash << 32 | hash >> 32) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
