#include "scheduler/core/advice.h"

#include <glib.h>
#include <string.h>

static const char full_disk[] =
    "The disk is full. Free some space, or put FTHPO_HOME on a larger disk.";

/* The first entry with a clue in the failure's text applies. */
static const struct {
    const char *clues[7];
    const char *advice;
} by_text[] = {
    {{"No space left on device", "Disk quota exceeded"}, full_disk},
    {{"to be on the same device", "found at least two devices", "but found one of them on device",
      "is not on the expected device", "Expected object of device type"},
     "Tensors are on two devices. Move each one that your code makes, such as labels or class "
     "weights, with .to(logits.device)."},
    {{"device-side assert", "t >= 0 && t < n_classes", "IndexError: Target ",
      "index out of range in self"},
     "A label or token id is probably out of range. Labels must run from 0 to num_labels - 1, and "
     "the tokenizer must be the model's own."},
    {{"ModuleNotFoundError", "No module named"},
     "Install that module, or activate the right environment, and submit again: trials run in the "
     "environment of the command that submitted them."},
    {{"unrecognized arguments", "not used by the HfArgumentParser", "No such option",
      "unrecognized option", "Unknown command line flag", "unknown flag"},
     "The script doesn't take that flag. Give the parameter the script's name for it, place it "
     "with "
     "{{name}}, or use {{trainer}} to set TrainingArguments directly."},
    {{"Could not override"}, "Hydra has no such key. Name the parameter as it is in your config."},
};

static const char *const by_kind[FAILURE_KIND_COUNT] = {
    [FAILURE_OUT_OF_MEMORY] =
        ("Lower the batch size and raise gradient_accumulation_steps, shorten "
         "the texts, or run fewer trials at once."),
    [FAILURE_DIVERGED] = "The learning rate is probably too high; lower the top of its range.",
    [FAILURE_TIMEOUT] = "Raise timeout if the trial was still working; its log shows where it was.",
};

const char *advice_for(FailureKind kind, const char *message, const char *traceback) {
    if (by_kind[kind])
        return by_kind[kind];
    for (size_t i = 0; i < G_N_ELEMENTS(by_text); i++)
        for (const char *const *clue = by_text[i].clues; *clue; clue++)
            if (strstr(message, *clue) || strstr(traceback, *clue))
                return by_text[i].advice;
    return NULL;
}

bool advice_is_full_disk(const char *advice) {
    return g_strcmp0(advice, full_disk) == 0;
}
