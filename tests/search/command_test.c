#include "search/command.h"
#include "tests/search/fixtures.h"

#define SHOW "printf '<%s>' "
#define AWKWARD "a  b'\"; $(touch ran) `touch ran` \\ $HOME *\nEOF\n{{n}}"

/* `command` is JSON for a list, and otherwise the command line itself. */
static const char *spec_text(const char *command) {
    Json *spec = parse_json("{\"objective\": \"loss\", \"space\": {\"n\": {\"int\": [2, 8]},"
                            " \"v\": {\"choice\": [\"text\"]}}}");
    json_add(spec, "command",
             *command == '[' ? json_copy(parse_json(command)) : cJSON_CreateString(command));
    return printed(json_copy(spec));
}

static const char *output_of(const char *command, const Json *params) {
    g_autoptr(Json) argv = command_argv(spec_of(spec_text(command)), params, "/my dir", 7);
    g_autoptr(GString) line = g_string_new("");
    JSON_EACH (word, argv)
        g_string_append_printf(line, "%s ",
                               (char *)test_keep(g_shell_quote(word->valuestring), g_free));
    return run_ok("%s", line->str);
}

static const char *const places[] = {SHOW "{{v}}",
                                     SHOW "'{{v}}'",
                                     SHOW "\"{{ v }}\"",
                                     "# don't\n" SHOW "\"$(printf %s {{v}})\"",
                                     SHOW "\"`printf %s '{{v}}'`\"",
                                     "f() { set -- other; " SHOW "{{v}}; }; f",
                                     "head -c -1 <<EOF\n<{{v}}>\nEOF",
                                     "cat >/dev/null <<'EOF'\nit's\nEOF\n" SHOW "{{v}}",
                                     "[\"printf\", \"<%s>\", \"{{v}}\"]",
                                     "[\"printf\", \"%s\", \"<{{v}}>\"]",
                                     "[\"bash\", \"-ec\", \"printf '<%s>' {{v}}\"]",
                                     "[\"env\", \"A=1\", \"/bin/sh\", \"-c\", \"" SHOW "{{v}}\"]",
                                     "[\"bash\", \"-c\", \"-o\", \"pipefail\", \"--\", \"" SHOW
                                     "{{v}}\"]"};

START_TEST(a_value_arrives_as_text_wherever_it_stands) {
    Json *params = parse_json("{\"n\": 4}");
    json_set_string(params, "v", AWKWARD);
    ck_assert_str_eq(output_of(places[_i], params), "<" AWKWARD ">");
    ck_assert(!g_file_test("ran", G_FILE_TEST_EXISTS));
}
END_TEST

#define ARGS "<--n><4><--v><x y><2><--on><true><--low><-0.000015>"
static const char *const fillings[][2] = {
    {SHOW "{{args}}", ARGS},
    {SHOW "a", "<a>" ARGS},
    {SHOW "a; # more\n\n", "<a>" ARGS},
    {"[\"printf\", \"<%s>\"]", ARGS},
    {SHOW "{{dir}}/out {{seed}}", "</my dir/out><7>" ARGS},
    {SHOW "a {{trainer}}", "<a>"},
    {"[\"printf\", \"<%s>\", \"{{trainer}}\", \"{{v}}\"]", "<x y><2>"},
    {SHOW "{{overrides}}", "<n=4><v=['x y',2]><on=true><low=-1.5e-05>"},
    {SHOW "$(({{n}} * 2)) '{{.Id}}'", "<8><{{.Id}}>"},
    {"echo {{n}}>f; cat f", "4\n"},
    {"cat <<'EOF'\n$a {{n}}\nEOF", "$a 4\n"},
    {"for i in 1 2; do " SHOW "$i; done", "<1><2>"}};

START_TEST(placeholders_give_their_words) {
    Json *params = parse_json("{\"n\": 4, \"v\": [\"x y\", 2], \"on\": true, \"low\": -1.5e-5}");
    ck_assert_str_eq(output_of(fillings[_i][0], params), fillings[_i][1]);
    ck_assert(command_sets_trainer(spec_of(spec_text(fillings[_i][0]))) ==
              !!strstr(fillings[_i][0], "trainer"));
}
END_TEST

START_TEST(a_script_files_own_flag_is_not_the_shells) {
    ck_assert(g_file_set_contents("train.sh", SHOW "\"$@\"", -1, NULL));
    ck_assert_str_eq(output_of("[\"bash\", \"train.sh\", \"-c\", \"{{v}}\"]",
                               parse_json("{\"n\": 4, \"v\": \"a b\"}")),
                     "<-c><a b>");
}
END_TEST

START_TEST(hydra_gets_text_as_text) {
    ck_assert_str_eq(
        output_of(SHOW "{{overrides}}",
                  parse_json("{\"a\": \"org/m-1\", \"b\": \"true\", \"c\": \"it's ${x}\\\\\"}")),
        "<a=org/m-1><b='true'><c='it\\'s \\${x}\\\\'>");
}
END_TEST

static const char *const refusals[][2] = {{"x {{arg}}", "the nearest is {{args}}"},
                                          {"echo $(({{v}}))", "can't stand in arithmetic"},
                                          {"cat <<'E'\n{{v}}\nE", "quoted here-document"},
                                          {"echo ${{n}}", "no $ before it"},
                                          {"echo 'open", "never closed"},
                                          {"[]", "must be a command line"}};

START_TEST(a_command_that_cannot_work_is_refused) {
    assert_contains(refusal_of(spec_text(refusals[_i][0]))->message, refusals[_i][1]);
}
END_TEST

START_TEST(whole_and_stepped_values_print_as_people_write_them) {
    Study *study =
        study_of(EXTERNAL "sampler: random\ntrials: 500\nspace: {n: {int: [2, 8]}, "
                          "x: {uniform: [-0.3, 1], step: 0.1}, r: {loguniform: [8, 24], step: 8}}");
    for (int i = 0; i < 7 * 14 * 3; i++) {
        const char *params = printed(study_params(study, start_trial(study)));
        ck_assert_msg(
            g_regex_match_simple("^{.n.:[2-8],.x.:(0|1|-?0\\.[1-9]),.r.:(8|16|24)}$", params, 0, 0),
            "%s", params);
    }
    ck_assert_int_eq(plan_next(study).kind, PLAN_WAIT);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("command");
    TCase *tests = test_case(suite, "command");
    tcase_add_loop_test(tests, a_value_arrives_as_text_wherever_it_stands, 0, G_N_ELEMENTS(places));
    tcase_add_loop_test(tests, placeholders_give_their_words, 0, G_N_ELEMENTS(fillings));
    tcase_add_test(tests, a_script_files_own_flag_is_not_the_shells);
    tcase_add_test(tests, hydra_gets_text_as_text);
    tcase_add_loop_test(tests, a_command_that_cannot_work_is_refused, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, whole_and_stepped_values_print_as_people_write_them);
    return suite;
}
