// Finds what a Selection means in a mesh.
#pragma once

#include "fem/setup.h"
#include "pliant/scene.h"

namespace pl {

/// Null if there is none. Letter case matters only between sets that differ by nothing else.
const MeshSet* find_set(const Tetrahedra& mesh, const std::string& name);

/// The same, but throws InputError at `place` if there is none.
const MeshSet& set_named(const Tetrahedra& mesh, const std::string& name, const std::string& body,
                         const std::string& place);

/// A selection that is empty throws InputError, at `place`.
class Selector {
public:
    /// The mesh must outlive it.
    Selector(const Tetrahedra& mesh, std::string body);
    /// Of a surface alone, from which only shapes select. The mesh has its vertices as nodes.
    Selector(const Tetrahedra& mesh, std::span<const Triangle> triangles, std::string body);

    /// Ascending.
    std::vector<Index> nodes(const Selection& selection, const std::string& place) const;
    /// There may be none.
    std::vector<Index> nodes_in(const Shape& shape) const;

    const Tetrahedra& mesh() const { return *mesh_; }
    const std::string& body() const { return body_; }
    std::span<const ElementFace> faces() const { return faces_; }
    const OuterSurface& surface() const { return surface_; }
    /// Points that are closer than this are the same: a mesh may have been saved in single precision.
    double tolerance() const { return tolerance_; }

private:
    std::vector<Index> nodes_of(const MeshSet& set) const;

    const Tetrahedra* mesh_;
    std::string body_;
    std::vector<ElementFace> faces_;
    OuterSurface surface_;
    double tolerance_;
};

} // namespace pl
