/* Calls that check their result, and their report, against the reference. */
#ifndef KETLA_TESTS_SPARSE_CHECKED_H
#define KETLA_TESTS_SPARSE_CHECKED_H

#include "tests/sparse/operands.h"
#include "tests/sparse/patterns.h"

void checked_convert(const ketla_sparse *source, ketla_sparse *target, host_sparse expected);

/* The result goes to an output of a form drawn at random. */
void checked_add(double complex alpha, sparse_form a_form, host_sparse a, double complex beta,
                 sparse_form b_form, host_sparse b);
void checked_kron(sparse_form a_form, host_sparse a, sparse_form b_form, host_sparse b);

/* y = alpha a x + beta y, for a of small integers and so many columns of them. It must be exact. */
void checked_spmm(sparse_form form, host_sparse a, setting x_at, setting y_at, int64_t columns,
                  bool repeatable);

/* c = a b, where the call is given `copies` of a, one under another. */
typedef struct known_product {
    host_sparse a, b, c;
    int64_t terms, copies;
} known_product;

known_product product_of(host_sparse a, host_sparse b);

/* auto, vendor, gustavson, and gustavson with repeatable sums. */
enum { SPGEMM_WAY_COUNT = 4, FIRST_OWN_WAY = 2 };
extern const ketla_spgemm_options spgemm_ways[SPGEMM_WAY_COUNT];

ketla_report checked_spgemm(const ketla_sparse *a, const ketla_sparse *b, ketla_sparse *c,
                            const ketla_spgemm_options *options, known_product known);

/* Into new CSR, in each way from that one on. */
void check_spgemm_ways(sparse_form a_form, sparse_form b_form, known_product known, int first_way);

/* These are freed when the case ends. */
const ketla_spgemm_plan *planned(const ketla_sparse *a, const ketla_sparse *b,
                                 const ketla_spgemm_options *options, ketla_report *report);
const ketla_sparse_factors *factored(const ketla_sparse *a, ketla_algorithm algorithm,
                                     ketla_report *report);

/* Each column's residual is at rounding level, relative to |a| |x| + |b|. */
void check_residual(ketla_dtype dtype, host_sparse a, host_matrix x, host_matrix b);

/* Solves for so many random columns, in layouts drawn at random. */
void checked_solve(ketla_dtype dtype, const ketla_sparse_factors *factors, host_sparse a,
                   int64_t columns);

#endif
