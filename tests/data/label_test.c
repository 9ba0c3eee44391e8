#include "tests/data/fixture.h"

#define SCORES "'problem_type': 'regression'"
#define CLASSES "'problem_type': 'single_label_classification'"
#define LISTS "'problem_type': 'multi_label_classification'"

/* A file whose texts are a, b, c... and whose label cells are those of `cells`, between slashes. */
static const char *labelled(const char *cells, char delimiter) {
    g_auto(GStrv) labels = g_strsplit(cells, "/", -1);
    const char *file = test_format("text%clabel\n", delimiter);
    for (int i = 0; labels[i]; i++) {
        g_autoptr(GString) cell = g_string_new(labels[i]);
        g_string_replace(cell, "\"", "\"\"", 0);
        file = test_format("%s%c%c\"%s\"\n", file, 'a' + i % 26, delimiter, cell->str);
    }
    return file;
}

static const struct {
    const char *cells, *settings;
    Task task;
    const char *names, *rows;
    const char *said; /* in the summary or a warning */
    char delimiter;
} readable[] = {
    {"pos/neg/ pos", NULL, TASK_CLASSIFICATION, "neg,pos", "a=pos|b=neg|c=pos", "pos 2 (66.7%)"},
    {"5/10/1/2", NULL, TASK_CLASSIFICATION, "1,2,5,10", "a=5|b=10|c=1|d=2", "read as classes"},
    {"0.0/1.0/1", NULL, TASK_CLASSIFICATION, "0.0,1.0", "a=0.0|b=1.0|c=1.0"},
    {"None/NA/null", NULL, TASK_CLASSIFICATION, "NA,None,null", "a=None|b=NA|c=null"},
    {"Pos/neg/pos", NULL, TASK_CLASSIFICATION, "Pos,neg", "a=Pos|b=neg|c=Pos", "label_spelling"},
    {"a/A", "'label_names': ['a', 'A']", TASK_CLASSIFICATION, "a,A", "a=a|b=A"},
    {"1/0/-1", "'label_names': ['no', 'yes']", TASK_CLASSIFICATION, "no,yes", "a=yes|b=no"},
    {"0/1/2/-1", NULL, TASK_CLASSIFICATION, "0,1,2", "a=0|b=1|c=2",
     "left out 1 row marked as unlabelled by -1 or - (line 5)"},
    {"-1/1", NULL, TASK_CLASSIFICATION, "-1,1", "a=-1|b=1"},
    {"-1/0/1", NULL, TASK_CLASSIFICATION, "-1,0,1", "a=-1|b=0|c=1", "-1 is common"},
    {"-2/-1/1/2", NULL, TASK_CLASSIFICATION, "-2,-1,1,2", "a=-2|b=-1|c=1|d=2"},
    {"0/1/0/1/0/1/0/1/0/1/0/1/0/1/0/1/0/1/0/1/-1", NULL, TASK_CLASSIFICATION, "0,1", NULL,
     "`label_names: [-1, 0, 1]`"},
    {"+/-", NULL, TASK_CLASSIFICATION, "+,-", "a=+|b=-"},
    {"0//1/NaN", NULL, TASK_CLASSIFICATION, "0,1", "a=0|c=1", "left out 2 rows with no label"},
    {"Food, Drink/Cars, Bikes/Toys", NULL, TASK_CLASSIFICATION, "Cars, Bikes,Food, Drink,Toys"},
    {"Food, Drink/ Food, Drink/Toys", NULL, TASK_CLASSIFICATION, "Food, Drink,Toys"},
    {"[1 star, late]/[late]/-1", NULL, TASK_MULTI_LABEL, "1 star,late", "a=1 star&late|b=late"},
    {"[NAME]/(none)", NULL, TASK_CLASSIFICATION, "(none),[NAME]"},
    {"1.1/1.10", CLASSES, TASK_CLASSIFICATION, "1.1,1.10"},
    {"0.5/3/2e-1/NA", NULL, TASK_REGRESSION, "score", "a=0.5|b=3|c=0.2", "from 0.2 to 3"},
    {"-1/-0.5/1", NULL, TASK_REGRESSION, "score", "a=-1|b=-0.5|c=1"},
    {"1/2/5", SCORES, TASK_REGRESSION, "score", "a=1|b=2|c=5"},
    {"3,8/1,25/4", NULL, TASK_REGRESSION, "score", "a=3.8|b=1.25|c=4", NULL, ';'},
    {"3,8/2,05/4", NULL, TASK_REGRESSION, "score", "a=3.8|b=2.05|c=4"},
    {"1,5/2,5/4,5/1/2/4/5", NULL, TASK_REGRESSION, "score"},
    {"4,27/4/27", SCORES, TASK_REGRESSION, "score", "a=4.27|b=4|c=27"},
    {"4,27/4/27/", NULL, TASK_MULTI_LABEL, "4,27",
     "a=4&27|b=4|c=27|d=", "`4,27` is read as a list"},
    {"1,2,3/1/2", NULL, TASK_MULTI_LABEL, "1,2,3", "a=1&2&3|b=1|c=2", NULL, ';'},
    {"3 1/2", LISTS, TASK_MULTI_LABEL, "1,2,3", "a=1&3|b=2"},
};

START_TEST(the_task_follows_from_the_labels) {
    char delimiter = readable[_i].delimiter ? readable[_i].delimiter : ',';
    Prepared prepared =
        prepare_file("a.csv", labelled(readable[_i].cells, delimiter), readable[_i].settings);
    ck_assert_int_eq(prepared.dataset->task, readable[_i].task);
    ck_assert_str_eq(names_text(prepared.dataset), readable[_i].names);
    if (readable[_i].rows)
        ck_assert_str_eq(rows_text(prepared.dataset, &prepared.dataset->train), readable[_i].rows);
    if (readable[_i].said)
        assert_contains(test_format("%s%s", prepared.summary, prepared.warnings),
                        readable[_i].said);
}
END_TEST

START_TEST(every_multi_label_form_gives_the_same_rows) {
    const char *names = "'label_names': 'names.txt'", *columns = "'label': ['joy', 'love', 'rage']";
    const char *const forms[][3] = {
        {"a.csv", "text,joy,love,rage\na,1,0,1\nb,0,1,0\nc,0,0,0\nd,1,0,0\ne,0,0,1\n", columns},
        {"a.csv", "text,joy,love,rage\na,TRUE,,1.0\nb,false,x,0\nc,,,\nd,1,0,0\ne,0,0,1\n",
         columns},
        {"a.csv", labelled("0,2/1//0/2", ','), names},
        {"a.csv", labelled("[0, 2]/[1]/[]/[0]/[2]", ','), names},
        {"a.csv", labelled("[0 2]/[1]/[]/[0]/[2]", ','), names},
        {"a.csv", labelled("[1, 0, 1]/[0, 1, 0]/[0, 0, 0]/[1, 0, 0]/[0, 0, 1]", ','), names},
        {"a.csv", labelled("['rage', 'joy']/['love']/[]/['joy']/['rage']", ',')},
        {"a.csv", labelled("['rage' 'joy']/['love']/[]/['joy' 'joy']/['rage']", ',')},
        {"a.csv", labelled("[\"rage\", \"j\\u006fy\"]/[\"love\"]/[]/[\"joy\"]/[\"rage\"]", ',')},
        {"a.csv", labelled("rage; joy/love//joy/rage", ',')},
        {"a.jsonl",
         "{\"text\": \"a\", \"label\": [\"joy\", \"rage\"]}\n"
         "{\"text\": \"b\", \"label\": \"love\"}\n{\"text\": \"c\", \"label\": []}\n"
         "{\"text\": \"d\", \"label\": [\"joy\"]}\n{\"text\": \"e\", \"label\": [\"rage\"]}"}};
    write_text("names.txt", "joy\r\nlove\r\nrage");
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        Dataset *dataset = prepare_file(forms[i][0], forms[i][1], forms[i][2]).dataset;
        ck_assert_str_eq(names_text(dataset), "joy,love,rage");
        ck_assert_str_eq(rows_text(dataset, &dataset->train), "a=joy&rage|b=love|c=|d=joy|e=rage");
    }
}
END_TEST

static const struct {
    const char *cells, *settings, *expected;
    char delimiter;
} refused[] = {
    {"pos/pos", NULL, "finetune.label: the training rows have one label only"},
    {"/", NULL, "no row has both a text and a label"},
    {"1.5/2/2/1/2.5/9", NULL, "line 7: the score 9 is the sum of those above it"},
    {"0.5/0.5", NULL, "every training score is 0.5"},
    {"0.5/1.5/2.5x/3.5", NULL, "a.csv: line 4: the score `2.5x` is not a plain number"},
    {"3,8/1,25", NULL, "line 2: the label `3,8` could be a score with a decimal comma, or two"},
    {"4,27/4/27", NULL, "could be a score with a decimal comma, or two", ';'},
    {"1,234/999.5", NULL, "could mark thousands or decimals"},
    {"0/1/2", "'label_names': ['a', 'b']", "line 4: the label `2` is not among the 2"},
    {"0/1", "'label_names': ['a', 'a']", "name 2 of `label_names` is a repeat"},
    {"0/1", "'label_names': 'gone.txt'", "finetune.label_names: gone.txt: there is no such file"},
    {"0/1", "'target': 'label', 'label': 'text'", "but not both"},
    {"0/1", "'problem_type': 'text_to_text'", "needs `target`"},
};

START_TEST(doubtful_labels_are_refused) {
    const char *file =
        labelled(refused[_i].cells, refused[_i].delimiter ? refused[_i].delimiter : ',');
    assert_contains(refusal_of_file("a.csv", file, refused[_i].settings), refused[_i].expected);
}
END_TEST

START_TEST(label_columns_hold_only_flags) {
    assert_contains(refusal_of_file("a.csv", "text,x,y\na,1,0\nb,0,3\n", "'label': ['x', 'y']"),
                    "line 3: the column `y` holds `3`");
    Prepared prepared =
        prepare_file("a.csv", "text,x,y\na,1,0\nb,-1,-1\nc,0,1\n", "'label': ['x', 'y']");
    ck_assert_str_eq(rows_text(prepared.dataset, &prepared.dataset->train), "a=x|c=y");
}
END_TEST

START_TEST(a_column_of_ids_is_not_taken_for_classes) {
    run_ok("(echo text,label; seq 100 | sed 's/.*/row &,&/') > train.csv");
    assert_contains(refusal(""), "100 different values in 100 training rows");
    ck_assert_int_eq(prepare(SCORES).dataset->task, TASK_REGRESSION);
}
END_TEST

START_TEST(files_that_are_labelled_differently_are_noticed) {
    write_text("train.csv", labelled("pos/neg", ','));
    write_text("numbers.csv", labelled("0/1", ','));
    write_text("more.csv", labelled("pos/neg/mixed", ','));
    write_text("hidden.csv", labelled("-1/-1", ','));
    assert_contains(refusal("'validation': 'numbers.csv'"), "label the files alike");
    assert_contains(prepare("'validation': 'more.csv'").warnings,
                    "such as `mixed`, that no training");
    assert_contains(refusal("'validation': 'more.csv', 'test': 'hidden.csv'"), "finetune.test");
}
END_TEST

void add_label_tests(Suite *suite) {
    TCase *tests = test_case(suite, "labels");
    tcase_add_loop_test(tests, the_task_follows_from_the_labels, 0, G_N_ELEMENTS(readable));
    tcase_add_test(tests, every_multi_label_form_gives_the_same_rows);
    tcase_add_loop_test(tests, doubtful_labels_are_refused, 0, G_N_ELEMENTS(refused));
    tcase_add_test(tests, label_columns_hold_only_flags);
    tcase_add_test(tests, a_column_of_ids_is_not_taken_for_classes);
    tcase_add_test(tests, files_that_are_labelled_differently_are_noticed);
}
