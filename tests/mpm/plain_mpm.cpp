#include "mpm/plain_mpm.h"

#include <Eigen/LU>

#include <array>
#include <map>

using Eigen::Matrix3d;
using Eigen::Vector3d;

namespace {

using Key = std::array<int, 3>;

double spline(double r) {
    r = std::abs(r);
    return r < 0.5 ? 0.75 - r * r : 0.5 * (1.5 - r) * (1.5 - r);
}

/// Calls visit(node, weight, node - x) for the 27 nodes around x.
template <class Visit>
void for_each_node(const Vector3d& x, double cell, const Visit& visit) {
    const Eigen::Vector3i nearest = (x / cell).array().round().cast<int>();
    for (int n = 0; n < 27; ++n) {
        const Eigen::Vector3i node = nearest + Eigen::Vector3i(n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1);
        const Vector3d away = node.cast<double>() - x / cell;
        visit(Key{node.x(), node.y(), node.z()}, spline(away.x()) * spline(away.y()) * spline(away.z()),
              Vector3d(cell * away));
    }
}

} // namespace

Matrix3d PlainParticle::kirchhoff() const {
    return mu * (f * f.transpose() - Matrix3d::Identity()) + lambda * std::log(f.determinant()) * Matrix3d::Identity();
}

void plain_step(std::vector<PlainParticle>& particles, double cell, double step, double flip, const Vector3d& gravity) {
    struct Node {
        double mass = 0;
        Vector3d velocity = Vector3d::Zero(), before = Vector3d::Zero();
    };
    std::map<Key, Node> grid;
    const double inverse_inertia = 4 / (cell * cell);
    for (const PlainParticle& p : particles) {
        const Matrix3d affine = p.volume * (p.density * p.c - step * inverse_inertia * p.kirchhoff());
        for_each_node(p.x, cell, [&](const Key& key, double weight, const Vector3d& away) {
            Node& node = grid[key];
            node.mass += weight * p.volume * p.density;
            node.before += weight * p.volume * p.density * (p.v + p.c * away);
            node.velocity += weight * (p.volume * p.density * p.v + affine * away);
        });
    }
    for (auto& [key, node] : grid) {
        node.velocity = node.mass > 0 ? Vector3d(node.velocity / node.mass + step * gravity) : Vector3d::Zero();
        node.before = node.mass > 0 ? Vector3d(node.before / node.mass) : Vector3d::Zero();
    }
    for (PlainParticle& p : particles) {
        Vector3d unseen = p.v;
        p.v.setZero();
        p.c.setZero();
        for_each_node(p.x, cell, [&](const Key& key, double weight, const Vector3d& away) {
            const Vector3d share = weight * grid[key].velocity;
            unseen -= weight * grid[key].before;
            p.v += share;
            p.c += inverse_inertia * share * away.transpose();
        });
        p.x += step * p.v;
        p.v += flip * unseen;
        p.f = (Matrix3d::Identity() + step * p.c) * p.f;
    }
}
