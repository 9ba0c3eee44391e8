/* The API's description, figures and examples are true. */
#include "tests/daemon/trials.h"

static void make_searches(void) {
    daemon_start("");
    submit_script("done", 3, "", "[ $n = 2 ] && exit 1; echo fthpo: loss=$n other=nan");
    search_ended("done");
    submit(
        "name: open\nexternal: true\ntrials: 1000\nobjective: loss\nspace: {x: {uniform: [0, 1]}}");
    api_post("/searches/open/ask", NULL);
}

START_TEST(schemathesis_finds_no_answer_outside_the_document) {
    const char *python = test_python("python");
    if (!python)
        return;
    make_searches();
    Json *document = api_get("/openapi.json");
    /* Generated specs must not be able to name a program, a file or a model. */
    const char *const running[] = {"command", "finetune", "slurm"};
    for (size_t i = 0; i < G_N_ELEMENTS(running); i++)
        cJSON_Delete(json_take(at(document, "components.schemas.Spec.properties"), running[i]));
    json_set(at(document, "components.parameters.name"), "schema",
             json_copy(parse_json("{\"enum\": [\"done\", \"open\", \"absent\"]}")));
    json_set_number(at(document, "components.parameters.number.schema"), "maximum", 3);
    json_set_number(
        at(json_get(at(document, "paths"), "/api/v1/searches/{name}"), "get.parameters.1.schema"),
        "maximum", 1);
    write_text("openapi.json", test_keep(json_print(document), g_free));
    const char *run = test_format(
        "%s -m schemathesis.cli run openapi.json --url $(cat home/url) --no-color --seed 1"
        " -H \"Authorization: Bearer $(cat home/token)\" --max-examples 15 --phases "
        "examples,fuzzing"
        " --suppress-health-check all --checks not_a_server_error,status_code_conformance,"
        "content_type_conformance,response_schema_conformance,ignored_auth",
        python);
    assert_contains(
        run_ok("%s --exclude-path-regex 'shutdown|events|cancel' --exclude-method DELETE", run),
        "Tested: 17");
}
END_TEST

START_TEST(prometheus_figures_need_the_token) {
    make_searches();
    ck_assert_str_eq(run_ok("curl -s -o /dev/null -w '%%{http_code}' $(cat home/url)/metrics"),
                     "401");
    const char *figures =
        run_ok("curl -sf -H \"Authorization: Bearer $(cat home/token)\" $(cat home/url)/metrics");
    assert_contains(figures, "\nfthpo_trials{search=\"done\",state=\"failed\"} 1\n");
    assert_contains(figures, "\nfthpo_search_best_objective{search=\"done\"} 1\n");
    assert_contains(figures, "\nfthpo_search_state{search=\"open\",state=\"running\"} 1\n");
    assert_lacks(figures, "best_objective{search=\"open\"}");
}
END_TEST

START_TEST(the_example_loops_run_a_search) {
    const char *python = test_python("python");
    assert_contains(run_ok("%s", source_path("examples/own-loop/loop.sh")), "loss");
    ck_assert_str_eq(text_at(search_ended("own-loop"), "state"), "completed");
    if (!python)
        return;
    run_ok("%s %s", python, source_path("examples/own-loop/loop.py"));
    ck_assert_double_eq_tol(number_at(search_ended("own-loop-2"), "best.objective"),
                            number_at(search_ended("own-loop"), "best.objective"), 1e-12);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("description");
    TCase *tests = test_case(suite, "description");
    tcase_add_test(tests, schemathesis_finds_no_answer_outside_the_document);
    tcase_add_test(tests, prometheus_figures_need_the_token);
    tcase_add_test(tests, the_example_loops_run_a_search);
    return suite;
}
