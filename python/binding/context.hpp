/* A context as Python holds it. Its calls run without the GIL, and their failures are exceptions.
 */
#pragma once

#include <ketla/ketla.h>
#include <nanobind/nanobind.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <string>

namespace nb = nanobind;

/* Becomes the exception that ketla._errors has for the status. */
struct Failure {
    ketla_status status;
    std::string message;
};

/* While one lives, the thread is without the GIL and counts as working in the library. */
class Working {
  public:
    explicit Working(bool has_gil);
    Working(const Working &) = delete;
    ~Working();

    /* For a callback from the library, and its return there. */
    void suspend();
    void resume();

  private:
    bool has_gil;
    PyThreadState *state = nullptr;
};

/* For a daemon thread that Python ends, by unwinding it, because the process is exiting. The
 * unwinding must not reach nanobind or the library. */
[[noreturn]] void await_exit();

class Context {
  public:
    /* It runs on its keeper's stream, on the one that is given, or else on one of its own. With
     * a null object, and not None, for its keeper, it is XLA's and is used without the GIL. */
    Context(const char *spec, int32_t threads, nb::object keeper, std::optional<uintptr_t> stream);
    Context(const Context &) = delete;
    ~Context();

    /* function(context, arguments...) */
    template <typename Function, typename... Arguments>
    void call(Function function, Arguments... arguments) {
        ketla_status status = KETLA_OK;
        {
            Working working(has_gil());
            status = function(handle, arguments...);
        }
        check(status);
    }

    /* The same for each matrix of a stack: function(context, index). */
    template <typename Function>
    void for_each(int64_t count, Function function) {
        Working working(has_gil());
        for (int64_t i = 0; i < count; i++) {
            ketla_status status = function(handle, i);
            if (status != KETLA_OK || is_cancelled()) {
                fail_at(status, i, count);
            }
        }
    }

    /* The same for a batch, a run of its blocks at a time: function(context, first, length). */
    template <typename Function>
    void for_runs(int64_t count, int64_t longest, Function function) {
        Working working(has_gil());
        int64_t first = 0;
        do {
            ketla_status status = function(handle, first, std::min(longest, count - first));
            if (status != KETLA_OK) {
                fail_from(status, first);
            }
        } while ((first += longest) < count);
    }

    void check(ketla_status status) const;
    bool is_cancelled() const;
    void drop_plans();

    ketla_context *handle = nullptr;
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    std::atomic<bool> cancelled{false};

    /* A context for block tensors has a keeper: another context, whose stream it runs on, and which
     * does nothing but free memory. Whoever holds the GIL may use a keeper. */
    nb::object keeper;

    /* Between the phase that finds a result's size and the one that writes it. They are held here
     * because freeing one takes a context that no other thread is using. */
    ketla_ragged_plan *ragged_plan = nullptr;
    ketla_spgemm_plan *spgemm_plan = nullptr;
    ketla_contract_plan *contract_plan = nullptr;

  private:
    bool has_gil() const {
        return keeper.is_valid();
    }

    [[noreturn]] void fail_at(ketla_status status, int64_t index, int64_t count) const;
    [[noreturn]] void fail_from(ketla_status status, int64_t first) const;
};
