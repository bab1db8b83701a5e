// Takes the place of the CUDA executor in a build without nvcc.
#include "exec/back_ends.h"
#include "pliant/error.h"

namespace pl {
namespace {

constexpr const char* built_without_cuda = "this pliant was built without CUDA (put nvcc on the PATH, and build again "
                                           "on a machine with a GPU or with -DPLIANT_NATIVE=OFF)";

} // namespace

std::vector<Gpu> find_gpus(std::string& why_none) {
    why_none = built_without_cuda;
    return {};
}

std::unique_ptr<Executor> make_cuda_executor(const Device& /*device*/) {
    throw DeviceError(built_without_cuda);
}

void run_as_batch(Executor& /*executor*/, Index /*count*/, FunctionRef<void(Index)> /*task*/) {
    throw DeviceError(built_without_cuda);
}

GpuIdentity identify_gpu(int /*gpu*/) {
    throw DeviceError(built_without_cuda);
}

} // namespace pl
