/* convert: a matrix from one file format to another. */
#include <inttypes.h>

#include "tools/commands/commands.h"
#include "tools/formats/formats.h"
#include "tools/formats/output.h"
#include "tools/load.h"
#include "tools/summary.h"

static void print_result(const options *call, const ketla_matrix *a) {
    int64_t entries = a->rows * a->cols;
    if (!has_flag(call, FLAG_JSON)) {
        print_shape(stdout, a);
        printf(", %" PRId64 " %s\n", entries, entries == 1 ? "entry" : "entries");
        return;
    }
    json writer = {0};
    json_open(&writer, NULL, '{');
    json_string(&writer, "command", "convert");
    json_string(&writer, "input", call->operands[0]);
    json_string(&writer, "output", call->operands[1]);
    json_shape(&writer, a);
    json_integer(&writer, "entries", entries);
    json_close(&writer, '}');
}

bool run_convert(const command *self, const options *call, failure *why) {
    (void)self;
    const char *target = call->operands[1];
    array a = {0};
    bool done = check_writable(target, why) && load_operand(call, false, &a, why) &&
                write_array(target, &a, why) && output_commit(why);
    if (done) {
        print_result(call, &a.matrix);
    }
    array_free(&a);
    return done;
}
