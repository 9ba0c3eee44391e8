#include "trial-runner/finetune/data/missing_labels.h"

#include "trial-runner/finetune/data/label_cells.h"

/* Under this share of the training rows, -1 beside 0 and 1 is a mark and not a third class. */
#define RARE_SHARE 0.05

typedef struct {
    size_t mark_rows; /* in train */
    size_t other_spellings;
    bool other_negative, only_0_and_1, mark_is_dash;
    bool one_other_value;
} Census;

static bool is_mark(const char *text) {
    double number = 0;
    return g_str_equal(text, "-") || (cell_number(text, &number) && number == -1);
}

static Census take_census(const GPtrArray *used) {
    Census census = {.only_0_and_1 = true, .one_other_value = true};
    double first = 0, number = 0;
    EACH_SPELLING (spelling, used) {
        if (is_mark(spelling->text)) {
            census.mark_rows += spelling->train_rows;
            census.mark_is_dash |= g_str_equal(spelling->text, "-");
            continue;
        }
        bool is_number = cell_number(spelling->text, &number);
        first = census.other_spellings++ ? first : number;
        census.one_other_value &= census.other_spellings == 1 || (is_number && number == first);
        census.other_negative |= is_number && number < 0;
        census.only_0_and_1 &= is_number && (number == 0 || number == 1);
    }
    return census;
}

static bool mark_is_label(const Spellings *spellings, Findings *findings) {
    g_autoptr(GPtrArray) used = spellings_in_use(spellings);
    Census census = take_census(used);
    if (census.other_negative || census.mark_rows == 0)
        return census.other_negative;
    bool is_rare = (double)census.mark_rows < RARE_SHARE * (double)spellings->train_rows;
    if (census.only_0_and_1 && !census.one_other_value && is_rare)
        findings_warn(findings, "rows_left_out",
                      "the few rows labelled -1 are left out as unlabelled; if -1 is a class, set "
                      "`label_names: [-1, 0, 1]`");
    else if (census.only_0_and_1 && !census.one_other_value)
        findings_say(findings, "labels: -1 is common, so it is a label; if it marks unlabelled "
                               "rows, set `label_names: [0, 1]`");
    return census.one_other_value || ((census.only_0_and_1 || census.mark_is_dash) && !is_rare);
}

static bool are_numbers_or_missing(const Spellings *spellings) {
    double number = 0;
    bool has_number = false;
    EACH_SPELLING (spelling, spellings->all)
        if (cell_number(spelling->text, &number))
            has_number = true;
        else if (*spelling->text && !cell_is_missing_number(spelling->text))
            return false;
    return has_number;
}

void missing_labels_find(Spellings *spellings, const ClassNames *classes, Findings *findings) {
    bool numeric = are_numbers_or_missing(spellings);
    EACH_SPELLING (spelling, spellings->all)
        if (!*spelling->text || (numeric && cell_is_missing_number(spelling->text) &&
                                 class_names_find(classes, spelling->text) < 0))
            spelling->kind = SPELLING_MISSING;
    if (classes->given || !mark_is_label(spellings, findings))
        missing_labels_mark(spellings, classes);
}

void missing_labels_mark(Spellings *spellings, const ClassNames *classes) {
    EACH_SPELLING (spelling, spellings->all)
        if (spelling->kind == SPELLING_LABEL && is_mark(spelling->text) &&
            class_names_find(classes, spelling->text) < 0)
            spelling->kind = SPELLING_MARK;
}
