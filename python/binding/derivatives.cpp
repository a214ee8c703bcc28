/* Pullbacks and pushforwards, of one matrix, of each in a stack, or of a ragged batch. */
#include <ketla/derivatives.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>

#include <array>
#include <tuple>

#include "context.hpp"
#include "operands.hpp"
#include "options.hpp"
#include "parts.hpp"
#include "xla.hpp"

namespace {

using DerivativeOptions = ketla_derivative_options;

template <Modes>
using OperandOf = OptionalOperand;

/* The operands of one call. Those that are given have equally many matrices. */
template <Modes... modes>
class Stacks {
  public:
    explicit Stacks(OperandOf<modes>... given) : stacks{Matrices(given, modes)...} {
        const OptionalOperand all[] = {given...};
        for (size_t k = 0; k < stacks.size(); k++) {
            if (all[k] && stacks[k].count() != count()) {
                throw nb::value_error("the operands have different numbers of matrices");
            }
        }
    }

    int64_t count() const {
        return stacks[0].count();
    }

    /* function(the lists of so many descriptors from that index...) */
    template <typename Function>
    void call_at(int64_t index, int64_t length, Function function) const {
        std::apply([&](const auto &...each) { function(each.at(index, length)...); }, stacks);
    }

    /* function(context, descriptors...) for each index. */
    template <typename Function>
    void call_each(Context &context, Function function) const {
        context.for_each(count(), [&](ketla_context *c, int64_t i) {
            ketla_status status = KETLA_OK;
            call_at(i, 1, [&](auto... each) { status = function(c, each...); });
            return status;
        });
    }

  private:
    std::array<Matrices, sizeof...(modes)> stacks;
};

template <auto function, Modes... modes>
void of_spectrum(Context &context, Operand a, const std::optional<ketla_truncation> &rule,
                 OperandOf<modes>... given, const DerivativeOptions &options) {
    Stacks<MATRICES, modes...>(a, given...)
        .call_each(context, [&](ketla_context *c, auto first, auto... rest) {
            return function(c, first, rule ? &*rule : nullptr, rest..., &options, nullptr);
        });
}

template <auto function, Modes... modes>
void of_ragged_spectra(Context &context, Operand a, const std::optional<ketla_truncation> &rule,
                       OperandOf<modes>... given, const DerivativeOptions &options) {
    Stacks<MATRICES, modes...> stacks(a, given...);
    stacks.call_at(0, stacks.count(), [&](auto first, auto... rest) {
        context.call(function, stacks.count(), first, rule ? &*rule : nullptr, rest..., &options,
                     nullptr);
    });
}

template <auto single, auto ragged, Modes... modes>
void bind_spectral_rule(nb::module_ &module, const char *name, const char *ragged_name) {
    define_kernel(module, name, &of_spectrum<single, modes...>);
    define_kernel(module, ragged_name, &of_ragged_spectra<ragged, modes...>);
}

template <auto function, Modes... modes>
void with_options(Context &context, OperandOf<modes>... given, const DerivativeOptions &options) {
    Stacks<modes...>(given...).call_each(
        context, [&](ketla_context *c, auto... each) { return function(c, each..., &options); });
}

template <auto function, Modes... modes>
void of_ragged_factors(Context &context, OperandOf<modes>... given,
                       const DerivativeOptions &options) {
    Stacks<modes...> stacks(given...);
    stacks.call_at(0, stacks.count(), [&](auto... each) {
        context.call(function, stacks.count(), each..., &options);
    });
}

template <auto single, auto ragged>
void bind_qr_rule(nb::module_ &module, const char *name, const char *ragged_name) {
    constexpr Modes M = MATRICES;
    define_kernel(module, name, &with_options<single, M, M, M, M, M>);
    define_kernel(module, ragged_name, &of_ragged_factors<ragged, M, M, M, M, M>);
}

template <auto function, Modes... modes>
void of_solve(Context &context, OperandOf<modes>... given) {
    Stacks<modes...>(given...).call_each(context, function);
}

template <auto function>
void of_exponential(Context &context, std::complex<double> t, Operand a, OptionalOperand given,
                    OptionalOperand result) {
    Stacks<MATRICES, MATRICES, MATRICES>(a, given, result)
        .call_each(context, [&](ketla_context *c, auto... each) {
            return function(c, scalar_of(t), each...);
        });
}

} // namespace

void bind_derivatives(nb::module_ &module) {
    nb::class_<DerivativeOptions>(module, "DerivativeOptions")
        .def("__init__", [](DerivativeOptions *self) { *self = KETLA_DERIVATIVE_OPTIONS_INIT; })
        .def_prop_rw(
            "upper", [](const DerivativeOptions &self) { return self.triangle == KETLA_UPPER; },
            [](DerivativeOptions &self, bool upper) { self.triangle = triangle(upper); })
        .def_rw("broadening", &DerivativeOptions::broadening)
        .def_rw("degeneracy", &DerivativeOptions::degeneracy)
        .def_rw("gauge_tolerance", &DerivativeOptions::gauge_tolerance)
        .def_rw("padded", &DerivativeOptions::padded)
        .def_rw("assume_invariant", &DerivativeOptions::assume_invariant)
        .def_rw("constant_rank", &DerivativeOptions::constant_rank)
        .def_rw("unit_diagonal", &DerivativeOptions::unit_diagonal);

    constexpr Modes M = MATRICES, V = VECTORS;
    bind_spectral_rule<ketla_svd_pullback, ketla_ragged_svd_pullback, M, V, M, M, V, M, M>(
        module, "svd_pullback", "ragged_svd_pullback");
    bind_spectral_rule<ketla_svd_pushforward, ketla_ragged_svd_pushforward, M, V, M, M, M, V, M>(
        module, "svd_pushforward", "ragged_svd_pushforward");
    bind_spectral_rule<ketla_eigh_pullback, ketla_ragged_eigh_pullback, V, M, V, M, M>(
        module, "eigh_pullback", "ragged_eigh_pullback");
    bind_spectral_rule<ketla_eigh_pushforward, ketla_ragged_eigh_pushforward, V, M, M, V, M>(
        module, "eigh_pushforward", "ragged_eigh_pushforward");
    bind_qr_rule<ketla_qr_pullback, ketla_ragged_qr_pullback>(module, "qr_pullback",
                                                              "ragged_qr_pullback");
    bind_qr_rule<ketla_lq_pullback, ketla_ragged_lq_pullback>(module, "lq_pullback",
                                                              "ragged_lq_pullback");
    define_kernel(module, "polar_pullback", &with_options<ketla_polar_pullback, M, M, M, M>);
    define_kernel(module, "cholesky_pullback", &with_options<ketla_cholesky_pullback, M, M, M>);
    define_kernel(module, "solve_triangular_pullback",
                  &with_options<ketla_solve_triangular_pullback, M, M, M, M, M>);
    define_kernel(module, "solve_pullback", &of_solve<ketla_solve_pullback, M, M, M, M, M>);
    define_kernel(module, "expm_pullback", of_exponential<ketla_expm_pullback>);
    bind_qr_rule<ketla_qr_pushforward, ketla_ragged_qr_pushforward>(module, "qr_pushforward",
                                                                    "ragged_qr_pushforward");
    bind_qr_rule<ketla_lq_pushforward, ketla_ragged_lq_pushforward>(module, "lq_pushforward",
                                                                    "ragged_lq_pushforward");
    define_kernel(module, "polar_pushforward", &with_options<ketla_polar_pushforward, M, M, M, M>);
    define_kernel(module, "cholesky_pushforward",
                  &with_options<ketla_cholesky_pushforward, M, M, M>);
    define_kernel(module, "solve_triangular_pushforward",
                  &with_options<ketla_solve_triangular_pushforward, M, M, M, M, M>);
    define_kernel(module, "solve_pushforward", &of_solve<ketla_solve_pushforward, M, M, M, M, M>);
    define_kernel(module, "expm_pushforward", of_exponential<ketla_expm_pushforward>);
}
