/* The Krylov solvers on block tensors, over a plan or a Python function. */
#include "blocks.hpp"
#include "parts.hpp"
#include "solver.hpp"

namespace {

/* The vectors that a solver has made, and how it went. */
using Solved = std::pair<std::vector<Blocks>, Solver::Outcome>;

class BlockOperator {
  public:
    /* A function gets views of x and y, which it must not keep. */
    explicit BlockOperator(nb::handle given) : function(given) {
        nb::try_cast(given, plan);
        view = plan != nullptr ? ketla_block_operator_of_plan(*plan->handle)
                               : ketla_block_operator_of_callback(apply, this);
    }

    /* method(context, operator, vectors, options, report) allocates the vectors. */
    template <typename Method>
    Solved solve(Context &context, const Blocks &start, int64_t count, const Solver::Limits &limits,
                 Method method) {
        std::vector<ketla_block_tensor> made(count, ketla_block_tensor_new(start.view.modes));
        Solved solved;
        solved.second =
            solver.run(context, limits,
                       [&](ketla_context *c, ketla_krylov_options *options, ketla_report *report) {
                           auto guard = plan != nullptr ? std::unique_lock<std::mutex>(plan->lock)
                                                        : std::unique_lock<std::mutex>();
                           return method(c, &view, made.data(), options, report);
                       });
        for (const ketla_block_tensor &vector : made) {
            solved.first.push_back(adopt(context, vector));
        }
        return solved;
    }

    ketla_block_operator view{};

  private:
    static ketla_status apply(void *user, ketla_context *, const ketla_block_tensor *x,
                              ketla_block_tensor *y) {
        auto *self = static_cast<BlockOperator *>(user);
        return self->solver.call_back(
            [&] { self->function(Blocks(*x, nullptr), Blocks(*y, nullptr)); });
    }

    nb::handle function;
    BlockPlan *plan = nullptr;
    Solver solver;
};

template <auto method>
Solved block_eigenpairs(Context &context, nb::handle given, const Blocks &start, nb::handle values,
                        const Solver::Limits &limits) {
    Matrices w(values, VECTORS);
    return BlockOperator(given).solve(
        context, start, w.at()->rows, limits,
        [&](ketla_context *c, const ketla_block_operator *a, ketla_block_tensor *v,
            ketla_krylov_options *options, ketla_report *report) {
            return method(c, a, &start.view, w.at()->rows, w.at(), v, options, report);
        });
}

Solved block_expm_multiply(Context &context, nb::handle given, const Blocks &x,
                           std::complex<double> t, bool hermitian, const Solver::Limits &limits) {
    BlockOperator h(given);
    h.view = hermitian ? ketla_block_operator_hermitian(h.view) : h.view;
    return h.solve(context, x, 1, limits,
                   [&](ketla_context *c, const ketla_block_operator *a, ketla_block_tensor *y,
                       ketla_krylov_options *options, ketla_report *report) {
                       return ketla_block_tensor_expm_multiply(c, scalar_of(t), a, &x.view, y,
                                                               options, report);
                   });
}

} // namespace

void bind_block_krylov(nb::module_ &module) {
    module.def("block_lanczos", block_eigenpairs<ketla_block_tensor_lanczos>);
    module.def("block_arnoldi", block_eigenpairs<ketla_block_tensor_arnoldi>);
    module.def("block_expm_multiply", block_expm_multiply);
}
