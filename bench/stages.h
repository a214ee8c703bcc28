/* The clock, and how a call's time divides among the stages that its progress callback names. A
 * stage lasts from its first report until another stage's first. */
#ifndef KETLA_BENCH_STAGES_H
#define KETLA_BENCH_STAGES_H

enum { MAX_STAGES = 32, STAGE_NAME_SIZE = 32 };

typedef struct stage_time {
    char name[STAGE_NAME_SIZE];
    double begin_ms; /* on the clock */
    double last_ms;  /* of its last report */
    double first_fraction, last_fraction;
} stage_time;

typedef struct stage_log {
    double start_ms, end_ms; /* of the call */
    int count;
    stage_time stages[MAX_STAGES]; /* the last takes in any that follow */
} stage_log;

double now_ms(void);

/* A progress callback, whose user is a stage_log. */
int note_stage(void *user, const char *stage, double fraction);

/* A line for each stage, on standard output. */
void print_stages(const stage_log *log);

#endif
