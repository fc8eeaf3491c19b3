/** @file
 * The marks that give the public functions C linkage and export them.
 */
#ifndef LMO_LINKAGE_H
#define LMO_LINKAGE_H

/** @cond */
#if defined(__GNUC__) && !defined(_WIN32) /* a DLL is given a list of its exports */
#define LMO_API __attribute__((visibility("default")))
#else
#define LMO_API
#endif

#ifdef __cplusplus
#define LMO_BEGIN_DECLARATIONS extern "C" {
#define LMO_END_DECLARATIONS }
#else
#define LMO_BEGIN_DECLARATIONS
#define LMO_END_DECLARATIONS
#endif
/** @endcond */

#endif
