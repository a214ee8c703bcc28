// Any number of moves in one launch, entry by entry in the order of each target. Large permutations
// leave the list for the tiled kernel.
#include "backends/cuda/ragged/lists.cuh"
#include "backends/cuda/tensor/move.cuh"

namespace ketla {
namespace {

constexpr int tile_entries = 2 * block_threads;
constexpr int64_t least_tiled_entries = 1 << 16;

template <typename V>
struct Parts {
    typename V::Real part[V::parts];
};

struct Item {
    void *data[KT_SIDES];
    int64_t entries, first_tile, first_mode, end_mode;
};

// The items and then their modes. A short list travels with the launch, which spares a copy.
struct List {
    const Item *uploaded;
    int64_t count, tiles;
    int64_t words[128];
};

template <typename V>
__global__ void list_kernel(const __grid_constant__ List list, Update<V> update, bool multiplies,
                            bool conjugates_factor) {
    const Item *items =
        list.uploaded != nullptr ? list.uploaded : reinterpret_cast<const Item *>(list.words);
    const auto *modes = reinterpret_cast<const kt_mode *>(items + list.count);
    for (int64_t tile = blockIdx.x; tile < list.tiles; tile += gridDim.x) {
        Item item = owner_of(tile, items, list.count);
        int64_t first = (tile - item.first_tile) * tile_entries;
        for (int64_t entry = first + threadIdx.x; entry < min(first + tile_entries, item.entries);
             entry += block_threads) {
            Parts<V> *at[KT_SIDES];
            for (int side = 0; side < KT_SIDES; side++) {
                at[side] = static_cast<Parts<V> *>(item.data[side]);
            }
            for (int64_t i = item.first_mode, rest = entry; i < item.end_mode; i++) {
                int64_t own = rest % modes[i].extent;
                rest /= modes[i].extent;
                for (int side = 0; side < KT_SIDES; side++) {
                    at[side] += own * modes[i].strides[side];
                }
            }
            V x = {};
            if (update.reads_source) {
                x = update.template as<V>(*at[KT_A]).conjugated_if(update.conjugates);
            }
            if (update.reads_source && multiplies) {
                x = x * update.template as<V>(*at[KT_B]).conjugated_if(conjugates_factor);
            }
            update.apply(x, at[KT_C]);
        }
    }
}

bool suits_tiles(const kt_moves &how, const kt_move &move) {
    uintptr_t addresses =
        reinterpret_cast<uintptr_t>(move.data[KT_A]) | reinterpret_cast<uintptr_t>(move.data[KT_C]);
    return !how.multiplies && !kt_is_zero(how.alpha) &&
           addresses % ketla_dtype_size(how.dtype) == 0 &&
           kt_entries_of(&move) >= least_tiled_entries;
}

template <typename V>
void move_all(kt_lane *lane, const kt_moves &how) {
    int64_t count = 0, mode_count = 0, tiles = 0;
    for (const kt_move *move = how.list; move < how.list + how.count; move++) {
        count += !suits_tiles(how, *move);
        mode_count += suits_tiles(how, *move) ? 0 : move->count;
    }
    int64_t bytes = count * sizeof(Item) + mode_count * sizeof(kt_mode);
    auto *items = reinterpret_cast<Item *>(take_on_host<char>(lane, bytes));
    if (items == nullptr) {
        return;
    }
    auto *modes = reinterpret_cast<kt_mode *>(items + count);
    int64_t listed = 0, first_mode = 0;
    for (const kt_move *move = how.list; move < how.list + how.count; move++) {
        if (!suits_tiles(how, *move)) {
            memcpy(modes + first_mode, move->modes, move->count * sizeof *modes);
            items[listed++] = {{move->data[KT_A], move->data[KT_B], move->data[KT_C]},
                               kt_entries_of(move),
                               tiles,
                               first_mode,
                               first_mode + move->count};
            first_mode += move->count;
            tiles += divide_up(kt_entries_of(move), tile_entries);
        }
    }
    List list = {nullptr, count, tiles};
    if (bytes <= static_cast<int64_t>(sizeof list.words)) {
        memcpy(list.words, items, bytes);
    } else {
        list.uploaded =
            reinterpret_cast<const Item *>(upload(lane, reinterpret_cast<char *>(items), bytes));
    }
    if (count > 0) {
        launch(lane, list_kernel<V>, tiles, block_threads, list, Update<V>(how), how.multiplies,
               how.conjugated[KT_B]);
    }
    for (const kt_move *move = how.list; move < how.list + how.count; move++) {
        if (suits_tiles(how, *move)) {
            move_by_tiles(lane, how, *move);
        }
    }
}

} // namespace
} // namespace ketla

void cuda_move(kt_lane *lane, const kt_moves *moves) {
    ketla::with_value(moves->dtype,
                      [&](auto value) { ketla::move_all<decltype(value)>(lane, *moves); });
}
