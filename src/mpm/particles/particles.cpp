#include "mpm/particles/particles.h"

#include "pliant/field/field.h"

namespace pl::mpm {
namespace {

std::string entry_of_attribute(std::size_t attribute) {
    return "attribute" + std::to_string(attribute);
}

} // namespace

Subfield& Particles::declare(Field& field, std::span<const Index> attributes) {
    std::vector entries{entry<Mat3f>("strain"),
                        entry<Vec3f>("velocity"),
                        entry<Cell>("cell"),
                        entry<Vec3f>("initial_offset"),
                        entry<Vec3f>("offset"),
                        entry<float>("volume"),
                        entry<float>("plastic_strain"),
                        entry<float>("dilation"),
                        entry<float>("clearance"),
                        entry<float>("radius"),
                        entry<Vec3f>("tip"),
                        entry<Vec3f>("contact_impulse"),
                        entry<Mat3f>("velocity_gradient"),
                        entry<Cell>("first_cell"),
                        entry<Index>("id"),
                        entry<std::uint16_t>("body"),
                        entry<std::uint8_t>("stuck"),
                        entry<std::uint8_t>("side"),
                        entry<Vector3<std::int8_t>>("normal"),
                        entry<std::uint8_t>("formulation")};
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
            .velocity = subfield.view<Vec3f>("velocity"),
            .cell = subfield.view<Cell>("cell"),
            .initial_offset = subfield.view<Vec3f>("initial_offset"),
            .offset = subfield.view<Vec3f>("offset"),
            .volume = subfield.view<float>("volume"),
            .plastic_strain = subfield.view<float>("plastic_strain"),
            .dilation = subfield.view<float>("dilation"),
            .clearance = subfield.view<float>("clearance"),
            .radius = subfield.view<float>("radius"),
            .tip = subfield.view<Vec3f>("tip"),
            .contact_impulse = subfield.view<Vec3f>("contact_impulse"),
            .velocity_gradient = subfield.view<Mat3f>("velocity_gradient"),
            .first_cell = subfield.view<Cell>("first_cell"),
            .id = subfield.view<Index>("id"),
            .body = subfield.view<std::uint16_t>("body"),
            .stuck = subfield.view<std::uint8_t>("stuck"),
            .side = subfield.view<std::uint8_t>("side"),
            .normal = subfield.view<Vector3<std::int8_t>>("normal"),
            .formulation = subfield.view<std::uint8_t>("formulation")};
}

} // namespace pl::mpm
