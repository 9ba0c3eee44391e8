/* The one case list: every operation against a float64 reference, whose gradients are in turn
 * checked by finite differences. It reaches a back end only through the table. */
#pragma once

#include <check.h>

#include "kernels/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    TINY,   /* quick even where a GPU is emulated */
    MEDIUM, /* spans several threads and blocks; from here on, each case must repeat bit for bit */
    LARGE,  /* the shapes of real models */
} CaseSize;

typedef struct {
    Kernels *kernels;
    CaseSize largest;
} BackEnd;

/* The program defines this. Each test calls it in its own process, and closes the table. */
BackEnd open_back_end(int variant);

/* One test for each operation and each variant from 0 up to `variants`. */
Suite *kernel_suite(const char *name, int variants);

#ifdef __cplusplus
}
#endif
