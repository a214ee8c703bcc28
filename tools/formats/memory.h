/* The host's free memory. Linux grants more than it has, and ends the program that then uses it. */
#ifndef KETLA_TOOLS_FORMATS_MEMORY_H
#define KETLA_TOOLS_FORMATS_MEMORY_H

#include "tools/failure.h"

/* Refuses to take so many more bytes if they would not fit. The format describes what needs them.
 */
__attribute__((format(printf, 3, 4))) bool check_memory(double bytes, failure *why,
                                                        const char *format, ...);

#endif
