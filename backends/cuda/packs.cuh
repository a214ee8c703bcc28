// Dense, aligned columns inside kernels, which move 16 bytes at a time.
#ifndef KETLA_BACKENDS_CUDA_PACKS_CUH
#define KETLA_BACKENDS_CUDA_PACKS_CUH

#include "backends/cuda/device_view.cuh"

namespace ketla {

constexpr int pack_bytes = 16;

// Whether the columns are dense and each starts on a pack's boundary. Conjugation is left to the
// caller.
inline bool is_packed(ketla_matrix a) {
    return a.row_stride == 1 && reinterpret_cast<uintptr_t>(a.data) % pack_bytes == 0 &&
           (a.cols == 1 || a.col_stride * ketla_dtype_size(a.dtype) % pack_bytes == 0);
}

// The stored entries of a packed matrix whose view has the type Operand.
template <typename Operand>
struct Packs {
    using Real = typename Operand::Real;
    static constexpr int parts = Operand::is_complex ? 2 : 1;
    static constexpr int width = pack_bytes / (parts * static_cast<int>(sizeof(Real))); // entries

    struct alignas(pack_bytes) Pack {
        Real values[width * parts];

        __device__ Number<Real> get(int k) const {
            return {values[k * parts], parts == 2 ? values[k * parts + parts - 1] : Real{0}};
        }

        __device__ void put(int k, Number<Real> value) {
            values[k * parts] = value.re;
            if constexpr (parts == 2) {
                values[k * parts + 1] = value.im;
            }
        }
    };

    Pack *data;
    int64_t rows, col_step;

    explicit Packs(ketla_matrix a)
        : data(static_cast<Pack *>(a.data)), rows(a.rows), col_step(a.col_stride / width) {}

    // The thread blocks that give each thread so many packs of a column.
    int64_t blocks(int per_thread) const {
        return divide_up(rows, int64_t{width} * block_threads * per_thread);
    }

    // Shares a column among the grid's first dimension, by calls of body(index, entries). Only the
    // last pack can be short, and it has a call of its own so that the others test nothing.
    template <typename Body>
    __device__ void share(Body body) const {
        int64_t whole = rows / width;
        int64_t index = int64_t{blockIdx.x} * block_threads + threadIdx.x;
        for (; index < whole; index += int64_t{gridDim.x} * block_threads) {
            body(index, width);
        }
        if (index == whole && rows % width != 0) {
            body(index, static_cast<int>(rows % width));
        }
    }

    // The rest of a short pack is zero.
    __device__ Pack load(int64_t index, int64_t col, int entries) const {
        const Pack *stored = data + col * col_step + index;
        if (entries == width) {
            return *stored;
        }
        Pack pack;
#pragma unroll
        for (int i = 0; i < width * parts; i++) {
            pack.values[i] = i < entries * parts ? stored->values[i] : Real{0};
        }
        return pack;
    }

    // Writes to the first column.
    __device__ void store(int64_t index, int entries, Pack pack) const {
        if (entries == width) {
            data[index] = pack;
            return;
        }
#pragma unroll
        for (int i = 0; i < width * parts; i++) {
            if (i < entries * parts) {
                data[index].values[i] = pack.values[i];
            }
        }
    }
};

} // namespace ketla

#endif
