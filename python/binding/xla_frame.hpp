/* What XLA hands to a handler of its foreign function interface. That is a stable binary interface,
 * so these views of its records take the place of JAX's headers. They hold for its versions 0.1 to
 * 0.4, and end with the last field that Ketla uses. */
#pragma once

#include <cstddef>
#include <cstdint>

namespace xla_frame {

constexpr int major_version = 0, latest_minor_version = 4;

enum : int { F32 = 11, F64 = 12, C64 = 15, C128 = 18 };
enum : int { METADATA_QUERY = 1, TEXT_ATTRIBUTE = 4, FAILED_PRECONDITION = 9 };

struct Error;
struct Query;

/* Most records begin with this. */
struct Head {
    size_t bytes;
    Query *query;
};

struct Version {
    Head head;
    int major, minor;
};

struct Metadata {
    size_t bytes;
    Version version;
    uint32_t traits;
};

struct Query {
    size_t bytes;
    int kind;
    Query *next;
    Metadata *metadata;
};

/* Its entries are in row-major order. */
struct Buffer {
    Head head;
    int dtype;
    void *data;
    int64_t modes;
    int64_t *shape;
};

struct Buffers {
    Head head;
    int64_t count;
    int *kinds;
    Buffer **items;
};

struct Text {
    const char *letters;
    size_t length;
};

struct Attributes {
    Head head;
    int64_t count;
    int *kinds;
    Text **names;
    void **values;
};

struct ErrorRequest {
    Head head;
    const char *message;
    int code;
};

template <typename Answer>
struct Request {
    Head head;
    void *execution;
    Answer answer;
};

struct Services {
    Head head;
    Version version;
    void *internal;
    Error *(*make_error)(ErrorRequest *);
    void *before_stream[3];
    Error *(*get_stream)(Request<void *> *);
    void *before_device[12];
    Error *(*get_device)(Request<int32_t> *);
};

struct Frame {
    Head head;
    const Services *services;
    void *execution;
    int stage;
    Buffers inputs, outputs;
    Attributes attributes;
};

} // namespace xla_frame
