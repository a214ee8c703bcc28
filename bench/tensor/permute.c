/* Permutations, against a plain copy of as many bytes. */
#include "bench/cases.h"
#include "bench/random.h"
#include "bench/vendor.h"

#include <math.h>
#include <string.h>

enum { QUBITS = 24, QUBIT_SEED = 1 };

const char *const permutation_names[PERMUTATION_KIND_COUNT] = {"reverse4", "mps", "qubits24",
                                                               "odd5"};

typedef struct permutation {
    int64_t modes, shape[QUBITS];
    int32_t order[QUBITS];
} permutation;

typedef struct permute_trial {
    permutation how;
    int64_t new_shape[QUBITS];
    ketla_matrix source, target, copy;
} permute_trial;

static permutation permutation_of(permutation_kind kind) {
    static const permutation fixed[] = {
        [PERMUTATION_REVERSE4] = {4, {96, 96, 96, 96}, {3, 2, 1, 0}},
        [PERMUTATION_MPS] = {4, {2048, 5, 4, 2048}, {3, 1, 2, 0}},
        [PERMUTATION_ODD5] = {5, {7, 3, 31, 5, 29}, {4, 0, 3, 1, 2}}};
    permutation how = fixed[kind];
    for (int32_t i = 0; i < QUBITS && kind == PERMUTATION_QUBITS24; i++) {
        int32_t other = (int32_t)(uniform(QUBIT_SEED, i) * (i + 1));
        how.shape[how.modes++] = 2;
        how.order[i] = how.order[other];
        how.order[other] = i;
    }
    return how;
}

static void call_ketla(bench_rig *rig, void *state) {
    permute_trial *trial = state;
    ketla_tensor a = ketla_tensor_over(trial->source, trial->how.modes, trial->how.shape);
    ketla_tensor b = ketla_tensor_over(trial->target, trial->how.modes, trial->new_shape);
    rig_check(rig, ketla_tensor_permute(rig->context, ketla_real(1), &a, trial->how.order,
                                        ketla_real(0), &b));
}

static void call_vendor(bench_rig *rig, void *state) {
    permute_trial *trial = state;
    rig->vendor->copy_bytes(rig, trial->copy.data, trial->source.data, matrix_bytes(trial->source));
}

static const char *download(bench_rig *rig, ketla_matrix a) {
    ketla_matrix copy = ketla_vector(a.dtype, rig_host(rig, matrix_bytes(a)), a.rows);
    rig->vendor->copy(rig, a, copy);
    return copy.data;
}

/* Counts through the target, and compares the bits of every entry. */
static bool is_exact(bench_rig *rig, const permute_trial *trial) {
    const permutation *how = &trial->how;
    const char *source = download(rig, trial->source), *target = download(rig, trial->target);
    int64_t size = ketla_dtype_size(trial->source.dtype), strides[QUBITS], indices[QUBITS] = {0};
    for (int64_t i = how->modes - 1, stride = size; i >= 0; stride *= how->shape[i--]) {
        strides[i] = stride;
    }
    for (int64_t entry = 0; entry < trial->target.rows; entry++) {
        if (memcmp(source, target + entry * size, (size_t)size) != 0) {
            return false;
        }
        for (int64_t i = how->modes - 1; i >= 0; i--) {
            if (++indices[i] < trial->new_shape[i]) {
                source += strides[how->order[i]];
                break;
            }
            source -= (indices[i] - 1) * strides[how->order[i]];
            indices[i] = 0;
        }
    }
    return true;
}

void measure_permute(bench_rig *rig, const bench_case *task, case_result *result) {
    permute_trial trial = {.how = permutation_of(task->permutation)};
    int64_t entries = 1;
    for (int64_t i = 0; i < trial.how.modes; i++) {
        trial.new_shape[i] = trial.how.shape[trial.how.order[i]];
        entries *= trial.new_shape[i];
    }
    trial.source = rig_matrix(rig, task->input.dtype, entries, 1);
    trial.target = rig_output(rig, task->input.dtype, entries, 1);
    trial.copy = rig_output(rig, task->input.dtype, entries, 1);
    rig_check(rig, ketla_random(rig->context, KETLA_RANDOM_UNIFORM, 1, &trial.source));
    result->baseline = "copy";
    compare_times(rig, task, (contender){.run = call_ketla, .state = &trial},
                  (contender){.run = call_vendor, .state = &trial}, result);
    score_error(&result->accuracy, "entries", is_exact(rig, &trial) ? 0 : INFINITY, 1);
}
