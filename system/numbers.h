/* Reading numbers from the kernel's text files. */
#ifndef KETLA_SYSTEM_NUMBERS_H
#define KETLA_SYSTEM_NUMBERS_H

#include <stdint.h>

/* Returns the number that follows `label` at the start of a line of the file FOLDER/NAME, or
 * `otherwise` if there is no such file, line or number, or it is negative. */
int64_t kt_read_number(const char *folder, const char *name, const char *label, int64_t otherwise);

#endif
