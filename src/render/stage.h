// Some frames of a results folder, under one camera and one scale of colours.
#pragma once

#include "geometry/affine.h"
#include "geometry/tet_topology.h"
#include "io/series_reader.h"
#include "pliant/render.h"
#include "render/scale.h"

#include <map>
#include <set>

namespace pl::rendering {

class Stage {
public:
    /// Throws InputError.
    Stage(const std::filesystem::path& folder, std::vector<ListedFrame> frames, const RenderDef& def);

    Image draw(std::size_t frame);

private:
    struct Face {
        std::array<Index, 6> nodes;
        Index element;
    };

    std::vector<Block> read(std::size_t frame) const;
    /// Sets the camera and the scale. Returns the names of the arrays.
    std::set<std::string> survey();
    Bounds seen(const Block& block) const;
    void aim(const Bounds& bodies);
    void draw_particles(Canvas& canvas, const Block& block, std::size_t part);
    void draw_solid(Canvas& canvas, const Block& block, std::size_t part);
    void draw_collider(Canvas& canvas, const Block& block) const;
    Color color_of(const Block& block, std::size_t item) const;

    RenderDef def_;
    std::vector<ListedFrame> frames_;
    std::vector<std::vector<Block>> kept_; ///< The frames themselves, if they are few.
    std::vector<Block> scenery_;
    std::vector<Bounds> props_; ///< Of colliders, as the camera sees them.
    Affine camera_;             ///< To pixels.
    Scale scale_;
    std::map<std::size_t, std::pair<std::size_t, double>>
        spacings_; ///< By part: its most particles, and their spacing.
    std::map<std::size_t, std::pair<std::vector<std::uint32_t>, std::vector<Face>>>
        outer_faces_; ///< By part: of these cells.
};

} // namespace pl::rendering
