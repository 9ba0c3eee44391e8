/* The points at which a Gaussian process expects the most improvement. */
#pragma once

#include "search/gp.h"

void improvement_propose(const Gp *gp, Proposals *proposals);
