#include "pliant/mesh.h"

#include "geometry/bounds.h"
#include "geometry/facet_tree.h"
#include "geometry/mesh_ties.h"
#include "geometry/orient.h"
#include "geometry/repeats.h"
#include "geometry/shell_union.h"
#include "geometry/tet_topology.h"
#include "geometry/weld.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace pl {
namespace {

void validate(const std::vector<Vec3>& vertices, const std::vector<Triangle>& triangles) {
    if (triangles.size() > Mesh::max_triangles) {
        throw InputError("", fmt::format("the mesh has more than {} triangles; decimate it", Mesh::max_triangles));
    }
    for (std::size_t t = 0; t < triangles.size(); ++t) {
        for (const Index corner : triangles[t]) {
            if (corner >= vertices.size()) {
                throw InputError(
                    fmt::format("triangle {}", t),
                    fmt::format("it uses vertex {}, but there are only {}, numbered from 0", corner, vertices.size()));
            }
            if (!(length(vertices[corner]) < 1e30)) {
                throw InputError(fmt::format("vertex {}", corner), "its coordinates must be finite and below 1e30");
            }
        }
    }
}

double volume_within(std::span<const Vec3> vertices, std::span<const Triangle> triangles, const Vec3& center,
                     bool closed) {
    double volume = 0;
    for (const Triangle& triangle : triangles) {
        volume += facet_of(vertices, triangle).volume_from(center);
    }
    return closed ? volume - overlap_volume(vertices, triangles) : volume;
}

} // namespace

struct Mesh::Data {
    std::vector<Vec3> vertices;
    std::vector<Triangle> triangles;
    Bounds bounds;
    bool closed = false;
    double volume = 0;
    std::optional<Tetrahedra> tetrahedra;
    std::vector<std::string> warnings; ///< Of a surface alone.
};

Mesh::Mesh(const std::vector<Vec3>& vertices, std::vector<Triangle> triangles) {
    validate(vertices, triangles);
    Data data;
    data.vertices = weld(vertices, triangles, data.warnings);
    if (triangles.empty()) {
        throw InputError("", "the mesh has no triangles; export its faces, not only points or lines");
    }
    data.closed = orient(data.vertices, triangles, data.warnings);
    data.bounds = bounds_of(data.vertices);
    data.volume = volume_within(data.vertices, triangles, data.bounds.center(), data.closed);
    data.triangles = std::move(triangles);
    data_ = std::make_shared<const Data>(std::move(data));
}

Mesh::Mesh(Tetrahedra tetrahedra) {
    Data data;
    const Tetrahedra& mesh = data.tetrahedra.emplace(tidied(std::move(tetrahedra)));
    std::vector<Index> vertex_of(mesh.nodes.size(), max_items);
    const auto vertex = [&](Index node) {
        if (vertex_of[node] == max_items) {
            vertex_of[node] = static_cast<Index>(data.vertices.size());
            data.vertices.push_back(mesh.nodes[node]);
        }
        return vertex_of[node];
    };
    const std::vector<Triangle> pieces = mesh.order == 1
                                             ? std::vector<Triangle>{{0, 1, 2}}
                                             : std::vector<Triangle>{{0, 3, 5}, {1, 4, 3}, {2, 5, 4}, {3, 4, 5}};
    for (const ElementFace& face : faces_of(mesh)) {
        const std::array<Index, 6> nodes = face.nodes(mesh);
        for (std::size_t p = 0; face.outer && p < pieces.size(); ++p) {
            const auto [a, b, c] = pieces[p];
            data.triangles.push_back({vertex(nodes[a]), vertex(nodes[b]), vertex(nodes[c])});
        }
    }
    if (data.triangles.empty()) {
        throw InputError("", "the elements have no outer face, so they overlap; mesh the part again");
    }
    data.bounds = bounds_of(mesh);
    data.volume = volume_of(mesh);
    data.closed = true;
    data_ = std::make_shared<const Data>(std::move(data));
}

Mesh Mesh::as_in_version_1() const {
    const Tetrahedra* volume = tetrahedra();
    if (volume != nullptr && volume->ties.empty() && volume->tie_error.empty() &&
        std::ranges::none_of(volume->sets, &MeshSet::has_faces_for_tie)) {
        return *this;
    }
    Data data = *data_;
    Mesh mesh = *this;
    if (data.tetrahedra) {
        drop_ties(*data.tetrahedra);
        mesh.data_ = std::make_shared<const Data>(std::move(data));
        return mesh;
    }
    drop_repeats(data.vertices, data.triangles, data.warnings); // The copies of patches that shells share.
    data.closed = orient_as_in_version_1(data.vertices, data.triangles);
    if (data.triangles != triangles()) {
        data.volume = volume_within(data.vertices, data.triangles, data.bounds.center(), data.closed);
        data.warnings = {"the shells are taken as the earlier release took them, which has since been corrected; to "
                         "start afresh with the right shape, leave out --resume"};
        mesh.data_ = std::make_shared<const Data>(std::move(data));
    }
    return mesh;
}

const Tetrahedra* Mesh::tetrahedra() const {
    const std::optional<Tetrahedra>& tetrahedra = data_->tetrahedra;
    return tetrahedra ? &*tetrahedra : nullptr;
}
const std::vector<Vec3>& Mesh::vertices() const {
    return data_->vertices;
}
const std::vector<Triangle>& Mesh::triangles() const {
    return data_->triangles;
}
const Bounds& Mesh::bounds() const {
    return data_->bounds;
}
bool Mesh::closed() const {
    return data_->closed;
}
const std::vector<std::string>& Mesh::warnings() const {
    const Tetrahedra* volume = tetrahedra();
    return volume != nullptr ? volume->warnings : data_->warnings;
}
double Mesh::volume() const {
    return data_->volume;
}

} // namespace pl
