#include "search/resources.h"

#include <math.h>

#include "search/document.h"
#include "search/overrides.h"

static bool check_gpus(const Spec *spec, Error *error) {
    if (spec->gpus > 1 && spec->gpus != trunc(spec->gpus))
        return error_in_field(error, "resources.gpus", "above 1, it must be a whole number");
    if (spec->gpus > 0 && spec->gpus < 0.01)
        return error_in_field(error, "resources.gpus", "the smallest share of a GPU is 0.01");
    return !spec->finetune || !(spec->gpus > 1) ||
           error_in_field(error, "resources.gpus",
                          "the built-in trainer uses one GPU a trial; set 1, and trials will "
                          "run side by side");
}

static bool check_slurm(const Spec *spec, Error *error) {
    Json *options = json_get(spec->slurm, "options");
    bool fit = !options || document_make_texts(options);
    JSON_EACH (option, options)
        fit = fit && option->valuestring[0] == '-';
    return fit ||
           error_in_field(error, "slurm.options",
                          "must be a list of whole options, such as [--mem=16G, --qos=high]");
}

static bool could_name_a_gpu(const char *name) {
    return g_ascii_isdigit(*name) || g_str_has_prefix(name, "GPU-") ||
           g_str_has_prefix(name, "MIG-");
}

/* As CUDA reads its variable, a word such as -1 ends the list. */
static Json *split_devices(const char *text, bool as_cuda) {
    Json *devices = json_array();
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    for (char **name = names; *name && (could_name_a_gpu(g_strstrip(*name)) || !as_cuda); name++)
        json_push(devices, cJSON_CreateString(*name));
    return devices;
}

static bool check_devices(Json *devices, Error *error) {
    bool fit = !devices || document_make_texts(devices);
    JSON_EACH (name, devices)
        fit = fit && could_name_a_gpu(name->valuestring);
    return fit || error_in_field(error, "resources.devices",
                                 "must list nvidia-smi's indices or UUIDs, such as [0, 2]");
}

/* The environment isn't stored with the spec, so what it says goes into the document. */
static bool read_devices(Spec *spec, Error *error) {
    Json *resources = json_get(spec->document, "resources"),
         *given = json_get(resources, "devices");
    const char *visible = json_string(spec->env, "CUDA_VISIBLE_DEVICES", NULL);
    if (spec->slurm || spec->kind == SPEC_EXTERNAL)
        return !given || error_in_field(error, "resources.devices",
                                        "is for trials on the daemon's own machine; remove it");
    if (given ? document_make_text(given) : visible != NULL)
        given = json_set(overrides_mapping(spec->document, "resources"), "devices",
                         split_devices(given ? given->valuestring : visible, !given));
    spec->devices = given;
    return check_devices(given, error);
}

bool resources_read(Spec *spec, Error *error) {
    return check_gpus(spec, error) && check_slurm(spec, error) && read_devices(spec, error);
}
