/* The truncated SVD and eigh of a product of matrices, or of a Python function. */
#include "operands.hpp"
#include "parts.hpp"
#include "solver.hpp"

namespace {

/* The blocks of one application, which Python copies from and to. */
struct BlockStep {
    const ketla_matrix *x, *y;
};

/* tolerance, max_width, seed, start_side and estimate_weight */
using MapSettings = std::tuple<double, int64_t, uint64_t, ketla_start_side, bool>;

class LinearMap {
  public:
    /* A function has the type and extents that the outputs imply. */
    LinearMap(nb::handle given, ketla_dtype dtype, int64_t rows, int64_t cols) {
        if (nb::isinstance<nb::callable>(given)) {
            function = given;
            view = ketla_callback_map(dtype, rows, cols, apply, this);
        } else {
            factors.emplace(given, MATRICES);
            view = ketla_product_map(factors->count(), factors->at());
        }
    }

    /* method(context, map, options, report) */
    template <typename Function>
    ketla_report run(Context &context, Optional first, const MapSettings &settings,
                     Function method) {
        Matrices start(first, MATRICES);
        ketla_map_options options = KETLA_MAP_OPTIONS_INIT;
        std::tie(options.tolerance, options.max_width, options.seed, options.start_side,
                 options.estimate_weight) = settings;
        options.start = start.at();
        auto solve = [&](ketla_context *c, ketla_krylov_options *, ketla_report *report) {
            return method(c, &view, &options, report);
        };
        return solver.run(context, {}, solve).first;
    }

  private:
    static ketla_status apply(void *user, ketla_context *, int32_t adjoint, const ketla_matrix *x,
                              const ketla_matrix *y) {
        auto *self = static_cast<LinearMap *>(user);
        return self->solver.call_back([&] {
            self->function(BlockStep{x, y}, adjoint != 0, x->cols);
        });
    }

    Solver solver;
    ketla_linear_map view{};
    nb::handle function;
    std::optional<Matrices> factors;
};

ketla_report map_svd(Context &context, nb::handle given, Optional start, nb::handle left,
                     nb::handle values, nb::handle right, const ketla_truncation &truncation,
                     const MapSettings &settings) {
    Matrices u(left, MATRICES), s(values, VECTORS), vh(right, MATRICES);
    LinearMap a(given, u.at()->dtype, u.at()->rows, vh.at()->cols);
    return a.run(context, start, settings, [&](auto c, auto map, auto options, auto report) {
        return ketla_map_svd(c, map, &truncation, u.at(), s.at(), vh.at(), options, report);
    });
}

ketla_report map_eigh(Context &context, nb::handle given, Optional start, nb::handle values,
                      nb::handle vectors, const ketla_truncation &truncation,
                      const MapSettings &settings) {
    Matrices w(values, VECTORS), v(vectors, MATRICES);
    LinearMap a(given, v.at()->dtype, v.at()->rows, v.at()->rows);
    return a.run(context, start, settings, [&](auto c, auto map, auto options, auto report) {
        return ketla_map_eigh(c, map, &truncation, w.at(), v.at(), options, report);
    });
}

} // namespace

void bind_linear_maps(nb::module_ &module) {
    nb::class_<BlockStep> step_type(module, "BlockStep");
    module.def("read_block", [](Context &context, const BlockStep &step, nb::handle x) {
        context.call(ketla_copy, step.x, Matrices(x, MATRICES).at());
    });
    module.def("write_block", [](Context &context, const BlockStep &step, nb::handle y) {
        context.call(ketla_copy, Matrices(y, MATRICES).at(), step.y);
    });
    module.def("map_svd", map_svd);
    module.def("map_eigh", map_eigh);
}
