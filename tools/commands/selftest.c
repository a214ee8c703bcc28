/* selftest: the vendors' known faults, tried on this machine's libraries. */
#include "tools/commands/commands.h"
#include "tools/progress.h"
#include "tools/selftest/probe.h"
#include "tools/summary.h"

static const known_fault *const topics[] = {dense_faults, eigen_faults, sparse_faults,
                                            process_faults, NULL};
static const char *const verdict_names[] = {"right", "wrong", "skipped"};

typedef struct tally {
    json *writer; /* null for text */
    int counts[VERDICT_SKIPPED + 1];
} tally;

static void show(json *writer, const known_fault *fault, const probe *result) {
    if (writer != NULL) {
        json_open(writer, NULL, '{');
        json_string(writer, "name", fault->name);
        json_string(writer, "description", fault->description);
        json_string(writer, "verdict", verdict_names[result->outcome]);
        json_boolean(writer, "fell_back", result->fell_back);
        json_string(writer, "detail", result->detail);
        json_close(writer, '}');
        return;
    }
    printf("%-8s %-18s %s%s\n", verdict_names[result->outcome], fault->name, fault->description,
           result->fell_back ? " (seen here)" : "");
    if (result->outcome != VERDICT_RIGHT) {
        printf("%-8s %s\n", "", result->detail);
    }
    /* Should a library crash, the last line tells where. */
    (void)fflush(stdout);
}

static void try_all(const backend *where, tally *sum) {
    for (size_t topic = 0; topics[topic] != NULL; topic++) {
        for (const known_fault *fault = topics[topic]; fault->name != NULL; fault++) {
            probe result;
            probe_run(where, fault, &result);
            progress_erase();
            show(sum->writer, fault, &result);
            sum->counts[result.outcome]++;
        }
    }
}

static void visit(const backend *where, tally *sum) {
    bool available = where->context != NULL;
    if (sum->writer != NULL) {
        json_open(sum->writer, NULL, '{');
        json_backend(sum->writer, where);
        json_string(sum->writer, "libraries", available ? where->info.libraries : "");
        json_open(sum->writer, "faults", '[');
    } else if (available) {
        printf("%s: %s; %s\n", where->name, where->info.device_name, where->info.libraries);
    } else {
        printf("%s is unavailable: %s\n", where->name, where->problem);
    }
    if (available) {
        try_all(where, sum);
    }
    if (sum->writer != NULL) {
        json_close(sum->writer, ']');
        json_close(sum->writer, '}');
    } else {
        putchar('\n');
    }
}

bool run_selftest(const command *self, const options *call, failure *why) {
    backend_list list;
    const backend *first = NULL;
    if (!backends_open(call, &list, why) || !backends_first(&list, &first, why)) {
        backends_close(&list);
        return false;
    }
    json writer = {0};
    tally sum = {.writer = has_flag(call, FLAG_JSON) ? &writer : NULL};
    double start = seconds_now();
    if (sum.writer != NULL) {
        json_open(&writer, NULL, '{');
        json_string(&writer, "command", self->name);
        json_open(&writer, "backends", '[');
    }
    for (int index = 0; index < list.count; index++) {
        visit(&list.entries[index], &sum);
    }
    if (sum.writer != NULL) {
        json_close(&writer, ']');
        json_close(&writer, '}');
    } else {
        printf("%d right, %d wrong and %d skipped, in %s\n", sum.counts[VERDICT_RIGHT],
               sum.counts[VERDICT_WRONG], sum.counts[VERDICT_SKIPPED],
               format_duration(seconds_now() - start).text);
    }
    backends_close(&list);
    return sum.counts[VERDICT_WRONG] == 0 ||
           FAIL(why, "%d of Ketla's answers are wrong on this machine", sum.counts[VERDICT_WRONG]);
}
