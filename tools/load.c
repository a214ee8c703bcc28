#include "tools/load.h"

#include <inttypes.h>

#include "tools/formats/formats.h"

bool load_operand(const options *call, bool finite_only, array *result, failure *why) {
    const char *path = call->operands[0];
    if (!read_array(path, (read_options){call->dtype, finite_only}, result, why)) {
        return false;
    }
    if (result->heading_lines > 0) {
        (void)fprintf(stderr, "%s: skipped %" PRId64 " line%s of headings\n", path,
                      result->heading_lines, result->heading_lines == 1 ? "" : "s");
    }
    return true;
}
