/* The progress page's files, which the build embeds as they are. They hold no user's data, so they
 * need no token. They use no inline script or style, and load nothing from elsewhere. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *url_path;
    const char *content_type;
    const unsigned char *bytes;
    size_t size;
} PageFile;

/* "/" is the index. NULL where the page has no such file. */
const PageFile *page_file(const char *url_path);
