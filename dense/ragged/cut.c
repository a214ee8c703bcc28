/* A batch is cut like the one matrix that has its blocks on the diagonal, each as often as its
 * weight says:
 *
 *   order_entries  puts all values in one descending order
 *   count_leading  lets the single calls' rule take a leading part of that order
 *   settle_cut     gives a tie at the cut to the earlier blocks
 *   kt_cut_batch   adds what a block's minimum rank still lacks, and sums the weights */
#include "dense/ragged/cut.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/scaling.h"
#include "dense/common/truncation.h"

/* Two values tie if they agree within the bound on their error, tie_units sqrt(N) epsilon times the
 * largest value. That alone would make one tie of a whole tail, so they must also agree to the
 * share widest_tie of their size. */
static const double tie_units = 30;
static const double widest_tie = 1e-3;

typedef struct entry {
    double value;         /* or its modulus, for a cut by modulus */
    int64_t block, place; /* the place counts from the block's largest value */
} entry;

/* Real weights stay in the range of whole ones, so that their products with squares cannot
 * overflow. Their sum may pass a rank by a small share, which is the rounding of the weights. */
static const double largest_weight = 0x1p63;
static const double weight_rounding = 0x1p-40;

double kt_weight_of(const ketla_ragged_options *options, int64_t block) {
    if (options->real_weights != NULL) {
        return options->real_weights[block];
    }
    return options->weights != NULL ? (double)options->weights[block] : 1;
}

double kt_count_of(const ketla_ragged_options *options, int64_t block) {
    return options->count_multiplets != 0 ? 1 : kt_weight_of(options, block);
}

static bool is_above(const ketla_ragged_options *options, double x, double y) {
    bool rounded = options->real_weights != NULL && options->count_multiplets == 0;
    return x > y * (rounded ? 1 + weight_rounding : 1);
}

static int64_t minimum_of(const kt_batch *batch, const ketla_ragged_options *options,
                          int64_t block) {
    return options->min_ranks != NULL
               ? kt_min(options->min_ranks[block], kt_block_order(&batch->blocks[block]))
               : 0;
}

static double count_of_minima(const kt_batch *batch, const ketla_ragged_options *options) {
    double sum = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        sum += kt_count_of(options, i) * (double)minimum_of(batch, options, i);
    }
    return sum;
}

static void check_weight(kt_lane *lane, const ketla_ragged_options *options, int64_t block) {
    double weight = kt_weight_of(options, block);
    if (options->weights != NULL) {
        kt_check_range(lane, "its weight", options->weights[block], 1, INT64_MAX);
    } else if (!(weight >= 1 / largest_weight && weight <= largest_weight)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "its weight is %g, and must be from 2^-63 to 2^63",
                weight);
    }
}

bool kt_check_cut(kt_lane *lane, const kt_batch *batch, const ketla_truncation *rule,
                  const ketla_ragged_options *options) {
    if (options->weights != NULL && options->real_weights != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "options has both weights and real_weights");
    }
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        check_weight(lane, options, i);
        kt_check_range(lane, "its entry of min_ranks", minimum_of(batch, options, i), 0, INT64_MAX);
        kt_blame(lane, "block", i);
    }
    if (kt_ok(lane) && rule->max_rank > 0 &&
        is_above(options, count_of_minima(batch, options), (double)rule->max_rank)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "min_ranks add up to %.16g, above max_rank of %" PRId64,
                count_of_minima(batch, options), rule->max_rank);
    }
    ketla_dtype real = batch->count == 0 && rule->spectrum != NULL ? rule->spectrum->dtype
                                                                   : ketla_dtype_real(batch->dtype);
    return kt_check_range(lane, "absorb", rule->absorb, 0,
                          batch->kind == KT_BLOCK_SVD ? KETLA_ABSORB_BOTH : 0) &&
           kt_check_vector(lane, "spectrum", rule->spectrum, real, batch->value_count);
}

static int by_block(const void *x, const void *y) {
    const entry *left = x;
    const entry *right = y;
    int64_t difference =
        left->block != right->block ? left->block - right->block : left->place - right->place;
    return (difference > 0) - (difference < 0);
}

static int64_t end_of_run(const entry *entries, int64_t first, int64_t count) {
    int64_t end = kt_min(first + 1, count);
    while (end < count && entries[end].value <= entries[end - 1].value) {
        end++;
    }
    return end;
}

/* Merges the descending runs in pairs, and returns how many are left. Equal values keep their
 * order.
 */
static int64_t merge_runs(const entry *source, int64_t count, entry *target) {
    int64_t runs = 0;
    for (int64_t first = 0; first < count; runs++) {
        int64_t middle = end_of_run(source, first, count);
        int64_t end = end_of_run(source, middle, count);
        for (int64_t i = first, j = middle; first < end; first++) {
            bool takes_second = i == middle || (j < end && source[j].value > source[i].value);
            target[first] = source[takes_second ? j++ : i++];
        }
    }
    return runs;
}

static double value_at(const kt_batch *batch, int64_t i, int64_t place) {
    const kt_batch_block *block = &batch->blocks[i];
    bool ascends = batch->kind == KT_BLOCK_EIGH;
    return batch->values[block->values + (ascends ? kt_block_order(block) - 1 - place : place)];
}

/* Each block's values are in order already, so merging takes few passes. `entries` has room for all
 * values twice, and this returns the half that has the result. */
static entry *order_entries(const kt_batch *batch, entry *entries) {
    for (int64_t i = 0; i < batch->count; i++) {
        const kt_batch_block *block = &batch->blocks[i];
        for (int64_t j = 0; j < kt_block_order(block); j++) {
            double value = value_at(batch, i, j);
            entries[block->values + j] = (entry){batch->by_modulus ? fabs(value) : value, i, j};
        }
    }
    entry *other = entries + batch->value_count;
    for (int64_t runs = batch->value_count; runs > 1;) {
        runs = merge_runs(entries, batch->value_count, other);
        entry *merged = other;
        other = entries;
        entries = merged;
    }
    return entries;
}

/* The caller's max_rank and min_rank count weights, those of the blocks' minima included. This
 * returns the rule with both counted in entries. */
static ketla_truncation rule_for_entries(const kt_batch *batch, const entry *entries,
                                         ketla_truncation rule,
                                         const ketla_ragged_options *options) {
    /* The default asks for one value, however light it is. */
    double least = rule.min_rank == 0 ? 1 / largest_weight : (double)rule.min_rank;
    double sum = count_of_minima(batch, options);
    int64_t most = 0;
    int64_t fewest = 0;
    for (int64_t i = 0; i < batch->value_count; i++) {
        fewest += is_above(options, least, sum);
        bool counted = entries[i].place < minimum_of(batch, options, entries[i].block);
        sum += counted ? 0 : kt_count_of(options, entries[i].block);
        most += rule.max_rank == 0 || !is_above(options, sum, (double)rule.max_rank);
    }
    rule.min_rank = fewest > 0 ? fewest : -1;
    rule.max_rank = kt_max(most, fewest);
    return rule;
}

static double sigma_of(const kt_batch *batch, double value) {
    return kt_has_squares(batch) ? sqrt(fmax(value, 0)) : value;
}

static double weight_of_tails(const kt_batch *batch, const ketla_ragged_options *options,
                              double scale) {
    double sum = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        double sigma = scale * sigma_of(batch, batch->blocks[i].tail);
        sum += kt_weight_of(options, i) * sigma * sigma;
    }
    return sum;
}

typedef struct cut_job {
    const kt_batch *batch;
    const ketla_ragged_options *options;
    entry *entries;
    double *sigmas, *weights; /* for each entry; the sigmas are scaled */
    double scale;
} cut_job;

/* Returns how many entries the rule takes, in their present order. */
static int64_t count_leading(const cut_job *job, const ketla_truncation *rule) {
    int64_t count = job->batch->value_count;
    for (int64_t i = 0; i < count; i++) {
        job->sigmas[i] = job->scale * sigma_of(job->batch, job->entries[i].value);
        job->weights[i] = kt_weight_of(job->options, job->entries[i].block);
    }
    ketla_truncation counted = rule_for_entries(job->batch, job->entries, *rule, job->options);
    if (counted.max_rank == 0) {
        return 0;
    }
    double tail = weight_of_tails(job->batch, job->options, job->scale);
    kt_cut cut =
        kt_truncate(&counted, (kt_spectrum){job->sigmas, count, tail, job->scale, job->weights});
    /* Other blocks' minima are no reason for `degeneracy` to give up the largest values. */
    return cut.rank == 0 && rule->min_rank >= 0 ? cut.limit : cut.rank;
}

static double error_bound(const cut_job *job) {
    const kt_batch *batch = job->batch;
    int64_t longest = 1;
    for (int64_t i = 0; i < batch->count; i++) {
        const kt_batch_block *block = &batch->blocks[i];
        longest = kt_max(longest, kt_block_order(block) > 0 ? kt_max(block->rows, block->cols) : 0);
    }
    return tie_units * sqrt((double)longest) * kt_epsilon(batch->dtype) *
           fmax(job->entries[0].value, -job->entries[batch->value_count - 1].value);
}

/* Returns whether two entries tie, and no tolerance parts them. */
static bool tie(const cut_job *job, const ketla_truncation *rule, double bound, int64_t i,
                int64_t j) {
    double threshold = fmax(rule->atol * job->scale, rule->rtol * job->sigmas[0]);
    double value = job->entries[i].value;
    return fabs(value - job->entries[j].value) <= fmin(bound, widest_tie * fabs(value)) &&
           (job->sigmas[i] > threshold) == (job->sigmas[j] > threshold);
}

/* Where the cut falls in a tie, rounding must not decide: the earlier blocks go first. */
static int64_t settle_cut(const cut_job *job, ketla_truncation rule) {
    int64_t leading = count_leading(job, &rule);
    int64_t last = leading - 1;
    if (leading == 0 || leading == job->batch->value_count ||
        (rule.degeneracy > 0 &&
         job->sigmas[last] - job->sigmas[leading] > rule.degeneracy * job->sigmas[last])) {
        return leading;
    }
    double bound = error_bound(job);
    int64_t first = last;
    int64_t end = leading;
    while (first > 0 && tie(job, &rule, bound, last, first - 1)) {
        first--;
    }
    while (end < job->batch->value_count && tie(job, &rule, bound, last, end)) {
        end++;
    }
    if (end == leading) {
        return leading;
    }
    qsort(job->entries + first, (size_t)(end - first), sizeof *job->entries, by_block);
    rule.degeneracy = 0;
    return count_leading(job, &rule);
}

kt_rescaling kt_cut_batch(kt_lane *lane, const kt_batch *batch, const ketla_truncation *rule,
                          const ketla_ragged_options *options, double *spectrum,
                          ketla_report *report) {
    int64_t count = batch->value_count;
    entry *entries = kt_host_scratch(lane, 2 * count, sizeof *entries);
    double *values = kt_host_scratch(lane, 2 * count, sizeof *values);
    if (!kt_ok(lane)) {
        return (kt_rescaling){0};
    }
    entries = order_entries(batch, entries);
    if (count > 0 && kt_has_squares(batch)) {
        entry lowest = entries[count - 1];
        kt_check_density(lane, rule, batch->dtype, kt_block_order(&batch->blocks[lowest.block]),
                         lowest.value, entries[0].value);
        kt_blame_block(lane, batch, lowest.block);
    }
    for (int64_t i = 0; i < count; i++) {
        spectrum[i] = value_at(batch, entries[i].block, entries[i].place);
    }
    double scale = kt_safe_scale(KETLA_F64, count > 0 ? sigma_of(batch, entries[0].value) : 0);
    double *weights = values + count;
    int64_t leading =
        settle_cut(&(cut_job){batch, options, entries, values, weights, scale}, *rule);
    for (int64_t i = 0; i < batch->count; i++) {
        batch->blocks[i].rank = 0;
    }
    kt_cut cut = {.discarded = weight_of_tails(batch, options, scale)};
    for (int64_t i = count - 1; i >= 0; i--) {
        bool kept = i < leading || entries[i].place < minimum_of(batch, options, entries[i].block);
        *(kept ? &cut.kept : &cut.discarded) += weights[i] * values[i] * values[i];
        batch->blocks[entries[i].block].rank += kept;
        cut.rank += kept;
    }
    kt_report_cut(cut, scale, report);
    return (kt_rescaling){scale, kt_output_scale(rule, cut, scale)};
}
