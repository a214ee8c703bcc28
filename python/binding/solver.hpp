/* One run of a Krylov solver, whose operator may be a Python function. */
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <exception>

#include "context.hpp"

class Solver {
  public:
    /* tolerance, max_steps, basis, seed, trust_start and fixed_steps */
    using Limits = std::tuple<double, int64_t, int64_t, uint64_t, bool, int64_t>;

    /* With the message, if the solver ran out of steps. */
    using Outcome = std::pair<ketla_report, std::optional<std::string>>;

    /* solver(context, options, report) */
    template <typename Function>
    Outcome run(Context &context, const Limits &limits, Function solver) {
        ketla_krylov_options options = KETLA_KRYLOV_OPTIONS_INIT;
        std::tie(options.tolerance, options.max_steps, options.basis, options.seed,
                 options.trust_start, options.fixed_steps) = limits;
        ketla_report report = KETLA_REPORT_INIT;
        working.emplace(true);
        ketla_status status = solver(context.handle, &options, &report);
        working.reset();
        if (raised) {
            std::rethrow_exception(raised);
        }
        if (status == KETLA_ERROR_NO_CONVERGENCE && report.rank > 0) {
            return {report, ketla_error_message(context.handle)};
        }
        context.check(status);
        return {report, std::nullopt};
    }

    /* An operator's callback runs its Python code through this, which keeps an exception for the
     * end of the run. */
    template <typename Function>
    ketla_status call_back(Function function) {
        working->suspend();
        try {
            function();
        } catch (const std::exception &) {
            raised = std::current_exception();
        } catch (...) {
            await_exit();
        }
        working->resume();
        return raised ? KETLA_ERROR_CANCELLED : KETLA_OK;
    }

  private:
    std::optional<Working> working;
    std::exception_ptr raised;
};
