/* Sharing the multiprocessors among the blocks, round by round.
 *
 * A step is a pass over shared memory and two exchanges, so it takes some microseconds however
 * small the block is. The blocks with the most steps left therefore go first, each with the
 * smallest team that holds it. Multiprocessors that are left over go to the team that would finish
 * last. Blocks shrink as they are reduced, so each round has room for more of them. */
#include "backends/cuda/joint/rounds.h"

#include <stdlib.h>

enum { MOST_PEERS = 16, LEAST_SHARE = 32, LARGEST_EXTENT = 1 << 14 };

/* A round takes this share of the steps that the widest block has left, and at least so many. It is
 * shorter while other blocks are waiting for room. */
enum { OPEN_DIVISOR = 2, OPEN_STEPS = 128, CROWDED_DIVISOR = 8, CROWDED_STEPS = 64 };

/* The clocks of a step: in any case, for each exchange, and for each real number that a member
 * receives, holds in shared memory, or has spilled. A tile has lost some entries in mid-round. */
static const double step_clocks = 2500, exchange_clocks = 900;
static const double message_clocks = 0.5, resident_clocks = 0.18, spilled_clocks = 0.7;

typedef struct card {
    int64_t processors, entries; /* the entries fit one multiprocessor's shared memory */
    int64_t parts;               /* the real numbers in an entry */
} card;

typedef struct candidate {
    cuda_team team;
    int64_t extents[CUDA_SIDES]; /* of the whole block */
    double clocks;               /* of a step */
} candidate;

static card card_for(kt_lane *lane, ketla_dtype dtype) {
    int64_t parts = ketla_dtype_is_complex(dtype) ? 2 : 1;
    return (card){cuda_processors(lane),
                  cuda_shared_bytes(lane) / (parts * (int64_t)sizeof(double)), parts};
}

static int64_t most_peers(int64_t extent) {
    return kt_max(kt_min(extent / LEAST_SHARE, MOST_PEERS), 1);
}

static int64_t members_of(const candidate *own) {
    return (int64_t)own->team.peers[CUDA_ROWS] * own->team.peers[CUDA_COLS];
}

static int64_t steps_left(const candidate *own) {
    return own->extents[CUDA_COLS] - own->team.first;
}

/* Works out the tiles and the time from the peers. Shared memory has three vectors for each side,
 * then the table of sums, and then the tile. */
static void measure(card on, candidate *own) {
    cuda_team *team = &own->team;
    for (int side = 0; side < CUDA_SIDES; side++) {
        team->shares[side] =
            (int32_t)((own->extents[side] - team->first - 1) / team->peers[side] + 1);
    }
    int64_t rows = team->shares[CUDA_ROWS], cols = team->shares[CUDA_COLS];
    int64_t table = kt_max((team->peers[CUDA_ROWS] + 2) * (cols + 1),
                           (kt_max(team->peers[CUDA_COLS], CUDA_ROW_PARTS) + 2) * (rows + 1));
    team->tile_start = (int32_t)(3 * (rows + cols) + table);
    int64_t resident = kt_min(kt_max(on.entries - team->tile_start, 0) / rows, cols);
    team->spilled = (int32_t)(cols - resident);
    own->clocks = step_clocks + (double)(on.parts * rows) * (resident_clocks * (double)resident +
                                                             spilled_clocks * team->spilled);
    for (int side = 0; side < CUDA_SIDES; side++) {
        int64_t messages = on.parts * (team->peers[side] + 1) * team->shares[!side];
        own->clocks +=
            team->peers[side] > 1 ? exchange_clocks + message_clocks * (double)messages : 0;
    }
}

/* Adds a row or a column to the team's grid, unless that takes more than `spare` members. */
static bool grow(card on, candidate *own, int side, int64_t spare) {
    if (own->team.peers[side] == most_peers(own->extents[side]) || own->team.peers[!side] > spare) {
        return false;
    }
    own->team.peers[side]++;
    measure(on, own);
    return true;
}

/* Finds a small team with nearly square tiles that spills nothing, or else a largest one. */
static void find_least_team(card on, candidate *own) {
    own->team.peers[CUDA_ROWS] = own->team.peers[CUDA_COLS] = 1;
    measure(on, own);
    for (bool grew = true; grew && own->team.spilled > 0;) {
        int side = own->team.shares[CUDA_COLS] > own->team.shares[CUDA_ROWS];
        int64_t spare = on.processors - members_of(own);
        grew = grow(on, own, side, spare) || grow(on, own, !side, spare);
    }
}

/* The team that could take the whole block can take any rest of it, and the needs are sized for
 * that team. A smaller rest may lead the search elsewhere. */
static void choose_team(card on, candidate *own) {
    find_least_team(on, own);
    if (own->team.spilled > 0) {
        int32_t first = own->team.first;
        own->team.first = 0;
        find_least_team(on, own);
        own->team.first = first;
        measure(on, own);
    }
}

cuda_round_needs cuda_needs_of_rounds(kt_lane *lane, ketla_dtype dtype, int64_t rows,
                                      int64_t cols) {
    if (rows > LARGEST_EXTENT) {
        return (cuda_round_needs){0};
    }
    card on = card_for(lane, dtype);
    candidate own = {.extents = {rows, cols}};
    find_least_team(on, &own);
    cuda_round_needs needs = {.fits = own.team.tile_start <= on.entries};
    for (int side = 0; side < CUDA_SIDES; side++) {
        int64_t peers = most_peers(own.extents[side]);
        int64_t lines = own.extents[!side] + 2 * most_peers(own.extents[!side]);
        needs.mail_bytes[side] =
            peers > 1 ? 2 * (peers + 2) * lines * on.parts * CUDA_MESSAGE_BYTES : 0;
    }
    needs.spill_bytes = members_of(&own) * own.team.shares[CUDA_ROWS] * own.team.spilled *
                        on.parts * (int64_t)sizeof(double);
    return needs;
}

static int by_steps_left(const void *x, const void *y) {
    const candidate *left = x;
    const candidate *right = y;
    int64_t difference = steps_left(right) - steps_left(left);
    return difference != 0 ? (int)difference : left->team.block - right->team.block;
}

/* Moves the blocks of this round to the front, and returns how many they are. Teams of one member
 * wait for nobody, so a round of those alone takes any number. */
static int64_t admit(card on, candidate *all, int64_t count, int64_t *spare) {
    bool all_alone = true;
    for (int64_t i = 0; i < count; i++) {
        choose_team(on, &all[i]);
        all_alone = all_alone && members_of(&all[i]) == 1;
    }
    int64_t admitted = 0;
    *spare = on.processors;
    for (int64_t i = 0; i < count; i++) {
        candidate own = all[i];
        if (all_alone || members_of(&own) <= *spare) {
            *spare -= members_of(&own);
            all[i] = all[admitted];
            all[admitted++] = own;
        }
    }
    return admitted;
}

static double clocks_of_round(const candidate *own) {
    return own->clocks * (own->team.end - own->team.first);
}

static void share_spare_members(card on, candidate *all, int64_t count, int64_t spare) {
    while (spare > 0) {
        candidate *slowest = all;
        for (int64_t i = 1; i < count; i++) {
            slowest = clocks_of_round(&all[i]) > clocks_of_round(slowest) ? &all[i] : slowest;
        }
        candidate best = *slowest;
        for (int side = 0; side < CUDA_SIDES; side++) {
            candidate other = *slowest;
            if (grow(on, &other, side, spare) && other.team.spilled == 0 &&
                other.clocks < best.clocks) {
                best = other;
            }
        }
        if (members_of(&best) == members_of(slowest)) {
            return;
        }
        spare -= members_of(&best) - members_of(slowest);
        *slowest = best;
    }
}

/* Writes the teams of the next round, and counts their steps as taken. */
static cuda_round plan_round(card on, candidate *all, int64_t count, cuda_team *teams) {
    int64_t spare = 0;
    cuda_round round = {.count = admit(on, all, count, &spare)};
    int64_t steps = steps_left(all);
    if (spare >= 0) {
        steps = round.count == count ? kt_max(steps / OPEN_DIVISOR, OPEN_STEPS)
                                     : kt_max(steps / CROWDED_DIVISOR, CROWDED_STEPS);
    }
    for (int64_t i = 0; i < round.count; i++) {
        all[i].team.end = (int32_t)kt_min(all[i].team.first + steps, all[i].extents[CUDA_COLS]);
    }
    share_spare_members(on, all, round.count, spare);
    for (int64_t i = 0; i < round.count; i++) {
        cuda_team team = all[i].team;
        int64_t entries = team.tile_start +
                          (int64_t)team.shares[CUDA_ROWS] * (team.shares[CUDA_COLS] - team.spilled);
        round.shared_bytes =
            kt_max(round.shared_bytes, entries * on.parts * (int64_t)sizeof(double));
        team.first_tile = round.members;
        round.members += members_of(&all[i]);
        teams[i] = team;
        all[i].team.first = team.end;
    }
    return round;
}

bool cuda_reduce_in_rounds(kt_lane *lane, const cuda_batch *batch) {
    int64_t count = batch->count;
    card on = card_for(lane, batch->dtype);
    candidate *all = lane->workspace(lane, KETLA_HOST, count * (int64_t)sizeof *all);
    cuda_team *teams = lane->workspace(lane, KETLA_HOST, count * (int64_t)sizeof *teams);
    cuda_team *on_device = lane->workspace(lane, KETLA_DEVICE, count * (int64_t)sizeof *teams);
    for (int64_t i = 0; i < count && lane->status == KETLA_OK; i++) {
        const int32_t *extents = batch->on_host.blocks[i].extents;
        all[i] = (candidate){.team.block = (int32_t)i,
                             .extents = {extents[CUDA_ROWS], extents[CUDA_COLS]}};
    }
    while (count > 0 && lane->status == KETLA_OK) {
        cuda_round round = plan_round(on, all, count, teams);
        round.teams = on_device;
        cuda_upload_list(lane, on_device, teams, round.count * (int64_t)sizeof *teams);
        if (lane->status != KETLA_OK || !cuda_launch_round(lane, batch, &round)) {
            return false;
        }
        qsort(all, (size_t)count, sizeof *all, by_steps_left);
        while (count > 0 && steps_left(&all[count - 1]) == 0) {
            count--;
        }
    }
    return lane->status == KETLA_OK;
}
