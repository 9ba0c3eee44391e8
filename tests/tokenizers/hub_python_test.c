/* fthpo and huggingface_hub share one cache. */
#include "tests/support/support.h"
#include "tests/tokenizers/hub_support.h"

static const char *const ENVIRONMENTS[] = {"python", "python-4x"};

static const char *run_python(const char *python, const char *code) {
    write_text("script.py", test_format("import huggingface_hub as hub\n%s\n", code));
    return run_ok("HF_HUB_DISABLE_TELEMETRY=1 '%s' script.py", python);
}

START_TEST(huggingface_hub_uses_what_we_downloaded) {
    const char *python = test_python(ENVIRONMENTS[_i]);
    if (!python)
        return;
    MockHub *hub = start_hub();
    fetch("owner/model", true);
    mock_hub_requests(hub);
    ck_assert_str_eq(
        run_python(
            python,
            "cache = hub.scan_cache_dir()\n"
            "print(cache.warnings, [(r.repo_id, *r.refs, r.nb_files) for r in cache.repos])\n"
            "absent = hub.try_to_load_from_cache('owner/model', 'added_tokens.json')\n"
            "print(absent is hub._CACHED_NO_EXIST)\n"
            "print(open(hub.hf_hub_download('owner/model', 'model.safetensors')).read())"),
        "[] [('owner/model', 'main', 4)]\nTrue\n" WEIGHTS "\n");
    assert_lacks(mock_hub_requests(hub), "GET /owner");
}
END_TEST

START_TEST(we_use_what_huggingface_hub_downloaded) {
    const char *python = test_python(ENVIRONMENTS[_i]);
    if (!python)
        return;
    MockHub *hub = start_hub();
    run_python(python, "for name in 'config', 'tokenizer_config', 'tokenizer':\n"
                       "    hub.hf_hub_download('owner/model', name + '.json')\n"
                       "hub.hf_hub_download('owner/model', 'model.safetensors')");
    mock_hub_requests(hub);
    ck_assert_str_eq(fetch("owner/model", true), scratch_path(SNAPSHOT));
    ck_assert_str_eq(mock_hub_requests(hub), "");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("hub-python");
    TCase *tests = test_case(suite, "cache");
    tcase_add_loop_test(tests, huggingface_hub_uses_what_we_downloaded, 0, 2);
    tcase_add_loop_test(tests, we_use_what_huggingface_hub_downloaded, 0, 2);
    return suite;
}
