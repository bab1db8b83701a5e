#include "geometry/meshing/fill.h"

#include "geometry/meshing/forms.h"
#include "geometry/tet_topology.h"
#include "pliant/error.h"

#include <fmt/core.h>

namespace pl {
namespace {

constexpr double allowed_volume_error = 0.02;
constexpr double flat_degrees = 12; ///< A box's cell gets there at a fifth as thick as it is wide.

template <class Result, class Work>
Result with_form(const Shape& shape, const Work& work) {
    const auto visit = [&]<class Form>(const Form& form) -> Result {
        if constexpr (std::is_same_v<Form, Plane>) {
            throw InputError("shape", "a plane has no end, so it cannot be filled; use a box");
        } else {
            return work(form, Affine::from(shape.transform));
        }
    };
    return std::visit(visit, shape.form);
}

MeshEstimate estimate_of(const Shape& shape, double size) {
    return with_form<MeshEstimate>(
        shape, [&](const auto& form, const Affine& place) { return estimate_for(form, place, size); });
}

} // namespace

double estimate_elements(const Shape& shape, double element_size) {
    return estimate_of(shape, element_size).elements;
}

Filling fill(const Shape& shape, double element_size, int order) {
    const MeshEstimate estimate = estimate_of(shape, element_size);
    if (!(estimate.elements <= Tetrahedra::max_elements)) {
        throw InputError("element_size",
                         fmt::format("it would make about {:.2g} elements, and the most is {}; make it larger",
                                     estimate.elements, Tetrahedra::max_elements));
    }
    Filling filling = with_form<Filling>(
        shape, [&](const auto& form, const Affine& place) { return fill_form(form, place, element_size, order); });
    const MeshQuality quality = quality_of(filling.mesh);
    const double finer = min(estimate.good_size, element_size / 2);
    if (!(quality.worst > 0)) {
        throw InputError(
            "element_size",
            fmt::format(
                "an element came out with no volume, at a detail that is far smaller than it; set it to {:.2g} or less",
                finer));
    }
    if (const double error = volume_of(filling.mesh) / estimate.volume - 1; abs(error) > allowed_volume_error) {
        filling.warnings.push_back(
            fmt::format("the mesh has {:.1f}% {} volume than the shape; set element_size to {:.2g} or less",
                        100 * abs(error), error < 0 ? "less" : "more", finer));
    }
    if (const double angle = quality.least_dihedral_degrees; angle < flat_degrees) {
        filling.warnings.push_back(fmt::format(
            "some elements are flat, with angles down to {:.2g} degrees, which makes them too stiff and "
            "shortens the time step; set element_size to {:.2g} or less{}",
            angle, finer,
            std::holds_alternative<Box>(shape.form) ? "" : ", and blunt any edge of the shape that is as sharp"));
    }
    return filling;
}

} // namespace pl
