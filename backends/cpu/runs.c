#include "backends/cpu/runs.h"

#include <math.h>
#include <string.h>

/* hypot() is slow, and only needed where a square leaves the range. */
static inline double modulus(double re, double im) {
    double square = re * re + im * im;
    if (square > 0x1p-900 && square < 0x1p900) {
        return sqrt(square);
    }
    return isnan(square) ? square : hypot(re, im);
}

#define REAL float
#define PARTS 1
#define TYPED(name) name##_f32
#include "backends/cpu/runs_template.h"

#define REAL double
#define PARTS 1
#define TYPED(name) name##_f64
#include "backends/cpu/runs_template.h"

#define REAL float
#define PARTS 2
#define TYPED(name) name##_c64
#include "backends/cpu/runs_template.h"

#define REAL double
#define PARTS 2
#define TYPED(name) name##_c128
#include "backends/cpu/runs_template.h"

const cpu_loops *cpu_loops_for(ketla_dtype dtype) {
    static const cpu_loops *const loops[] = {[KETLA_F32] = &loops_f32,
                                             [KETLA_F64] = &loops_f64,
                                             [KETLA_C64] = &loops_c64,
                                             [KETLA_C128] = &loops_c128};
    return loops[dtype];
}
