// What happens to one grid node in a step, on either back end: gravity, then colliders.
#pragma once

#include "mpm/blocks.h"
#include "mpm/clock.h"

namespace pl::mpm {

/// A node's distance to the nearest collider is clamped to this. No particle that touches one has a node further off.
constexpr float far_from_colliders = 3;

/// A collider's hold on one node.
struct Contact {
    Vec3f normal;
    float friction; ///< Negative for a collider that sticks.
    Cell node;
    Index collider;
    Vec3 impulse; ///< Given since the contacts were last collected. Only the node's own thread adds to it.
};

struct ContactsView {
    const Index* first; ///< Node n has contacts first[n] to first[n + 1] - 1.
    Contact* contacts;
};

/// Coulomb's law for impulses: stopping the approach may take up to `friction` times as much from the sliding.
PL_HD Vec3f slide(const Vec3f& velocity, const Vec3f& normal, float friction) {
    const float approach = -dot(velocity, normal);
    if (approach <= 0) {
        return velocity;
    }
    const Vec3f sliding = velocity + approach * normal;
    const float speed = length(sliding), loss = friction * approach;
    return speed > loss ? (1 - loss / speed) * sliding : Vec3f{};
}

/// The velocity of node `n`, from the momentum and mass scattered to it. `touched` says that one of its particles
/// touches a collider. Without that condition, material would come to rest a cell away, where its stencils first reach.
PL_HD Vec3f update_node(const Node& sum, bool touched, Index n, const Pass& pass, const ContactsView& view) {
    if (sum.w < pass.least_mass) {
        return {};
    }
    Vec3f velocity = sum.xyz / sum.w + pass.fall;
    for (Index c = view.first[n]; c < view.first[n + 1]; ++c) {
        Contact& contact = view.contacts[c];
        const Vec3f held = contact.friction < 0 ? Vec3f{}
                           : touched            ? slide(velocity, contact.normal, contact.friction)
                                                : velocity;
        contact.impulse += cast<double>(sum.w * (held - velocity));
        velocity = held;
    }
    return velocity;
}

} // namespace pl::mpm
