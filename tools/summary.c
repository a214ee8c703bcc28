#include "tools/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

void print_shape(FILE *stream, const ketla_matrix *a) {
    (void)fprintf(stream, "%" PRId64 " x %" PRId64 " %s", a->rows, a->cols,
                  ketla_dtype_name(a->dtype));
}

void json_shape(json *writer, const ketla_matrix *a) {
    json_integer(writer, "rows", a->rows);
    json_integer(writer, "cols", a->cols);
    json_string(writer, "dtype", ketla_dtype_name(a->dtype));
}

void print_size(FILE *stream, const operand *a) {
    ketla_matrix shape = operand_shape(a);
    int64_t entries = operand_entries(a);
    print_shape(stream, &shape);
    (void)fprintf(stream, ", %" PRId64 " %s", entries, entries == 1 ? "entry" : "entries");
}

void json_size(json *writer, const operand *a) {
    json_integer(writer, "entries", operand_entries(a));
    json_boolean(writer, "sparse", operand_is_sparse(a));
}

void json_inputs(json *writer, const options *call, int count) {
    if (count == 1) {
        json_string(writer, "input", call->operands[0]);
        return;
    }
    json_open(writer, "inputs", '[');
    for (int index = 0; index < count; index++) {
        json_string(writer, NULL, call->operands[index]);
    }
    json_close(writer, ']');
}

duration_text format_duration(double seconds) {
    duration_text result;
    if (seconds < 0.9995) {
        (void)snprintf(result.text, sizeof result.text, "%.3g ms", 1e3 * seconds);
    } else {
        (void)snprintf(result.text, sizeof result.text, "%.2f s", seconds);
    }
    return result;
}

void print_field(FILE *stream, const char *label, const char *format, ...) {
    (void)fprintf(stream, "%-20s", label);
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stream, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stream);
}

static void print_run(FILE *stream, const backend *where, const char *algorithm,
                      const ketla_report *report, double seconds) {
    print_field(stream, "backend", "%s (%s)", where->name, where->info.device_name);
    if (where->grid_rows > 0) {
        print_field(stream, "ranks", "%d x %d, with %d thread%s each", (int)where->grid_rows,
                    (int)where->grid_cols, (int)where->info.threads,
                    where->info.threads == 1 ? "" : "s");
    }
    print_field(stream, "algorithm", "%s%s", algorithm,
                report->fell_back ? " (fell back to it)" : "");
    print_field(stream, "time", "%s", format_duration(seconds).text);
}

static void json_run(json *writer, const char *algorithm, const ketla_report *report,
                     double seconds) {
    json_string(writer, "algorithm", algorithm);
    json_boolean(writer, "fell_back", report->fell_back != 0);
    json_real(writer, "seconds", seconds, KETLA_F32);
}

void print_outcome(FILE *stream, const backend *where, const outcome *result) {
    const ketla_report *report = &result->report;
    print_run(stream, where, ketla_algorithm_name(report->algorithm), report, result->seconds);
    print_field(stream, "rank", "%" PRId64, report->rank);
    if (report->steps > 0) {
        print_field(stream, "steps", "%" PRId64, report->steps);
    }
    if (result->values_only) {
        print_field(stream, "residual", "not measured, as no vectors were computed");
        return;
    }
    print_field(stream, "residual", "%.3e", result->residual);
    if (result->thorough) {
        print_field(stream, "orthogonality", "%.3e", result->orthogonality);
    }
    if (result->truncates) {
        if (report->rank > 0) {
            print_field(stream, "sigma_1", "%#.8g", result->values[0]);
        }
        print_field(stream, "discarded weight", "%.3e", report->discarded_weight);
    }
}

void json_outcome(json *writer, const outcome *result) {
    const ketla_report *report = &result->report;
    json_run(writer, ketla_algorithm_name(report->algorithm), report, result->seconds);
    json_integer(writer, "rank", report->rank);
    if (report->steps > 0) {
        json_integer(writer, "steps", report->steps);
    }
    json_real(writer, "residual", result->values_only ? NAN : result->residual, KETLA_F64);
    if (result->thorough && !result->values_only) {
        json_real(writer, "orthogonality", result->orthogonality, KETLA_F64);
    }
    if (result->truncates) {
        json_real(writer, "sigma_1", report->rank > 0 ? result->values[0] : NAN, result->dtype);
        json_real(writer, "discarded_weight", report->discarded_weight, KETLA_F64);
    }
}

void print_answer(FILE *stream, const backend *where, const answer *found) {
    const ketla_report *report = &found->report;
    print_run(stream, where, found->algorithm, report, found->seconds);
    if (found->factored) {
        print_field(stream, "factored on", "%s",
                    report->factored_on_host ? "the host" : where->name);
    }
    if (report->entries > 0) {
        print_field(stream, found->factored ? "factor entries" : "sparse entries", "%" PRId64,
                    report->entries);
    }
    if (report->products > 0) {
        print_field(stream, "products", "%" PRId64, report->products);
    }
    if (found->has_residual) {
        print_field(stream, "residual", "%.3e", found->residual);
    }
}

void json_answer(json *writer, const answer *found) {
    const ketla_report *report = &found->report;
    json_run(writer, found->algorithm, report, found->seconds);
    if (found->factored) {
        json_boolean(writer, "factored_on_host", report->factored_on_host != 0);
    }
    if (report->entries > 0) {
        json_integer(writer, found->factored ? "factor_entries" : "sparse_entries",
                     report->entries);
    }
    if (report->products > 0) {
        json_integer(writer, "products", report->products);
    }
    if (found->has_residual) {
        json_real(writer, "residual", found->residual, KETLA_F64);
    }
}

void json_backend(json *writer, const backend *where) {
    json_string(writer, "backend", where->name);
    json_boolean(writer, "available", where->context != NULL);
    if (where->context != NULL) {
        json_string(writer, "device", where->info.device_name);
    } else {
        json_string(writer, "reason", where->problem);
    }
    if (where->grid_rows > 0) {
        json_integer(writer, "grid_rows", where->grid_rows);
        json_integer(writer, "grid_cols", where->grid_cols);
    }
}
