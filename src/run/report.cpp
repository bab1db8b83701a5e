#include "run/report.h"

#include "base/text.h"
#include "io/disk.h"
#include "io/history.h"
#include "io/html/plot.h"
#include "pliant/error.h"
#include "pliant/version.h"
#include "render/renderer.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

namespace fs = std::filesystem;
using html::escaped, html::Point;
using Column = std::vector<double>;

constexpr std::size_t most_charts = 12; ///< Of each kind.

std::string chart(const Column& times, const std::vector<Column>& columns, const char* quantity,
                  const std::string& caption) {
    html::Axis time{"time"}, height{quantity};
    std::vector<std::vector<Point>> curves(columns.size());
    for (std::size_t row = 0; row < times.size(); ++row) {
        time.include(times[row]);
        for (std::size_t c = 0; c < columns.size(); ++c) {
            height.include(curves[c].emplace_back(times[row], columns[c][row]).y);
        }
    }
    html::Plot plot(time, height);
    constexpr std::array styles{"line", "line second", "line third"};
    for (std::size_t c = 0; c < curves.size(); ++c) {
        plot.line(curves[c], styles.at(c));
    }
    return plot.figure(caption);
}

std::string draw_curves(const Scene& scene, std::map<std::string, Column> history) {
    const Column& times = history["time"];
    std::vector<Column> energies;
    for (const char* kind : {".kinetic_energy", ".strain_energy"}) {
        Column& sum = energies.emplace_back(times.size());
        for (const std::string& body : scene.body_names()) {
            std::ranges::transform(sum, history[body + kind], sum.begin(), std::plus{});
        }
    }
    std::string charts =
        chart(times, energies, "energy", "Of all the bodies: kinetic energy in blue, and strain energy in orange.");
    bool more = false;
    const auto add = [&](const auto& defs, const char* quantity) {
        for (const auto& def : std::span(defs).first(min(defs.size(), most_charts))) {
            const std::string stem = fmt::format("{}.{}", def.name, quantity);
            const std::vector<Column> axes{history[stem + ".x"], history[stem + ".y"], history[stem + ".z"]};
            charts += chart(times, axes, quantity,
                            fmt::format("{}: x in blue, y in orange, z in green. It ends at {}.", stem,
                                        format_point(axes[0].at(times.size() - 1), axes[1].at(times.size() - 1),
                                                     axes[2].at(times.size() - 1))));
        }
        more = more || defs.size() > most_charts;
    };
    add(scene.supports(), "force");
    add(scene.colliders(), "force");
    add(scene.ties(), "force");
    add(scene.probes(), "displacement");
    std::vector<JointDef> moving;
    std::ranges::copy_if(scene.joints(), std::back_inserter(moving),
                         [](const JointDef& def) { return def.type != JointType::fixed; });
    for (const JointDef& joint : std::span(moving).first(min(moving.size(), most_charts))) {
        const Column& values = history[joint.name + ".position"];
        charts += chart(times, {values}, joint.type == JointType::slider ? "position" : "degrees",
                        fmt::format("{}.position. It ends at {:.4g}.", joint.name, values.at(times.size() - 1)));
    }
    add(scene.joints(), "force");
    add(moving, "torque");
    const auto add_stress = [&](const std::string& column) {
        if (const Column& values = history[column]; !values.empty()) { // An earlier release wrote none.
            charts += chart(times, {values}, "stress", fmt::format("{}. It ends at {:.4g}.", column, values.back()));
        }
    };
    for (const ProbeDef& probe : std::span(scene.probes()).first(min(scene.probes().size(), most_charts))) {
        add_stress(probe.name + ".von_mises");
    }
    for (const std::string& body : std::span(scene.body_names()).first(min(scene.bodies().size(), most_charts))) {
        add_stress(body + ".max_von_mises");
    }
    more = more || scene.bodies().size() > most_charts;
    return fmt::format("<h2>Energy, forces and stresses</h2>\n<div class=\"charts\">{}</div>\n{}", charts,
                       more ? "<p>history.csv has the others.</p>\n" : "");
}

std::string judge(const StressError& error) {
    if (error.singular) {
        return "Singular: it is at a sharp inner corner, or the edge of a support, a load or a material, and grows as "
               "the mesh is refined. Round the corner, or read the stress further off.";
    }
    return fmt::format(error.at_peak <= StressError::settled
                           ? fmt::runtime("Settled, to about {:.1f}%.")
                           : fmt::runtime("Unsettled: it may be {:.0f}% off. Refine the mesh there."),
                       100 * error.at_peak);
}

std::string tabulate_peaks(std::span<const TimedPeak> peaks) {
    std::string rows;
    for (const auto& [body, time, peak] : peaks) {
        rows += fmt::format("<tr><td>{}</td><td>{:.4g}</td><td>{:.6g}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
                            escaped(body), peak.von_mises, time, format_point(peak.point),
                            peak.error ? judge(*peak.error) : "",
                            peak.error ? fmt::format("{:.1f}%", 100 * peak.error->in_energy) : "");
    }
    return rows.empty() ? ""
                        : "<h2>Peak stress</h2>\n<table>\n<tr><th>body</th><th>von Mises</th><th>time</th><th>place at "
                          "the start</th>"
                          "<th>the peak</th><th>error in energy</th></tr>\n" +
                              rows + "</table>\n";
}

/// Up is against the scene's last gravity.
std::string draw_pictures(const Scene& scene, const fs::path& folder) try {
    const std::vector<ListedFrame> frames = list_frames(folder / "scene.pvd");
    if (frames.empty()) {
        return "<p>There are no pictures, since no arrays were written.</p>\n";
    }
    RenderDef def{.width = 560, .height = 420};
    if (const Vec3 down = scene.def().gravity.at(scene.def().time.end); abs(down.y) < max_norm(down)) {
        def.up = abs(down.z) > abs(down.x) ? Vec3{0, 0, -down.z} : Vec3{-down.x, 0, 0};
        def.from = 0.4 * normalized(def.up) + (def.up.z != 0 ? Vec3{0.35, -1, 0} : Vec3{0, 0.35, 1});
    }
    rendering::Renderer renderer(folder, {frames.front(), frames.back()}, def);
    std::string pictures;
    for (std::size_t frame = 0; frame < min<std::size_t>(frames.size(), 2); ++frame) {
        Png png(1);
        png.add(renderer.draw(frame));
        pictures += html::picture(png.finish(), frame == 0 ? "The first frame." : "The last frame.");
    }
    return "<div class=\"pair\">" + pictures + "</div>\n";
} catch (const InputError& error) { // The results are whole without them.
    return "<p>There are no pictures: " + escaped(error.what()) + "</p>\n";
}

} // namespace

void write_report(const Scene& scene, const Summary& summary, const fs::path& folder) {
    constexpr std::array statuses{"finished", "failed", "was interrupted"};
    std::string body =
        fmt::format("<p>The run <b>{}</b>. Its frames reach time {:.6g} of {:.6g}. It has {} particles, {} "
                    "elements and {} rigid bodies, and took {} steps with pliant {}.</p>\n",
                    statuses.at(static_cast<std::size_t>(summary.status)), summary.time, scene.def().time.end,
                    summary.statistics.particles, summary.statistics.elements, summary.statistics.rigid_bodies,
                    summary.statistics.steps, version());
    if (summary.status == Summary::Status::failed) {
        body += "<div class=\"alert\"><p>" + escaped(summary.error) + "</p></div>\n";
    }
    for (const std::string& warning : summary.warnings) {
        body += "<p><b>Warning:</b> " + escaped(warning) + ".</p>\n";
    }
    if (summary.frames > 0) {
        body += draw_pictures(scene, folder) + tabulate_peaks(summary.peaks) +
                draw_curves(scene, read_history(folder / "history.csv", summary.frames));
    }
    // Results do not depend on their folder's name, so the first body tells one report from another.
    write_file(folder / "report.html", html::page("pliant run: " + scene.body_names().front(), body));
}

} // namespace pl
