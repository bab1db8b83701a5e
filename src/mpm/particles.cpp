#include "mpm/particles.h"

#include "field/field.h"

namespace pl::mpm {

Subfield& Particles::declare(Field& field) {
    return field.add("particles",
                     {entry<Cell>("cell"), entry<Vec3f>("seat"), entry<Vec3f>("offset"), entry<Mat3f>("strain"),
                      entry<Vec3f>("velocity"), entry<Mat3f>("velocity_gradient"), entry<Cell>("first_cell"),
                      entry<Index>("id"), entry<std::uint16_t>("body")},
                     {.tile = particle_tile});
}

Particles Particles::of(const Subfield& subfield) {
    return {.cell = subfield.view<Cell>("cell"),
            .seat = subfield.view<Vec3f>("seat"),
            .offset = subfield.view<Vec3f>("offset"),
            .strain = subfield.view<Mat3f>("strain"),
            .velocity = subfield.view<Vec3f>("velocity"),
            .velocity_gradient = subfield.view<Mat3f>("velocity_gradient"),
            .first_cell = subfield.view<Cell>("first_cell"),
            .id = subfield.view<Index>("id"),
            .body = subfield.view<std::uint16_t>("body")};
}

} // namespace pl::mpm
