#pragma once

#include "pliant/exec/executor.h"

#include <cuda_runtime.h>

namespace pl {

/// Throws DeviceError unless `status` is success.
void check_cuda(cudaError_t status, const char* doing);

/// The stream of a CUDA executor. Also makes its GPU the calling thread's current one.
cudaStream_t stream_of(Executor& executor);

template <class... Parameters, class... Arguments>
void launch(cudaStream_t stream, void (*kernel)(Parameters...), Index blocks, Index threads,
            const Arguments&... arguments) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(blocks);
    config.blockDim = dim3(threads);
    config.stream = stream;
    check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

/// Queues a kernel on the executor's stream. A launch of no blocks does nothing.
template <class... Parameters, class... Arguments>
void launch(Executor& executor, void (*kernel)(Parameters...), Index blocks, Index threads,
            const Arguments&... arguments) {
    if (blocks > 0) {
        launch(stream_of(executor), kernel, blocks, threads, arguments...);
    }
}

} // namespace pl
