#include "tensor/plan/sparse.h"

#include <string.h>

enum { SPARSE, DENSE };

/* Each slab is listed while there are at most so many for each nonzero. */
enum { LISTED_SLABS_PER_NONZERO = 4 };

typedef struct kt_nonzero {
    ketla_scalar value;
    int32_t inner; /* the number of its sectors on the inner modes */
    const int32_t *indices;
} kt_nonzero;

/* Returns the columns of a sparse key that have the sectors of some modes, then their indices. */
static kt_choice with_indices(const kt_pattern *sparse, const kt_choice *modes) {
    kt_choice columns = {.count = 2 * modes->count};
    for (int32_t i = 0; i < modes->count; i++) {
        columns.of[i] = modes->of[i];
        columns.of[modes->count + i] = sparse->modes + modes->of[i];
    }
    return columns;
}

/* Returns, for each block or nonzero of one term, whether it enters the step negated. */
static bool *signs_of(kt_lane *lane, const kt_recipe *recipe, const kt_pair *pair, int side,
                      const bool *stored) {
    size_t count = (size_t)pair->terms[side]->count;
    bool *negated = kt_host_scratch(lane, (int64_t)count, sizeof *negated);
    if (negated != NULL) {
        (void)(stored != NULL ? memcpy(negated, stored, count) : memset(negated, 0, count));
        if (recipe->fermionic) {
            kt_sign_term(recipe->wires, pair, side, negated);
        }
    }
    return negated;
}

static void write_joint_key(const kt_pair *pair, const int64_t nonzeros[2], int32_t *key) {
    int32_t modes = pair->free[0].count + pair->free[1].count;
    for (int side = 0; side < 2; side++) {
        const int32_t *own = kt_key_of(pair->terms[side], nonzeros[side]);
        for (int32_t i = 0; i < pair->free[side].count; i++, key++) {
            key[0] = own[pair->free[side].of[i]];
            key[modes] = own[pair->terms[side]->modes + pair->free[side].of[i]];
        }
    }
}

kt_piece kt_multiply_sparse(kt_lane *lane, const kt_recipe *recipe, const kt_piece *first,
                            const kt_piece *second, bool negative, kt_holding *holding) {
    kt_pair pair = kt_pair_terms(&first->pattern, &second->pattern, 0);
    pair.negative = negative;
    kt_piece result = {kt_pattern_of_result(lane, &pair), .sparse = true};
    const kt_choice columns[] = {with_indices(&first->pattern, &pair.inner[0]),
                                 with_indices(&second->pattern, &pair.inner[1])};
    kt_tuples inner = kt_new_tuples(lane, columns[0].count, second->pattern.count);
    const int32_t *rows = kt_number_keys(lane, &inner, &second->pattern, &columns[1], NULL, true);
    const int32_t *cols = kt_number_keys(lane, &inner, &first->pattern, &columns[0], NULL, false);
    kt_groups by_row = kt_group_by(lane, rows, second->pattern.count, inner.count);
    const bool *negated[] = {signs_of(lane, recipe, &pair, 0, NULL),
                             signs_of(lane, recipe, &pair, 1, NULL)};
    int64_t terms = 0;
    for (int64_t i = 0; i < first->pattern.count && kt_ok(lane); i++) {
        terms += cols[i] >= 0 ? by_row.starts[cols[i] + 1] - by_row.starts[cols[i]] : 0;
    }
    result.pattern.width = 2 * result.pattern.modes;
    kt_tuples keys = kt_new_tuples(lane, result.pattern.width, terms);
    keys.parts = result.pattern.keys = kt_hold(lane, holding, terms * keys.width, sizeof(int32_t));
    result.values = kt_hold(lane, holding, terms, sizeof(ketla_scalar));
    if (!kt_ok(lane) || negated[0] == NULL || negated[1] == NULL) {
        return result;
    }
    for (int64_t i = 0; i < first->pattern.count; i++) {
        for (int32_t k = cols[i] >= 0 ? by_row.starts[cols[i]] : 0;
             cols[i] >= 0 && k < by_row.starts[cols[i] + 1]; k++) {
            int32_t j = by_row.members[k];
            int32_t key[2 * KETLA_MAX_MODES];
            write_joint_key(&pair, (const int64_t[]){i, j}, key);
            ketla_scalar *sum = &result.values[kt_number_tuple(&keys, key, true)];
            *sum = keys.count > result.pattern.count ? ketla_real(0) : *sum;
            result.pattern.count = keys.count;
            ketla_scalar x = first->values[i];
            ketla_scalar y = second->values[j];
            double sign = negated[0][i] != negated[1][j] ? -1 : 1;
            sum->re += sign * (x.re * y.re - x.im * y.im);
            sum->im +=
                ketla_dtype_is_complex(recipe->dtype) ? sign * (x.re * y.im + x.im * y.re) : 0;
        }
    }
    return result;
}

/* Returns the slabs of a block with these sectors on the outer modes. */
static int64_t slabs_of(const kt_wire *wires, const kt_moves_step *step, const int32_t *sectors) {
    int64_t slabs = 1;
    for (int32_t i = 0; i < step->pair.free[SPARSE].count; i++) {
        slabs = kt_size_product(slabs, kt_extent_of(wires, &step->result, sectors, i));
    }
    return slabs;
}

/* Numbers every slab of the outer tuples, unless they are too many, so that those without a nonzero
 * are cleared in the same stage as the others are written. */
static void list_slabs(kt_lane *lane, const kt_wire *wires, const kt_tuples *outer,
                       kt_moves_step *step) {
    int64_t nonzeros = step->pair.terms[SPARSE]->count;
    int64_t all = 0;
    for (int32_t o = 0; o < outer->count; o++) {
        all = kt_size_sum(all, slabs_of(wires, step, kt_tuple(outer, o)));
    }
    step->skips_slabs = all > LISTED_SLABS_PER_NONZERO * nonzeros;
    step->slabs = kt_new_tuples(lane, 2 * outer->width, step->skips_slabs ? nonzeros : all);
    for (int32_t o = 0; o < outer->count && !step->skips_slabs && kt_ok(lane); o++) {
        int32_t key[2 * KETLA_MAX_MODES];
        for (int64_t slab = slabs_of(wires, step, kt_tuple(outer, o)) - 1; slab >= 0; slab--) {
            for (int64_t i = outer->width - 1, rest = slab; i >= 0; i--) {
                int64_t extent = kt_extent_of(wires, &step->result, kt_tuple(outer, o), (int32_t)i);
                key[i] = kt_tuple(outer, o)[i];
                key[outer->width + i] = (int32_t)(extent - 1 - rest % extent);
                rest /= extent;
            }
            kt_number_tuple(&step->slabs, key, true);
        }
    }
}

/* Sorts the nonzeros by slab, and the slabs by their outer tuple. */
static void sort_nonzeros(kt_lane *lane, const kt_recipe *recipe, const kt_piece *sparse,
                          const int32_t *inner, kt_tuples *outer, kt_moves_step *step) {
    const kt_pattern *pattern = &sparse->pattern;
    const kt_choice columns = with_indices(pattern, &step->pair.free[SPARSE]);
    list_slabs(lane, recipe->wires, outer, step);
    const int32_t *slabs = kt_number_keys(lane, &step->slabs, pattern, &columns, NULL, true);
    kt_groups by_slab = kt_group_by(lane, slabs, pattern->count, step->slabs.count);
    const bool *negated = signs_of(lane, recipe, &step->pair, SPARSE, NULL);
    int32_t *outers = kt_host_scratch(lane, step->slabs.count, sizeof *outers);
    step->first_nonzeros = by_slab.starts;
    step->nonzeros = kt_host_scratch(lane, pattern->count, sizeof *step->nonzeros);
    for (int64_t k = 0; k < pattern->count && kt_ok(lane); k++) {
        int32_t i = by_slab.members[k];
        ketla_scalar value = sparse->values[i];
        step->nonzeros[k] = (kt_nonzero){negated[i] ? ketla_complex(-value.re, -value.im) : value,
                                         inner[i], kt_key_of(pattern, i) + pattern->modes};
    }
    for (int32_t slab = 0; slab < step->slabs.count && kt_ok(lane); slab++) {
        outers[slab] = kt_number_tuple(outer, kt_tuple(&step->slabs, slab), false);
    }
    step->slabs_by_outer = kt_group_by(lane, outers, step->slabs.count, outer->count);
}

/* Returns, by inner tuple, the outer tuples that a nonzero links it to. */
static kt_groups link_tuples(kt_lane *lane, const kt_moves_step *step, const int32_t *inner,
                             const int32_t *outer) {
    int64_t nonzeros = step->pair.terms[SPARSE]->count;
    kt_tuples links = kt_new_tuples(lane, 2, nonzeros);
    int32_t *starts = kt_host_scratch(lane, nonzeros, sizeof *starts);
    for (int64_t i = 0; i < nonzeros && kt_ok(lane); i++) {
        starts[kt_number_tuple(&links, (const int32_t[]){inner[i], outer[i]}, true)] = inner[i];
    }
    kt_groups groups = kt_group_by(lane, starts, links.count, step->inner_count);
    for (int32_t k = 0; k < links.count && kt_ok(lane); k++) {
        groups.members[k] = kt_tuple(&links, groups.members[k])[1];
    }
    return groups;
}

static void list_results(kt_lane *lane, const kt_tuples *outer, kt_groups links,
                         kt_moves_step *step) {
    int64_t most = 0;
    for (int64_t k = 0; kt_ok(lane) && k < step->sources.starts[step->spectators.count]; k++) {
        int32_t inner = step->inner_of_source[step->sources.members[k]];
        most += links.starts[inner + 1] - links.starts[inner];
    }
    most = kt_min(most, (int64_t)step->spectators.count * outer->count);
    if (most > INT32_MAX) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "a step would have more than 2^31 terms");
    }
    kt_pattern *result = &step->result;
    int32_t *key = result->keys = kt_host_scratch(lane, most * result->width, sizeof *key);
    int32_t *latest = kt_unnumbered(lane, outer->count); /* the spectator that last reached it */
    step->outer_of_result = kt_host_scratch(lane, most, sizeof(int32_t));
    step->first_results = kt_host_scratch(lane, step->spectators.count + 1, sizeof(int32_t));
    if (!kt_ok(lane)) {
        return;
    }
    step->first_results[0] = 0;
    for (int32_t s = 0; s < step->spectators.count; s++) {
        for (int32_t k = step->sources.starts[s]; k < step->sources.starts[s + 1]; k++) {
            int32_t inner = step->inner_of_source[step->sources.members[k]];
            for (int32_t link = links.starts[inner]; link < links.starts[inner + 1]; link++) {
                int32_t o = links.members[link];
                if (latest[o] == s) {
                    continue;
                }
                latest[o] = s;
                step->outer_of_result[result->count++] = o;
                for (int32_t i = 0; i < result->width; i++) {
                    *key++ = i < outer->width ? kt_tuple(outer, o)[i]
                                              : kt_tuple(&step->spectators, s)[i - outer->width];
                }
            }
        }
        step->first_results[s + 1] = (int32_t)result->count;
    }
}

void kt_start_moves(kt_lane *lane, const kt_recipe *recipe, const kt_piece *sparse,
                    const kt_piece *dense, bool negative, kt_moves_step *step) {
    const kt_pattern *w = &sparse->pattern;
    const kt_pattern *x = &dense->pattern;
    *step = (kt_moves_step){kt_pair_terms(w, x, SPARSE), .source = &dense->places};
    const kt_pair *pair = &step->pair;
    step->pair.negative = negative;
    step->result = kt_pattern_of_result(lane, pair);
    kt_tuples inner = kt_new_tuples(lane, pair->inner[SPARSE].count, w->count);
    kt_tuples outer = kt_new_tuples(lane, pair->free[SPARSE].count, w->count);
    const int32_t *inners = kt_number_keys(lane, &inner, w, &pair->inner[SPARSE], NULL, true);
    const int32_t *outers = kt_number_keys(lane, &outer, w, &pair->free[SPARSE], NULL, true);
    step->inner_count = inner.count;
    sort_nonzeros(lane, recipe, sparse, inners, &outer, step);

    step->inner_of_source = kt_number_keys(lane, &inner, x, &pair->inner[DENSE], NULL, false);
    step->spectators = kt_new_tuples(lane, pair->free[DENSE].count, x->count);
    const int32_t *spectators =
        kt_number_keys(lane, &step->spectators, x, &pair->free[DENSE], step->inner_of_source, true);
    step->sources = kt_group_by(lane, spectators, x->count, step->spectators.count);
    step->negated = signs_of(lane, recipe, pair, DENSE, dense->places.negated);
    list_results(lane, &outer, link_tuples(lane, step, inners, outers), step);
}

/* A block of x, as the gathers of its spectator read it. */
typedef struct reading {
    int32_t spectator; /* the latest that has a block with this inner tuple */
    int32_t block, strides;
} reading;

typedef struct writer {
    const kt_moves_step *step;
    const kt_target *target;
    reading *readings; /* by inner tuple */
    int32_t spectator;
    kt_outline outline;
} writer;

/* Finds the shape of a spectator's slabs. Returns their entries, or 0 if none of them is wanted. */
static int64_t outline_slabs(const kt_wire *wires, writer *self) {
    const kt_moves_step *step = self->step;
    const kt_choice *modes = &step->pair.free[DENSE];
    int32_t outer = step->pair.free[SPARSE].count;
    int64_t entries = 0;
    self->outline.count = 0;
    for (int64_t block = step->first_results[self->spectator];
         block < step->first_results[self->spectator + 1]; block++) {
        const int64_t *strides = self->target->places.strides + block * step->result.modes;
        if (self->target->places.offsets[block] < 0) {
            continue;
        }
        if (entries == 0) {
            entries = 1;
            for (int32_t i = modes->count - 1; i >= 0; i--) {
                int64_t extent =
                    kt_extent_of(wires, &step->result, kt_key_of(&step->result, block), outer + i);
                kt_outline_mode(&self->outline, extent, modes->of[i], outer + i, strides);
                entries *= extent;
            }
        }
        kt_outline_window(&self->outline, KT_TO, strides);
    }
    return entries;
}

static void read_sources(kt_lane *lane, writer *self) {
    const kt_moves_step *step = self->step;
    int64_t modes = step->pair.terms[DENSE]->modes;
    const int32_t *first = step->sources.members + step->sources.starts[self->spectator];
    const int32_t *end = step->sources.members + step->sources.starts[self->spectator + 1];
    for (const int32_t *block = first; block < end; block++) {
        kt_outline_window(&self->outline, KT_FROM, step->source->strides + *block * modes);
    }
    if (!kt_make_room(lane, self->target->builder, 0, 0, 0, (end - first) * (modes + 1))) {
        return;
    }
    for (const int32_t *block = first; block < end; block++) {
        self->readings[step->inner_of_source[*block]] =
            (reading){self->spectator, *block,
                      kt_write_strides(&self->target->builder->lists, &self->outline, KT_FROM,
                                       step->source->strides + *block * modes)};
    }
}

/* Writes the sources of one slab, and returns their count. */
static int32_t write_sources(const writer *self, int32_t slab, bool negated, kt_source *sources) {
    const kt_moves_step *step = self->step;
    const kt_choice *inner = step->pair.inner;
    int64_t modes = step->pair.terms[DENSE]->modes;
    int32_t count = 0;
    for (int32_t k = step->first_nonzeros[slab]; k < step->first_nonzeros[slab + 1]; k++) {
        const kt_nonzero *nonzero = &step->nonzeros[k];
        const reading *from = &self->readings[nonzero->inner];
        if (from->spectator != self->spectator) {
            continue;
        }
        const int64_t *strides = step->source->strides + from->block * modes;
        int64_t offset = step->source->offsets[from->block];
        for (int32_t i = 0; i < inner[DENSE].count; i++) {
            offset += nonzero->indices[inner[SPARSE].of[i]] * strides[inner[DENSE].of[i]];
        }
        double sign = step->negated[from->block] != negated ? -1 : 1;
        sources[count++] = (kt_source){offset,
                                       from->strides,
                                       (int16_t)step->source->buffer,
                                       step->source->conjugated,
                                       {sign * nonzero->value.re, sign * nonzero->value.im}};
    }
    return count;
}

static void write_block(kt_lane *lane, const writer *self, int64_t block) {
    const kt_moves_step *step = self->step;
    const kt_target *target = self->target;
    kt_lists *lists = &target->builder->lists;
    const int32_t *starts = step->slabs_by_outer.starts + step->outer_of_result[block];
    const int32_t *slabs = step->slabs_by_outer.members;
    int64_t nonzeros = 0;
    for (int32_t k = starts[0]; k < starts[1]; k++) {
        nonzeros += step->first_nonzeros[slabs[k] + 1] - step->first_nonzeros[slabs[k]];
    }
    if (!kt_make_room(lane, target->builder, starts[1] - starts[0], nonzeros, 0,
                      2 * (int64_t)self->outline.count + 2)) {
        return;
    }
    int32_t outer = step->pair.free[SPARSE].count;
    const int64_t *strides = target->places.strides + block * step->result.modes;
    kt_gather gather =
        kt_write_extents(lists, &self->outline, target->places.buffer, target->update);
    kt_write_strides(lists, &self->outline, KT_TO, strides);
    for (int32_t k = starts[0]; k < starts[1]; k++) {
        const int32_t *indices = kt_tuple(&step->slabs, slabs[k]) + outer;
        gather.offset = target->places.offsets[block];
        for (int32_t i = 0; i < outer; i++) {
            gather.offset += indices[i] * strides[i];
        }
        gather.first_source = (int32_t)lists->source_count;
        gather.sources = write_sources(self, slabs[k], target->places.negated[block],
                                       lists->sources + lists->source_count);
        lists->source_count += gather.sources;
        lists->gathers[lists->gather_count] = gather;
        lists->gather_count += gather.sources > 0 || (gather.update & KT_ACCUMULATES) == 0;
    }
}

double kt_write_moves(kt_lane *lane, const kt_wire *wires, const kt_moves_step *step,
                      const kt_target *target) {
    kt_target own = *target;
    if (step->skips_slabs) {
        kt_clear_blocks(lane, wires, &step->result, target);
        kt_end_stage(lane, target->builder, false);
        own.update |= KT_ACCUMULATES;
    }
    writer self = {step, &own, kt_host_scratch(lane, step->inner_count, sizeof(reading)),
                   .spectator = 0};
    for (int32_t inner = 0; inner < step->inner_count && kt_ok(lane); inner++) {
        self.readings[inner].spectator = -1;
    }
    double multiplications = 0;
    for (; self.spectator < step->spectators.count && kt_ok(lane); self.spectator++) {
        int64_t before = own.builder->lists.source_count;
        int64_t entries = outline_slabs(wires, &self);
        if (entries > 0) {
            read_sources(lane, &self);
        }
        for (int64_t block = step->first_results[self.spectator];
             block < step->first_results[self.spectator + 1]; block++) {
            if (own.places.offsets[block] >= 0) {
                write_block(lane, &self, block);
            }
        }
        multiplications += (double)entries * (double)(own.builder->lists.source_count - before);
    }
    return multiplications;
}
