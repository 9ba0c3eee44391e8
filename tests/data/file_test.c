#include "tests/data/fixture.h"

#define BOM "\xEF\xBB\xBF"

typedef struct {
    const char *name, *content, *settings;
    const char *expected; /* the rows, or a part of the refusal */
    const char *said;     /* a part of the summary */
} FileCase;

#define USUAL "a, b=pos|NA=neg"

static const FileCase readable[] = {
    {"a.csv", "text,label\n\"a, b\",pos\nNA,neg\n", NULL, USUAL},
    {"a.csv", "text,label\r\n\"a, b\",pos\r\nNA,neg", NULL, USUAL},
    {"a.csv", "text,label\r\"a, b\",pos\rNA,neg\r", NULL, USUAL},
    {"a.csv", BOM "\"text\",label\n\"a, b\",pos\nNA,neg\n", NULL, USUAL},
    {"a.csv", "text;label\na, b;pos\nNA;neg\n", NULL, USUAL},
    {"a.csv", "text\tlabel\na, b\tpos\nNA\tneg\n", NULL, USUAL},
    {"a.txt", "text|label\na, b|pos\nNA|neg\n", NULL, USUAL},
    {"a.txt", "text:label\na, b:pos\nNA:neg\n", "'delimiter': ':'", USUAL},
    {"a.csv", ",LABEL , Text,\n0,pos,\"a, b\",\n1, neg ,NA\n", NULL, USUAL},
    {"a.csv", "label, text\npos, \"a, b\"\nneg, NA\n", NULL, USUAL},
    {"a.csv", "\"Survey, 5\" wide\nsep=;\n\ntext;label\na, b;pos\nNA;neg\n", NULL, USUAL,
     "skipped 3 lines above the table"},
    {"a.csv", "text,label\n\n\"a, b\",pos\n,\n  \nNA,neg\n", NULL, USUAL,
     "skipped 3 empty rows (the first on line 2)"},
    {"a.csv", "text,label\n\"a, b\",pos\n" BOM "\"text\",\"label\"\nNA,neg\n", NULL, USUAL,
     "skipped 1 repeated header (line 3)"},
    {"a.csv", "text,label\n\"a, b\",pos\nid,Label,Text\n7,neg,NA\n", NULL, USUAL},
    {"a.csv", "pos,\"a, b\"\nneg,NA\n", "'header': false, 'text': 2, 'label': 1", USUAL},
    {"a.tsv", "My data\t\t\n\t\t\na\tx,y\t1\nb\tx\t2\nc\ty\t3\nd\t\t4\n",
     "'header': false, 'text': 1, 'label': 2",
     "a=x&y|b=x|c=y|d=", "skipped 2 lines above the table"},
    {"a.tsv", "e\t\na\tx,y\nb\tx\nc\ty\nd\t\n", "'header': false, 'text': 1, 'label': 2",
     "e=|a=x&y|b=x|c=y|d=", "none of the labels (the first on line 1)"},
    {"a.csv", "a, b;pos\nNA;neg\n", "'header': false, 'text': 1, 'label': 2", USUAL},
    {"a.jsonl",
     BOM "{\"text\": \"a, b\", \"label\": \"pos\"}\r\n\r\n{\"Label\": \"neg\", \"text\": \"NA\"}",
     NULL, USUAL},
    {"a.json",
     "[\n{\"text\": \"a, b\", \"label\": \"pos\"},\n{\"text\": \"NA\", \"label\": \"neg\"}]", NULL,
     USUAL},
    {"a.jsonl",
     "{\"text\": 12, \"label\": true}\n{\"text\": null, \"label\": true}\n{\"text\": \"b\"}\n"
     "{\"text\": \"\\ud83d\\ude00\", \"label\": false}\n",
     NULL, "12=true|😀=false", "left out 1 row whose text is null or absent (line 2)"},
    {"a.csv", "text,label\ntext,pos\n,neg\n", NULL, "text=pos|=neg", "1 empty text (line 3)"},
    {"a.csv", "text,label\n 5\" tall ,pos\n\"x\n\n\"\"y\"\"\",neg\n", NULL,
     " 5\" tall =pos|x\n\n\"y\"=neg"},
    {"a.tsv", "text\tlabel\n\"a \"\"b\"\"\"\tpos\n\"c\nd\"\tneg\n", NULL, "a \"b\"=pos|c\nd=neg"},
    {"a.tsv", "text\tlabel\n\"a\" b\tpos\nc\tneg\n", NULL, "\"a\" b=pos|c=neg", "plain text"},
    {"a.tsv", "text\tlabel\n\"a\tpos\nb\tneg\nc\"\tpos\n", NULL, "\"a=pos|b=neg|c\"=pos"},
    {"a.tsv", "text\tlabel\nso \"\"\tneg\n\"a\tpos\nb\"\tpos\n", NULL,
     "so \"\"=neg|\"a=pos|b\"=pos"},
    {"a.csv", "text,label\n\"a\" b,pos\nc,neg\n", "'quoting': 'none'", "\"a\" b=pos|c=neg"},
    {"a.csv", "text,label\ncaf\xE9,pos\nb,neg\n", "'encoding': 'cp1252'", "café=pos|b=neg"},
    {"a.csv", "q,a,label\nw,x,pos\ny,z,neg\n", "'text': ['a', 'q']", "x+w=pos|z+y=neg"},
    {"a.csv", "Text,text,label\nw,x,pos\ny,z,neg\n", NULL, "x=pos|z=neg"},
};

START_TEST(files_read_as_people_save_them) {
    const FileCase *one = &readable[_i];
    Prepared prepared = prepare_file(one->name, one->content, one->settings);
    ck_assert_str_eq(rows_text(prepared.dataset, &prepared.dataset->train), one->expected);
    assert_contains(prepared.summary, one->said ? one->said : "task: classification");
}
END_TEST

static const FileCase refused[] = {
    {"a.csv", " \n", NULL, "finetune.train: a.csv: the file is empty"},
    {"a.csv", "text,label\n", NULL, "has no rows"},
    {"a.csv", "text,category\na,b\n", NULL, "the nearest is `category`"},
    {"a.csv", "text\na\n", NULL, "there is no column `label`; the file has only `text`"},
    {"a.csv", "text,label\n,pos\n,neg\n", NULL, "line 2: a column is empty from here on"},
    {"a.xlsx", "PK", NULL, "save or unpack it as CSV"},
    {"a.csv", "Survey\nid,sentence,lable\n1,a,pos\n2,b,neg\n", "'text': 'sentence'",
     "finetune.label: a.csv: there is no column `label`; the nearest is `lable`. Set `label:` to "
     "one of `id`, `sentence`, `lable`"},
    {"a.jsonl", "{\"txt\": \"a\", \"label\": 1}\n", NULL,
     "finetune.text: a.jsonl: there is no "
     "column `text`; the nearest is `txt`"},
    {"a.csv", "a,pos\nb,neg\n", "'text': 1, 'label': 2", "`header: false`"},
    {"a.csv", "a,pos\nb,neg\n", "'header': false, 'text': 0, 'label': 1", "a number from 1 to 2"},
    {"a.csv", "text,label,label\na,b,c\n", NULL, "two columns are named `label`"},
    {"a.csv", "text,label\na,b\n", "'text': 'label'", "asked for twice"},
    {"a.csv", "text,label\n\"a\nb\",pos\nc, d,neg\n", NULL,
     "line 4 has 3 fields where the header has 2"},
    {"a.csv", "text,label\na,pos\nb\nc,neg\n", NULL, "line 3 has 1 field"},
    {"a.csv", "text,label\na,pos\n\"b,neg\nc,neg\n", NULL, "line 3: a quoted field never ends"},
    {"a.csv", "text,label\n\"a\" b,pos\n\"c\",neg\n", NULL, "line 2: a field that starts with"},
    {"a.tsv", "label\ttext\npos\t\"a \"\"b\"\"\"\nneg\t\"cut", NULL,
     "line 3: a quoted field never"},
    {"a.csv", "text,label\na,pos\ncaf\xE9,neg\n", NULL, "line 3: this is not UTF-8 text"},
    {"a.csv", "text,label\na,pos\n", "'encoding': 'klingon'", "finetune.encoding"},
    {"a.csv", "text,label\na,pos\n", "'delimiter': '::'", "finetune.delimiter"},
    {"a.jsonl", "{\"text\": \"a\", \"label\": 1}\n{\"text\": \"b", NULL, "line 2, column "},
    {"a.jsonl", "{\"text\": \"a\", \"label\": 1}\n7\n", NULL, "line 2: a row must be an object"},
    {"a.jsonl", "{\"text\": \"a\", \"label\": 1, \"label\": 2}\n", NULL, "`label` is there twice"},
};

START_TEST(bad_files_are_refused_with_the_place_and_the_cause) {
    const FileCase *one = &refused[_i];
    assert_contains(refusal_of_file(one->name, one->content, one->settings), one->expected);
}
END_TEST

START_TEST(utf16_is_read_once_it_is_named) {
    write_text("plain", "text\tlabel\r\né\tpos\r\nb\tneg\r\n");
    run_ok("iconv -f utf-8 -t utf-16 plain > train.csv");
    assert_contains(refusal("'validation': 'train.csv'"), "`encoding: utf-16`");
    Dataset *dataset = prepare("'validation': 'train.csv', 'encoding': 'utf-16'").dataset;
    ck_assert_str_eq(rows_text(dataset, &dataset->train), "é=pos|b=neg");
}
END_TEST

START_TEST(a_missing_file_is_refused_under_its_key) {
    write_text("train.csv", "text,label\na,pos\nb,neg\n");
    assert_contains(refusal("'test': 'gone.csv'"), "finetune.test: gone.csv: there is no such");
}
END_TEST

static char *random_text(GRand *random) {
    static const char *const pieces[] = {"a", "é", " ", ",", ";", "\t", "\"", "\n", "\r\n", "'"};
    GString *text = g_string_new(NULL);
    for (int i = g_rand_int_range(random, 0, 8); i > 0; i--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, false);
}

START_TEST(any_text_survives_being_quoted) {
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    char delimiter = ",;\t"[_i % 3];
    g_autoptr(GString) file = g_string_new(NULL), expected = g_string_new(NULL);
    g_string_printf(file, "text%clabel\n", delimiter);
    for (int row = 0; row < 50; row++) {
        g_autofree char *text = random_text(random);
        g_autoptr(GString) doubled = g_string_new(text);
        g_string_replace(doubled, "\"", "\"\"", 0);
        const char *quote = strchr(text, delimiter) || strpbrk(text, "\"\n") ? "\"" : "";
        g_string_append_printf(file, "%s%s%s%c%d\n", quote, doubled->str, quote, delimiter,
                               row % 2);
        g_string_append_printf(expected, "%s%s=%d", row ? "|" : "", text, row % 2);
    }
    Dataset *dataset = prepare_file("a.csv", file->str, NULL).dataset;
    ck_assert_str_eq(rows_text(dataset, &dataset->train), expected->str);
}
END_TEST

void add_file_tests(Suite *suite) {
    TCase *tests = test_case(suite, "files");
    tcase_add_loop_test(tests, files_read_as_people_save_them, 0, G_N_ELEMENTS(readable));
    tcase_add_loop_test(tests, bad_files_are_refused_with_the_place_and_the_cause, 0,
                        G_N_ELEMENTS(refused));
    tcase_add_test(tests, utf16_is_read_once_it_is_named);
    tcase_add_test(tests, a_missing_file_is_refused_under_its_key);
    tcase_add_loop_test(tests, any_text_survives_being_quoted, 0, 9);
}
