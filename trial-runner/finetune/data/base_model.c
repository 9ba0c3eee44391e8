#include "trial-runner/finetune/data/base_model.h"

#include "common/files.h"
#include "common/paths.h"
#include "trial-runner/finetune/data/summary.h"
#include "trial-runner/finetune/hub/hub.h"
#include "trial-runner/finetune/models/checkpoint_fit.h"

#define FIELD "finetune.model"

enum { SCRATCH_VOCABULARY = 8000 };

static bool is_scratch(const char *name) {
    return g_str_equal(name, "scratch");
}

static bool blame_model(Error *error) {
    if (error->kind == ERROR_INPUT)
        g_strlcpy(error->field, FIELD, sizeof error->field);
    return false;
}

static bool make_scratch(BaseModel *model, const Corpus *corpus, const char *variant_folder,
                         Error *error) {
    const GArray *examples = corpus->examples[PART_TRAIN];
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (size_t row = 0; row < examples->len; row++)
        for (size_t i = 0; i < corpus->sources.text_columns; i++)
            g_ptr_array_add(texts, (char *)example_at(examples, row)->texts[i]);
    model->tokenizer = tokenizer_learn((const char **)texts->pdata, texts->len, SCRATCH_VOCABULARY);
    g_autoptr(Json) config = model_config_scratch((int)tokenizer_size(model->tokenizer));
    g_autofree char *folder = g_build_filename(variant_folder, "model", NULL);
    g_autofree char *path = g_build_filename(folder, "config.json", NULL);
    return folder_make(folder, error) && tokenizer_save_learned(model->tokenizer, folder, error) &&
           json_write_file(path, config, 0666, error) &&
           model_config_parse(config, &model->config, error);
}

static bool check_task(const BaseModel *model, Task task, Error *error) {
    if (model->config.encoder_decoder == (task == TASK_TEXT_TO_TEXT))
        return true;
    return error_in_field(error, FIELD, "%s is a %s model, which can't do %s here; %s", model->name,
                          model->config.name, task_words(task),
                          model->config.encoder_decoder
                              ? "use an encoder such as BERT, or replace `label:` with `target:`"
                              : "use a T5 model, or replace `target:` with `label:`");
}

static bool fetch(BaseModel *model, const char *workdir, Error *error) {
    model->folder = hub_fetch(&(HubRequest){model->name, workdir}, error);
    return model->folder && model_config_read(model->folder, &model->config, error) &&
           (model->tokenizer = tokenizer_load(model->folder, error));
}

bool base_model_open(BaseModel *model, const char *name, const char *workdir, const Corpus *corpus,
                     const char *variant_folder, Error *error) {
    *model = (BaseModel){name};
    bool opened = is_scratch(name) ? make_scratch(model, corpus, variant_folder, error)
                                   : fetch(model, workdir, error);
    return opened ? check_task(model, corpus->labels.task, error) : blame_model(error);
}

void base_model_clear(BaseModel *model) {
    g_clear_pointer(&model->tokenizer, tokenizer_free);
    g_clear_pointer(&model->folder, g_free);
}

static void show_download(const char *file, int64_t done_bytes, int64_t total_bytes,
                          void *channel) {
    g_autofree char *message = g_strconcat("downloading ", file, NULL);
    channel_downloading(channel, done_bytes, total_bytes, message);
}

bool base_model_check_weights(const char *name, const char *workdir, const char *const *labels,
                              Channel *channel, Findings *findings, Error *error) {
    g_autofree char *local = user_path(name, workdir);
    if (is_scratch(name) || (!channel && !g_file_test(local, G_FILE_TEST_IS_DIR)))
        return true;
    HubRequest request = {name, workdir, true, channel ? show_download : NULL, channel};
    g_autofree char *folder = hub_fetch(&request, error);
    HeadFit head = HEAD_NEW;
    if (!folder || !checkpoint_check(folder, labels, &head, error))
        return blame_model(error);
    if (head == HEAD_REPLACED)
        findings_warn(findings, "new_head",
                      "%s has a head for other labels, so each trial trains a new one", name);
    else if (head == HEAD_KEPT && labels)
        findings_say(findings, "%s: its head fits these labels, and is trained further", name);
    return true;
}
