#include "dynamics/monitor.h"

#include "base/text.h"

#include <fmt/core.h>

namespace pl::dynamics {

void Monitor::warn(const std::string& body, const std::string& kind, const std::string& rest) {
    if (warned_.insert(body + " " + kind).second) {
        warnings_.push_back(fmt::format("body {} {} {}", quote(body), kind, rest));
    }
}

void Monitor::warn_of_buckling(const std::string& body, const LoadPoint& load_point) {
    warn(body, "buckles", when(load_point) + ". It may go another way in reality; a small side load would choose one");
}

void Monitor::serialize(const Archive& archive) {
    std::vector<std::string> warned(warned_.begin(), warned_.end());
    archive.texts("warned", warned);
    warned_.insert(warned.begin(), warned.end());
}

std::string when(const LoadPoint& load_point) {
    return load_point.load_factor < 1
               ? fmt::format("at {:.3g}% of the loads that it has from the start", 100 * load_point.load_factor)
               : fmt::format("at time {:.6g}", load_point.time);
}

} // namespace pl::dynamics
