#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "tests/tokenizers/hub_support.h"
#include "trial-runner/finetune/hub/hub.h"

#define UNREACHABLE "can't reach the Hugging Face Hub"

static const char *refusal(const char *model, ErrorKind kind) {
    Error error;
    ck_assert_ptr_null(hub_fetch(&(HubRequest){model, ".", true}, &error));
    ck_assert_msg(error.kind == kind, "kind %d: %s", error.kind, error.message);
    return test_format("%s", error.message);
}

static void assert_weights_arrive(void) {
    ck_assert_str_eq(read_text(test_format("%s/model.safetensors", fetch("owner/model", true))),
                     WEIGHTS);
}

static const char *weights_blob(const MockHub *hub) {
    return test_format(REPOSITORY "/blobs/%s", mock_hub_etag(hub, "model.safetensors"));
}

START_TEST(small_files_come_first_and_only_those_needed) {
    MockHub *hub = start_hub();
    ck_assert_str_eq(fetch("owner/model", false), scratch_path(SNAPSHOT));
    ck_assert_str_eq(run_ok("ls " SNAPSHOT),
                     "config.json\ntokenizer.json\ntokenizer_config.json\n");
    assert_lacks(mock_hub_requests(hub), "safetensors");
    assert_weights_arrive();
    assert_lacks(mock_hub_requests(hub), ".bin");
    ck_assert_str_eq(read_text(REPOSITORY "/refs/main"), MOCK_COMMIT);
    ck_assert_str_eq(read_text(weights_blob(hub)), WEIGHTS);
    assert_contains(run_ok("readlink " SNAPSHOT "/model.safetensors"), "../../blobs/");
    assert_contains(run_ok("ls " REPOSITORY "/.no_exist/" MOCK_COMMIT), "added_tokens.json");
}
END_TEST

START_TEST(a_cached_model_needs_no_network) {
    MockHub *hub = start_hub();
    assert_weights_arrive();
    mock_hub_requests(hub);
    run_ok("rm -r " REPOSITORY "/.no_exist");
    assert_weights_arrive();
    ck_assert_str_eq(mock_hub_requests(hub), "");
}
END_TEST

START_TEST(a_listing_from_huggingface_hub_tells_what_is_absent) {
    MockHub *hub = start_hub();
    assert_weights_arrive();
    mock_hub_requests(hub);
    run_ok("rm " SNAPSHOT "/tokenizer_config.json && mkdir " REPOSITORY "/trees");
    write_text(REPOSITORY "/trees/" MOCK_COMMIT ".json", "{\"files\": {\"config.json\": {}}}");
    assert_weights_arrive();
    ck_assert_str_eq(mock_hub_requests(hub), "");
}
END_TEST

START_TEST(a_deleted_blob_is_fetched_again) {
    MockHub *hub = start_hub();
    assert_weights_arrive();
    unlink(weights_blob(hub));
    assert_weights_arrive();
}
END_TEST

START_TEST(offline_uses_the_cache_alone) {
    MockHub *hub = start_hub();
    fetch("owner/model", false);
    mock_hub_requests(hub);
    g_setenv("HF_HUB_OFFLINE", "True", true);
    fetch("owner/model", false);
    assert_contains(refusal("owner/model", ERROR_UNAVAILABLE), UNREACHABLE);
    assert_contains(refusal("owner/other", ERROR_UNAVAILABLE), "HF_HUB_OFFLINE is set");
    ck_assert_str_eq(mock_hub_requests(hub), "");
}
END_TEST

START_TEST(older_layouts_and_shards_are_found) {
    MockHub *hub = start_hub();
    const char *const files[][2] = {{"tokenizer.json"},
                                    {"vocab.txt"},
                                    {"model.safetensors"},
                                    {"pytorch_model.bin"},
                                    {"vocab.json", "{}"},
                                    {"merges.txt", "a b"},
                                    {"one.bin", "1"},
                                    {"two.bin", "2"},
                                    {"pytorch_model.bin.index.json",
                                     "{\"weight_map\": {\"a\": \"one.bin\", \"b\": \"two.bin\"}}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        mock_hub_put(hub, files[i][0], files[i][1]);
    ck_assert_str_eq(
        run_ok("cd '%s' && cat merges.txt one.bin two.bin", fetch("owner/model", true)), "a b12");
}
END_TEST

START_TEST(the_hub_cannot_name_a_path_outside_the_cache) {
    MockHub *hub = start_hub();
    mock_hub_put(hub, "model.safetensors", NULL);
    mock_hub_put(hub, "model.safetensors.index.json", "{\"weight_map\": {\"a\": \"../x.bin\"}}");
    assert_contains(refusal("owner/model", ERROR_INPUT), "files in the same folder");
    hub->etag = "../../../../escaped";
    assert_contains(refusal("owner/model@v2", ERROR_UNAVAILABLE), "something else answered");
}
END_TEST

START_TEST(names_revisions_and_the_cache_setting) {
    MockHub *hub = start_hub();
    g_setenv("HF_HUB_CACHE", "elsewhere", true);
    ck_assert_str_eq(fetch("old-name@refs/pr/1", true),
                     scratch_path("elsewhere/models--old-name/snapshots/" MOCK_COMMIT));
    assert_contains(mock_hub_requests(hub), "HEAD /owner/model/resolve/refs%2Fpr%2F1/config.json");
    ck_assert_str_eq(read_text("elsewhere/models--old-name/refs/refs/pr/1"), MOCK_COMMIT);
}
END_TEST

START_TEST(the_token_stays_with_the_hub) {
    MockHub *hub = start_hub(), *file_server = mock_hub_start();
    mock_hub_put(file_server, "model.safetensors", WEIGHTS);
    hub->file_server = file_server;
    run_ok("mkdir hf && echo saved >hf/token");
    if (_i == 1)
        g_setenv("HF_TOKEN", "given", true);
    fetch("old-name", true);
    assert_contains(mock_hub_requests(hub), test_format("GET /owner/model/resolve/" MOCK_COMMIT
                                                        "/model.safetensors token=%s\n",
                                                        _i ? "given" : "saved"));
    ck_assert_str_eq(mock_hub_requests(file_server),
                     "GET /owner/model/resolve/" MOCK_COMMIT "/model.safetensors\n");
}
END_TEST

START_TEST(a_download_that_keeps_breaking_goes_on) {
    MockHub *hub = start_hub();
    hub->reply_bytes = 10;
    assert_weights_arrive();
    assert_contains(mock_hub_requests(hub), "model.safetensors from=50\n");
}
END_TEST

START_TEST(a_later_run_resumes) {
    MockHub *hub = start_hub();
    hub->cut_at_bytes = 10;
    assert_contains(refusal("owner/model", ERROR_UNAVAILABLE), UNREACHABLE);
    ck_assert_str_eq(read_text(test_format("%s.incomplete", weights_blob(hub))), "0123456789");
    mock_hub_requests(hub);
    hub->cut_at_bytes = 0;
    assert_weights_arrive();
    assert_contains(mock_hub_requests(hub), "model.safetensors from=10\n");
}
END_TEST

START_TEST(any_leftover_part_ends_in_the_right_file) {
    static const char *const parts[] = {"0123", "wrong", WEIGHTS};
    MockHub *hub = start_hub();
    fetch("owner/model", false);
    hub->ignores_ranges = _i == 0;
    write_text(test_format("%s.incomplete", weights_blob(hub)), parts[_i]);
    assert_weights_arrive();
}
END_TEST

START_TEST(a_wrong_checksum_never_enters_the_cache) {
    MockHub *hub = start_hub();
    hub->corrupt_replies = 2;
    assert_contains(refusal("owner/model", ERROR_UNAVAILABLE), "wrong checksum");
    ck_assert(!g_file_test(weights_blob(hub), G_FILE_TEST_EXISTS));
    hub->etag = MOCK_COMMIT;
    unlink(SNAPSHOT "/config.json");
    assert_contains(refusal("owner/model", ERROR_UNAVAILABLE), "config.json arrived twice");
}
END_TEST

typedef struct {
    int lock;
    const char *blob;
} OtherProcess;

static void finish_elsewhere(const char *file, int64_t done_bytes, int64_t total_bytes,
                             void *context) {
    const OtherProcess *other = context;
    ck_assert_str_eq(test_format("%s %d/%d", file, (int)done_bytes, (int)total_bytes),
                     test_format("model.safetensors 4/%zu", strlen(WEIGHTS)));
    write_text(other->blob, WEIGHTS);
    close(other->lock);
}

START_TEST(it_waits_for_another_download_and_shows_its_progress) {
    MockHub *hub = start_hub();
    Error error;
    fetch("owner/model", false);
    const char *lock = test_format("hf/hub/.locks/models--owner--model/%s.lock",
                                   mock_hub_etag(hub, "model.safetensors"));
    OtherProcess other = {open(lock, O_RDWR | O_CREAT, 0600), weights_blob(hub)};
    ck_assert_int_eq(flock(other.lock, LOCK_EX), 0);
    write_text(test_format("%s.incomplete", other.blob), "0123");
    mock_hub_requests(hub);
    g_autofree char *folder =
        hub_fetch(&(HubRequest){"owner/model", ".", true, finish_elsewhere, &other}, &error);
    assert_ok(folder, error);
    assert_lacks(mock_hub_requests(hub), "GET");
}
END_TEST

static const struct {
    int status;
    ErrorKind kind;
    const char *code, *advice;
} REFUSALS[] = {
    {401, ERROR_INPUT, "GatedRepo", "accept its terms"},
    {401, ERROR_INPUT, "RepoNotFound", "check the spelling"},
    {404, ERROR_INPUT, "RevisionNotFound", "no such revision"},
    {404, ERROR_INPUT, "EntryNotFound", "has no config.json"},
    {429, ERROR_UNAVAILABLE, "", UNREACHABLE},
    {503, ERROR_UNAVAILABLE, "", UNREACHABLE},
    {200, ERROR_UNAVAILABLE, "", UNREACHABLE},
};

START_TEST(each_refusal_says_what_to_do) {
    MockHub *hub = start_hub();
    hub->refusal = REFUSALS[_i].status;
    hub->error_code = REFUSALS[_i].code;
    assert_contains(refusal("owner/model", REFUSALS[_i].kind), REFUSALS[_i].advice);
    ck_assert(!g_file_test("hf", G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(a_mirror_that_lacks_the_commit_leaves_no_mark) {
    MockHub *hub = start_hub();
    fetch("owner/model", false);
    hub->refusal = 404;
    assert_contains(refusal("owner/model", ERROR_INPUT), "has none of model.safetensors");
    hub->refusal = 0;
    assert_weights_arrive();
}
END_TEST

START_TEST(a_repository_without_weights_is_refused) {
    MockHub *hub = start_hub();
    mock_hub_put(hub, "model.safetensors", NULL);
    mock_hub_put(hub, "pytorch_model.bin", NULL);
    assert_contains(refusal("owner/model", ERROR_INPUT), "has none of model.safetensors");
}
END_TEST

START_TEST(a_folder_never_reaches_the_hub) {
    MockHub *hub = start_hub();
    run_ok("mkdir -p owner/model bare && touch owner/model/config.json");
    g_setenv("HOME", scratch_path("owner"), true);
    ck_assert_str_eq(fetch("owner/model", true), scratch_path("owner/model"));
    ck_assert_str_eq(fetch("~/model/", true), scratch_path("owner/model"));
    assert_contains(refusal("bare", ERROR_INPUT), "config.json");
    const char *const paths[] = {"./missing", "/missing", "a/b/c", "a/../b", "a b", "a?b", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_contains(refusal(paths[i], ERROR_INPUT), "folder");
    ck_assert_str_eq(mock_hub_requests(hub), "");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("hub");
    TCase *tests = test_case(suite, "hub");
    tcase_add_test(tests, small_files_come_first_and_only_those_needed);
    tcase_add_test(tests, a_cached_model_needs_no_network);
    tcase_add_test(tests, a_listing_from_huggingface_hub_tells_what_is_absent);
    tcase_add_test(tests, a_deleted_blob_is_fetched_again);
    tcase_add_test(tests, offline_uses_the_cache_alone);
    tcase_add_test(tests, older_layouts_and_shards_are_found);
    tcase_add_test(tests, the_hub_cannot_name_a_path_outside_the_cache);
    tcase_add_test(tests, names_revisions_and_the_cache_setting);
    tcase_add_loop_test(tests, the_token_stays_with_the_hub, 0, 2);
    tcase_add_test(tests, a_download_that_keeps_breaking_goes_on);
    tcase_add_test(tests, a_later_run_resumes);
    tcase_add_loop_test(tests, any_leftover_part_ends_in_the_right_file, 0, 3);
    tcase_add_test(tests, a_wrong_checksum_never_enters_the_cache);
    tcase_add_test(tests, it_waits_for_another_download_and_shows_its_progress);
    tcase_add_loop_test(tests, each_refusal_says_what_to_do, 0, G_N_ELEMENTS(REFUSALS));
    tcase_add_test(tests, a_mirror_that_lacks_the_commit_leaves_no_mark);
    tcase_add_test(tests, a_repository_without_weights_is_refused);
    tcase_add_test(tests, a_folder_never_reaches_the_hub);
    return suite;
}
