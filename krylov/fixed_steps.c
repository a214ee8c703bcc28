#include "krylov/fixed_steps.h"

void kt_take_fixed_steps(kt_lane *lane, kt_basis *basis, int64_t least, const char *stage) {
    while (basis->size < basis->capacity &&
           kt_progress(lane, stage, (double)basis->size / (double)basis->capacity)) {
        kt_basis_extend(lane, basis);
        if (kt_ok(lane) && kt_basis_coupling(basis) == 0) {
            if (basis->size >= least) {
                break;
            }
            kt_basis_start_randomly(lane, basis);
        }
    }
    basis->locked = 0;
}
