/* One batch of samples, for one instruction set. The includer defines WIDTH, the doubles in a
 * vector; TARGET, the function's attributes; MULTIPLY_SUBTRACT(a, b, c), for a b - c; and NAMED. */

TARGET static void NAMED(sample_batch)(const cpu_minors *minors, cpu_sample *samples) {
    typedef double reals __attribute__((vector_size(WIDTH * sizeof(double))));
    typedef uint64_t words __attribute__((vector_size(WIDTH * sizeof(double))));
    reals shift[VECTORS];
    reals minor[VECTORS];
    reals previous[VECTORS];
    words changes[VECTORS];
    words exponent[VECTORS];
    for (int v = 0; v < VECTORS; v++) {
        previous[v] = shift[v] = (reals){0};
        minor[v] = previous[v] + 1;
        changes[v] = exponent[v] = (words){0};
        for (int j = 0; j < WIDTH; j++) {
            shift[v][j] = samples[v * WIDTH + j].shift;
        }
    }
    int64_t bias = 0;
    for (int64_t first = 0; first < minors->order; first += STEPS) {
        int64_t end = kt_min(first + STEPS, minors->order);
        for (int64_t i = first; i < end; i++) {
#pragma GCC unroll 4
            for (int v = 0; v < VECTORS; v++) {
                reals next = MULTIPLY_SUBTRACT(minors->diagonal[i] - shift[v], minor[v],
                                               minors->squares[i] * previous[v]);
                changes[v] += ((words)next ^ (words)minor[v]) >> SIGN_PLACE;
                previous[v] = minor[v];
                minor[v] = next;
            }
        }
#pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++) {
            reals size = (reals)((words)minor[v] & modulus_bits) +
                         (reals)((words)previous[v] & modulus_bits);
            words power = (words)size >> EXPONENT_PLACE;
            reals inverse = (reals)((2 * EXPONENT_BIAS - power) << EXPONENT_PLACE);
            minor[v] *= inverse;
            previous[v] *= inverse;
            exponent[v] += power;
        }
        bias += EXPONENT_BIAS;
    }
    for (int v = 0; v < VECTORS; v++) {
        for (int j = 0; j < WIDTH; j++) {
            samples[v * WIDTH + j] = (cpu_sample){shift[v][j], (int64_t)changes[v][j], minor[v][j],
                                                  (int64_t)exponent[v][j] - bias};
        }
    }
}

enum { NAMED(batch) = VECTORS * WIDTH };

#undef WIDTH
#undef TARGET
#undef MULTIPLY_SUBTRACT
#undef NAMED
