#include <lmo/version.h>

#define TEXT_OF(token) #token
#define TEXT(macro) TEXT_OF(macro)

int32_t lmo_version(void)
{
    return LMO_VERSION;
}

const char *lmo_version_string(void)
{
    return TEXT(LMO_VERSION_MAJOR) "." TEXT(LMO_VERSION_MINOR) "." TEXT(LMO_VERSION_PATCH);
}
