/* Prints the running library's version, which should be the one in lmo.pc. */
#include <lmo/version.h>
#include <stdio.h>

int main(void)
{
    return puts(lmo_version_string()) == EOF;
}
