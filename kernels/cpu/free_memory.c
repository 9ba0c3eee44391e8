#include "kernels/cpu/free_memory.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *marker; /* precedes the group's path in /proc/self/cgroup */
    const char *mount, *limit_file, *used_key;
} Hierarchy;

static const Hierarchy HIERARCHIES[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "anon "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
};

/* The rest of the file's first line that holds `key`; empty if there is none. */
static void read_after(const char *folder, const char *name, const char *key, char rest[PATH_MAX]) {
    char path[2 * PATH_MAX], line[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    const char *found = NULL;
    FILE *file = fopen(path, "re");
    while (file && !found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    if (file)
        fclose(file);
    found = found ? found + strlen(key) : "";
    snprintf(rest, PATH_MAX, "%.*s", (int)strcspn(found, "\n"), found);
}

static size_t read_number(const char *folder, const char *name, const char *key, size_t absent) {
    char text[PATH_MAX], *end;
    read_after(folder, name, key, text);
    size_t number = strtoull(text, &end, 10);
    return end == text ? absent : number;
}

/* A limit on any group above ours binds too. */
static size_t within_limits(const Hierarchy *hierarchy, size_t bytes) {
    char group[PATH_MAX], folder[PATH_MAX + 32];
    read_after("/proc/self", "cgroup", hierarchy->marker, group);
    snprintf(folder, sizeof folder, "%s%s", hierarchy->mount, group);
    for (; strlen(folder) >= strlen(hierarchy->mount); *strrchr(folder, '/') = '\0') {
        size_t limit = read_number(folder, hierarchy->limit_file, "", SIZE_MAX);
        size_t used = read_number(folder, "memory.stat", hierarchy->used_key, 0);
        size_t left = limit > used ? limit - used : 0;
        bytes = left < bytes ? left : bytes;
    }
    return bytes;
}

size_t free_memory_bytes(void) {
    size_t bytes = read_number("/proc", "meminfo", "MemAvailable:", SIZE_MAX >> 10) << 10;
    for (size_t i = 0; i < sizeof HIERARCHIES / sizeof *HIERARCHIES; i++)
        bytes = within_limits(&HIERARCHIES[i], bytes);
    return bytes;
}
