/* No lock is held here: the loader has its own, under which a constructor may call LAPACK. Bindings
 * are only ever added to their list, so a fork cannot catch it half changed either. */
#include "lapack/hosts.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lapack/objects.h"

enum { EXIT_UNRESOLVED = 127 };

typedef struct kt_binding {
    uintptr_t begin, end; /* of the callers that it serves */
    uint64_t load_count;  /* it holds until another object is loaded, or for ever if this is 0 */
    kt_host host;
    struct kt_binding *next;
} kt_binding;

static _Noreturn void give_up(const kt_entry *entry, const char *why) {
    (void)fprintf(stderr, "libketla_lapack: cannot pass on a call of %s: %s\n", entry->name, why);
    (void)fflush(NULL);
    _exit(EXIT_UNRESOLVED);
}

/* A name without an underscore may be that of a C wrapper, which has other arguments. It is
 * taken for LAPACK's only if the same library has ilaver too. */
static kt_host host_at(const kt_entry *entry, void *address) {
    if (entry->routine == NULL) {
        return (kt_host){address, 0};
    }
    kt_object object = kt_object_at(address);
    bool is_lapack = strchr(entry->name, '_') != NULL;
    if (!is_lapack && object.file != NULL) {
        is_lapack = kt_object_at(kt_find_below(object.file, "ilaver")).number == object.number;
    }
    return (kt_host){address, is_lapack ? kt_probe_bits(entry->routine, address) : 0};
}

/* The loader prefers a global library to the caller's own, if it was there in time. With other
 * integers than the caller was built for, it cannot have been. */
static kt_host choose(const kt_entry *entry, void *own, void *global) {
    kt_host host = host_at(entry, own);
    if (global != NULL && kt_object_at(global).number < kt_object_at(own).number) {
        kt_host earlier = host_at(entry, global);
        return earlier.bits == host.bits ? earlier : host;
    }
    return host;
}

/* This is for a caller that brings no LAPACK, or that came through a pointer. The call may be meant
 * for the global LAPACK, or for any that was loaded privately before that. */
static kt_host search_all(const kt_entry *entry, void *global) {
    kt_host chosen = global != NULL ? host_at(entry, global) : (kt_host){0};
    int64_t end = global != NULL ? kt_object_at(global).number : INT64_MAX;
    char file[PATH_MAX];
    for (int64_t i = kt_this_object().number + 1; i < end && kt_name_object(i, file, sizeof file);
         i++) {
        void *found = kt_find_below(file, entry->name);
        if (found != NULL && found != chosen.address && kt_object_at(found).number < end) {
            kt_host host = host_at(entry, found);
            if (chosen.address == NULL) {
                chosen = host;
            } else if (host.bits != chosen.bits) {
                give_up(entry, "libraries with different integers define it, and the caller was "
                               "linked to none of them");
            }
        }
    }
    if (chosen.address == NULL) {
        give_up(entry, "no LAPACK is loaded. Link a shared one after -lketla_lapack, with "
                       "-Wl,--no-as-needed");
    }
    return chosen;
}

static bool remember(kt_entry *entry, kt_binding binding) {
    kt_binding *kept = malloc(sizeof *kept);
    if (kept != NULL) {
        *kept = binding;
        while (!atomic_compare_exchange_weak(&entry->bindings, &kept->next, kept)) {
            /* another thread has added one */
        }
    }
    return kept != NULL;
}

static kt_host bind_caller(kt_entry *entry, const void *caller) {
    kt_object object = kt_object_at(caller);
    bool imports = kt_imports(object, entry->name);
    /* Code that was generated at run time is in no object. */
    kt_binding binding = {.begin = object.file != NULL ? object.begin : (uintptr_t)caller,
                          .end = object.file != NULL ? object.end : (uintptr_t)caller + 1,
                          .load_count = imports ? 0 : kt_load_count()};
    void *global = dlsym(RTLD_NEXT, entry->name);
    void *own = imports ? kt_find_below(object.file, entry->name) : NULL;
    binding.host = own != NULL ? choose(entry, own, global) : search_all(entry, global);
    if (imports) {
        kt_pin(object);
    }
    kt_pin(kt_object_at(binding.host.address));
    (void)dlerror();
    remember(entry, binding);
    return binding.host;
}

kt_host kt_find_host(kt_entry *entry, const void *caller) {
    for (const kt_binding *binding = entry->bindings; binding != NULL; binding = binding->next) {
        if (binding->begin <= (uintptr_t)caller && (uintptr_t)caller < binding->end) {
            if (binding->load_count == 0 || binding->load_count == kt_load_count()) {
                return binding->host;
            }
            break;
        }
    }
    return bind_caller(entry, caller);
}

bool kt_assign_host(kt_entry *entry, kt_host host) {
    return remember(entry, (kt_binding){.end = UINTPTR_MAX, .host = host});
}
