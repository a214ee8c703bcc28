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

#include "core/lane.h"
#include "core/state.h"

#define PLUGIN_PREFIX "ketla-backend-"
#define PLUGIN_SUFFIX ".so"

enum { MAX_BACKENDS = 32 };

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

static const kt_backend *open_plugin(kt_lane *lane, const char *name, const char *file) {
    /* Never closed: vendor libraries keep threads and exit handlers. */
    void *plugin = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    void *symbol = plugin != NULL ? dlsym(plugin, "ketla_backend_table") : NULL;
    if (symbol == NULL) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE, "backend \"%s\" cannot be loaded: %s", name,
                dlerror());
        return NULL;
    }
    const kt_backend *(*get_table)(void) = NULL;
    memcpy(&get_table, &symbol, sizeof get_table);
    const kt_backend *table = get_table();
    if (table->version != KT_TABLE_VERSION) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE,
                "backend \"%s\" is from another build: %s has table version %" PRId64 ", not %d",
                name, file, table->version, KT_TABLE_VERSION);
        return NULL;
    }
    return table;
}

const kt_backend *kt_load_plugin(kt_lane *lane, const char *name) {
    char folder[PATH_MAX];
    char file[PATH_MAX + 2 * KT_NAME_SIZE];
    for (const char *cursor = plugin_path(); next_folder(&cursor, folder);) {
        snprintf(file, sizeof file, "%s/" PLUGIN_PREFIX "%s" PLUGIN_SUFFIX, folder, name);
        if (access(file, F_OK) == 0) {
            return open_plugin(lane, name, file);
        }
    }
    bool standard = strcmp(name, "cpu") == 0 || strcmp(name, "cuda") == 0;
    kt_fail(lane, KETLA_ERROR_UNAVAILABLE,
            "%s backend \"%s\"%s: there is no " PLUGIN_PREFIX "%s" PLUGIN_SUFFIX
            " in %s or on KETLA_PLUGIN_PATH",
            standard ? "the" : "unknown", name,
            standard ? " was not built or installed" : " (try cpu, cuda or auto)", name,
            library_folder);
    return NULL;
}
