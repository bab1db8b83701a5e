// Everything that pliant throws derives from pl::Error.
#pragma once

#include <stdexcept>
#include <string>

namespace pl {

class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A scene, a file or an argument is wrong. Nothing has been changed or written.
class InputError : public Error {
public:
    /// `place` is a path into the scene, such as `materials.jelly.young`, or a line of a file.
    InputError(std::string place, std::string problem, std::string file = {});

    const std::string& file() const { return file_; }
    const std::string& place() const { return place_; }
    const std::string& problem() const { return problem_; }

    /// The same error, blamed on `file` unless it names one already.
    InputError in_file(const std::string& file) const;

private:
    std::string place_, problem_, file_;
};

/// The simulation went wrong and cannot go on.
class SimulationError : public Error {
public:
    SimulationError(double time, std::string body, const std::string& cause);

    double time() const { return time_; }
    const std::string& body() const { return body_; }

private:
    double time_;
    std::string body_;
};

/// The GPU is missing, full or has failed.
class DeviceError : public Error {
public:
    using Error::Error;
};

/// A result could not be written. What was written before is intact.
class OutputError : public Error {
public:
    using Error::Error;
};

} // namespace pl
