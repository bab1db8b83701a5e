// Chooses the nodes of a mesh, well apart.
#pragma once

#include "geometry/meshing/point_grid.h"
#include "geometry/meshing/working_mesh.h"

namespace pl {

class NodeSampler {
public:
    /// Nodes are no nearer than this, so finer details are smoothed over.
    static constexpr double min_spacing = 0.1;
    /// Unless they are on the two sides of a wall: flat elements do less harm there than holes would.
    static constexpr double min_wall = 0.03;
    /// Or on the two sides of a gap, where there are no elements to be flat.
    static constexpr double min_slit = 0.002;
    /// Of the body-centred cubic lattice inside, whose shorter edges are then 1 long.
    static constexpr double lattice_spacing = 1.1547;

    /// Puts nodes on the corners, along the creases, over the surface and through the inside, in that order of
    /// priority.
    explicit NodeSampler(const TargetSurface& target);

    /// It has no elements.
    WorkingMesh& mesh() { return mesh_; }

    /// Adds a node, unless another is within `gap`. A node on the far side of a thin wall, known by its normal, is not
    /// in the way. Returns the new node and true, or the one in the way and false.
    std::pair<Index, bool> add(const Vec3& point, NodeKind kind, double gap, const Vec3& normal = {});

private:
    std::pair<Index, bool> add_one(const Vec3& point, NodeKind kind, double gap, const Vec3& normal);
    void sample_crease(const Crease& crease);
    void sample_facet(Facet facet);
    void sample_interior(const Vec3& low, int cells, bool inside);

    const TargetSurface* target_;
    WorkingMesh mesh_;
    std::vector<Vec3> normals_; ///< Zero for a node that is not on one side alone.
    PointGrid grid_;
};

} // namespace pl
