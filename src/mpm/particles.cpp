#include "mpm/particles.h"

#include "pliant/field/field.h"

namespace pl::mpm {
namespace {

std::string entry_of_attribute(std::size_t attribute) {
    return "attribute" + std::to_string(attribute);
}

} // namespace

Subfield& Particles::declare(Field& field, std::span<const Index> attributes) {
    std::vector entries{entry<Mat3f>("strain"),         entry<Cell>("cell"),
                        entry<Vec3f>("initial_offset"), entry<Vec3f>("offset"),
                        entry<float>("volume"),         entry<float>("plastic_strain"),
                        entry<float>("clearance"),      entry<Vec3f>("spring_stretch"),
                        entry<Vec3f>("velocity"),       entry<Mat3f>("velocity_gradient"),
                        entry<Cell>("first_cell"),      entry<Index>("id"),
                        entry<std::uint16_t>("body"),   entry<std::uint8_t>("stuck")};
    for (std::size_t a = 0; a < attributes.size(); ++a) {
        entries.push_back({entry_of_attribute(a), Type::vector(Scalar::f32, attributes[a])});
    }
    return field.add("particles", std::move(entries), {.tile = particle_tile});
}

Strides Particles::attribute_of(const Subfield& subfield, std::size_t attribute) {
    return subfield.strides_of(entry_of_attribute(attribute));
}

Particles Particles::of(const Subfield& subfield) {
    return {.strain = subfield.view<Mat3f>("strain"),
            .cell = subfield.view<Cell>("cell"),
            .initial_offset = subfield.view<Vec3f>("initial_offset"),
            .offset = subfield.view<Vec3f>("offset"),
            .volume = subfield.view<float>("volume"),
            .plastic_strain = subfield.view<float>("plastic_strain"),
            .clearance = subfield.view<float>("clearance"),
            .spring_stretch = subfield.view<Vec3f>("spring_stretch"),
            .velocity = subfield.view<Vec3f>("velocity"),
            .velocity_gradient = subfield.view<Mat3f>("velocity_gradient"),
            .first_cell = subfield.view<Cell>("first_cell"),
            .id = subfield.view<Index>("id"),
            .body = subfield.view<std::uint16_t>("body"),
            .stuck = subfield.view<std::uint8_t>("stuck")};
}

} // namespace pl::mpm
