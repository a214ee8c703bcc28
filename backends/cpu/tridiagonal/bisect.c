/* Eigenvalues by multisection. Each round puts shifts in every open bracket, samples them all at
 * once, and keeps the pieces that hold wanted eigenvalues. The first round is thus an even grid.
 *
 * A bracket of one eigenvalue is cut where the determinant should vanish, by the rule of
 * Chandrupatla, "A new hybrid quadratic/bisection algorithm for finding the zero of a nonlinear
 * function without using derivatives" (1997). Only counts decide which piece is kept, so a bad
 * guess costs time and never accuracy. Threads share the sampling alone, and change no bit. */
#include <math.h>
#include <string.h>

#include "backends/cpu/tridiagonal/minors.h"
#include "backends/cpu/tridiagonal/slots.h"

/* After so many rounds that each left over half of a bracket, it is halved. */
enum { MAX_SLOW_ROUNDS = 5 };

typedef struct bracket {
    cpu_sample low, high;
    cpu_sample outer; /* the nearest sample outside */
    int64_t shifts;   /* how many it gets in the next round */
    int64_t slow_rounds;
} bracket;

typedef struct search {
    int64_t first, end; /* the wanted eigenvalues */
    double width;
    double *values;
    bracket *open; /* for the next round */
    int64_t open_count;
} search;

static double clamp(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

static int64_t eigenvalues_in(const bracket *b) {
    return b->high.count - b->low.count;
}

/* At least two units in the last place, so that a wider bracket can be cut. */
static double final_width(const search *s, const bracket *b) {
    double rounding = DBL_EPSILON * (fabs(b->low.shift) + fabs(b->high.shift));
    return rounding > s->width ? rounding : s->width;
}

/* A sample's determinant in units of 2^exponent, short of overflow. */
static double determinant(const cpu_sample *sample, int64_t exponent) {
    uint64_t bits = (uint64_t)(1023 + kt_max(-300, kt_min(sample->exponent - exponent, 300))) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return sample->mantissa * power;
}

/* The zero of the inverse parabola through a bracket's samples; NaN unless that is monotonic. */
static double interpolate(const bracket *b) {
    const cpu_sample *near = b->outer.shift < b->low.shift ? &b->low : &b->high;
    const cpu_sample *far = near == &b->low ? &b->high : &b->low;
    double f_near = near->mantissa;
    double f_far = determinant(far, near->exponent);
    double f_outer = determinant(&b->outer, near->exponent);
    double span = far->shift - near->shift;
    double place = span / (far->shift - b->outer.shift);
    double rise = (f_near - f_far) / (f_outer - f_far);
    if (!(rise * rise < place && (1 - rise) * (1 - rise) < 1 - place)) {
        return NAN;
    }
    double far_weight = f_outer / (f_far - f_near);
    double outer_weight = f_far / (f_outer - f_near);
    return near->shift + f_near / (f_far - f_outer) *
                             (span * far_weight - (b->outer.shift - near->shift) * outer_weight);
}

/* Writes a bracket's shifts, ascending: an even grid, and the guess if there is one. */
static void place_shifts(const search *s, const bracket *b, cpu_sample *samples) {
    bool promising = eigenvalues_in(b) == 1 && b->slow_rounds < MAX_SLOW_ROUNDS;
    double guess = promising ? interpolate(b) : NAN;
    int64_t grid = isnan(guess) ? b->shifts : b->shifts - 1;
    double step = (b->high.shift - b->low.shift) / (double)(grid + 1);
    for (int64_t i = 0; i < grid; i++) {
        samples[i].shift = b->low.shift + (double)(i + 1) * step;
    }
    if (grid < b->shifts) {
        /* Once an end has converged, the margin steps over the eigenvalue and closes the bracket.
         */
        double margin = final_width(s, b) / 2;
        guess = clamp(guess, b->low.shift + margin, b->high.shift - margin);
        int64_t i = grid;
        for (; i > 0 && samples[i - 1].shift > guess; i--) {
            samples[i].shift = samples[i - 1].shift;
        }
        samples[i].shift = guess;
    }
}

/* The secant's zero for one eigenvalue, which is often right to the last bit; else the middle. */
static double final_value(const bracket *b) {
    double share = b->low.mantissa / (b->low.mantissa - determinant(&b->high, b->low.exponent));
    bool usable = eigenvalues_in(b) == 1 && share >= 0 && share <= 1;
    return b->low.shift + (usable ? share : 0.5) * (b->high.shift - b->low.shift);
}

/* Writes the values of a piece that is narrow enough, or leaves it open. */
static void keep(search *s, const bracket *parent, bracket *piece) {
    int64_t first = kt_max(piece->low.count, s->first);
    int64_t end = kt_min(piece->high.count, s->end);
    double width = piece->high.shift - piece->low.shift;
    if (width <= final_width(s, piece)) {
        double value = final_value(piece);
        for (int64_t i = first; i < end; i++) {
            s->values[i - s->first] = value;
        }
        return;
    }
    /* Eigenvalues that stayed together may be a cluster, for which halving is the cheapest. */
    piece->shifts = eigenvalues_in(piece) < eigenvalues_in(parent) ? end - first : 1;
    bool slow = width > 0.51 * (parent->high.shift - parent->low.shift);
    piece->slow_rounds = slow ? parent->slow_rounds + 1 : 0;
    s->open[s->open_count++] = *piece;
}

/* Sample i of a bracket, whose ends are numbers -1 and b->shifts. */
static const cpu_sample *sample_at(const bracket *b, const cpu_sample *samples, int64_t i) {
    return i < 0 ? &b->low : i < b->shifts ? &samples[i] : &b->high;
}

static void split(search *s, const bracket *b, cpu_sample *samples) {
    for (int64_t i = 0; i <= b->shifts; i++) {
        const cpu_sample *low = sample_at(b, samples, i - 1);
        if (i < b->shifts) {
            /* Rounding can make counts fall. */
            samples[i].count = kt_max(low->count, kt_min(samples[i].count, b->high.count));
        }
        const cpu_sample *high = sample_at(b, samples, i);
        if (kt_max(low->count, s->first) < kt_min(high->count, s->end)) {
            const cpu_sample *below = sample_at(b, samples, i - 2);
            const cpu_sample *above = sample_at(b, samples, i + 1);
            bool from_below =
                i == b->shifts || (i > 0 && low->shift - below->shift < above->shift - high->shift);
            bracket piece = {.low = *low, .high = *high, .outer = from_below ? *below : *above};
            keep(s, b, &piece);
        }
    }
}

/* Shares out what is left of the last batch, and gives the number of all shifts. */
static int64_t fill_batches(bracket *brackets, int64_t count, int64_t batch) {
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) {
        total += brackets[i].shifts;
    }
    int64_t spare = (batch - total % batch) % batch;
    for (int64_t i = 0; i < kt_min(count, spare); i++) {
        brackets[i].shifts += spare / count + (i < spare % count);
    }
    return total + spare;
}

/* Such a matrix is its own spectrum. If it is zero, the error bound allows nothing else. */
static bool is_multiple_of_identity(ketla_matrix t) {
    const double *diagonal = t.data;
    const double *offdiagonal = (const double *)t.data + kt_leading(t);
    int64_t i = 0;
    while (i < t.rows && diagonal[i] == diagonal[0] && offdiagonal[i] == 0) {
        i++;
    }
    return i == t.rows;
}

void cpu_bisect(kt_lane *lane, ketla_matrix t, kt_bisection request, ketla_matrix w) {
    if (is_multiple_of_identity(t)) {
        memcpy(w.data, t.data, (size_t)w.rows * sizeof(double));
        return;
    }
    cpu_minors minors = cpu_prepare_minors(lane, t);
    bracket *lists =
        lane->workspace(lane, KETLA_DEVICE, kt_size_product(w.rows, 2 * sizeof *lists));
    cpu_sample *samples = lane->workspace(lane, KETLA_DEVICE,
                                          kt_size_product(w.rows + minors.batch, sizeof *samples));
    if (lane->status != KETLA_OK) {
        return;
    }
    search s = {request.first, request.first + w.rows, request.width, w.data, lists, 1};
    lists[0] = (bracket){.low = {.shift = request.low, .mantissa = NAN},
                         .high = {.shift = request.high, .count = t.rows, .mantissa = NAN},
                         .shifts = w.rows};
    while (s.open_count > 0) {
        bracket *brackets = s.open;
        int64_t count = s.open_count;
        int64_t total = fill_batches(brackets, count, minors.batch);
        for (int64_t i = 0, used = 0; i < count; used += brackets[i++].shifts) {
            place_shifts(&s, &brackets[i], samples + used);
        }
        cpu_sample_minors(lane, &minors, total, samples);
        s.open = brackets == lists ? lists + w.rows : lists;
        s.open_count = 0;
        for (int64_t i = 0, used = 0; i < count; used += brackets[i++].shifts) {
            split(&s, &brackets[i], samples + used);
        }
    }
}
