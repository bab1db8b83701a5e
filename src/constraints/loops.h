// The graph of bodies and joints: a spanning tree, and the redundant constraints of the joints that close loops.
#pragma once

#include "constraints/joints.h"

namespace pl::constraints {

/// The joints of a spanning tree of each mechanism, outward from the world or else from its first body. Item 2 j + s is
/// the side s of joint j, which is nearer to the root.
std::vector<Index> spanning_tree(std::span<const JointSetup> joints, Index body_count);

/// Sets Joint::redundant, for the joints as they are at the start. `mechanisms` has a number for each body, up to
/// their count, which is the same for those that joints connect.
void find_redundant_constraints(std::span<JointSetup> joints, std::span<const Index> mechanisms);

} // namespace pl::constraints
