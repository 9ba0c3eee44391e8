/* Attention's terms for the distance between a query and a key: T5's bias, or DeBERTa's products
 * with position vectors. The steps are listed in the order of their calls. */
#pragma once

#include "kernels/cpu/head.h"

typedef struct {
    void (*start_head)(Head *head);
    /* Adds to `scores`, while `turned` holds the block's scaled queries. */
    void (*add)(const Head *head);
    /* From `d_scores`, adds to the unscaled dq in `result`. */
    void (*block_backward)(const Head *head);
    /* Adds to the unscaled `dk`. */
    void (*head_backward)(const Head *head);
    /* Hands over the gradients in `sums`, once all workers' are added there. */
    void (*finish)(Head *head);
} RelativeSteps;

#define relative_steps ISA_NAME(relative_steps)
#define relative_start ISA_NAME(relative_start)

/* NULL where there are no such terms. */
const RelativeSteps *relative_steps(const Attention *attention);
/* Once for each worker, before the steps. */
void relative_start(const Head *head);
