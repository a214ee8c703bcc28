/* One batch of samples, for one instruction set. The includer defines WIDTH, the doubles in a
 * vector; TARGET, the functions' attributes; MULTIPLY_SUBTRACT(a, b, c), for a b - c; and NAMED. */

#define REALS NAMED(reals)
#define WORDS NAMED(words)
#define SEQUENCE NAMED(sequence)

typedef double REALS __attribute__((vector_size(WIDTH * sizeof(double))));
typedef uint64_t WORDS __attribute__((vector_size(WIDTH * sizeof(double))));

typedef struct SEQUENCE {
    REALS shift;
    REALS minor, previous; /* in units of 2^exponent */
    WORDS changes;         /* of sign */
    WORDS exponent;        /* modulo 2^64 */
} SEQUENCE;

TARGET static inline void NAMED(step)(SEQUENCE *sequences, double diagonal, double square) {
#pragma GCC unroll 4
    for (SEQUENCE *s = sequences; s < sequences + VECTORS; s++) {
        REALS next = MULTIPLY_SUBTRACT(diagonal - s->shift, s->minor, square * s->previous);
        s->changes += ((WORDS)next ^ (WORDS)s->minor) >> SIGN_PLACE;
#ifdef __x86_64__
        /* Keeps the compiler from putting off these sums, for which it has too few registers. */
        __asm__("" : "+v"(s->changes));
#endif
        s->previous = s->minor;
        s->minor = next;
    }
}

TARGET static inline void NAMED(rescale)(SEQUENCE *sequences) {
#pragma GCC unroll 4
    for (SEQUENCE *s = sequences; s < sequences + VECTORS; s++) {
        REALS size =
            (REALS)((WORDS)s->minor & modulus_bits) + (REALS)((WORDS)s->previous & modulus_bits);
        WORDS power = ((WORDS)size >> EXPONENT_PLACE) - EXPONENT_BIAS;
        REALS inverse = (REALS)((EXPONENT_BIAS - power) << EXPONENT_PLACE);
        s->minor *= inverse;
        s->previous *= inverse;
        s->exponent += power;
    }
}

TARGET static void NAMED(sample_batch)(const cpu_minors *minors, cpu_sample *samples) {
    SEQUENCE sequences[VECTORS];
#pragma GCC unroll 4
    for (int v = 0; v < VECTORS; v++) {
        REALS shift = {0};
        for (int j = 0; j < WIDTH; j++) {
            shift[j] = samples[v * WIDTH + j].shift;
        }
        sequences[v] = (SEQUENCE){.shift = shift, .minor = (REALS){0} + 1};
    }
    int64_t i = 0;
    for (; i < minors->order % STEPS; i++) {
        NAMED(step)(sequences, minors->diagonal[i], minors->squares[i]);
    }
    NAMED(rescale)(sequences);
    for (; i < minors->order; i += STEPS) {
#pragma GCC unroll 8
        for (int k = 0; k < STEPS; k++) {
            NAMED(step)(sequences, minors->diagonal[i + k], minors->squares[i + k]);
        }
        NAMED(rescale)(sequences);
    }
#pragma GCC unroll 4
    for (int v = 0; v < VECTORS; v++) {
        SEQUENCE s = sequences[v];
        for (int j = 0; j < WIDTH; j++) {
            samples[v * WIDTH + j] =
                (cpu_sample){s.shift[j], (int64_t)s.changes[j], s.minor[j], (int64_t)s.exponent[j]};
        }
    }
}

enum { NAMED(batch) = VECTORS * WIDTH };

#undef REALS
#undef WORDS
#undef SEQUENCE
#undef WIDTH
#undef TARGET
#undef MULTIPLY_SUBTRACT
#undef NAMED
