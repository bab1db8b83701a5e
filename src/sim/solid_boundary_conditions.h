// The degrees of freedom that a solid's supports constrain, and whether they prevent all rigid body motion.
#pragma once

#include "fem/body.h"
#include "pliant/error.h"
#include "sim/selection.h"

namespace pl {

/// `supports` are some of the scene's. Each gets what those before it leave. Throws InputError if two disagree.
std::vector<fem::SupportSetup> place_supports(const Scene& scene, std::span<const std::size_t> supports,
                                              const Selector& selector);

/// For each node, which of the pieces it is in that neither elements nor ties connect, numbered from 0.
std::vector<Index> tied_pieces_of(const fem::BodySetup& body);

/// What to say if a piece of the body can slide or turn freely, so that statics has no one answer.
std::optional<InputError> why_floating(const fem::BodySetup& body);

/// Throws InputError if a floating body has nothing to rest on, and its loads do not balance at the times `keys`.
void require_equilibrium(const Scene& scene, const fem::BodySetup& setup, std::span<const double> keys,
                         fem::Body& body);

} // namespace pl
