/* The model-based samplers, by the spec's name for them. */
#pragma once

#include "search/evidence.h"

void propose(SamplerKind sampler, const Evidence *evidence, Proposals *proposals);
