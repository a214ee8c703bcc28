/* Each step of a recipe is one of three kinds:
 *
 *   two sparse terms    are multiplied here and now, on the host (sparse.c)
 *   one sparse term     gives scaled moves (sparse.c), which wait until the next step says where it
 *                       wants their result, so that they also do its packing
 *   two dense terms     are packed into one matrix a charge, and multiplied (matrices.c)
 *
 * So a two-site H theta has five stages: theta is packed, L multiplies it, W1 W2 moves the result
 * into the next matrices, R multiplies those, and the product is unpacked. A backend
 * may run the moves inside the products that follow, so their source can outlast their stage. */
#include "tensor/plan/compile.h"

#include <string.h>

#include "core/primitives.h"
#include "tensor/plan/arrangement.h"
#include "tensor/plan/matrices.h"
#include "tensor/plan/regions.h"
#include "tensor/plan/sparse.h"

/* A fed factor's sources stay until its products are done, beside results this much smaller. */
enum { FED_PER_RESULT = 4 };

/* A node is a leaf, or the result of a step. */
typedef struct node {
    kt_piece *piece;
    struct node *waiting[2]; /* the sparse and the dense term of moves that are not written yet */
    bool negative;           /* whether those moves have a sign as a whole */
    bool feeds_moves;        /* whether its own next step has a sparse term */
    kt_holding memory;
    struct node *first_odd, *next_odd; /* list its odd leaves, in the order of their legs */
} node;

typedef struct compiler {
    const kt_recipe *recipe;
    const kt_wire *wires;
    kt_builder *builder, *binding;
    int32_t update;
    node *nodes;
    kt_regions scratch;
    int64_t bulkiest_entries;
    kt_needs needs;
} compiler;

static int64_t take_scratch(kt_lane *lane, compiler *self, const void *owner, int64_t entries,
                            const kt_pattern *pattern) {
    if (entries > self->bulkiest_entries) {
        self->bulkiest_entries = entries;
        self->needs.bulkiest = *pattern;
    }
    return kt_take_region(lane, &self->scratch, owner, entries);
}

/* Frees the scratch of a node whose values have been read, and of the term that its moves read. */
static void vacate(compiler *self, const node *term) {
    kt_leave_regions(&self->scratch, term);
    if (term->waiting[1] != NULL) {
        kt_leave_regions(&self->scratch, term->waiting[1]);
    }
}

static void forget(node *term) {
    kt_free_holding(&term->memory);
    for (int k = 0; k < 2 && term->waiting[k] != NULL; k++) {
        kt_free_holding(&term->waiting[k]->memory);
    }
}

static void note_intermediate(compiler *self, const node *result, int64_t entries) {
    int32_t step = (int32_t)(result - self->nodes) - self->recipe->leaf_count;
    bool is_trace = step < self->recipe->leaf_count - self->recipe->operands;
    if (!is_trace && step < self->recipe->leaf_count - 2 && entries > self->needs.largest_entries) {
        self->needs.largest_entries = entries;
        self->needs.largest_step = step;
    }
}

/* A feed is a dense term that is about to be read. Its arrays may be in host scratch. */
typedef struct feed {
    node *term;
    const kt_pattern *pattern;
    kt_moves_step moves;
} feed;

static void open_feed(kt_lane *lane, compiler *self, node *term, feed *source) {
    source->term = term;
    source->pattern = &term->piece->pattern;
    if (term->waiting[0] != NULL) {
        kt_start_moves(lane, self->recipe, term->waiting[0]->piece, term->waiting[1]->piece,
                       term->negative, &source->moves);
        source->pattern = &source->moves.result;
        note_intermediate(self, term, kt_entries_in(self->wires, source->pattern));
    }
}

static void deliver(kt_lane *lane, compiler *self, const feed *source, const kt_target *target) {
    if (source->term->waiting[0] != NULL) {
        self->needs.multiplications += kt_write_moves(lane, self->wires, &source->moves, target);
    } else if (kt_ok(lane)) {
        kt_move_blocks(lane, self->wires, source->pattern, &source->term->piece->places, target);
    }
}

static int64_t take_bound(compiler *self, int64_t entries) {
    int64_t first = self->needs.bound;
    self->needs.bound += kt_padded_entries(entries);
    return first;
}

/* Records where a bound leaf has gone, so that slices can read it there. */
static void rebind(kt_piece *leaf, const kt_places *places) {
    size_t count = (size_t)leaf->pattern.count;
    memcpy(leaf->places.offsets, places->offsets, count * sizeof(int64_t));
    memcpy(leaf->places.strides, places->strides,
           count * (size_t)leaf->pattern.modes * sizeof(int64_t));
    memcpy(leaf->places.negated, places->negated, count * sizeof(bool));
    leaf->places.buffer = KT_BOUND_BUFFER;
    leaf->places.conjugated = leaf->to_bind = false;
}

/* Gives plain places to a term that scaled moves are to read: a bound leaf, or other moves. */
static void settle(kt_lane *lane, compiler *self, node *term) {
    feed source;
    open_feed(lane, self, term, &source);
    bool binds = term->piece->to_bind;
    kt_target target = {binds ? self->binding : self->builder,
                        kt_new_places(lane, binds ? NULL : &term->memory, source.pattern,
                                      binds ? KT_BOUND_BUFFER : KT_SCRATCH_BUFFER),
                        0};
    int64_t entries = kt_entries_in(self->wires, source.pattern);
    int64_t offset =
        binds ? take_bound(self, entries) : take_scratch(lane, self, term, entries, source.pattern);
    int64_t parts = binds ? 0 : source.pattern->count * source.pattern->width;
    int32_t *keys = kt_hold(lane, &term->memory, parts, sizeof *keys);
    if (!kt_ok(lane)) {
        return;
    }
    kt_place_in_turn(self->wires, source.pattern, offset, &target.places);
    deliver(lane, self, &source, &target);
    if (binds) {
        rebind(term->piece, &target.places);
        return;
    }
    kt_end_stage(lane, self->builder, false);
    *term->piece = (kt_piece){*source.pattern, .places = target.places};
    term->piece->pattern.keys = memcpy(keys, source.pattern->keys, (size_t)parts * sizeof *keys);
    vacate(self, term->waiting[1]);
    forget(term->waiting[0]);
    forget(term->waiting[1]);
    term->waiting[0] = term->waiting[1] = NULL;
}

/* Gives the result its two terms' odd leaves. Returns whether the terms, taken in this order, put
 * an odd number of pairs of those the wrong way round. */
static bool join_odd_leaves(const node *first, const node *second, node *result) {
    bool negative = false;
    node **end = &result->first_odd;
    for (*end = first->first_odd; *end != NULL; end = &(*end)->next_odd) {
        for (const node *later = second->first_odd; later != NULL; later = later->next_odd) {
            negative ^= later < *end;
        }
    }
    *end = second->first_odd;
    return negative;
}

/* Returns the target that the output gives to the last term's blocks. `rest` gets the blocks of the
 * output that this term lacks. */
static kt_target aim_at_output(kt_lane *lane, const compiler *self, const kt_pattern *last,
                               kt_target *rest) {
    const kt_piece *output = &self->recipe->output;
    int32_t modes = last->modes;
    kt_choice own = {.count = modes};
    kt_choice theirs = {.count = modes};
    for (int32_t i = 0; i < modes; i++) {
        own.of[i] = kt_mode_of(last, output->pattern.labels[i]);
        theirs.of[i] = i;
    }
    kt_tuples keys = kt_new_tuples(lane, modes, output->pattern.count);
    kt_number_keys(lane, &keys, &output->pattern, &theirs, NULL, true);
    const int32_t *numbers = kt_number_keys(lane, &keys, last, &own, NULL, false);
    kt_target target = {self->builder, kt_new_places(lane, NULL, last, KT_OUTPUT_BUFFER),
                        self->update};
    *rest = (kt_target){self->builder, output->places, self->update};
    rest->places.offsets = kt_host_scratch(lane, output->pattern.count, sizeof(int64_t));
    if (!kt_ok(lane)) {
        return target;
    }
    memcpy(rest->places.offsets, output->places.offsets,
           (size_t)output->pattern.count * sizeof(int64_t));
    for (int64_t block = 0; block < last->count; block++) {
        int64_t number = numbers[block];
        target.places.offsets[block] = output->places.offsets[number];
        rest->places.offsets[number] = -1;
        for (int32_t i = 0; i < modes; i++) {
            target.places.strides[block * modes + own.of[i]] =
                output->places.strides[number * modes + i];
        }
    }
    if (self->recipe->fermionic) {
        kt_signs signs = {{0}};
        kt_sign_permutation(&signs, modes, own.of);
        kt_apply_signs(self->wires, last, &signs, target.places.negated);
    }
    return target;
}

static void write_output(kt_lane *lane, compiler *self, const feed *source, const kt_target *target,
                         const kt_target *rest) {
    deliver(lane, self, source, target);
    kt_clear_blocks(lane, self->wires, &self->recipe->output.pattern, rest);
    kt_end_stage(lane, self->builder, false);
}

/* Returns whether the backend may gather matrices of so many entries while it multiplies them.
 * Complex products do twice the work for each byte, and so have less to gain. */
static bool offers_to_feed(kt_lane *lane, const compiler *self, const kt_product_step *step,
                           int64_t entries) {
    return !ketla_dtype_is_complex(self->recipe->dtype) &&
           kt_entries_of_results(step) <= entries / FED_PER_RESULT &&
           kt_bytes(self->recipe->dtype, entries, 1) > kt_tuning_of(lane)->fed_factors_min_bytes;
}

/* Brings a or b into its matrices. Returns whether the products may read where the term lies. */
static bool pack(kt_lane *lane, compiler *self, const kt_pair *pair, kt_product_step *step,
                 int side, const feed *source) {
    kt_piece *piece = source->term->piece;
    kt_target target = {piece->to_bind ? self->binding : self->builder,
                        kt_new_places(lane, NULL, source->pattern,
                                      piece->to_bind ? KT_BOUND_BUFFER : KT_SCRATCH_BUFFER),
                        0};
    if (!kt_ok(lane)) {
        return false;
    }
    if (self->recipe->fermionic) {
        kt_sign_term(self->wires, pair, side, target.places.negated);
    }
    bool in_place =
        !piece->to_bind && source->term->waiting[0] == NULL &&
        kt_use_in_place(self->wires, step, side, &piece->places, target.places.negated, 0);
    int64_t entries = kt_lay_out_matrices(step, side, self->recipe->dtype,
                                          kt_is_row_major(self->wires, pair, side));
    int64_t offset = piece->to_bind ? take_bound(self, entries)
                                    : take_scratch(lane, self, step, entries, source->pattern);
    kt_settle_matrices(lane, self->wires, step, side, offset, &target);
    deliver(lane, self, source, &target);
    bool is_fed = !piece->to_bind && kt_ok(lane) && offers_to_feed(lane, self, step, entries);
    self->builder->lists.spends_factors |= is_fed;
    if (piece->to_bind && kt_ok(lane)) {
        rebind(piece, &target.places);
    }
    return in_place || is_fed;
}

static void multiply(kt_lane *lane, compiler *self, node *first, node *second, node *result,
                     bool is_last) {
    feed feeds[2];
    open_feed(lane, self, first, &feeds[0]);
    open_feed(lane, self, second, &feeds[1]);
    kt_pair pair = kt_arrange_product(
        self->recipe, &(kt_product_facts){{feeds[0].pattern, feeds[1].pattern},
                                          {first->piece->to_bind, second->piece->to_bind},
                                          result->feeds_moves,
                                          is_last});
    bool swapped = pair.terms[0] != feeds[0].pattern;
    const feed *terms[] = {&feeds[swapped], &feeds[!swapped]};
    pair.negative = join_odd_leaves(terms[0]->term, terms[1]->term, result);
    kt_product_step step;
    kt_start_products(lane, self->wires, &pair, &result->memory, &step);
    const bool is_read[] = {pack(lane, self, &pair, &step, KT_A, terms[KT_A]),
                            pack(lane, self, &pair, &step, KT_B, terms[KT_B])};
    kt_end_stage(lane, self->builder, false);
    for (int side = KT_A; side <= KT_B; side++) {
        if (!is_read[side]) {
            vacate(self, terms[side]->term);
        }
    }

    kt_target rest = {0};
    kt_target output = is_last ? aim_at_output(lane, self, &step.result, &rest) : rest;
    *result->piece =
        (kt_piece){step.result,
                   .places = kt_new_places(lane, &result->memory, &step.result, KT_SCRATCH_BUFFER)};
    if (!kt_ok(lane)) {
        return;
    }
    if (is_last) {
        kt_use_in_place(self->wires, &step, KT_C, &output.places, NULL, self->update);
    }
    int64_t offset =
        take_scratch(lane, self, result,
                     kt_lay_out_matrices(&step, KT_C, self->recipe->dtype, true), &step.result);
    kt_settle_matrices(lane, self->wires, &step, KT_C, offset,
                       &(kt_target){.places = result->piece->places});
    self->needs.multiplications += kt_write_products(lane, &step, self->builder);
    note_intermediate(self, result, kt_entries_of_results(&step));
    kt_leave_regions(&self->scratch, &step);
    for (int side = KT_A; side <= KT_B; side++) {
        vacate(self, terms[side]->term);
        forget(terms[side]->term);
    }
    if (is_last) {
        write_output(lane, self, &(feed){result, .pattern = &step.result}, &output, &rest);
    }
}

static void take_step(kt_lane *lane, compiler *self, node *first, node *second, node *result,
                      bool is_last) {
    if (first->piece->sparse && second->piece->sparse) {
        *result->piece =
            kt_multiply_sparse(lane, self->recipe, first->piece, second->piece,
                               join_odd_leaves(first, second, result), &result->memory);
        note_intermediate(self, result, result->piece->pattern.count);
        forget(first);
        forget(second);
    } else if (first->piece->sparse || second->piece->sparse) {
        node *sparse = first->piece->sparse ? first : second;
        node *dense = first->piece->sparse ? second : first;
        if (dense->waiting[0] != NULL || dense->piece->to_bind) {
            settle(lane, self, dense);
        }
        result->waiting[0] = sparse;
        result->waiting[1] = dense;
        result->negative = join_odd_leaves(sparse, dense, result);
    } else {
        multiply(lane, self, first, second, result, is_last);
    }
}

static void make_nodes(kt_lane *lane, compiler *self) {
    const kt_recipe *recipe = self->recipe;
    int32_t leaves = recipe->leaf_count;
    kt_piece *results = kt_host_scratch(lane, leaves - 1, sizeof *results);
    self->scratch.list = kt_host_scratch(lane, leaves + 4, sizeof *self->scratch.list);
    self->nodes = kt_host_scratch(lane, 2 * (int64_t)leaves - 1, sizeof *self->nodes);
    for (int32_t t = 0; t < 2 * leaves - 1 && self->nodes != NULL; t++) {
        node *own = &self->nodes[t];
        *own = (node){.piece = t < leaves ? &recipe->leaves[t] : &results[t - leaves]};
        if (t < leaves) {
            own->first_odd = own->piece->odd ? own : NULL;
            continue;
        }
        node *first = &self->nodes[recipe->order[2 * (int64_t)(t - leaves)]];
        node *second = &self->nodes[recipe->order[2 * (int64_t)(t - leaves) + 1]];
        *own->piece = (kt_piece){.sparse = first->piece->sparse && second->piece->sparse};
        first->feeds_moves = second->piece->sparse;
        second->feeds_moves = first->piece->sparse;
    }
}

kt_needs kt_compile(kt_lane *lane, const kt_recipe *recipe, int32_t update, kt_builder *builder,
                    kt_builder *binding) {
    kt_mark start = kt_scratch_mark(lane);
    compiler self = {recipe, recipe->wires, builder, binding, .update = update};
    int32_t last = 2 * recipe->leaf_count - 2;
    make_nodes(lane, &self);
    for (int32_t t = recipe->leaf_count; t <= last && kt_ok(lane); t++) {
        const int32_t *pair = recipe->order + 2 * (int64_t)(t - recipe->leaf_count);
        kt_mark mark = kt_scratch_mark(lane);
        take_step(lane, &self, &self.nodes[pair[0]], &self.nodes[pair[1]], &self.nodes[t],
                  t == last);
        kt_scratch_release(lane, mark);
    }
    if (kt_ok(lane) && (last == 0 || self.nodes[last].waiting[0] != NULL)) {
        feed source;
        kt_target rest;
        open_feed(lane, &self, &self.nodes[last], &source);
        kt_target output = aim_at_output(lane, &self, source.pattern, &rest);
        write_output(lane, &self, &source, &output, &rest);
    }
    for (int32_t t = 0; t <= last && self.nodes != NULL; t++) {
        kt_free_holding(&self.nodes[t].memory);
    }
    kt_scratch_release(lane, start);
    self.needs.scratch = self.scratch.peak;
    return self.needs;
}
