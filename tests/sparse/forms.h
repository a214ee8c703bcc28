/* The ways in which a sparse operand can be stored. */
#ifndef KETLA_TESTS_SPARSE_FORMS_H
#define KETLA_TESTS_SPARSE_FORMS_H

#include "tests/support/support.h"

typedef struct sparse_form {
    ketla_dtype dtype;
    ketla_sparse_format format;
    int32_t offset_bits, index_bits, base;
    ketla_space space;
    int shift;       /* the integers and real numbers by which each array is off its alignment */
    bool conjugated; /* a conjugated view */
    bool transposed; /* an input is the transposed view of a stored transpose */
    bool vouched;    /* an input is made canonical, and flagged so */
    int step;        /* of each_form() */
} sparse_form;

/* With 32 bits, from 0, in the backend's memory. */
sparse_form plain_form(ketla_dtype dtype, ketla_sparse_format format);

sparse_form sample_form(ketla_dtype dtype);

/* The same, but COO with 64 bits: the one that suits any extents. */
sparse_form sample_vast_form(ketla_dtype dtype);

/* for (sparse_form form = {0}; each_form(&form);) runs its body as a case, for each type, format,
 * pair of widths, base and space. The rest is drawn at random. each_format() goes through the plain
 * forms of each type and format. Neither loop may be left early. */
bool each_form(sparse_form *form);
bool each_format(sparse_form *form);

/* For a dense operand: any layout and space. */
setting sample_setting(ketla_dtype dtype);

const char *format_name(ketla_sparse_format format);

/* A matrix's type, storage and extents in words, until the case ends. */
const char *sparse_label(const ketla_sparse *a);

#endif
