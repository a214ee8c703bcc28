#include "lapack/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lapack/crew.h"

/* Linux has it from 5.14. An older one refuses it, and the download brings the pages in. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { FEWEST_BYTES = 1 << 20 };

/* A small array is not worth the crew's waking, and the gaps of a larger one's block may be unused.
 */
static uintptr_t bytes_to_page(ketla_matrix a) {
    uintptr_t bytes = kt_span(a);
    return bytes >= FEWEST_BYTES && a.col_stride < 2 * a.rows ? bytes : 0;
}

/* The first part is empty, since its thread drives the backend. */
static void page_part(const void *call, int part, int parts) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < 2 && part > 0; i++) {
        ketla_matrix a = kt_vectors(call, i == 0 ? KT_U : KT_VT);
        uintptr_t share = bytes_to_page(a) / (uintptr_t)(parts - 1);
        uintptr_t begin = (uintptr_t)a.data + share * (uintptr_t)(part - 1);
        if (share > 0) {
            (void)madvise((void *)(begin - begin % page), share + begin % page,
                          MADV_POPULATE_WRITE);
        }
    }
}

bool kt_start_paging(const kt_lapack_call *call) {
    return bytes_to_page(kt_vectors(call, KT_U)) + bytes_to_page(kt_vectors(call, KT_VT)) > 0 &&
           kt_start_crew(page_part, call);
}
