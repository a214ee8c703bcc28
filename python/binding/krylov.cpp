/* The Krylov solvers, over a dense matrix, a sparse one, or a Python function. */
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <exception>

#include "context.hpp"
#include "operands.hpp"
#include "parts.hpp"

namespace {

/* tolerance, max_steps, basis, seed, trust_start and fixed_steps */
using Limits = std::tuple<double, int64_t, int64_t, uint64_t, bool, int64_t>;

/* With the message, if the solver ran out of steps. */
using Outcome = std::pair<ketla_report, std::optional<std::string>>;

/* The vectors of one application. Python copies from the first and to the second, since a function
 * may keep its argument, and host arrays serve a solver on a device. */
struct Step {
    const ketla_matrix *x, *y;
};

class Operator {
  public:
    /* A function is for vectors like the given one. */
    Operator(nb::handle given, const ketla_matrix *like) {
        if (nb::isinstance<nb::callable>(given)) {
            function = given;
            view = ketla_callback_operator(like->dtype, like->rows, apply, this);
        } else if (nb::hasattr(given, "format")) {
            view = ketla_sparse_operator(&sparse.emplace(given).view);
        } else {
            view = ketla_dense_operator(dense.emplace(given, MATRICES).at());
        }
    }

    /* solver(context, operator, options, report) */
    template <typename Solver>
    Outcome solve(Context &context, const Limits &limits, Solver solver) {
        ketla_krylov_options options = KETLA_KRYLOV_OPTIONS_INIT;
        std::tie(options.tolerance, options.max_steps, options.basis, options.seed,
                 options.trust_start, options.fixed_steps) = limits;
        ketla_report report = KETLA_REPORT_INIT;
        working.emplace();
        ketla_status status = solver(context.handle, &view, &options, &report);
        working.reset();
        if (raised) {
            std::rethrow_exception(raised);
        }
        if (status == KETLA_ERROR_NO_CONVERGENCE && report.rank > 0) {
            return {report, ketla_error_message(context.handle)};
        }
        context.check(status);
        return {report, std::nullopt};
    }

    ketla_operator view{};

  private:
    static ketla_status apply(void *user, ketla_context *, const ketla_matrix *x,
                              const ketla_matrix *y) {
        auto *self = static_cast<Operator *>(user);
        self->working->suspend();
        try {
            self->function(Step{x, y});
        } catch (const std::exception &) {
            self->raised = std::current_exception();
        } catch (...) {
            await_exit();
        }
        self->working->resume();
        return self->raised ? KETLA_ERROR_CANCELLED : KETLA_OK;
    }

    nb::handle function;
    std::optional<Matrices> dense;
    std::optional<Sparse> sparse;
    std::optional<Working> working;
    std::exception_ptr raised;
};

template <auto solver>
Outcome eigenpairs(Context &context, nb::handle given, Optional first, nb::handle values,
                   Optional vectors, const Limits &limits) {
    Matrices start(first, VECTORS), w(values, VECTORS), v(vectors, MATRICES);
    return Operator(given, start.at())
        .solve(context, limits,
               [&](ketla_context *c, const ketla_operator *a, ketla_krylov_options *options,
                   ketla_report *report) {
                   options->start = start.at();
                   return solver(c, a, w.at(), v.at(), options, report);
               });
}

Outcome expm_multiply(Context &context, nb::handle given, nb::handle first, nb::handle result,
                      std::complex<double> t, bool hermitian, const Limits &limits) {
    Matrices x(first, VECTORS), y(result, VECTORS);
    Operator a(given, x.at());
    a.view = hermitian ? ketla_hermitian_operator(a.view) : a.view;
    return a.solve(context, limits,
                   [&](ketla_context *c, const ketla_operator *view, ketla_krylov_options *options,
                       ketla_report *report) {
                       return ketla_expm_multiply(c, ketla_complex(t.real(), t.imag()), view,
                                                  x.at(), y.at(), options, report);
                   });
}

} // namespace

void bind_krylov(nb::module_ &module) {
    nb::class_<Step> step_type(module, "Step");
    module.def("read_argument", [](Context &context, const Step &step, nb::handle x) {
        context.call(ketla_copy, step.x, Matrices(x, VECTORS).at());
    });
    module.def("write_result", [](Context &context, const Step &step, nb::handle y) {
        context.call(ketla_copy, Matrices(y, VECTORS).at(), step.y);
    });
    module.def("lanczos", eigenpairs<ketla_lanczos>);
    module.def("arnoldi", eigenpairs<ketla_arnoldi>);
    module.def("expm_multiply", expm_multiply);
}
