#include "pliant/render.h"

#include "io/disk.h"
#include "pliant/error.h"
#include "render/renderer.h"
#include "scene/validate.h"

#include <fmt/core.h>

namespace pl {
namespace {

constexpr std::size_t most_images = 600;

void validate(const RenderDef& def) {
    for (const int pixels : {def.width, def.height}) {
        if (pixels < 100 || pixels > RenderDef::max_pixels) {
            throw InputError(
                "size", fmt::format("a side must have from 100 to {} pixels; found {}", RenderDef::max_pixels, pixels));
        }
    }
    validate_direction(def.from, "from");
    validate_direction(def.up, "up");
    validate_finite(def.top.value_or(1), "top");
}

} // namespace

void render(const std::filesystem::path& folder, const std::filesystem::path& png, const RenderDef& def) {
    validate(def);
    if (is_there(png) && !is_own(png, [](std::string_view start) { return start.starts_with("\x89PNG"); })) {
        throw InputError("", "it is there already, and is not a picture; choose another name", png.string());
    }
    const std::vector<ListedFrame> all = list_frames(folder / "scene.pvd");
    if (all.empty()) {
        throw InputError("", "it has no frames; run the scene with some output.fields", folder.string());
    }
    if (def.frame < -std::ssize(all) || def.frame >= std::ssize(all)) {
        throw InputError("frame", fmt::format("they go from 0 to {}; found {}", all.size() - 1, def.frame),
                         folder.string());
    }
    const std::size_t last = def.frame < 0 ? all.size() + def.frame : def.frame;
    const std::size_t count = def.animate ? min(last + 1, most_images) : 1;
    std::vector<ListedFrame> chosen(count);
    for (std::size_t i = 0; i < count; ++i) {
        chosen[i] = all[count == 1 ? last : i * last / (count - 1)];
    }
    rendering::Renderer renderer(folder, std::move(chosen), def);
    Png file(count);
    for (std::size_t i = 0; i < count; ++i) {
        file.add(renderer.draw(i));
    }
    write_file(png, file.finish());
}

} // namespace pl
