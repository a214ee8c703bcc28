#include "tools/commands/demo_sparse.h"

#include <inttypes.h>

#include "tools/formats/cursor.h"
#include "tools/operations/difference.h"
#include "tools/operations/task.h"
#include "tools/summary.h"

enum { SITES = 14 };

static const ketla_algorithm algorithms[CONTENDERS] = {
    [VENDOR] = KETLA_ALGORITHM_VENDOR, [CHOSEN] = KETLA_ALGORITHM_AUTO};

/* Replaces *a by its Kronecker product with the identity on one site, on the side that is named. */
static ketla_status add_site(ketla_context *context, bool on_left, ketla_sparse *a) {
    static const int32_t diagonal[] = {0, 1};
    const ketla_sparse one =
        ketla_coo(KETLA_F64, 2, 2, 2, 32, diagonal, diagonal, (double[]){1, 1});
    ketla_sparse longer = ketla_sparse_new(KETLA_CSR);
    ketla_status status =
        ketla_sparse_kron(context, on_left ? &one : a, on_left ? a : &one, &longer);
    ketla_sparse_free(context, a);
    *a = longer;
    return status;
}

/* H is the sum of S_i . S_i+1. With each new site, H becomes H x 1 + 1 x bond. */
static ketla_status build_chain(ketla_context *context, ketla_sparse *h) {
    const ketla_sparse bond =
        ketla_coo(KETLA_F64, 4, 4, 6, 32, (int32_t[]){0, 1, 1, 2, 2, 3},
                  (int32_t[]){0, 1, 2, 1, 2, 3}, (double[]){0.25, -0.25, 0.5, 0.5, -0.25, 0.25});
    ketla_sparse last_bond = ketla_sparse_new(KETLA_CSR);
    ketla_status status = ketla_sparse_convert(context, &bond, h);
    status = status != KETLA_OK ? status : ketla_sparse_convert(context, &bond, &last_bond);
    for (int sites = 2; status == KETLA_OK && sites < SITES; sites++) {
        ketla_sparse sum = ketla_sparse_new(KETLA_CSR);
        status = add_site(context, false, h);
        status = status != KETLA_OK ? status : add_site(context, true, &last_bond);
        if (status == KETLA_OK) {
            status = ketla_sparse_add(context, ketla_real(1), h, ketla_real(1), &last_bond, &sum);
        }
        ketla_sparse_free(context, h);
        *h = sum;
    }
    ketla_sparse_free(context, &last_bond);
    return status;
}

static double mean_diagonal(const ketla_sparse *a) {
    double trace = 0;
    for (cursor at = {.matrix = a}; cursor_next(&at);) {
        trace += at.row == at.col ? at.value.re : 0;
    }
    return trace / (double)a->rows;
}

static bool square(const backend *where, const ketla_sparse *h, int contender, squaring *result,
                   failure *why) {
    const options call = {.operands = {"H", "H"}, .algorithm = algorithms[contender]};
    task job = task_for(&matmul_operation, &call, true);
    job.inputs[0].sparse = job.inputs[1].sparse = *h;
    answer *found = &result->answers[contender];
    bool done = matmul_operation.plan(&job, why) && task_run(&job, where, found, why) &&
                (answer_problem(found) == NULL ||
                 FAIL(why, "on %s: %s", where->name, answer_problem(found)));
    if (done) {
        result->mean_squares[contender] = mean_diagonal(&found->result.sparse);
    }
    operand_free(where->context, &found->result);
    return done;
}

bool squaring_run(const backend *where, ketla_dtype dtype, squaring *result, failure *why) {
    ketla_context *context = where->context;
    ketla_sparse chain = ketla_sparse_new(KETLA_CSR);
    ketla_sparse h = ketla_sparse_new(KETLA_CSR);
    h.dtype = dtype;
    bool done = backend_check(where, build_chain(context, &chain), why) &&
                backend_check(where, ketla_sparse_convert(context, &chain, &h), why);
    result->first = backend_has_vendor_spgemm(where) ? VENDOR : CHOSEN;
    for (int contender = result->first; done && contender < CONTENDERS; contender++) {
        done = square(where, &h, contender, result, why);
    }
    result->entries = h.count;
    ketla_sparse_free(context, &chain);
    ketla_sparse_free(context, &h);
    return done;
}

void squaring_introduce(void) {
    printf(
        "\nThe sparse square of the Hamiltonian of a Heisenberg chain of %d spins, of order %d.\n"
        "It is a sum of Kronecker products. Each bond adds 3/16 to the mean of H^2, so that is "
        "%g.\n",
        SITES, 1 << SITES, (SITES - 1) * 3.0 / 16);
}

void squaring_print(const backend *where, const squaring *result) {
    printf("\n%s (%s)\n  %-11s %-11s %9s %9s %13s %15s %12s\n", where->name,
           where->info.device_name, "asked for", "ran", "time", "speed-up", "entries of H",
           "entries of H^2", "mean of H^2");
    for (int contender = result->first; contender < CONTENDERS; contender++) {
        const answer *found = &result->answers[contender];
        printf("  %-11s %-11s %9s %8.1fx %13" PRId64 " %15" PRId64 " %12g\n",
               ketla_algorithm_name(algorithms[contender]), found->algorithm,
               format_duration(found->seconds).text,
               result->answers[result->first].seconds / found->seconds, result->entries,
               found->report.entries, result->mean_squares[contender]);
    }
    if (result->first != VENDOR) {
        puts("  There is no SuiteSparse, whose product is the vendor's here, to compare with.");
    }
}

void squaring_json(json *writer, const squaring *result) {
    for (int contender = result->first; contender < CONTENDERS; contender++) {
        json_open(writer, NULL, '{');
        json_string(writer, "asked_for", ketla_algorithm_name(algorithms[contender]));
        json_integer(writer, "hamiltonian_entries", result->entries);
        json_answer(writer, &result->answers[contender]);
        json_real(writer, "mean_square", result->mean_squares[contender], KETLA_F64);
        json_close(writer, '}');
    }
}
