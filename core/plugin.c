#include "core/plugin.h"

#include <dirent.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/call.h"
#include "core/lane.h"
#include "core/state.h"
#include "core/table.h"
#include "ketla/libraries.h"

#define PLUGIN_PREFIX "ketla-backend-"
#define PLUGIN_SUFFIX ".so"
#define SUITESPARSE_MODULE "ketla-suitesparse.so"
#define NVIDIA_ADVICE                                                                              \
    ". Put the CUDA toolkit's libraries on LD_LIBRARY_PATH, or for Ketla's wheel run pip install " \
    "\"ketla[cuda13]\""

enum { MAX_BACKENDS = 32, FILE_SIZE = PATH_MAX + 2 * KT_NAME_SIZE };

static char library_folder[PATH_MAX];
static char backend_names[MAX_BACKENDS][KT_NAME_SIZE] = {"cpu", "cuda"};
static int32_t backend_count = 2;

/* The loader may know libketla by a relative path, which means something else after a chdir(). */
__attribute__((constructor)) static void locate_library(void) {
    Dl_info library;
    if (dladdr(library_folder, &library) != 0 && realpath(library.dli_fname, library_folder)) {
        *strrchr(library_folder, '/') = '\0';
    } else {
        library_folder[0] = '\0';
    }
}

static const char *plugin_path(void) {
    const char *path = secure_getenv("KETLA_PLUGIN_PATH");
    return path != NULL ? path : "";
}

/* Steps *cursor through the plugin path, and then libketla's folder. Relative entries are passed
 * over: they would load code from wherever the program happens to run. */
static bool next_folder(const char **cursor, char folder[PATH_MAX]) {
    if (*cursor == NULL) {
        return false;
    }
    while (**cursor != '\0') {
        const char *entry = *cursor;
        size_t length = strcspn(entry, ":");
        *cursor += length + (entry[length] == ':');
        if (entry[0] == '/' && length < PATH_MAX) {
            snprintf(folder, PATH_MAX, "%.*s", (int)length, entry);
            return true;
        }
    }
    *cursor = NULL;
    memcpy(folder, library_folder, PATH_MAX);
    return folder[0] == '/';
}

static void add_backend_name(const char *file) {
    char name[KT_NAME_SIZE];
    int end = 0;
    if (sscanf(file, PLUGIN_PREFIX "%31[a-z0-9_]" PLUGIN_SUFFIX "%n", name, &end) != 1 ||
        end == 0 || file[end] != '\0' || backend_count == MAX_BACKENDS) {
        return;
    }
    for (int32_t i = 0; i < backend_count; i++) {
        if (strcmp(backend_names[i], name) == 0) {
            return;
        }
    }
    memcpy(backend_names[backend_count++], name, sizeof name);
}

static void list_backends(void) {
    char folder[PATH_MAX];
    for (const char *cursor = plugin_path(); next_folder(&cursor, folder);) {
        struct dirent **entries = NULL;
        int count = scandir(folder, &entries, NULL, alphasort);
        for (int i = 0; i < count; i++) {
            add_backend_name(entries[i]->d_name);
            free(entries[i]);
        }
        free(entries);
    }
}

const char *ketla_backend_name(int32_t index) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_backends);
    return index >= 0 && index < backend_count ? backend_names[index] : NULL;
}

static bool find_module(const char *name, char file[FILE_SIZE]) {
    char folder[PATH_MAX];
    for (const char *cursor = plugin_path(); next_folder(&cursor, folder);) {
        snprintf(file, FILE_SIZE, "%s/%s", folder, name);
        if (access(file, F_OK) == 0) {
            return true;
        }
    }
    return false;
}

/* The loader's message starts with the name of a library that it cannot find. */
static bool is_about_nvidia(const char *message) {
    return strncmp(message, "libcu", 5) == 0 || strncmp(message, "libnv", 5) == 0;
}

/* Returns the table that a module's one function gives. Each starts with its version. */
static const void *open_module(kt_lane *lane, const char *title, const char *file,
                               const char *function) {
    /* Never closed: vendor libraries keep threads and exit handlers. */
    void *module = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    void *symbol = module != NULL ? dlsym(module, function) : NULL;
    if (symbol == NULL) {
        const char *why = dlerror();
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE, "%s cannot be loaded: %s%s", title, why,
                why != NULL && is_about_nvidia(why) ? NVIDIA_ADVICE : "");
        return NULL;
    }
    const int64_t *(*get_table)(void) = NULL;
    memcpy(&get_table, &symbol, sizeof get_table);
    const int64_t *version = get_table();
    if (version == NULL) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE, "%s cannot be loaded: %s gives no table", title,
                file);
        return NULL;
    }
    if (*version != KT_TABLE_VERSION) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE,
                "%s is from another build: %s has table version %" PRId64 ", not %d", title, file,
                *version, KT_TABLE_VERSION);
        return NULL;
    }
    return version;
}

const kt_backend *kt_load_plugin(kt_lane *lane, const char *name) {
    char module[2 * KT_NAME_SIZE];
    char file[FILE_SIZE];
    snprintf(module, sizeof module, PLUGIN_PREFIX "%s" PLUGIN_SUFFIX, name);
    if (find_module(module, file)) {
        char title[2 * KT_NAME_SIZE];
        snprintf(title, sizeof title, "backend \"%s\"", name);
        const kt_backend *given = open_module(lane, title, file, "ketla_backend_table");
        return given != NULL ? kt_complete_table(lane, name, given) : NULL;
    }
    bool standard = strcmp(name, "cpu") == 0 || strcmp(name, "cuda") == 0;
    kt_fail(lane, KETLA_ERROR_UNAVAILABLE,
            "%s backend \"%s\"%s: there is no %s in %s or on KETLA_PLUGIN_PATH",
            standard ? "the" : "unknown", name,
            standard ? " was not built or installed" : " (try cpu, cuda or auto)", module,
            library_folder);
    return NULL;
}

const kt_suitesparse *kt_load_suitesparse(kt_lane *lane) {
    const kt_suitesparse **table = &kt_state(lane)->context->suitesparse;
    char file[FILE_SIZE];
    if (*table == NULL && find_module(SUITESPARSE_MODULE, file)) {
        *table = open_module(lane, "SuiteSparse", file, "ketla_suitesparse_table");
    } else if (*table == NULL) {
        kt_fail(
            lane, KETLA_ERROR_UNAVAILABLE,
            "this needs SuiteSparse, but there is no " SUITESPARSE_MODULE
            " in %s or on KETLA_PLUGIN_PATH. Ketla's wheels leave it out, as part of it is under "
            "the GPL. Install SuiteSparse (libsuitesparse-dev) and build Ketla from source",
            library_folder);
    }
    return kt_ok(lane) ? *table : NULL;
}

ketla_status ketla_sparse_libraries(ketla_context *context, const char **libraries) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "libraries", libraries) && kt_load_suitesparse(lane) != NULL) {
        *libraries = context->suitesparse->libraries();
    }
    return kt_call_end(lane);
}
