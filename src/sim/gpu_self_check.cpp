#include "sim/gpu_self_check.h"

#include "exec/back_ends.h"
#include "exec/tasks.h"
#include "mpm/step_control.h"
#include "pliant/error.h"
#include "pliant/simulation.h"
#include "pliant/version.h"

#include <fmt/core.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace pl {
namespace {

constexpr int self_check_steps = mpm::StepControl::periodic_work_steps; // So that the periodic work is checked too.
constexpr double self_check_step = 2e-4;

/// Rubber, sand and water are thrown at a floor with friction, and the water lands on the rubber. They travel far
/// enough to be sorted again, so every kernel of a usual time step has its part in the result.
Scene particle_check_scene() {
    Scene scene({.time = {.end = self_check_steps * self_check_step, .step = self_check_step},
                 .gravity = Vec3{0, -9.81, 0},
                 .mpm = {.cell = 0.01},
                 .output = {std::vector<std::string>{"displacement", "velocity"}}});
    const auto add = [&](const char* name, const Vec3& corner, const Material& material, const Vec3& velocity) {
        scene.add_particles({name, Box{corner, corner + Vec3{0.04, 0.03, 0.04}}, material, velocity});
    };
    add("rubber", {0, 0.004, 0}, NeoHookean{.density = 1000, .young = 1e5, .poisson = 0.3}, {3, -2, 0});
    add("water", {0, 0.034, 0}, Fluid{.density = 1000, .bulk = 1e5, .viscosity = 1e-3}, {3, -2, 0});
    // The spin makes all the sand yield at once. In plain flight rounding would decide which grains do, and so have
    // F-bar.
    scene.add_particles({.name = "sand",
                         .shape = Box{{0, 0.004, 0.08}, {0.04, 0.034, 0.12}},
                         .material = DruckerPrager{.density = 1500, .young = 1e5, .poisson = 0.3, .friction_angle = 30},
                         .velocity = {3, -2, 0},
                         .angular_velocity = {0, 20, 0}});
    scene.add_collider({.name = "floor", .shape = Plane{}, .friction = 0.3});
    return scene;
}

/// A quadratic block and a linear one sag and slide on a floor, beside a rigid ball that rolls.
Scene dynamics_check_scene() {
    Scene scene({.time = {.end = 0.004, .step = 0.002},
                 .gravity = Vec3{2, -9.81, 0},
                 .output = {std::vector<std::string>{"displacement", "velocity"}}});
    for (const int order : {1, 2}) {
        scene.add_solid({.name = order == 1 ? "linear block" : "quadratic block",
                         .shape = Box{{0, 0, 0.1 * order}, {0.04, 0.04, 0.1 * order + 0.04}},
                         .material = NeoHookean{.density = 1000, .young = 1e4, .poisson = 0.3},
                         .velocity = {0.5, 0, 0},
                         .order = order,
                         .element_size = 0.02});
    }
    scene.add_rigid({.name = "ball", .shapes = {Sphere{{0, 0.02, 0}, 0.02}}, .density = 1000, .velocity = {0.5, 0, 0}});
    scene.add_collider({.name = "floor", .shape = Plane{}, .friction = 0.3});
    return scene;
}

Snapshot run_self_check(const Scene& scene, const Device& device) {
    Simulation simulation(scene, device);
    try {
        // With wrong speeds the time step could shrink without end.
        simulation.advance_to(scene.def().time.end,
                              [&] { return simulation.statistics().steps < 4 * std::int64_t{self_check_steps}; });
        return simulation.snapshot();
    } catch (const SimulationError&) { // Its advice would be taken to be about the user's scene.
        throw DeviceError("the simulation of a test scene diverged");
    }
}

/// The norm of the difference, over that of `expected`.
double relative_difference(const std::vector<float>& expected, const std::vector<float>& found) {
    if (found.size() != expected.size()) {
        return HUGE_VAL;
    }
    double difference = 0, size = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        difference += std::pow(double{found[i]} - expected[i], 2);
        size += std::pow(double{expected[i]}, 2);
    }
    return std::sqrt(difference / size);
}

void require_agreement(const Snapshot& cpu, const Snapshot& gpu) {
    const auto require_small = [](double difference, const std::string& what) {
        constexpr double tolerance = 1e-3; // Rounding alone gives under 1e-6.
        if (!(difference < tolerance)) {
            throw DeviceError(
                fmt::format("in a test scene, {} differs from the CPU's by {:.2g}%", what, 100 * difference));
        }
    };
    for (std::size_t b = 0; b < cpu.bodies.size(); ++b) {
        for (std::size_t a = 0; const DataArray& array : cpu.bodies[b].point_arrays) {
            const auto& found = std::get<std::vector<float>>(gpu.bodies[b].point_arrays[a++].values);
            require_small(relative_difference(std::get<std::vector<float>>(array.values), found),
                          fmt::format("the {} of the {}", array.name, cpu.bodies[b].name));
        }
    }
    const Vec3 force = cpu.colliders[0].reaction.force;
    require_small(length(gpu.colliders[0].reaction.force - force) / length(force), "the force on the floor");
}

/// The program or the shared library that holds this code, and with it the kernels.
std::filesystem::path own_binary() {
    std::string name;
    const auto look_in = [](dl_phdr_info* binary, std::size_t /*size*/, void* found) {
        const auto own = reinterpret_cast<std::uintptr_t>(&own_binary) - binary->dlpi_addr;
        for (const auto& segment : std::span(binary->dlpi_phdr, binary->dlpi_phnum)) {
            if (segment.p_type == PT_LOAD && own - segment.p_vaddr < segment.p_memsz) {
                *static_cast<std::string*>(found) = binary->dlpi_name;
            }
        }
        return 0;
    };
    dl_iterate_phdr(look_in, &name);
    return name.empty() ? "/proc/self/exe" : name;
}

/// Empty if the user has none.
std::filesystem::path cache_folder() {
    for (const auto& [variable, within] : {std::pair{"XDG_CACHE_HOME", "pliant"}, {"HOME", ".cache/pliant"}}) {
        if (const char* value = std::getenv(variable); value != nullptr && value[0] == '/') {
            return std::filesystem::path(value) / within;
        }
    }
    return {};
}

/// The file that says that a card has passed with a binary. Its text must match, so a new driver or build voids it.
/// If it cannot be read or written, the check is only run again.
class PassRecord {
public:
    PassRecord(int gpu, SelfCheck kind, Index runs) {
        namespace fs = std::filesystem;
        const auto [card, driver] = identify_gpu(gpu);
        std::error_code unknown;
        const fs::path binary = fs::canonical(own_binary(), unknown), folder = cache_folder();
        text_ = fmt::format("{} with {} passed the self-check of pliant {} in {}, of {} bytes and time {}", card,
                            driver, version(), binary.string(), fs::file_size(binary, unknown),
                            fs::last_write_time(binary, unknown).time_since_epoch().count());
        if (!unknown && !folder.empty()) {
            file_ = folder / fmt::format("gpu-{:016x}{}-{}.txt", std::hash<std::string>{}(card + binary.string()),
                                         kind == SelfCheck::dynamics ? "-dynamics" : "", runs);
        }
    }

    bool exists() const {
        std::string line;
        return std::getline(std::ifstream(file_), line) && line == text_;
    }

    void write() const {
        std::error_code ignored;
        std::filesystem::create_directories(file_.parent_path(), ignored);
        std::ofstream(file_) << text_ << '\n';
    }

private:
    std::filesystem::path file_;
    std::string text_;
};

} // namespace

void require_working_gpu(int gpu, SelfCheck kind, bool for_study) {
    for (Index runs = 1; runs <= (for_study ? 2 : 1); ++runs) {
        if (const PassRecord record(gpu, kind, runs); !record.exists()) {
            const Scene scene = kind == SelfCheck::particles ? particle_check_scene() : dynamics_check_scene();
            const Snapshot expected = run_self_check(scene, Device::cpu(1));
            const Device device{.backend = Backend::cuda, .threads = 1, .gpu = gpu};
            for_each_task(*make_executor(device), runs,
                          [&](Index) { require_agreement(expected, run_self_check(scene, device)); });
            record.write();
        }
    }
}

} // namespace pl
