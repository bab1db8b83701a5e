// The keys that the fixed lines of a fingerprint cover, or leave out on purpose. Nothing is ever added here.
#pragma once

#include "pliant/study.h"

#include <string_view>

namespace pl {

template <class Def>
inline constexpr std::string_view fixed_keys{};

// clang-format off
template <> inline constexpr std::string_view fixed_keys<SceneDef> =
    "time gravity seed mpm fem contact output attributes";
template <> inline constexpr std::string_view fixed_keys<TimeDef> = "end frames step";
template <> inline constexpr std::string_view fixed_keys<MpmDef> = "cell damping";
template <> inline constexpr std::string_view fixed_keys<FemDef> = "integrator damping";
template <> inline constexpr std::string_view fixed_keys<Damping> = "mass stiffness";
template <> inline constexpr std::string_view fixed_keys<ContactDef> = "friction gap enabled stick";
template <> inline constexpr std::string_view fixed_keys<OutputDef> = "fields";
template <> inline constexpr std::string_view fixed_keys<AttributeDef> = "name components";
template <> inline constexpr std::string_view fixed_keys<ParticlesDef> =
    "name shape material particles_per_cell velocity angular_velocity initial_stress";
template <> inline constexpr std::string_view fixed_keys<InitialStress> = "pressure k0";
template <> inline constexpr std::string_view fixed_keys<SolidDef> =
    "name shape material velocity angular_velocity order element_size";
template <> inline constexpr std::string_view fixed_keys<EmitterDef> =
    "name material particles_per_cell center radius velocity start stop";
template <> inline constexpr std::string_view fixed_keys<SinkDef> = "name shape";
template <> inline constexpr std::string_view fixed_keys<ColliderDef> =
    "name shape friction stick inside_out symmetry motion";
template <> inline constexpr std::string_view fixed_keys<SupportDef> = "name body select axes motion";
template <> inline constexpr std::string_view fixed_keys<LoadDef> = "body select pressure traction force torque";
template <> inline constexpr std::string_view fixed_keys<ProbeDef> = "name body point";
template <> inline constexpr std::string_view fixed_keys<Box> = "min max";
template <> inline constexpr std::string_view fixed_keys<Sphere> = "center radius";
template <> inline constexpr std::string_view fixed_keys<Cylinder> = "from to radius";
template <> inline constexpr std::string_view fixed_keys<Plane> = "point normal";
template <> inline constexpr std::string_view fixed_keys<PointCloud> = "spacing";
template <> inline constexpr std::string_view fixed_keys<Transform> = "scale rotate translate";
template <> inline constexpr std::string_view fixed_keys<Rotation> = "axis degrees about";
template <> inline constexpr std::string_view fixed_keys<Turn> = "axis degrees about";
template <> inline constexpr std::string_view fixed_keys<Motion> = "rotate translate";
template <> inline constexpr std::string_view fixed_keys<Study> = "samples replicates sensitivity";
template <> inline constexpr std::string_view fixed_keys<StudyOutput> = "column take";
template <> inline constexpr std::string_view fixed_keys<NeoHookean> = "density young poisson";
template <> inline constexpr std::string_view fixed_keys<Linear> = "density young poisson";
template <> inline constexpr std::string_view fixed_keys<StVenantKirchhoff> = "density young poisson";
template <> inline constexpr std::string_view fixed_keys<Corotated> = "density young poisson";
template <> inline constexpr std::string_view fixed_keys<StableNeoHookean> = "density young poisson";
template <> inline constexpr std::string_view fixed_keys<MooneyRivlin> = "density c10 c01 bulk";
template <> inline constexpr std::string_view fixed_keys<VonMises> = "density young poisson yield hardening";
template <> inline constexpr std::string_view fixed_keys<DruckerPrager> =
    "density young poisson friction_angle cohesion";
template <> inline constexpr std::string_view fixed_keys<Snow> =
    "density young poisson critical_compression critical_stretch hardening";
template <> inline constexpr std::string_view fixed_keys<Fluid> = "density bulk viscosity";
template <> inline constexpr std::string_view fixed_keys<Hyperelastic> = "density energy parameters fibre sheet";
template <> inline constexpr std::string_view fixed_keys<MohrCoulomb> =
    "density young poisson friction_angle cohesion dilation_angle tension";
template <> inline constexpr std::string_view fixed_keys<CamClay> =
    "density shear lambda kappa void_ratio critical_slope preconsolidation";
template <> inline constexpr std::string_view fixed_keys<MuI> =
    "density young poisson static_friction limit_friction i0 grain_diameter grain_density";
// clang-format on

} // namespace pl
