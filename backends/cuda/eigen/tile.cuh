// One thread block's tile of a Hermitian matrix, and the pass over it that each step of the
// reduction in hermitian.cu makes.
#ifndef KETLA_BACKENDS_CUDA_EIGEN_TILE_CUH
#define KETLA_BACKENDS_CUDA_EIGEN_TILE_CUH

#include "backends/cuda/eigen/common.cuh"

namespace ketla {

// Sums a few numbers in four chains, which is quicker than in one.
template <int Count, typename Term>
__device__ auto sum_of_terms(Term term) {
    decltype(term(0)) sums[4] = {term(0), term(1), term(2), term(3)};
#pragma unroll
    for (int k = 4; k < Count; k++) {
        sums[k % 4] = sums[k % 4] + term(k);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <typename V>
struct Tile {
    static constexpr int warps = 12;
    static constexpr int group = 4; // of columns, which a warp takes together
    // A warp keeps the vectors' entries in registers for so many chunks of 32 rows.
    static constexpr int most_chunks = sizeof(V) > 8 ? 3 : 4;

    // The odd lengths of these two spread the lanes over the banks. A line is a row or a column.
    struct Line {
        V v, w, x; // zero once it is finished
    };
    struct RowSums {
        V by_warp[warps + 1];
    };
    // Beside the resident columns, shared memory has so many entries for each row.
    static constexpr int vectors = (2 * sizeof(Line) + sizeof(RowSums)) / sizeof(V) + 1;

    int side;     // a multiple of the group
    int resident; // so many columns are in shared memory, also in whole groups
    Line *lines;  // the rows, and from `side` on the columns
    RowSums *row_sums;
    V *column_sums;
    V *near, *far;      // the resident columns, and the others
    double *quadratics; // by warp

    __device__ Tile(int side, int resident, V *shared, double *quadratics, V *overflow)
        : side(side), resident(resident), lines(reinterpret_cast<Line *>(shared)),
          row_sums(reinterpret_cast<RowSums *>(lines + 2 * side)),
          column_sums(reinterpret_cast<V *>(row_sums + side)), near(column_sums + side),
          far(overflow), quadratics(quadratics) {
        for (int i = static_cast<int>(threadIdx.x); i < vectors * side; i += warps * warp_threads) {
            shared[i] = V{};
        }
        if (threadIdx.x < warps) {
            quadratics[threadIdx.x] = 0;
        }
    }

    __device__ V &at(int row, int col) const {
        return col < resident ? near[row + col * side] : far[row + (col - resident) * side];
    }

    // A lane's rows, 32 apart, of which only the last can be finished already.
    template <int Chunks>
    struct Rows {
        Line own[Chunks];
        V sums[Chunks];
        bool has_last;

        __device__ bool has(int chunk) const {
            return chunk < Chunks - 1 || has_last;
        }
    };

    // Updates those rows of the group from column j, and adds to their sums. Returns their term of
    // the sum of column j + lane % 4.
    template <int Chunks>
    __device__ V update_group(Rows<Chunks> &rows, int j, V *data) const {
        V entries[group][Chunks], dots[group] = {};
#pragma unroll
        for (int k = 0; k < group; k++) {
            Line column = lines[side + j + k];
#pragma unroll
            for (int c = 0; c < Chunks; c++) {
                V entry = rows.has(c) ? data[k * side + c * warp_threads] : V{};
                entry = entry.plus_product(rows.own[c].v, -column.w.conjugate())
                            .plus_product(rows.own[c].w, -column.v.conjugate());
                rows.sums[c] = rows.sums[c].plus_product(entry, column.x);
                dots[k] = dots[k].plus_product(entry.conjugate(), rows.own[c].x);
                entries[k][c] = entry;
            }
        }
#pragma unroll
        for (int k = 0; k < group; k++) {
#pragma unroll
            for (int c = 0; c < Chunks; c++) {
                if (rows.has(c)) {
                    data[k * side + c * warp_threads] = entries[k][c];
                }
            }
        }
        return sum_each_over_lanes(dots);
    }

    // Takes this warp's columns of the rows from `first`. Returns a term of the quadratic form.
    template <int Chunks>
    __device__ double update_rows(int first, int live_rows, int live_columns) const {
        int lane = static_cast<int>(threadIdx.x % warp_threads);
        int warp = static_cast<int>(threadIdx.x / warp_threads);
        int row = first + lane;
        Rows<Chunks> rows = {{}, {}, row + (Chunks - 1) * warp_threads < live_rows};
#pragma unroll
        for (int c = 0; c < Chunks; c++) {
            if (rows.has(c)) {
                rows.own[c] = lines[row + c * warp_threads];
            }
        }
        double quadratic = 0;
        auto keep = [&](int j, V dot) {
            j += lane % group;
            quadratic += (dot.widened().conjugate() * lines[side + j].x.widened()).part[0];
            if (lane < group) {
                column_sums[j] = first == 0 ? dot : column_sums[j] + dot;
            }
        };
        int j = warp * group;
#pragma unroll 1
        for (; j < min(live_columns, resident); j += warps * group) {
            keep(j, update_group(rows, j, near + row + j * side));
        }
#pragma unroll 1
        for (; j < live_columns; j += warps * group) {
            keep(j, update_group(rows, j, far + row + (j - resident) * side));
        }
#pragma unroll
        for (int c = 0; c < Chunks; c++) {
            if (rows.has(c)) {
                row_sums[row + c * warp_threads].by_warp[warp] = rows.sums[c];
            }
        }
        return quadratic;
    }

    template <int Chunks>
    __device__ double update_fewest_chunks(int first, int live_rows, int live_columns) const {
        if constexpr (Chunks < most_chunks) {
            if (live_rows - first > Chunks * warp_threads) {
                return update_fewest_chunks<Chunks + 1>(first, live_rows, live_columns);
            }
        }
        return update_rows<Chunks>(first, live_rows, live_columns);
    }

    // T = T - v w^H - w v^H in the leading rows and columns. After a barrier, the row sums give T
    // x, the column sums T^H x, and the quadratics the real part of x^H T x. Between two calls, at
    // most one column may be finished, so that a warp clears its sums before it falls idle.
    __device__ void update(int live_rows, int live_columns) const {
        if (static_cast<int>(threadIdx.x / warp_threads) * group > live_columns) {
            return;
        }
        double quadratic = 0;
        for (int first = 0; first < live_rows; first += most_chunks * warp_threads) {
            quadratic += update_fewest_chunks<1>(first, live_rows, live_columns);
        }
        quadratic = sum_over_lanes(quadratic, 1, group);
        if (threadIdx.x % warp_threads == 0) {
            quadratics[threadIdx.x / warp_threads] = quadratic;
        }
    }

    __device__ V row_sum(int row) const {
        return sum_of_terms<warps>([&](int warp) { return row_sums[row].by_warp[warp]; });
    }

    __device__ double quadratic() const {
        return sum_of_terms<warps>([&](int warp) { return quadratics[warp]; });
    }
};

} // namespace ketla

#endif
