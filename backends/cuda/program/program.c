/* Preparing and running programs. All lists go to the device in one copy. A stage is then one or
 * two launches, and a call for each of its lone records. */
#include <stdlib.h>
#include <string.h>

#include "backends/cuda/lane.h"
#include "backends/cuda/program/slots.h"
#include "backends/cuda/program/stages.h"
#include "backends/cuda/tensor/slots.h"
#include "backends/cuda/tuning.h"

typedef struct stage {
    bool multiplies;
    int32_t lone_count;
    void *lone;
    union {
        cuda_gathers gathers;
        cuda_products products;
    };
} stage;

/* The lone records follow the stages. */
typedef struct program {
    ketla_dtype dtype;
    int32_t buffer_count;
    int64_t stage_count, partials;
    char *on_device;
    stage stages[];
} program;

/* The lists are written on the host, at the offsets that they will have on the device. */
typedef struct image {
    char *on_host, *on_device;
    int64_t bytes;
} image;

enum { LIST_ALIGNMENT = 8 };

static int64_t list_bytes(int64_t count, size_t size) {
    return cuda_pieces(count * (int64_t)size, LIST_ALIGNMENT) * LIST_ALIGNMENT;
}

static void *next_list(image *lists, int64_t count, size_t size) {
    char *list = lists->on_host + lists->bytes;
    lists->bytes += list_bytes(count, size);
    return list;
}

static const void *device_address(const image *lists, const void *list) {
    return lists->on_device + ((const char *)list - lists->on_host);
}

static const void *copy_list(image *lists, const void *list, int64_t count, size_t size) {
    void *copy = next_list(lists, count, size);
    return count > 0 ? device_address(lists, memcpy(copy, list, (size_t)count * size)) : NULL;
}

static int64_t lone_bytes(const kt_stage *given) {
    return given->multiplies
               ? list_bytes(kt_min(given->count, CUDA_MAX_LONE_PRODUCTS), sizeof(kt_product))
               : list_bytes(kt_min(given->count, CUDA_MAX_LONE_GATHERS), sizeof(cuda_lone_gather));
}

static int64_t program_bytes(const kt_lists *lists) {
    int64_t bytes = (int64_t)sizeof(program) + list_bytes(lists->stage_count, sizeof(stage));
    for (int64_t s = 0; s < lists->stage_count; s++) {
        bytes += lone_bytes(&lists->stages[s]);
    }
    return bytes;
}

static int64_t image_bytes(const kt_lists *lists) {
    int64_t bytes = list_bytes(lists->gather_count, sizeof(kt_gather)) +
                    list_bytes(lists->source_count, sizeof(kt_source)) +
                    list_bytes(lists->number_count, sizeof(int64_t));
    for (int64_t s = 0; s < lists->stage_count; s++) {
        const kt_stage *given = &lists->stages[s];
        bytes += list_bytes(given->count + 1, sizeof(int64_t)) +
                 list_bytes(given->count, given->multiplies ? sizeof(cuda_product) : 1);
    }
    return bytes;
}

static void schedule_stages(kt_lane *lane, const kt_lists *lists, image *copy, program *made) {
    const kt_gather *gathers =
        copy_list(copy, lists->gathers, lists->gather_count, sizeof *gathers);
    const kt_source *sources =
        copy_list(copy, lists->sources, lists->source_count, sizeof *sources);
    const int64_t *numbers = copy_list(copy, lists->numbers, lists->number_count, sizeof *numbers);
    char *lone = (char *)(made->stages + lists->stage_count);
    for (int64_t s = 0; s < lists->stage_count; s++) {
        const kt_stage *given = &lists->stages[s];
        stage *own = &made->stages[s];
        *own = (stage){.multiplies = given->multiplies, .lone = lone};
        lone += lone_bytes(given);
        int64_t *first_tiles = next_list(copy, given->count + 1, sizeof *first_tiles);
        if (given->multiplies) {
            cuda_product *products = next_list(copy, given->count, sizeof *products);
            own->products = (cuda_products){.products = device_address(copy, products),
                                            .first_tiles = device_address(copy, first_tiles)};
            own->lone_count = cuda_schedule_products(lane, lists, given, first_tiles, products,
                                                     own->lone, &own->products);
            made->partials = kt_max(made->partials, own->products.partials);
        } else {
            int8_t *turns = next_list(copy, given->count, sizeof *turns);
            own->gathers = (cuda_gathers){.gathers = gathers + given->first,
                                          .sources = sources,
                                          .numbers = numbers,
                                          .first_tiles = device_address(copy, first_tiles),
                                          .turns = device_address(copy, turns)};
            own->lone_count =
                cuda_schedule_gathers(lists, given, first_tiles, turns, own->lone, &own->gathers);
        }
    }
}

/* The lists are written straight into page-locked memory, if there is room. */
static void write_and_upload(kt_lane *lane, const kt_lists *lists, int64_t bytes, program *made) {
    char *mail = cuda_take_mail(lane, bytes);
    image copy = {.on_host = mail != NULL ? mail : lane->workspace(lane, KETLA_HOST, bytes),
                  .on_device = made->on_device};
    if (copy.on_host == NULL) {
        return;
    }
    schedule_stages(lane, lists, &copy, made);
    if (mail != NULL) {
        cuda_send_mail(lane, made->on_device, mail, bytes);
    } else {
        cuda_upload_list(lane, made->on_device, copy.on_host, bytes);
    }
}

void *cuda_prepare_program(kt_lane *lane, const kt_lists *lists, bool lasting) {
    int64_t host_bytes = program_bytes(lists), bytes = image_bytes(lists);
    program *made =
        lasting ? malloc((size_t)host_bytes) : lane->workspace(lane, KETLA_HOST, host_bytes);
    if (made == NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a program");
        return NULL;
    }
    *made = (program){.dtype = lists->dtype,
                      .buffer_count = lists->buffer_count,
                      .stage_count = lists->stage_count,
                      .on_device = lasting ? cuda_memory.allocate(lane, bytes)
                                           : lane->workspace(lane, KETLA_DEVICE, bytes)};
    if (made->on_device == NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of device memory for a program");
    } else {
        write_and_upload(lane, lists, bytes, made);
    }
    if (lane->status != KETLA_OK && lasting) {
        cuda_release_program(lane, made);
        return NULL;
    }
    return lane->status == KETLA_OK ? made : NULL;
}

void cuda_release_program(kt_lane *lane, void *prepared) {
    program *own = prepared;
    if (own->on_device != NULL) {
        cuda_memory.release(lane, own->on_device);
    }
    free(own);
}

typedef struct run {
    ketla_dtype dtype;
    void *const *buffers;
    cuda_arguments arguments;
    void *partials;
} run;

static void *address_of(const run *job, int32_t buffer, int64_t offset) {
    return (char *)job->buffers[buffer] + offset * ketla_dtype_size(job->dtype);
}

static void run_lone_gather(kt_lane *lane, const run *job, cuda_lone_gather lone) {
    void *target = address_of(job, lone.gather.buffer, lone.gather.offset);
    kt_move move = {{address_of(job, lone.source.buffer, lone.source.offset), target, target},
                    lone.modes,
                    lone.gather.modes};
    const kt_moves moves = {
        &move,
        1,
        job->dtype,
        kt_scaled_coefficient(lone.gather.update, job->arguments.alpha, lone.source.coefficient),
        kt_kept_share(lone.gather.update, job->arguments.beta),
        .conjugated[KT_A] = lone.source.conjugated != 0};
    cuda_move(lane, &moves);
}

/* cuBLAS writes by columns, so it gets the transpose of each matrix. */
static ketla_matrix transpose_of(const run *job, const kt_factor *factor, int64_t rows,
                                 int64_t cols) {
    return ketla_strided(job->dtype, address_of(job, factor->buffer, factor->offset), cols, rows,
                         factor->col_stride, factor->row_stride);
}

static void run_lone_product(kt_lane *lane, const run *job, const kt_product *lone) {
    ketla_matrix a = transpose_of(job, &lone->a, lone->rows, lone->inner);
    ketla_matrix b = transpose_of(job, &lone->b, lone->inner, lone->cols);
    ketla_matrix c = transpose_of(job, &lone->c, lone->rows, lone->cols);
    a = lone->a.conjugated != 0 ? ketla_conjugate(a) : a;
    b = lone->b.conjugated != 0 ? ketla_conjugate(b) : b;
    ketla_scalar alpha =
        kt_scaled_coefficient(lone->update, job->arguments.alpha, lone->coefficient);
    ketla_scalar beta = kt_kept_share(lone->update, job->arguments.beta);
    for (int64_t done = 0, terms = 0; done < lone->inner; done += terms, beta = ketla_real(1)) {
        terms = kt_min(lone->inner - done, kt_longest_run(job->dtype));
        cuda_gemm(lane, alpha, kt_columns(b, done, terms), kt_rows(a, done, terms), beta, c);
    }
}

static void run_stage(kt_lane *lane, const run *job, const stage *own) {
    if (own->multiplies && own->products.tiles > 0) {
        cuda_launch_products(lane, job->dtype, &own->products, &job->arguments, job->partials);
    } else if (!own->multiplies && own->gathers.tiles > 0) {
        cuda_launch_gathers(lane, job->dtype, &own->gathers, &job->arguments);
    }
    for (int32_t i = 0; i < own->lone_count && lane->status == KETLA_OK; i++) {
        if (own->multiplies) {
            run_lone_product(lane, job, (const kt_product *)own->lone + i);
        } else {
            run_lone_gather(lane, job, ((const cuda_lone_gather *)own->lone)[i]);
        }
    }
}

void cuda_run_program(kt_lane *lane, const void *prepared, void *const *buffers, ketla_scalar alpha,
                      ketla_scalar beta) {
    const program *own = prepared;
    run job = {
        .dtype = own->dtype, .buffers = buffers, .arguments = {.alpha = alpha, .beta = beta}};
    int64_t table_bytes = own->buffer_count * (int64_t)sizeof *buffers;
    if (own->buffer_count <= CUDA_NEAR_BUFFERS) {
        memcpy(job.arguments.near_buffers, buffers, (size_t)table_bytes);
    } else {
        void *table = lane->workspace(lane, KETLA_DEVICE, table_bytes);
        cuda_upload_list(lane, table, buffers, table_bytes);
        job.arguments.far_buffers = table;
    }
    int64_t partial_bytes = kt_bytes(own->dtype, own->partials, 1);
    if (partial_bytes > 0 && partial_bytes <= lane->room(lane)) {
        job.partials = lane->workspace(lane, KETLA_DEVICE, partial_bytes);
    }
    for (int64_t s = 0; s < own->stage_count && lane->status == KETLA_OK; s++) {
        run_stage(lane, &job, &own->stages[s]);
    }
}
