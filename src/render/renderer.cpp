#include "render/renderer.h"

#include "base/text.h"
#include "geometry/across.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pl::rendering {
namespace {

constexpr double legend_height = 40, margin = 14;
constexpr Color plain{0.62F, 0.72F, 0.88F};

/// Its rows point right, down and to the camera.
Mat3 axes_for(const RenderDef& def) {
    const Vec3 out = normalized(def.from), side = cross(normalized(def.up), out);
    const Vec3 right = length(side) > 1e-6 ? normalized(side) : across_from(out);
    return {right, cross(right, out), out};
}

/// The spacing of the points, estimated from the distance of a few to their eighth nearest neighbour. Zero if there are
/// too few.
double spacing_of(const std::vector<Vec3>& points) {
    constexpr std::size_t neighbours = 8, readings = 15;
    if (points.size() <= neighbours) {
        return 0;
    }
    std::array<double, readings> reaches{};
    for (std::size_t r = 0; r < readings; ++r) {
        const Vec3 center = points[(2 * r + 1) * points.size() / (2 * readings)];
        std::array<double, neighbours + 1> nearest{};
        nearest.fill(HUGE_VAL);
        for (const Vec3& point : points) {
            if (const double square = dot(point - center, point - center); square < nearest.back()) {
                nearest.back() = square;
                std::ranges::sort(nearest);
            }
        }
        reaches[r] = sqrt(nearest.back());
    }
    std::ranges::sort(reaches);
    return reaches[readings / 3] / 1.24; // A ball of that radius holds eight cubes of side 1.
}

/// A rigid body's triangles have arrays.
bool is_collider(const Block& block) {
    return block.cell_points == 3 && block.arrays.empty();
}

} // namespace

Renderer::Renderer(const std::filesystem::path& folder, std::vector<ListedFrame> frames, const RenderDef& def)
    : def_(def), frames_(std::move(frames)), camera_{axes_for(def), {}} {
    def_.color = def.color.empty() ? "von_mises" : def.color;
    if (const auto index = folder / scenery_folder / "scene.pvd"; std::filesystem::exists(index)) {
        for (const ListedFrame& frame : list_frames(index)) {
            for (const std::filesystem::path& file : frame.files) {
                collider_bounds_.push_back(view_bounds(scenery_.emplace_back(read_block(file, ""))));
            }
        }
    }
    const std::set<std::string> arrays = scan_frames();
    if (scale_.empty() && !def.color.empty()) {
        const std::vector<std::string> names(arrays.begin(), arrays.end());
        throw InputError(
            "color", fmt::format("the frames have no array named {}; {}", quote(def.color), suggest(def.color, names)));
    }
}

std::vector<Block> Renderer::read(std::size_t frame) const {
    std::vector<Block> blocks;
    for (const std::filesystem::path& file : frames_[frame].files) {
        blocks.push_back(read_block(file, def_.color));
    }
    return blocks;
}

std::set<std::string> Renderer::scan_frames() {
    Bounds bodies;
    std::set<std::string> arrays;
    for (std::size_t frame = 0; frame < frames_.size(); ++frame) {
        std::vector<Block> blocks = read(frame);
        for (std::size_t part = 0; part < blocks.size(); ++part) {
            const Block& block = blocks[part];
            if (is_collider(block)) {
                collider_bounds_.push_back(view_bounds(block));
                continue;
            }
            bodies = bodies.with(view_bounds(block));
            scale_.include(block.values);
            arrays.insert(block.arrays.begin(), block.arrays.end());
            if (block.cell_points == 1 && block.points.size() > 2 * spacings_[part].first) {
                spacings_[part] = {block.points.size(), spacing_of(block.points)};
            }
        }
        if (frames_.size() <= 2) {
            cached_.push_back(std::move(blocks));
        }
    }
    scale_.round_range(def_.top);
    fit_camera(bodies.min.x <= bodies.max.x ? bodies : Bounds{{}, {}});
    return arrays;
}

Bounds Renderer::view_bounds(const Block& block) const {
    Bounds bounds;
    for (const Vec3& point : block.points) {
        bounds = bounds.with(camera_(point));
    }
    return bounds;
}

/// The view includes the bodies, and each collider that would not make them much smaller.
void Renderer::fit_camera(const Bounds& bodies) {
    const auto zoom_for = [&](const Bounds& bounds) {
        const double zoom = min((def_.width - 2 * margin) / bounds.size().x,
                                (def_.height - legend_height - 2 * margin) / bounds.size().y);
        return zoom < 1e200 ? zoom : 1;
    };
    Bounds shown = bodies;
    for (const Bounds& collider : collider_bounds_) {
        shown = zoom_for(shown.with(collider)) > 0.7 * zoom_for(bodies) ? shown.with(collider) : shown;
    }
    const Vec3 middle{def_.width / 2.0, (def_.height + legend_height) / 2, 0};
    camera_ = {zoom_for(shown) * camera_.linear, middle - zoom_for(shown) * shown.center()};
}

Image Renderer::draw(std::size_t frame) {
    const std::vector<Block> fresh = cached_.empty() ? read(frame) : std::vector<Block>{};
    const std::vector<Block>& blocks = cached_.empty() ? fresh : cached_[frame];
    Canvas canvas(def_.width, def_.height);
    for (std::size_t part = 0; part < blocks.size(); ++part) {
        if (blocks[part].cell_points == 1) {
            draw_particles(canvas, blocks[part], part);
        } else if (blocks[part].cell_points > 3) {
            draw_solid(canvas, blocks[part], part);
        } else if (!is_collider(blocks[part])) {
            draw_rigid_body(canvas, blocks[part]);
        }
    }
    canvas.add_ambient_occlusion();
    for (const auto* list : {&blocks, &std::as_const(scenery_)}) {
        for (const Block& block : *list) {
            draw_collider(canvas, block);
        }
    }
    canvas.rectangle(0, 0, def_.width, legend_height, {1, 1, 1});
    canvas.text(fmt::format("time {:.4g}", frames_[frame].time), margin, 8, 0);
    if (!scale_.empty()) {
        scale_.draw(canvas, def_.color, def_.width - margin);
    }
    return canvas.image();
}

Color Renderer::color_of(const Block& block, std::size_t item) const {
    return block.values.empty() ? plain : scale_.color_of(block.values[item]);
}

void Renderer::draw_particles(Canvas& canvas, const Block& block, std::size_t part) {
    const double spacing = spacings_[part].second * length(camera_.linear.x);
    const double radius = spacing > 0 ? std::clamp(0.72 * spacing, 0.5, def_.width / 20.0) : 3;
    for (std::size_t i = 0; i < block.points.size(); ++i) {
        canvas.ball(camera_(block.points[i]), radius, color_of(block, i));
    }
}

void Renderer::draw_solid(Canvas& canvas, const Block& block, std::size_t part) {
    auto& [cells, faces] = outer_faces_[part];
    if (cells != block.cells) {
        cells = block.cells;
        faces.clear();
        const Tetrahedra mesh{.nodes = block.points, .order = block.cell_points == 4 ? 1 : 2, .elements = cells};
        for (const ElementFace& face : faces_of(mesh)) {
            if (face.outer) {
                faces.push_back({face.nodes(mesh), face.element});
            }
        }
    }
    using Pieces = std::vector<std::array<int, 3>>;
    const Pieces pieces =
        block.cell_points == 4 ? Pieces{{0, 1, 2}} : Pieces{{0, 3, 5}, {3, 1, 4}, {5, 4, 2}, {3, 4, 5}};
    for (const Face& face : faces) {
        const auto corner = [&](int n) {
            return Corner{camera_(block.points[face.nodes[n]]),
                          color_of(block, block.values_on_cells ? face.element : face.nodes[n])};
        };
        for (const auto& [a, b, c] : pieces) {
            canvas.triangle({corner(a), corner(b), corner(c)});
        }
    }
}

void Renderer::draw_rigid_body(Canvas& canvas, const Block& block) const {
    for (std::size_t i = 0; i < block.cells.size(); i += 3) {
        const auto corner = [&](std::size_t k) {
            return Corner{camera_(block.points[block.cells[i + k]]), color_of(block, block.cells[i + k])};
        };
        canvas.triangle({corner(0), corner(1), corner(2)});
    }
}

void Renderer::draw_collider(Canvas& canvas, const Block& block) const {
    for (std::size_t i = 0; is_collider(block) && i < block.cells.size(); i += 3) {
        const auto corner = [&](std::size_t k) { return camera_(block.points[block.cells[i + k]]); };
        canvas.translucent_triangle({corner(0), corner(1), corner(2)});
    }
}

} // namespace pl::rendering
