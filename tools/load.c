#include "tools/load.h"

#include <inttypes.h>

#include "tools/formats/formats.h"

static void announce_headings(const char *path, const array *a) {
    if (a->heading_lines > 0) {
        (void)fprintf(stderr, "%s: skipped %" PRId64 " line%s of headings\n", path,
                      a->heading_lines, a->heading_lines == 1 ? "" : "s");
    }
}

bool load_array(const options *call, int index, array *result, failure *why) {
    const char *path = call->operands[index];
    bool done = read_array(path, (read_options){call->dtype, true}, result, why);
    announce_headings(path, result);
    return done;
}

bool load_matrix(const options *call, int index, bool finite_only, stored_matrix *result,
                 failure *why) {
    const char *path = call->operands[index];
    bool done = read_matrix(path, (read_options){call->dtype, finite_only}, result, why);
    announce_headings(path, &result->dense);
    return done;
}
