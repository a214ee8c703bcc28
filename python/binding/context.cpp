#include "context.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "parts.hpp"

namespace {

constexpr useconds_t exit_poll_microseconds = 1000;

std::atomic<int> working_threads{0};
std::atomic<bool> exiting{false};

/* A daemon thread, or a call that Ctrl-C has left behind, must be out of the vendors' libraries
 * before those are torn down. */
void finish_calls() {
    exiting = true;
    while (working_threads > 0) {
        usleep(exit_poll_microseconds);
    }
}

/* That is done as Python ends, since CUDA's libraries add exit handlers at any time. But a script
 * that Ctrl-C has ended will kill itself, with no such handlers, and should not be kept waiting. */
void prepare_exit() {
    nb::module_ sys = nb::module_::import_("sys");
    bool interrupted =
        nb::getattr(sys, "last_type", nb::none()).is(nb::handle(PyExc_KeyboardInterrupt));
    if ((interrupted && !nb::hasattr(sys, "ps1")) || Py_AtExit(finish_calls) != 0) {
        std::atexit(finish_calls);
    }
}

int should_stop(void *user, const char *, double) {
    return static_cast<Context *>(user)->is_cancelled();
}

/* A stream that captures a graph has started no work, and refuses to wait for it. */
ketla_status wait_unless_capturing(ketla_context *context) {
    ketla_status status = ketla_context_wait(context);
    return status == KETLA_ERROR_UNAVAILABLE ? KETLA_OK : status;
}

void raise_failure(const std::exception_ptr &thrown, void *) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Failure &failure) {
        PyErr_SetString(
            nb::module_::import_("ketla._errors").attr("error_type")(failure.status).ptr(),
            failure.message.c_str());
    }
}

} // namespace

void await_exit() {
    for (;;) {
        pause();
    }
}

Working::Working(bool has_gil) : has_gil(has_gil) {
    resume();
}

Working::~Working() {
    suspend();
}

void Working::resume() {
    working_threads++;
    state = has_gil ? PyEval_SaveThread() : nullptr;
}

void Working::suspend() {
    working_threads--;
    if (!has_gil) {
        return;
    }
    try {
        PyEval_RestoreThread(state);
    } catch (...) {
        await_exit();
    }
}

Context::Context(const char *spec, int32_t threads, nb::object keeper,
                 std::optional<uintptr_t> stream)
    : keeper(std::move(keeper)) {
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.borrow_stream = stream.has_value();
    options.stream = reinterpret_cast<void *>(stream.value_or(0));
    if (has_gil() && !this->keeper.is_none()) {
        const ketla_context_info &shared = nb::cast<Context &>(this->keeper).info;
        options.borrow_stream = shared.has_stream;
        options.stream = shared.has_stream ? shared.stream : nullptr;
    }
    options.threads = threads;
    options.user = this;
    options.progress = should_stop;
    call([&](ketla_context *) { return ketla_context_create(spec, &options, &handle); });
    ketla_context_describe(handle, &info);
}

Context::~Context() {
    drop_plans();
    Working working(has_gil());
    ketla_context_destroy(handle);
}

void Context::check(ketla_status status) const {
    if (status != KETLA_OK) {
        throw Failure{status, ketla_error_message(handle)};
    }
}

bool Context::is_cancelled() const {
    return cancelled || exiting;
}

void Context::drop_plans() {
    if (ragged_plan != nullptr) {
        ketla_ragged_plan_free(handle, std::exchange(ragged_plan, nullptr));
    }
    if (spgemm_plan != nullptr) {
        ketla_spgemm_plan_free(handle, std::exchange(spgemm_plan, nullptr));
    }
    ketla_contract_plan_free(handle, std::exchange(contract_plan, nullptr));
}

void Context::fail_at(ketla_status status, int64_t index, int64_t count) const {
    if (status == KETLA_OK) {
        throw Failure{KETLA_ERROR_CANCELLED, "cancelled"};
    }
    std::string place = count > 1 ? " (matrix " + std::to_string(index) + " of the stack)" : "";
    throw Failure{status, ketla_error_message(handle) + place};
}

/* The library numbers the blocks from the start of the run. */
void Context::fail_from(ketla_status status, int64_t first) const {
    const std::string word = "block ";
    std::string message = ketla_error_message(handle);
    if (size_t start = message.find(word); start != std::string::npos) {
        start += word.size();
        size_t digits = message.find_first_not_of("0123456789", start) - start;
        if (digits > 0 && start < message.size()) {
            message.replace(start, digits,
                            std::to_string(first + std::stoll(message.substr(start))));
        }
    }
    throw Failure{status, message};
}

void bind_context(nb::module_ &module) {
    nb::register_exception_translator(raise_failure);
    nb::module_::import_("atexit").attr("register")(nb::cpp_function(prepare_exit));
    pthread_atfork(nullptr, nullptr, [] { working_threads = 0; });

    nb::class_<Context>(module, "Context", nb::is_weak_referenceable())
        .def("__init__",
             [](Context *self, const std::optional<std::string> &spec, int32_t threads,
                const std::optional<nb::object> &keeper, std::optional<uintptr_t> stream) {
                 new (self) Context(spec ? spec->c_str() : nullptr, threads,
                                    keeper.value_or(nb::none()), stream);
             })
        .def_ro("keeper", &Context::keeper)
        .def("cancel", [](Context &self) { self.cancelled = true; })
        .def("drop_plans", &Context::drop_plans)
        .def("wait", [](Context &self) { self.call(wait_unless_capturing); })
        .def_prop_ro("backend", [](const Context &self) { return self.info.backend; })
        .def_prop_ro("device", [](const Context &self) { return self.info.device; })
        .def_prop_ro("device_name", [](const Context &self) { return self.info.device_name; })
        .def_prop_ro("libraries", [](const Context &self) { return self.info.libraries; })
        .def_prop_ro("threads", [](const Context &self) { return self.info.threads; })
        .def_prop_ro("on_device", [](const Context &self) { return self.info.space != KETLA_HOST; })
        .def_prop_ro("memory_bytes", [](const Context &self) { return self.info.memory_bytes; })
        .def_prop_ro("dlpack_device_type",
                     [](const Context &self) { return self.info.dlpack_device_type; })
        .def_prop_ro("has_stream", [](const Context &self) { return self.info.has_stream != 0; })
        .def_prop_ro("stream", [](const Context &self) {
            return reinterpret_cast<uintptr_t>(self.info.stream);
        });
    module.def("version", ketla_version);
    module.def("backend_names", [] {
        nb::list names;
        for (int32_t i = 0; ketla_backend_name(i) != nullptr; i++) {
            names.append(ketla_backend_name(i));
        }
        return names;
    });
    module.def("environment_spec", []() -> const char * {
        const char *spec = std::getenv("KETLA_BACKEND");
        return spec != nullptr ? spec : "";
    });
}
