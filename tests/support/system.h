/* What the tests need of the system. The harness includes this. */
#ifndef LMO_TESTS_SYSTEM_H
#define LMO_TESTS_SYSTEM_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* The bytes of the heap that are in use, and the most memory that the process has held. */
int64_t heap_in_use(void);
int64_t peak_kilobytes(void);

/* The bytes that a block from the library's allocator takes. */
int64_t size_of_block(void *memory);

#ifdef _WIN32
#define HAS_POSIX 0
#undef P_tmpdir
#define P_tmpdir "."
#define setenv(name, value, overwrite) _putenv_s(name, value)
#define unsetenv(name) _putenv_s(name, "")
void *memmem(const void *bytes, size_t size, const void *part, size_t part_size);
#else
#define HAS_POSIX 1
#endif

#endif
