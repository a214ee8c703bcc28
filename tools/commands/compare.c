/* compare: one factorisation on every backend, and whether the results agree. */
#include <math.h>
#include <stdlib.h>

#include "tools/commands/commands.h"
#include "tools/factorizations/agreement.h"
#include "tools/factorizations/trial.h"
#include "tools/summary.h"

typedef struct comparison {
    backend_list backends;
    outcome results[MOST_BACKENDS];
    failure errors[MOST_BACKENDS]; /* an exit code of 0 means none */
    int finished;                  /* how many backends gave a result */
    agreement widest;              /* of the two that differ the most */
    failure verdict;               /* the first thing that went wrong */
} comparison;

static bool has_result(const comparison *all, int index) {
    return all->backends.entries[index].context != NULL && all->errors[index].exit_code == 0;
}

/* A backend that fails does not stop the others; a wrong call does. */
static bool run_everywhere(const factorization *method, const options *call, const array *a,
                           comparison *all, failure *why) {
    for (int index = 0; index < all->backends.count; index++) {
        trial plan = {method, call, &all->backends.entries[index], true};
        if (plan.where->context == NULL) {
            continue;
        }
        if (trial_run(&plan, a, &all->results[index], NULL, &all->errors[index])) {
            all->finished++;
        } else if (all->errors[index].exit_code == EXIT_WRONG_CALL) {
            *why = all->errors[index];
            return false;
        } else if (all->verdict.exit_code == 0) {
            all->verdict = all->errors[index];
        }
    }
    return true;
}

static void judge_pair(const factorization *method, const options *call, comparison *all, int first,
                       int second) {
    agreement found = method->compare(call, &all->results[first], &all->results[second]);
    if (found.difference >= all->widest.difference || isnan(found.difference)) {
        all->widest = found;
    }
    const char *problem = agreement_problem(&found);
    if (problem != NULL && all->verdict.exit_code == 0) {
        failure_set(&all->verdict, 1, "%s and %s disagree: %s", all->backends.entries[first].name,
                    all->backends.entries[second].name, problem);
    }
}

static void judge(const factorization *method, const options *call, comparison *all) {
    for (int index = 0; index < all->backends.count; index++) {
        if (!has_result(all, index)) {
            continue;
        }
        const char *problem = outcome_problem(&all->results[index]);
        if (problem != NULL && all->verdict.exit_code == 0) {
            failure_set(&all->verdict, 1, "on %s: %s", all->backends.entries[index].name, problem);
        }
        for (int earlier = 0; earlier < index; earlier++) {
            if (has_result(all, earlier)) {
                judge_pair(method, call, all, earlier, index);
            }
        }
    }
}

static void print_verdict(const comparison *all) {
    const char *verdict = "the backends agree";
    if (all->finished < 2) {
        verdict = "within the bounds, but there is no second backend to compare with";
    } else if (isinf(all->widest.bound)) {
        print_field(stdout, "largest difference", "%.3e", all->widest.difference);
    } else {
        print_field(stdout, "largest difference", "%.3e (bound %.3e)", all->widest.difference,
                    all->widest.bound);
    }
    print_field(stdout, "verdict", "%s", all->verdict.exit_code == 0 ? verdict : "FAILED");
}

static void print_text(const command *self, const options *call, const array *a,
                       const comparison *all) {
    printf("%s of %s, ", self->name, call->operands[0]);
    print_shape(stdout, &a->matrix);
    printf("\n\n");
    for (int index = 0; index < all->backends.count; index++) {
        const backend *where = &all->backends.entries[index];
        if (has_result(all, index)) {
            print_outcome(stdout, where, &all->results[index]);
        } else {
            bool opened = where->context != NULL;
            print_field(stdout, "backend", "%s", where->name);
            print_field(stdout, opened ? "failed" : "unavailable", "%s",
                        opened ? all->errors[index].message : where->problem);
        }
        putchar('\n');
    }
    print_verdict(all);
}

static void print_json(const command *self, const options *call, const array *a,
                       const comparison *all) {
    json writer = {0};
    json_open(&writer, NULL, '{');
    json_string(&writer, "command", "compare");
    json_string(&writer, "compared", self->name);
    json_string(&writer, "input", call->operands[0]);
    json_shape(&writer, &a->matrix);
    json_open(&writer, "backends", '[');
    for (int index = 0; index < all->backends.count; index++) {
        json_open(&writer, NULL, '{');
        json_backend(&writer, &all->backends.entries[index]);
        if (has_result(all, index)) {
            json_outcome(&writer, &all->results[index]);
        } else if (all->errors[index].exit_code != 0) {
            json_string(&writer, "error", all->errors[index].message);
        }
        json_close(&writer, '}');
    }
    json_close(&writer, ']');
    bool compared = all->finished > 1;
    json_real(&writer, "largest_difference", compared ? all->widest.difference : NAN, KETLA_F64);
    json_real(&writer, "bound", compared ? all->widest.bound : NAN, KETLA_F64);
    json_boolean(&writer, "agree", all->verdict.exit_code == 0);
    json_close(&writer, '}');
}

bool run_compare(const command *self, const options *call, failure *why) {
    comparison *all = calloc(1, sizeof *all);
    if (all == NULL) {
        return FAIL(why, "out of memory");
    }
    const factorization *method = self->factorization;
    const backend *first = NULL;
    array a = {0};
    bool done = backends_open(call, &all->backends, why) &&
                backends_first(&all->backends, &first, why) && trial_load(method, call, &a, why) &&
                run_everywhere(method, call, &a, all, why);
    if (done) {
        judge(method, call, all);
        (has_flag(call, FLAG_JSON) ? print_json : print_text)(self, call, &a, all);
        *why = all->verdict;
        done = why->exit_code == 0;
    }
    for (int index = 0; index < all->backends.count; index++) {
        outcome_free(&all->results[index]);
    }
    array_free(&a);
    backends_close(&all->backends);
    free(all);
    return done;
}
