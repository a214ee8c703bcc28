/* What the dense and the tridiagonal eigenproblem share: subsets, which vectors to compute, and how
 * two lists of eigenvalues agree. */
#ifndef KETLA_TOOLS_FACTORIZATIONS_SPECTRUM_H
#define KETLA_TOOLS_FACTORIZATIONS_SPECTRUM_H

#include "tools/factorizations/factorization.h"

enum { W, V }; /* the factors */

/* Refuses an --index that a matrix of this order does not have. */
bool check_subset(const options *call, int64_t order, failure *why);

/* The call's subset with both its ends, and the algorithm. */
ketla_eigh_options subset_settings(const options *call, int64_t order);

/* V, or null if there is no room for it. */
const ketla_matrix *wanted_vectors(const ketla_matrix *factors);

/* Allocates *scaled and fills it with V diag(w). */
ketla_status scale_vectors(ketla_context *context, const ketla_matrix *factors,
                           ketla_matrix *scaled);

/* These fit a factorization's room, values and compare. */
factor_room spectrum_room(const options *call, const ketla_matrix *shape, bool thorough);
ketla_matrix spectrum_values(const ketla_matrix *factors);
agreement compare_spectra(const options *call, const outcome *first, const outcome *second);

#endif
