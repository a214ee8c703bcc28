// The C++ header. Expected values come from loops over the entries, and from mathematics.
#include "ketla/ketla.hpp"

#include <cmath>
#include <functional>

extern "C" {
#define _Noreturn [[noreturn]]
#include "tests/bindings/leaks.h"
#include "tests/support/suite.h"
}

namespace {

using extents = std::vector<int64_t>;
using complex = std::complex<double>;

static_assert(std::is_convertible_v<ketla::view, ketla::const_view>);
static_assert(!std::is_constructible_v<ketla::view, ketla::const_view>);
static_assert(!std::is_constructible_v<ketla::view, const double *, extents, ketla::layout>);
static_assert(std::is_convertible_v<ketla::tensor &, ketla::view>);
static_assert(!std::is_convertible_v<const ketla::tensor &, ketla::view>);
static_assert(!std::is_copy_constructible_v<ketla::tensor>);
static_assert(std::is_nothrow_move_constructible_v<ketla::tensor>);
static_assert(std::is_nothrow_move_assignable_v<ketla::contract_plan>);
static_assert(std::is_nothrow_move_assignable_v<ketla::ragged_plan>);

// Nothing that a temporary gives points into it, and a.slice(...) = b cannot pass for a copy.
constexpr auto describe = [](auto &&a) -> decltype(std::forward<decltype(a)>(a).as_tensor()) {
    return a.as_tensor();
};
static_assert(std::is_invocable_v<decltype(describe), ketla::view &>);
static_assert(!std::is_invocable_v<decltype(describe), ketla::view>);
static_assert(std::is_same_v<decltype(std::declval<ketla::view>().shape()), extents>);
static_assert(std::is_same_v<decltype(std::declval<ketla::view>().strides()), extents>);
static_assert(std::is_same_v<decltype(std::declval<ketla::ragged_plan>().ranks()), extents>);
static_assert(std::is_assignable_v<ketla::view &, ketla::view>);
static_assert(!std::is_assignable_v<ketla::view, ketla::view>);

template <class T>
std::vector<T> sample(size_t count) {
    std::vector<T> entries(count);
    for (size_t i = 0; i < count; i++) {
        auto x = static_cast<double>(i * i + count);
        if constexpr (std::is_floating_point_v<T>) {
            entries[i] = static_cast<T>(std::sin(x));
        } else {
            entries[i] = static_cast<T>(complex(std::sin(x), std::cos(3 * x)));
        }
    }
    return entries;
}

template <class T>
bool are_close(const std::vector<T> &actual, const std::vector<T> &expected) {
    auto tolerance = 500 * std::numeric_limits<decltype(std::abs(T()))>::epsilon();
    return std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(),
                      [&](T x, T y) { return std::abs(x - y) <= tolerance * (1 + std::abs(y)); });
}

template <class T>
bool are_close(const ketla::context &on, const ketla::const_view &a, const ketla::const_view &b) {
    return a.shape() == b.shape() &&
           are_close(ketla::to_vector<T>(on, a), ketla::to_vector<T>(on, b));
}

template <class Body>
void for_each_type_and_layout(Body body) {
    for (ketla::layout order : {ketla::row_major, ketla::col_major}) {
        const ketla::context on(suite_backend(), order);
        body(on, float());
        body(on, double());
        body(on, std::complex<float>());
        body(on, complex());
    }
}

bool throws(ketla_status status, const char *text, const std::function<void()> &call) {
    try {
        call();
    } catch (const ketla::error &failure) {
        if (failure.status() == status &&
            std::string(failure.what()).find(text) != std::string::npos) {
            return true;
        }
        print_message("It threw: %s\n", failure.what());
    }
    return false;
}

#define CHECK_THROWS(status, text, ...)                                                            \
    assert_true(throws(status, text, [&] { (void)(__VA_ARGS__); }))
#define CHECK_REFUSED(text, ...) CHECK_THROWS(KETLA_ERROR_ARGUMENT, text, __VA_ARGS__)

TEST(views_and_tensors_keep_each_entry_in_its_place) {
    const std::vector<double> entries = {1, 2, 3, 4, 5, 6};
    const ketla::context by_rows(suite_backend());
    const ketla::context by_cols(suite_backend(), ketla::col_major);
    auto reads = [](const ketla::context &on, const ketla::const_view &a,
                    const std::vector<double> &as) {
        ketla::tensor held(on, a);
        return ketla::to_vector<double>(on, a) == as && ketla::to_vector<double>(on, held) == as;
    };
    ketla::const_view rows(entries.data(), {2, 3}, ketla::row_major);
    ketla::const_view cols(entries.data(), {2, 3}, ketla::col_major);
    assert_true(reads(by_rows, rows, entries) && reads(by_cols, cols, entries));
    assert_true(reads(by_rows, cols, {1, 3, 5, 2, 4, 6}) &&
                reads(by_cols, rows, {1, 4, 2, 5, 3, 6}));
    assert_true(reads(by_rows, rows.permute({1, 0}).slice(0, 1, 3), {2, 5, 3, 6}));
    assert_true(reads(by_rows, {&entries[5], {3}, {-2}}, {6, 4, 2}));
    assert_true(reads(by_rows, {&entries[1], {}, ketla::row_major}, {2}));
    assert_true(reads(by_rows, rows.slice(1, 3, 3), {}));
    assert_true(*rows.slice(1, 2, 3).data<double>() == 3);

    ketla::tensor held(by_cols, rows);
    assert_true(held.view().strides() == extents({1, 2}) && held.view().space() == suite_space());
    ketla::axpby(by_cols, 10, rows.slice(1, 0, 1), -1, held.view().slice(1, 2, 3));
    by_cols.wait(); // the other context has its own stream
    assert_true(reads(by_rows, held, {1, 2, 7, 4, 5, 34}));
    assert_true(std::abs(ketla::norm(by_cols, cols) - std::sqrt(91)) < 1e-14);
    assert_true(std::abs(ketla::norm(by_cols, held.view().slice(0, 0, 1)) - std::sqrt(54)) < 1e-14);
}

TEST(a_tensor_is_scaled_in_place_and_reshaped) {
    const std::vector<double> entries = {1, 2, 3, 4, 5, 6};
    const ketla::context on(suite_backend(), ketla::col_major);
    ketla::tensor held(on, {entries.data(), {2, 1, 3}, ketla::col_major});
    ketla::axpby(on, 2, held, 0, held);
    ketla::view row = held.view().slice(0, 1, 2);
    ketla::axpby(on, 2, row, 3, row);
    ketla::copy(on, row, row);
    ketla::view fused = held.view().reshape({3, 2}, ketla::col_major);
    assert_true(are_close(ketla::to_vector<double>(on, fused.slice(1, 1, 2)), {40, 10, 60}));
    CHECK_REFUSED("not row-major", held.view().reshape({6}, ketla::row_major));
    CHECK_REFUSED("without gaps", row.reshape({3}, ketla::col_major));
    CHECK_REFUSED("6 entries, not 5", held.view().reshape({5}, ketla::col_major));
}

TEST(a_factor_of_rank_zero_has_the_norm_zero) {
    for_each_type_and_layout([](const ketla::context &on, auto zero) {
        const auto entries = sample<decltype(zero)>(8);
        ketla::truncation all;
        all.atol = 100;
        all.min_rank = -1;
        auto none = ketla::svd(on, {entries.data(), {2, 2, 2}, ketla::row_major}, 2, all);
        assert_int_equal(none.report.rank, 0);
        assert_true(ketla::norm(on, none.u) == 0 && ketla::norm(on, none.vh) == 0);
    });
}

TEST(views_keep_the_entries_of_their_tensor_alive) {
    const ketla::context on(suite_backend());
    const std::vector<double> entries = {1, 2, 3, 4}, others = {5, 6, 7, 8};
    ketla::const_view a(entries.data(), {2, 2}, ketla::row_major);
    std::vector<ketla::const_view> views;
    views.push_back(ketla::tensor(on, a));
    views.push_back(ketla::tensor(on, a).view().permute({1, 0}).conjugate().permute({1, 0}));
    ketla::tensor replaced(on, a);
    views.push_back(replaced.view().slice(0, 0, 2));
    for (int i = 0; i < 3; i++) {
        replaced = ketla::tensor(on, {others.data(), {2, 2}, ketla::row_major});
    }
    for (const ketla::const_view &kept : views) {
        assert_true(ketla::to_vector<double>(on, kept) == entries);
    }
}

TEST(contractions_agree_with_loops) {
    for_each_type_and_layout([](const ketla::context &on, auto zero) {
        using T = decltype(zero);
        std::vector<T> x = sample<T>(24), y = sample<T>(20), z(30), twice(30);
        for (size_t n = 0; n < 120; n++) {
            size_t i = n % 2, j = n / 2 % 3, k = n / 6 % 4, l = n / 24;
            z[15 * i + 5 * j + l] += x[i + 2 * j + 6 * k] * y[5 * k + l];
        }
        ketla::const_view a(x.data(), {2, 3, 4}, ketla::col_major);
        ketla::const_view b(y.data(), {4, 5}, ketla::row_major);
        ketla::const_view c(z.data(), {2, 3, 5}, ketla::row_major);
        assert_true(are_close<T>(on, ketla::contract(on, a, "ijk", b, "kl", "ijl"), c));
        assert_true(are_close<T>(on, ketla::contract(on, a, {0, 1, -7}, b, {-7, 3}, {3, 0, 1}),
                                 c.permute({2, 0, 1})));
        assert_true(are_close<T>(on, ketla::einsum(on, "...k,kl->...l", {a, b}), c));

        ketla::view target(twice.data(), {2, 3, 5}, ketla::row_major);
        ketla::einsum(on, "ijk,kl", {a, b}, target);
        ketla::contract(on, 3, a, "ijk", b, "kl", -2, target, "ijl");
        assert_true(are_close(twice, z));

        ketla::contract_plan by_equation(on, "ijk,kl->ijl", {a, b}, {0});
        ketla::contract_plan by_labels(on, {a, b}, {"ijk", "kl"}, "ijl");
        assert_int_equal(by_labels.report().products, 120);
        by_labels.run(on, -1, {a, b}, 2, target);
        assert_true(are_close(twice, z));
        std::fill(x.begin(), x.end(), T());
        assert_true(are_close<T>(on, by_equation.run(on, {b}), c));
    });
}

TEST(a_conjugated_view_and_a_real_operand_mix) {
    const ketla::context on(suite_backend());
    const complex x[] = {{1, 2}, {3, -4}};
    const double y[] = {10, 100};
    ketla::const_view a(x, {2}, {1});
    ketla::tensor dot = ketla::einsum(on, "i,i", {a.conjugate(), {y, {2}, {1}}});
    assert_true(are_close(ketla::to_vector<complex>(on, dot), {{310, 380}}));
}

TEST(factors_rebuild_the_tensor) {
    for_each_type_and_layout([](const ketla::context &on, auto zero) {
        using T = decltype(zero);
        const std::vector<T> entries = sample<T>(24);
        auto a = ketla::const_view(entries.data(), {2, 4, 3}, ketla::row_major).permute({0, 2, 1});
        auto [u, s, vh, report] = ketla::svd(on, a, 2);
        assert_true(u.shape() == extents({2, 3, 4}) && report.rank == 4);
        assert_true(are_close<T>(on, ketla::einsum(on, "ijx,x,xk", {u, s, vh}), a));
        ketla::qr_result qr = ketla::qr(on, a, 1);
        assert_true(are_close<T>(on, ketla::einsum(on, "ix,xjk", {qr.q, qr.r}), a));
        assert_true(std::abs(ketla::norm(on, qr.q) - std::sqrt(2)) < 1e-5);
        ketla::lq_result lq = ketla::lq(on, a, 0);
        assert_true(are_close<T>(on, ketla::einsum(on, "x,xijk", {lq.l, lq.q}), a));
        assert_true(std::abs(ketla::norm(on, lq.q) - 1) < 1e-5);

        ketla::tensor rho = ketla::einsum(on, "ijx,klx", {a, a.conjugate()});
        ketla::truncation four;
        four.max_rank = 4;
        for (const auto &pairs : {ketla::eigh(on, rho), ketla::eigh_truncated(on, rho, four)}) {
            assert_true(are_close<T>(
                on, ketla::einsum(on, "ijx,x,klx", {pairs.v, pairs.w, pairs.v.view().conjugate()}),
                rho));
        }
    });
}

TEST(truncations_keep_the_largest_values) {
    const ketla::context on(suite_backend());
    const double first[] = {0, 5, 1, 0}, second[] = {4, 0, 0, 0, 3, 0};
    ketla::const_view a(first, {2, 2}, ketla::row_major), b(second, {2, 3}, ketla::row_major);
    ketla::truncation cut;
    cut.atol = 2;
    ketla::svd_result kept = ketla::svd(on, a, 1, cut);
    assert_true(are_close(ketla::to_vector<double>(on, kept.vh), {0, 1}));
    assert_true(std::abs(kept.report.discarded_weight - 1.0 / 26) < 1e-14);

    ketla::ragged_plan plan = ketla::ragged_plan::svd(on, {a, b}, cut);
    assert_true(plan.ranks() == extents({1, 2}) && plan.report().rank == 3);
    std::vector<double> s(3);
    ketla::tensor top(on, KETLA_F64, {1, 2}), bottom(on, KETLA_F64, {2, 3});
    plan.extract(on, {}, {{s.data(), {1}, {1}}, {&s[1], {2}, {1}}}, {top, bottom});
    assert_true(are_close(s, {5, 4, 3}));
    assert_true(are_close(ketla::to_vector<double>(on, bottom), {1, 0, 0, 0, 1, 0}));
    CHECK_REFUSED("2 blocks", plan.extract(on, {top}, {}));

    cut.atol = 1;
    plan = ketla::ragged_plan::eigh(on, {b.slice(1, 0, 2)}, cut);
    plan.extract(on, {}, {{s.data(), {2}, {1}}});
    assert_true(are_close(s, {4, 3, 3}));
    assert_true(ketla::ragged_plan::svd(on, {}).ranks().empty());
}

TEST(tensors_and_plans_keep_their_context_alive) {
    const double entries[] = {3, 4};
    ketla::const_view a(entries, {2}, {1});
    ketla::tensor held;
    std::optional<ketla::contract_plan> plan;
    {
        const ketla::context brief(suite_backend());
        held = ketla::tensor(brief, KETLA_C64, {7, 7});
        held = ketla::tensor(brief, a);
        plan.emplace(brief, "i,i", std::vector<ketla::const_view>{a, a}, std::vector<int32_t>{1});
        brief.wait();
    }
    const ketla::context on(suite_backend());
    ketla::tensor moved = std::move(held);
    assert_true(are_close(ketla::to_vector<double>(on, plan->run(on, {moved})), {25}));
    CHECK_REFUSED("holds nothing", ketla::norm(on, ketla::tensor()));

    ketla::tensor from_c = ketla::tensor::output(on, 1);
    CHECK_REFUSED("still new", from_c.view());
    on.check(ketla_tensor_permute(on.get(), ketla_real(2), moved.get(), nullptr, ketla_real(0),
                                  from_c.get()));
    assert_true(are_close(ketla::to_vector<double>(on, from_c), {6, 8}));
    on.trim();
    assert_int_equal(on.describe().scratch_bytes, 0);
}

TEST(failures_throw_the_status_and_the_message) {
    CHECK_THROWS(KETLA_ERROR_UNAVAILABLE, "nowhere", ketla::context("nowhere"));
    const ketla::context on(suite_backend());
    double entries[] = {1, 2, NAN, 4};
    ketla::view a(entries, {2, 2}, ketla::row_major);
    CHECK_THROWS(KETLA_ERROR_NONFINITE, "ketla_tensor_svd", ketla::svd(on, a, 1));
    CHECK_THROWS(KETLA_ERROR_OVERFLOW, "too large",
                 ketla::view(entries, {1LL << 40, 0, 1LL << 40}, ketla::col_major));
    CHECK_REFUSED("negative", ketla::view(entries, {-2}, {1}));
    CHECK_REFUSED("as many strides", ketla::view(entries, {2, 2}, {1}));
    CHECK_REFUSED("modes once", a.permute({0, 0}));
    CHECK_REFUSED("[1, 3) in mode 0", a.slice(0, 1, 3));
    CHECK_REFUSED("in mode -1", a.slice(-1, 0, 1));
    CHECK_REFUSED("read as f32", a.data<float>());
    CHECK_REFUSED("f32", ketla::to_vector<float>(on, a));
    CHECK_REFUSED("not a matrix", ketla::view(entries, {1, 1, 1}, ketla::row_major).as_matrix());
    CHECK_REFUSED("device", ketla::norm(on, a.on_device(1000)));
    CHECK_REFUSED("overlaps", ketla::copy(on, a.permute({1, 0}), a));
    CHECK_REFUSED("row_modes is 3", ketla::qr(on, a, 3));
    CHECK_REFUSED("2 modes, but 1 labels", ketla::contract(on, a, "i", a, "ij", "j"));
    CHECK_REFUSED("INT32_MIN", ketla::contract(on, a, {INT32_MIN, 1}, a, {1, 2}, {2}));
    CHECK_REFUSED("no operand 2", ketla::contract_plan(on, "ij,jk", {a, a}, {2}));
    CHECK_REFUSED("one list of labels", ketla::contract_plan(on, {a, a}, {"ij"}, "i"));
    CHECK_REFUSED("takes 1 unbound",
                  ketla::contract_plan(on, "ij,jk", {a, a}, {0}).run(on, {a, a}));
    entries[2] = 2;
    assert_true(std::abs(ketla::norm(on, a) - 5) < 1e-14);
}

} // namespace

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_and_tensors_keep_each_entry_in_its_place),
        cmocka_unit_test(a_tensor_is_scaled_in_place_and_reshaped),
        cmocka_unit_test(a_factor_of_rank_zero_has_the_norm_zero),
        cmocka_unit_test(views_keep_the_entries_of_their_tensor_alive),
        cmocka_unit_test(contractions_agree_with_loops),
        cmocka_unit_test(a_conjugated_view_and_a_real_operand_mix),
        cmocka_unit_test(factors_rebuild_the_tensor),
        cmocka_unit_test(truncations_keep_the_largest_values),
        cmocka_unit_test(tensors_and_plans_keep_their_context_alive),
        cmocka_unit_test(failures_throw_the_status_and_the_message),
        cmocka_unit_test(all_contexts_tensors_and_plans_were_freed),
    };
    return RUN_SUITE(argc, argv, tests);
}
