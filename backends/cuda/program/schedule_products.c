/* Cutting a stage's products into tiles: which go to cuBLAS, the order of the others, the shape of
 * their tiles, and the parts of their inner lengths. */
#include "backends/cuda/program/stages.h"
#include "backends/cuda/tuning.h"

/* In single precision, cuBLAS adds at most so many runs to a target, one after another. */
enum { MOST_RUNS = 32 };

/* The inner lengths fall into classes, four to each doubling. The last class takes all the rest. */
enum { LENGTH_CLASSES = 64 };

/* Starting a tile and writing it take about as long as so many steps. */
enum { TILE_OVERHEAD_STEPS = 3 };

/* Shorter or more parts would not pay for adding them up. */
enum { LEAST_PART_STEPS = 16, MOST_PARTS = 512 };

/* Parts of so many steps cost little to add up, so they are worth cutting for balance alone. */
enum { CHEAP_PART_STEPS = 64 };

/* Adding up the parts takes a launch of so many clocks, and a clock for so many of their bytes. */
enum { LAUNCH_CLOCKS = 6000, PARTIAL_BYTES_PER_CLOCK = 600 };

/* The rest of a run's workspace is for its table of buffers. */
enum { PARTIAL_BYTES = KT_SMALL_WORKSPACE - (1 << 20) };

/* cuBLAS conjugates only what it also transposes. */
static bool suits_cublas(ketla_dtype dtype, const kt_product *product, int64_t min_work) {
    int64_t run = kt_min(product->inner, kt_longest_run(dtype));
    return (double)product->rows * (double)product->cols * (double)run >= (double)min_work &&
           product->inner / run < MOST_RUNS &&
           kt_min(kt_min(product->rows, product->cols), product->inner) > 1 &&
           (product->a.conjugated == 0 || product->a.col_stride != 1) &&
           (product->b.conjugated == 0 || product->b.col_stride != 1);
}

static int64_t steps_of(const kt_product *product) {
    return cuda_pieces(product->inner, CUDA_STEP_TERMS);
}

static int64_t length_class(const kt_product *product) {
    uint64_t quarters = 4 * (uint64_t)steps_of(product);
    int64_t doublings = 61 - __builtin_clzll(quarters);
    return kt_min(4 * doublings + (int64_t)(quarters >> doublings & 3), LENGTH_CLASSES - 1);
}

/* Long tiles start first, so that short ones fill the end of the launch. This is a counting sort,
 * which leaves out the lone products and returns their number. */
static int32_t sort_by_length(ketla_dtype dtype, const kt_product *given, int64_t count,
                              cuda_product *sorted, kt_product *lone) {
    int64_t min_work = cuda_lone_product_min_work(dtype, count == 1);
    int64_t places[LENGTH_CLASSES] = {0};
    int32_t lone_count = 0;
    for (int64_t i = 0; i < count; i++) {
        if (lone_count < CUDA_MAX_LONE_PRODUCTS && suits_cublas(dtype, &given[i], min_work)) {
            lone[lone_count++] = given[i];
        } else {
            places[length_class(&given[i])]++;
        }
    }
    for (int64_t k = LENGTH_CLASSES - 1, next = 0; k >= 0; k--) {
        next += places[k];
        places[k] = next - places[k];
    }
    for (int64_t i = 0, skipped = 0; i < count; i++) {
        if (skipped < lone_count && suits_cublas(dtype, &given[i], min_work)) {
            skipped++;
        } else {
            sorted[places[length_class(&given[i])]++].given = given[i];
        }
    }
    return lone_count;
}

/* The extents of a shape are powers of two, which spares two divisions. */
static int64_t tiles_of(const kt_product *product, const cuda_tile_shape *shape) {
    return (((product->rows - 1) >> __builtin_ctz((unsigned)shape->rows)) + 1) *
           (((product->cols - 1) >> __builtin_ctz((unsigned)shape->cols)) + 1);
}

typedef struct tiling {
    int32_t number;
    cuda_tile_shape shape;
    int64_t part_steps; /* a product with half as many steps again is cut */
    double clocks;
} tiling;

static int64_t parts_of(const kt_product *product, int64_t part_steps) {
    int64_t steps = steps_of(product);
    return steps > part_steps + part_steps / 2 ? kt_min(cuda_pieces(steps, part_steps), MOST_PARTS)
                                               : 1;
}

static int64_t partial_bytes(ketla_dtype dtype, const cuda_product *products, int64_t count,
                             int64_t part_steps) {
    int64_t bytes = 0;
    for (const cuda_product *own = products; own < products + count; own++) {
        int64_t parts = parts_of(&own->given, part_steps);
        if (parts > 1) {
            bytes = kt_size_sum(bytes, kt_bytes(dtype, own->given.rows * own->given.cols, parts));
        }
    }
    return bytes;
}

/* No tile should outlast a thread block's even share of the stage, as far as there is room for the
 * parts. The launch then ends raggedly, over about half of its longest tile. */
static void estimate(kt_lane *lane, ketla_dtype dtype, const cuda_product *products, int64_t count,
                     tiling *way) {
    int64_t steps = 0, longest = 0, bytes = 0;
    for (const cuda_product *own = products; own < products + count; own++) {
        steps += tiles_of(&own->given, &way->shape) * (steps_of(&own->given) + TILE_OVERHEAD_STEPS);
        longest = kt_max(longest, steps_of(&own->given));
    }
    int64_t share = cuda_pieces(steps, cuda_processors(lane) * way->shape.resident);
    int64_t balanced = kt_max(share / 2, kt_min(share, CHEAP_PART_STEPS));
    way->part_steps = kt_max(balanced, LEAST_PART_STEPS);
    while (longest > way->part_steps &&
           (bytes = partial_bytes(dtype, products, count, way->part_steps)) > PARTIAL_BYTES) {
        way->part_steps += way->part_steps / 4;
    }
    longest = kt_min(longest, way->part_steps + way->part_steps / 2) + TILE_OVERHEAD_STEPS;
    double path = (double)kt_max(share, longest) + (double)kt_min(share, longest) / 2;
    way->clocks = path * way->shape.resident * way->shape.step_clocks +
                  (bytes > 0 ? LAUNCH_CLOCKS + (double)bytes / PARTIAL_BYTES_PER_CLOCK : 0);
}

static tiling choose_tiling(kt_lane *lane, ketla_dtype dtype, const cuda_product *products,
                            int64_t count) {
    tiling best = {0};
    cuda_find_tile_shape(dtype, 0, &best.shape);
    estimate(lane, dtype, products, count, &best);
    for (tiling way = {.number = 1}; cuda_find_tile_shape(dtype, way.number, &way.shape) &&
                                     way.shape.shared_bytes <= cuda_shared_bytes(lane);
         way.number++) {
        estimate(lane, dtype, products, count, &way);
        best = way.clocks < best.clocks ? way : best;
    }
    return best;
}

/* Rounding the parts to whole steps may leave fewer of them. */
static void cut(cuda_product *product, int64_t part_steps) {
    const kt_product *given = &product->given;
    product->parts = parts_of(given, part_steps);
    product->part_terms = given->inner;
    if (product->parts > 1) {
        product->part_terms = cuda_pieces(steps_of(given), product->parts) * CUDA_STEP_TERMS;
        product->parts = cuda_pieces(given->inner, product->part_terms);
    }
}

int32_t cuda_schedule_products(kt_lane *lane, const kt_lists *lists, const kt_stage *given,
                               int64_t *first_tiles, cuda_product *products, kt_product *lone,
                               cuda_products *stage) {
    int32_t lone_count =
        sort_by_length(lists->dtype, lists->products + given->first, given->count, products, lone);
    stage->count = given->count - lone_count;
    if (stage->count == 0) {
        return lone_count;
    }
    const tiling way = choose_tiling(lane, lists->dtype, products, stage->count);
    stage->shape = way.number;
    for (int64_t i = 0; i < stage->count; i++) {
        cuda_product *product = &products[i];
        cut(product, way.part_steps);
        product->first_partial = stage->partials;
        first_tiles[i] = stage->tiles;
        stage->tiles += product->parts * tiles_of(&product->given, &way.shape);
        if (product->parts > 1) {
            int64_t entries = product->given.rows * product->given.cols;
            stage->partials += product->parts * entries;
            stage->largest_cut_target = kt_max(stage->largest_cut_target, entries);
            stage->cut_count = i + 1;
        }
    }
    return lone_count;
}
