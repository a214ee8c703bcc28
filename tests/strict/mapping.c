/* Device memory: each allocation is one memfd, mapped without access and again with it. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/strict/strict.h"

typedef struct mapping {
    struct mapping *next;
    char *forbidden, *usable;
    int64_t bytes;
} mapping;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static mapping *mappings;

static void destroy(mapping *entry) {
    if (entry->forbidden != MAP_FAILED) {
        munmap(entry->forbidden, (size_t)entry->bytes);
    }
    if (entry->usable != MAP_FAILED) {
        munmap(entry->usable, (size_t)entry->bytes);
    }
    free(entry);
}

void *strict_map(int64_t bytes) {
    mapping *entry = bytes <= STRICT_MEMORY_BYTES ? malloc(sizeof *entry) : NULL;
    if (entry == NULL) {
        return NULL;
    }
    *entry = (mapping){NULL, MAP_FAILED, MAP_FAILED, kt_max(bytes, 1)};
    int file = memfd_create("ketla-strict", MFD_CLOEXEC);
    if (file >= 0) {
        size_t size = (size_t)entry->bytes;
        if (ftruncate(file, entry->bytes) == 0) {
            entry->forbidden = mmap(NULL, size, PROT_NONE, MAP_SHARED, file, 0);
            entry->usable = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        }
        close(file);
    }
    if (entry->forbidden == MAP_FAILED || entry->usable == MAP_FAILED) {
        destroy(entry);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    entry->next = mappings;
    mappings = entry;
    pthread_mutex_unlock(&lock);
    return entry->forbidden;
}

bool strict_unmap(void *address) {
    pthread_mutex_lock(&lock);
    mapping **link = &mappings;
    while (*link != NULL && (*link)->forbidden != address) {
        link = &(*link)->next;
    }
    mapping *entry = *link;
    bool found = entry != NULL;
    if (found) {
        *link = entry->next;
        destroy(entry);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void *strict_alias(const void *address, int64_t bytes) {
    void *alias = NULL;
    pthread_mutex_lock(&lock);
    for (const mapping *entry = mappings; entry != NULL && alias == NULL; entry = entry->next) {
        uintptr_t offset = (uintptr_t)address - (uintptr_t)entry->forbidden;
        if (offset < (uintptr_t)entry->bytes && bytes <= entry->bytes - (int64_t)offset) {
            alias = entry->usable + offset;
        }
    }
    pthread_mutex_unlock(&lock);
    return alias;
}
