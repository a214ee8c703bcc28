/* The derivatives of the SVD and eigh have these stages:
 *
 *   load_block               copies a, the factors and the values, and finds the rank
 *   find_units               finds the scales, and with them what renormalising has done
 *   split_block              scales all, and subtracts the kept part from a
 *   kt_pull_back_spectra     applies the rule (spectral_pullback.c)
 *   kt_push_forward_spectra  or its adjoint (spectral_pushforward.c)
 *
 * The rules divide by gaps (gaps.c), deal with the gauge (gauge.c), and solve a Sylvester equation
 * for the discarded part (discarded.c, sylvester.c). */
#include "derivatives/spectra.h"

#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"

/* The factors may miss a by so many times the width of a multiplet. */
enum { ALLOWED_RESIDUAL = 1000 };

bool kt_blame_block(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b) {
    if (p->job->is_batch) {
        kt_blame(lane, "block", b->index);
    }
    return kt_ok(lane);
}

static int64_t rank_without_padding(kt_lane *lane, const kt_spectra *p,
                                    const kt_spectral_block *b) {
    int64_t rank = 0;
    for (int k = 0; k < p->sides; k++) {
        const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, b->sides[k].factor);
        for (int64_t j = rank; j < b->rank && sizes != NULL; j++) {
            rank = sizes[j] > 0 ? j + 1 : rank;
        }
    }
    kt_check_range(lane, "the rank without padding", rank, 0, kt_min(b->rest.rows, b->rest.cols));
    return rank;
}

static double load_a(kt_lane *lane, const kt_spectra *p, kt_spectral_block *b) {
    ketla_matrix a = p->job->a[b->index];
    b->rest = kt_scratch(lane, p->dtype, kt_oriented(p, a).rows, kt_oriented(p, a).cols);
    if (p->sides == 2) {
        return kt_load_finite(lane, "a", &a, kt_oriented(p, b->rest));
    }
    kt_load_mirrored(lane, p->job->options.triangle, a, b->rest);
    double largest = kt_reduce(lane, KT_MAX_PART, 1.0, b->rest);
    if (!isfinite(largest)) {
        kt_load_hermitian(lane, "a", p->job->options.triangle, a, b->rest);
    }
    /* A subset of the values says nothing of the size of the others. */
    bool is_subset =
        p->job->rule.size == 0 && p->job->factors[KT_LEFT_FACTOR][b->index].cols < a.cols;
    double safe = kt_safe_scale(p->dtype, largest);
    return is_subset ? fmin(sqrt(kt_reduce(lane, KT_SUM_SQUARES, safe, b->rest)) / safe, DBL_MAX)
                     : largest;
}

/* Returns the largest part of a's entries, or for a subset of eigh its Frobenius norm. */
static double load_block(kt_lane *lane, const kt_spectra *p, kt_spectral_block *b) {
    const kt_derivative_job *job = p->job;
    double largest = load_a(lane, p, b);
    b->rank = job->factors[KT_LEFT_FACTOR][b->index].cols;
    for (int k = 0; k < p->sides; k++) {
        int which = kt_factor_of(p, k);
        ketla_matrix factor =
            kt_scratch(lane, p->dtype, k == KT_U ? b->rest.rows : b->rest.cols, b->rank);
        kt_load_finite(lane, kt_factor_name(job, which), &job->factors[which][b->index],
                       which == KT_RIGHT_FACTOR ? ketla_adjoint(factor) : factor);
        b->sides[k].factor = factor;
    }
    if (job->options.padded != 0) {
        b->rank = rank_without_padding(lane, p, b);
    }
    b->values = kt_load_values(lane, kt_factor_name(job, KT_VALUES),
                               job->factors[KT_VALUES][b->index], b->rank);
    for (int64_t j = 0; j < b->rank && p->sides == 2 && kt_ok(lane); j++) {
        if (b->values[j] < 0) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "s has a negative entry at %" PRId64 " (from 0)",
                    j);
        }
    }
    return largest;
}

/* Returns the modulus that a renormalised value had at first, which is |a v| / |v|. */
static double original_value(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                             int64_t j, double largest_entry) {
    ketla_matrix v = kt_new_copy(lane, kt_columns(b->sides[p->sides - 1].factor, j, 1));
    double size = kt_reduce(lane, KT_MAX_PART, 1.0, v);
    if (size == 0 || largest_entry == 0) {
        return 0;
    }
    /* With this length, v keeps the product in range. */
    kt_apply_scale(lane, 1 / size / sqrt(largest_entry), v);
    ketla_matrix image = kt_new_product(lane, b->rest, v);
    return largest_entry * sqrt(kt_reduce(lane, KT_SUM_SQUARES, 1 / sqrt(largest_entry), image) /
                                kt_reduce(lane, KT_SUM_SQUARES, sqrt(largest_entry), v));
}

static void find_units(kt_lane *lane, kt_spectra *p, double largest_entry) {
    const kt_spectral_block *holder = NULL;
    int64_t place = 0;
    double largest = 0;
    for (const kt_spectral_block *b = p->blocks; b < p->blocks + p->count; b++) {
        for (int64_t j = 0; j < b->rank; j++) {
            if (fabs(b->values[j]) > largest) {
                largest = fabs(b->values[j]);
                holder = b;
                place = j;
            }
        }
    }
    double original = largest;
    if (p->job->rule.renormalize != KETLA_RENORMALIZE_NONE) {
        original = holder != NULL ? original_value(lane, p, holder, place, largest_entry) : 0;
        if (original == 0) {
            kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
                    "renormalising has no derivative where all kept values are zero");
        }
    }
    p->unit = fmax(original, largest_entry);
    p->unit = p->unit > 0 ? fmax(p->unit, DBL_MIN) : 1;
    p->output_unit = original > 0 ? p->unit / original * largest : p->unit;
}

static void scale_side(kt_lane *lane, const kt_spectra *p, kt_spectral_block *b, int k) {
    kt_spectral_side *side = &b->sides[k];
    double power = kt_absorbed_power(p, k);
    side->factor = side->vectors = kt_columns(side->factor, 0, b->rank);
    side->absorbed = kt_host_scratch(lane, b->rank, sizeof *side->absorbed);
    double *inverses = kt_host_scratch(lane, b->rank, sizeof *inverses);
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        side->absorbed[j] = pow(b->values[j], power);
        inverses[j] = kt_is_wiped_out(p, b->values[j]) ? 0 : 1 / side->absorbed[j];
    }
    if (power > 0) {
        kt_apply_scale(lane, pow(p->output_unit, -power), side->factor);
        side->vectors = kt_new_copy(lane, side->factor);
        kt_scale_by(lane, inverses, side->vectors);
    }
}

/* D V and D^H U vanish if the factors are a's. */
static void check_factors(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b) {
    double residual = kt_keeps_all(b) ? kt_reduce(lane, KT_MAX_PART, 1.0, b->rest) : 0;
    for (int k = 0; k < p->sides && !kt_keeps_all(b); k++) {
        ketla_matrix rest = k == KT_U ? ketla_adjoint(b->rest) : b->rest;
        double own =
            kt_reduce(lane, KT_MAX_PART, 1.0, kt_new_product(lane, rest, b->sides[k].vectors));
        residual = own <= residual ? residual : own;
    }
    if (!(residual <=
          fmin(ALLOWED_RESIDUAL * p->tie, fmax(p->tie, 8 * sqrt(kt_epsilon(p->dtype)))))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the factors miss a by %.3g of its size: they must be exact, and come with the "
                "truncation that made them",
                residual);
    }
}

static void split_block(kt_lane *lane, kt_spectra *p, kt_spectral_block *b) {
    kt_apply_scale(lane, 1 / p->unit, b->rest);
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        b->values[j] /= p->output_unit;
        p->least = fmin(p->least, fabs(b->values[j]));
        p->kept_sum += pow(b->values[j], p->power);
    }
    if (p->job->rule.renormalize == KETLA_RENORMALIZE_PRESERVE) {
        p->whole_sum += p->power == 2 ? kt_reduce(lane, KT_SUM_SQUARES, 1.0, b->rest)
                                      : kt_trace_of(lane, b->rest);
    }
    for (int k = 0; k < p->sides; k++) {
        scale_side(lane, p, b, k);
    }
    if (p->sides == 1) {
        b->sides[KT_V] = b->sides[KT_U];
    }
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix weighted = kt_new_copy(lane, b->sides[KT_U].vectors);
    kt_scale_by(lane, b->values, weighted);
    kt_subtract_product(lane, weighted, ketla_adjoint(b->sides[KT_V].vectors), b->rest);
    check_factors(lane, p, b);
    kt_scratch_release(lane, mark);
    b->value_changes = kt_host_scratch(lane, b->rank, sizeof *b->value_changes);
    b->ignored = kt_host_scratch(lane, b->rank, sizeof *b->ignored);
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        b->value_changes[j] = 0;
        b->ignored[j] = false;
    }
}

static void check_renormalization(kt_lane *lane, const kt_spectra *p) {
    ketla_renormalize how = p->job->rule.renormalize;
    double found = how == KETLA_RENORMALIZE_UNIT
                       ? p->kept_sum * pow(p->output_unit, p->power)
                       : p->kept_sum / p->whole_sum * pow(p->output_unit / p->unit, p->power);
    if (how != KETLA_RENORMALIZE_NONE && !(fabs(found - 1) <= 8 * sqrt(kt_epsilon(p->dtype)))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the values are not renormalised as the truncation says, or it had weights");
    }
}

/* Returns a rank that the truncation reaches even if it has to keep zeros. */
static int64_t least_rank(const kt_spectra *p) {
    const ketla_truncation *rule = &p->job->rule;
    int64_t all = 0;
    for (const kt_spectral_block *b = p->blocks; b < p->blocks + p->count; b++) {
        all += kt_min(b->rest.rows, b->rest.cols);
    }
    int64_t most = rule->max_rank > 0 ? kt_min(rule->max_rank, all) : all;
    bool drops_zeros = rule->atol > 0 || rule->rtol > 0 || rule->discard > 0 ||
                       (rule->degeneracy > 0 && most < all);
    return drops_zeros ? kt_min(most, rule->min_rank != 0 ? rule->min_rank : 1) : most;
}

/* With the roots absorbed, a kept value of zero leaves both factors looking like padding. */
static void check_padding(kt_lane *lane, const kt_spectra *p, int64_t rank) {
    if (p->job->options.padded != 0 && p->absorb == KETLA_ABSORB_BOTH && p->width == 0 &&
        rank < least_rank(p)) {
        kt_fail(
            lane, KETLA_ERROR_NO_DERIVATIVE,
            "a kept singular value is zero, where its root has no derivative: cut it off with a "
            "tolerance, or ask for broadening");
    }
}

static kt_spectra describe(const kt_derivative_job *job, int64_t first, int64_t count) {
    ketla_dtype dtype = job->a->dtype;
    int64_t extent = 0;
    for (int64_t i = first; i < first + count; i++) {
        extent = kt_max(extent, kt_max(job->a[i].rows, job->a[i].cols));
    }
    bool adjoint = job->rule.absorb == KETLA_ABSORB_RIGHT;
    bool is_density = job->kind == KT_OF_EIGH && job->rule.by == KETLA_TRUNCATE_BY_VALUE;
    return (kt_spectra){job,
                        dtype,
                        .sides = job->kind == KT_OF_SVD ? 2 : 1,
                        .absorb = adjoint ? KETLA_ABSORB_LEFT : job->rule.absorb,
                        .adjoint = adjoint,
                        .count = count,
                        .tie = kt_degeneracy_of(&job->options, dtype, extent),
                        .width = job->options.broadening,
                        .tolerance = kt_gauge_tolerance_of(&job->options, dtype),
                        .least = INFINITY,
                        .power = is_density ? 1 : 2};
}

void kt_differentiate_spectra(kt_lane *lane, const kt_derivative_job *job, int64_t first,
                              int64_t count, ketla_report *report) {
    kt_spectra p = describe(job, first, count);
    p.blocks = kt_host_scratch(lane, count, sizeof *p.blocks);
    double largest_entry = 0;
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        p.blocks[i] = (kt_spectral_block){.index = first + i};
        largest_entry = fmax(largest_entry, load_block(lane, &p, &p.blocks[i]));
        report->rank += p.blocks[i].rank;
        kt_blame_block(lane, &p, &p.blocks[i]);
    }
    if (kt_ok(lane)) {
        check_padding(lane, &p, report->rank);
        find_units(lane, &p, largest_entry);
    }
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        split_block(lane, &p, &p.blocks[i]);
        kt_blame_block(lane, &p, &p.blocks[i]);
    }
    check_renormalization(lane, &p);
    if (kt_ok(lane) && job->forward) {
        kt_push_forward_spectra(lane, &p, report);
    } else if (kt_ok(lane) && job->a_change != NULL) {
        kt_pull_back_spectra(lane, &p, report);
    }
}
