#include "cli/init.h"

#include <errno.h>
#include <string.h>

#include "cli/columns.h"
#include "cli/inline_spec.h"
#include "cli/safe_text.h"
#include "common/paths.h"

static const char head[] =
    "# `fthpo check` validates this spec, and `fthpo run` runs it.\n"
    "\n"
    "trials: 20                # or max_time: 2h\n"
    "# objective: eval_loss    # by default the task's usual metric\n"
    "\n"
    "finetune:\n"
    "  # A Hugging Face Hub name, a folder, or scratch, which needs no download.\n";

static const char tail[] =
    "  # validation: dev.csv   # by default a tenth of train\n"
    "  # test: test.csv        # scored once, with the winner\n"
    "  # Training settings have the names and defaults of TrainingArguments.\n"
    "  # num_train_epochs: 3\n"
    "  # max_length: 256\n"
    "\n"
    "# Without a space, fthpo searches one that suits the model. Any finetune setting may stand "
    "here.\n"
    "# space:\n"
    "#   learning_rate: {loguniform: [1e-5, 2e-4]}\n"
    "#   per_device_train_batch_size: {choice: [16, 32, 64]}\n"
    "#   weight_decay: {uniform: [0, 0.1]}\n"
    "\n"
    "# Trains the leaders again on fresh seeds, and ranks them by their mean.\n"
    "# confirm: {top: 3, seeds: 3}\n";

/* The trainer's own reader is asked, so that init sees what a search will. */
static Json *describe(const char *path, Error *error) {
    g_autofree char *trainer = shipped_path("fthpo-trainer"), *out = NULL, *err = NULL;
    char *argv[] = {trainer, "describe", (char *)path, NULL};
    GError *cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, argv, NULL, 0, NULL, NULL, &out, &err, &status, &cause))
        error_from_glib(error, ERROR_SYSTEM, cause);
    else if (status != 0)
        error_set(error, ERROR_INPUT, "%s", *err ? g_strstrip(err) : "the trainer crashed");
    else
        return json_parse(out, -1, error);
    return NULL;
}

static Json *given_roles(const Invocation *call) {
    static const char *const names[] = {"text", "label", "target"};
    Json *roles = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (option(call, names[i]))
            json_add(roles, names[i], columns_in(option(call, names[i])));
    return roles;
}

static void append_setting(GString *spec, const char *key, const Json *value) {
    g_autofree char *text = json_print(cJSON_GetArraySize(value) == 1 ? value->child : value);
    g_autofree char *safe = safe_json(text);
    if (value)
        g_string_append_printf(spec, "  %s: %s\n", key, safe);
}

/* A spec's paths start from its own folder. */
static Json *path_from(const char *spec_path, const char *path) {
    g_autofree char *spec = absolute_path(spec_path);
    g_autofree char *whole = absolute_path(path);
    size_t folder_length = (size_t)(strrchr(spec, '/') + 1 - spec);
    return cJSON_CreateString(whole + (strncmp(spec, whole, folder_length) ? 0 : folder_length));
}

static Json *model_of(const Invocation *call, const Json *roles, const char *spec_path) {
    const char *model = option(call, "model");
    if (model && g_file_test(model, G_FILE_TEST_IS_DIR))
        return path_from(spec_path, model);
    const char *usual =
        json_get(roles, "target") ? "google-t5/t5-small" : "sentence-transformers/all-MiniLM-L6-v2";
    return cJSON_CreateString(model ? model : usual);
}

static GString *compose(const Invocation *call, const Json *data, const Json *roles,
                        const char *spec_path) {
    GString *spec = g_string_new(head);
    g_autoptr(Json) model = model_of(call, roles, spec_path);
    g_autoptr(Json) train = path_from(spec_path, operand(call, 0));
    g_autofree char *names = columns_list(json_get(data, "columns")), *safe = safe_line(names);
    append_setting(spec, "model", model);
    append_setting(spec, "train", train);
    if (!json_bool(data, "header", true))
        g_string_append(spec, "  header: false           # its first row looks like data\n");
    g_string_append_printf(spec, "  # Its columns: %s\n", safe);
    append_setting(spec, "text", json_get(roles, "text"));
    append_setting(spec, "label", json_get(roles, "label"));
    append_setting(spec, "target", json_get(roles, "target"));
    return g_string_append(spec, tail);
}

static bool create(const char *path, const GString *spec, Error *error) {
    FILE *file = fopen(path, "wxe");
    if (!file && errno == EEXIST)
        return error_set(error, ERROR_INPUT, "%s exists; delete it, or name another with -o FILE",
                         path);
    bool written = file && fputs(spec->str, file) >= 0;
    return (file && fclose(file) == 0 && written) ||
           error_from_errno(error, "can't write %s", path);
}

static void report(Screen *screen, const Json *roles, const char *path) {
    screen_line(screen, PLAIN, "Wrote %s. Check that these are the right columns:", path);
    JSON_EACH (role, roles) {
        screen_add(screen, DIM, "  %s:", role->string);
        JSON_EACH (name, role)
            screen_add(screen, PLAIN, " %s%s", name->valuestring, name->next ? "," : "");
        screen_end_line(screen);
    }
    screen_line(screen, PLAIN, "Then: fthpo run %s", path);
}

bool init_command(Invocation *call, Error *error) {
    const char *path = option(call, "output") ? option(call, "output") : "search.yaml";
    g_autoptr(Json) data = describe(operand(call, 0), error);
    g_autoptr(Json) roles = given_roles(call);
    if (!data)
        return false;
    if (!columns_assign(json_get(data, "columns"), roles, error))
        return error_prefix(error, "%s", operand(call, 0));
    g_autoptr(GString) spec = compose(call, data, roles, path);
    if (g_str_equal(path, "-"))
        return fputs(spec->str, stdout) >= 0 || error_from_errno(error, "can't write the output");
    if (!create(path, spec, error))
        return false;
    report(call->out, roles, path);
    return true;
}
