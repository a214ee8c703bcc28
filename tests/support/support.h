/* All that a suite needs. */
#ifndef KETLA_TESTS_SUPPORT_H
#define KETLA_TESTS_SUPPORT_H

#include <math.h>
#include <string.h>

#include "tests/support/bounds.h"
#include "tests/support/cases.h"
#include "tests/support/host_matrix.h"
#include "tests/support/operands.h"
#include "tests/support/pool.h"
#include "tests/support/samples.h"
#include "tests/support/spectra.h"
#include "tests/support/strict.h"
#include "tests/support/suite.h"

#endif
