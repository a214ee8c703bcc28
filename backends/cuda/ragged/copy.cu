// Many copies in one launch, of any types.
#include "backends/cuda/ragged/lists.cuh"

namespace ketla {
namespace {

constexpr int tile_entries = 4 * block_threads;

// A view whose type is known only at run time.
struct AnyView {
    char *data;
    int64_t row_bytes, col_bytes;
    bool single, is_complex, conjugated;

    explicit AnyView(ketla_matrix a)
        : data(static_cast<char *>(a.data)), row_bytes(a.row_stride * ketla_dtype_size(a.dtype)),
          col_bytes(a.col_stride * ketla_dtype_size(a.dtype)), single(kt_is_single(a.dtype)),
          is_complex(ketla_dtype_is_complex(a.dtype)), conjugated(kt_is_conjugated(a)) {}

    __device__ double get(int64_t row, int64_t col, int part) const {
        const char *entry = data + row * row_bytes + col * col_bytes;
        if (part == 1 && !is_complex) {
            return 0;
        }
        double x = single ? reinterpret_cast<const float *>(entry)[part]
                          : reinterpret_cast<const double *>(entry)[part];
        return part == 1 && conjugated ? -x : x;
    }

    __device__ void put(int64_t row, int64_t col, int part, double x) const {
        char *entry = data + row * row_bytes + col * col_bytes;
        x = part == 1 && conjugated ? -x : x;
        if (single) {
            reinterpret_cast<float *>(entry)[part] = static_cast<float>(x);
        } else {
            reinterpret_cast<double *>(entry)[part] = x;
        }
    }
};

struct Copy {
    AnyView source, target;
    const double *factors;
    int64_t rows, cols, first_tile;
};

__global__ void copy_kernel(const Copy *copies, int64_t count, int64_t tiles) {
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        Copy copy = owner_of(tile, copies, count);
        int64_t first = (tile - copy.first_tile) * tile_entries;
        for (int64_t i = first + threadIdx.x; i < min(first + tile_entries, copy.rows * copy.cols);
             i += block_threads) {
            int64_t col = i / copy.rows, row = i - col * copy.rows;
            double factor = copy.factors != nullptr ? copy.factors[col] : 1;
            for (int part = 0; part <= copy.target.is_complex; part++) {
                copy.target.put(row, col, part, factor * copy.source.get(row, col, part));
            }
        }
    }
}

} // namespace
} // namespace ketla

void cuda_copy_blocks(kt_lane *lane, const kt_block_copy *copies, int64_t count) {
    using namespace ketla;
    Copy *list = take_on_host<Copy>(lane, count);
    if (list == nullptr) {
        return;
    }
    int64_t tiles = 0;
    for (int64_t i = 0; i < count; i++) {
        ketla_matrix target = copies[i].target;
        list[i] = {AnyView(copies[i].source),
                   AnyView(target),
                   copies[i].factors,
                   target.rows,
                   target.cols,
                   tiles};
        tiles += divide_up(target.rows * target.cols, tile_entries);
    }
    launch(lane, copy_kernel, tiles, block_threads, upload(lane, list, count), count, tiles);
}
