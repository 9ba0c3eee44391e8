#include "trial-runner/finetune/data/labels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trial-runner/finetune/data/label_cells.h"
#include "trial-runner/finetune/data/label_lists.h"
#include "trial-runner/finetune/data/missing_labels.h"

enum { MOST_CLASSES = 100000, MANY_CLASSES = 50 };
#define LARGEST_SCORE 1e18

/* A few words among fractions are typing errors, which read_scores refuses, and not classes. */
static Task task_of_single_labels(const GPtrArray *used, Findings *findings) {
    size_t rows = 0, number_rows = 0;
    bool has_fraction = false;
    double number = 0;
    EACH_SPELLING (spelling, used) {
        bool is_number = cell_number(spelling->text, &number);
        rows += spelling->rows;
        number_rows += is_number ? spelling->rows : 0;
        has_fraction |= is_number && number != trunc(number);
    }
    if (!has_fraction && number_rows == rows && used->len > 2)
        findings_say(findings, "labels: whole numbers are read as classes; if they are scores, set "
                               "`problem_type: regression`");
    return has_fraction && 2 * number_rows > rows ? TASK_REGRESSION : TASK_CLASSIFICATION;
}

/* 1,234 is a thousand and more, unless the column or its file shows that commas are decimal. */
static bool check_commas(const GPtrArray *used, Error *error) {
    const Spelling *doubtful = NULL;
    bool decimal = false, has_point = false;
    EACH_SPELLING (spelling, used) {
        const char *text = spelling->text, *comma = strchr(text, ',');
        bool may_group = comma && strlen(comma + 1) == 3 && text[*text == '-'] != '0';
        doubtful = may_group && !doubtful ? spelling : doubtful;
        decimal |= comma && (!may_group || spelling->source->table->delimiter == ';');
        has_point |=
            strchr(text, '.') && spelling->source == (doubtful ? doubtful : spelling)->source;
    }
    return !doubtful || (decimal && !has_point) ||
           source_refuse(doubtful->source, doubtful->line, error,
                         "the comma in the score `%s` could mark thousands or decimals; write "
                         "scores as 1234 or 1.234",
                         doubtful->text);
}

static bool read_scores(const GPtrArray *used, Error *error) {
    EACH_SPELLING (spelling, used)
        if (!cell_number(spelling->text, &spelling->answer.score) ||
            fabs(spelling->answer.score) > LARGEST_SCORE)
            return source_refuse(spelling->source, spelling->line, error,
                                 "the score `%.60s` is not a plain number below 1e18. Correct it, "
                                 "or for classes set `problem_type: single_label_classification`",
                                 spelling->text);
    return check_commas(used, error);
}

static void name_classes(ClassNames *classes, const GPtrArray *used, const ListForm *form,
                         Findings *findings) {
    char number[NUMBER_TEXT_SIZE];
    for (size_t i = 0; i < form->vector_width; i++)
        class_names_add(classes, number_text((double)i, number), findings);
    EACH_SPELLING (spelling, used) {
        g_autoptr(GPtrArray) items = list_form_items(form, spelling->text);
        for (size_t i = 0; i < items->len; i++)
            class_names_add(classes, items->pdata[i], findings);
    }
    class_names_sort(classes);
}

static int compare_ids(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

static bool answer_with_ids(Spelling *spelling, const ListForm *form, const ClassNames *classes,
                            GArray *ids, Error *error) {
    g_autoptr(GPtrArray) items = list_form_items(form, spelling->text);
    g_autofree int32_t *found = g_new(int32_t, items->len + 1);
    for (size_t i = 0; i < items->len; i++)
        if ((found[i] = class_names_find(classes, items->pdata[i])) < 0)
            return source_refuse(spelling->source, spelling->line, error,
                                 "the label `%.60s` is not among the %u of `label_names`; correct "
                                 "the row or the list",
                                 (char *)items->pdata[i], classes->names->len);
    qsort(found, items->len, sizeof *found, compare_ids);
    spelling->answer.first_label = ids->len;
    for (size_t i = 0; i < items->len; i++)
        if (i == 0 || found[i] != found[i - 1])
            g_array_append_val(ids, found[i]);
    spelling->answer.label_count = ids->len - spelling->answer.first_label;
    return true;
}

static bool check_class_count(size_t count, size_t rows, bool was_asked_for, Error *error) {
    if (count <= MOST_CLASSES && (was_asked_for || count < MANY_CLASSES || 2 * count <= rows))
        return true;
    return error_in_field(
        error, "finetune.label",
        "the label column has %zu different values in %zu training rows. For "
        "text to generate, use `target:`. Otherwise set `problem_type` to regression, "
        "multi_label_classification or single_label_classification (at most %d classes)",
        count, rows, MOST_CLASSES);
}

static bool read_classes(Labels *labels, ClassNames *classes, const GPtrArray *used,
                         const ListForm *form, Findings *findings, Error *error) {
    name_classes(classes, used, form, findings);
    EACH_SPELLING (spelling, used)
        if (!answer_with_ids(spelling, form, classes, labels->ids, error))
            return false;
    for (size_t i = 0; i < classes->names->len; i++)
        g_ptr_array_add(labels->names, g_strdup(classes->names->pdata[i]));
    return true;
}

static void say_list_form(const ListForm *form, const GPtrArray *used, Findings *findings) {
    EACH_SPELLING (spelling, used)
        if (form->separator && strchr(spelling->text, form->separator)) {
            findings_say(findings,
                         "labels: a cell such as `%.60s` is read as a list; if it is one "
                         "class or score, set `problem_type`",
                         spelling->text);
            return;
        }
}

bool labels_interpret(Labels *labels, Spellings *spellings, const FinetuneSettings *settings,
                      const char *workdir, Findings *findings, Error *error) {
    g_auto(ClassNames) classes;
    g_autoptr(GPtrArray) filled = spellings_in_use(spellings);
    ListForm form;
    if (!class_names_open(&classes, settings->label_names, workdir, error) ||
        !list_form_find(filled, settings->problem_type, &form, error))
        return false;
    if (form.is_list)
        missing_labels_mark(spellings, &classes);
    else
        missing_labels_find(spellings, &classes, findings);
    if (settings->problem_type == TASK_AUTO)
        say_list_form(&form, filled, findings);
    g_autoptr(GPtrArray) used = spellings_in_use(spellings);
    labels->task = form.is_list                          ? TASK_MULTI_LABEL
                   : settings->problem_type != TASK_AUTO ? settings->problem_type
                   : classes.given                       ? TASK_CLASSIFICATION
                                                         : task_of_single_labels(used, findings);
    if (labels->task == TASK_REGRESSION)
        return read_scores(used, error);
    return read_classes(labels, &classes, used, &form, findings, error) &&
           check_class_count(labels->names->len, spellings->train_rows,
                             classes.given || settings->problem_type != TASK_AUTO, error);
}
