/* Each operand becomes a leaf. A bound one loses its blocks of zeros, or becomes a list of nonzeros
 * if it has few. A trace becomes a step with an identity, which is a sparse leaf of its own. */
#include "tensor/plan/leaves.h"

#include <math.h>
#include <string.h>

#include "core/defaults/defaults.h"
#include "core/primitives.h"
#include "core/staging.h"
#include "tensor/network/cost.h"
#include "tensor/plan/order.h"
#include "tensor/plan/pairing.h"

/* An operand is sparse if, seen as a square matrix, it has so many nonzeros in a row at most.
 * Past that, the passes of its scaled moves cost more than packing and one GEMM. */
enum { MOST_NONZEROS_IN_A_ROW = 8 };

/* A device operand of up to so many entries is fetched at once, which spares it a second wait. One
 * of more than the second number is never sparse. */
enum { FETCHED_ENTRIES = 1 << 14, MOST_SPARSE_ENTRIES = 1 << 24 };

/* The lists of scaled moves are no burden with up to so many sources in all, or with up to so many
 * nonzeros in a block, since a product would have to list each block too. */
enum { FEW_SOURCES = 1 << 20, FEW_NONZEROS_IN_A_BLOCK = 32 };

static void make_wire(kt_lane *lane, kt_recipe *recipe, const ketla_symmetry *symmetry,
                      const ketla_leg *leg, kt_wire *wire) {
    int64_t *extents = kt_hold(lane, &recipe->memory, leg->sectors, sizeof *extents);
    bool *odd =
        recipe->fermionic ? kt_hold(lane, &recipe->memory, leg->sectors, sizeof *odd) : NULL;
    *wire = (kt_wire){leg->sectors, extents, odd, 0};
    for (int64_t sector = 0; sector < leg->sectors && kt_ok(lane); sector++) {
        extents[sector] = leg->extents[sector];
        wire->length = kt_size_sum(wire->length, extents[sector]);
        if (odd != NULL) {
            odd[sector] = kt_is_odd_sector(symmetry, leg, sector);
        }
    }
}

/* Returns a piece with a tensor's modes and no blocks. The second leg of a trace gets a new label.
 */
static kt_piece outline_piece(kt_lane *lane, kt_recipe *recipe, const kt_structure *structure,
                              kt_term term) {
    kt_piece piece = {.odd = kt_is_odd(structure->symmetry, structure->total.parts)};
    kt_pattern *pattern = &piece.pattern;
    for (int32_t i = 0; i < term.count; i++) {
        int32_t label = term.labels[i];
        if (recipe->wires[label].sectors < 0) {
            make_wire(lane, recipe, structure->symmetry, &structure->legs[i],
                      &recipe->wires[label]);
        } else if (kt_mode_of(pattern, label) >= 0) {
            recipe->wires[recipe->label_count] = recipe->wires[label];
            label = recipe->label_count++;
        }
        pattern->outgoing |= (uint64_t)(structure->legs[i].direction == KETLA_LEG_OUT) << i;
        pattern->labels[pattern->modes++] = label;
    }
    pattern->width = pattern->modes;
    return piece;
}

/* Lists the blocks that have nonzeros, or all of them if `nonzeros` is null. */
static void list_blocks(kt_lane *lane, kt_recipe *recipe, const kt_planned_tensor *tensor,
                        const int64_t *nonzeros, int32_t buffer, kt_piece *piece) {
    const ketla_block_tensor_layout *layout = tensor->layout;
    kt_pattern *pattern = &piece->pattern;
    int32_t modes = pattern->modes;
    pattern->count = layout->count;
    pattern->keys = kt_hold(lane, &recipe->memory, layout->count * modes, sizeof(int32_t));
    piece->places = kt_new_places(lane, &recipe->memory, pattern, buffer);
    piece->places.conjugated = kt_is_conjugated(tensor->values);
    pattern->count = 0;
    for (int64_t block = 0; block < layout->count && kt_ok(lane); block++) {
        if (nonzeros != NULL && nonzeros[block] == 0) {
            continue;
        }
        int64_t kept = pattern->count++;
        for (int64_t i = modes - 1, stride = 1; i >= 0; i--) {
            int64_t sector = layout->sectors[block * modes + i];
            pattern->keys[kept * modes + i] = (int32_t)sector;
            piece->places.strides[kept * modes + i] = stride;
            stride *= tensor->structure->legs[i].extents[sector];
        }
        piece->places.offsets[kept] = layout->offsets[block];
    }
    if (recipe->fermionic && tensor->structure != layout->forms && kt_ok(lane)) {
        kt_signs signs = {{0}};
        kt_sign_reversal(&signs, modes);
        kt_apply_signs(recipe->wires, pattern, &signs, piece->places.negated);
    }
}

/* Returns a column's stored entries in host memory. */
static ketla_matrix on_host(kt_lane *lane, ketla_matrix values) {
    if (values.space == KETLA_HOST) {
        return values;
    }
    ketla_matrix copy = ketla_vector(
        values.dtype, kt_host_scratch(lane, values.rows, ketla_dtype_size(values.dtype)),
        values.rows);
    kt_store(lane, values, copy);
    return copy;
}

static ketla_scalar entry_of(ketla_matrix values, int64_t i) {
    const float *singles = values.data;
    const double *doubles = values.data;
    if (!ketla_dtype_is_complex(values.dtype)) {
        return ketla_real(values.dtype == KETLA_F32 ? (double)singles[i] : doubles[i]);
    }
    return values.dtype == KETLA_C64
               ? ketla_complex((double)singles[2 * i], (double)singles[2 * i + 1])
               : ketla_complex(doubles[2 * i], doubles[2 * i + 1]);
}

/* Turns a piece whose values are in this host column into a sparse one with so many nonzeros. */
static void list_nonzeros(kt_lane *lane, kt_recipe *recipe, ketla_matrix values, int64_t count,
                          kt_piece *piece) {
    const kt_piece dense = *piece;
    int32_t modes = dense.pattern.modes;
    piece->sparse = true;
    piece->pattern.count = 0;
    piece->pattern.width = 2 * modes;
    int32_t *key = piece->pattern.keys =
        kt_hold(lane, &recipe->memory, 2 * count * modes, sizeof *key);
    piece->values = kt_hold(lane, &recipe->memory, count, sizeof *piece->values);
    for (int64_t block = 0; block < dense.pattern.count && kt_ok(lane); block++) {
        const int32_t *sectors = kt_key_of(&dense.pattern, block);
        const int64_t *strides = dense.places.strides + block * modes;
        int64_t entries =
            modes > 0 ? strides[0] * kt_extent_of(recipe->wires, &dense.pattern, sectors, 0) : 1;
        double sign = dense.places.negated[block] ? -1 : 1;
        for (int64_t at = 0; at < entries && piece->pattern.count < count; at++) {
            ketla_scalar value = entry_of(values, dense.places.offsets[block] + at);
            if (kt_is_zero(value)) {
                continue;
            }
            for (int64_t i = 0, rest = at; i < modes; rest %= strides[i++]) {
                key[i] = sectors[i];
                key[modes + i] = (int32_t)(rest / strides[i]);
            }
            key += piece->pattern.width;
            piece->values[piece->pattern.count++] =
                ketla_complex(sign * value.re, (dense.places.conjugated ? -sign : sign) * value.im);
        }
    }
}

/* Scaled moves list each nonzero once for each block that it meets. Returns whether the blocks of
 * some unbound tensor are so many and so small that those lists would cost more than a product. */
static bool meets_tiny_blocks(const kt_network *network, const kt_planned_tensor *tensors,
                              const kt_wire *wires, const kt_pattern *pattern, int64_t nonzeros) {
    if (nonzeros <= FEW_NONZEROS_IN_A_BLOCK * pattern->count) {
        return false;
    }
    double stored = (double)kt_entries_in(wires, pattern);
    for (int32_t t = 0; t <= network->operands; t++) {
        const ketla_block_tensor_layout *other = tensors[t].layout;
        if (tensors[t].bound || kt_size_product(nonzeros, other->count) <= FEW_SOURCES) {
            continue;
        }
        kt_term term = kt_term_of(network, t);
        double slab = 1; /* the mean entries that one nonzero scales in a block */
        for (int32_t i = 0; i < term.count; i++) {
            if (kt_mode_of(pattern, term.labels[i]) < 0) {
                slab *= (double)other->shape[i] / (double)other->forms->legs[i].sectors;
            }
        }
        if (slab * stored < KT_HOST_COST * (double)nonzeros) {
            return true;
        }
    }
    return false;
}

static void bind(kt_lane *lane, const kt_network *network, const kt_planned_tensor *tensors,
                 int32_t number, kt_recipe *recipe) {
    const kt_planned_tensor *tensor = &tensors[number];
    kt_piece *piece = &recipe->leaves[number];
    const ketla_block_tensor_layout *layout = tensor->layout;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix values = kt_as_column(tensor->values);
    values.flags = 0;
    values = values.rows <= FETCHED_ENTRIES ? on_host(lane, values) : values;
    int64_t *nonzeros = kt_host_scratch(lane, layout->count, sizeof *nonzeros);
    if (kt_is_resident(lane, values)) {
        values = kt_make_ready(lane, values);
    }
    KT_CALL_SLOT(lane, layout->count > 0,
                 (kt_is_resident(lane, values) ? kt_program_slots(lane)->count_nonzeros
                                               : kt_default_count_nonzeros)(
                     lane, values, layout->offsets, layout->count, nonzeros));
    int64_t count = 0;
    for (int64_t block = 0; block < layout->count && kt_ok(lane); block++) {
        count += nonzeros[block];
    }
    double size = 1;
    for (int32_t i = 0; i < piece->pattern.modes; i++) {
        size *= (double)layout->shape[i];
    }
    list_blocks(lane, recipe, tensor, nonzeros, KT_OPERAND_BUFFERS + number, piece);
    if (kt_ok(lane) && values.rows <= MOST_SPARSE_ENTRIES &&
        (double)count <= MOST_NONZEROS_IN_A_ROW * sqrt(size) &&
        !meets_tiny_blocks(network, tensors, recipe->wires, &piece->pattern, count)) {
        list_nonzeros(lane, recipe, on_host(lane, values), count, piece);
    } else {
        piece->to_bind = true;
    }
    kt_scratch_release(lane, mark);
}

/* Returns the identity that joins two modes of a leaf. It leaves out the sectors that are too long
 * to be in any of the leaf's blocks. */
static kt_piece make_identity(kt_lane *lane, kt_recipe *recipe, const kt_pattern *leaf,
                              int64_t stored, int32_t first, int32_t second) {
    const kt_wire *wire = &recipe->wires[leaf->labels[first]];
    bool in_order = (leaf->outgoing >> first & 1U) != 0;
    kt_piece identity = {
        {2,
         {leaf->labels[in_order ? first : second], leaf->labels[in_order ? second : first]},
         .outgoing = 2,
         .width = 4},
        .sparse = true};
    int64_t count = 0;
    for (int64_t sector = 0; sector < wire->sectors; sector++) {
        count +=
            wire->extents[sector] <= stored / wire->extents[sector] ? wire->extents[sector] : 0;
    }
    int32_t *key = identity.pattern.keys = kt_hold(lane, &recipe->memory, 4 * count, sizeof *key);
    identity.values = kt_hold(lane, &recipe->memory, count, sizeof *identity.values);
    for (int32_t sector = 0; sector < wire->sectors && kt_ok(lane); sector++) {
        int64_t extent = wire->extents[sector];
        for (int32_t i = 0; i < extent && extent <= stored / extent; i++, key += 4) {
            memcpy(key, (const int32_t[]){sector, sector, i, i}, 4 * sizeof *key);
            identity.values[identity.pattern.count++] = ketla_real(1);
        }
    }
    return identity;
}

static bool is_traced(kt_term term, int32_t mode) {
    bool traced = false;
    for (int32_t i = 0; i < term.count; i++) {
        traced = traced || (i != mode && term.labels[i] == term.labels[mode]);
    }
    return traced;
}

/* Chooses the order of the network that is left once the traces are taken. */
static int64_t choose_order(kt_lane *lane, const kt_network *network,
                            const kt_planned_tensor *tensors, const kt_recipe *recipe,
                            const ketla_contract_options *options) {
    int32_t operands = network->operands;
    kt_network plain = *network;
    plain.starts = kt_host_scratch(lane, operands + 2, sizeof *plain.starts);
    plain.labels = kt_host_scratch(lane, network->starts[operands + 1], sizeof *plain.labels);
    ketla_leg *legs = kt_host_scratch(lane, network->starts[operands + 1], sizeof *legs);
    kt_structure *structures = kt_host_scratch(lane, operands + 1, sizeof *structures);
    kt_operand_costs *costs = kt_host_scratch(lane, operands, sizeof *costs);
    for (int32_t t = 0, next = 0; t <= operands && kt_ok(lane); t++) {
        kt_term term = kt_term_of(network, t);
        plain.starts[t] = next;
        for (int32_t i = 0; i < term.count; i++) {
            if (!is_traced(term, i)) {
                legs[next] = tensors[t].structure->legs[i];
                plain.labels[next++] = term.labels[i];
            }
        }
        plain.starts[t + 1] = next;
        structures[t] = (kt_structure){tensors[t].structure->symmetry, next - plain.starts[t],
                                       legs + plain.starts[t], tensors[t].structure->total};
    }
    for (int32_t t = 0; t < operands && kt_ok(lane); t++) {
        const kt_piece *leaf = &recipe->leaves[t];
        int64_t entries = structures[t].modes < leaf->pattern.modes
                              ? kt_stored_entries(lane, &structures[t])
                              : kt_entries_in(recipe->wires, &leaf->pattern);
        costs[t] = (kt_operand_costs){&structures[t], leaf->sparse ? leaf->pattern.count : entries,
                                      tensors[t].bound, leaf->sparse};
    }
    return kt_ok(lane) ? kt_choose_block_order(lane, &plain, costs, options) : 0;
}

/* Adds the identities, and writes the order: first the traces, and then the network's steps. */
static void write_steps(kt_lane *lane, const kt_network *network, const kt_planned_tensor *tensors,
                        int32_t leaves, kt_recipe *recipe) {
    int32_t operands = network->operands;
    int32_t *terms = kt_host_scratch(lane, 2 * (int64_t)operands, sizeof *terms);
    int32_t *pair = recipe->order =
        kt_hold(lane, &recipe->memory, 2 * (int64_t)leaves, sizeof *pair);
    int32_t next = leaves;
    for (int32_t t = 0; t < operands && kt_ok(lane); t++) {
        kt_term term = kt_term_of(network, t);
        const ketla_block_tensor_layout *layout = tensors[t].layout;
        terms[t] = t;
        for (int32_t i = 0; i < term.count; i++) {
            int32_t other = kt_find_label(term, term.labels[i]);
            if (other != i) {
                recipe->leaves[recipe->leaf_count] =
                    make_identity(lane, recipe, &recipe->leaves[t].pattern,
                                  layout->offsets[layout->count], i, other);
                *pair++ = terms[t];
                *pair++ = recipe->leaf_count++;
                terms[t] = next++;
            }
        }
    }
    for (int32_t step = 0; step < operands - 1 && kt_ok(lane); step++) {
        *pair++ = terms[network->order[2 * (int64_t)step]];
        *pair++ = terms[network->order[2 * (int64_t)step + 1]];
        terms[operands + step] = next++;
    }
}

int64_t kt_write_recipe(kt_lane *lane, const kt_network *network, const kt_planned_tensor *tensors,
                        const ketla_contract_options *options, kt_recipe *recipe) {
    int32_t operands = network->operands;
    int32_t traces = 0;
    for (int32_t t = 0; t < operands; t++) {
        kt_term term = kt_term_of(network, t);
        for (int32_t i = 0; i < term.count; i++) {
            traces += kt_find_label(term, term.labels[i]) != i;
        }
    }
    *recipe = (kt_recipe){tensors[operands].values.dtype, tensors->layout->symmetry.fermionic != 0,
                          operands, network->label_count, .leaf_count = operands};
    recipe->wires = kt_hold(lane, &recipe->memory, network->label_count + traces, sizeof(kt_wire));
    recipe->leaves = kt_hold(lane, &recipe->memory, operands + traces, sizeof(kt_piece));
    for (int32_t label = 0; label < network->label_count && kt_ok(lane); label++) {
        recipe->wires[label].sectors = -1;
    }
    for (int32_t t = 0; t <= operands && kt_ok(lane); t++) {
        kt_piece *piece = t < operands ? &recipe->leaves[t] : &recipe->output;
        int32_t buffer = t < operands ? KT_OPERAND_BUFFERS + t : KT_OUTPUT_BUFFER;
        *piece = outline_piece(lane, recipe, tensors[t].structure, kt_term_of(network, t));
        if (tensors[t].bound) {
            bind(lane, network, tensors, t, recipe);
        } else {
            list_blocks(lane, recipe, &tensors[t], NULL, buffer, piece);
        }
    }
    int64_t most_entries = choose_order(lane, network, tensors, recipe, options);
    write_steps(lane, network, tensors, operands + traces, recipe);
    return most_entries;
}
