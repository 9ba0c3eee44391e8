#include "search/spec_keys.h"

#include <math.h>

#include "common/finetune_settings.h"
#include "search/spec.h"

#define AT(member) KEY_AT(Spec, member)
#define WORDS(...) .words = ((const char *const[]){__VA_ARGS__, NULL})
#define QUOTED(...) #__VA_ARGS__
#define SCHEMA(...) .schema = #__VA_ARGS__ /* not by QUOTED, which would see `false` as 0 */

/* clang-format off */
static const Key objective_keys[] = {
    {"metric", KEY_TEXT, 0, "The reported metric that ranks the trials"},
    {"direction", KEY_WORD, 0, "Which way is better, where the name doesn't settle it",
     WORDS("minimize", "maximize")},
    {"over", KEY_WORD, 0, "Rank each trial by its best epoch or its last", WORDS("best", "last")},
    {NULL}};

static const Key resource_keys[] = {
    {"gpus", KEY_NUMBER, AT(gpus), "GPUs for a trial: 0, a fraction, or several", 0, 1024},
    {"devices", KEY_OTHER, 0, "The GPUs that trials may use; by default, CUDA_VISIBLE_DEVICES",
     SCHEMA({"type": ["array", "string", "integer"], "items": {"type": ["string", "integer"]}})},
    {"cpus", KEY_WHOLE, AT(cpus), "Cores for a trial", 1, 4096},
    {NULL}};

static const Key confirm_keys[] = {
    {"top", KEY_WHOLE, AT(confirm_top), "How many leaders to train again", 1, 20},
    {"seeds", KEY_WHOLE, AT(confirm_seeds), "Fresh seeds for each leader", 1, 100},
    {NULL}};

static const Key asha_keys[] = {
    {"first_epoch", KEY_NUMBER, AT(asha_first_epoch), "The first rung", 0.001, 1e12},
    {"factor", KEY_NUMBER, AT(asha_factor), "One trial in this many passes each rung", 1.5, 100},
    {NULL}};

static const Key slurm_keys[] = {
    {"partition", KEY_TEXT, 0, "sbatch's --partition"},
    {"account", KEY_TEXT, 0, "sbatch's --account"},
    {"time", KEY_TEXT, 0, "sbatch's --time"},
    {"gres", KEY_TEXT, 0, "sbatch's --gres"},
    {"options", KEY_OTHER, 0, "More options for sbatch, such as --mem=16G",
     SCHEMA({"type": "array", "items": {"type": "string", "pattern": "^-"}})},
    {NULL}};

static const Key keys[] = {
    {"name", KEY_TEXT, AT(name), "The search's name; by default, the file's"},
    {"finetune", KEY_OTHER, 0, "Settings for the built-in trainer"},
    {"command", KEY_OTHER, 0, "What a trial runs: a string for sh, or a list run without a shell",
     SCHEMA({"type": ["string", "array"], "items": {"type": ["string", "number", "boolean"]}})},
    {"external", KEY_FLAG, 0, "Your own loop asks for trials and reports on them"},
    {"resumable", KEY_FLAG, AT(resumable), "External trials can pause, and go on in any client"},
    {"objective", KEY_BLOCK, 0, "The metric to optimise", .keys = objective_keys,
     SCHEMA({"type": "string"})},
    {"space", KEY_OTHER, 0, "The parameters to search",
     SCHEMA({"type": "object", "maxProperties": 100, "additionalProperties": {
         "type": ["object", "string"], "additionalProperties": false, "properties": {
             "uniform": {"$ref": "#/definitions/bounds"},
             "loguniform": {"$ref": "#/definitions/bounds"},
             "int": {"$ref": "#/definitions/bounds"},
             "choice": {"type": "array", "minItems": 1, "uniqueItems": true},
             "step": {"type": "number", "exclusiveMinimum": 0}}}})},
    {"sampler", KEY_WORD, AT(sampler), "How settings are chosen",
     WORDS("auto", "random", "grid", "tpe", "gp")},
    {"early_stopping", KEY_WORD, AT(early_stopping), "How weak trials are cut short",
     WORDS("auto", "none", "asha", "median")},
    {"asha", KEY_BLOCK, 0, "The rungs of early_stopping: asha", .keys = asha_keys},
    {"seed", KEY_WHOLE, AT(seed), "Seeds the sampler, and every trial's training", 0, INT32_MAX},
    {"start_from", KEY_OTHER, 0, "Settings to try first, or an earlier search to learn from",
     SCHEMA({"type": ["string", "object", "array"], "items": {"type": "object"}})},
    {"confirm", KEY_BLOCK, 0, "Train the leaders again on fresh seeds, and rank them by their mean",
     .keys = confirm_keys, SCHEMA({"type": "boolean"})},
    {"trials", KEY_WHOLE, AT(trials), "How many settings to try", 1, SPEC_MAX_TRIALS},
    {"max_time", KEY_DURATION, AT(max_time_s), "How long to search, such as 90s, 30m or 2h"},
    {"total_epochs", KEY_NUMBER, AT(total_epochs), "Epochs to spend on all trials", 0.001, 1e12},
    {"target", KEY_NUMBER, AT(target), "End once the objective reaches this", -INFINITY, INFINITY},
    {"epochs", KEY_NUMBER, AT(epochs), "How long a full command or external trial is", 0.001, 1e12},
    {"evaluations", KEY_WHOLE, AT(evaluations), "Evaluations to spread over a trial", 1, 10000},
    {"parallel", KEY_WHOLE, AT(parallel), "The most trials at once", 1, 100000},
    {"resources", KEY_BLOCK, 0, "What each trial gets", .keys = resource_keys},
    {"retries", KEY_WHOLE, AT(retries), "Retries after a fault outside the trial's code", 0, 1000},
    {"timeout", KEY_DURATION, AT(timeout_s), "The longest that a trial may run"},
    {"slurm", KEY_BLOCK, 0, "Run trials as Slurm jobs", .keys = slurm_keys,
     SCHEMA({"type": "boolean"})},
    {"workdir", KEY_TEXT, AT(workdir), "Where trials run, and what paths are relative to"},
    {"env", KEY_OTHER, 0, "Environment variables for trials; null removes one",
     SCHEMA({"type": "object",
             "additionalProperties": {"type": ["string", "number", "boolean", "null"]}})},
    {NULL}};

static const char schema_head[] = QUOTED({
    "$schema": "http://json-schema.org/draft-07/schema#", "title": "An fthpo search",
    "definitions": {
        "bounds": {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}}});
/* clang-format on */

const Key *spec_keys(void) {
    return keys;
}

static Json *finetune_schema(void) {
    static const KeyType types[] = {
        [SETTING_NUMBER] = KEY_NUMBER, [SETTING_WHOLE] = KEY_WHOLE, [SETTING_FLAG] = KEY_FLAG,
        [SETTING_TEXT] = KEY_TEXT,     [SETTING_WORD] = KEY_WORD,   [SETTING_COLUMNS] = KEY_OTHER};
    g_autoptr(GArray) table = g_array_new(true, true, sizeof(Key));
    for (const FinetuneSetting *setting = finetune_settings_table(); setting->name; setting++) {
        Key key = {setting->name, types[setting->type], 0, setting->help, .words = setting->words};
        if (key.type == KEY_NUMBER || key.type == KEY_WHOLE) {
            key.least = setting->least;
            key.most = setting->most;
        }
        g_array_append_val(table, key);
    }
    return keys_schema((const Key *)table->data);
}

Json *spec_schema(void) {
    Error error;
    Json *schema = json_parse(schema_head, -1, &error);
    g_autoptr(Json) body = keys_schema(keys), finetune = finetune_schema();
    json_merge(json_get(json_get(body, "properties"), "finetune"), finetune);
    json_merge(schema, body);
    return schema;
}
