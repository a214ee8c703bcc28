/* Factorisations, solves and products, of one matrix or of each in a stack. */
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "context.hpp"
#include "operands.hpp"
#include "options.hpp"
#include "parts.hpp"
#include "xla.hpp"

namespace {

/* For a function of an input and two outputs that are all matrices. */
template <typename Options, auto function>
void factor_in_two(Context &context, Operand given, OptionalOperand left_given,
                   OptionalOperand right_given, const char *algorithm) {
    Matrices a(given, MATRICES), left(left_given, MATRICES), right(right_given, MATRICES);
    Options options{};
    options.size = sizeof options;
    options.algorithm = algorithm_named(algorithm);
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        return function(c, a.at(i), left.at(i), right.at(i), &options, nullptr);
    });
}

void svd(Context &context, Operand given, OptionalOperand left, Operand values,
         OptionalOperand right, const char *algorithm) {
    Matrices a(given, MATRICES), u(left, MATRICES), s(values, VECTORS), vh(right, MATRICES);
    ketla_svd_options options = KETLA_SVD_OPTIONS_INIT;
    options.algorithm = algorithm_named(algorithm);
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        return ketla_svd(c, a.at(i), u.at(i), s.at(i), vh.at(i), &options, nullptr);
    });
}

ketla_status write_figures(ketla_context *context, const ketla_report &report,
                           const ketla_matrix *figures) {
    double values[] = {double(report.algorithm), double(report.fell_back), double(report.rank),
                       report.discarded_weight,  report.kept_norm,         double(report.steps),
                       double(report.converged), report.residual};
    ketla_matrix source = ketla_strided(KETLA_F64, values, std::size(values), 1, 1, 0);
    return ketla_copy(context, &source, figures);
}

/* Truncates each matrix of a stack by function(context, index, report), and returns the last
 * report. If there are `figures`, each of those vectors gets the fields of a ketla.Report as
 * numbers. */
template <typename Function>
ketla_report truncate_each(Context &context, int64_t count, OptionalOperand given,
                           Function function) {
    Matrices figures(given, VECTORS);
    ketla_report report = KETLA_REPORT_INIT;
    context.for_each(count, [&](ketla_context *c, int64_t i) {
        ketla_status status = function(c, i, &report);
        return status == KETLA_OK && figures.count() > 0 ? write_figures(c, report, figures.at(i))
                                                         : status;
    });
    return report;
}

ketla_report svd_truncated(Context &context, Operand given, OptionalOperand start_given,
                           Operand left, Operand values, Operand right, OptionalOperand figures,
                           const ketla_truncation &truncation, const char *algorithm, uint64_t seed,
                           ketla_start_side side, int32_t steps) {
    Matrices a(given, MATRICES), u(left, MATRICES), s(values, VECTORS), vh(right, MATRICES);
    Matrices start(start_given, MATRICES);
    ketla_svd_options options = KETLA_SVD_OPTIONS_INIT;
    options.algorithm = algorithm_named(algorithm);
    options.seed = seed;
    options.start_side = side;
    options.approximate_steps = steps;
    auto truncate = [&](ketla_context *c, int64_t i, ketla_report *report) {
        options.start = start.at(i);
        return ketla_svd_truncated(c, a.at(i), &truncation, u.at(i), s.at(i), vh.at(i), &options,
                                   report);
    };
    return truncate_each(context, a.count(), figures, truncate);
}

int64_t eigh(Context &context, Operand given, OptionalOperand metric, Operand values,
             OptionalOperand vectors, bool upper, const Subset &subset, const char *algorithm) {
    Matrices a(given, MATRICES), b(metric, MATRICES), w(values, VECTORS), v(vectors, MATRICES);
    ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
    options.algorithm = algorithm_named(algorithm);
    options.triangle = triangle(upper);
    set_subset(options, subset);
    ketla_report report = KETLA_REPORT_INIT;
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        return b.count() > 0 ? ketla_eigh_generalized(c, a.at(i), b.at(i), w.at(i), v.at(i),
                                                      &options, &report)
                             : ketla_eigh(c, a.at(i), w.at(i), v.at(i), &options, &report);
    });
    return report.rank;
}

ketla_report eigh_truncated(Context &context, Operand given, OptionalOperand start_given,
                            Operand values, Operand vectors, OptionalOperand figures,
                            const ketla_truncation &truncation, bool upper, const char *algorithm,
                            int32_t steps) {
    Matrices a(given, MATRICES), w(values, VECTORS), v(vectors, MATRICES),
        start(start_given, MATRICES);
    ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
    options.approximate_steps = steps;
    options.algorithm = algorithm_named(algorithm);
    options.triangle = triangle(upper);
    auto truncate = [&](ketla_context *c, int64_t i, ketla_report *report) {
        options.start = start.at(i);
        return ketla_eigh_truncated(c, a.at(i), &truncation, w.at(i), v.at(i), &options, report);
    };
    return truncate_each(context, a.count(), figures, truncate);
}

void eig(Context &context, Operand given, Operand values, OptionalOperand vectors) {
    Matrices a(given, MATRICES), w(values, VECTORS), v(vectors, MATRICES);
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        return ketla_eig(c, a.at(i), w.at(i), v.at(i), nullptr, nullptr);
    });
}

void tridiagonal_eigh(Context &context, nb::handle diagonal, nb::handle beside, nb::handle values,
                      Optional vectors, const Subset &subset, double tolerance,
                      const char *algorithm) {
    Matrices d(diagonal, VECTORS), e(beside, VECTORS), w(values, VECTORS), v(vectors, MATRICES);
    ketla_tridiagonal_options options = KETLA_TRIDIAGONAL_OPTIONS_INIT;
    options.algorithm = algorithm_named(algorithm);
    options.tolerance = tolerance;
    set_subset(options, subset);
    context.call(ketla_tridiagonal_eigh, d.at(), e.at(), w.at(), v.at(), &options, nullptr);
}

int64_t tridiagonal_count(Context &context, nb::handle diagonal, nb::handle beside, double low,
                          double high) {
    Matrices d(diagonal, VECTORS), e(beside, VECTORS);
    const double shifts[] = {low, high};
    int64_t counts[2];
    context.call(ketla_tridiagonal_count, d.at(), e.at(), 2, shifts, counts);
    return counts[1] - counts[0];
}

void cholesky(Context &context, Operand given, Operand result, bool upper) {
    Matrices a(given, MATRICES), factor(result, MATRICES);
    ketla_cholesky_options options = KETLA_CHOLESKY_OPTIONS_INIT;
    options.triangle = triangle(upper);
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        return ketla_cholesky(c, a.at(i), factor.at(i), &options, nullptr);
    });
}

void solve(Context &context, Operand given, Operand right_side, Operand result,
           bool allow_nearly_singular) {
    Matrices a(given, MATRICES), b(right_side, MATRICES), x(result, MATRICES);
    ketla_solve_options options = KETLA_SOLVE_OPTIONS_INIT;
    options.allow_nearly_singular = allow_nearly_singular;
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        return ketla_solve(c, a.at(i), b.at(i), x.at(i), &options, nullptr);
    });
}

void solve_triangular(Context &context, Operand given, Operand right_side, Operand result,
                      bool upper, bool unit_diagonal) {
    Matrices a(given, MATRICES), b(right_side, MATRICES), x(result, MATRICES);
    ketla_solve_triangular_options options = KETLA_SOLVE_TRIANGULAR_OPTIONS_INIT;
    options.triangle = triangle(upper);
    options.unit_diagonal = unit_diagonal;
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        return ketla_solve_triangular(c, a.at(i), b.at(i), x.at(i), &options);
    });
}

void expm(Context &context, Operand given, Operand result, std::complex<double> t) {
    Matrices a(given, MATRICES), y(result, MATRICES);
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        return ketla_expm(c, ketla_complex(t.real(), t.imag()), a.at(i), y.at(i), nullptr);
    });
}

/* Each norm goes to a vector of one entry. */
void norm(Context &context, nb::handle given, nb::handle result, ketla_norm_kind kind) {
    Matrices a(given, MATRICES), norms(result, VECTORS);
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        double value = 0;
        ketla_status status = ketla_norm(c, kind, a.at(i), &value);
        return status != KETLA_OK ? status : ketla_fill(c, ketla_real(value), norms.at(i));
    });
}

/* Each determinant goes to a vector of one entry, and so do each sign and logarithm. */
void det(Context &context, nb::handle given, nb::handle result) {
    Matrices a(given, MATRICES), values(result, VECTORS);
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        ketla_scalar value{};
        ketla_status status = ketla_det(c, a.at(i), &value);
        return status != KETLA_OK ? status : ketla_fill(c, value, values.at(i));
    });
}

void slogdet(Context &context, nb::handle given, nb::handle signs_given, nb::handle logs_given) {
    Matrices a(given, MATRICES), signs(signs_given, VECTORS), logs(logs_given, VECTORS);
    context.for_each(a.count(), [&](ketla_context *c, int64_t i) {
        ketla_scalar sign{};
        double logarithm = 0;
        ketla_status status = ketla_slogdet(c, a.at(i), &sign, &logarithm);
        status = status != KETLA_OK ? status : ketla_fill(c, sign, signs.at(i));
        return status != KETLA_OK ? status : ketla_fill(c, ketla_real(logarithm), logs.at(i));
    });
}

void gemm(Context &context, nb::handle first, nb::handle second, nb::handle result) {
    Matrices a(first, MATRICES), b(second, MATRICES), c(result, MATRICES);
    context.call(ketla_gemm, ketla_real(1), a.at(), b.at(), ketla_real(0), c.at());
}

} // namespace

void bind_dense(nb::module_ &module) {
    define_kernel(module, "qr", factor_in_two<ketla_qr_options, ketla_qr>);
    define_kernel(module, "lq", factor_in_two<ketla_qr_options, ketla_lq>);
    define_kernel(module, "polar", factor_in_two<ketla_svd_options, ketla_polar>);
    define_kernel(module, "svd", svd);
    define_kernel(module, "svd_truncated", svd_truncated);
    define_kernel(module, "eigh", eigh);
    define_kernel(module, "eigh_truncated", eigh_truncated);
    define_kernel(module, "eig", eig);
    module.def("tridiagonal_eigh", tridiagonal_eigh);
    module.def("tridiagonal_count", tridiagonal_count);
    define_kernel(module, "cholesky", cholesky);
    define_kernel(module, "solve", solve);
    define_kernel(module, "solve_triangular", solve_triangular);
    define_kernel(module, "expm", expm);
    module.def("norm", norm);
    module.def("det", det);
    module.def("slogdet", slogdet);
    module.def("gemm", gemm);
}
