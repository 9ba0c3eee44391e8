#include "web/page/page.h"

#include <string.h>

static const PageFile files[] = {
#include "page_files.inc"
};

const PageFile *page_file(const char *url_path) {
    const char *wanted = strcmp(url_path, "/") == 0 ? "/index.html" : url_path;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (strcmp(files[i].url_path, wanted) == 0)
            return &files[i];
    return NULL;
}
