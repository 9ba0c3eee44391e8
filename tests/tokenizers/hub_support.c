#include "tests/tokenizers/hub_support.h"

#include "tests/support/support.h"
#include "trial-runner/finetune/hub/hub.h"

MockHub *start_hub(void) {
    static const char *const unset[] = {"HF_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH",
                                        "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"};
    MockHub *hub = mock_hub_start();
    for (size_t i = 0; i < G_N_ELEMENTS(unset); i++)
        g_unsetenv(unset[i]);
    g_setenv("no_proxy", "*", true);
    g_setenv("HF_HOME", scratch_path("hf"), true);
    g_setenv("HF_ENDPOINT", hub->url, true);
    mock_hub_put(hub, "config.json", "{}");
    mock_hub_put(hub, "tokenizer_config.json", "{\"do_lower_case\": false}");
    mock_hub_put(hub, "tokenizer.json", "{\"model\": {}}");
    mock_hub_put(hub, "vocab.txt", "[UNK]");
    mock_hub_put(hub, "model.safetensors", WEIGHTS);
    mock_hub_put(hub, "pytorch_model.bin", "the same weights, pickled");
    return hub;
}

const char *fetch(const char *model, bool weights) {
    Error error;
    char *folder = hub_fetch(&(HubRequest){model, ".", weights}, &error);
    assert_ok(folder, error);
    return test_keep(folder, g_free);
}
