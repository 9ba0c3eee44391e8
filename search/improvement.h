/* The Gaussian-process sampler: the points with the highest expected improvement. */
#pragma once

#include "search/evidence.h"

void improvement_propose(const Evidence *evidence, Proposals *proposals);
