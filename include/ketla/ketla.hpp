// Ketla for C++17, as a header-only layer over the C library.
//
// Each operation takes its context first, and throws ketla::error where C returns a status. The
// contracts, bounds and conventions are those of the C function of the same name. The C interface
// comes with this header, and each class hands out the object that it wraps.
#ifndef KETLA_KETLA_HPP
#define KETLA_KETLA_HPP

#if __cplusplus < 201703L
#error "ketla/ketla.hpp needs C++17 or later"
#endif

#include "ketla/cpp/context.hpp"
#include "ketla/cpp/contract.hpp"
#include "ketla/cpp/ragged.hpp"
#include "ketla/cpp/split.hpp"
#include "ketla/cpp/tensor.hpp"
#include "ketla/cpp/view.hpp"

#endif
