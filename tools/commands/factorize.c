/* svd, qr, eigh, eigsh and tridiag: one factorisation on one backend. */
#include "tools/commands/commands.h"
#include "tools/factorizations/results.h"
#include "tools/factorizations/trial.h"
#include "tools/formats/formats.h"
#include "tools/formats/output.h"

static bool write_files(const factor_files *files, const array *factors, failure *why) {
    for (int index = 0; index < files->count; index++) {
        if (!write_array(files->paths[index], &factors[index], why)) {
            return false;
        }
    }
    return output_commit(why);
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
    if (done) {
        ketla_matrix shape = trial_shape(plan.method, &a);
        print_results(self, call, &where, &shape, &result, &files);
    }
    for (int index = 0; index < MOST_FACTORS; index++) {
        array_free(&factors[index]);
    }
    outcome_free(&result);
    stored_free(&a);
    backend_close(&where);
    return done;
}
