#include "trial-runner/finetune/hub/hub.h"

#include <string.h>

#include "trial-runner/finetune/hub/model_files.h"
#include "trial-runner/finetune/hub/snapshot.h"

#define NAME_PART "[A-Za-z0-9_][A-Za-z0-9_.-]{0,95}"

static bool is_hub_name(const char *model) {
    return !strstr(model, "..") && !strstr(model, "--") &&
           g_regex_match_simple(
               "^" NAME_PART "(/" NAME_PART ")?(@" NAME_PART "(/" NAME_PART ")*)?\\z", model, 0, 0);
}

static bool fetch_needed(Snapshot *snapshot, const char *file, const char *model, Error *error) {
    return snapshot_fetch(snapshot, file, error) &&
           (model_has_file(snapshot_folder(snapshot), file) ||
            error_in_field(error, "model", "%s has no %s on the Hub; choose another model", model,
                           file));
}

/* One that is cached serves, whatever else the Hub may have. */
static const char *fetch_any(Snapshot *snapshot, const char *const *files, const char *model,
                             Error *error) {
    const char *folder = snapshot_folder(snapshot);
    for (const char *const *file = files; *file && !model_first_file(folder, files); file++)
        if (!snapshot_fetch(snapshot, *file, error))
            return NULL;
    const char *found = model_first_file(folder, files);
    if (!found) {
        g_autofree char *list = g_strjoinv(", ", (char **)files);
        error_in_field(error, "model", "%s has none of %s on the Hub; choose another model", model,
                       list);
    }
    return found;
}

/* The vocabulary comes last, so a cache that holds one has the small files too, or never had use
 * for them. tokenizer_config.json decides too much to be taken for absent in that way. */
static bool fetch_tokenizer(Snapshot *snapshot, const char *model, Error *error) {
    bool cached = model_first_file(snapshot_folder(snapshot), VOCABULARY_FILES);
    for (size_t i = 0; TOKENIZER_SETTINGS_FILES[i] && (i == 0 || !cached); i++)
        if (!snapshot_fetch(snapshot, TOKENIZER_SETTINGS_FILES[i], error))
            return false;
    const char *vocabulary = fetch_any(snapshot, VOCABULARY_FILES, model, error);
    const char *partner = vocabulary ? model_vocabulary_partner(vocabulary) : NULL;
    return vocabulary && (!partner || fetch_needed(snapshot, partner, model, error));
}

static bool fetch_weights(Snapshot *snapshot, const char *model, Error *error) {
    const char *name = fetch_any(snapshot, WEIGHT_FILES, model, error);
    g_auto(GStrv) shards =
        name ? model_weight_shards(snapshot_folder(snapshot), name, error) : NULL;
    for (char **shard = shards; shard && *shard; shard++)
        if (!fetch_needed(snapshot, *shard, model, error))
            return false;
    return shards;
}

static char *fetch_snapshot(HubConnection *connection, const char *cache, const HubRequest *request,
                            Error *error) {
    g_auto(GStrv) parts = g_strsplit(request->model, "@", 2);
    g_autoptr(Snapshot) snapshot =
        snapshot_open(connection, cache, parts[0], parts[1] ? parts[1] : "main", error);
    bool fetched = snapshot && fetch_needed(snapshot, "config.json", request->model, error) &&
                   fetch_tokenizer(snapshot, request->model, error) &&
                   (!request->weights || fetch_weights(snapshot, request->model, error));
    return fetched ? g_strdup(snapshot_folder(snapshot)) : NULL;
}

static char *fetch_from_hub(const HubRequest *request, Error *error) {
    HubEnvironment environment = hub_environment_read(request->workdir);
    HubConnection *connection = hub_connection_new(&environment, request);
    char *folder = fetch_snapshot(connection, environment.cache, request, error);
    hub_connection_free(connection);
    hub_environment_clear(&environment);
    return folder;
}

char *hub_fetch(const HubRequest *request, Error *error) {
    g_autofree char *folder = hub_absolute_path(request->model, request->workdir);
    if (model_has_file(folder, "config.json"))
        return g_steal_pointer(&folder);
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        error_in_field(error, "model",
                       "%s is not a folder with a config.json; name the folder that "
                       "save_pretrained wrote",
                       folder);
    else if (!is_hub_name(request->model))
        error_in_field(error, "model",
                       "there is no folder %s, and %s is not a Hub name such as "
                       "google-bert/bert-base-uncased",
                       folder, request->model);
    else
        return fetch_from_hub(request, error);
    return NULL;
}
