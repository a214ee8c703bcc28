#include "tools/formats/number.h"
#include "tools/formats/table.h"

void table_write(gzFile file, const array *a, char separator) {
    ketla_dtype dtype = a->matrix.dtype;
    for (int64_t row = 0; row < a->matrix.rows; row++) {
        for (int64_t col = 0; col < a->matrix.cols; col++) {
            ketla_scalar value = array_get(a, row, col);
            number_text real = format_real(value.re, dtype);
            if (ketla_dtype_is_complex(dtype)) {
                number_text imaginary = format_real(value.im, dtype);
                gzprintf(file, "(%s%s%sj)", real.text, imaginary.text[0] == '-' ? "" : "+",
                         imaginary.text);
            } else {
                gzputs(file, real.text);
            }
            gzputc(file, col + 1 < a->matrix.cols ? separator : '\n');
        }
    }
}
