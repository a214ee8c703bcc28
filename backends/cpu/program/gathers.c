/* A program's gathers. Most go plane by plane, with their sources summed in registers. A large one
 * that permutes goes through the tiles of the move slot instead, source by source. */
#include "backends/cpu/program/records.h"
#include "backends/cpu/runs.h"

enum {
    SHORTEST_ROW = 4, /* shorter ones give way to the second mode, unless they are vectors */
    MOST_PLAIN_ENTRIES = 2048,     /* Up to so many, a gather never takes tiles, */
    MOST_CACHED_ENTRIES = 1 << 16, /* up to so many only if its planes are tiny, */
    LEAST_TEAM_ENTRIES = 1 << 18,  /* and from so many also for a copy or for short rows. */
    SMALLEST_PLANE = 64,
    SHORTEST_LARGE_ROW = 8,
    LEAST_CUT_EXTENT = 64,
    RECORD_COST = 40,
    WIDE_RUN = 128
};

/* A piece is a gather in which one mode is cut to a range that begins at `first`. */
typedef struct piece {
    const kt_gather *gather;
    const int64_t *extents;
    int32_t cut_mode;
    int64_t first;
    int64_t skipped;             /* further entries of the first mode */
    const ketla_matrix *instead; /* of the gather's target, or null */
} piece;

static int64_t entries_of(const int64_t *extents, int32_t modes) {
    int64_t entries = extents[0];
    for (int32_t i = 1; i < modes; i++) {
        entries *= extents[i];
    }
    return entries;
}

static bool permutes(const kt_lists *lists, const kt_gather *gather) {
    bool found = false;
    for (int32_t k = 0; k < gather->sources; k++) {
        const int64_t *strides = lists->numbers + lists->sources[gather->first_source + k].strides;
        for (int32_t i = 1; i < gather->modes; i++) {
            found = found || (strides[i] > 0 && strides[i] < strides[0]);
        }
    }
    return found;
}

static bool takes_tiles(const kt_lists *lists, const kt_gather *gather, int64_t entries) {
    const int64_t *extents = lists->numbers + gather->shape;
    if (entries <= MOST_PLAIN_ENTRIES || gather->sources > kt_longest_run(lists->dtype)) {
        return false;
    }
    if (permutes(lists, gather)) {
        return entries > MOST_CACHED_ENTRIES || extents[0] * extents[1] < SMALLEST_PLANE;
    }
    if (entries < LEAST_TEAM_ENTRIES || gather->sources != 1) {
        return false;
    }
    ketla_scalar factor = lists->sources[gather->first_source].coefficient;
    return (gather->update & KT_ACCUMULATES) == 0 && factor.re == 1 && factor.im == 0 &&
           extents[0] < SHORTEST_LARGE_ROW;
}

cpu_demand cpu_demand_of_gather(const kt_lists *lists, const kt_gather *gather) {
    int64_t entries = entries_of(lists->numbers + gather->shape, gather->modes);
    bool tiled = takes_tiles(lists, gather, entries);
    return (cpu_demand){RECORD_COST + (double)entries * (gather->sources + 1) / 2, tiled,
                        tiled && entries >= LEAST_TEAM_ENTRIES};
}

/* Returns the target as a source, whose coefficient is the share of it that is kept. */
static kt_source target_of(const cpu_job *job, const kt_gather *gather) {
    return (kt_source){gather->offset, gather->shape + gather->modes, gather->buffer, 0,
                       kt_kept_share(gather->update, job->beta)};
}

static inline ketla_scalar factor_of(const cpu_job *job, const kt_gather *gather,
                                     const kt_source *source) {
    return (gather->update & KT_TAKES_FACTORS) == 0
               ? source->coefficient
               : kt_scaled_coefficient(gather->update, job->alpha, source->coefficient);
}

static inline void set_term(const cpu_job *job, const piece *part, const kt_source *source,
                            ketla_scalar factor, cpu_term *term) {
    const int64_t *strides = job->lists->numbers + source->strides;
    int64_t size = job->element_size;
    term->data =
        (char *)job->buffers[source->buffer] +
        (source->offset + part->first * strides[part->cut_mode] + part->skipped * strides[0]) *
            size;
    term->along = strides[0] * size;
    term->down = part->gather->modes > 1 ? strides[1] * size : 0;
    term->factor = factor;
    term->conjugated = source->conjugated != 0 && ketla_dtype_is_complex(job->lists->dtype);
    term->strides = strides;
}

static void shift_plane(cpu_plane *plane, int32_t mode, int64_t bytes) {
    plane->target.data += plane->target.strides[mode] * bytes;
    for (int k = 0; k < plane->count; k++) {
        plane->terms[k].data += plane->terms[k].strides[mode] * bytes;
    }
}

static void walk_planes(const cpu_job *job, const piece *part, int32_t mode, cpu_plane_adder *add,
                        cpu_plane *plane) {
    /* The count of modes was checked when the program was made. */
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
    for (int64_t i = 0; i < part->extents[mode]; i++) {
        if (mode == 2) {
            add(plane);
        } else {
            walk_planes(job, part, mode - 1, add, plane);
        }
        shift_plane(plane, mode,
                    (i + 1 < part->extents[mode] ? 1 : 1 - part->extents[mode]) *
                        job->element_size);
    }
}

static void transpose_term(cpu_term *term) {
    int64_t along = term->along;
    term->along = term->down;
    term->down = along;
}

static void transpose_plane(cpu_plane *plane) {
    int64_t length = plane->length;
    plane->length = plane->rows;
    plane->rows = length;
    transpose_term(&plane->target);
    for (int k = 0; k < plane->count; k++) {
        transpose_term(&plane->terms[k]);
    }
}

static void add_planes(const cpu_job *job, const piece *part, cpu_plane *plane) {
    int32_t modes = (uint8_t)part->gather->modes;
    int64_t gaps = plane->target.along ^ job->element_size;
    bool rotates = false;
    for (int k = 0; k < plane->count; k++) {
        gaps |= plane->terms[k].along ^ job->element_size;
        rotates |= plane->terms[k].factor.im != 0;
    }
    plane->rotates = rotates && plane->parts == 2;
    plane->length = part->extents[0];
    plane->rows = modes > 1 ? part->extents[1] : 1;
    /* Each entry of a lone mode becomes a row, so that any number of terms stays in registers. */
    cpu_plane_adder *add =
        gaps == 0 || modes == 1 ? job->add_rows : cpu_strided_adder(job->lists->dtype);
    if (gaps != 0 && (modes == 1 || plane->length < kt_min(SHORTEST_ROW, plane->rows))) {
        transpose_plane(plane);
    }
    if (modes <= 2) {
        add(plane);
    } else {
        walk_planes(job, part, modes - 1, add, plane);
    }
}

/* Sources that do not fit one pass are added to the target in further ones. */
static void gather_by_planes(const cpu_job *job, const piece *part) {
    const kt_gather *gather = part->gather;
    const kt_source target = target_of(job, gather);
    cpu_plane plane;
    plane.parts = ketla_dtype_is_complex(job->lists->dtype) ? 2 : 1;
    ketla_scalar kept = target.coefficient;
    int32_t next = 0;
    do {
        int count = 0;
        set_term(job, part, &target, kept, &plane.target);
        if (part->instead != NULL) {
            plane.target.data = part->instead->data;
            plane.target.along = part->instead->row_stride * job->element_size;
            plane.target.down = part->instead->col_stride * job->element_size;
        }
        if (!kt_is_zero(kept)) {
            plane.terms[count++] = plane.target;
        }
        for (; next < gather->sources && count < CPU_MOST_TERMS; next++) {
            const kt_source *source = &job->lists->sources[gather->first_source + next];
            ketla_scalar factor = factor_of(job, gather, source);
            set_term(job, part, source, factor, &plane.terms[count]);
            count += !kt_is_zero(factor);
        }
        plane.count = count;
        add_planes(job, part, &plane);
        kept = ketla_real(1);
    } while (next < gather->sources);
}

static void gather_by_tiles(const cpu_job *job, const piece *part) {
    const kt_gather *gather = part->gather;
    const kt_source target = target_of(job, gather);
    cpu_term to;
    cpu_term from;
    set_term(job, part, &target, target.coefficient, &to);
    for (int32_t k = 0; k < gather->sources; k++) {
        const kt_source *source = &job->lists->sources[gather->first_source + k];
        set_term(job, part, source, factor_of(job, gather, source), &from);
        kt_mode modes[KETLA_MAX_MODES];
        for (int32_t i = 0; i < gather->modes; i++) {
            modes[i] = (kt_mode){part->extents[i], {from.strides[i], 0, to.strides[i]}};
        }
        kt_move move = {{from.data, to.data, to.data}, modes, gather->modes};
        cpu_move_on(job->threads, job->room,
                    &(kt_moves){&move, 1, job->lists->dtype, from.factor,
                                k == 0 ? to.factor : ketla_real(1),
                                .conjugated = {from.conjugated}});
    }
}

/* Adds a source's run along the first mode, which begins at that entry of the piece, to the sums.
 * Returns the run. */
static cpu_run add_run(const cpu_job *job, const piece *part, const kt_source *source,
                       ketla_scalar factor, int64_t entry, int64_t length, ketla_scalar *sums) {
    cpu_term term;
    set_term(job, part, source, factor, &term);
    for (int32_t i = 0; i < part->gather->modes; entry /= part->extents[i++]) {
        term.data += entry % part->extents[i] * term.strides[i] * job->element_size;
    }
    cpu_run run = {term.data, term.strides[0], term.conjugated};
    if (!kt_is_zero(factor)) {
        ketla_scalar values[WIDE_RUN];
        cpu_loops_for(job->lists->dtype)->read(length, 1, run, values);
        cpu_loops_for(KETLA_C128)
            ->axpby(length, factor, (cpu_run){values, 1, false}, ketla_real(1),
                    (cpu_run){sums, 1, false});
    }
    return run;
}

/* This sums in double precision, so that any number of sources keeps the accuracy. */
static void gather_widely(const cpu_job *job, const piece *part, int64_t entries) {
    const kt_gather *gather = part->gather;
    const kt_source target = target_of(job, gather);
    for (int64_t entry = 0, length = 0; entry < entries; entry += length) {
        ketla_scalar sums[WIDE_RUN] = {{0}};
        length = kt_min(WIDE_RUN, part->extents[0] - entry % part->extents[0]);
        cpu_run out = add_run(job, part, &target, target.coefficient, entry, length, sums);
        for (int32_t k = 0; k < gather->sources; k++) {
            const kt_source *source = &job->lists->sources[gather->first_source + k];
            add_run(job, part, source, factor_of(job, gather, source), entry, length, sums);
        }
        cpu_loops_for(job->lists->dtype)->write(length, sums, out);
    }
}

/* The cut mode is the slowest of those that are long, or else the longest. */
static void cut_piece(piece *part, cpu_share share, int64_t *extents) {
    enum { ROW_GRAIN = 16 };
    int32_t mode = 0;
    extents[0] = part->extents[0];
    for (int32_t i = 1; i < part->gather->modes; i++) {
        extents[i] = part->extents[i];
        mode = extents[i] >= kt_min(extents[mode], LEAST_CUT_EXTENT) ? i : mode;
    }
    int64_t grain = mode == 0 ? ROW_GRAIN : 1;
    *part =
        (piece){part->gather, extents, mode, .first = cpu_cut(extents[mode], share.first, grain)};
    extents[mode] = cpu_cut(extents[mode], share.end, grain) - part->first;
}

void cpu_run_gather(const cpu_job *job, const kt_gather *gather, cpu_share share) {
    piece part = {gather, job->lists->numbers + gather->shape, .first = 0};
    int64_t entries = entries_of(part.extents, gather->modes);
    bool tiled = entries > MOST_PLAIN_ENTRIES && takes_tiles(job->lists, gather, entries);
    int64_t extents[KETLA_MAX_MODES];
    if (share.first > 0 || share.end < 1) {
        cut_piece(&part, share, extents);
        entries = entries_of(extents, gather->modes);
    }
    if (entries == 0) {
        return;
    }
    if (tiled) {
        gather_by_tiles(job, &part);
    } else if (gather->sources > kt_longest_run(job->lists->dtype)) {
        gather_widely(job, &part, entries);
    } else {
        gather_by_planes(job, &part);
    }
}

void cpu_gather_rectangle(const cpu_job *job, const kt_gather *gather, int64_t row, int64_t col,
                          ketla_matrix target) {
    const int64_t extents[] = {target.rows, target.cols};
    gather_by_planes(job, &(piece){gather, extents, gather->modes - 1, col, row, &target});
}
