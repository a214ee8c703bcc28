/* Running a product with a feed. The tiles go down the lines for one range of the inner mode after
 * another, so that the other factor's part of that range stays in cache. */
#include "backends/cpu/program/feeds.h"

#include <string.h>

#include "backends/cpu/program/strips.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/small_gemm.h"

enum {
    TILE_LINES = 96,
    TILE_DEPTH = CPU_SMALL_GEMM_INNER,
    PADDING = 8,           /* spreads a tile over the sets of the cache */
    LEAST_TILE_LINES = 17, /* with fewer, the kernel's registers are not full */
    MOST_OTHER_LINES = 384 /* with more, the gathers are a small part of the time */
};

_Static_assert(sizeof(double[TILE_LINES + PADDING][TILE_DEPTH + PADDING]) <= CPU_ROOM_BYTES,
               "a tile fits a room");

bool cpu_suits_feed(ketla_dtype dtype, bool feeds_rows, int64_t other_lines, int64_t inner) {
    return !ketla_dtype_is_complex(dtype) && other_lines <= kt_min(inner / 2, MOST_OTHER_LINES) &&
           inner <= kt_longest_run(dtype) &&
           cpu_prefers_strips(dtype, feeds_rows ? LEAST_TILE_LINES : other_lines,
                              feeds_rows ? other_lines : LEAST_TILE_LINES,
                              kt_min(inner, TILE_DEPTH));
}

/* A tile is a rectangle of the fed factor, by CPU_OUTER and CPU_INNER. */
typedef struct tile {
    int64_t first[2], end[2];
} tile;

/* A range is the part of a share that one tile's inner extent spans. */
typedef struct range {
    tile whole;
    const cpu_patch *patches;
    int32_t count;
    int16_t met[CPU_MOST_PATCHES]; /* the patches that reach into it */
} range;

/* Returns whether the patch and the tile have a part in common. */
static bool meet(const cpu_patch *patch, const tile *whole, tile *part) {
    for (int i = CPU_OUTER; i <= CPU_INNER; i++) {
        part->first[i] = kt_max(patch->first[i], whole->first[i]);
        part->end[i] = kt_min(patch->end[i], whole->end[i]);
    }
    return kt_min(part->end[0] - part->first[0], part->end[1] - part->first[1]) > 0;
}

static void list_patches(const cpu_feed *feed, tile whole, range *list) {
    list->whole = whole;
    list->patches = feed->patches;
    list->count = 0;
    for (int32_t i = 0; i < feed->count; i++) {
        tile part;
        list->met[list->count] = (int16_t)i;
        list->count += meet(&feed->patches[i], &whole, &part);
    }
}

/* Returns the tile that begins at a line. Where it can, it ends with its first patches, so that
 * those that are zero span all its lines. */
static tile tile_at(const range *list, int64_t line) {
    int64_t end = kt_min(line + TILE_LINES, list->whole.end[CPU_OUTER]);
    for (int32_t i = 0; i < list->count; i++) {
        int64_t edge = list->patches[list->met[i]].end[CPU_OUTER];
        end = kt_min(end, edge >= line + LEAST_TILE_LINES ? edge : end);
    }
    return (tile){{line, list->whole.first[CPU_INNER]}, {end, list->whole.end[CPU_INNER]}};
}

/* Writes the tile to a matrix whose rows are its lines. The columns that it does not mark as live
 * are zero, and may be left unwritten. */
static void gather_tile(const cpu_job *job, const range *list, const tile *own, ketla_matrix room,
                        bool *live) {
    memset(live, false, (size_t)room.cols);
    for (int32_t i = 0; i < list->count; i++) {
        const cpu_patch *patch = &list->patches[list->met[i]];
        tile part;
        if (!meet(patch, own, &part)) {
            continue;
        }
        int64_t col = part.first[CPU_INNER] - own->first[CPU_INNER];
        ketla_matrix target = ketla_block(room, part.first[CPU_OUTER] - own->first[CPU_OUTER], col,
                                          part.end[0] - part.first[0], part.end[1] - part.first[1]);
        if (patch->gather.sources > 0) {
            memset(live + col, true, (size_t)target.cols);
        } else if (target.rows == room.rows) {
            continue;
        }
        int leading = patch->leading;
        cpu_gather_rectangle(job, &patch->gather, part.first[leading] - patch->first[leading],
                             part.first[!leading] - patch->first[!leading],
                             leading == CPU_OUTER ? target : ketla_transpose(target));
    }
}

/* Returns a tile's place in the thread's room, where it lies the way that its factor does. */
static ketla_matrix room_for(const cpu_job *job, ketla_matrix fed, const tile *own) {
    bool by_lines = fed.col_stride == 1;
    return ketla_strided(fed.dtype, job->room, own->end[0] - own->first[0],
                         own->end[1] - own->first[1], by_lines ? TILE_DEPTH + PADDING : 1,
                         by_lines ? 1 : TILE_LINES + PADDING);
}

/* Adds the products of a tile's live columns to c. It begins at a line of the share, and at entry k
 * of the inner mode. */
static void multiply_tile(bool feeds_rows, const cpu_product_operands *all, ketla_matrix room,
                          const bool *live, int64_t line, int64_t k) {
    for (int64_t first = 0, end = 0; first < room.cols; first = end) {
        const bool *change = memchr(live + first, !live[first], (size_t)(room.cols - first));
        end = change != NULL ? change - live : room.cols;
        ketla_matrix run = kt_columns(room, first, end - first);
        if (live[first] && feeds_rows) {
            cpu_small_gemm(NULL, all->alpha.re, run, kt_rows(all->b, k + first, run.cols), 1,
                           kt_rows(all->c, line, run.rows));
        } else if (live[first]) {
            cpu_small_gemm(NULL, all->alpha.re, kt_columns(all->a, k + first, run.cols),
                           ketla_transpose(run), 1, kt_columns(all->c, line, run.rows));
        }
    }
}

void cpu_multiply_fed(const cpu_job *job, const cpu_feed *feed, int64_t first_line,
                      const cpu_product_operands *all) {
    ketla_matrix fed = feed->feeds_rows ? all->a : ketla_transpose(all->b);
    int64_t depth = cpu_piece_length(fed.cols, TILE_DEPTH), end = first_line + fed.rows;
    cpu_axpby(job->lane, ketla_real(0), all->c, all->beta, all->c);
    for (int64_t k = 0; k < fed.cols; k += depth) {
        range list;
        list_patches(feed, (tile){{first_line, k}, {end, kt_min(k + depth, fed.cols)}}, &list);
        for (int64_t line = first_line; line < end;) {
            const tile own = tile_at(&list, line);
            ketla_matrix room = room_for(job, fed, &own);
            bool live[TILE_DEPTH];
            gather_tile(job, &list, &own, room, live);
            multiply_tile(feed->feeds_rows, all, room, live, line - first_line, k);
            line += room.rows;
        }
    }
}
