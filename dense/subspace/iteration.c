/* Subspace iteration with a Rayleigh-Ritz step at the end (Rutishauser, 1970). A block is wider
 * than the values that are kept, so it holds every multiplet whole or fails. For one width:
 *
 *   begin            X = the start and random vectors, and Y = A X
 *   kt_find_basis    Y = Q R, whose diagonal forecasts the steps to go (forecast.c)
 *   finish_step      Z = A^H Q, X = a basis of Z, and Y = A X; or Y = A Q if A is Hermitian
 *   kt_find_ritz     finds the best vectors and their residuals, once the forecast allows (ritz.c)
 *   kt_measure_tail  forms the remainder, for the discarded weight
 *   kt_prove_ceiling shows that it hides no larger value (proof.c)
 *
 * If the forecast exceeds the effort, or the proof fails, a wider block may start afresh. */
#include "dense/subspace/iteration.h"

#include "core/primitives.h"
#include "core/reductions.h"
#include "dense/subspace/basis.h"
#include "dense/subspace/forecast.h"
#include "dense/subspace/proof.h"
#include "dense/subspace/ritz.h"

/* Beyond so many products, or Rayleigh-Ritz steps, a wider block is the better hope. */
enum { MOST_PRODUCTS = 96, MOST_JUDGEMENTS = 4 };

/* The random vectors beside a start need so many products before they can serve the proof. */
enum { LEAST_WARM_PRODUCTS = 3 };

/* A heavy tail makes the first lengths look flatter than the values are. A patient iteration
 * makes so many products before it believes them. A map's widest block is its last hope, and makes
 * enough for a few values to rise out of a high plateau. */
enum { LEAST_PATIENCE = 4, LAST_PATIENCE = 16 };

/* What has been spent is lost either way, so an iteration may overrun its effort by this factor. */
static const double overrun = 1.3;

typedef struct iteration {
    kt_subspace_problem *problem;
    kt_block block;
    double *lengths;
    int64_t warm;       /* how many of the block's vectors came from the start */
    double start_error; /* the norm of their residuals, or infinite if that is not known */
    int64_t products;   /* how often A has acted on Q */
    int64_t spent;      /* of the effort's products, by all widths */
    bool has_widened;
    kt_forecast forecast;
} iteration;

static int64_t products_per_step(const iteration *state) {
    return state->problem->kind == KT_SINGULAR ? 2 : 1;
}

static int64_t product_cost(kt_lane *lane, const iteration *state) {
    return kt_block_cost(lane, state->problem, state->block.q.cols);
}

static bool can_afford(kt_lane *lane, const iteration *state, double products) {
    return (double)state->products + products <= MOST_PRODUCTS &&
           (double)state->spent + products * (double)product_cost(lane, state) <=
               overrun * (double)state->problem->effort.max_products;
}

/* Returns the norm of what lies outside the basis, of the start's images. */
static double measure_start(kt_lane *lane, const iteration *state, ketla_matrix basis,
                            ketla_matrix images) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix rest = kt_scratch(lane, basis.dtype, basis.rows, state->warm);
    kt_remove_span(lane, basis, kt_columns(images, 0, state->warm),
                   kt_scratch(lane, basis.dtype, basis.cols, state->warm), rest);
    double error = sqrt(kt_reduce(lane, KT_SUM_SQUARES, 1.0, rest));
    kt_scratch_release(lane, mark);
    return error;
}

static void load_start(kt_lane *lane, iteration *state) {
    kt_subspace_problem *problem = state->problem;
    kt_block block = state->block;
    ketla_matrix start = kt_columns(problem->start, 0, state->warm);
    /* The basis does not care for these vectors' lengths, and uniform ones are the quicker drawn.
     */
    kt_random(lane, KETLA_RANDOM_UNIFORM, problem->seed + (uint64_t)block.z.cols,
              kt_columns(block.z, state->warm, block.z.cols - state->warm));
    if (problem->start_is_left) {
        ketla_matrix left = kt_columns(block.q, 0, state->warm);
        kt_copy(lane, start, left);
        kt_apply_adjoint(lane, &problem->a, left, kt_columns(block.z, 0, state->warm));
    } else {
        kt_copy(lane, start, kt_columns(block.z, 0, state->warm));
    }
    kt_find_basis(lane, block.z, block.x, NULL);
}

static void begin(kt_lane *lane, iteration *state, int64_t width) {
    kt_subspace_problem *problem = state->problem;
    kt_map *a = &problem->a;
    kt_block *block = &state->block;
    bool singular = problem->kind == KT_SINGULAR;
    block->q = kt_scratch(lane, a->dtype, a->rows, width);
    block->y = kt_scratch(lane, a->dtype, a->rows, width);
    block->x = singular ? kt_scratch(lane, a->dtype, a->cols, width) : block->q;
    block->z = singular ? kt_scratch(lane, a->dtype, a->cols, width) : block->y;
    state->lengths = kt_host_scratch(lane, width, sizeof *state->lengths);
    state->warm = kt_min(problem->start.cols, width * 3 / 4);
    /* A map's scale must come from random vectors, since it may take a start to nearly nothing. */
    kt_random(lane, KETLA_RANDOM_NORMAL, problem->seed + (uint64_t)width,
              kt_columns(block->x, 0, state->warm > 0 ? 1 : width));
    if (state->warm > 0 && a->scale == 0) {
        kt_apply_map(lane, a, kt_columns(block->x, 0, 1), kt_columns(block->y, 0, 1));
    }
    if (state->warm > 0) {
        load_start(lane, state);
    }
    kt_apply_map(lane, a, block->x, block->y);
    state->start_error =
        state->warm > 0 && !singular ? measure_start(lane, state, block->x, block->y) : INFINITY;
    state->products = 1;
    state->spent += product_cost(lane, state);
}

static void narrow(iteration *state) {
    kt_block *block = &state->block;
    block->q.cols = block->z.cols = block->x.cols = block->y.cols =
        kt_narrower_width(state->problem, state->lengths, block->q.cols, state->forecast.kept);
}

static void finish_step(kt_lane *lane, iteration *state, bool sharp) {
    kt_map *a = &state->problem->a;
    kt_block block = state->block;
    if (sharp) {
        kt_sharpen_basis(lane, block.q);
    }
    if (state->problem->kind == KT_SINGULAR) {
        kt_apply_adjoint(lane, a, block.q, block.z);
        if (state->warm > 0 && state->products == 1) {
            state->start_error = measure_start(lane, state, block.x, block.z);
        }
        kt_find_basis(lane, block.z, block.x, NULL);
        if (sharp) {
            kt_sharpen_basis(lane, block.x);
        }
    }
    kt_apply_map(lane, a, block.x, block.y);
    state->products += products_per_step(state);
    state->spent += products_per_step(state) * product_cost(lane, state);
}

/* Returns how many more products Q needs, by the lengths that it has just given. */
static double forecast_products(kt_lane *lane, iteration *state) {
    bool start_serves = state->warm >= state->forecast.kept;
    state->forecast =
        kt_forecast_from_lengths(lane, state->problem, state->lengths, state->block.q.cols,
                                 state->products, start_serves ? state->start_error : INFINITY);
    double to_go = kt_products_to_go(state->forecast);
    if (state->warm > 0) {
        /* The first lengths of the start and of the random vectors cannot be compared. */
        return fmax(state->products == 1 ? 0.0 : to_go,
                    (double)(LEAST_WARM_PRODUCTS - state->products));
    }
    kt_effort effort = state->problem->effort;
    bool is_last = state->problem->a.given != NULL && state->block.q.cols == effort.max_width;
    bool looks_again = state->products < (is_last ? LAST_PATIENCE : LEAST_PATIENCE) &&
                       kt_is_patient(effort) && isfinite(state->forecast.excess);
    return looks_again ? fmin(to_go, 1.0) : to_go;
}

/* Steps until the block is ready to be judged: as the lengths forecast if `to_go` is negative, and
 * otherwise for so many products. Returns false if that is more than can be afforded. */
static bool approach(kt_lane *lane, iteration *state, double to_go) {
    bool forecasts = to_go < 0;
    for (;;) {
        kt_find_basis(lane, state->block.y, state->block.q, state->lengths);
        if (!kt_progress(lane, "subspace", 0.0)) {
            return false;
        }
        to_go =
            forecasts ? forecast_products(lane, state) : to_go - (double)products_per_step(state);
        if (state->products == 1 && state->warm == 0 && !state->has_widened && isfinite(to_go)) {
            narrow(state);
            to_go = forecast_products(lane, state);
        }
        if (to_go > 0 && !can_afford(lane, state, to_go + (double)products_per_step(state))) {
            return false;
        }
        finish_step(lane, state, to_go <= 0);
        if (to_go <= 0) {
            return kt_ok(lane);
        }
    }
}

typedef enum outcome { PROVED, UNCONVERGED, TOO_NARROW, HOPELESS } outcome;

static bool has_converged(iteration *state, const kt_ritz *ritz) {
    state->forecast = kt_forecast_from_ritz(state->problem, ritz);
    return state->forecast.excess <= 1;
}

static outcome judge(kt_lane *lane, iteration *state, kt_ritz *ritz) {
    kt_subspace_problem *problem = state->problem;
    int64_t width = state->block.q.cols;
    kt_find_ritz(lane, problem, state->block, ritz);
    if (kt_ok(lane) && problem->kind == KT_BY_VALUE) {
        /* The lowest value is at most the block's, but the highest is not known yet. */
        double lowest = ritz->values[width - 1];
        if (problem->a.given == NULL && lowest < -KT_DENSITY_NOISE * fabs(ritz->values[0])) {
            return HOPELESS;
        }
        kt_check_density(lane, problem->rule, problem->a.dtype, problem->a.rows, lowest,
                         ritz->values[0]);
    }
    if (kt_ok(lane) && width == problem->a.cols) {
        /* Nothing lies outside a whole basis. A tall A's is exact once it comes from another. */
        state->forecast = (kt_forecast){0};
        return problem->a.rows == width || state->products > 3 ? PROVED : UNCONVERGED;
    }
    if (!kt_ok(lane) || !has_converged(state, ritz)) {
        return kt_ok(lane) ? UNCONVERGED : HOPELESS;
    }
    double remainder = kt_measure_tail(lane, problem, state->block, ritz);
    kt_cut_ritz(problem, ritz);
    if (!kt_ok(lane) || !has_converged(state, ritz)) {
        return kt_ok(lane) ? UNCONVERGED : HOPELESS;
    }
    if (kt_prove_ceiling(lane, problem, state->block, ritz, remainder)) {
        return PROVED;
    }
    state->spent += problem->a.cols;
    return TOO_NARROW;
}

static outcome run_width(kt_lane *lane, iteration *state, int64_t width, kt_ritz *ritz) {
    begin(lane, state, width);
    if (!approach(lane, state, -1)) {
        return TOO_NARROW;
    }
    *ritz = kt_allocate_ritz(lane, state->problem, state->block.q.cols);
    for (int count = 1;; count++) {
        outcome result = judge(lane, state, ritz);
        if (result != UNCONVERGED) {
            return result;
        }
        double to_go = kt_products_to_go(state->forecast) + 1;
        if (count == MOST_JUDGEMENTS || !approach(lane, state, to_go)) {
            return TOO_NARROW;
        }
    }
}

bool kt_iterate_subspace(kt_lane *lane, kt_subspace_problem *problem, kt_ritz *ritz) {
    iteration state = {.problem = problem};
    int64_t width =
        kt_first_width(problem->rule, problem->effort, problem->a.cols, problem->start.cols);
    outcome result = TOO_NARROW;
    kt_hold_progress(lane, true);
    while (result == TOO_NARROW && width > 0 && state.spent < problem->effort.max_products) {
        kt_mark mark = kt_scratch_mark(lane);
        result = run_width(lane, &state, width, ritz);
        if (result != PROVED) {
            width = kt_ok(lane) ? kt_wider_width(problem, state.lengths, state.block.q.cols,
                                                 state.forecast.kept)
                                : 0;
            state.has_widened = true;
            kt_scratch_release(lane, mark);
        }
    }
    kt_hold_progress(lane, false);
    return result == PROVED && kt_ok(lane);
}
