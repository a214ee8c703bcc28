#include "tools/commands/subject.h"

#include "tools/factorizations/trial.h"
#include "tools/operations/difference.h"
#include "tools/operations/task.h"
#include "tools/summary.h"

static bool load_task(const command *compared, subject *self, failure *why) {
    task *job = &self->job;
    *job = task_for(compared->operation, self->call, true);
    if (!task_load(job, why)) {
        return false;
    }
    if (job->needs_no_backend) {
        return FAIL_CALL(why, "%s stays dense, so no backend has work to do; try --sparse",
                         self->call->operands[0]);
    }
    if (job->output != NULL) {
        (void)fprintf(stderr, "%s: compare writes no file\n", job->output);
    }
    self->input_count = job->method->input_count;
    self->shape = job->shape;
    self->has_patterns = job->result_format != DENSE;
    return true;
}

bool subject_load(const command *compared, const options *call, subject *self, failure *why) {
    self->call = call;
    self->method = compared->factorization;
    if (self->method == NULL) {
        return load_task(compared, self, why);
    }
    bool done = trial_load(self->method, call, &self->a, why);
    self->input_count = compared->operand_count;
    self->shape = trial_shape(self->method, &self->a);
    return done;
}

void subject_free(subject *self, const backend_list *backends) {
    for (int index = 0; index < backends->count; index++) {
        outcome_free(&self->outcomes[index]);
        operand_free(backends->entries[index].context, &self->answers[index].result);
    }
    stored_free(&self->a);
    task_free(&self->job);
}

bool subject_run(subject *self, int index, const backend *where, failure *why) {
    if (self->method == NULL) {
        return task_run(&self->job, where, &self->answers[index], why);
    }
    trial plan = {self->method, self->call, where, true};
    return trial_run_stored(&plan, &self->a, &self->outcomes[index], NULL, why);
}

const char *subject_problem(const subject *self, int index) {
    return self->method == NULL ? answer_problem(&self->answers[index])
                                : outcome_problem(&self->outcomes[index]);
}

agreement subject_compare(const subject *self, int first, int second) {
    if (self->method == NULL) {
        return answers_compare(&self->answers[first], &self->answers[second]);
    }
    return self->method->compare(self->call, &self->outcomes[first], &self->outcomes[second]);
}

void subject_print(const subject *self, int index, const backend *where) {
    if (self->method == NULL) {
        print_answer(stdout, where, &self->answers[index]);
    } else {
        print_outcome(stdout, where, &self->outcomes[index]);
    }
}

void subject_json(json *writer, const subject *self, int index) {
    if (self->method == NULL) {
        json_answer(writer, &self->answers[index]);
        json_size(writer, &self->answers[index].result);
    } else {
        json_outcome(writer, &self->outcomes[index]);
    }
}
