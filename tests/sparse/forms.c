#include "tests/sparse/forms.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    TYPE_COUNT = 4,
    FORMAT_COUNT = 3,
    PLAIN_COUNT = TYPE_COUNT * FORMAT_COUNT,
    LABEL_SIZE = 128
};

sparse_form plain_form(ketla_dtype dtype, ketla_sparse_format format) {
    return (sparse_form){dtype, format, .offset_bits = 32, .index_bits = 32,
                         .space = suite_space()};
}

/* The bits of `variant` choose the widths, the base and the space. */
static sparse_form varied(sparse_form form, int64_t variant) {
    form.offset_bits = (variant & 1) != 0 ? 64 : 32;
    form.index_bits = (variant & 2) != 0 ? 64 : 32;
    form.base = (variant & 4) != 0;
    form.space = (variant & 8) != 0 ? KETLA_HOST : suite_space();
    form.shift = (int)sample_below(3);
    form.conjugated = sample_below(3) == 0;
    form.transposed = sample_below(3) == 0;
    form.vouched = sample_below(3) == 0;
    return form;
}

sparse_form sample_form(ketla_dtype dtype) {
    sparse_form form =
        plain_form(dtype, KETLA_CSR + (ketla_sparse_format)sample_below(FORMAT_COUNT));
    return varied(form, sample_below(16));
}

sparse_form sample_vast_form(ketla_dtype dtype) {
    sparse_form form = sample_form(dtype);
    form.format = KETLA_COO;
    form.index_bits = 64;
    return form;
}

const char *format_name(ketla_sparse_format format) {
    return format == KETLA_CSR ? "CSR" : format == KETLA_CSC ? "CSC" : "COO";
}

static bool advance(sparse_form *form, int variants) {
    int step = form->step;
    if (step > 0) {
        end_case();
    }
    if (step == PLAIN_COUNT * variants) {
        return false;
    }
    *form = plain_form(KETLA_F32 + step % TYPE_COUNT, KETLA_CSR + step / TYPE_COUNT % FORMAT_COUNT);
    if (variants > 1) {
        *form = varied(*form, step / PLAIN_COUNT);
    }
    form->step = step + 1;
    begin_case("form %d, %s %s", step, ketla_dtype_name(form->dtype), format_name(form->format));
    return true;
}

bool each_form(sparse_form *form) {
    return advance(form, suite_space() == KETLA_DEVICE ? 16 : 8);
}

bool each_format(sparse_form *form) {
    return advance(form, 1);
}

setting sample_setting(ketla_dtype dtype) {
    setting at = plain_setting(dtype);
    at.layout = (operand_layout)sample_below(LAYOUT_COUNT);
    at.space = sample_below(2) == 0 ? KETLA_HOST : at.space;
    return at;
}

const char *sparse_label(const ketla_sparse *a) {
    char *label = case_allocate(LABEL_SIZE, 1);
    if ((a->flags & KETLA_FLAG_NEW) != 0) {
        (void)snprintf(label, LABEL_SIZE, "new %s %d/%d from %d", format_name(a->format),
                       a->offset_bits, a->index_bits, a->base);
        return label;
    }
    (void)snprintf(label, LABEL_SIZE, "%s %s %" PRId64 "x%" PRId64 " %d/%d from %d%s%s%s%s",
                   ketla_dtype_name(a->dtype), format_name(a->format), a->rows, a->cols,
                   a->offset_bits, a->index_bits, a->base, a->space == KETLA_HOST ? " host" : "",
                   (uintptr_t)a->values % 16 != 0 ? " shifted" : "",
                   (a->flags & KETLA_FLAG_CONJUGATE) != 0 ? " conjugated" : "",
                   (a->flags & KETLA_FLAG_CANONICAL) != 0 ? " canonical" : "");
    return label;
}
