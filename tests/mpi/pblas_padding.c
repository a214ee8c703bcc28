/* Replaces the PBLAS's allocator in sanitized programs.
 *
 * The complex gemv of OpenBLAS 0.3.21 reads one entry past the PBLAS's own buffers. The C library's
 * malloc always has that entry mapped, and AddressSanitizer's does not. */
#include <stdlib.h>

enum { LARGEST_ENTRY = 16 };

__attribute__((visibility("default"))) char *PB_Cmalloc(int bytes);

char *PB_Cmalloc(int bytes) {
    return bytes > 0 ? malloc((size_t)bytes + LARGEST_ENTRY) : NULL;
}
