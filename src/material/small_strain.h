#pragma once

namespace pl {

/// Beyond this norm of F - I, a strain of 20% or a rotation of 8 degrees, a law of small strains brings a warning.
constexpr double small_strain_limit = 0.2;

} // namespace pl
