/* The module's slots; core/suitesparse.h says what each does. */
#ifndef KETLA_BACKENDS_SUITESPARSE_SLOTS_H
#define KETLA_BACKENDS_SUITESPARSE_SLOTS_H

#include "core/suitesparse.h"

/* What the owner of any factors starts with. */
typedef struct suitesparse_owner suitesparse_owner;
struct suitesparse_owner {
    void (*destroy)(suitesparse_owner *owner);
};

kt_vendor_product suitesparse_product;
int64_t suitesparse_cholesky(kt_lane *lane, ketla_sparse a, int64_t room, kt_host_factors *factors);
int64_t suitesparse_lu(kt_lane *lane, ketla_sparse a, double tolerance, kt_host_factors *factors);

#endif
