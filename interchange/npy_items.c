/* The items of a .npy file. */
#include <math.h>

#include "interchange/entry.h"
#include "interchange/npy.h"

void npy_order_items(const npy_header *header, void *items, int64_t count) {
    unsigned char *bytes = items;
    size_t size = header->swapped ? (size_t)(count * header->item_size) : 0;
    size_t width = (size_t)header->item_size / (header->kind == 'c' ? 2 : 1);
    for (size_t start = 0; start < size; start += width) {
        for (size_t low = start, high = start + width - 1; low < high; low++, high--) {
            unsigned char byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

/* IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double from_half(uint16_t bits) {
    int exponent = (bits >> 10) & 31;
    int fraction = bits & 1023;
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) {
        magnitude = fraction == 0 ? INFINITY : NAN;
    }
    return bits >> 15 ? -magnitude : magnitude;
}

/* An item of a type that the library does not have. */
static double widen(const npy_header *header, const void *items, int64_t index) {
    bool is_signed = header->kind == 'i';
    if (header->kind == 'f') {
        return from_half(((const uint16_t *)items)[index]);
    }
    if (header->kind == 'b') {
        return ((const uint8_t *)items)[index] != 0;
    }
    switch (header->item_size) {
    case 1:
        return is_signed ? ((const int8_t *)items)[index] : ((const uint8_t *)items)[index];
    case 2:
        return is_signed ? ((const int16_t *)items)[index] : ((const uint16_t *)items)[index];
    case 4:
        return is_signed ? (double)((const int32_t *)items)[index]
                         : (double)((const uint32_t *)items)[index];
    default:
        return is_signed ? (double)((const int64_t *)items)[index]
                         : (double)((const uint64_t *)items)[index];
    }
}

ketla_scalar npy_item(const npy_header *header, const void *items, int64_t index) {
    return npy_has_elements(header) ? value_at(header->dtype, items, index)
                                    : ketla_real(widen(header, items, index));
}
