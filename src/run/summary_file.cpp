#include "run/summary_file.h"

#include "io/disk.h"
#include "pliant/version.h"

#include <nlohmann/json.hpp>

namespace pl {

void write_summary(const Summary& summary, const std::filesystem::path& file) {
    using Json = nlohmann::ordered_json;
    constexpr std::array statuses{"finished", "failed", "interrupted"};
    const bool on_gpu = summary.device.backend == Backend::cuda;
    const auto& [setup, simulate, write] = summary.seconds;
    Json json{{"status", statuses.at(static_cast<std::size_t>(summary.status))},
              {"pliant", version()},
              {"backend", on_gpu ? "cuda" : "cpu"},
              {"threads", summary.device.threads},
              {"time", summary.time},
              {"frames", summary.frames},
              {"steps", summary.statistics.steps},
              {"sorts", summary.statistics.sorts},
              {"particles", summary.statistics.particles},
              {"elements", summary.statistics.elements},
              {"nodes", summary.statistics.nodes},
              {"rigid_bodies", summary.statistics.rigid_bodies},
              {"newton_iterations", summary.statistics.newton_iterations},
              {"linear_iterations", summary.statistics.linear_iterations},
              {"seconds",
               {{"setup", setup},
                {"simulate", simulate},
                {"write", write},
                {"contact", summary.statistics.contact_seconds},
                {"checkpoint", summary.checkpoint_seconds}}},
              {"warnings", summary.warnings}};
    for (const auto& [body, time, peak] : summary.peaks) {
        Json& own = json["peaks"][body] = {
            {"max_von_mises", peak.von_mises}, {"time", time}, {"at", {peak.point.x, peak.point.y, peak.point.z}}};
        if (peak.error) {
            own["peak_error"] = peak.error->at_peak;
            own["energy_error"] = peak.error->in_energy;
            own["verdict"] = peak.error->verdict();
        }
    }
    if (summary.resumed_at) {
        json["resumed_at"] = *summary.resumed_at;
    }
    if (!on_gpu) {
        json["instruction_set"] = summary.device.instruction_set;
    }
    if (summary.status == Summary::Status::failed) {
        json["error"] = summary.error;
    }
    write_file(file, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

} // namespace pl
