// What a solve tells the outside while it runs.
#pragma once

#include "dynamics/step.h"
#include "field/archive.h"

#include <functional>
#include <set>

namespace pl::dynamics {

class Monitor {
public:
    /// It is called in each iteration of a linear solve, and may throw to abort the solve.
    std::function<void()> on_iteration = [] {};

    /// Each `kind` is given once for a body.
    void warn(const std::string& body, const std::string& kind, const std::string& rest);
    void warn_of_buckling(const std::string& body, const LoadPoint& load_point);
    /// The warnings since the last call.
    std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

    void serialize(const Archive& archive);

private:
    std::set<std::string> warned_; ///< How each warning began.
    std::vector<std::string> warnings_;
};

/// In words.
std::string when(const LoadPoint& load_point);

} // namespace pl::dynamics
