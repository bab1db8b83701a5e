#include "sim/tie_setup.h"

#include "base/text.h"
#include "geometry/face_clipper.h"
#include "geometry/facet_search.h"
#include "material/stress.h"
#include "pliant/error.h"
#include "sim/loaded_part.h"
#include "sim/rigid_surface.h"
#include "sim/solid_boundary_conditions.h"
#include "sim/solid_mesh.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

using constraints::MortarSurface;

/// It allows for the facets of two meshes of one curved surface.
double tie_tolerance(double secondary, double main) {
    return 0.1 * secondary + 0.05 * min(main, 3 * secondary);
}

/// About how far the faces are from the smooth surface that they stand for.
double sag_of(const Selector& selector) {
    double sag = 0;
    for (const SurfaceEdge& edge : selector.surface().edges) {
        const auto [from, to, middle] = selector.surface().nodes_of(edge.one);
        const double width = 2 * area_of(selector.mesh(), selector.surface().faces[edge.one.face]) /
                             length(selector.mesh().nodes[to] - selector.mesh().nodes[from]);
        sag = edge.is_sharp() ? sag : max(sag, width * abs(edge.degrees) * std::numbers::pi / 180 / 4);
    }
    return sag;
}

/// One body's side of a tie.
class TieSide {
public:
    TieSide(const Scene& scene, const SolidPlan& solids, const RigidPlan& rigid, BodyId id)
        : id_(id), selector_(make_selector(scene, solids)) {
        const auto [method, b] = scene.bodies()[id.index];
        if (method == BodyPlace::Method::fem) {
            return;
        }
        // The corners come first, so that a row has the body's own points.
        start_ = rigid.joints.starts[b];
        for (Index k = 0; k < RigidPlan::corner_count; ++k) {
            placed_.push_back(rigid.setup.bodies[b].points[k].position);
        }
        std::ranges::transform(drawn_.points.nodes, std::back_inserter(placed_), start_);
    }
    TieSide(const TieSide&) = delete;
    TieSide& operator=(const TieSide&) = delete;

    BodyId id() const { return id_; }
    bool is_rigid() const { return !placed_.empty(); }
    const Selector& selector() const { return selector_; }
    Vec3 as_drawn(const Vec3& point) const { return (point - start_.offset) * start_.linear; }
    const ElementFace& element_face(const FaceNodes& face) const {
        return *find_face(selector_.faces(), {face[0], face[1], face[2]});
    }

    MortarSurface surface(const std::optional<Selection>& where, const std::string& place) const {
        MortarSurface own{is_rigid() ? placed_ : selector_.mesh().nodes, selector_.mesh().order, {}, {}, is_rigid()};
        if (where) {
            std::ranges::transform(loaded_part(selector_, *where, false, place).faces, std::back_inserter(own.faces),
                                   &fem::LoadedFace::nodes);
        } else {
            own.faces = selector_.surface().faces;
        }
        for (FaceNodes& face : own.faces) {
            if (is_rigid()) {
                std::ranges::for_each(face, [](Index& node) { node += RigidPlan::corner_count; });
                own.corners.push_back({0, 1, 2, 3});
            } else {
                std::copy_n(selector_.mesh().element(element_face(face).element).begin(), 4,
                            own.corners.emplace_back().begin());
            }
        }
        return own;
    }

private:
    /// A rigid body's selections are made where it is drawn.
    Selector make_selector(const Scene& scene, const SolidPlan& solids) {
        const auto [method, b] = scene.bodies()[id_.index];
        if (method == BodyPlace::Method::fem) {
            return {solids.bodies[b].mesh, solids.bodies[b].name};
        }
        drawn_ = triangles_of(scene.rigid_bodies()[b].shapes, {}, 128);
        return {drawn_.points, drawn_.triangles, scene.rigid_bodies()[b].name};
    }

    BodyId id_;
    TriangleSurface drawn_;
    Selector selector_;
    Affine start_;
    std::vector<Vec3> placed_; ///< A rigid body's corners, and then its vertices at the start.
};

class TiePlanner {
public:
    TiePlanner(const Scene& scene, const SolidPlan& solids, const RigidPlan& rigid)
        : scene_(&scene), solids_(&solids), rigid_(&rigid) {}

    std::vector<PlannedTie> plan() {
        for (std::size_t t = 0; t < scene_->ties().size(); ++t) {
            add_tie(t);
        }
        for (std::size_t b = 0; b < solids_->bodies.size(); ++b) {
            std::ranges::for_each(solids_->bodies[b].mesh.ties, [&](const MeshTie& tie) { add_mesh_tie(b, tie); });
        }
        // Up to format version 2, only particles stuck.
        if (const ContactDef& contact = scene_->def().contact;
            contact.stick && contact.enabled && scene_->defaults_version().value_or(3) > 2) {
            add_stuck_surfaces();
        }
        return std::move(ties_);
    }

private:
    BodyPlace::Method method_of(BodyId id) const { return scene_->bodies()[id.index].method; }
    const TieSide& side(BodyId id) {
        return sides_.try_emplace(id.index, *scene_, *solids_, *rigid_, id).first->second;
    }

    /// Returns whether it bonds anything.
    bool add(const TieSide& secondary, const MortarSurface& faces, BodyId main, constraints::Mortar mortar,
             std::optional<std::size_t> index) {
        if (std::ranges::none_of(mortar.covered, [](double share) { return share > 1e-4; })) {
            return false;
        }
        if (secondary.is_rigid()) { // A joint holds it.
            return true;
        }
        PlannedTie& tie = ties_.emplace_back(PlannedTie{.solid = scene_->bodies()[secondary.id().index].index,
                                                        .main = main,
                                                        .rows = std::move(mortar.rows),
                                                        .tie = index});
        const fem::BodySetup& body = solids_->bodies[tie.solid];
        const std::vector<detail::Lame> lames = lames_at_rest(body.materials);
        for (const constraints::MortarRow& row : tie.rows) {
            const Index material = body.material_of[secondary.element_face(faces.faces[row.face]).element];
            const double spacing = sqrt(2 * area_of(body.mesh, faces.faces[row.face])) / body.mesh.order;
            tie.stiffnesses.push_back((2.5 * lames[material].mu + 0.1 * max(lames[material].lambda, 0.0)) * row.area /
                                      spacing);
            tie.masses.push_back(0.2 * density_of(body.materials[material]) * row.area * spacing);
        }
        for (std::size_t f = 0; f < faces.faces.size(); ++f) {
            std::copy_n(faces.faces[f].begin(), mortar.covered[f] > 1e-4 ? 3 * faces.order : 0,
                        std::back_inserter(tie.nodes));
        }
        std::ranges::sort(tie.nodes);
        tie.nodes.erase(std::unique(tie.nodes.begin(), tie.nodes.end()), tie.nodes.end());
        return true;
    }

    /// The secondary surface is a solid's, if there is one.
    void add_tie(std::size_t index) {
        const TieDef& def = scene_->ties()[index];
        if (method_of(def.body) == BodyPlace::Method::mpm || method_of(def.other) == BodyPlace::Method::mpm) {
            return;
        }
        const std::string place = "ties." + def.name;
        const TieSide &own = side(def.body), &other = side(def.other);
        const MortarSurface selected = own.surface(def.where, place + ".select"), whole = other.surface({}, place);
        const bool swapped = own.is_rigid() && !other.is_rigid();
        const Shape* shape = def.where ? std::get_if<Shape>(&*def.where) : nullptr;
        const std::unique_ptr<Executor> host = make_executor(Device::cpu(1));
        const double slack = own.selector().tolerance();
        std::optional<PlacedShape> placed;
        if (shape != nullptr) {
            placed.emplace(*host, thickened(*shape, slack));
        }
        const auto is_selected = [&](const Vec3& secondary, const Vec3& main) {
            const double reach = 1e3 * slack; // A curved face is only close to the shape that it was made from.
            return !placed ||
                   placed->solid().distance(own.as_drawn(swapped ? main : secondary), 2 * reach).value <= reach;
        };
        const MortarSurface &secondary = swapped ? whole : selected, &main = swapped ? selected : whole;
        const auto tolerance = [&](double size, double other_size) {
            return own.is_rigid() && other.is_rigid() ? 1e4 * min(slack, other.selector().tolerance())
                                                      : tie_tolerance(size, other_size);
        };
        if (!add(swapped ? other : own, secondary, swapped ? def.body : def.other,
                 find_mortar(secondary, main, tolerance, is_selected), index)) {
            throw InputError(
                place,
                fmt::format(
                    "no {}face of body {} lies on body {}, so there is nothing to bond; move them until they touch{}",
                    def.where ? "selected " : "", quote(own.selector().body()), quote(other.selector().body()),
                    def.where ? ", or select the faces that do" : ""));
        }
    }

    void add_mesh_tie(std::size_t solid, const MeshTie& def) {
        const TieSide& own = side(solids_->ids[solid]);
        const std::string place = "bodies." + own.selector().body() + ".shape";
        const MortarSurface secondary = own.surface(Set{def.secondary}, place),
                            main = own.surface(Set{def.main}, place);
        const double given = def.tolerance.value_or(0) * max_norm(scene_->solids()[solid].shape.transform.scale);
        const auto tolerance = [&](double size, double other) {
            return given > 0 ? given + own.selector().tolerance() : tie_tolerance(size, other);
        };
        if (!add(own, secondary, own.id(),
                 find_mortar(secondary, main, tolerance, [](const Vec3&, const Vec3&) { return true; }), {})) {
            throw InputError(place,
                             fmt::format("in its tie {}, the surface {} lies nowhere on the surface {}; check them, or "
                                         "its position tolerance",
                                         quote(def.name), quote(def.secondary), quote(def.main)));
        }
    }

    bool is_set_apart(BodyId a, BodyId b) const {
        const auto is_of_both = [&](const auto& def) {
            return (def.body == a && def.other == b) || (def.body == b && def.other == a);
        };
        return std::ranges::any_of(scene_->ties(), is_of_both) ||
               std::ranges::any_of(scene_->contact_pairs(), is_of_both);
    }

    /// Each solid is bonded to the later bodies that it touches. Two rigid bodies are left to contact.
    void add_stuck_surfaces() {
        std::vector<std::pair<BodyId, Bounds>> bodies;
        bodies.reserve(solids_->bodies.size() + rigid_->surfaces.size());
        for (std::size_t b = 0; b < solids_->bodies.size(); ++b) {
            bodies.emplace_back(solids_->ids[b], bounds_of(solids_->bodies[b].mesh));
        }
        for (const BodySurface& surface : rigid_->surfaces) {
            bodies.emplace_back(surface.id, surface.bounds);
        }
        for (std::size_t b = 0; b < solids_->bodies.size(); ++b) {
            const auto& [id, bounds] = bodies[b];
            for (const auto& [other, other_bounds] : std::span(bodies).subspan(b + 1)) {
                if (intersect(padded(bounds, 1e-3 * max_norm(bounds.size())), other_bounds) &&
                    !is_set_apart(id, other)) {
                    const MortarSurface secondary = side(id).surface({}, ""), main = side(other).surface({}, "");
                    const double sag = sag_of(side(id).selector()) + sag_of(side(other).selector());
                    const auto touching = [&](double size, double other_size) {
                        return min(2e-3 * size + sag, tie_tolerance(size, other_size));
                    };
                    add(side(id), secondary, other,
                        find_mortar(secondary, main, touching, [](const Vec3&, const Vec3&) { return true; }), {});
                }
            }
        }
    }

    const Scene* scene_;
    const SolidPlan* solids_;
    const RigidPlan* rigid_;
    std::map<std::size_t, TieSide> sides_;
    std::vector<PlannedTie> ties_;
};

/// A solid that is tied to something that is held has no rigid body mode of its own. A rigid body sees to its own.
void hold_tied_solids(const Scene& scene, std::span<const PlannedTie> ties, SolidPlan& solids) {
    for (const PlannedTie& tie : ties) {
        if (fem::BodySetup& body = solids.bodies[tie.solid]; tie.main == solids.ids[tie.solid]) {
            for (const constraints::MortarRow& row : tie.rows) {
                body.tied_nodes.push_back({row.secondary.front().node, row.main.front().node});
            }
            body.in_one_piece = std::ranges::max(tied_pieces_of(body)) == 0;
            body.floating = body.floating && why_floating(body).has_value();
        }
    }
    for (bool changed = true; std::exchange(changed, false);) {
        for (const PlannedTie& tie : ties) {
            const auto [method, b] = scene.bodies()[tie.main.index];
            fem::BodySetup &own = solids.bodies[tie.solid],
                           &other = solids.bodies[method == BodyPlace::Method::fem ? b : tie.solid];
            const bool floating = own.floating && other.floating && method == BodyPlace::Method::fem;
            changed = changed || own.floating != floating || other.floating != floating;
            own.floating = other.floating = floating;
            own.may_rest = other.may_rest = floating && (own.may_rest || &own != &other);
        }
    }
}

} // namespace

void require_readable_ties(const Scene& scene) {
    for (const SolidDef& def : scene.solids()) {
        if (const Tetrahedra* mesh = tetrahedra_of(def.shape); mesh != nullptr && !mesh->tie_error.empty()) {
            throw InputError("bodies." + def.name + ".shape", mesh->tie_error);
        }
    }
}

std::vector<PlannedTie> plan_ties(const Scene& scene, SolidPlan& solids, const RigidPlan& rigid) {
    std::vector<PlannedTie> ties = TiePlanner(scene, solids, rigid).plan();
    hold_tied_solids(scene, ties, solids);
    return ties;
}

constraints::TieSetup tie_setup_of(std::span<const PlannedTie> ties, const Scene& scene, const SolidPlan& solids,
                                   FunctionRef<Index(BodyId, Index)> point_of) {
    constraints::TieSetup setup{.ties = ties.size()};
    std::vector<Index> main_bodies;
    for (Index t = 0; t < ties.size(); ++t) {
        const PlannedTie& tie = ties[t];
        for (std::size_t r = 0; r < tie.rows.size(); ++r) {
            const auto add = [&](BodyId body, std::span<const constraints::WeightedNode> nodes) {
                for (const auto& [node, weight] : nodes) {
                    setup.entries.push_back({point_of(body, node), static_cast<Index>(setup.rows.size()), weight});
                }
                return static_cast<Index>(setup.entries.size());
            };
            Vec3 moment;
            for (const auto& [node, weight] : tie.rows[r].secondary) {
                moment += weight * solids.bodies[tie.solid].mesh.nodes[node];
            }
            setup.rows.push_back({t, static_cast<Index>(setup.entries.size()),
                                  add(solids.ids[tie.solid], tie.rows[r].secondary), add(tie.main, tie.rows[r].main),
                                  tie.stiffnesses[r], tie.masses[r], moment});
            main_bodies.push_back(static_cast<Index>(tie.main.index));
        }
    }
    setup.rows_of_bodies = Lists::group(scene.bodies().size(), main_bodies, [](Index row) { return row; });
    return setup;
}

} // namespace pl
