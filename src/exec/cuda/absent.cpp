// Takes the place of the CUDA executor in a build without nvcc.
#include "exec/back_ends.h"
#include "pliant/error.h"

namespace pl {

std::vector<Gpu> find_gpus(std::string& why_none) {
    why_none = "this pliant was built without CUDA (put nvcc on the PATH and build again)";
    return {};
}

std::unique_ptr<Executor> make_cuda_executor(const Device& /*device*/) {
    std::string why_not;
    find_gpus(why_not);
    throw DeviceError(why_not);
}

} // namespace pl
