// Where the entries of a gather's tile lie in a window. Each of the three kinds of tile has
// visit(window, strides, body), which calls body(k, address) for the k-th of a thread's entries if
// it exists. A whole warp must call it.
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_WINDOWS_CUH
#define KETLA_BACKENDS_CUDA_PROGRAM_WINDOWS_CUH

#include "backends/cuda/program/records.cuh"

namespace ketla {

constexpr int side = CUDA_GATHER_SIDE;
constexpr int depth = CUDA_GATHER_ENTRIES / warp_threads; // entries for each thread

// Offsets count bytes here, which spares a shift for each entry.
template <typename V>
__device__ int64_t step_of(const int64_t *strides, int mode) {
    return __ldg(strides + mode) * static_cast<int64_t>(sizeof(V));
}

template <typename V>
__device__ V *moved(V *address, int64_t bytes) {
    return reinterpret_cast<V *>(reinterpret_cast<uintptr_t>(address) + bytes);
}

__device__ inline int64_t entries_of(const int64_t *extents, int first, int end) {
    int64_t entries = 1;
#pragma unroll 1
    for (int i = first; i < end; i++) {
        entries *= __ldg(extents + i);
    }
    return entries;
}

// The index counts through the modes from `first` up to `end`.
template <typename V>
__device__ int64_t offset_of(int64_t index, const int64_t *extents, const int64_t *strides,
                             int first, int end) {
    int64_t offset = 0;
#pragma unroll 1
    for (int i = first; i < end - 1; i++) {
        int64_t extent = __ldg(extents + i), rest = index / extent;
        offset += (index - rest * extent) * step_of<V>(strides, i);
        index = rest;
    }
    return offset + index * step_of<V>(strides, end - 1);
}

// A run of entries in the target's order, as positions in lines along the first mode. Those are the
// same in all windows. With more than two modes, each lane works out where one line starts.
struct Lines {
    const int64_t *extents;
    int modes;
    unsigned first_line, line_count, lines[depth], positions[depth];

    // The indices must fit 31 bits, and there must be a lane for each line that needs one.
    __device__ static bool suit(const int64_t *extents, int modes, int64_t tile) {
        int64_t length = __ldg(extents);
        return tile < INT32_MAX / CUDA_GATHER_ENTRIES && length < INT32_MAX &&
               (modes <= 2 || length > depth);
    }

    __device__ Lines(const int64_t *extents, int modes, int64_t tile)
        : extents(extents), modes(modes),
          line_count(
              static_cast<unsigned>(min(entries_of(extents, 1, modes), int64_t{INT32_MAX}))) {
        auto length = static_cast<unsigned>(__ldg(extents));
        auto entry = static_cast<unsigned>(tile * CUDA_GATHER_ENTRIES + lane_in_warp());
        unsigned line = entry / length, position = entry % length;
        first_line = __shfl_sync(whole_warp, line, 0);
#pragma unroll
        for (int k = 0; k < depth; k++) {
            lines[k] = line;
            positions[k] = position;
            position += warp_threads % length;
            line += warp_threads / length + (position >= length);
            position -= position >= length ? length : 0;
        }
    }

    __device__ bool turns(const int64_t *) const {
        return false;
    }

    template <typename V, typename Body>
    __device__ void visit(V *window, const int64_t *strides, Body body) const {
        auto visit_lines = [&](auto start_of) {
            int64_t step = step_of<V>(strides, 0);
#pragma unroll
            for (int k = 0; k < depth; k++) {
                V *entry = moved(moved(window, start_of(lines[k])), positions[k] * step);
                if (lines[k] < line_count) {
                    body(k, entry);
                }
            }
        };
        if (modes <= 2) {
            int64_t step = step_of<V>(strides, modes - 1);
            visit_lines([&](unsigned line) { return line * step; });
        } else {
            int64_t start = offset_of<V>(first_line + lane_in_warp(), extents, strides, 1, modes);
            visit_lines([&](unsigned line) {
                return __shfl_sync(whole_warp, start, static_cast<int>(line - first_line));
            });
        }
    }
};

// Divides first + i by an extent, for small i and without a division for each.
struct Quotients {
    static constexpr int64_t longest_period = 1 << 15;

    int64_t first;
    unsigned phase, reciprocal;

    __device__ Quotients(int64_t dividend, int64_t extent) : first(dividend / extent) {
        int64_t room = (first + 1) * extent - dividend;
        auto period = static_cast<unsigned>(min(extent, int64_t{longest_period}));
        phase = period - static_cast<unsigned>(min(room, int64_t{longest_period}));
        reciprocal = 0x80000000U / period + 1;
    }

    __device__ unsigned beyond_first(unsigned i) const {
        return __umulhi(2 * (i + phase), reciprocal);
    }
};

// Any run of entries in the target's order. Entry e lies at e strides[0], plus a jump for each time
// that a mode has come to its end.
struct Run {
    const int64_t *extents;
    int modes, length;
    int64_t first;

    __device__ Run(const int64_t *extents, int modes, int64_t tile)
        : extents(extents), modes(modes), first(tile * CUDA_GATHER_ENTRIES) {
        int64_t left = entries_of(extents, 0, modes) - first;
        length = static_cast<int>(min(left, int64_t{CUDA_GATHER_ENTRIES}));
    }

    __device__ bool turns(const int64_t *) const {
        return false;
    }

    template <typename V, typename Body>
    __device__ void visit(V *window, const int64_t *strides, Body body) const {
        int64_t step = step_of<V>(strides, 0), passed = first, offsets[depth];
        unsigned counts[depth];
        window = moved(window, passed * step);
#pragma unroll
        for (int k = 0; k < depth; k++) {
            counts[k] = k * warp_threads + lane_in_warp();
            offsets[k] = counts[k] * step;
        }
#pragma unroll 1
        for (int i = 1; i < modes; i++) {
            int64_t extent = __ldg(extents + i - 1), jump = step_of<V>(strides, i) - extent * step;
            Quotients ends(passed, extent);
            passed = ends.first;
            step = step_of<V>(strides, i);
            window = moved(window, passed * jump);
#pragma unroll
            for (int k = 0; k < depth; k++) {
                counts[k] = ends.beyond_first(counts[k]);
                offsets[k] += counts[k] * jump;
            }
        }
#pragma unroll
        for (int k = 0; k < depth; k++) {
            if (k * warp_threads + lane_in_warp() < length) {
                body(k, moved(window, offsets[k]));
            }
        }
    }
};

// A square of the matrix whose rows are the modes before the turn. Half of the lanes work out the
// offsets of its rows, and the other half those of its columns. Neighbouring lanes take
// neighbouring rows, or columns if the window turns.
struct Square {
    const int64_t *extents;
    int modes, turn, rows, cols;
    int64_t index; // of this lane's row or column

    __device__ Square(const int64_t *extents, int modes, int turn, int64_t tile)
        : extents(extents), modes(modes), turn(turn) {
        int64_t height = entries_of(extents, 0, turn), width = entries_of(extents, turn, modes);
        int64_t down = divide_up(height, side), across = tile / down;
        int64_t top = (tile - across * down) * side, left = across * side;
        rows = static_cast<int>(min(height - top, int64_t{side}));
        cols = static_cast<int>(min(width - left, int64_t{side}));
        index = (lane_in_warp() < side ? top : left) + fast();
    }

    __device__ static int fast() {
        return lane_in_warp() % side;
    }

    __device__ static int slow(int k) {
        return k * (warp_threads / side) + lane_in_warp() / side;
    }

    __device__ bool turns(const int64_t *strides) const {
        return __ldg(strides + turn) < __ldg(strides);
    }

    template <typename V, typename Body>
    __device__ void visit(V *window, const int64_t *strides, Body body) const {
        bool turned = turns(strides), has_row = lane_in_warp() < side;
        int64_t offset =
            offset_of<V>(index, extents, strides, has_row ? 0 : turn, has_row ? turn : modes);
        window = moved(window, __shfl_sync(whole_warp, offset, fast() + (turned ? side : 0)));
        int count = fast() >= (turned ? cols : rows) ? 0 : turned ? rows : cols;
#pragma unroll
        for (int k = 0; k < depth; k++) {
            V *entry =
                moved(window, __shfl_sync(whole_warp, offset, slow(k) + (turned ? 0 : side)));
            if (slow(k) < count) {
                body(k, entry);
            }
        }
    }
};

} // namespace ketla

#endif
