#include "backends/cpu/tiles.h"

#include <math.h>

#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"

/* A tile has at least so many multiplications, and sides that are multiples of the grain. */
enum { LEAST_TILE_WORK = 1 << 19, GRAIN = 8, MOST_TRIANGLE_SIDE = 10 };

/* Reading or writing an entry costs as much as so many multiplications. */
enum { ENTRY_COST = 8 };

/* Tiles with shorter sides spend too long on copying their factors. If the inner length allows,
 * each thread then takes a slice of that instead. */
enum { GOOD_SIDE = 128, LEAST_SLICE = 256 };

typedef struct covering {
    kt_lane *lane;
    cpu_tiling tiling;
    const cpu_operands *whole;
    cpu_tile_body *compute;
    double work;
    int down, across;
    ketla_matrix sums; /* each slice's product, side by side */
} covering;

static double work_of(ketla_matrix c, int64_t inner) {
    double rows = (double)c.rows, cols = (double)c.cols;
    return rows * cols * (double)inner + ENTRY_COST * ((rows + cols) * (double)inner + rows * cols);
}

bool cpu_takes_tiles(const kt_lane *lane, ketla_matrix c, int64_t inner) {
    return cpu_crew_threads(lane, work_of(c, inner)) > 1;
}

/* Each tile reads its rows of one factor and its columns of the other, so square ones read least.
 */
static void choose_grid(covering *all, int parts) {
    ketla_matrix c = all->whole->c;
    double least = INFINITY;
    for (int down = 1; down <= (all->tiling == CPU_WHOLE_COLUMNS ? 1 : parts); down++) {
        int across = all->tiling == CPU_WHOLE_ROWS ? 1 : parts / down;
        double height = (double)kt_min(c.rows, kt_max((c.rows + down - 1) / down, GRAIN));
        double width = (double)kt_min(c.cols, kt_max((c.cols + across - 1) / across, GRAIN));
        double cost = height * width + 2 * ENTRY_COST * (height + width);
        if (cost < least) {
            least = cost;
            all->down = down;
            all->across = across;
        }
    }
}

static void compute_tile(const covering *all, int row, int col) {
    cpu_operands tile = *all->whole;
    cpu_span rows = cpu_span_of(tile.c.rows, GRAIN, row, all->down);
    cpu_span cols = cpu_span_of(tile.c.cols, GRAIN, col, all->across);
    if (rows.count > 0 && cols.count > 0) {
        tile.a = kt_rows(tile.a, rows.first, rows.count);
        tile.b = kt_columns(tile.b, cols.first, cols.count);
        tile.c = ketla_block(tile.c, rows.first, cols.first, rows.count, cols.count);
        all->compute(&tile);
    }
}

static void compute_in_grid(void *argument, int part, int parts) {
    const covering *all = argument;
    compute_tile(all, part % all->down, part / (parts / all->across));
}

/* A triangle of side s has s^2 / 2 parts: the tiles below the diagonal, and pairs of those on it.
 */
static void compute_in_triangle(void *argument, int part, int parts) {
    const covering *all = argument;
    int col = 0, row = parts - 1 - part;
    for (; col < all->down && row >= all->down - 1 - col; col++) {
        row -= all->down - 1 - col;
    }
    if (col < all->down) {
        compute_tile(all, col + 1 + row, col);
        return;
    }
    compute_tile(all, 2 * row, 2 * row);
    compute_tile(all, 2 * row + 1, 2 * row + 1);
}

/* Returns the even side that gives the threads the smallest share of the triangle each. */
static int triangle_side(int threads) {
    int best = 2;
    double least = INFINITY;
    for (int side = 2; side <= MOST_TRIANGLE_SIDE; side += 2) {
        int parts = side * side / 2, rounds = (parts + threads - 1) / threads;
        if ((double)rounds / parts < 0.9 * least) {
            least = (double)rounds / parts;
            best = side;
        }
    }
    return best;
}

static void compute_slice(void *argument, int part, int parts) {
    const covering *all = argument;
    const cpu_operands *whole = all->whole;
    cpu_span inner = cpu_span_of(whole->a.cols, GRAIN, part, parts);
    all->compute(&(cpu_operands){ketla_real(1), ketla_real(0),
                                 kt_columns(whole->a, inner.first, inner.count),
                                 kt_rows(whole->b, inner.first, inner.count),
                                 .c = kt_columns(all->sums, part * whole->c.cols, whole->c.cols)});
}

static void add_slices(void *argument, int part, int parts) {
    const covering *all = argument;
    ketla_matrix c = all->whole->c;
    for (int64_t j = part; j < c.cols; j += parts) {
        int64_t first = all->tiling == CPU_LOWER_TILES ? j : 0;
        ketla_matrix total = ketla_block(all->sums, first, j, c.rows - first, 1);
        for (int64_t k = j + c.cols; k < all->sums.cols; k += c.cols) {
            cpu_axpby(all->lane, ketla_real(1), ketla_block(all->sums, first, k, total.rows, 1),
                      ketla_real(1), total);
        }
        cpu_axpby(all->lane, all->whole->alpha, total, all->whole->beta,
                  ketla_block(c, first, j, total.rows, 1));
    }
}

/* Takes the room for the slices' products, if they beat tiles and it can be had. */
static bool takes_slices(covering *all, int parts) {
    ketla_matrix c = all->whole->c;
    int64_t bytes = kt_bytes(c.dtype, c.rows, c.cols * parts);
    if (all->tiling > CPU_LOWER_TILES || all->whole->a.cols < (int64_t)parts * LEAST_SLICE ||
        c.rows * c.cols > (int64_t)parts * GOOD_SIDE * GOOD_SIDE ||
        kt_max(c.rows, c.cols) > all->whole->a.cols / parts ||
        bytes > kt_min(KT_SMALL_WORKSPACE, all->lane->room(all->lane))) {
        return false;
    }
    void *sums = all->lane->workspace(all->lane, KETLA_DEVICE, bytes);
    all->sums = ketla_col_major(c.dtype, sums, c.rows, c.cols * parts);
    return sums != NULL;
}

static void lead(cpu_crew *crew, void *argument) {
    covering *all = argument;
    int parts = cpu_parts(crew, (int64_t)fmin(all->work, 0x1p60), LEAST_TILE_WORK);
    if (takes_slices(all, parts)) {
        cpu_share(crew, parts, compute_slice, all);
        cpu_share(crew, cpu_parts(crew, all->whole->c.cols, GRAIN), add_slices, all);
    } else if (all->tiling == CPU_LOWER_TILES) {
        all->down = all->across = triangle_side(parts);
        cpu_share(crew, all->down * all->down / 2, compute_in_triangle, all);
    } else {
        choose_grid(all, parts);
        cpu_share(crew, all->down * all->across, compute_in_grid, all);
    }
}

void cpu_cover(kt_lane *lane, cpu_tiling tiling, const cpu_operands *whole,
               cpu_tile_body *compute) {
    double work = work_of(whole->c, whole->a.cols) / (tiling == CPU_ANY_TILES ? 1 : 2);
    if (cpu_crew_threads(lane, work) > 1) {
        cpu_lead(lane, work, lead,
                 &(covering){lane, tiling, whole, compute, work, .down = 1, .across = 1});
        return;
    }
    cpu_team team = cpu_team_begin(lane, 0);
    compute(whole);
    cpu_team_end(team);
}
