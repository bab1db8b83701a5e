#include "sim/solid_mesh.h"

#include "base/text.h"
#include "geometry/mesh_ties.h"
#include "geometry/meshing/fill.h"
#include "material/stress.h"
#include "pliant/error.h"
#include "scene/materials.h"
#include "sim/selection.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

Tetrahedra make_mesh(const SolidDef& def, std::vector<std::string>& warnings) {
    if (const Tetrahedra* given = tetrahedra_of(def.shape)) {
        if (def.element_size) {
            warnings.push_back(
                fmt::format("the mesh of body {} has tetrahedra, so its element_size has no effect", quote(def.name)));
        }
        return with_order(transformed(*given, Affine::from(def.shape.transform)), order_of(def));
    }
    try {
        Filling filling = fill(def.shape, def.element_size.value_or(1), order_of(def));
        for (const std::string& warning : filling.warnings) {
            warnings.push_back(fmt::format("body {}: {}", quote(def.name), warning));
        }
        return std::move(filling.mesh);
    } catch (const InputError& error) {
        throw InputError(fmt::format("bodies.{}.{}", def.name, error.place()), error.problem());
    }
}

Tetrahedra restored(Tetrahedra mesh, const SolidDef& def) {
    mesh.order = order_of(def);
    if (mesh.size() == 0 || mesh.elements.size() % mesh.nodes_per_element() != 0 ||
        std::ranges::max(mesh.elements) >= mesh.nodes.size()) {
        throw InputError("bodies." + def.name, "its stored mesh is damaged; to start afresh, leave out --resume");
    }
    return with_face_sets(std::move(mesh));
}

std::string place_of(const Tetrahedra& mesh, std::size_t element) {
    return format_point(positions_of(mesh, element).value({0.25, 0.25, 0.25, 0.25}));
}

void check_quality(fem::BodySetup& body, std::vector<std::string>& warnings) {
    const MeshQuality quality = quality_of(body.mesh);
    const std::string place = place_of(body.mesh, quality.worst_element);
    if (!(quality.worst > 1e-8)) {
        throw InputError(
            "bodies." + body.name + ".shape",
            fmt::format(
                "the element at {} {}", place,
                quality.worst < -1e-8
                    ? "is curved so far that it folds over; optimise or refine the mesh there, or use \"order\": 1"
                    : "has no volume; optimise the mesh, or make it again"));
    }
    if (quality.worst < 0.02) {
        warnings.push_back(
            fmt::format("body {} has a nearly flat element at {}, of quality {:.2g}; the stress there is "
                        "unreliable, and it slows the solver",
                        quote(body.name), place, quality.worst));
    }
    body.in_one_piece = std::ranges::max(pieces_of(body.mesh)) == 0;
    if (const std::size_t pieces = body.in_one_piece ? 1 : count_tied_pieces(body.mesh); pieces > 1) {
        warnings.push_back(fmt::format("body {} is in {} pieces that share no node; if they should be joined, merge "
                                       "the nodes where they touch",
                                       quote(body.name), pieces));
    }
}

void assign_materials(std::span<const SetMaterial> by_set, fem::BodySetup& body) {
    const std::string place = "bodies." + body.name + ".material";
    body.material_of.assign(body.mesh.size(), max_items);
    for (const auto& [name, material] : by_set) {
        const MeshSet& set = set_named(body.mesh, name, body.name, place);
        if (set.elements.empty()) {
            throw InputError(place,
                             fmt::format("the set {} has no tetrahedra; a material needs a volume", quote(name)));
        }
        for (const Index element : set.elements) {
            if (const Index other = std::exchange(body.material_of[element], body.materials.size());
                other != max_items) {
                throw InputError(
                    place, fmt::format("the sets {} and {} share the element at {}; give each element one material",
                                       quote(by_set[other].set), quote(name), place_of(body.mesh, element)));
            }
        }
        body.materials.push_back(material);
    }
    if (const auto unassigned = std::ranges::find(body.material_of, max_items); unassigned != body.material_of.end()) {
        const auto element = static_cast<Index>(unassigned - body.material_of.begin());
        const auto its_set = std::ranges::find_if(
            body.mesh.sets, [&](const MeshSet& set) { return std::ranges::binary_search(set.elements, element); });
        throw InputError(place,
                         fmt::format("the element at {} has no material; {}", place_of(body.mesh, element),
                                     its_set != body.mesh.sets.end()
                                         ? "add one for the set " + quote(its_set->name)
                                         : "it is in no set, so put it in one, or give the whole body one material"));
    }
}

/// Sets that have the same material make one region.
void assign_regions(fem::BodySetup& body) {
    std::vector<Index> regions;
    for (const Material& material : body.materials) {
        const auto first =
            std::ranges::find_if(body.materials, [&](const Material& m) { return is_same(m, material); });
        regions.push_back(static_cast<Index>(first - body.materials.begin()));
    }
    for (const Index material : body.material_of) {
        body.region_of.push_back(regions[material]);
    }
}

} // namespace

const Tetrahedra* tetrahedra_of(const Shape& shape) {
    const Mesh* mesh = std::get_if<Mesh>(&shape.form);
    return mesh != nullptr ? mesh->tetrahedra() : nullptr;
}

int order_of(const SolidDef& def) {
    return def.order.value_or(2);
}

bool has_mesh(const SolidDef& def, const Tetrahedra& mesh) {
    if (tetrahedra_of(def.shape) == nullptr) {
        return false;
    }
    std::vector<std::string> ignored;
    const Tetrahedra own = make_mesh(def, ignored);
    const double rounding = 1e-12 * max(max_norm(bounds_of(own).min), max_norm(bounds_of(own).max));
    const auto is_near = [&](const Vec3& a, const Vec3& b) { return max_norm(a - b) <= rounding; };
    return own.elements == mesh.elements && std::ranges::equal(own.nodes, mesh.nodes, is_near);
}

fem::BodySetup mesh_solid(const SolidDef& def, const Tetrahedra* stored, std::vector<std::string>& warnings) {
    fem::BodySetup body{.name = def.name,
                        .mesh = stored != nullptr ? restored(*stored, def) : make_mesh(def, warnings),
                        .velocity = def.velocity,
                        .angular_velocity = def.angular_velocity};
    check_quality(body, warnings);
    if (const auto* by_set = std::get_if<std::vector<SetMaterial>>(&def.material)) {
        assign_materials(*by_set, body);
        assign_regions(body);
    } else {
        body.materials = {std::get<Material>(def.material)};
        body.material_of.assign(body.mesh.size(), 0);
    }
    return body;
}

double thickness_of(const Tetrahedra& mesh, std::span<const ElementFace> faces) {
    double area = 0;
    for (const ElementFace& face : faces) {
        const Vec3& first = mesh.nodes[face.key[0]];
        area += face.outer ? length(cross(mesh.nodes[face.key[1]] - first, mesh.nodes[face.key[2]] - first)) / 2 : 0;
    }
    return 2 * volume_of(mesh) / area;
}

void warn_of_locking(const fem::BodySetup& body, std::span<const ElementFace> faces,
                     std::vector<std::string>& warnings) {
    if (body.mesh.order == 2) {
        return;
    }
    double poisson = -1;
    for (const Material& material : body.materials) {
        const auto [mu, lambda] = lame_at_rest(law_of(material));
        poisson = max(poisson, lambda / (2 * (lambda + mu)));
    }
    // A plate that is n elements thick has 2 / (3 n) outer faces for each element, and a bar twice as many.
    const auto outer = static_cast<double>(std::ranges::count_if(faces, &ElementFace::outer));
    const bool slender = max_norm(bounds_of(body.mesh).size()) > 8 * thickness_of(body.mesh, faces);
    if (poisson > 0.45 - 1e-9) {
        warnings.push_back(
            fmt::format("the linear elements of body {} will lock, and be far too stiff, since its Poisson's "
                        "ratio is {:.5g}; use \"order\": 2",
                        quote(body.name), poisson));
    } else if (std::ranges::any_of(body.materials, [](const Material& material) { return is_plastic(material); })) {
        warnings.push_back(fmt::format(
            "the linear elements of body {} will lock where it yields, and carry too much load; use \"order\": 2",
            quote(body.name)));
    } else if (slender && outer > 0.22 * static_cast<double>(body.mesh.size())) {
        warnings.push_back(
            fmt::format("body {} is only a few linear elements thick, so it will be too stiff in bending; "
                        "use \"order\": 2",
                        quote(body.name)));
    }
}

} // namespace pl
