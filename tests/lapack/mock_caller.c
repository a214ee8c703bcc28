/* A module that brings its own LAPACK, as those of NumPy and SciPy do. The build defines INTEGER.
 */
#include "ketla/types.h"

void scipy_dsyev_(const char *job, const char *triangle, const INTEGER *order, double *a,
                  const INTEGER *stride, double *values, double *work, const INTEGER *length,
                  INTEGER *info);

/* Returns INFO, or -100 if it was written in the wrong width. */
KETLA_API int find_values(double a[4], double values[2]);

int find_values(double a[4], double values[2]) {
    /* Read as 64 bits, the 32-bit integers here are negative. */
    INTEGER order[2] = {2, -1}, length[2] = {8, -1}, info[2] = {-1, -1};
    double work[8];
    scipy_dsyev_("N", "L", order, a, order, values, work, length, info);
    return info[1] == -1 && info[0] >= 0 ? (int)info[0] : -100;
}
