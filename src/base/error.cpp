#include "pliant/error.h"

#include <fmt/core.h>

#include <utility>

namespace pl {
namespace {

std::string label(const std::string& text) {
    return text.empty() ? text : text + ": ";
}

} // namespace

InputError::InputError(std::string place, std::string problem, std::string file)
    : Error(label(file) + label(place) + problem), place_(std::move(place)), problem_(std::move(problem)),
      file_(std::move(file)) {}

InputError InputError::in_file(const std::string& file) const {
    return {place_, problem_, file_.empty() ? file : file_};
}

SimulationError::SimulationError(double time, std::string body, const std::string& cause)
    : Error(fmt::format("at time {:.6g}, body \"{}\" {}", time, body, cause)), time_(time), body_(std::move(body)) {}

} // namespace pl
