#include "pliant/files.h"
#include "render/renderer.h"
#include "support/testing.h"

using namespace pl;

namespace {

/// Two frames of two tetrahedra, whose cells have the values 0 and 1. The second is nearer, and moves over the first.
void write_series(const std::filesystem::path& folder) {
    VtkSeries series(folder);
    for (const double x : {1.0, 0.0}) {
        BodySnapshot body{
            .name = "pair", .totals = {}, .has_points = true, .points = {}, .point_arrays = {}, .order = 1};
        for (const Vec3 start : {Vec3{0, 0, 0}, Vec3{x, 0, 2}}) {
            for (const Vec3 corner : {Vec3{0, 0, 0}, Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
                body.elements.push_back(static_cast<std::uint32_t>(body.points.size()));
                body.points.push_back(start + corner);
            }
        }
        body.element_arrays.push_back({"von_mises", 1, std::vector{0.0F, 1.0F}});
        series.write({.time = 1 - x, .bodies = {body}, .probes = {}, .colliders = {}});
    }
}

/// Of the pixels below the legend: the area that is blue, and that which is red.
std::pair<double, double> areas_in(const Image& image) {
    std::pair<double, double> areas;
    for (std::size_t i = std::size_t{3} * 40 * image.width; i < image.bytes.size(); i += 3) {
        areas.first += image.bytes[i + 2] > image.bytes[i] + 40 ? 1 : 0;
        areas.second += image.bytes[i] > image.bytes[i + 2] + 40 ? 1 : 0;
    }
    return areas;
}

} // namespace

TEST_CASE("a picture has the areas and colours of its cells, and the nearer hides the further", "[render]") {
    const TemporaryFolder folder;
    write_series(folder.path());
    rendering::Renderer renderer(folder.path(), list_frames(folder.path() / "scene.pvd"),
                                 {.from = {0, 0, 1}, .width = 428, .height = 400});
    const double triangle = 200.0 * 200 / 2; // Two of them fill the width, less the margins.
    const auto [blue, red] = areas_in(renderer.draw(0));
    CHECK(blue == Approx(triangle).epsilon(0.02));
    CHECK(red == Approx(triangle).epsilon(0.02));
    const auto [hidden, front] = areas_in(renderer.draw(1));
    CHECK(hidden == 0);
    CHECK(front == Approx(triangle).epsilon(0.02));
}

TEST_CASE("what cannot be drawn is refused with the cause, and no picture is left", "[render]") {
    const TemporaryFolder folder;
    write_series(folder.path());
    const auto refusal = [&](const RenderDef& def) {
        return message_of([&] { render(folder.path(), folder.path() / "a.png", def); });
    };
    CHECK_THAT(refusal({.color = "von_mise"}), Mentions("did you mean von_mises"));
    CHECK_THAT(refusal({.frame = 2}), Mentions("from 0 to 1"));
    CHECK_THAT(refusal({.from = {}}), Mentions("from"));
    CHECK_THAT(refusal({.width = 100'000}), Mentions("4096"));
    const std::string whole = folder.read("frames/0-pair.0001.vtu");
    for (const std::string& damaged :
         {whole.substr(0, whole.size() / 2), replaced(whole, "Float64", "Float32"), std::string()}) {
        folder.write("frames/0-pair.0001.vtu", damaged);
        CHECK_THAT(refusal({}), Mentions("0-pair.0001.vtu") && Mentions("damaged"));
    }
    CHECK(!std::filesystem::exists(folder.path() / "a.png"));
}
