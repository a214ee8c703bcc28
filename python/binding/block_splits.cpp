/* Factorisations and functions of a block tensor. */
#include <nanobind/stl/string.h>

#include <numeric>

#include "blocks.hpp"
#include "options.hpp"
#include "parts.hpp"

namespace {

/* A ketla._block_splits._Split: the row legs, the column legs, the algorithm, the bond's direction,
 * the left total, the least rank of a sector, the leg of least ranks, whether the values come
 * as a diagonal tensor, the warm start, its side, and the approximate steps. */
using SplitRequest =
    std::tuple<Labels, Labels, std::string, int32_t, Numbers, int64_t, std::optional<PackedLeg>,
               bool, const Blocks *, ketla_start_side, int32_t>;

/* The arguments and outputs of one split. The legs' numbers are their labels. */
struct Split {
    Split(const Blocks &a, const SplitRequest &request)
        : labels(a.view.modes), left_labels(std::get<0>(request)),
          right_labels(std::get<1>(request)) {
        const auto &[rows, columns, algorithm, direction, total, least, minima, as_tensor, start,
                     side, steps] = request;
        std::iota(labels.begin(), labels.end(), 0);
        left_labels.push_back(KETLA_MAX_MODES);
        right_labels.insert(right_labels.begin(), KETLA_MAX_MODES);
        left = ketla_block_tensor_new(count_of(left_labels));
        right = ketla_block_tensor_new(count_of(right_labels));
        min_ranks = minima ? leg_of(*minima) : ketla_leg{};
        bond.direction = direction;
        bond.left_total = total.empty() ? nullptr : total.data();
        bond.min_sector_rank = least;
        bond.min_ranks = minima ? &min_ranks : nullptr;
        bond.diagonal = as_tensor ? &diagonal : nullptr;
        options.algorithm = algorithm_named(algorithm.c_str());
        bond.start = start != nullptr ? &start->view : nullptr;
        bond.start_labels = (side == KETLA_START_LEFT ? left_labels : right_labels).data();
        options.approximate_steps = steps;
        options.bond = &bond;
    }

    ketla_tensor *vector_output() {
        return bond.diagonal != nullptr ? nullptr : &vector;
    }

    Blocks values(const Context &context) const {
        return bond.diagonal != nullptr
                   ? adopt(context, diagonal)
                   : Blocks(ketla_block_tensor_view(nullptr, ketla_tensor_values(vector)),
                            keep<ketla_tensor_free>(context, vector));
    }

    Labels labels, left_labels, right_labels;
    ketla_block_tensor left{}, right{}, diagonal = ketla_block_tensor_new(2);
    ketla_tensor vector = ketla_tensor_new(1);
    ketla_leg min_ranks{};
    ketla_bond_options bond = KETLA_BOND_OPTIONS_INIT;
    ketla_ragged_options options = KETLA_RAGGED_OPTIONS_INIT;
    ketla_report report = KETLA_REPORT_INIT;
};

using Rule = std::optional<ketla_truncation>;

template <auto function>
std::pair<Blocks, Blocks> split_in_two(Context &context, const Blocks &a,
                                       const SplitRequest &request) {
    Split job(a, request);
    context.call(function, &a.view, job.labels.data(), &job.left, job.left_labels.data(),
                 &job.right, job.right_labels.data(), &job.options, nullptr);
    return {adopt(context, job.left), adopt(context, job.right)};
}

std::tuple<Blocks, Blocks, Blocks, ketla_report>
block_svd(Context &context, const Blocks &a, const SplitRequest &request, const Rule &rule) {
    Split job(a, request);
    context.call(ketla_block_tensor_svd, &a.view, job.labels.data(), rule ? &*rule : nullptr,
                 &job.left, job.left_labels.data(), job.vector_output(), &job.right,
                 job.right_labels.data(), &job.options, &job.report);
    return {adopt(context, job.left), job.values(context), adopt(context, job.right), job.report};
}

std::tuple<Blocks, Blocks, ketla_report> block_eigh(Context &context, const Blocks &a,
                                                    const SplitRequest &request, const Rule &rule,
                                                    bool upper) {
    Split job(a, request);
    job.options.triangle = triangle(upper);
    context.call(ketla_block_tensor_eigh, &a.view, job.labels.data(), rule ? &*rule : nullptr,
                 job.vector_output(), &job.left, job.left_labels.data(), &job.options, &job.report);
    return {job.values(context), adopt(context, job.left), job.report};
}

Blocks block_null_space(Context &context, const Blocks &a, const SplitRequest &request,
                        double rtol) {
    Split job(a, request);
    context.call(ketla_block_tensor_null_space, &a.view, job.labels.data(), rtol, &job.left,
                 job.left_labels.data(), &job.options, nullptr);
    return adopt(context, job.left);
}

std::pair<Blocks, Blocks> block_polar(Context &context, const Blocks &a, const Labels &columns) {
    ketla_block_tensor u = ketla_block_tensor_new(a.view.modes);
    ketla_block_tensor p = ketla_block_tensor_new(2 * count_of(columns));
    context.call(ketla_block_tensor_polar, &a.view, count_of(columns), columns.data(), &u, &p,
                 nullptr, nullptr);
    return {adopt(context, u), adopt(context, p)};
}

Blocks block_expm(Context &context, const Blocks &a, std::complex<double> t, const Labels &order) {
    ketla_block_tensor b = ketla_block_tensor_new(a.view.modes);
    context.call(ketla_block_tensor_expm, scalar_of(t), &a.view, order.data(), &b, nullptr);
    return adopt(context, b);
}

} // namespace

void bind_block_splits(nb::module_ &module) {
    module.def("block_qr", split_in_two<ketla_block_tensor_qr>);
    module.def("block_lq", split_in_two<ketla_block_tensor_lq>);
    module.def("block_svd", block_svd);
    module.def("block_eigh", block_eigh);
    module.def("block_null_space", block_null_space);
    module.def("block_polar", block_polar);
    module.def("block_expm", block_expm);
}
