// All products of a stage in one launch. A thread block takes a tile of a target, and multiplies
// the panels of one step while those of the next few are on their way to shared memory.
#include <tuple>

#include "backends/cuda/program/multipliers.cuh"

namespace ketla {
namespace {

template <int Rows, int Cols, int Buffers, int Resident, int Clocks>
struct TileShape {
    static constexpr int rows = Rows, cols = Cols;
    static constexpr int warps_down = 2, warps_across = 2;
    static constexpr int threads = warps_down * warps_across * warp_threads;
    static constexpr int buffers = Buffers; // for so many steps' panels
    static constexpr int resident = Resident, step_clocks = Clocks;
};

// The first shape of each type fits the 48 KB of shared memory that every card has. Complex numbers
// have so much work for each byte that larger tiles gain nothing.
template <typename V>
auto shapes_of(V) {
    if constexpr (std::is_same_v<V, Value<double, 1>>) {
        return std::tuple<TileShape<32, 32, 4, 5, 230>, TileShape<64, 32, 4, 4, 375>,
                          TileShape<128, 64, 3, 2, 1250>>{};
    } else if constexpr (std::is_same_v<V, Value<double, 2>>) {
        return std::tuple<TileShape<32, 32, 3, 4, 600>>{};
    } else if constexpr (std::is_same_v<V, Value<float, 1>>) {
        return std::tuple<TileShape<32, 32, 4, 4, 600>, TileShape<64, 64, 3, 3, 1500>>{};
    } else {
        return std::tuple<TileShape<32, 32, 3, 3, 1400>>{};
    }
}

// Calls body(V{}, Shape{}), and returns whether the type has a shape of that number.
template <typename Body>
bool with_shape(ketla_dtype dtype, int number, Body body) {
    int seen = 0;
    with_value(dtype, [&](auto value) {
        std::apply([&](auto... shape) { ((seen++ == number ? body(value, shape) : void()), ...); },
                   shapes_of(value));
    });
    return number < seen;
}

template <typename Shape>
constexpr int buffer_entries = square_of(Shape::rows + Shape::cols);

template <typename V, typename Shape>
constexpr int64_t shared_bytes = Shape::buffers *buffer_entries<Shape> * sizeof(V);

// Tiles are numbered down bands of so many, so that those that run together share their factors.
constexpr int64_t band_tiles = 8;

struct Tile {
    int64_t top, left, part;
    int rows, cols;
};

template <typename Shape>
__device__ Tile find_tile(const kt_product &product, int64_t number) {
    int64_t down = divide_up(product.rows, Shape::rows);
    int64_t across = divide_up(product.cols, Shape::cols);
    int64_t part = number / (down * across), own = number - part * down * across;
    int64_t band = own / (band_tiles * across) * band_tiles;
    int64_t height = min(down - band, int64_t{band_tiles}), in_band = own - band * across;
    int64_t top = (band + in_band % height) * Shape::rows, left = in_band / height * Shape::cols;
    return {top, left, part, static_cast<int>(min(product.rows - top, int64_t{Shape::rows})),
            static_cast<int>(min(product.cols - left, int64_t{Shape::cols}))};
}

template <typename V, typename Shape>
__device__ void multiply(const cuda_arguments &run, const kt_product &product, const Tile &tile,
                         int64_t first_term, int64_t terms, Fragments<V, Shape> &sums) {
    extern __shared__ __align__(128) double2 memory[];
    constexpr int ahead = Shape::buffers - 1, b_panel = square_of(Shape::rows);
    constexpr int rounds = Multiplier<V, Shape>::rounds;
    constexpr int share = ((Shape::rows + Shape::cols) / square + rounds - 1) / rounds * square;
    static_assert(Shape::threads == PanelReader<V, Shape::rows>::threads);
    const kt_factor a = product.a, b = product.b;
    int64_t a_offset = a.offset + tile.top * a.row_stride + first_term * a.col_stride;
    int64_t b_offset = b.offset + tile.left * b.col_stride + first_term * b.row_stride;
    PanelReader<V, Shape::rows> a_reader(address_of<V>(run, a.buffer, a_offset), a.row_stride,
                                         a.col_stride, tile.rows);
    PanelReader<V, Shape::cols> b_reader(address_of<V>(run, b.buffer, b_offset), b.col_stride,
                                         b.row_stride, tile.cols);
    Multiplier<V, Shape> multiplier = {sums,
                                       {a_reader.along_terms, a.conjugated != 0, tile.rows},
                                       {b_reader.along_terms, b.conjugated != 0, tile.cols}};
    // Each step fills the buffer that the last one has used. The first few have nothing to add.
    int filled = 0;
#pragma unroll 1
    for (int64_t left = terms + ahead * step_terms; left > 0; left -= step_terms) {
        V *arriving = reinterpret_cast<V *>(memory) + filled * buffer_entries<Shape>;
        filled = filled == ahead ? 0 : filled + 1;
        V *panels = reinterpret_cast<V *>(memory) + filled * buffer_entries<Shape>;
        auto near = static_cast<int>(min(left, int64_t{Shape::buffers * step_terms}));
        int present = left > terms ? 0 : near, coming = near - ahead * step_terms;
        a_reader.begin_panel(coming);
        b_reader.begin_panel(coming);
        wait_for_copies<ahead - 1>();
#pragma unroll
        for (int round = 0; round < rounds; round++) {
            multiplier.take_round(round, panels, panels + b_panel, present);
#pragma unroll
            for (int outer = round * share; outer < (round + 1) * share; outer += square) {
                if (outer < Shape::rows) {
                    a_reader.start_square(arriving, outer);
                } else if (outer < Shape::rows + Shape::cols) {
                    b_reader.start_square(arriving + b_panel, outer - Shape::rows);
                }
            }
        }
        end_group_of_copies();
        if (coming > 0 && coming < step_terms) {
            a_reader.fill_up(arriving, coming);
            b_reader.fill_up(arriving + b_panel, coming);
        }
    }
    multiplier.finish();
}

template <typename V, typename Shape>
__global__ void __launch_bounds__(Shape::threads, Shape::resident)
    products_kernel(const __grid_constant__ cuda_products stage,
                    const __grid_constant__ cuda_arguments run, V *partials) {
    for (int64_t number = blockIdx.x; number < stage.tiles; number += gridDim.x) {
        int record = record_of(number, stage.first_tiles, stage.count);
        const cuda_product &own = stage.products[record];
        const kt_product &product = own.given;
        Tile tile = find_tile<Shape>(product, number - stage.first_tiles[record]);
        bool is_part = own.parts > 1 && partials != nullptr;
        if (tile.part > 0 && !is_part) {
            continue;
        }
        int64_t first_term = tile.part * own.part_terms;
        Fragments<V, Shape> sums;
        if (!Factor<V>::of_value(run, product.update, product.coefficient).is_zero()) {
            multiply(run, product, tile, first_term,
                     is_part ? min(product.inner - first_term, own.part_terms) : product.inner,
                     sums);
        }
        int64_t row_stride = is_part ? product.cols : product.c.row_stride;
        V *c = is_part ? partials + own.first_partial + tile.part * product.rows * product.cols
                       : address_of<V>(run, product.c.buffer, product.c.offset);
        int update = is_part ? 0 : product.update;
        ketla_scalar coefficient = is_part ? ketla_scalar{1, 0} : product.coefficient;
        sums.write(Factor<V>::of_value(run, update, coefficient), Factor<V>::of_target(run, update),
                   c + tile.top * row_stride + tile.left, row_stride, tile.rows, tile.cols);
        __syncthreads();
    }
}

// Each layer of the grid adds up the parts of a product.
template <typename V>
__global__ void parts_kernel(const __grid_constant__ cuda_products stage,
                             const __grid_constant__ cuda_arguments run, const V *partials) {
    int64_t entry = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    for (int64_t record = blockIdx.y; record < stage.cut_count; record += gridDim.y) {
        const cuda_product &own = stage.products[record];
        const kt_product &product = own.given;
        int64_t entries = product.rows * product.cols;
        if (own.parts == 1 || entry >= entries) {
            continue;
        }
        typename V::Wide total = {};
#pragma unroll 8
        for (int64_t part = 0; part < own.parts; part++) {
            total = total + V(partials[own.first_partial + part * entries + entry]).widened();
        }
        V *c = address_of<V>(run, product.c.buffer, product.c.offset) +
               entry / product.cols * product.c.row_stride + entry % product.cols;
        V value = Factor<V>::of_value(run, product.update, product.coefficient) * V::rounded(total);
        auto kept = Factor<V>::of_target(run, product.update);
        *c = kept.is_zero() ? value : value + kept * *c;
    }
}

template <typename V, typename Shape>
void launch_products(kt_lane *lane, const cuda_products &stage, const cuda_arguments &run,
                     V *partials) {
    allow_shared_memory(lane, products_kernel<V, Shape>, 0);
    launch(lane, products_kernel<V, Shape>, {stage.tiles, 1, shared_bytes<V, Shape>},
           Shape::threads, stage, run, partials);
    if (stage.cut_count > 0 && partials != nullptr) {
        launch(lane, parts_kernel<V>,
               {divide_up(stage.largest_cut_target, block_threads), stage.cut_count}, block_threads,
               stage, run, partials);
    }
}

} // namespace
} // namespace ketla

using namespace ketla;

bool cuda_find_tile_shape(ketla_dtype dtype, int32_t number, cuda_tile_shape *found) {
    return with_shape(dtype, number, [&](auto value, auto shape) {
        *found = {shape.rows, shape.cols, shape.resident, shape.step_clocks,
                  shared_bytes<decltype(value), decltype(shape)>};
    });
}

void cuda_launch_products(kt_lane *lane, ketla_dtype dtype, const cuda_products *stage,
                          const cuda_arguments *arguments, void *partials) {
    with_shape(dtype, stage->shape, [&](auto value, auto shape) {
        using V = decltype(value);
        launch_products<V, decltype(shape)>(lane, *stage, *arguments, static_cast<V *>(partials));
    });
}
