/* The functions that fill the table. kernels/kernels.h has their contracts. */
#pragma once

#include "kernels/kernels.h"

#define TABLE_ENTRIES(EACH)                                                                        \
    EACH(allocate);                                                                                \
    EACH(release);                                                                                 \
    EACH(available_bytes);                                                                         \
    EACH(upload);                                                                                  \
    EACH(download);                                                                                \
    EACH(synchronize);                                                                             \
    EACH(zero);                                                                                    \
    EACH(convert);                                                                                 \
    EACH(product);                                                                                 \
    EACH(column_sums);                                                                             \
    EACH(move_rows);                                                                               \
    EACH(embed);                                                                                   \
    EACH(embed_backward);                                                                          \
    EACH(activation);                                                                              \
    EACH(activation_backward);                                                                     \
    EACH(norm);                                                                                    \
    EACH(norm_backward);                                                                           \
    EACH(attention);                                                                               \
    EACH(attention_backward);                                                                      \
    EACH(loss);                                                                                    \
    EACH(top_k);                                                                                   \
    EACH(gradient_norm);                                                                           \
    EACH(adamw)

/* Declares cuda_allocate, cuda_release and so on, each with the type that the table gives it. */
#define DECLARE_ENTRY(name) __typeof__(*Kernels::name) cuda_##name
TABLE_ENTRIES(DECLARE_ENTRY);
