/* Placement: this machine's cores and GPUs, and who holds them.
 *
 * A grant is {"gpus": [uuid…], "share": thousandths of each, "cores": [id…]}. It has no "cores"
 * where the trial shares them, which happens under --slots, and so that a search whose spec names
 * no `cpus` never waits for another search's whole trial before its first one starts. */
#pragma once

#include "search/spec.h"

enum { WHOLE_GPU = 1000 };

typedef struct {
    char uuid[64], name[96];
    int index;
    int64_t memory_mib, memory_used_mib;
} GpuReading;

typedef struct {
    GpuReading reading;
    int share_used;
    double idle_since;
    bool held_by_others;
    bool has_worked;
    int failures_in_a_row;
    double set_aside_until;
} Gpu;

typedef struct {
    int id;
    bool taken;
} Core;

typedef struct {
    GArray *cores, *gpus;
    int slots;      /* 0: as many trials as cores */
    bool never_pin; /* a CPU quota, not a set of cores, is what limits us */
    int64_t memory_mib;
    int running;
} Machine;

/* What each trial of a search takes. */
typedef struct {
    int gpus, share, threads;
    const Json *devices; /* the spec's */
    bool own_cores;      /* the spec names `cpus` */
    int64_t parallel;
} Need;

typedef enum {
    SHORT_OF_NOTHING,
    SHORT_OF_CORES,
    SHORT_OF_GPUS,
    SHORT_OF_USABLE_GPUS, /* our own trials ending would not be enough */
} Shortage;

Machine *machine_new(void);
void machine_free(Machine *machine);
void machine_add_core(Machine *machine, int id);
void machine_add_gpu(Machine *machine, const GpuReading *reading);
int machine_capacity(const Machine *machine);
int machine_free_cores(const Machine *machine);
/* Those among a spec's `devices`. */
int machine_count_gpus(const Machine *machine, const Json *devices);

/* `first` says that the search has no trial running. */
Shortage machine_shortage(const Machine *machine, const Need *need, bool first, double now);
/* Only where there is no shortage. */
Json *machine_choose(const Machine *machine, const Need *need, double now);
void machine_take(Machine *machine, const Json *grant);
void machine_release(Machine *machine, const Json *grant, double now);
/* "GPU 0" or "cores 0-1". */
char *machine_describe_grant(const Machine *machine, const Json *grant);
/* The share of the machine that one trial holds, for fairness. */
double machine_share(const Machine *machine, const Need *need);

/* Whether some card would serve both. */
bool machine_needs_meet(const Machine *machine, const Need *a, const Need *b);

/* By its index, or by the start of its UUID. */
bool gpu_has_name(const GpuReading *gpu, const char *name);
/* NULL where the machine has no such card. */
Gpu *machine_gpu(const Machine *machine, const char *uuid);
