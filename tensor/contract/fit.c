#include "tensor/contract/fit.h"

#include <math.h>

enum { MOST_CANDIDATES = 4 };

static const kt_mode absent = {1, {1, 1, 1}};

static void find_runs(const kt_fit_request *request, kt_fit *fit, kt_mode *runs) {
    fit->runs = 0;
    for (int32_t i = 0; i < request->count; i++) {
        int32_t last = fit->runs - 1;
        if (request->modes[i].extent == 1) {
            continue;
        }
        if (last >= 0 && request->kinds[fit->firsts[last]] == request->kinds[i] &&
            kt_continues(&runs[last], &request->modes[i])) {
            runs[last].extent *= request->modes[i].extent;
        } else {
            last = fit->runs++;
            runs[last] = request->modes[i];
            fit->firsts[last] = i;
        }
        fit->ends[last] = i + 1;
    }
}

kt_mode kt_run_mode(const kt_fit *fit, int32_t run, const kt_mode *modes) {
    kt_mode mode = run >= 0 ? modes[fit->firsts[run]] : absent;
    for (int32_t i = run >= 0 ? fit->firsts[run] + 1 : 0; run >= 0 && i < fit->ends[run]; i++) {
        mode.extent *= modes[i].extent;
    }
    return mode;
}

static void make_matrices(const kt_fit_request *request, const kt_mode *rows, const kt_mode *cols,
                          const kt_mode *inner, ketla_matrix matrices[KT_SIDES]) {
    const kt_mode *down[] = {rows, inner, rows};
    const kt_mode *across[] = {inner, cols, cols};
    for (int side = 0; side < KT_SIDES; side++) {
        matrices[side] =
            ketla_strided(request->dtype, NULL, down[side]->extent, across[side]->extent,
                          down[side]->strides[side], across[side]->strides[side]);
        matrices[side].flags = side != KT_C && request->conjugated[side] ? KETLA_FLAG_CONJUGATE : 0;
    }
}

void kt_fit_matrices(const kt_fit_request *request, const kt_fit *fit,
                     ketla_matrix matrices[KT_SIDES]) {
    kt_mode modes[KT_BATCH];
    for (int role = 0; role < KT_BATCH; role++) {
        modes[role] = kt_run_mode(fit, fit->chosen[role], request->modes);
    }
    make_matrices(request, &modes[KT_ROWS], &modes[KT_COLS], &modes[KT_INNER], matrices);
}

static bool suit_blas(const ketla_matrix matrices[KT_SIDES]) {
    return kt_has_dense_columns(matrices[KT_C]) && kt_is_blas_operand(matrices[KT_A]) &&
           kt_is_blas_operand(matrices[KT_B]);
}

bool kt_orient_for_blas(ketla_matrix matrices[KT_SIDES]) {
    if (suit_blas(matrices)) {
        return false;
    }
    ketla_matrix left = ketla_transpose(matrices[KT_B]);
    matrices[KT_B] = ketla_transpose(matrices[KT_A]);
    matrices[KT_A] = left;
    matrices[KT_C] = ketla_transpose(matrices[KT_C]);
    return true;
}

/* Lists the runs that could play a role: the longest, those along some operand's memory, and none
 * at all. Returns their number. */
static int list_candidates(const kt_fit_request *request, const kt_fit *fit, const kt_mode *runs,
                           kt_label_kind role, int32_t *candidates) {
    int count = 1;
    int32_t longest = -1;
    candidates[0] = -1;
    for (int32_t run = 0; run < fit->runs; run++) {
        const int64_t *strides = runs[run].strides;
        if (request->kinds[fit->firsts[run]] != role) {
            continue;
        }
        if (strides[KT_A] == 1 || strides[KT_B] == 1 || strides[KT_C] == 1) {
            candidates[count] = run;
            count += count < MOST_CANDIDATES - 1;
        } else if (longest < 0 || runs[run].extent > runs[longest].extent) {
            longest = run;
        }
    }
    candidates[count] = longest;
    return count + (longest >= 0);
}

static int32_t choose_batch(const kt_fit_request *request, const kt_fit *fit, const kt_mode *runs,
                            const int32_t *chosen) {
    int32_t batch = -1;
    for (int32_t run = 0; run < fit->runs; run++) {
        const int64_t *strides = runs[run].strides;
        if (run != chosen[KT_ROWS] && run != chosen[KT_COLS] &&
            request->kinds[fit->firsts[run]] != KT_INNER && strides[KT_A] >= 0 &&
            strides[KT_B] >= 0 && strides[KT_C] >= 0 &&
            (batch < 0 || runs[run].extent > runs[batch].extent)) {
            batch = run;
        }
    }
    return batch;
}

/* A product's arithmetic and its memory traffic mostly overlap. */
double kt_product_cost(const kt_tuning *tuning, double rows, double cols, double inner) {
    double work = rows * cols * inner;
    double traffic = (double)tuning->entry_cost * (rows * inner + inner * cols + rows * cols);
    return (work > traffic ? work + traffic / 4 : traffic + work / 4) +
           (double)tuning->product_cost;
}

/* Returns the cost of so many multiplications, in products of these extents, with so many products
 * to a call. */
static double cost_of(const kt_tuning *tuning, double volume,
                      const double extents[KT_LABEL_KINDS]) {
    double m = extents[KT_ROWS];
    double n = extents[KT_COLS];
    double k = extents[KT_INNER];
    return volume / (m * n * k) *
           (kt_product_cost(tuning, m, n, k) + (double)tuning->call_cost / extents[KT_BATCH]);
}

static void try_roles(const kt_tuning *tuning, const kt_fit_request *request, const kt_mode *runs,
                      double volume, int32_t chosen[KT_LABEL_KINDS], kt_fit *fit) {
    const kt_mode *roles[KT_LABEL_KINDS];
    double extents[KT_LABEL_KINDS];
    chosen[KT_BATCH] = choose_batch(request, fit, runs, chosen);
    for (int role = 0; role < KT_LABEL_KINDS; role++) {
        roles[role] = chosen[role] >= 0 ? &runs[chosen[role]] : &absent;
        extents[role] = (double)roles[role]->extent;
    }
    double cost = cost_of(tuning, volume, extents);
    if (cost < fit->cost) {
        ketla_matrix matrices[KT_SIDES];
        make_matrices(request, roles[KT_ROWS], roles[KT_COLS], roles[KT_INNER], matrices);
        if (!kt_orient_for_blas(matrices) || suit_blas(matrices)) {
            fit->cost = cost;
            for (int role = 0; role < KT_LABEL_KINDS; role++) {
                fit->chosen[role] = chosen[role];
            }
        }
    }
}

void kt_fit_gemm(kt_lane *lane, const kt_fit_request *request, kt_fit *fit) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    kt_mode runs[KT_PAIR_LABELS];
    int32_t candidates[KT_BATCH][MOST_CANDIDATES];
    int counts[KT_BATCH];
    double volume = 1;
    double whole[KT_LABEL_KINDS] = {1, 1, 1, 1};
    find_runs(request, fit, runs);
    for (int32_t run = 0; run < fit->runs; run++) {
        volume *= (double)runs[run].extent;
        whole[request->kinds[fit->firsts[run]]] *= (double)runs[run].extent;
    }
    for (kt_label_kind role = 0; role < KT_BATCH; role++) {
        counts[role] = list_candidates(request, fit, runs, role, candidates[role]);
    }
    fit->cost = INFINITY;
    fit->least_cost = cost_of(tuning, volume, whole);
    for (int i = counts[0] - 1; i >= 0 && fit->cost > fit->least_cost; i--) {
        for (int j = counts[1] - 1; j >= 0 && fit->cost > fit->least_cost; j--) {
            for (int k = counts[2] - 1; k >= 0; k--) {
                try_roles(tuning, request, runs, volume,
                          (int32_t[]){candidates[0][i], candidates[1][j], candidates[2][k], -1},
                          fit);
            }
        }
    }
}
