/* Lets XLA call functions of the binding, with no Python in between.
 *
 * A compiled program holds a call as text: the backend, its threads, the function's name, and then
 * its arguments after the context, all parted by spaces. An array is "in" or "out", for XLA's next
 * input or output, and a struct is its fields. ketla/_traced/primitives.py writes that text. */
#pragma once

#include <charconv>
#include <deque>
#include <functional>
#include <tuple>

#include "context.hpp"
#include "operands.hpp"
#include "options.hpp"
#include "xla_frame.hpp"

class XlaCall {
  public:
    /* The device is negative for the host. */
    XlaCall(const xla_frame::Frame &frame, int32_t device);

    void read(const char *&word);
    void read(bool &flag);
    void read(double &number);
    void read(std::complex<double> &number);
    void read(Operand &operand);
    void read(ketla_truncation &rule);
    void read(ketla_derivative_options &options);

    template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
    void read(Integer &number) {
        const std::string &word = next();
        const char *end = word.data() + word.size();
        auto [stop, error] = std::from_chars(word.data(), end, number);
        require(stop == end && error == std::errc());
    }

    template <typename Value>
    void read(std::optional<Value> &value) {
        if (!skips("None")) {
            read(value.emplace());
        }
    }

    template <typename... Values>
    void read(std::tuple<Values...> &values) {
        std::apply([this](auto &...each) { read_each(each...); }, values);
    }

    template <typename... Values>
    void read_each(Values &...values) {
        (read(values), ...);
    }

    /* Throws unless all words and buffers have been read. */
    void finish() const;

  private:
    struct Lent {
        Numbers strides;
        ketla_tensor view;
    };

    const std::string &next();
    bool skips(const char *word);
    static void require(bool is_sound);

    const xla_frame::Frame &frame;
    int32_t device;
    std::vector<std::string> words;
    size_t place = 0;
    int64_t inputs = 0, outputs = 0;
    std::deque<Lent> lent;
};

void offer_to_xla(const char *name, std::function<void(Context &, XlaCall &)> function);

/* Defines a function for Python and for XLA. It must not use Python's objects. */
template <typename Result, typename... Arguments>
void define_kernel(nb::module_ &module, const char *name,
                   Result (*function)(Context &, Arguments...)) {
    module.def(name, function);
    offer_to_xla(name, [function](Context &context, XlaCall &call) {
        std::tuple<std::decay_t<Arguments>...> arguments;
        call.read(arguments);
        call.finish();
        std::apply([&](auto &...each) { function(context, each...); }, arguments);
    });
}
