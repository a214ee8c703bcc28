// Prints the backend's name and the singular values 5 and 3, of a matrix that comes by DLPack. An
// argument replaces the matrix's first entry.
#include <cstdio>
#include <cstdlib>
#include <ketla/dlpack.h>
#include <ketla/ketla.h>

int main(int argc, char **argv) {
    double entries[] = {argc > 1 ? std::strtod(argv[1], nullptr) : 4, 1, 1, 4}, values[2];
    int64_t shape[] = {2, 2};
    const DLTensor source{entries, {kDLCPU, 0}, 2, {kDLFloat, 64, 1}, shape, nullptr, 0};
    ketla_matrix a, s = ketla_vector(KETLA_F64, values, 2);
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    ketla_context *context = nullptr;
    const bool failed = ketla_matrix_from_dlpack(&source, &a) ||
                        ketla_context_create(nullptr, nullptr, &context) ||
                        ketla_context_describe(context, &info) ||
                        ketla_svd(context, &a, nullptr, &s, nullptr, nullptr, nullptr);
    if (failed) {
        std::fprintf(stderr, "%s\n", ketla_error_message(context));
    } else {
        std::printf("%s: %.4f %.4f\n", info.backend, values[0], values[1]);
    }
    ketla_context_destroy(context);
    return failed;
}
