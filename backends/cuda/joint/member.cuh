// One thread block's part in the reduction of a block; rounds.h describes the teams.
//
// A step reflects a column x, and then a row. Both halves have one form. With the reflector's
// vector v = (1, scale x) along one side, and for each line of the tile along that side:
//
//   multiply   sum = line . x, over the member's own entries
//   exchange   the peers send one another those sums, their parts of |x|^2, and the line's head
//   reflect    w = tau (head + scale sum), and the next x is head - w
//
// The update A = A - v w^H is put off: the next pass down the columns makes those of both halves.
#ifndef KETLA_BACKENDS_CUDA_JOINT_MEMBER_CUH
#define KETLA_BACKENDS_CUDA_JOINT_MEMBER_CUH

#include "backends/cuda/eigen/common.cuh"
#include "backends/cuda/joint/mail.cuh"

namespace ketla {

// The rows or the columns that a member has.
template <typename V>
struct Axis {
    struct alignas(16) Entry {
        V x, w;
    };

    Entry *entries;
    V *v;
    int peers, place;
    int origin, count; // the number in the block of the first one, and how many there are
    int live;          // those before this one are finished

    __device__ int number(int own) const {
        return origin + own * peers;
    }

    // Finishes the row or column of that number, and returns whether it was this member's.
    __device__ bool pass(int finished) {
        bool own = number(live) == finished;
        live += own;
        return own;
    }
};

// The table of sums has a column for each live line, and a last one for x itself. Its rows are the
// heads, the entries of x at the lines' numbers (for a Hermitian block), and then the parts of
// sums.
enum { HEADS, MIRRORED, FIRST_PART };

template <typename V>
struct Member {
    // Complex numbers need so many registers that more threads would spill them.
    static constexpr int member_threads = 512 / V::parts,
                         member_warps = member_threads / warp_threads;

    Axis<V> axes[CUDA_SIDES];
    V *table, *tile, *spill;
    int height, spilled; // of the tile, and its columns that are in the spill
    bool hermitian;

    __device__ static int thread() {
        return static_cast<int>(threadIdx.x);
    }

    __device__ V &at(int row, int col) const {
        return col < spilled ? spill[row + col * height] : tile[row + (col - spilled) * height];
    }

    // Calls body(columns, first, end) for the live columns in each kind of memory, so that each is
    // read by its own kind of instruction.
    template <typename Body>
    __device__ void for_each_memory(Body body) const {
        const Axis<V> &cols = axes[CUDA_COLS];
        if (cols.live < spilled) {
            body(spill, 0, cols.live, min(spilled, cols.count));
        }
        body(tile, spilled, max(cols.live, spilled), cols.count);
    }

    // An entry after the left update that is due, and after the right one if `both`.
    __device__ V updated(int row, int col, bool both) const {
        const Axis<V> &rows = axes[CUDA_ROWS], &cols = axes[CUDA_COLS];
        V x = at(row, col).plus_product(rows.v[row], -cols.entries[col].w.conjugate());
        return both ? x.plus_product(rows.entries[row].w, -cols.v[col].conjugate()) : x;
    }

    // A warp updates four columns at a time, and sums conj(entry) x down each.
    __device__ void multiply_columns(V *sums) const {
        constexpr int width = 4;
        const Axis<V> &rows = axes[CUDA_ROWS], &cols = axes[CUDA_COLS];
        int lane = thread() % warp_threads;
        for_each_memory([&](V *columns, int skipped, int first, int end) {
            for (int col = first + thread() / warp_threads * width; col < end;
                 col += member_warps * width) {
                V *data = columns + (col - skipped) * height;
                V left[width], right[width], totals[width] = {}, ahead[width] = {};
#pragma unroll
                for (int k = 0; k < width; k++) {
                    left[k] = -cols.entries[min(col + k, end - 1)].w.conjugate();
                    right[k] = -cols.v[min(col + k, end - 1)].conjugate();
                }
                auto load = [&](int row) {
#pragma unroll
                    for (int k = 0; k < width; k++) {
                        if (col + k < end && row < rows.count) {
                            ahead[k] = data[row + k * height];
                        }
                    }
                };
                load(rows.live + lane);
                for (int row = rows.live + lane; row < rows.count; row += warp_threads) {
                    auto own = rows.entries[row];
                    V v = rows.v[row], entries[width];
#pragma unroll
                    for (int k = 0; k < width; k++) {
                        entries[k] =
                            ahead[k].plus_product(v, left[k]).plus_product(own.w, right[k]);
                        totals[k] = totals[k].plus_product(entries[k].conjugate(), own.x);
                    }
                    load(row + warp_threads);
#pragma unroll
                    for (int k = 0; k < width; k++) {
                        if (col + k < end) {
                            data[row + k * height] = entries[k];
                        }
                    }
                }
                V total = sum_each_over_lanes(totals);
                if (lane < width && col + lane < end) {
                    sums[col + lane - cols.live] = total;
                }
            }
        });
    }

    // A thread sums entry x along a part of a row. Returns the number of parts.
    __device__ int multiply_rows(V *sums, int pitch) const {
        const Axis<V> &rows = axes[CUDA_ROWS], &cols = axes[CUDA_COLS];
        int warps =
            min(max((rows.count - rows.live + warp_threads - 1) / warp_threads, 1), member_warps);
        int parts = min(member_warps / warps, int{CUDA_ROW_PARTS}), stride = warps * warp_threads;
        int part = thread() / stride;
        for (int row = rows.live + thread() % stride; row < rows.count && part < parts;
             row += stride) {
            V v = -rows.v[row], total = {};
            for_each_memory([&](const V *columns, int skipped, int first, int end) {
#pragma unroll 8
                for (int col = first + part; col < end; col += parts) {
                    auto own = cols.entries[col];
                    V entry = columns[row + (col - skipped) * height];
                    total = total.plus_product(entry.plus_product(v, own.w.conjugate()), own.x);
                }
            });
            sums[part * pitch + row - rows.live] = total;
        }
        return parts;
    }

    // Fills the table with this member's share, and returns the number of parts of each sum. With
    // `has_head`, the head is the last finished index along the side.
    template <int Side>
    __device__ int multiply(bool has_head, int pitch) const {
        const Axis<V> &along = axes[Side], &lines = axes[!Side];
        int lane = thread() % warp_threads, last = pitch - 1;
        // The last warps have the least to do in the passes.
        for (int i = member_threads - 1 - thread(); has_head && i < pitch; i += member_threads) {
            if (i == last) {
                table[HEADS * pitch + i] = along.entries[along.live - 1].x;
            } else if (Side == CUDA_ROWS) {
                V entry = updated(along.live - 1, lines.live + i, true);
                at(along.live - 1, lines.live + i) = entry;
                table[HEADS * pitch + i] = entry.conjugate();
            } else {
                table[HEADS * pitch + i] = updated(lines.live + i, along.live - 1, false);
            }
        }
        V *sums = table + FIRST_PART * pitch;
        int parts = 1;
        if (Side == CUDA_ROWS) {
            multiply_columns(sums);
        } else {
            parts = multiply_rows(sums, pitch);
        }
        if (thread() / warp_threads == member_warps - 1) {
            double square = 0;
            for (int i = along.live + lane; i < along.count; i += warp_threads) {
                square += along.entries[i].x.square();
            }
            square = sum_over_lanes(square, 1, warp_threads);
            if (lane < parts) {
                sums[lane * pitch + last] = V::from({lane == 0 ? square : 0, 0});
            }
        }
        return parts;
    }

    __device__ V sum_of_parts(int line, int parts, int pitch) const {
        V sum = table[FIRST_PART * pitch + line];
#pragma unroll 4
        for (int part = 1; part < parts; part++) {
            sum = sum + table[(FIRST_PART + part) * pitch + line];
        }
        return sum;
    }

    // Hands deliver(row of the table, line, value) all that the peers need from this member.
    template <int Side, typename Deliver>
    __device__ void send(bool has_head, int parts, int pitch, Deliver deliver) const {
        const Axis<V> &along = axes[Side], &lines = axes[!Side];
        for (int i = thread(); i < pitch; i += member_threads) {
            deliver(FIRST_PART + along.place, i, sum_of_parts(i, parts, pitch));
            if (has_head) {
                deliver(HEADS, i, table[HEADS * pitch + i]);
            }
            int distance = lines.number(lines.live + i) - along.origin;
            if (Side == CUDA_ROWS && hermitian && i < pitch - 1 && distance % along.peers == 0) {
                deliver(MIRRORED, i, along.entries[distance / along.peers].x);
            }
        }
    }

    // Waits for so many rows of the table, of which the one for mirrored entries may be left out.
    __device__ void receive(const Message *box, uint32_t stamp, int rows, int pitch,
                            bool mirrors) const {
        constexpr int depth = 4 * V::parts;
        int gap_start = (MIRRORED * pitch + (mirrors ? pitch - 1 : 0)) * V::parts;
        int gap = FIRST_PART * pitch * V::parts - gap_start, count = rows * pitch * V::parts - gap;
        auto place = [=](int i) { return i < gap_start ? i : i + gap; };
        for (int first = thread(); first < count; first += depth * member_threads) {
            Message got[depth] = {};
            for (bool whole = false; !whole;) {
#pragma unroll
                for (int k = 0; k < depth; k++) {
                    if (first + k * member_threads < count && !got[k].has(stamp)) {
                        got[k].read(box + place(first + k * member_threads));
                    }
                }
                whole = true;
#pragma unroll
                for (int k = 0; k < depth; k++) {
                    whole &= first + k * member_threads >= count || got[k].has(stamp);
                }
            }
#pragma unroll
            for (int k = 0; k < depth; k++) {
                if (first + k * member_threads < count) {
                    reinterpret_cast<double *>(table)[place(first + k * member_threads)] =
                        got[k].number();
                }
            }
        }
    }
};

} // namespace ketla

#endif
