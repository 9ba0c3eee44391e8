/* A Gaussian process fitted to an Evidence's results, on a scale that outliers can't dominate. */
#pragma once

#include "search/gp.h"

/* Free it with g_free. NULL where the kernel matrix can't be factored. */
Gp *surrogate_fit(const Evidence *evidence);
