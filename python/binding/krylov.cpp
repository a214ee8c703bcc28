/* The Krylov solvers, over a dense matrix, a sparse one, or a Python function. */
#include <nanobind/stl/complex.h>

#include "operands.hpp"
#include "parts.hpp"
#include "solver.hpp"

namespace {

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

    Solver solver;
    ketla_operator view{};

  private:
    static ketla_status apply(void *user, ketla_context *, const ketla_matrix *x,
                              const ketla_matrix *y) {
        auto *self = static_cast<Operator *>(user);
        return self->solver.call_back([&] { self->function(Step{x, y}); });
    }

    nb::handle function;
    std::optional<Matrices> dense;
    std::optional<Sparse> sparse;
};

template <auto method>
Solver::Outcome eigenpairs(Context &context, nb::handle given, Optional first, nb::handle values,
                           Optional vectors, const Solver::Limits &limits) {
    Matrices start(first, VECTORS), w(values, VECTORS), v(vectors, MATRICES);
    Operator a(given, start.at());
    return a.solver.run(context, limits,
                        [&](ketla_context *c, ketla_krylov_options *options, ketla_report *report) {
                            options->start = start.at();
                            return method(c, &a.view, w.at(), v.at(), options, report);
                        });
}

Solver::Outcome expm_multiply(Context &context, nb::handle given, nb::handle first,
                              nb::handle result, std::complex<double> t, bool hermitian,
                              const Solver::Limits &limits) {
    Matrices x(first, VECTORS), y(result, VECTORS);
    Operator a(given, x.at());
    a.view = hermitian ? ketla_hermitian_operator(a.view) : a.view;
    return a.solver.run(context, limits,
                        [&](ketla_context *c, ketla_krylov_options *options, ketla_report *report) {
                            return ketla_expm_multiply(c, scalar_of(t), &a.view, x.at(), y.at(),
                                                       options, report);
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
