#include "trial-runner/finetune/data/prepare.h"

#include <omp.h>

#include "common/files.h"
#include "common/threads.h"
#include "trial-runner/finetune/data/encode.h"
#include "trial-runner/finetune/data/fit.h"
#include "trial-runner/finetune/data/split_file.h"
#include "trial-runner/finetune/data/summary.h"
#include "trial-runner/finetune/data/variants.h"

typedef struct {
    Json *request; /* finetune.json */
    const Json *block, *space;
    const char *workdir, *objective;
    char *staged;
    Channel *channel;
    Findings findings;
    bool has_test;
} Preparation;

static void preparation_clear(Preparation *preparation) {
    cJSON_Delete(preparation->request);
    g_free(preparation->staged);
    findings_clear(&preparation->findings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Preparation, preparation_clear)

static bool write_description(const Preparation *preparation, const Corpus *corpus,
                              const BaseModel *model, const char *folder, Error *error) {
    g_autoptr(Json) description = json_object();
    json_set_number(description, "task", corpus->labels.task);
    json_set_string(description, "objective", preparation->objective);
    json_set_string(description, "model_folder", model->folder);
    json_set_number(description, "length_limit", model->config.max_length);
    Json *labels = json_set(description, "labels", json_array());
    for (size_t i = 0; i < corpus->labels.names->len; i++)
        json_push(labels, cJSON_CreateString(corpus->labels.names->pdata[i]));
    if (corpus->labels.task == TASK_REGRESSION)
        json_push(labels, cJSON_CreateString("score"));
    g_autofree char *path = g_build_filename(folder, "dataset.json", NULL);
    return json_write_file(path, description, 0600, error);
}

static bool prepare_tokens(Preparation *preparation, const Corpus *corpus, const Json *params,
                           const FinetuneSettings *settings, const char *rows_folder,
                           Error *error) {
    g_autofree char *key = store_tokens_key(settings);
    g_autofree char *folder = g_build_filename(rows_folder, key, NULL);
    g_auto(BaseModel) model = {0};
    channel_progress(preparation->channel, 0, 0, "reading the model's description");
    if (!folder_make(folder, error) ||
        !base_model_open(&model, settings->model, preparation->workdir, corpus, folder, error))
        return false;
    Encoding encoding = {model.tokenizer, settings->prefix, model.config.vocab_size,
                         threads_given(omp_get_max_threads()), preparation->channel};
    for (DataPart part = 0; part < PART_COUNT; part++)
        if (!encode_part(&encoding, corpus, part, folder, error))
            return false;
    Variant variant = {preparation->block, preparation->space, params, preparation->staged};
    return write_description(preparation, corpus, &model, folder, error) &&
           fit_settings(&variant, &model, corpus->labels.task, &preparation->findings, error);
}

static Corpus *prepare_rows(Preparation *preparation, const FinetuneSettings *settings,
                            const char *folder, Error *error) {
    channel_progress(preparation->channel, 0, 0, "reading the data");
    uint64_t seed = (uint64_t)json_int(preparation->request, "seed", 0);
    g_autoptr(Corpus) corpus =
        corpus_load(settings, preparation->workdir, seed, &preparation->findings, error);
    if (!corpus || !summary_add(corpus, &preparation->findings, error) ||
        !(preparation->objective =
              fit_objective(corpus->labels.task, preparation->objective, error)) ||
        !folder_make(folder, error))
        return NULL;
    for (DataPart part = 0; part < PART_COUNT; part++)
        if (!store_write_rows(corpus, part, folder, error))
            return NULL;
    preparation->has_test |= settings->test != NULL;
    return g_steal_pointer(&corpus);
}

/* Prepares `first` and every later variant that has the same rows, with one reading of the files.
 */
static bool prepare_family(Preparation *preparation, const Json *first, Error *error) {
    g_auto(FinetuneSettings) settings;
    if (!finetune_settings_read(preparation->block, first, &settings, error))
        return false;
    g_autofree char *key = store_rows_key(&settings);
    g_autofree char *folder = g_build_filename(preparation->staged, key, NULL);
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(Corpus) corpus = prepare_rows(preparation, &settings, folder, error);
    for (const Json *params = first; corpus && params; params = params->next) {
        g_auto(FinetuneSettings) other;
        if (!finetune_settings_read(preparation->block, params, &other, error))
            return false;
        g_autofree char *other_key = store_rows_key(&other);
        if (g_str_equal(key, other_key) &&
            !prepare_tokens(preparation, corpus, params, &other, folder, error))
            return false;
    }
    return corpus != NULL;
}

static bool check_weights(Preparation *preparation, const Json *params, Error *error) {
    g_auto(FinetuneSettings) settings;
    if (!finetune_settings_read(preparation->block, params, &settings, error))
        return false;
    g_autoptr(Dataset) dataset = dataset_open_in(preparation->staged, &settings, error);
    bool downloads = json_bool(preparation->request, "weights", true);
    return dataset && base_model_check_weights(
                          settings.model, preparation->workdir,
                          dataset->outputs ? (const char **)dataset->label_names : NULL,
                          downloads ? preparation->channel : NULL, &preparation->findings, error);
}

/* Sends each warning once. */
static void tell(Preparation *preparation) {
    g_autoptr(Json) facts = json_object();
    json_set_string(facts, "objective", preparation->objective);
    json_set(facts, "summary", json_copy(preparation->findings.summary));
    json_set_bool(facts, "has_test", preparation->has_test);
    channel_facts(preparation->channel, facts);
    g_autoptr(Json) warnings = preparation->findings.warnings;
    preparation->findings.warnings = json_array();
    JSON_EACH (warning, warnings)
        channel_warning(preparation->channel, json_string(warning, "kind", ""),
                        json_string(warning, "message", ""));
}

/* The user hears about their data before any weights are downloaded. */
static bool prepare_variants(Preparation *preparation, Error *error) {
    g_autoptr(Json) variants = variants_list(preparation->space, error);
    JSON_EACH (params, variants)
        if (!prepare_family(preparation, params, error))
            return false;
    if (!variants)
        return false;
    if (!json_get(preparation->request, "objective"))
        findings_say(&preparation->findings, "objective: %s, the usual metric for this task",
                     preparation->objective);
    tell(preparation);
    JSON_EACH (params, variants)
        if (!check_weights(preparation, params, error))
            return false;
    tell(preparation);
    return true;
}

bool prepare_search(const char *search_dir, Channel *channel, Error *error) {
    g_autofree char *path = g_build_filename(search_dir, "finetune.json", NULL);
    g_autofree char *prepared = g_build_filename(search_dir, "prepared", NULL);
    Json *request = json_read_file(path, error);
    g_auto(Preparation) preparation = {.request = request,
                                       .block = json_get(request, "settings"),
                                       .space = json_get(request, "space"),
                                       .workdir = json_string(request, "workdir", "."),
                                       .objective = json_string(request, "objective", NULL),
                                       .staged = g_strconcat(prepared, ".new", NULL),
                                       .channel = channel,
                                       .findings = findings_new()};
    if (request && path_remove(preparation.staged, error) &&
        prepare_variants(&preparation, error) &&
        folder_publish(preparation.staged, prepared, error))
        return true;
    path_remove(preparation.staged, &(Error){0});
    return false;
}
