#include "tools/factorizations/results.h"

#include "tools/formats/number.h"
#include "tools/formats/output.h"
#include "tools/summary.h"

bool name_files(const factorization *method, const options *call, factor_files *files,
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

static void print_text(const backend *where, const outcome *result, const factor_files *files) {
    for (int64_t index = 0; index < result->report.rank; index++) {
        puts(format_real(result->values[index], result->dtype).text);
    }
    /* Keeps the summary after the values where both streams go to one place. */
    (void)fflush(stdout);
    print_outcome(stderr, where, result);
    for (int index = 0; index < files->count; index++) {
        print_field(stderr, "wrote", "%s", files->paths[index]);
    }
}

static void print_json(const command *self, const options *call, const backend *where,
                       const ketla_matrix *shape, const outcome *result,
                       const factor_files *files) {
    json writer = {0};
    json_open(&writer, NULL, '{');
    json_string(&writer, "command", self->name);
    json_inputs(&writer, call, self->operand_count);
    json_shape(&writer, shape);
    json_backend(&writer, where);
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

void print_results(const command *self, const options *call, const backend *where,
                   const ketla_matrix *shape, const outcome *result, const factor_files *files) {
    if (has_flag(call, FLAG_JSON)) {
        print_json(self, call, where, shape, result, files);
    } else {
        print_text(where, result, files);
    }
}
