#include "trial-runner/finetune/training/saved_model.h"

#include <string.h>

#include "common/files.h"
#include "trial-runner/finetune/models/device.h"
#include "trial-runner/finetune/weights/safetensors_writer.h"

struct ModelSave {
    const Trial *trial;
    char *folder, *staged;
    Evaluation evaluation;
    HostView weights; /* a GPU's, which are a copy, until the thread has written them */
    GThread *thread;
    Error error;
};

static bool write_weights(const ModelSave *save, Error *error) {
    const Layout *layout = save->trial->model->layout;
    size_t count = layout->parameters->len;
    g_autofree TensorShape *shapes = g_new(TensorShape, count);
    for (size_t i = 0; i < count; i++)
        shapes[i] = layout_parameter(layout, i)->shape;
    g_autofree char *path = g_build_filename(save->staged, "model.safetensors", NULL);
    g_autoptr(SafetensorsWriter) writer = safetensors_begin(path, shapes, count, error);
    for (size_t i = 0; writer && i < count; i++)
        if (!safetensors_append(
                writer, (const float *)save->weights.host + layout_parameter(layout, i)->offset,
                tensor_shape_size(&shapes[i]), error))
            return false;
    return writer && safetensors_finish(writer, error);
}

static void describe_labels(Json *config, const Dataset *dataset) {
    Json *id2label = json_set(config, "id2label", json_object());
    Json *label2id = json_set(config, "label2id", json_object());
    for (int id = 0; id < dataset->outputs; id++) {
        char text[NUMBER_TEXT_SIZE];
        json_add(id2label, number_text(id, text), cJSON_CreateString(dataset->label_names[id]));
        json_add(label2id, dataset->label_names[id], cJSON_CreateNumber(id));
    }
    json_set_string(config, "problem_type", task_problem_type(dataset->task));
}

static bool write_json(const ModelSave *save, const char *name, const Json *json, Error *error) {
    g_autofree char *path = g_build_filename(save->staged, name, NULL);
    return json_write_file(path, json, 0644, error);
}

/* Transformers refuses 1 where it wants 1.0. */
static Json *python_float(double value) {
    char text[NUMBER_TEXT_SIZE];
    number_text(value, text);
    g_autofree char *spelled = g_strconcat(text, strpbrk(text, ".e") ? "" : ".0", NULL);
    return cJSON_CreateRaw(spelled);
}

static bool was_written_as_float(const char *source, const char *key) {
    g_autofree char *escaped = g_regex_escape_string(key, -1);
    g_autofree char *pattern = g_strdup_printf("\"%s\"\\s*:\\s*-?\\d+[.eE]", escaped);
    return g_regex_match_simple(pattern, source, 0, 0);
}

static Json *read_pretrained_config(const char *folder, Error *error) {
    g_autofree char *path = g_build_filename(folder, "config.json", NULL);
    g_autofree char *source = file_read(path, NULL, error);
    g_autoptr(Json) parsed = source ? json_parse(source, -1, error) : NULL;
    Json *config = parsed ? json_object() : NULL;
    JSON_EACH (item, parsed) {
        bool is_float = cJSON_IsNumber(item) && was_written_as_float(source, item->string);
        json_add(config, item->string,
                 is_float ? python_float(item->valuedouble) : json_copy(item));
    }
    return config;
}

static bool write_config(const ModelSave *save, Error *error) {
    /* These describe the pretrained weights, or would override the trial's own decoding. */
    static const char *const stale[] = {SCRATCH_KEY,   "torch_dtype",     "num_labels",
                                        "_num_labels", "finetuning_task", "task_specific_params"};
    const Dataset *dataset = save->trial->dataset;
    const Layout *layout = save->trial->model->layout;
    g_autoptr(Json) config = read_pretrained_config(dataset->model_folder, error);
    if (!config)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(stale); i++)
        cJSON_Delete(json_take(config, stale[i]));
    json_set_string(config, "dtype", "float32");
    json_push(json_set(config, "architectures", json_array()),
              cJSON_CreateString(layout->class_name));
    if (dataset->task != TASK_TEXT_TO_TEXT)
        describe_labels(config, dataset);
    else if (!layout->config.tied_output)
        json_set_bool(config, "tie_word_embeddings", false);
    return write_json(save, "config.json", config, error);
}

/* So that a plain `generate` gives the texts that were scored. */
static bool write_generation_config(const ModelSave *save, Error *error) {
    const ModelConfig *config = &save->trial->model->layout->config;
    const FinetuneSettings *settings = &save->trial->settings;
    Decoding decoding = trial_decoding(save->trial);
    g_autoptr(Json) json = json_object();
    json_set_number(json, "decoder_start_token_id", config->decoder_start_id);
    json_set_number(json, "eos_token_id", config->eos_id);
    json_set_number(json, "pad_token_id", config->pad_id);
    json_set_number(json, "max_length", decoding.max_length);
    json_set_number(json, "num_beams", decoding.beams);
    json_set(json, "repetition_penalty", python_float(settings->repetition_penalty));
    if (decoding.beams > 1)
        json_set(json, "length_penalty", python_float(settings->length_penalty));
    return write_json(save, "generation_config.json", json, error);
}

static void *write_rest(void *data) {
    ModelSave *save = data;
    const Dataset *dataset = save->trial->dataset;
    Error *error = &save->error;
    bool written = (!save->weights.host || write_weights(save, error)) &&
                   write_config(save, error) &&
                   (dataset->task != TASK_TEXT_TO_TEXT || write_generation_config(save, error)) &&
                   tokenizer_copy_files(dataset->model_folder, save->staged, error) &&
                   predictions_write(dataset, &dataset->validation, &save->evaluation.predictions,
                                     save->staged, error) &&
                   folder_publish(save->staged, save->folder, error);
    host_view_clear(&save->weights);
    return GINT_TO_POINTER(written);
}

/* On a CPU, writing to the page cache is as quick as a copy would be, and needs no memory. */
static bool take_weights(ModelSave *save, Error *error) {
    const Model *model = save->trial->model;
    save->weights = host_view_blank(model->kernels, model->parameters.values,
                                    model->layout->size * sizeof(float));
    if (!host_view_fetch(&save->weights, error))
        return false;
    if (!device_is_host(model->kernels))
        return true;
    bool written = write_weights(save, error);
    host_view_clear(&save->weights);
    return written;
}

static void model_save_free(ModelSave *save) {
    path_remove(save->staged, &(Error){0});
    host_view_clear(&save->weights);
    evaluation_clear(&save->evaluation);
    g_free(save->folder);
    g_free(save->staged);
    g_free(save);
}

ModelSave *model_save_start(const Trial *trial, const char *trial_dir, Evaluation *evaluation,
                            Error *error) {
    ModelSave *save = g_new(ModelSave, 1);
    *save = (ModelSave){trial, g_build_filename(trial_dir, "model", NULL),
                        g_build_filename(trial_dir, "model.new", NULL), *evaluation};
    *evaluation = (Evaluation){{0}};
    if (!path_remove(save->staged, error) || !folder_make(save->staged, error) ||
        !take_weights(save, error)) {
        model_save_free(save);
        return NULL;
    }
    save->thread = g_thread_new("save", write_rest, save);
    return save;
}

bool model_save_finish(ModelSave *save, Error *error) {
    if (!save)
        return true;
    bool written = g_thread_join(save->thread) != NULL;
    if (!written)
        *error = save->error;
    model_save_free(save);
    return written;
}
