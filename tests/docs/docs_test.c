/* The README, docs/ and the examples' pages, held to the product that they describe. */
#include <glob.h>
#include <unistd.h>

#include "cli/invocation.h"
#include "tests/docs/markdown.h"

static const char PAGES[] = "{README.md,docs/*.md,examples/*/README.md}";

/* A block that builds, installs, serves or names another machine is parsed, but not run. */
static const char BEYOND_A_TEST[] =
    "(scripts/|build[/-]|meson |sudo |systemctl |ssh |://|fthpo serve|--watch)";

static const char STAND_IN_PYTHON[] = "#!/bin/sh\n"
                                      "echo 'fthpo: epoch=1 eval_loss=0.4 eval_accuracy=0.9'\n";

static void for_each_page(void (*check)(const char *path, const char *page)) {
    glob_t found;
    ck_assert_int_eq(glob(source_path(PAGES), GLOB_BRACE, NULL, &found), 0);
    for (char **path = found.gl_pathv; *path; path++)
        check(*path, read_text(*path));
    globfree(&found);
}

static const char *beside(const char *path, const char *name) {
    return test_format("%s/%s", (char *)test_keep(g_path_get_dirname(path), g_free), name);
}

static void check_links(const char *path, const char *page) {
    for (const char **link = matches_in(prose_of(page), "\\]\\(([^):]+)\\)"); *link; link++) {
        g_auto(GStrv) parts = g_strsplit(*link, "#", 2);
        const char *target = *parts[0] ? beside(path, parts[0]) : path;
        ck_assert_msg(exists(target), "%s: no %s", path, *link);
        ck_assert_msg(!parts[1] || has_anchor(read_text(target), parts[1]), "%s: no heading for %s",
                      path, *link);
    }
}

START_TEST(links_lead_somewhere) {
    for_each_page(check_links);
}
END_TEST

static void check_scripts_exist(const char *path, const char *page) {
    for (const char **name = matches_in(page, "(?<![\\w/])(scripts/[\\w-]+)"); *name; name++)
        ck_assert_msg(g_file_test(source_path(*name), G_FILE_TEST_IS_EXECUTABLE),
                      "%s: there is no %s", path, *name);
}

START_TEST(the_scripts_that_are_named_exist) {
    for_each_page(check_scripts_exist);
}
END_TEST

static void check_usage(const char *path, const char *arguments) {
    g_auto(GStrv) words = NULL;
    g_autoptr(Invocation) call = invocation_new();
    Error error;
    ck_assert_msg(g_shell_parse_argv(arguments, NULL, &words, NULL), "%s: %s", path, arguments);
    if (**words == '-')
        run_ok("fthpo %s", *words);
    else
        ck_assert_msg(invocation_parse(call, words, &error), "%s: fthpo %s: %s", path, arguments,
                      error.message);
}

static void check_command_lines(const char *path, const char *page) {
    for (const char **block = code_blocks(page, "sh"); *block; block++)
        for (const char **command = shell_commands(*block); *command; command++) {
            const char *arguments = *matches_in(*command, "^(?:\\w+=\\S* )*(?:\\S*/)?fthpo (.+)");
            if (arguments)
                check_usage(path, arguments);
        }
    /* A sentence may leave the operands out, as --help may. */
    for (const char **span = matches_in(prose_of(page), "`fthpo ([a-z-][^`]*)`"); *span; span++)
        check_usage(path, test_format("%s --help", *span));
}

START_TEST(command_lines_parse) {
    for_each_page(check_command_lines);
}
END_TEST

static void lay_model(const char *name) {
    run_ok("mkdir -p \"$(dirname '%s')\" && ln -sfn '%s' '%s'", name,
           source_path("tests/reference/models/bert"), name);
}

static void lay_data(void) {
    g_autoptr(GString) rows = g_string_new("premise,hypothesis,label\n");
    for (int row = 0; row < 24; row++)
        g_string_append_printf(rows, "there are %d cats,%d of them sleep,%s\n", row, row * 7 % 24,
                               row * 7 % 24 <= row ? "possible" : "impossible");
    write_text("train.csv", rows->str);
}

/* Gives the page a folder with what it supposes that its reader has, all of it tiny. */
static void enter_readers_folder(const char *path, const char *page) {
    char *folder = (char *)scratch_path("page-XXXXXX");
    ck_assert(g_mkdtemp(folder) && chdir(folder) == 0);
    lay_data();
    write_text("train.py", "");
    run_ok("cp -r '%s' . && find '%s' -maxdepth 1 \\( -name '*.yaml' -o -name '*.csv' \\) "
           "-exec cp {} . \\; && sed -i '26,$d' *.csv",
           source_path("examples"), beside(path, ""));
    lay_model("sentence-transformers/all-MiniLM-L6-v2");
    for (const char **name = matches_in(page, "(?:--model|  model:) (\\w[\\w/.-]+)"); *name; name++)
        lay_model(*name);
}

static void go_offline(void) {
    write_text(scratch_path("bin/python"), STAND_IN_PYTHON);
    put_first_on_path(scratch_path("bin"));
    g_setenv("HF_HOME", scratch_path("hub"), true);
    g_setenv("HF_HUB_OFFLINE", "1", true);
    g_setenv("CUDA_VISIBLE_DEVICES", "", true);
    g_unsetenv("BROWSER");
    g_unsetenv("DISPLAY");
    g_unsetenv("WAYLAND_DISPLAY");
}

static void expect_success(const char *path, const char *shown, Ran ran) {
    ck_assert_msg(ran.status == 0, "%s: exit %d from\n%.1000s\n%.2000s", path, ran.status, shown,
                  ran.err);
}

/* A block that shows a few keys gets the others that a spec needs. */
static const char *whole_spec(const char *block) {
    if (*matches_in(block, "^(finetune|command|program):"))
        return block;
    return test_format(
        "%scommand: python train.py\n%s%s", block,
        *matches_in(block, "^(objective):") ? "" : "objective: eval_loss\n",
        *matches_in(block, "^(space):") ? "" : "space: {lr: {loguniform: [1e-6, 1e-4]}}\n");
}

static void check_specs(const char *path, const char *page) {
    enter_readers_folder(path, page);
    for (const char **block = code_blocks(page, "yaml"); *block; block++) {
        write_text("shown.yaml", whole_spec(*block));
        expect_success(path, *block, run_shell("fthpo check shown.yaml"));
    }
}

START_TEST(specs_are_accepted) {
    go_offline();
    for_each_page(check_specs);
}
END_TEST

static void run_blocks(const char *path, const char *page) {
    enter_readers_folder(path, page);
    for (const char **block = code_blocks(page, "sh"); *block; block++) {
        if (!*matches_in(*block, "^(fthpo )") || *matches_in(*block, BEYOND_A_TEST))
            continue;
        write_text("shown.sh", *block);
        expect_success(path, *block, run_shell("bash -e -o pipefail shown.sh"));
    }
}

START_TEST(shell_blocks_run) {
    go_offline();
    for_each_page(run_blocks);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("docs");
    TCase *tests = test_case(suite, "docs");
    tcase_add_test(tests, links_lead_somewhere);
    tcase_add_test(tests, the_scripts_that_are_named_exist);
    tcase_add_test(tests, command_lines_parse);
    tcase_add_test(tests, specs_are_accepted);
    tcase_add_test(tests, shell_blocks_run);
    return suite;
}
