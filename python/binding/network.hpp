/* A ketla._networks.Network, as the library takes it. */
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "operands.hpp"

struct Network {
    /* The library cannot know how long a list of labels is, so this checks it. */
    template <typename Operand>
    Network(nb::handle given, const std::vector<Operand> &operands, const char *modes_name)
        : equation(nb::cast<std::optional<std::string>>(given[0])),
          terms(nb::cast<std::vector<Labels>>(given[1])), kept(nb::cast<Labels>(given[2])),
          order(nb::cast<Labels>(given[3])) {
        if (!equation && terms.size() != operands.size()) {
            throw nb::value_error(nb::str("there are {} operands, but {} lists of labels")
                                      .format(operands.size(), terms.size())
                                      .c_str());
        }
        for (size_t i = 0; i < terms.size(); i++) {
            if (count_of(terms[i]) != operands[i].modes) {
                throw nb::value_error(nb::str("operand {} has {} {}, but {} labels")
                                          .format(i, operands[i].modes, modes_name, terms[i].size())
                                          .c_str());
            }
            labels.push_back(terms[i].data());
        }
        options.order = order.empty() ? nullptr : order.data();
    }

    std::optional<std::string> equation;
    std::vector<Labels> terms;
    Labels kept, order;
    std::vector<const int32_t *> labels;
    ketla_contract_options options = KETLA_CONTRACT_OPTIONS_INIT;
};
