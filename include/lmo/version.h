/** @file
 * The version of the headers, and of the library that is running.
 */
#ifndef LMO_VERSION_H
#define LMO_VERSION_H

#include <lmo/linkage.h>
#include <stdint.h>

#define LMO_VERSION_MAJOR \
    1 /**< Rises when a program may need changes. It is the soname's number. */
#define LMO_VERSION_MINOR 2 /**< Rises with additions to the interface. */
#define LMO_VERSION_PATCH 0 /**< Rises with fixes. */

/** The headers' version as one number that orders releases: 1.2.3 is 10203. */
#define LMO_VERSION (LMO_VERSION_MAJOR * 10000 + LMO_VERSION_MINOR * 100 + LMO_VERSION_PATCH)

LMO_BEGIN_DECLARATIONS

/** The running library's version, in the form of #LMO_VERSION. */
LMO_API int32_t lmo_version(void);

/** The running library's version as text, such as "1.2.3". */
LMO_API const char *lmo_version_string(void);

LMO_END_DECLARATIONS

#endif
