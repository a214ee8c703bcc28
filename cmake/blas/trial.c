/* Succeeds if the headers, CBLAS, LAPACKE and the libraries under them agree on their integers. */
#include <stdio.h>

#include "backends/cpu/vendor/routines.h"

int main(void) {
    double a[] = {1, 4, 2, 4};
    lapack_int pivots[] = {-1, -1, -1, -1};
    cblas_dscal(4, 2, a, 1);
    lapack_int info = LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, 2, 2, a, 2, pivots);
    if (info != 0 || pivots[0] != 2 || pivots[1] != 2 || pivots[2] != -1 || a[3] != 2) {
        puts("LU gives wrong factors, as when the libraries differ in the width of their integers");
        return 1;
    }
    return 0;
}
