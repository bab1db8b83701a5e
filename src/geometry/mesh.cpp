#include "pliant/mesh.h"

#include "geometry/facet_tree.h"
#include "geometry/orient.h"
#include "geometry/weld.h"
#include "pliant/error.h"

#include <fmt/core.h>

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

} // namespace

struct Mesh::Data {
    std::vector<Vec3> vertices;
    std::vector<Triangle> triangles;
    Bounds bounds;
    bool closed = false;
    double volume = 0;
};

Mesh::Mesh(const std::vector<Vec3>& vertices, std::vector<Triangle> triangles) {
    validate(vertices, triangles);
    Data data;
    data.vertices = weld(vertices, triangles);
    if (triangles.empty()) {
        throw InputError("", "the mesh has no triangles; export its faces, not only points or lines");
    }
    data.closed = orient(data.vertices, triangles);
    for (const Vec3& vertex : data.vertices) {
        data.bounds = data.bounds.with(vertex);
    }
    for (const Triangle& triangle : triangles) {
        data.volume += facet_of(data.vertices, triangle).volume_from(data.bounds.center());
    }
    data.triangles = std::move(triangles);
    data_ = std::make_shared<const Data>(std::move(data));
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
double Mesh::volume() const {
    return data_->volume;
}

} // namespace pl
