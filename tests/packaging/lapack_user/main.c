/* It calls nothing of LAPACK's but a routine that libketla_lapack has too. */
#include <stddef.h>
#include <stdio.h>

void dsyev_(const char *job, const char *triangle, const int *order, double *a, const int *stride,
            double *values, double *work, const int *length, int *info, size_t, size_t);

int main(void) {
    int stride = 2, length = 8, info = 0;
    for (int order = 1; order <= 2 && info == 0; order++) {
        double a[] = {2, 1, 1, 2}, values[2], work[8];
        dsyev_("V", "L", &order, a, &stride, values, work, &length, &info, 1, 1);
        for (int i = 0; i < order; i++) {
            printf("%.4f%c", values[i], i + 1 < order ? ' ' : '\n');
        }
    }
    return info;
}
