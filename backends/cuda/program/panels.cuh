// A panel is one step's share of a factor, in shared memory: some rows of a or columns of b, which
// are its "outer" index, by the terms of the step.
//
// It is a row of squares, each of which lies as the factor does. So either orientation is copied in
// whole lines, and only a thread's places within a square depend on it.
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_PANELS_CUH
#define KETLA_BACKENDS_CUDA_PROGRAM_PANELS_CUH

#include "backends/cuda/program/records.cuh"

namespace ketla {

constexpr int step_terms = CUDA_STEP_TERMS;
constexpr int square = step_terms;

// Returns where the square of an outer index starts.
__host__ __device__ constexpr int square_of(int outer) {
    return outer / square * square * square;
}

// Each line is shuffled, so that the entries which a warp reads together lie in different banks.
template <typename V>
__device__ int place_in_line(unsigned line, unsigned position) {
    unsigned shuffle = sizeof(V) == 4   ? line / 2 % 4 * 4
                       : sizeof(V) == 8 ? (line ^ (line / 4)) % 2 * 8 + (line & 2) * 2
                                        : line % 2 * 4 + (line & 2);
    return static_cast<int>(line * square + (position ^ shuffle));
}

template <typename V>
__device__ int place_of(unsigned outer, unsigned term, bool along_terms) {
    return square_of(static_cast<int>(outer)) + (along_terms
                                                     ? place_in_line<V>(outer % square, term)
                                                     : place_in_line<V>(term, outer % square));
}

// A thread's place in a panel. It counts bytes and passes through a shuffle, or else the compiler
// would work it out again in every step to save a register.
template <typename V>
struct Place {
    int bytes;

    __device__ Place() {}

    __device__ explicit Place(int entries)
        : bytes(__shfl_sync(whole_warp, entries * static_cast<int>(sizeof(V)), lane_in_warp())) {}

    // A place is the exclusive or of those that its outer index and its term have alone, so the
    // second may be given here.
    __device__ V *in(V *panel, int of_term = 0) const {
        return reinterpret_cast<V *>(reinterpret_cast<char *>(panel) +
                                     (bytes ^ of_term * static_cast<int>(sizeof(V))));
    }
};

template <int Width, typename V>
__device__ void start_copy_if(bool wanted, V *target, const V *source) {
#if __CUDA_ARCH__ >= 800
    constexpr int bytes = Width * sizeof(V);
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(target));
    if constexpr (bytes == 16) {
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.cg.shared.global [%0], "
                     "[%1], 16; }" ::"r"(address),
                     "l"(source), "r"(int{wanted}));
    } else {
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.ca.shared.global [%0], "
                     "[%1], %3; }" ::"r"(address),
                     "l"(source), "r"(int{wanted}), "n"(bytes));
    }
#else
    for (int i = 0; i < Width && wanted; i++) {
        target[i] = source[i];
    }
#endif
}

__device__ inline void end_group_of_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all threads' copies, but for their latest groups.
template <int Pending>
__device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
    __syncthreads();
}

// Copies a factor's panels, one after another. A thread has two entries in one line of each square.
// They are a pair for one copy where the factor is aligned, and else half a line apart. What lies
// past the outer extent stays as it was, since it reaches only sums that are not written.
template <typename V, int Extent>
struct PanelReader {
    static constexpr int half_line = square / 2, threads = square * half_line;
    static constexpr bool has_pairs = sizeof(V) < 16;

    const char *next;              // this thread's first entry in the next square
    int64_t square_gap, panel_gap; // in bytes; the second leads on from a panel's last square
    Place<V> places[2];
    int terms[2], outer_left[2];
    int pairs_left, singles_left[2]; // the outer_left of those copies that this panel needs
    bool along_terms, paired;

    __device__ PanelReader(const V *corner, int64_t outer_stride, int64_t term_stride, int extent)
        : square_gap(square * outer_stride * sizeof(V)),
          panel_gap((step_terms * term_stride - (Extent - square) * outer_stride) * sizeof(V)),
          along_terms(term_stride == 1) {
        paired = has_pairs && reinterpret_cast<uintptr_t>(corner) % (2 * sizeof(V)) == 0 &&
                 (along_terms ? outer_stride : term_stride | extent) % 2 == 0;
        int line = static_cast<int>(threadIdx.x / half_line);
        int own = static_cast<int>(threadIdx.x % half_line);
#pragma unroll
        for (int i = 0; i < 2; i++) {
            int position = paired ? 2 * own + i : own + i * half_line;
            places[i] = Place<V>(place_in_line<V>(line, position));
            terms[i] = along_terms ? position : line;
            outer_left[i] = extent - (along_terms ? line : position);
        }
        next = reinterpret_cast<const char *>(corner + (extent - outer_left[0]) * outer_stride +
                                              terms[0] * term_stride);
    }

    // The panel has so many terms, which may be none.
    __device__ void begin_panel(int count) {
        bool together = paired && terms[1] < count;
        pairs_left = together ? outer_left[0] : 0;
        singles_left[0] = !together && terms[0] < count ? outer_left[0] : 0;
        singles_left[1] = !together && terms[1] < count ? outer_left[1] : 0;
    }

    // The squares must come in order.
    __device__ void start_square(V *panel, int outer) {
        const V *source = reinterpret_cast<const V *>(next);
        if constexpr (has_pairs) {
            start_copy_if<2>(outer < pairs_left, places[0].in(panel) + square_of(outer), source);
        }
        for (int i = 0; i < 2; i++) {
            start_copy_if<1>(outer < singles_left[i], places[i].in(panel) + square_of(outer),
                             source + i * half_line);
        }
        next += outer + square < Extent ? square_gap : panel_gap;
    }

    // A last panel with fewer terms is filled up with zeros.
    __device__ void fill_up(V *panel, int count) const {
#pragma unroll
        for (int outer = 0; outer < Extent; outer += square) {
            for (int i = 0; i < 2; i++) {
                if (terms[i] >= count) {
                    places[i].in(panel)[square_of(outer)] = {};
                }
            }
        }
    }
};

} // namespace ketla

#endif
