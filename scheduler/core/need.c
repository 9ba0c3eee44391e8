#include "scheduler/core/need.h"

#include <inttypes.h>
#include <math.h>

#include "search/stopping.h"

/* What a CPU trial is taken to need, when the spec doesn't say how many run at once. */
enum { TRIAL_MEMORY_MIB = 3072 };
/* The part of a built-in trial that more threads don't shorten. */
#define SERIAL_SHARE 0.15

/* Named cards that the daemon lacks are refused later, and don't mean the CPU. */
static double gpus_of_trial(const Machine *machine, const Spec *spec, bool can_use_gpus) {
    bool hidden = spec->devices && !spec->devices->child;
    return isnan(spec->gpus) ? can_use_gpus && machine->gpus->len > 0 && !hidden : spec->gpus;
}

static bool can_ever_fit(const Machine *machine, const Spec *spec, bool can_use_gpus, double gpus,
                         Error *error) {
    if (gpus > 0 && !can_use_gpus)
        return error_in_field(error, "resources.gpus",
                              "resources.gpus: this fthpo was built without CUDA. Install the CUDA "
                              "Toolkit and build it again, or set gpus: 0");
    if (ceil(gpus) > machine->gpus->len)
        return error_in_field(
            error, "resources.gpus",
            "resources.gpus is %g, but the daemon has %u GPUs. Lower it, or run `fthpo shutdown` "
            "and then `fthpo serve` where nvidia-smi and CUDA_VISIBLE_DEVICES show more",
            gpus, machine->gpus->len);
    if (ceil(gpus) > machine_count_gpus(machine, spec->devices))
        return error_in_field(
            error, "resources.devices",
            "a trial needs %g of the daemon's GPUs, but CUDA_VISIBLE_DEVICES or resources.devices "
            "names %d of them. Name those that `fthpo status` lists, or set gpus: 0",
            ceil(gpus), machine_count_gpus(machine, spec->devices));
    if (spec->cpus > machine->cores->len)
        return error_in_field(error, "resources.cpus",
                              "resources.cpus is %" PRId64
                              ", but the daemon has %u cores; lower it",
                              spec->cpus, machine->cores->len);
    return true;
}

static int64_t trials_at_once(const Machine *machine, const Spec *spec, const Need *need) {
    int64_t most = machine_capacity(machine);
    if (need->gpus > 0)
        most = MIN(most, (int64_t)machine_count_gpus(machine, need->devices) / need->gpus *
                             (WHOLE_GPU / need->share));
    else if (!spec->parallel && !machine->slots)
        most = MIN(most, MAX(1, machine->memory_mib / TRIAL_MEMORY_MIB));
    if (spec->parallel)
        most = MIN(most, spec->parallel);
    return most;
}

static double speed_of(double threads) {
    return threads / (1 + SERIAL_SHARE * (threads - 1));
}

/* In full trials on one thread. Early stopping shortens most trials, but the leader's last epochs
 * keep the other slots idle. */
static double search_time(const Spec *spec, int64_t cores, int64_t at_once) {
    double trials = spec_most_settings(spec), slots = (double)at_once;
    double rounds = stopping_is_on(spec) ? STOPPING_USUAL_SHARE * trials / slots +
                                               (1 - STOPPING_USUAL_SHARE) * (1 - 1 / slots)
                                         : ceil(trials / slots);
    return fmax(rounds, 1) / speed_of(floor((double)cores / slots));
}

/* The built-in trainer can use any number of threads. One each gets the most done, but a short
 * search then ends with idle cores. */
static int64_t quickest_at_once(const Spec *spec, int64_t cores, int64_t most) {
    int64_t quickest = most;
    for (int64_t at_once = most - 1; at_once >= 1; at_once--)
        if (search_time(spec, cores, at_once) < search_time(spec, cores, quickest))
            quickest = at_once;
    return quickest;
}

bool need_of(const Machine *machine, const Spec *spec, bool can_use_gpus, Need *need,
             Error *error) {
    double gpus = gpus_of_trial(machine, spec, can_use_gpus);
    *need = (Need){.gpus = (int)ceil(gpus),
                   .share = gpus < 1 ? MAX(1, (int)(gpus * WHOLE_GPU + 1e-6)) : WHOLE_GPU,
                   .devices = spec->devices,
                   .own_cores = spec->cpus > 0};
    if (!can_ever_fit(machine, spec, can_use_gpus, gpus, error))
        return false;
    need->parallel = trials_at_once(machine, spec, need);
    if (spec->kind == SPEC_FINETUNE && !need->gpus && !spec->parallel && !spec->cpus &&
        !machine->slots)
        need->parallel = quickest_at_once(spec, machine->cores->len, need->parallel);
    double busy = fmax(1, fmin((double)need->parallel, spec_most_settings(spec)));
    need->threads = spec->cpus ? (int)spec->cpus : MAX(1, (int)(machine->cores->len / busy));
    return true;
}
