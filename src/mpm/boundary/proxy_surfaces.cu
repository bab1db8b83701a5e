#include "mpm/boundary/proxy_surfaces.h"

#include "base/lists.h"
#include "pliant/exec/reduce.cuh"

namespace pl::mpm {
namespace {

PL_HD double read(Word& sum, double scale) {
    const auto value = number_in(sum);
    sum = 0;
    return value / scale;
}

PL_HD void take_impulse(const ProxiesView& view, Index v) {
    Word(&sums)[3] = view.sums[v].impulse;
    const Vec3 impulse{read(sums[0], view.impulse_scale), read(sums[1], view.impulse_scale),
                       read(sums[2], view.impulse_scale)};
    view.vertices[v].velocity += view.vertices[v].inverse_mass * impulse;
    view.vertices[v].impulse += impulse;
}

struct Move {
    ProxiesView view;
    const StepControl* control; ///< Null to move them for `duration`.
    double duration, cell_size;

    PL_HD void operator()(Index v) const {
        ProxyVertex& vertex = view.vertices[v];
        vertex.position += ((control != nullptr ? control->pass.previous_dt : duration) * cell_size) * vertex.velocity;
        if (control != nullptr) {
            vertex.velocity += double{control->pass.next_dt} * vertex.acceleration;
        } else {
            vertex.position += (0.5 * duration * duration * cell_size) * vertex.acceleration;
        }
        vertex.contacts = 0;
    }
};

struct ApplyProxyImpulse {
    ProxiesView view;
    StepControl* control;
    double velocity_change_limit;

    PL_HD void operator()(Index v) const {
        take_impulse(view, v);
        view.vertices[v].contacts += read(view.sums[v].contacts, ProxiesView::contacts_scale);
        if (control->pass.next_dt != 0) {
            atomic_raise(&control->proxy_speed_seen, static_cast<float>(length(view.vertices[v].velocity)));
            if (view.vertices[v].inverse_mass * length(view.vertices[v].impulse) > velocity_change_limit) {
                atomic_set(&control->pausing);
            }
        }
    }
};

struct FindPenetration {
    Particles particles;
    Solid solid;
    double cell_size;
    const ContactLaw* laws; ///< For each body, or null.

    /// Counts down, so that a maximum finds the first such particle.
    PL_HD Index operator()(Index i) const {
        if (laws != nullptr && !laws[particles.body.load(i)].enabled) {
            return 0;
        }
        const Vec3 point = cell_size * particles.position(i);
        const bool deep = solid.cover(point) > 0 && solid.tree.nearest(point, 0.25 * cell_size).facet == max_items;
        return deep ? max_items - i : 0;
    }
};

} // namespace

struct FitProxyNode {
    ProxiesView view;
    const ProxySurfaces::Fit* fits;
    TreeNode* nodes;
    Facet* facets;

    PL_HD void operator()(Index i) const {
        const auto [n, first_node, first_facet] = fits[i];
        TreeNode* tree = nodes + first_node;
        TreeNode& node = tree[n];
        Bounds bounds;
        Vec3 area_vector;
        for (Index f = first_facet + node.first; f < first_facet + node.first + node.count; ++f) {
            const Triangle corners = view.corners[f];
            const Facet facet{view.vertices[corners[0]].position, view.vertices[corners[1]].position,
                              view.vertices[corners[2]].position};
            facets[f] = facet;
            bounds = bounds.with(facet.a).with(facet.b).with(facet.c);
            area_vector += facet.area_vector();
        }
        if (node.count == 0) {
            const TreeNode &left = tree[n + 1], &right = tree[left.skip];
            bounds = left.bounds.with(right.bounds);
            area_vector = left.area_vector + right.area_vector;
        }
        // The middle of the box stands in for the centre of area, so the winding number's dipole approximation is used
        // only from further off.
        node.bounds = bounds;
        node.center = bounds.center();
        node.area_vector = area_vector;
        node.far_squared = 4 * dot(bounds.size(), bounds.size());
    }
};

ProxySurfaces::ProxySurfaces(Executor& executor, std::span<const ProxySetup> setups, double cell_size,
                             double typical_speed)
    : cell_size_(cell_size), impulse_scale_(0x1p44 / typical_speed), vertices_(executor), sums_(executor),
      corners_(executor), facets_(executor), nodes_(executor), fits_(executor) {
    std::vector<ProxyVertex> vertices;
    std::vector<Triangle> corners;
    std::vector<TreeNode> nodes;
    std::vector<Fit> fits, roots;
    std::vector<Index> heights;
    for (const ProxySetup& setup : setups) {
        const FacetTree tree(setup.vertices, setup.triangles);
        const Fit root{0, static_cast<Index>(nodes.size()), static_cast<Index>(corners.size())};
        const auto first = static_cast<Index>(vertices.size());
        for (const Index t : tree.order) {
            corners.push_back(
                {first + setup.triangles[t][0], first + setup.triangles[t][1], first + setup.triangles[t][2]});
        }
        for (const Vec3& position : setup.vertices) {
            vertices.emplace_back().position = position;
        }
        for (const TreeNode& node : tree.nodes) {
            fits.push_back({static_cast<Index>(nodes.size()) - root.first_node, root.first_node, root.first_facet});
            nodes.push_back(node);
        }
        heights.resize(nodes.size());
        Index* own = heights.data() + root.first_node;
        for (std::size_t n = tree.nodes.size(); n-- > 0;) {
            own[n] = tree.nodes[n].count > 0 ? 0 : 1 + max(own[n + 1], own[tree.nodes[n + 1].skip]);
        }
        roots.push_back(root);
    }
    const Lists levels = Lists::group(32, heights, [](Index n) { return n; });
    std::vector<Fit> in_order;
    in_order.reserve(fits.size());
    for (const Index n : levels.items) {
        in_order.push_back(fits[n]);
    }
    levels_ = levels.starts;
    fits_.upload(in_order);
    vertices_.upload(vertices);
    corners_.upload(corners);
    nodes_.upload(nodes);
    facets_.reset(corners.size());
    sums_.reset(vertices.size());
    sums_.zero();
    for (const Fit& root : roots) {
        Solid solid;
        solid.kind = Solid::Kind::mesh;
        solid.tree = {nodes_.data() + root.first_node, facets_.data() + root.first_facet};
        list_.push_back({solid, root.first_facet});
    }
    refit();
}

ProxiesView ProxySurfaces::view() const {
    return {static_cast<Index>(vertices_.size()),
            vertices_.data(),
            sums_.data(),
            corners_.data(),
            facets_.data(),
            impulse_scale_};
}

void ProxySurfaces::refit() const {
    for (std::size_t level = 0; level + 1 < levels_.size() && levels_[level] < levels_.back(); ++level) {
        for_each<Grain::medium>(fits_.executor(), levels_[level + 1] - levels_[level],
                                FitProxyNode{view(), fits_.data() + levels_[level], nodes_.data(), facets_.data()});
    }
}

void ProxySurfaces::move(const StepControl* control) const {
    for_each(vertices_.executor(), view().vertex_count, Move{view(), control, 0, cell_size_});
    refit();
}

void ProxySurfaces::drift(double duration) const {
    for_each(vertices_.executor(), view().vertex_count, Move{view(), nullptr, duration, cell_size_});
    refit();
}

void ProxySurfaces::apply_impulses(StepControl* control) const {
    for_each(vertices_.executor(), view().vertex_count, ApplyProxyImpulse{view(), control, velocity_change_limit_});
}

std::optional<ProxySurfaces::Penetration> ProxySurfaces::find_penetration(const Particles& particles, Index count,
                                                                          const BoundaryView& boundary,
                                                                          Scratch& scratch) const {
    for (Index s = 0; s < list_.size(); ++s) {
        const ContactLaw* laws =
            boundary.proxy_laws != nullptr ? boundary.proxy_laws + std::size_t{s} * boundary.body_count : nullptr;
        const Index found =
            reduce(scratch, count, Index{0}, FindPenetration{particles, list_[s].solid, cell_size_, laws}, Greatest{});
        if (found != 0) {
            const Index i = max_items - found;
            return Penetration{
                s, reduce(scratch, 1, Index{0}, [=] PL_KERNEL(Index) { return Index{particles.body.load(i)}; }),
                cell_size_ * reduce(scratch, 1, Vec3{}, [=] PL_KERNEL(Index) { return particles.position(i); })};
        }
    }
    return {};
}

void ProxySurfaces::serialize(const Archive& archive) {
    archive.table("vertices", vertices_,
                  [](ProxyVertex& vertex, Columns& column) { column("position", vertex.position); });
    if (archive.reading()) {
        refit();
    }
}

} // namespace pl::mpm
