#include "tools/formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_OUTPUTS = 4 };

/* Static, because the signal handler needs them. */
static struct {
    char temporary[PATH_MAX + 16];
    char target[PATH_MAX];
} pending[MOST_OUTPUTS];
static atomic_int pending_count;

static bool cannot_write(const char *path, const char *cause, failure *why) {
    return FAIL(why, "%s: cannot be written: %s", path, cause);
}

typedef struct destination {
    char path[PATH_MAX]; /* with links followed, so that a link stays one */
    char folder[PATH_MAX];
    mode_t mode;
} destination;

static bool find_destination(const char *path, destination *place, failure *why) {
    struct stat existing;
    if (stat(path, &existing) == 0) {
        if (!S_ISREG(existing.st_mode)) {
            return cannot_write(path, "it is not a regular file", why);
        }
        if (access(path, W_OK) != 0 || realpath(path, place->path) == NULL) {
            return cannot_write(path, strerror(errno), why);
        }
        place->mode = existing.st_mode & 0777;
    } else if (errno == ENOENT) {
        mode_t mask = umask(0);
        umask(mask);
        place->mode = 0666 & ~mask;
        (void)snprintf(place->path, sizeof place->path, "%s", path);
    } else {
        return cannot_write(path, strerror(errno), why);
    }
    char copy[PATH_MAX];
    memcpy(copy, place->path, sizeof copy);
    (void)snprintf(place->folder, sizeof place->folder, "%s", dirname(copy));
    return access(place->folder, W_OK | X_OK) == 0 || cannot_write(path, strerror(errno), why);
}

bool output_check(const char *path, failure *why) {
    destination place;
    return find_destination(path, &place, why);
}

bool output_open(const char *path, bool compressed, output *target, failure *why) {
    destination place;
    if (!find_destination(path, &place, why)) {
        return false;
    }
    int slot = pending_count;
    if (slot == MOST_OUTPUTS) {
        return FAIL(why, "%s: too many output files at once", path);
    }
    memcpy(pending[slot].target, place.path, sizeof place.path);
    (void)snprintf(pending[slot].temporary, sizeof pending[slot].temporary, "%s/.ketla-XXXXXX",
                   place.folder);
    int descriptor = mkstemp(pending[slot].temporary);
    if (descriptor < 0) {
        return FAIL(why, "%s: cannot be written: %s", path, strerror(errno));
    }
    pending_count = slot + 1;
    /* Some file systems have no modes, and the data is what matters. */
    (void)fchmod(descriptor, place.mode);
    /* zlib closes its own descriptor; the other one remains for fsync(). */
    *target = (output){gzdopen(dup(descriptor), compressed ? "wb" : "wbT"), descriptor, path,
                       pending[slot].temporary};
    if (target->file == NULL) {
        close(descriptor);
        return FAIL(why, "%s: cannot be written: out of memory or descriptors", path);
    }
    return true;
}

bool output_close(output *target, failure *why) {
    int code = Z_OK;
    const char *message = gzerror(target->file, &code);
    const char *colon = strrchr(message, ':');
    bool written =
        code == Z_OK || cannot_write(target->path, colon != NULL ? colon + 2 : message, why);
    if ((gzclose(target->file) != Z_OK || fsync(target->descriptor) != 0) && written) {
        written = cannot_write(target->path, strerror(errno), why);
    }
    close(target->descriptor);
    return written;
}

bool output_commit(failure *why) {
    for (int slot = 0; slot < pending_count; slot++) {
        if (rename(pending[slot].temporary, pending[slot].target) != 0) {
            return cannot_write(pending[slot].target, strerror(errno), why);
        }
    }
    pending_count = 0;
    return true;
}

void output_discard(void) {
    for (int slot = 0; slot < pending_count; slot++) {
        unlink(pending[slot].temporary);
    }
    pending_count = 0;
}

static void discard_and_end(int number) {
    output_discard();
    (void)raise(number);
}

void output_discard_on_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = discard_and_end, .sa_flags = (int)SA_RESETHAND};
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++) {
        /* What nohup or a shell has set to be ignored stays so. */
        struct sigaction before;
        if (sigaction(numbers[index], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(numbers[index], &action, NULL);
        }
    }
    /* A limit on file size then shows as a failed write, with a message. */
    (void)signal(SIGXFSZ, SIG_IGN);
}
