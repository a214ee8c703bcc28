/* Eigensolvers that check their own results against every bound and convention of Ketla. Each runs
 * as a case of its own. The results last until the enclosing case ends. */
#ifndef KETLA_TESTS_EIGEN_CHECKED_H
#define KETLA_TESTS_EIGEN_CHECKED_H

#include "tests/dense/checked.h"
#include "tests/eigen/matrices.h"

typedef struct question {
    ketla_algorithm algorithm;
    bool vectors;
    bool may_fall_back; /* beyond what the backend must, for want of the algorithm */
    ketla_subset subset;
    int64_t begin, end;
    double low, high;        /* each far from an eigenvalue, unless that is exact */
    double tolerance;        /* tridiagonal only */
    ketla_triangle triangle; /* this and the rest are for dense matrices only */
    bool overwrite;
    bool spectrum;
    double other_triangle; /* what it holds; 0 means NaN */
} question;

typedef struct answer {
    host_matrix values;
    ketla_report report;
} answer;

question all_values(ketla_algorithm algorithm);
question all_pairs(ketla_algorithm algorithm);
question by_index(question whole, int64_t begin, int64_t end);
question by_range(question whole, double low, double high);

/* The values are checked by reference Sturm counts on either side of each. */
answer checked_tridiagonal(setting at, tridiagonal t, question asked);

/* `lambda` is a's whole spectrum, ascending. */
answer checked_hermitian(setting at, host_matrix a, host_matrix lambda, question asked);

/* That two_stage ran, or the vendor's routine where the backend has no other. */
void check_two_stage_report(const ketla_report *report, bool vectors);

/* Like each_type(), for f32 and f64. */
bool each_real_type(setting *at);

/* On the strict backend, until the current case ends. Other backends keep their own. */
void use_band_width(int64_t width);

#endif
