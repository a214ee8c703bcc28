#include "options.hpp"

#include <cstring>
#include <string>

#include "context.hpp"
#include "parts.hpp"

ketla_algorithm algorithm_named(const char *name) {
    std::string known;
    for (ketla_algorithm i = 0; std::strcmp(ketla_algorithm_name(i), "unknown") != 0; i++) {
        if (std::strcmp(ketla_algorithm_name(i), name) == 0) {
            return i;
        }
        known.append(i == 0 ? "" : ", ").append(ketla_algorithm_name(i));
    }
    throw Failure{KETLA_ERROR_ARGUMENT,
                  std::string("algorithm is '") + name + "', which is none of " + known};
}

void bind_options(nb::module_ &module) {
    module.def("algorithm_name", ketla_algorithm_name);

    nb::class_<ketla_truncation>(module, "Truncation")
        .def("__init__",
             [](ketla_truncation *self, int64_t max_rank, int64_t min_rank, double atol,
                double rtol, double discard, double degeneracy, ketla_renormalize renormalize,
                ketla_absorb absorb, ketla_truncate_by by) {
                 *self = {sizeof *self, max_rank,    min_rank, atol,    rtol, discard,
                          degeneracy,   renormalize, absorb,   nullptr, by,   0};
             })
        .def_ro("max_rank", &ketla_truncation::max_rank);

    nb::class_<ketla_report>(module, "Report")
        .def_prop_ro("algorithm",
                     [](const ketla_report &self) { return ketla_algorithm_name(self.algorithm); })
        .def_prop_ro("fell_back", [](const ketla_report &self) { return self.fell_back != 0; })
        .def_ro("rank", &ketla_report::rank)
        .def_ro("discarded_weight", &ketla_report::discarded_weight)
        .def_ro("kept_norm", &ketla_report::kept_norm)
        .def_ro("steps", &ketla_report::steps)
        .def_ro("converged", &ketla_report::converged)
        .def_ro("residual", &ketla_report::residual);
}
