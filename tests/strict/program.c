/* The program slots. A program is a piece of device memory that holds the address of what the host
 * keeps, so that one which has been released, or whose scratch has been used again, is noticed. */
#include "core/program_lists.h"
#include "tests/strict/program_rules.h"

static const uint64_t LIVE = UINT64_C(0x6D6172676F727021);

typedef struct kept_program {
    kt_lists lists;
    void *on_cpu;
    int64_t reaches[]; /* for each buffer, the entries that the records reach */
} kept_program;

typedef struct handle {
    uint64_t seal;
    kept_program *kept;
    bool lasting;
} handle;

static handle *handle_of(const void *program) {
    handle *alias = strict_alias(program, sizeof *alias);
    bool program_is_alive = alias != NULL && alias->seal == LIVE;
    EXPECT(program_is_alive);
    return alias;
}

static void check_by_number(const kept_program *kept, int64_t *starts) {
    int64_t entries = 0;
    for (int32_t i = 0; i < kept->lists.buffer_count; i++) {
        starts[i] = entries;
        entries = kt_size_sum(entries, kept->reaches[i]);
    }
    strict_check_clashes(&kept->lists, starts, entries);
}

static void free_kept(kt_lane *inner, kept_program *kept) {
    if (kept != NULL && kept->on_cpu != NULL) {
        kt_cpu_backend.program->release(inner, kept->on_cpu);
    }
    free(kept);
}

static void *take_room_for_lists(kt_lane *lane, int64_t bytes, bool lasting) {
    void *program = lasting ? strict_memory.allocate(lane, bytes)
                            : lane->workspace(lane, KETLA_DEVICE, sizeof(handle));
    if (program == NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of device memory for a program");
    } else if (lasting) {
        ketla_strict_controls()->counts.uploaded_bytes += bytes;
    } else {
        strict_upload_list(lane, bytes);
    }
    return program;
}

static void *prepare(kt_lane *lane, const kt_lists *lists, bool lasting) {
    EXPECT(lane->status == KETLA_OK && !(lasting && lane->capturing));
    EXPECT(lists->buffer_count > 0 && lists->buffer_count <= INT16_MAX + 1);
    kt_lane *inner = strict_begin_query(lane);
    int64_t table_bytes = lists->buffer_count * (int64_t)sizeof(int64_t);
    int64_t *starts = lane->workspace(lane, KETLA_HOST, table_bytes);
    kept_program *kept =
        starts != NULL ? kt_keep_lists(inner, lists, (int64_t)sizeof *kept + table_bytes, lasting)
                       : NULL;
    void *program = NULL;
    if (kept != NULL) {
        strict_check_records(lists, kept->reaches);
        check_by_number(kept, starts);
        kept->on_cpu = kt_cpu_backend.program->prepare(inner, lists, lasting);
        program = kept->on_cpu != NULL
                      ? take_room_for_lists(lane, kt_bytes_of_lists(lists), lasting)
                      : NULL;
    }
    if (lane->status != KETLA_OK || program == NULL) {
        free_kept(inner, lasting ? kept : NULL);
        return NULL;
    }
    *(handle *)strict_alias(program, sizeof(handle)) = (handle){LIVE, kept, lasting};
    return program;
}

/* Buffers that share memory are given their true distances, and the stages are checked again. */
static void check_by_address(const kept_program *kept, void *const *buffers, int64_t *starts) {
    enum { MOST_COMPARED_BUFFERS = 256 };
    int32_t count = kept->lists.buffer_count;
    int64_t size = kt_max(ketla_dtype_size(kept->lists.dtype), 1);
    int64_t entries = 0;
    bool shared = false;
    for (int32_t i = 0; i < count; i++) {
        starts[i] = -1;
    }
    for (int32_t placed = 0, last = -1; placed < count && count <= MOST_COMPARED_BUFFERS;
         placed++) {
        int32_t lowest = -1;
        for (int32_t i = 0; i < count; i++) {
            bool lower = lowest < 0 || (uintptr_t)buffers[i] < (uintptr_t)buffers[lowest];
            lowest = starts[i] < 0 && lower ? i : lowest;
        }
        uintptr_t gap = last < 0 ? 0 : (uintptr_t)buffers[lowest] - (uintptr_t)buffers[last];
        starts[lowest] = last < 0 ? 0 : kt_min(entries, starts[last] + (int64_t)gap / size);
        shared = shared || (starts[lowest] < entries && kept->reaches[lowest] > 0);
        entries = kt_max(entries, starts[lowest] + kept->reaches[lowest]);
        last = lowest;
    }
    if (shared) {
        strict_check_clashes(&kept->lists, starts, entries);
    }
}

static void run(kt_lane *lane, const void *program, void *const *buffers, ketla_scalar alpha,
                ketla_scalar beta) {
    EXPECT(lane->status == KETLA_OK);
    const kept_program *kept = handle_of(program)->kept;
    int64_t count = kept->lists.buffer_count;
    int64_t size = kt_max(ketla_dtype_size(kept->lists.dtype), 1);
    void **aliases = lane->workspace(lane, KETLA_HOST, count * (int64_t)sizeof *aliases);
    int64_t *starts = lane->workspace(lane, KETLA_HOST, count * (int64_t)sizeof *starts);
    if (aliases == NULL || starts == NULL) {
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t bytes = kt_size_product(kept->reaches[i], size);
        aliases[i] = bytes > 0 ? strict_alias(buffers[i], bytes) : NULL;
        bool buffer_holds_its_records = bytes == 0 || aliases[i] != NULL;
        EXPECT(buffer_holds_its_records && (uintptr_t)aliases[i] % (uintptr_t)size == 0);
    }
    check_by_address(kept, aliases, starts);
    strict_count_launches(kept->lists.stage_count);
    kt_cpu_backend.program->run(strict_begin_query(lane), kept->on_cpu, aliases, alpha, beta);
}

static void release(kt_lane *lane, void *program) {
    const handle *own = handle_of(program);
    EXPECT(own->lasting);
    free_kept(strict_begin_query(lane), own->kept);
    strict_memory.release(lane, program);
}

static void count_nonzeros(kt_lane *lane, ketla_matrix values, const int64_t *offsets,
                           int64_t count, int64_t *nonzeros) {
    EXPECT(values.cols == 1 && count > 0 && offsets[0] >= 0 && offsets[count] <= values.rows);
    values = USABLE(STRICT_PLAIN, values);
    strict_upload_list(lane, (count + 1) * (int64_t)sizeof *offsets);
    if (lane->status != KETLA_OK) {
        return;
    }
    strict_begin_waiting(lane);
    int64_t size = ketla_dtype_size(values.dtype);
    for (int64_t i = 0; i < count; i++) {
        EXPECT(offsets[i] <= offsets[i + 1]);
        nonzeros[i] = 0;
        for (int64_t k = offsets[i]; k < offsets[i + 1]; k++) {
            union {
                float singles[2];
                double doubles[2];
            } entry = {.doubles = {0, 0}};
            memcpy(&entry, (char *)values.data + k * size, (size_t)size);
            nonzeros[i] += kt_is_single(values.dtype)
                               ? entry.singles[0] != 0 || entry.singles[1] != 0
                               : entry.doubles[0] != 0 || entry.doubles[1] != 0;
        }
    }
}

const kt_program_table strict_programs = {
    .prepare = prepare, .run = run, .release = release, .count_nonzeros = count_nonzeros};
