/* fthpo-trainer, which the trial runner starts: "The built-in trainer" in docs/protocols.md. */
#include <stdio.h>

#include "trial-runner/finetune/crash.h"
#include "trial-runner/finetune/data/describe.h"
#include "trial-runner/finetune/data/prepare.h"
#include "trial-runner/finetune/training/train.h"

typedef bool Mode(const char *search_dir, Channel *channel, Error *error);

static Mode *mode_named(const char *name) {
    static const struct {
        const char *name;
        Mode *run;
    } modes[] = {{"prepare", prepare_search}, {"train", train_trial}, {"score", score_model}};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (g_str_equal(name, modes[i].name))
            return modes[i].run;
    return NULL;
}

static int describe(const char *path) {
    Error error = {0};
    g_autoptr(Json) description = describe_file(path, &error);
    g_autofree char *text = description ? json_print(description) : NULL;
    fprintf(text ? stdout : stderr, "%s\n", text ? text : error.message);
    return text ? 0 : 2;
}

int main(int argc, char **argv) {
    if (argc == 3 && g_str_equal(argv[1], "describe"))
        return describe(argv[2]);
    Mode *mode = argc == 3 ? mode_named(argv[1]) : NULL;
    if (!mode) {
        fputs("usage: fthpo-trainer prepare|train|score SEARCH_DIR, or describe FILE\n", stderr);
        return 2;
    }
    Error error = {0};
    g_autoptr(Channel) channel = channel_open(&error);
    if (!channel) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    crash_report_to(channel);
    bool done = mode(argv[2], channel, &error);
    if (!done)
        channel_failure(channel, &error);
    crash_report_to(NULL);
    return done ? 0 : error.kind == ERROR_INPUT ? 2 : 1;
}
