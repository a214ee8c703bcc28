/* svd, qr, eigh, eigsh and tridiag: one factorisation on one backend. */
#include <limits.h>

#include "tools/commands/commands.h"
#include "tools/factorizations/trial.h"
#include "tools/formats/formats.h"
#include "tools/formats/number.h"
#include "tools/formats/output.h"
#include "tools/summary.h"

typedef struct factor_files {
    int count;
    /* Longer than any path may be, so that one that was cut to fit is refused. */
    char paths[MOST_FACTORS][PATH_MAX + 1];
} factor_files;

static bool name_files(const factorization *method, const options *call, factor_files *files,
                       failure *why) {
    files->count = call->output != NULL ? method->factor_count : 0;
    for (int index = 0; index < files->count; index++) {
        (void)snprintf(files->paths[index], sizeof files->paths[index], "%s.%s.npy", call->output,
                       method->factors[index].name);
        if (!output_check(files->paths[index], why)) {
            return false;
        }
    }
    return true;
}

static bool write_files(const factor_files *files, const array *factors, failure *why) {
    for (int index = 0; index < files->count; index++) {
        if (!write_array(files->paths[index], &factors[index], why)) {
            return false;
        }
    }
    return output_commit(why);
}

static void print_text(const trial *plan, const outcome *result, const factor_files *files) {
    for (int64_t index = 0; index < result->report.rank; index++) {
        puts(format_real(result->values[index], result->dtype).text);
    }
    /* Keeps the summary after the values where both streams go to one place. */
    (void)fflush(stdout);
    print_outcome(stderr, plan->where, result);
    for (int index = 0; index < files->count; index++) {
        print_field(stderr, "wrote", "%s", files->paths[index]);
    }
}

static void print_json(const command *self, const trial *plan, const stored_matrix *a,
                       const outcome *result, const factor_files *files) {
    json writer = {0};
    json_open(&writer, NULL, '{');
    json_string(&writer, "command", self->name);
    json_inputs(&writer, plan->call, self->operand_count);
    ketla_matrix shape = trial_shape(plan->method, a);
    json_shape(&writer, &shape);
    json_backend(&writer, plan->where);
    json_outcome(&writer, result);
    json_open(&writer, "files", '[');
    for (int index = 0; index < files->count; index++) {
        json_string(&writer, NULL, files->paths[index]);
    }
    json_close(&writer, ']');
    json_open(&writer, "values", '[');
    for (int64_t index = 0; index < result->report.rank; index++) {
        json_real(&writer, NULL, result->values[index], result->dtype);
    }
    json_close(&writer, ']');
    json_close(&writer, '}');
}

bool run_factorize(const command *self, const options *call, failure *why) {
    factor_files files;
    backend where = {0};
    trial plan = {self->factorization, call, &where, false};
    stored_matrix a = {0};
    array factors[MOST_FACTORS] = {0};
    outcome result = {0};
    bool done = name_files(plan.method, call, &files, why) &&
                backend_open(call->backend, &where, why) &&
                trial_load(plan.method, call, &a, why) &&
                trial_run_stored(&plan, &a, &result, files.count > 0 ? factors : NULL, why) &&
                write_files(&files, factors, why);
    if (done && has_flag(call, FLAG_JSON)) {
        print_json(self, &plan, &a, &result, &files);
    } else if (done) {
        print_text(&plan, &result, &files);
    }
    for (int index = 0; index < MOST_FACTORS; index++) {
        array_free(&factors[index]);
    }
    outcome_free(&result);
    stored_free(&a);
    backend_close(&where);
    return done;
}
