// What contact and particles need of a body in the system of dynamics, whatever its kind.
#pragma once

#include "collision/setup.h"
#include "coupling/exchange.h"
#include "pliant/ids.h"

namespace pl {

struct BodySurface {
    BodyId id;
    std::string name;
    Bounds bounds;
    double thickness = 0;
    double spacing = HUGE_VAL; ///< Between vertices that move against each other.
    double sag = 0;            ///< How far its flat triangles are from its curved faces.

    collision::PartSetup part{};
    std::vector<collision::Vertex> vertices{};
    std::vector<Triangle> triangles{};

    // These are filled only if there are particles.
    mpm::ProxySetup proxy{};
    std::vector<coupling::PointLink> links{}; ///< For each vertex of the proxy.
};

} // namespace pl
