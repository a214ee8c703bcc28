#include "xla.hpp"

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

#include "parts.hpp"

namespace {

/* A backend's spec, its threads, and the stream that it borrows. */
using Place = std::tuple<std::string, int32_t, std::optional<uintptr_t>>;

struct XlaState {
    std::map<std::string, std::function<void(Context &, XlaCall &)>> functions;
    std::mutex lock; /* of the idle contexts */
    std::multimap<Place, std::unique_ptr<Context>> idle;
};

/* It is never destroyed, because XLA's threads may outlive the static objects. */
XlaState &xla_state() {
    static auto *state = new XlaState;
    return *state;
}

/* A context, which goes back among the idle ones at the end of a call. */
class Loan {
  public:
    explicit Loan(const Place &place) {
        XlaState &state = xla_state();
        std::unique_lock<std::mutex> guard(state.lock);
        entry = state.idle.extract(place);
        if (entry.empty()) {
            guard.unlock();
            const auto &[spec, threads, stream] = place;
            auto made = std::make_unique<Context>(spec.empty() ? nullptr : spec.c_str(), threads,
                                                  nb::object(), stream);
            guard.lock();
            entry = state.idle.extract(state.idle.emplace(place, std::move(made)));
        }
    }

    Loan(const Loan &) = delete;

    ~Loan() {
        std::lock_guard<std::mutex> guard(xla_state().lock);
        xla_state().idle.insert(std::move(entry));
    }

    Context &context() const {
        return *entry.mapped();
    }

  private:
    decltype(XlaState::idle)::node_type entry;
};

void drop_xla_contexts() {
    nb::gil_scoped_release released;
    decltype(XlaState::idle) dropped;
    std::lock_guard<std::mutex> guard(xla_state().lock);
    dropped.swap(xla_state().idle);
}

xla_frame::Error *xla_error(const xla_frame::Frame &frame, const std::string &reason) {
    std::string message = "Ketla: " + reason;
    xla_frame::ErrorRequest request{
        {sizeof request, nullptr}, message.c_str(), xla_frame::FAILED_PRECONDITION};
    return frame.services->make_error(&request);
}

/* A call waits on the stream, so it has no trait that would let XLA capture it in a graph. */
xla_frame::Error *describe_handler(const xla_frame::Frame &frame, xla_frame::Metadata &metadata) {
    int minor = std::min(frame.services->version.minor, xla_frame::latest_minor_version);
    metadata.version = {{sizeof metadata.version, nullptr}, xla_frame::major_version, minor};
    metadata.traits = 0;
    return nullptr;
}

xla_frame::Error *execute(const xla_frame::Frame &frame, bool on_cuda) {
    const xla_frame::Services &services = *frame.services;
    xla_frame::Request<void *> stream{{sizeof stream, nullptr}, frame.execution, nullptr};
    xla_frame::Request<int32_t> device{{sizeof device, nullptr}, frame.execution, -1};
    if (on_cuda) {
        if (services.head.bytes < sizeof services) {
            return xla_error(frame, "this release of JAX is too old");
        }
        xla_frame::Error *error = services.get_stream(&stream);
        error = error != nullptr ? error : services.get_device(&device);
        if (error != nullptr) {
            return error;
        }
    }
    XlaCall call(frame, device.answer);
    const char *spec = nullptr, *name = nullptr;
    int32_t threads = 0;
    call.read_each(spec, threads, name);
    auto function = xla_state().functions.find(name);
    if (function == xla_state().functions.end()) {
        return xla_error(frame, std::string("there is no function ") + name);
    }
    Loan loan(on_cuda ? Place("cuda:" + std::to_string(device.answer), 0,
                              reinterpret_cast<uintptr_t>(stream.answer))
                      : Place(spec, threads, std::nullopt));
    function->second(loan.context(), call);
    return nullptr;
}

template <bool on_cuda>
xla_frame::Error *handle_xla_call(xla_frame::Frame *frame) {
    const xla_frame::Query *query = frame->head.query;
    if (query != nullptr && query->kind == xla_frame::METADATA_QUERY) {
        return describe_handler(*frame, *query->metadata);
    }
    try {
        return execute(*frame, on_cuda);
    } catch (const Failure &failure) {
        return xla_error(*frame, ketla_status_name(failure.status) + (": " + failure.message));
    } catch (const std::exception &error) {
        return xla_error(*frame, error.what());
    }
}

ketla_dtype dtype_of_xla(int dtype) {
    return dtype == xla_frame::F64    ? KETLA_F64
           : dtype == xla_frame::C128 ? KETLA_C128
           : dtype == xla_frame::F32  ? KETLA_F32
           : dtype == xla_frame::C64  ? KETLA_C64
                                      : 0;
}

} // namespace

XlaCall::XlaCall(const xla_frame::Frame &frame, int32_t device)
    : frame(frame), device(device), words(1) {
    const xla_frame::Attributes &attributes = frame.attributes;
    require(attributes.count == 1 && attributes.kinds[0] == xla_frame::TEXT_ATTRIBUTE);
    const auto &text = *static_cast<const xla_frame::Text *>(attributes.values[0]);
    for (char letter : std::string_view(text.letters, text.length)) {
        if (letter == ' ') {
            words.emplace_back();
        } else {
            words.back() += letter;
        }
    }
}

void XlaCall::require(bool is_sound) {
    if (!is_sound) {
        throw Failure{KETLA_ERROR_ARGUMENT, "the call was not compiled by this release of Ketla"};
    }
}

const std::string &XlaCall::next() {
    require(place < words.size());
    return words[place++];
}

bool XlaCall::skips(const char *word) {
    bool is_next = place < words.size() && words[place] == word;
    place += is_next;
    return is_next;
}

void XlaCall::finish() const {
    require(place == words.size() && inputs == frame.inputs.count &&
            outputs == frame.outputs.count);
}

void XlaCall::read(const char *&word) {
    word = next().c_str();
}

void XlaCall::read(bool &flag) {
    flag = skips("1");
    require(flag || skips("0"));
}

void XlaCall::read(double &number) {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string &word = next();
    char *end = nullptr;
    number = strtod_l(word.c_str(), &end, plain);
    require(!word.empty() && *end == '\0');
}

void XlaCall::read(std::complex<double> &number) {
    double real = 0, imaginary = 0;
    read_each(real, imaginary);
    number = {real, imaginary};
}

void XlaCall::read(Operand &operand) {
    bool is_input = skips("in");
    const xla_frame::Buffers &buffers = is_input ? frame.inputs : frame.outputs;
    int64_t &taken = is_input ? inputs : outputs;
    require((is_input || skips("out")) && taken < buffers.count);
    const xla_frame::Buffer &buffer = *buffers.items[taken++];
    auto &[strides, view] = lent.emplace_back();
    strides.assign(buffer.modes, 1);
    for (int64_t k = buffer.modes - 1; k > 0; k--) {
        strides[k - 1] = strides[k] * std::max<int64_t>(buffer.shape[k], 1);
    }
    view = ketla_tensor_view(dtype_of_xla(buffer.dtype), buffer.data, buffer.modes, buffer.shape,
                             strides.data());
    view = device < 0 ? view : ketla_tensor_on_device(view, device);
    operand.lent = &view;
}

void XlaCall::read(ketla_truncation &rule) {
    rule = KETLA_TRUNCATION_INIT;
    read_each(rule.max_rank, rule.min_rank, rule.atol, rule.rtol, rule.discard, rule.degeneracy,
              rule.renormalize, rule.absorb, rule.by);
}

void XlaCall::read(ketla_derivative_options &options) {
    options = KETLA_DERIVATIVE_OPTIONS_INIT;
    bool upper = false;
    read_each(upper, options.broadening, options.degeneracy, options.gauge_tolerance,
              options.padded, options.assume_invariant, options.constant_rank,
              options.unit_diagonal);
    options.triangle = triangle(upper);
}

void offer_to_xla(const char *name, std::function<void(Context &, XlaCall &)> function) {
    xla_state().functions[name] = std::move(function);
}

void bind_xla(nb::module_ &module) {
    module.def("xla_handler", [](bool on_cuda) {
        auto *handler = on_cuda ? handle_xla_call<true> : handle_xla_call<false>;
        return nb::capsule(reinterpret_cast<void *>(handler));
    });
    module.def("drop_xla_contexts", drop_xla_contexts);
}
