/* The tree-structured Parzen estimator (Bergstra et al., 2011), with kernels over whole points. */
#pragma once

#include "search/evidence.h"

void tpe_propose(const Evidence *evidence, Proposals *proposals);
