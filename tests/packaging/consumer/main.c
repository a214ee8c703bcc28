/* Prints the backend's name and the singular values 5 and 3. */
#include <ketla/ketla.h>
#include <stdio.h>

int main(void) {
    double entries[] = {4, 1, 1, 4}, values[2];
    ketla_matrix a = ketla_row_major(KETLA_F64, entries, 2, 2);
    ketla_matrix s = ketla_vector(KETLA_F64, values, 2);
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    ketla_context *context;
    int failed = ketla_context_create(NULL, NULL, &context) ||
                 ketla_context_describe(context, &info) ||
                 ketla_svd(context, &a, NULL, &s, NULL, NULL, NULL);
    if (failed) {
        fprintf(stderr, "%s\n", ketla_error_message(context));
    } else {
        printf("%s: %.4f %.4f\n", info.backend, values[0], values[1]);
    }
    ketla_context_destroy(context);
    return failed;
}
