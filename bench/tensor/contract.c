/* DMRG's effective Hamiltonian L theta W W R in one einsum call, its search for an order included,
 * against a square product with as many multiplications. */
#include "bench/cases.h"
#include "bench/random.h"
#include "bench/vendor.h"

#include <complex.h>
#include <math.h>

enum { SPINS = 2, CHANNELS = 5, CHECKED_ENTRIES = 6 };
enum { LEFT, THETA, FIRST_SITE, SECOND_SITE, RIGHT, RESULT, TENSORS };

typedef struct contract_trial {
    int64_t shapes[TENSORS][4];
    ketla_tensor tensors[TENSORS];
    ketla_report *report;
    ketla_matrix a, b, c;
} contract_trial;

static void call_ketla(bench_rig *rig, void *state) {
    contract_trial *trial = state;
    rig_check(rig, ketla_einsum(rig->context, "xwa,astb,wSsv,vTty,zyb->xSTz", RESULT,
                                trial->tensors, &trial->tensors[RESULT], NULL, trial->report));
}

static void call_vendor(bench_rig *rig, void *state) {
    contract_trial *trial = state;
    rig->vendor->gemm(rig, 1, trial->a, trial->b, 0, trial->c);
}

static double complex entry_of(ketla_matrix a, int64_t index) {
    const double *parts = a.data;
    return ketla_dtype_is_complex(a.dtype) ? parts[2 * index] + I * parts[2 * index + 1]
                                           : parts[index];
}

/* By plain loops over the host's copies, for the indices x, S, T and z. */
static double complex expected_entry(const ketla_matrix *host, int64_t bond, const int64_t at[4]) {
    double complex sum = 0;
    for (int64_t i = 0; i < (int64_t)SPINS * SPINS * CHANNELS * bond; i++) {
        int64_t s = i % SPINS, t = i / SPINS % SPINS, y = i / SPINS / SPINS % CHANNELS,
                a = i / SPINS / SPINS / CHANNELS;
        double complex left = 0, right = 0;
        for (int64_t k = 0; k < (int64_t)CHANNELS * CHANNELS; k++) {
            int64_t w = k / CHANNELS, v = k % CHANNELS;
            left += entry_of(host[LEFT], (at[0] * CHANNELS + w) * bond + a) *
                    entry_of(host[FIRST_SITE], ((w * SPINS + at[1]) * SPINS + s) * CHANNELS + v) *
                    entry_of(host[SECOND_SITE], ((v * SPINS + at[2]) * SPINS + t) * CHANNELS + y);
        }
        for (int64_t b = 0; b < bond; b++) {
            right += entry_of(host[THETA], ((a * SPINS + s) * SPINS + t) * bond + b) *
                     entry_of(host[RIGHT], (at[3] * CHANNELS + y) * bond + b);
        }
        sum += left * right;
    }
    return sum;
}

/* The unit is the bond dimension times epsilon times the largest of the entries that are checked.
 */
static void score_entries(bench_rig *rig, const contract_trial *trial, int64_t bond,
                          accuracy_score *score) {
    ketla_matrix host[TENSORS];
    double error = 0, largest = 0;
    for (int k = 0; k < TENSORS; k++) {
        host[k] =
            widened_on_host(rig, ketla_transpose(ketla_tensor_as_matrix(trial->tensors[k], 1)));
    }
    for (int64_t k = 0; k < CHECKED_ENTRIES; k++) {
        int64_t index = (int64_t)(uniform(1, k) * (double)(host[RESULT].rows * host[RESULT].cols));
        const int64_t at[] = {index / bond / SPINS / SPINS, index / bond / SPINS % SPINS,
                              index / bond % SPINS, index % bond};
        double complex expected = expected_entry(host, bond, at);
        double difference = cabs(entry_of(host[RESULT], index) - expected);
        error = difference > error || isnan(difference) ? difference : error;
        largest = fmax(largest, cabs(expected));
    }
    score_error(score, "product", error,
                units_for(ketla_col_major(trial->a.dtype, NULL, bond, bond)).matrix * largest);
}

void measure_contract(bench_rig *rig, const bench_case *task, case_result *result) {
    int64_t bond = task->input.rows;
    ketla_dtype dtype = task->input.dtype;
    contract_trial trial = {{{bond, CHANNELS, bond, 1},
                             {bond, SPINS, SPINS, bond},
                             {CHANNELS, SPINS, SPINS, CHANNELS},
                             {CHANNELS, SPINS, SPINS, CHANNELS},
                             {bond, CHANNELS, bond, 1},
                             {bond, SPINS, SPINS, bond}},
                            .report = &result->report};
    for (int k = 0; k < TENSORS; k++) {
        const int64_t *shape = trial.shapes[k];
        int64_t entries = shape[0] * shape[1] * shape[2] * shape[3];
        ketla_matrix values = k == RESULT ? rig_output(rig, dtype, entries, 1)
                                          : make_gaussian(rig, dtype, entries, 1, (uint64_t)k);
        trial.tensors[k] = ketla_tensor_over(values, k == LEFT || k == RIGHT ? 3 : 4, shape);
    }
    result->input_bytes = matrix_bytes(ketla_tensor_values(trial.tensors[THETA]));

    /* In the order L, W, W, R, which is the cheapest. */
    double chi = (double)bond, squared = SPINS * SPINS;
    double products = 2 * squared * CHANNELS * chi * chi * (chi + SPINS * CHANNELS);

    /* The vendor is slower at an odd order, so it gets a round one, and its time is scaled. */
    double exact = cbrt(products);
    int64_t order = exact >= 256 ? llround(exact / 128) * 128 : llround(exact);
    trial.a = make_gaussian(rig, dtype, order, order, TENSORS);
    trial.b = make_gaussian(rig, dtype, order, order, TENSORS + 1);
    trial.c = rig_output(rig, dtype, order, order);
    result->baseline = rig->vendor->names[VENDOR_GEMM];
    compare_times(rig, task, (contender){.run = call_ketla, .state = &trial},
                  (contender){.run = call_vendor, .state = &trial}, result);
    result->baseline_ms *= pow(exact / (double)order, 3);
    score_entries(rig, &trial, bond, &result->accuracy);
}
