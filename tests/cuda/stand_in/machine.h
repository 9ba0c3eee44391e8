/* What the stand-in's own files share about the machine that they play. */
#pragma once

#include "tests/cuda/stand_in/cuda_runtime.h"

namespace stand_in {

int capability();
size_t memory_bytes();
/* Keeps the error for cudaGetLastError, and returns it. */
cudaError_t record(cudaError_t error);
void count_wait();
/* The default stream would not be ordered with a non-blocking one. */
void require_stream(cudaStream_t stream);

} // namespace stand_in
