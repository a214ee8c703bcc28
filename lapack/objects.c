#include "lapack/objects.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Libraries may need one another in a circle. */
enum { DEEPEST_NEED = 4 };

/* A child does not get back the lock that the loader holds while it lists its objects, so a fork
 * waits until no thread of ours is there. */
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

static void begin_listing(void) {
    pthread_mutex_lock(&listing);
}

static void end_listing(void) {
    pthread_mutex_unlock(&listing);
}

__attribute__((constructor)) static void hold_forks_back(void) {
    pthread_atfork(begin_listing, end_listing, end_listing);
}

static int visit_objects(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    begin_listing();
    int result = dl_iterate_phdr(visit, data);
    end_listing();
    return result;
}

/* Before glibc 2.35, the unwinder lists the objects too. The first trace loads it, and may wait for
 * a constructor that calls LAPACK, so that one is made outside the lock. */
int kt_trace_callers(void **frames, int most) {
    static _Atomic bool has_unwinder;
    if (!has_unwinder) {
        has_unwinder = backtrace(frames, 1) > 0;
    }
    if (!has_unwinder) {
        return 0;
    }
    begin_listing();
    int count = backtrace(frames, most);
    end_listing();
    return count;
}

typedef struct address_search {
    uintptr_t address;
    kt_object object;
} address_search;

static int match_address(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    address_search *search = data;
    kt_object *object = &search->object;
    *object =
        (kt_object){info->dlpi_name, object->number + 1, info->dlpi_addr, UINTPTR_MAX, 0, NULL};
    bool inside = false;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t begin = object->base + segment->p_vaddr, end = begin + segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC) {
            object->dynamic = (const Elf64_Dyn *)begin;
        } else if (segment->p_type == PT_LOAD && begin <= search->address &&
                   search->address < end) {
            object->begin = begin;
            object->end = end;
            inside = true;
        }
    }
    return inside;
}

kt_object kt_object_at(const void *address) {
    address_search search = {.address = (uintptr_t)address};
    return visit_objects(match_address, &search) ? search.object : (kt_object){0};
}

kt_object kt_this_object(void) {
    static const char here = 0;
    return kt_object_at(&here);
}

typedef struct number_search {
    int64_t remaining;
    char *file;
    size_t size;
} number_search;

static int match_number(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    number_search *search = data;
    return --search->remaining == 0 &&
           snprintf(search->file, search->size, "%s", info->dlpi_name) >= 0;
}

bool kt_name_object(int64_t number, char *file, size_t size) {
    return visit_objects(match_number, &(number_search){number, file, size}) != 0;
}

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count) {
    (void)size;
    *(uint64_t *)count = info->dlpi_adds;
    return 1;
}

uint64_t kt_load_count(void) {
    uint64_t count = 0;
    visit_objects(read_load_count, &count);
    return count;
}

void kt_pin(kt_object object) {
    if (object.file != NULL && object.file[0] != '\0') {
        (void)dlopen(object.file, RTLD_LAZY | RTLD_NOLOAD);
    }
}

static uintptr_t dynamic_value(kt_object object, int64_t tag) {
    for (const Elf64_Dyn *entry = object.dynamic; entry != NULL && entry->d_tag != DT_NULL;
         entry++) {
        if (entry->d_tag == tag) {
            return entry->d_un.d_val;
        }
    }
    return 0;
}

/* The loader has added the base only if the section is writable. */
static const void *dynamic_table(kt_object object, int64_t tag) {
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(address < object.base ? object.base + address : address);
}

static bool relocates(kt_object object, int64_t table_tag, int64_t size_tag, const char *name) {
    const char *names = dynamic_table(object, DT_STRTAB);
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const Elf64_Rela *table = dynamic_table(object, table_tag);
    size_t count = dynamic_value(object, size_tag) / sizeof *table;
    for (size_t i = 0; i < count; i++) {
        size_t symbol = ELF64_R_SYM(table[i].r_info);
        if (symbol != 0 && strcmp(names + symbols[symbol].st_name, name) == 0) {
            return true;
        }
    }
    return false;
}

bool kt_imports(kt_object object, const char *name) {
    return relocates(object, DT_JMPREL, DT_PLTRELSZ, name) ||
           relocates(object, DT_RELA, DT_RELASZ, name);
}

static void *find_below(const char *file, const char *name, int depth) {
    bool is_program = file[0] == '\0';
    void *library = dlopen(is_program ? NULL : file, RTLD_LAZY | RTLD_NOLOAD);
    if (library == NULL) {
        return NULL;
    }
    /* The program's handle stands for all global libraries, and may give a stub that leads here. */
    void *found = is_program ? NULL : dlsym(library, name);
    bool hidden =
        is_program || (found != NULL && kt_object_at(found).base == kt_this_object().base);
    found = hidden ? NULL : found;
    struct link_map *map = NULL;
    if (hidden && depth < DEEPEST_NEED && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0) {
        kt_object object = {.base = map->l_addr, .dynamic = map->l_ld};
        const char *names = dynamic_table(object, DT_STRTAB);
        for (const Elf64_Dyn *entry = map->l_ld; found == NULL && entry->d_tag != DT_NULL;
             entry++) {
            if (entry->d_tag == DT_NEEDED) {
                found = find_below(names + entry->d_un.d_val, name, depth + 1);
            }
        }
    }
    dlclose(library);
    return found;
}

void *kt_find_below(const char *file, const char *name) {
    return find_below(file, name, 0);
}
