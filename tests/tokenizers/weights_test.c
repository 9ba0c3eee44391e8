#include <stdio.h>

#include "common/files.h"
#include "tests/support/support.h"
#include "trial-runner/finetune/weights/safetensors_writer.h"

static const char *const LAYOUTS[] = {"safetensors",    "safetensors-shards", "torch",
                                      "torch-shards",   "torch-protocol-4",   "torch-unzipped",
                                      "torch-with-code"};
static const char *const FILES[] = {"safetensors/model.safetensors", "torch/pytorch_model.bin",
                                    "torch-unzipped/pytorch_model.bin"};

static const char *fixture(const char *name) {
    return source_path(test_format("tests/tokenizers/fixtures/weights/%s", name));
}

static Weights *open_folder(const char *folder) {
    Error error;
    Weights *weights = weights_open(folder, &error);
    assert_ok(weights, error);
    return test_keep(weights, (GDestroyNotify)weights_close);
}

static const char *refusal(const char *folder) {
    Error error;
    ck_assert_ptr_null(weights_open(folder, &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    return test_format("%s", error.message);
}

static void assert_shape(const TensorShape *tensor, const Json *shape) {
    int axis = 0;
    ck_assert_ptr_nonnull(tensor);
    JSON_EACH (size, shape)
        ck_assert_int_eq(tensor->shape[axis++], size->valueint);
    ck_assert_int_eq(tensor->rank, axis);
}

static void assert_values(const Weights *weights, const char *name, const Json *expected) {
    Error error;
    float values[12], *value = values;
    assert_ok(weights_read(weights, name, values, cJSON_GetArraySize(expected), &error), error);
    JSON_EACH (item, expected) {
        double number = 0;
        ck_assert(json_as_number(item, &number));
        ck_assert_msg(*value++ == (float)number, "%s holds %g, not %g", name, value[-1], number);
    }
}

START_TEST(every_layout_gives_pytorchs_values) {
    const Weights *weights = open_folder(fixture(LAYOUTS[_i]));
    const Json *expected = parse_json(read_text(fixture("expected.json")));
    ck_assert_ptr_nonnull(weights_find(weights, "position_ids"));
    JSON_EACH (tensor, expected) {
        assert_shape(weights_find(weights, tensor->string), json_get(tensor, "shape"));
        assert_values(weights, tensor->string, json_get(tensor, "values"));
    }
    ck_assert_msg(!g_file_test("ran", G_FILE_TEST_EXISTS), "the pickle's code ran");
}
END_TEST

START_TEST(a_wrong_request_names_the_tensor) {
    const Weights *weights = open_folder(fixture("torch"));
    Error error;
    float values[3];
    ck_assert(!weights_read(weights, "absent", values, 3, &error));
    assert_contains(error.message, "no tensor absent");
    ck_assert(!weights_read(weights, "matrix", values, 3, &error));
    assert_contains(error.message, "matrix has 12 values, not 3");
    ck_assert(!weights_read(weights, "position_ids", values, 3, &error));
    assert_contains(error.message, "position_ids holds I64");
}
END_TEST

START_TEST(a_file_cut_anywhere_is_refused) {
    Error error;
    size_t size = 0;
    g_autofree char *bytes = file_read(fixture(FILES[_i]), &size, &error);
    const char *name = strchr(FILES[_i], '/') + 1;
    ck_assert_uint_gt(size, 0);
    for (size_t kept = 0; kept < size; kept++) {
        ck_assert(g_file_set_contents_full(name, bytes, (gssize)kept, 0, 0600, NULL));
        assert_contains(refusal("."), name);
    }
}
END_TEST

static const char *const BAD_ENTRIES[][2] = {
    {"\"dtype\": \"F8_E4M3\", \"shape\": [1], \"data_offsets\": [0, 1]", "its type is F8_E4M3"},
    {"\"dtype\": \"F32\", \"shape\": [2], \"data_offsets\": [0, 4]", "don't agree"},
    {"\"dtype\": \"F32\", \"shape\": [-1], \"data_offsets\": [4, 0]", "don't agree"},
    {"\"dtype\": \"F32\", \"shape\": [4294967296, 4294967296], \"data_offsets\": [0, 0]",
     "don't agree"},
    {"\"dtype\": \"F32\", \"shape\": [1], \"data_offsets\": [4, 8]", "the file ends before"},
};

START_TEST(a_header_that_lies_is_refused) {
    const char *header = test_format("{\"w\": {%s}}", BAD_ENTRIES[_i][0]);
    FILE *file = fopen("model.safetensors", "w");
    fwrite(&(uint64_t){strlen(header)}, sizeof(uint64_t), 1, file);
    fprintf(file, "%s1234", header);
    fclose(file);
    assert_contains(refusal("."), BAD_ENTRIES[_i][1]);
}
END_TEST

START_TEST(common_mistakes_are_named) {
    assert_contains(refusal("."), "no model.safetensors or pytorch_model.bin");
    assert_contains(refusal(fixture("torch-nested")), "other than a model's state dict");
    write_text("pytorch_model.bin", "<html>Not found</html>");
    assert_contains(refusal("."), "not a file that PyTorch saved");
    run_ok("cp '%s'/*index.json '%s'/*1-of-* .", fixture("safetensors-shards"),
           fixture("safetensors-shards"));
    assert_contains(refusal("."), "model-00002-of-00002.safetensors");
    write_text("model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
    assert_contains(refusal("."), "git lfs pull");
}
END_TEST

enum { LARGE = 3 * 1000 * 1000 };
static const TensorShape WRITTEN[] = {{"a \"quoted\" name", 1, {3}}, {"large", 2, {LARGE / 2, 2}}};

START_TEST(written_values_read_back) {
    Error error;
    g_autofree float *values = g_new(float, 3 + LARGE), *read = g_new(float, LARGE);
    for (size_t i = 0; i < 3 + LARGE; i++)
        values[i] = (float)i;
    g_autoptr(SafetensorsWriter) writer =
        safetensors_begin("model.safetensors", WRITTEN, 2, &error);
    assert_ok(writer && safetensors_append(writer, values, 5, &error) &&
                  safetensors_append(writer, values + 5, LARGE - 2, &error) &&
                  safetensors_finish(writer, &error),
              error);
    const Weights *weights = open_folder(".");
    assert_values(weights, WRITTEN[0].name, parse_json("[0, 1, 2]"));
    for (int again = 0; again < 2; again++)
        assert_ok(weights_read(weights, "large", read, LARGE, &error), error);
    ck_assert_mem_eq(read, values + 3, LARGE * sizeof *read);
}
END_TEST

START_TEST(an_unfinished_file_is_deleted) {
    Error error;
    SafetensorsWriter *writer = safetensors_begin("model.safetensors", WRITTEN, 2, &error);
    assert_ok(writer && safetensors_append(writer, (float[3]){0}, 3, &error), error);
    ck_assert(!safetensors_finish(writer, &error));
    safetensors_writer_free(writer);
    ck_assert(!g_file_test("model.safetensors", G_FILE_TEST_EXISTS));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("weights");
    TCase *tests = test_case(suite, "weights");
    tcase_add_loop_test(tests, every_layout_gives_pytorchs_values, 0, G_N_ELEMENTS(LAYOUTS));
    tcase_add_test(tests, a_wrong_request_names_the_tensor);
    tcase_add_loop_test(tests, a_file_cut_anywhere_is_refused, 0, G_N_ELEMENTS(FILES));
    tcase_add_loop_test(tests, a_header_that_lies_is_refused, 0, G_N_ELEMENTS(BAD_ENTRIES));
    tcase_add_test(tests, common_mistakes_are_named);
    tcase_add_test(tests, written_values_read_back);
    tcase_add_test(tests, an_unfinished_file_is_deleted);
    return suite;
}
