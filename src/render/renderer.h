// Draws frames of a results folder, all with the same camera and colour scale.
#pragma once

#include "geometry/affine.h"
#include "geometry/tet_topology.h"
#include "io/series_reader.h"
#include "pliant/render.h"
#include "render/scale.h"

#include <map>
#include <set>

namespace pl::rendering {

class Renderer {
public:
    /// Throws InputError.
    Renderer(const std::filesystem::path& folder, std::vector<ListedFrame> frames, const RenderDef& def);

    Image draw(std::size_t frame);

private:
    struct Face {
        std::array<Index, 6> nodes;
        Index element;
    };

    std::vector<Block> read(std::size_t frame) const;
    /// Sets the camera and the scale. Returns the names of the arrays.
    std::set<std::string> scan_frames();
    Bounds view_bounds(const Block& block) const;
    void fit_camera(const Bounds& bodies);
    void draw_particles(Canvas& canvas, const Block& block, std::size_t part);
    void draw_solid(Canvas& canvas, const Block& block, std::size_t part);
    void draw_rigid_body(Canvas& canvas, const Block& block) const;
    void draw_collider(Canvas& canvas, const Block& block) const;
    Color color_of(const Block& block, std::size_t item) const;

    RenderDef def_;
    std::vector<ListedFrame> frames_;
    std::vector<std::vector<Block>> cached_; ///< The frames' data, cached if there are few.
    std::vector<Block> scenery_;
    std::vector<Bounds> collider_bounds_; ///< In the camera's coordinates.
    Affine camera_;                       ///< To pixels.
    Scale scale_;
    std::map<std::size_t, std::pair<std::size_t, double>>
        spacings_; ///< By part: its most particles, and their spacing.
    /// By part: its cells, and their outer faces.
    std::map<std::size_t, std::pair<std::vector<std::uint32_t>, std::vector<Face>>> outer_faces_;
};

} // namespace pl::rendering
