#include "search/command.h"
#include "search/passing.h"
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

#define IN_LIST(script) "[\"env\", \"bash\", \"-c\", \"" script "\"]"
static const char *const without_placeholder[] = {
    "./show | tee log",
    "./show 2>&1 | /usr/bin/tee -a log | grep . # why",
    "./show \\\n  |\n  awk '{print}'",
    "echo | ./show",
    "false || ./show >&1",
    "cd . && A=\"$(echo 1 | cat)\" ./show; ",
    "bash -c './show'",
    "bash -ec 'cd . && ./show | tee log' 2>&1 | cat",
    "env A=1 sh -c \"./show\"",
    "sh -c './show \"$@\"' name",
    IN_LIST("./show"),
    IN_LIST("./show |& tee log"),
    IN_LIST("./show | awk '{print $0 $99}'"),
    IN_LIST("sh -c './show'"),
    "[\"sh\", \"-c\", \"./show \\\"$@\\\"\", \"name\"]"};

START_TEST(with_no_placeholder_the_program_gets_the_parameters) {
    write_text("show", "#!/bin/sh\n" SHOW "\"$@\"; echo");
    Json *params = parse_json("{}");
    json_set_string(params, "v", AWKWARD);
    ck_assert_str_eq(output_of(without_placeholder[_i], params), "<--v><" AWKWARD ">\n");
}
END_TEST

static const char *const doubts[][2] = {
    {"train", NULL},
    {"cd a; A='b c'; . env.sh && conda activate x && train | tee log", NULL},
    {"prepare && train {{args}} && test", NULL},
    {"train {{n}}", NULL},
    {"train {{trainer}}", NULL},
    {"for i in 1; do echo $FTHPO_PARAMS; done", NULL},
    {"train {{v}}", "doesn't pass `n` on"},
    {"for i in 1; do train; done >log", "doesn't pass `n` on"},
    {"(cd a && train) | tee log", "doesn't pass `n` on"},
    {"bash -c train\\ fast", "doesn't pass `n` on"},
    {"train || true", "go to `true`"},
    {"train | python parse.py", "go to `python parse.py`"},
    {"bash -c 'train; echo done'", "go to `echo done`"},
    {IN_LIST("train && evaluate"), "go to `evaluate`"}};

START_TEST(parameters_that_may_not_arrive_are_pointed_out) {
    const Spec *spec = spec_of(spec_text(doubts[_i][0]));
    g_autofree char *doubt = passing_doubt(spec->command, &spec->space);
    assert_contains(doubt ? doubt : "no doubt", doubts[_i][1] ? doubts[_i][1] : "no doubt");
}
END_TEST

START_TEST(any_text_is_completed_without_losing_a_byte) {
    static const char *const pieces[] = {"a",  " ",  "|",   "&",    ";",      "\n", "\\",
                                         "'",  "\"", "(",   ")",    "$",      "`",  "#",
                                         "<<", ">",  "tee", "done", "sh -c ", "é"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < 8; i++)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(Json) command = cJSON_CreateString(text->str), whole = passing_complete(command);
        const char *left = text->str;
        for (const char *at = whole->valuestring; *at; at++)
            left += *at == *left;
        ck_assert_msg(!*left, "%s became %s", text->str, whole->valuestring);
    }
}
END_TEST

START_TEST(a_parameter_named_trainer_is_only_a_parameter) {
    ck_assert(!command_sets_trainer(
        spec_of("objective: loss\ncommand: x {{trainer}}\nspace: {trainer: {choice: [a, b]}}")));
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
    tcase_add_loop_test(tests, with_no_placeholder_the_program_gets_the_parameters, 0,
                        G_N_ELEMENTS(without_placeholder));
    tcase_add_loop_test(tests, parameters_that_may_not_arrive_are_pointed_out, 0,
                        G_N_ELEMENTS(doubts));
    tcase_add_test(tests, any_text_is_completed_without_losing_a_byte);
    tcase_add_test(tests, a_parameter_named_trainer_is_only_a_parameter);
    tcase_add_test(tests, a_script_files_own_flag_is_not_the_shells);
    tcase_add_test(tests, hydra_gets_text_as_text);
    tcase_add_loop_test(tests, a_command_that_cannot_work_is_refused, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, whole_and_stepped_values_print_as_people_write_them);
    return suite;
}
