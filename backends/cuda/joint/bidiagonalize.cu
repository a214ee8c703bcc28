// One round of the reduction to bidiagonal form (Golub and Kahan, 1965): A = Q B P^H, with B real.
// A Hermitian block takes the same reflectors on both sides, which leaves it tridiagonal.
#include "backends/cuda/joint/member.cuh"
#include "backends/cuda/joint/tiles.cuh"
#include "backends/cuda/ragged/lists.cuh"

namespace ketla {
namespace {

// A member with all that it needs to know of its block.
template <typename V>
struct Reducer : Member<V> {
    using Member<V>::axes;
    using Member<V>::member_threads;
    using Member<V>::table;
    using Member<V>::thread;
    using Member<V>::hermitian;

    int extents[CUDA_SIDES];
    V *reflectors[CUDA_SIDES], *taus[CUDA_SIDES];
    double *bidiagonal;
    // For each side, the peers have two boxes of this size, which they use in turn. Nobody writes
    // to a box again before all have sent their next sums, and so have read it.
    Message *boxes[CUDA_SIDES];
    int box_sizes[CUDA_SIDES];

    __device__ Reducer(const cuda_block &block, const cuda_team &team, int member,
                       bool is_hermitian, V *memory) {
        const int places[] = {member % team.peers[CUDA_ROWS], member / team.peers[CUDA_ROWS]};
        int shares = team.shares[CUDA_ROWS] + team.shares[CUDA_COLS];
#pragma unroll
        for (int side = 0; side < CUDA_SIDES; side++) {
            int skipped = side * team.shares[CUDA_ROWS], peers = team.peers[side];
            int origin = team.first + places[side];
            extents[side] = block.extents[side];
            axes[side] = {reinterpret_cast<typename Axis<V>::Entry *>(memory) + skipped,
                          memory + 2 * shares + skipped,
                          peers,
                          places[side],
                          origin,
                          (extents[side] - origin + peers - 1) / peers,
                          0};
            reflectors[side] = static_cast<V *>(block.reflectors[side]);
            taus[side] = static_cast<V *>(block.taus[side]);
            box_sizes[side] = (FIRST_PART + peers) * (team.shares[!side] + 1) * V::parts;
            boxes[side] = static_cast<Message *>(block.mail[side]) +
                          (peers > 1 ? 2 * places[!side] * box_sizes[side] : 0);
        }
        table = memory + 3 * shares;
        this->tile = memory + team.tile_start;
        this->height = team.shares[CUDA_ROWS];
        this->spilled = team.spilled;
        this->spill = static_cast<V *>(block.spill) + int64_t{member} * this->height * team.spilled;
        hermitian = is_hermitian;
        bidiagonal = block.bidiagonal;
    }

    // Calls body(own row, own column, place in the block) for the live entries.
    template <typename Body>
    __device__ void for_each_entry(Body body) const {
        const Axis<V> &rows = axes[CUDA_ROWS], &cols = axes[CUDA_COLS];
        int live_rows = rows.count - rows.live, entries = live_rows * (cols.count - cols.live);
#pragma unroll 4
        for (int i = thread(); i < entries; i += member_threads) {
            int row = rows.live + i % live_rows, col = cols.live + i / live_rows;
            body(row, col, rows.number(row) + int64_t{cols.number(col)} * extents[CUDA_ROWS]);
        }
    }

    // The first round scales the block. It takes one with NaN or Inf as zeros.
    __device__ void load(const cuda_block &block, int first) const {
        const V *__restrict__ work = static_cast<const V *>(block.work);
        int exponent = first == 0 ? input_exponent(block) : 0;
        double halves[] = {scalbn(1.0, -exponent / 2), scalbn(1.0, exponent / 2 - exponent)};
        bool finite = isfinite(largest_part(block));
        auto entry = [=](int64_t place) {
            return finite ? work[place] * halves[0] * halves[1] : V{};
        };
        for_each_entry([&](int row, int col, int64_t place) { this->at(row, col) = entry(place); });
#pragma unroll
        for (int side = 0; side < CUDA_SIDES; side++) {
            for (int i = thread(); i < axes[side].count; i += member_threads) {
                int64_t place = axes[side].number(i) + int64_t{first} * extents[CUDA_ROWS];
                axes[side].entries[i] = {side == CUDA_ROWS ? entry(place) : V{}, V{}};
                axes[side].v[i] = V{};
            }
        }
        __syncthreads();
    }

    __device__ void store(const cuda_block &block) const {
        V *work = static_cast<V *>(block.work);
        for_each_entry(
            [&](int row, int col, int64_t place) { work[place] = this->updated(row, col, true); });
    }

    // Returns the number of parts that each sum in the table then has.
    template <int Side>
    __device__ int exchange(int step, bool has_head, int parts, int pitch) const {
        bool mirrors = Side == CUDA_ROWS && hermitian;
        int peers = axes[Side].peers;
        if (peers == 1) {
            // A line's thread reads its mirrored entry itself, so this needs no barrier.
            const Axis<V> &lines = axes[!Side];
            for (int i = thread(); mirrors && i < pitch - 1; i += member_threads) {
                table[MIRRORED * pitch + i] =
                    axes[Side].entries[lines.number(lines.live + i) - axes[Side].origin].x;
            }
            return parts;
        }
        Message *box = boxes[Side] + step % 2 * box_sizes[Side];
        auto stamp = static_cast<uint32_t>(step + 1);
        this->template send<Side>(has_head, parts, pitch, [=](int row, int line, V value) {
#pragma unroll
            for (int i = 0; i < V::parts; i++) {
                Message::of(value.part[i], stamp).write(box + (row * pitch + line) * V::parts + i);
            }
        });
        __syncthreads();
        this->receive(box, stamp, FIRST_PART + peers, pitch, mirrors);
        __syncthreads();
        return peers;
    }

    template <int Side>
    __device__ void reflect(int step, bool has_head, int parts, int pitch) const {
        const Axis<V> &along = axes[Side], &lines = axes[!Side];
        int first = along.live - has_head, last = pitch - 1;
        if (thread() >= max(along.count - first, pitch)) {
            return;
        }
        // A thread's first sum is formed beside the norm, since each is a chain of loads.
        V square = {}, first_sum = {};
#pragma unroll 4
        for (int part = FIRST_PART; part < FIRST_PART + parts; part++) {
            square = square + table[part * pitch + last];
            first_sum = first_sum + table[part * pitch + min(thread(), last)];
        }
        Reflector<V> h(table[HEADS * pitch + last], square.part[0]);
        for (int i = thread(); i < last; i += member_threads) {
            V head = table[HEADS * pitch + i];
            V sum = i == thread() ? first_sum : this->sum_of_parts(i, parts, pitch);
            V w = h.tau * head.plus_product(h.scale, sum);
            bool mirrors = Side == CUDA_ROWS && hermitian;
            lines.entries[lines.live + i] = {mirrors ? table[MIRRORED * pitch + i] : head - w, w};
        }
        bool records = lines.place == 0 && (Side == CUDA_COLS || !hermitian);
        for (int i = first + thread(); i < along.count; i += member_threads) {
            V v = along.v[i] = i < along.live ? V::from({1, 0}) : along.entries[i].x * h.scale;
            if (records) {
                reflectors[Side][along.number(i) + int64_t{step} * extents[Side]] = v;
            }
        }
        if (records && has_head && thread() == 0) {
            taus[Side][step] = h.tau;
            bidiagonal[Side * extents[CUDA_COLS] + step] = h.head.part[0];
        }
    }

    // Takes half a step, with a reflector that starts at the row or column `head`.
    template <int Side>
    __device__ void take_half(int step, int head) {
        bool has_head = axes[Side].pass(head);
        int pitch = axes[!Side].count - axes[!Side].live + 1;
        int parts = this->template multiply<Side>(has_head, pitch);
        __syncthreads();
        reflect<Side>(step, has_head, exchange<Side>(step, has_head, parts, pitch), pitch);
        __syncthreads();
    }

    // The head of each reflector stays live for the other half of a Hermitian block's step, and
    // that of a row's reflector until the next step, in case the round ends.
    __device__ void take_step(int step) {
        Axis<V> &rows = axes[CUDA_ROWS], &cols = axes[CUDA_COLS];
        cols.pass(step);
        if (hermitian && rows.pass(step) && cols.place == 0 && thread() == 0) {
            bidiagonal[step] = rows.entries[rows.live - 1].x.part[0];
        }
        bool is_last = step + 1 == extents[CUDA_COLS];
        int live_rows = rows.live, live_cols = cols.live;
        if (!hermitian || !is_last) {
            take_half<CUDA_ROWS>(step, step + hermitian);
        }
        rows.live = hermitian ? live_rows : rows.live;
        if (!is_last) {
            take_half<CUDA_COLS>(step, step + 1);
        }
        cols.live = live_cols;
    }
};

template <typename V>
__global__ void __launch_bounds__(Member<V>::member_threads, 1)
    round_kernel(const cuda_block *blocks, cuda_round round, bool hermitian) {
    extern __shared__ double2 memory[];
    for (int64_t member = blockIdx.x; member < round.members; member += gridDim.x) {
        const cuda_team team = owner_of(member, round.teams, round.count);
        const cuda_block &block = blocks[team.block];
        Reducer<V> own(block, team, static_cast<int>(member - team.first_tile), hermitian,
                       reinterpret_cast<V *>(memory));
        own.load(block, team.first);
        for (int step = team.first; step < team.end; step++) {
            own.take_step(step);
        }
        if (team.end < own.extents[CUDA_COLS]) {
            own.store(block);
        }
        __syncthreads();
    }
}

template <typename V>
bool launch_round(kt_lane *lane, const cuda_batch *batch, const cuda_round &round) {
    constexpr int member_threads = Member<V>::member_threads;
    Grid grid = {round.members, 1, round.shared_bytes};
    const cuda_block *blocks = batch->on_device.blocks;
    allow_shared_memory(lane, round_kernel<V>, 0);
    if (round.members > round.count) {
        return launch_together(lane, round_kernel<V>, grid, member_threads, blocks, round,
                               batch->hermitian);
    }
    launch(lane, round_kernel<V>, grid, member_threads, blocks, round, batch->hermitian);
    return true;
}

} // namespace
} // namespace ketla

bool cuda_launch_round(kt_lane *lane, const cuda_batch *batch, const cuda_round *round) {
    using namespace ketla;
    return ketla_dtype_is_complex(batch->dtype)
               ? launch_round<Value<double, 2>>(lane, batch, *round)
               : launch_round<Value<double, 1>>(lane, batch, *round);
}
