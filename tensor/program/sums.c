/* Moves into one target become one gather. Products into one target take rounds, each a stage that
 * adds one more of them. Many products are cut into chains that advance together: the first chain
 * adds up in the target and the others in partial sums, which a last stage gathers. Thus n products
 * take about sqrt(n) stages and partial sums, and their rounding error grows no faster. */
#include "tensor/program/sums.h"

#include <math.h>

#include "tensor/operands/descriptor.h"

enum { SHORTEST_CHAIN = 32 };

typedef struct sum {
    const kt_window *target;
    const kt_record **terms; /* the records whose value is not zero */
    int64_t count;
    int32_t update;
    int64_t chain_length, partial_offset;
} sum;

bool kt_sum_accumulates(const kt_record *addends, int64_t count) {
    bool accumulates = true;
    for (int64_t i = 0; i < count; i++) {
        accumulates = accumulates && addends[i].accumulates;
    }
    return accumulates;
}

static bool continues(const kt_window *window, int32_t mode) {
    return kt_size_product(window->strides[mode - 1], window->extents[mode - 1]) ==
           window->strides[mode];
}

/* Returns a bit for each mode that does not go on from the one before it in every window. */
static uint64_t find_own_modes(const sum *moves) {
    uint64_t own = 1;
    for (int32_t i = 1; i < moves->target->modes; i++) {
        bool joins = continues(moves->target, i);
        for (int64_t k = 0; k < moves->count && joins; k++) {
            joins = continues(&moves->terms[k]->inputs[0], i);
        }
        own |= (uint64_t)!joins << i;
    }
    return own;
}

/* Returns where they start in the numbers. */
static int32_t write_strides(kt_lists *lists, const kt_window *window, uint64_t own) {
    int32_t start = (int32_t)lists->number_count;
    for (int32_t i = 0; i < window->modes; i++) {
        if ((own >> i & 1) != 0) {
            lists->numbers[lists->number_count++] = window->strides[i];
        }
    }
    return start;
}

/* The caller has made room, and writes so many sources next. */
static void begin_gather(kt_lists *lists, const kt_window *target, uint64_t own, int64_t sources,
                         int32_t update) {
    lists->gathers[lists->gather_count++] =
        (kt_gather){.offset = target->offset,
                    .shape = (int32_t)lists->number_count,
                    .first_source = (int32_t)lists->source_count,
                    .sources = (int32_t)sources,
                    .buffer = (int16_t)target->buffer,
                    .modes = (int8_t)__builtin_popcountll(own),
                    .update = (int8_t)update};
    for (int32_t i = 0; i < target->modes; i++) {
        if ((own >> i & 1) != 0) {
            lists->numbers[lists->number_count++] = 1;
        }
        lists->numbers[lists->number_count - 1] *= target->extents[i];
    }
    write_strides(lists, target, own);
}

static void write_moves(kt_lane *lane, kt_builder *builder, const sum *moves) {
    kt_lists *lists = &builder->lists;
    if (!kt_make_room(lane, builder, 1, moves->count, 0,
                      (moves->count + 2) * moves->target->modes)) {
        return;
    }
    uint64_t own = find_own_modes(moves);
    begin_gather(lists, moves->target, own, moves->count, moves->update);
    for (int64_t k = 0; k < moves->count; k++) {
        const kt_window *source = &moves->terms[k]->inputs[0];
        const ketla_program_move *move = moves->terms[k]->move;
        bool conjugated = move->source.flags != 0 && ketla_dtype_is_complex(lists->dtype);
        lists->sources[lists->source_count++] =
            (kt_source){source->offset, write_strides(lists, source, own), (int16_t)source->buffer,
                        conjugated, move->coefficient};
    }
}

static int64_t count_partial_sums(const sum *products) {
    return (products->count - 1) / products->chain_length;
}

static int64_t offset_of_partial_sum(const sum *products, int64_t number) {
    int64_t entries = kt_entries(products->target->modes, products->target->extents);
    return kt_size_sum(products->partial_offset, kt_size_product(number, entries));
}

static void write_round(kt_lane *lane, kt_builder *builder, const sum *products, int64_t round) {
    kt_lists *lists = &builder->lists;
    for (int64_t k = round; k < products->count && kt_make_room(lane, builder, 0, 0, 1, 0);
         k += products->chain_length) {
        kt_product product = kt_product_of(products->terms[k]->product, lists->dtype);
        product.update = round > 0 ? KT_ACCUMULATES : 0;
        if (k == round) {
            product.update |= products->update;
        } else {
            product.c = (kt_factor){offset_of_partial_sum(products, k / products->chain_length - 1),
                                    product.cols, 1, lists->buffer_count - 1, 0};
        }
        lists->products[lists->product_count++] = product;
    }
}

static void gather_partial_sums(kt_lane *lane, kt_builder *builder, const sum *products) {
    kt_lists *lists = &builder->lists;
    const kt_window *target = products->target;
    int64_t count = count_partial_sums(products);
    if (count == 0 || !kt_make_room(lane, builder, 1, count, 0, 3 * (int64_t)target->modes)) {
        return;
    }
    const kt_window dense = {.modes = target->modes, .strides = (int64_t[]){1, target->extents[0]}};
    uint64_t own = (UINT64_C(1) << target->modes) - 1;
    begin_gather(lists, target, own, count, products->update | KT_ACCUMULATES);
    int32_t strides = write_strides(lists, &dense, own);
    for (int64_t k = 0; k < count; k++) {
        lists->sources[lists->source_count++] =
            (kt_source){offset_of_partial_sum(products, k), strides,
                        (int16_t)(lists->buffer_count - 1), 0, ketla_real(1)};
    }
}

/* The sums that have further rounds are kept at the front of the list. */
static void write_products(kt_lane *lane, kt_builder *builder, sum *sums, int64_t count) {
    for (int64_t round = 0, active = count; active > 0 && kt_ok(lane); round++) {
        int64_t left = 0;
        for (int64_t i = 0; i < active; i++) {
            sum products = sums[i];
            write_round(lane, builder, &products, round);
            if (round + 1 < kt_min(products.count, products.chain_length)) {
                sums[i] = sums[left];
                sums[left++] = products;
            }
        }
        active = left;
        kt_end_stage(lane, builder, true);
    }
    for (int64_t i = 0; i < count; i++) {
        gather_partial_sums(lane, builder, &sums[i]);
    }
}

int64_t kt_write_sums(kt_lane *lane, kt_builder *builder, const kt_record *records, int64_t count,
                      bool takes_factors) {
    const kt_record **terms = kt_host_scratch(lane, count, sizeof(const kt_record *));
    sum *products = kt_host_scratch(lane, count, sizeof *products);
    int64_t product_count = 0;
    int64_t partial_entries = 0;
    for (int64_t first = 0, addends = 0; first < count && kt_ok(lane); first += addends) {
        addends = kt_count_addends(records + first, count - first);
        sum next = {&records[first].target, terms + first,
                    .update = (kt_sum_accumulates(records + first, addends) ? KT_ACCUMULATES : 0) |
                              (takes_factors ? KT_TAKES_FACTORS : 0)};
        for (int64_t i = first; i < first + addends; i++) {
            next.terms[next.count] = &records[i];
            next.count += records[i].input_count > 0;
        }
        if (next.count > 0 && records[first].product != NULL) {
            next.chain_length = kt_max(SHORTEST_CHAIN, (int64_t)sqrt((double)next.count));
            next.partial_offset = partial_entries;
            partial_entries = offset_of_partial_sum(&next, count_partial_sums(&next));
            products[product_count++] = next;
        } else if (next.count > 0 || (next.update & KT_ACCUMULATES) == 0) {
            write_moves(lane, builder, &next);
        }
    }
    write_products(lane, builder, products, product_count);
    kt_end_stage(lane, builder, false);
    return partial_entries;
}
