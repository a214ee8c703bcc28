#include <inttypes.h>

#include "tools/formats/market.h"
#include "tools/formats/number.h"

void market_write(gzFile file, const array *a) {
    ketla_dtype dtype = a->matrix.dtype;
    bool is_complex = ketla_dtype_is_complex(dtype);
    gzprintf(file, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
             is_complex ? "complex" : "real", a->matrix.rows, a->matrix.cols);
    for (int64_t col = 0; col < a->matrix.cols; col++) {
        for (int64_t row = 0; row < a->matrix.rows; row++) {
            ketla_scalar value = array_get(a, row, col);
            gzputs(file, format_real(value.re, dtype).text);
            if (is_complex) {
                gzprintf(file, " %s", format_real(value.im, dtype).text);
            }
            gzputc(file, '\n');
        }
    }
}
