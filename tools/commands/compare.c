/* compare: one factorisation or operation on every backend, and whether the results agree. */
#include <math.h>
#include <stdlib.h>

#include "tools/commands/commands.h"
#include "tools/commands/subject.h"
#include "tools/factorizations/agreement.h"
#include "tools/summary.h"

typedef struct comparison {
    backend_list backends;
    subject work;
    failure errors[MOST_BACKENDS]; /* an exit code of 0 means none */
    int finished;                  /* how many backends gave a result */
    agreement widest;              /* of the two that differ the most */
    bool patterns_differ;
    failure verdict; /* the first thing that went wrong */
} comparison;

static bool has_result(const comparison *all, int index) {
    return all->backends.entries[index].context != NULL && all->errors[index].exit_code == 0;
}

/* A backend that fails does not stop the others; a wrong call does. */
static bool run_everywhere(comparison *all, failure *why) {
    for (int index = 0; index < all->backends.count; index++) {
        const backend *where = &all->backends.entries[index];
        if (where->context == NULL) {
            continue;
        }
        if (subject_run(&all->work, index, where, &all->errors[index])) {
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

static void judge_pair(comparison *all, int first, int second) {
    agreement found = subject_compare(&all->work, first, second);
    all->patterns_differ |= all->work.has_patterns && found.problem != NULL;
    if (found.difference >= all->widest.difference || isnan(found.difference)) {
        all->widest = found;
    }
    const char *problem = agreement_problem(&found);
    if (problem != NULL && all->verdict.exit_code == 0) {
        failure_set(&all->verdict, 1, "%s and %s disagree: %s", all->backends.entries[first].name,
                    all->backends.entries[second].name, problem);
    }
}

static void judge(comparison *all) {
    for (int index = 0; index < all->backends.count; index++) {
        if (!has_result(all, index)) {
            continue;
        }
        const char *problem = subject_problem(&all->work, index);
        if (problem != NULL && all->verdict.exit_code == 0) {
            failure_set(&all->verdict, 1, "on %s: %s", all->backends.entries[index].name, problem);
        }
        for (int earlier = 0; earlier < index; earlier++) {
            if (has_result(all, earlier)) {
                judge_pair(all, earlier, index);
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
    if (all->finished > 1 && all->work.has_patterns) {
        print_field(stdout, "patterns", "%s", all->patterns_differ ? "DIFFERENT" : "identical");
    }
    print_field(stdout, "verdict", "%s", all->verdict.exit_code == 0 ? verdict : "FAILED");
}

static void print_text(const command *self, const options *call, const comparison *all) {
    printf("%s of %s", self->name, call->operands[0]);
    for (int index = 1; index < all->work.input_count; index++) {
        printf(" and %s", call->operands[index]);
    }
    printf(", ");
    print_shape(stdout, &all->work.shape);
    printf("\n\n");
    for (int index = 0; index < all->backends.count; index++) {
        const backend *where = &all->backends.entries[index];
        if (has_result(all, index)) {
            subject_print(&all->work, index, where);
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

static void print_json(const command *self, const options *call, const comparison *all) {
    json writer = {0};
    json_open(&writer, NULL, '{');
    json_string(&writer, "command", "compare");
    json_string(&writer, "compared", self->name);
    json_inputs(&writer, call, all->work.input_count);
    json_shape(&writer, &all->work.shape);
    json_open(&writer, "backends", '[');
    for (int index = 0; index < all->backends.count; index++) {
        json_open(&writer, NULL, '{');
        json_backend(&writer, &all->backends.entries[index]);
        if (has_result(all, index)) {
            subject_json(&writer, &all->work, index);
        } else if (all->errors[index].exit_code != 0) {
            json_string(&writer, "error", all->errors[index].message);
        }
        json_close(&writer, '}');
    }
    json_close(&writer, ']');
    bool compared = all->finished > 1;
    json_real(&writer, "largest_difference", compared ? all->widest.difference : NAN, KETLA_F64);
    json_real(&writer, "bound", compared ? all->widest.bound : NAN, KETLA_F64);
    if (compared && all->work.has_patterns) {
        json_boolean(&writer, "identical_patterns", !all->patterns_differ);
    }
    json_boolean(&writer, "agree", all->verdict.exit_code == 0);
    json_close(&writer, '}');
}

bool run_compare(const command *self, const options *call, failure *why) {
    comparison *all = calloc(1, sizeof *all);
    if (all == NULL) {
        return FAIL(why, "out of memory");
    }
    const backend *first = NULL;
    bool done = backends_open(call, &all->backends, why) &&
                backends_first(&all->backends, &first, why) &&
                subject_load(self, call, &all->work, why) && run_everywhere(all, why);
    if (done) {
        judge(all);
        (has_flag(call, FLAG_JSON) ? print_json : print_text)(self, call, all);
        *why = all->verdict;
        done = why->exit_code == 0;
    }
    subject_free(&all->work, &all->backends);
    backends_close(&all->backends);
    free(all);
    return done;
}
