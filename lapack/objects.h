/* What the dynamic loader knows of the program and its libraries. */
#ifndef KETLA_LAPACK_OBJECTS_H
#define KETLA_LAPACK_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* All is zero for none. */
typedef struct kt_object {
    const char *file; /* empty for the program itself */
    int64_t number;   /* from 1, in the order of loading */
    uintptr_t base;
    uintptr_t begin, end; /* of the segment in which it was found */
    const Elf64_Dyn *dynamic;
} kt_object;

kt_object kt_object_at(const void *address);

/* Lists this thread's return addresses, as backtrace() does. */
int kt_trace_callers(void **frames, int most);

/* Copies the name of an object's file, which another thread might unload. Returns false past the
 * last object. */
bool kt_name_object(int64_t number, char *file, size_t size);

/* Returns a count that rises whenever an object is loaded. */
uint64_t kt_load_count(void);

/* Keeps the object loaded for good, so that no other takes its addresses. */
void kt_pin(kt_object object);

/* Tells whether the loader binds a reference of the object's to this name. */
bool kt_imports(kt_object object, const char *name);

/* Returns the name's definition in the object of this file or in the libraries that it needs, or
 * null. This library's own definition is passed over. */
void *kt_find_below(const char *file, const char *name);

/* Returns the object that holds this code. */
kt_object kt_this_object(void);

#endif
