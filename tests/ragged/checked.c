#include "tests/ragged/checked.h"

static void check_triangular(host_matrix r) {
    check_close("r under its diagonal", r, host_triangle(r, KETLA_UPPER, 0), 0);
    bool non_negative = true;
    for (int64_t i = 0; i < smaller(r.rows, r.cols); i++) {
        non_negative = non_negative && cimag(AT(r, i, i)) == 0 && creal(AT(r, i, i)) >= 0;
    }
    CHECK_THAT(non_negative, "r's diagonal is not real and non-negative");
}

/* With one factor alone, the other is what that one implies. */
static void check_qr(ketla_dtype dtype, host_matrix a, const host_matrix *q, const host_matrix *r) {
    int64_t order = larger(a.rows, a.cols);
    if (r != NULL) {
        check_triangular(*r);
    }
    if (q != NULL) {
        check_orthonormal("q", dtype, order, *q);
        check_factors(dtype, a, *q,
                      r != NULL ? *r
                                : host_triangle(host_product(host_adjoint(*q), a), KETLA_UPPER, 0));
    } else if (r != NULL) {
        check_close("rh r", host_product(host_adjoint(*r), *r), host_product(host_adjoint(a), a),
                    residual_bound(dtype, order) * pow(host_norm_frobenius(a), 2));
    }
}

static void check_eigh(const batch *self, host_matrix a, factors got) {
    host_matrix lambda = host_eigenvalues(a);
    if (self->parts[VALUES].views != NULL) {
        check_values(self->at.dtype, a.rows, got.values, lambda, host_norm_max(lambda));
        check_ascending(got.values);
        lambda = got.values;
    }
    if (self->parts[LEFT].views != NULL) {
        check_eigenpairs(self->at.dtype, a, lambda, got.left);
    }
}

/* The columns of `image` are orthogonal, with the singular values as their lengths. */
static void check_image(ketla_dtype dtype, int64_t order, host_matrix image, host_matrix sigma) {
    host_matrix diagonal = host_scaled_rows(sigma, host_identity(sigma.rows));
    check_close("the image's Gram matrix", host_product(host_adjoint(image), image),
                host_scaled_rows(sigma, diagonal),
                2 * residual_bound(dtype, order) * pow(host_norm_max(sigma), 2));
}

static void check_svd(const batch *self, host_matrix a, factors got) {
    ketla_dtype dtype = self->at.dtype;
    int64_t order = larger(a.rows, a.cols);
    bool has_left = self->parts[LEFT].views != NULL;
    bool has_right = self->parts[RIGHT].views != NULL;
    host_matrix sigma = host_singular_values(a);
    if (self->parts[VALUES].views != NULL) {
        check_values(dtype, order, got.values, sigma, host_norm_max(sigma));
        check_descending(got.values);
        CHECK(sigma.rows == 0 || creal(got.values.data[sigma.rows - 1]) >= 0);
        sigma = got.values;
    }
    if (has_left) {
        check_orthonormal("u", dtype, order, got.left);
        check_phases("u", dtype, got.left);
    }
    if (has_right) {
        check_orthonormal("v", dtype, order, host_adjoint(got.right));
    }
    if (has_left && has_right) {
        check_factors(dtype, a, got.left, host_scaled_rows(sigma, got.right));
    } else if (has_left) {
        check_image(dtype, order, host_product(host_adjoint(a), got.left), sigma);
    } else if (has_right) {
        check_image(dtype, order, host_product(a, host_adjoint(got.right)), sigma);
    }
}

void check_block(const batch *self, int64_t index) {
    host_matrix a = self->blocks[index];
    factors got = {.left = fetch_part(self, LEFT, index),
                   .values = fetch_part(self, VALUES, index),
                   .right = fetch_part(self, RIGHT, index)};
    bool has_left = self->parts[LEFT].views != NULL;
    bool has_right = self->parts[RIGHT].views != NULL;
    if (self->kind == QR) {
        check_qr(self->at.dtype, a, has_left ? &got.left : NULL, has_right ? &got.right : NULL);
    } else if (self->kind == LQ) {
        host_matrix q = host_adjoint(got.right);
        host_matrix r = host_adjoint(got.left);
        check_qr(self->at.dtype, host_adjoint(a), has_right ? &q : NULL, has_left ? &r : NULL);
    } else if (self->kind == EIGH) {
        check_eigh(self, a, got);
    } else {
        check_svd(self, a, got);
    }
}

void run_checked(batch *self) {
    begin_case("%s in %s", kind_name(self->kind), ketla_dtype_name(self->at.dtype));
    REQUIRE_OK(run_batch(self));
    int64_t rank = 0;
    for (int64_t i = 0; i < self->count; i++) {
        host_matrix a = self->blocks[i];
        begin_case("block %d, %dx%d", (int)i, (int)a.rows, (int)a.cols);
        check_block(self, i);
        end_case();
        rank += smaller(a.rows, a.cols);
    }
    bool vendor = self->options.algorithm == KETLA_ALGORITHM_VENDOR;
    CHECK_EQUAL(self->report.algorithm, vendor ? KETLA_ALGORITHM_VENDOR : KETLA_ALGORITHM_RAGGED);
    CHECK_EQUAL(self->report.rank, rank);
    end_case();
}

void check_kept_vectors(batch_kind kind, ketla_dtype dtype, host_matrix a, factors kept) {
    if (kind == EIGH) {
        check_eigenpairs(dtype, a, kept.values, kept.left);
        return;
    }
    int64_t order = larger(a.rows, a.cols);
    check_orthonormal("u", dtype, order, kept.left);
    check_orthonormal("v", dtype, order, host_adjoint(kept.right));
    check_phases("u", dtype, kept.left);
    double bound = residual_bound(dtype, order) * host_norm_frobenius(a);
    check_close("uh a", host_product(host_adjoint(kept.left), a),
                host_scaled_rows(kept.values, kept.right), bound);
    check_close("a v", host_product(a, host_adjoint(kept.right)),
                host_scaled_columns(kept.left, kept.values), bound);
}

void check_same_outputs(const batch *actual, const batch *expected) {
    for (batch_part part = 0; part < PART_COUNT; part++) {
        for (int64_t i = 0; actual->parts[part].views != NULL && i < actual->count; i++) {
            check_close("the repeat", fetch_part(actual, part, i), fetch_part(expected, part, i),
                        0);
        }
    }
}

void check_unwritten(const batch *self) {
    for (batch_part part = 0; part < PART_COUNT; part++) {
        for (int64_t i = 0; i < self->count; i++) {
            host_matrix got = fetch_part(self, part, i);
            int64_t written = 0;
            for (int64_t k = 0; k < got.rows * got.cols; k++) {
                written += !isnan(creal(got.data[k]));
            }
            CHECK_THAT(written == 0, "output %d of block %d was written", (int)part, (int)i);
        }
    }
}
