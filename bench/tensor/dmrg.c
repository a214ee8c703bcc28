/* Times the example's DMRG on a state that real sweeps have grown. The rig keeps the state and its
 * times, so the next case reads them, or grows the state further. tenpy_dmrg.py has the baseline.
 */
#include "bench/cases.h"
#include "bench/tensor/dmrg_audit.h"

const char *const model_names[MODEL_COUNT] = {"hubbard", "heisenberg", "spin1"};

static const struct {
    int64_t sites, width, lanczos_steps;
} settings[MODEL_COUNT] = {{24, 4, 4}, {36, 6, 4}, {100, 1, 3}};

/* A pass goes from one end to the other. The first two at a bond dimension grow the state. */
enum { GROWING_PASSES = 2, MOST_PASSES = 10 };

/* One pass this long gives a steady mean, with no need to wait for a whole sweep. */
static const double long_pass_ms = 4000;

enum { THETA, PLANNING, OPERATOR, LANCZOS, SVD, ENVIRONMENT, PHASE_COUNT };

typedef struct pass_times {
    double ms;
    bool full; /* whether the central update was at full dimension */
    /* These add up the updates at full dimension, whose theta has it on both bonds. */
    int64_t updates;
    double phase_ms[PHASE_COUNT];
} pass_times;

typedef struct grown_state {
    chain state;
    int model;
    ketla_dtype dtype;
    bool sound;     /* false after a failure */
    bool leftwards; /* the way of the next pass */
    int passes;     /* at the present bond dimension */
    pass_times last, before_last;
    dmrg_audit audit;
    accuracy_score accuracy; /* of the last pass; without a quantity until it is known */
} grown_state;

typedef struct stopwatch {
    bench_rig *rig;
    bool every_phase; /* whether to wait for the stream after each, or only around the SVD */
    double since, ms[PHASE_COUNT];
    ketla_operator hamiltonian;
} stopwatch;

static ketla_status lap(stopwatch *watch, int phase, bool wait) {
    ketla_status status =
        wait || watch->every_phase ? ketla_context_wait(watch->rig->context) : KETLA_OK;
    double now = now_ms();
    watch->ms[phase] += now - watch->since;
    watch->since = now;
    return status;
}

static ketla_status apply_timed(void *user, ketla_context *context, const ketla_matrix *x,
                                const ketla_matrix *y) {
    stopwatch *watch = user;
    ketla_status status = lap(watch, LANCZOS, false);
    if (status == KETLA_OK) {
        status = watch->hamiltonian.apply(watch->hamiltonian.user, context, x, y);
    }
    return status == KETLA_OK ? lap(watch, OPERATOR, false) : status;
}

static void time_update(stopwatch *watch, chain *state, int64_t site, bool rightwards) {
    bench_rig *rig = watch->rig;
    watch->since = now_ms();
    rig_check(rig, chain_join(state, site));
    rig_check(rig, lap(watch, THETA, false));
    rig_check(rig, chain_plan(state, site, &watch->hamiltonian));
    rig_check(rig, lap(watch, PLANNING, false));
    ketla_operator timed = watch->hamiltonian;
    timed.apply = apply_timed;
    timed.user = watch;
    rig_check(rig, chain_solve(state, watch->every_phase ? &timed : &watch->hamiltonian));
    rig_check(rig, lap(watch, LANCZOS, true));
    rig_check(rig, chain_split(state, site, rightwards));
    rig_check(rig, lap(watch, SVD, true));
    rig_check(rig, chain_extend(state, site, rightwards));
    rig_check(rig, lap(watch, ENVIRONMENT, true));
}

static bool is_at_full_dimension(bench_rig *rig, const chain *state, int64_t site) {
    ketla_block_tensor_info first = KETLA_BLOCK_TENSOR_INFO_INIT, second = first;
    rig_check(rig, ketla_block_tensor_describe(rig->context, &state->sites[site].state, &first));
    rig_check(rig,
              ketla_block_tensor_describe(rig->context, &state->sites[site + 1].state, &second));
    return first.shape[0] == state->max_bond && second.shape[2] == state->max_bond;
}

/* The updates are those of chain_sweep(). */
static void time_pass(bench_rig *rig, const bench_case *task, grown_state *grown) {
    chain *state = &grown->state;
    bool rightwards = !grown->leftwards;
    pass_times pass = {0};
    for (int64_t i = 0; i < state->length - 2; i++) {
        int64_t site = rightwards ? i : state->length - 2 - i;
        bool full = is_at_full_dimension(rig, state, site);
        bool audited = full && site == state->length / 2 - 1 && state->max_bond == task->input.rows;
        stopwatch watch = {rig, .every_phase = task->phases};
        if (audited) {
            audit_inputs(rig, &grown->audit, state, site);
        }
        time_update(&watch, state, site, rightwards);
        if (audited) {
            audit_outputs(rig, &grown->audit, state, site, rightwards);
        }
        pass.full = pass.full || audited;
        pass.updates += full;
        for (int phase = 0; phase < PHASE_COUNT; phase++) {
            pass.ms += watch.ms[phase];
            pass.phase_ms[phase] += full ? watch.ms[phase] : 0;
        }
    }
    grown->before_last = grown->last;
    grown->last = pass;
    grown->passes++;
    grown->leftwards = rightwards;
    grown->accuracy = (accuracy_score){0};
}

/* A phase for each particle on each site makes the tensors complex, and leaves the energies. */
static void twist(model *m) {
    m->dtype = KETLA_C128;
    for (term *t = m->terms; t < m->terms + m->term_count; t++) {
        int64_t change = 0;
        for (int to = 0; to < MOST_STATES; to++) {
            for (int from = 0; from < MOST_STATES; from++) {
                if (t->a->entries[to][from] != 0) {
                    change = m->basis->charges[to][0] - m->basis->charges[from][0];
                }
            }
        }
        t->weight *= cexp(I * (double)(change * (t->second - t->first)));
    }
}

static void free_grown(bench_rig *rig, void *object) {
    (void)rig;
    grown_state *grown = object;
    audit_free(&grown->audit);
    chain_free(&grown->state);
}

static grown_state *start(bench_rig *rig, const bench_case *task) {
    grown_state *grown = rig_keep(rig, sizeof *grown, free_grown);
    grown->model = task->model;
    grown->dtype = task->input.dtype;
    grown->state = (chain){rig->context, .lanczos_steps = settings[task->model].lanczos_steps};
    model m;
    ketla_status status = model_make(model_named(model_names[task->model]),
                                     settings[task->model].sites, settings[task->model].width, &m);
    if (status == KETLA_OK && grown->dtype == KETLA_C128) {
        twist(&m);
    }
    status = status == KETLA_OK ? chain_start(&grown->state, &m) : status;
    model_free(&m);
    rig_check(rig, status);
    return grown;
}

/* The state grows by a sweep each at 16, 64, 256, 512, 1024 and so on. */
static int64_t next_bond(int64_t bond) {
    int64_t next = 16;
    while (next <= bond) {
        next *= next < 256 ? 4 : 2;
    }
    return next;
}

static bool has_full_sweep(const grown_state *grown) {
    return grown->passes >= GROWING_PASSES + 2 && grown->last.full && grown->before_last.full;
}

static bool is_measured(const grown_state *grown, const bench_case *task) {
    if (grown->state.warm_steps != task->operation->warm_steps) {
        return false;
    }
    return has_full_sweep(grown) ||
           (task->operation->span != SPAN_SWEEP && grown->last.full &&
            (grown->last.ms > long_pass_ms || task->effort == EFFORT_QUICK));
}

/* The exact truncation grows the state. Times taken with the other kind are dropped. */
static void choose_truncation(grown_state *grown, const bench_case *task) {
    bool is_grown = grown->state.max_bond == task->input.rows && grown->passes >= GROWING_PASSES;
    int64_t steps = is_grown ? task->operation->warm_steps : 0;
    if (steps != grown->state.warm_steps) {
        grown->state.warm_steps = steps;
        grown->last = (pass_times){0};
        grown->passes = (int)smaller(grown->passes, GROWING_PASSES);
    }
}

static grown_state *grow(bench_rig *rig, const bench_case *task) {
    int64_t bond = task->input.rows;
    grown_state *grown = rig->kept.release == free_grown ? rig->kept.host : NULL;
    if (grown == NULL || !grown->sound || grown->model != task->model ||
        grown->dtype != task->input.dtype || grown->state.max_bond > bond) {
        grown = start(rig, task);
    }
    grown->sound = false;
    while (grown->state.max_bond < bond || !is_measured(grown, task)) {
        if (grown->state.max_bond < bond &&
            (grown->state.max_bond == 0 || grown->passes >= GROWING_PASSES)) {
            grown->state.max_bond = smaller(bond, next_bond(grown->state.max_bond));
            grown->passes = 0;
        }
        choose_truncation(grown, task);
        if (grown->passes == MOST_PASSES) {
            rig_fail(rig, "the centre does not reach that bond dimension; the largest bond is %lld",
                     (long long)grown->state.bond);
        }
        time_pass(rig, task, grown);
    }
    if (grown->accuracy.quantity == NULL) {
        grown->accuracy = audit_score(rig, &grown->audit, !task->skip_baseline);
    }
    grown->sound = true;
    return grown;
}

void measure_dmrg(bench_rig *rig, const bench_case *task, case_result *result) {
    const grown_state *grown = grow(rig, task);
    pass_times other = has_full_sweep(grown) ? grown->before_last : (pass_times){0};
    int64_t updates = grown->last.updates + other.updates;
    double mean[PHASE_COUNT];
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        mean[phase] = (grown->last.phase_ms[phase] + other.phase_ms[phase]) / (double)updates;
        result->ms += phase != SVD || task->operation->span == SPAN_BOND ? mean[phase] : 0;
    }
    if (task->operation->span == SPAN_SWEEP) {
        result->ms = grown->last.ms + other.ms;
    }
    result->accuracy = grown->accuracy;
    omit_baseline(result, "tenpy_dmrg.py times TeNPy");
    int used = snprintf(result->remark, sizeof result->remark, "energy %.10f, %lld full updates",
                        grown->state.energy, (long long)updates);
    if (task->phases) {
        snprintf(result->remark + used, sizeof result->remark - (size_t)used,
                 "; ms in each: theta %.3g, planning %.3g, operator %.3g, rest of Lanczos %.3g, "
                 "SVD %.3g, environment %.3g",
                 mean[THETA], mean[PLANNING], mean[OPERATOR], mean[LANCZOS], mean[SVD],
                 mean[ENVIRONMENT]);
    }
}
