// A panel is one step's share of a factor, in shared memory: some rows of a or columns of b, which
// are its "outer" index, by the terms of the step.
//
// It is made of patches of 4 x 4 entries, each of which lies as the factor does. So either
// orientation is copied without transposing, and only a thread's offset within a patch depends on
// it. The padding spreads a line of patches over the banks in both directions.
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_PANELS_CUH
#define KETLA_BACKENDS_CUDA_PROGRAM_PANELS_CUH

#include "backends/cuda/program/records.cuh"

namespace ketla {

constexpr int step_terms = CUDA_STEP_TERMS;
constexpr int patch = 4;

template <typename V>
struct Panel {
    static constexpr int term_pitch = patch * patch + patch;
    static constexpr int outer_pitch =
        step_terms / patch * term_pitch + (sizeof(V) > sizeof(float) ? patch : 0);

    // For indices that are multiples of the patch.
    __host__ __device__ static constexpr int offset(int outer, int term) {
        return outer / patch * outer_pitch + term / patch * term_pitch;
    }

    // A patch of the widest type covers the banks twice, so half of its lines are rotated.
    __device__ static int place(unsigned outer, unsigned term, bool along_terms) {
        unsigned line = (along_terms ? outer : term) % patch;
        unsigned position = (along_terms ? term : outer) % patch;
        return static_cast<int>(outer / patch * outer_pitch + term / patch * term_pitch +
                                line * patch + (position ^ (sizeof(V) == 16 ? line & 2 : 0)));
    }
};

// Starts to copy `count` of `Width` entries, and fills up with zeros.
template <int Width, typename V>
__device__ void start_copy(V *target, const V *source, int count) {
#if __CUDA_ARCH__ >= 800
    constexpr int size = sizeof(V);
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(target));
    if constexpr (Width * size == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(source),
                     "r"(count * size));
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(source),
                     "n"(size), "r"(count * size));
    }
#else
    for (int i = 0; i < Width; i++) {
        target[i] = i < count ? source[i] : V{};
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

// Copies a factor's panels, one after another. A panel is a row of squares, and a square has as
// many lines in the factor's memory as a step has terms. A thread has the same places in each
// square.
template <typename V, int Extent, int Threads>
struct PanelReader {
#if __CUDA_ARCH__ >= 800
    static constexpr int widest = 16 / sizeof(V);
#else
    static constexpr int widest = 1;
#endif
    static constexpr int square = step_terms;

    const V *next;
    int64_t line_stride;
    int place, term, outer_left;
    bool along_terms, wide;

    __device__ PanelReader(const V *corner, int64_t outer_stride, int64_t term_stride, int extent)
        : line_stride(term_stride == 1 ? outer_stride : term_stride),
          along_terms(term_stride == 1) {
        wide = widest > 1 && reinterpret_cast<uintptr_t>(corner) % 16 == 0 &&
               line_stride % widest == 0;
        unsigned entry = threadIdx.x * (wide ? widest : 1);
        unsigned position = entry % square, line = entry / square % square;
        unsigned outer = entry / (square * square) * square + (along_terms ? line : position);
        term = static_cast<int>(along_terms ? position : line);
        next = corner + outer * outer_stride + term * term_stride;
        place = Panel<V>::place(outer, term, along_terms);
        outer_left = extent - static_cast<int>(outer);
    }

    // Terms past the end become zeros. What lies past the outer extent stays as it was, since it
    // reaches only sums that are not written.
    template <int Width>
    __device__ void copy(V *panel, int terms) const {
        constexpr int lines_at_once = Threads * Width / square;
        constexpr int jump = lines_at_once > square ? lines_at_once : square;
        static_assert(Extent % jump == 0 && lines_at_once % patch == 0);
        int64_t outer_stride = along_terms ? line_stride : 1;
#pragma unroll
        for (int line = 0; line < square; line += lines_at_once) {
            const V *first = next + line * line_stride;
            V *target = panel + place +
                        (along_terms ? Panel<V>::offset(line, 0) : Panel<V>::offset(0, line));
            int left = outer_left - (along_terms ? line : 0);
            int terms_left = terms - term - (along_terms ? 0 : line);
            auto copy_squares = [&](int count) {
                const V *source = first;
#pragma unroll
                for (int outer = 0; outer < Extent; outer += jump, source += jump * outer_stride) {
                    if (outer + (along_terms ? 1 : Width) <= left) {
                        start_copy<Width>(target + Panel<V>::offset(outer, 0), source, count);
                    }
                }
            };
            if (terms == step_terms) {
                copy_squares(Width);
            } else {
                copy_squares(terms_left <= 0 ? 0 : along_terms ? min(terms_left, Width) : Width);
            }
            // The outer extent may end within one of this thread's copies.
            if (int rest = left % jump; !along_terms && rest > 0 && rest < Width) {
                start_copy<Width>(target + Panel<V>::offset(left - rest, 0), first + left - rest,
                                  terms_left > 0 ? rest : 0);
            }
        }
    }

    __device__ void start(V *panel, int terms) {
        if (wide) {
            copy<widest>(panel, terms);
        } else {
            copy<1>(panel, terms);
        }
        next += step_terms * (along_terms ? 1 : line_stride);
    }
};

} // namespace ketla

#endif
