// Each triangle is cut along the segments where others pass through it, and a ray from each fragment gives the winding
// number in front of it. The vertices are first moved by a tiny random amount. That puts them in general position, so
// coplanar faces, and edges that meet exactly, need no cases of their own.
#include "geometry/shell_union.h"

#include "geometry/bounds.h"
#include "geometry/facet_search.h"
#include "geometry/overlap_screen.h"

#include <algorithm>
#include <optional>
#include <random>

namespace pl {
namespace {

// As shares of the surface's size.
constexpr double perturbation = 4e-9;
constexpr double rounding_error = 1e-14;

/// Up to this many triangles, to cut them all costs no more than to screen them with rays.
constexpr std::size_t few_triangles = 2'000;

using Polygon = std::vector<Vec3>;

struct Segment {
    Vec3 from, to;
};

/// Where a linear function is zero, given its values at two points.
Vec3 zero_between(const Vec3& a, double at_a, const Vec3& b, double at_b) {
    return a + at_a / (at_a - at_b) * (b - a);
}

/// The side of a plane that its unit normal points to.
struct HalfSpace {
    Vec3 point, normal;

    /// The one on the left of a segment, seen from the tip of `up`.
    static HalfSpace left_of(const Segment& segment, const Vec3& up) {
        return {segment.from, normalized(cross(up, segment.to - segment.from))};
    }

    HalfSpace opposite() const { return {point, -normal}; }
    double height(const Vec3& p) const { return dot(normal, p - point); }

    std::optional<Segment> clip(const Segment& segment) const {
        const double from = height(segment.from), to = height(segment.to);
        if (!(max(from, to) > rounding_error)) {
            return {};
        }
        return Segment{from < 0 ? zero_between(segment.from, from, segment.to, to) : segment.from,
                       to < 0 ? zero_between(segment.from, from, segment.to, to) : segment.to};
    }

    Polygon clip(const Polygon& polygon) const {
        Polygon kept;
        for (std::size_t c = 0; c < polygon.size(); ++c) {
            const Vec3 &a = polygon[c], &b = polygon[(c + 1) % polygon.size()];
            const double at_a = height(a), at_b = height(b);
            if (at_a >= 0) {
                kept.push_back(a);
            }
            if (at_a * at_b < 0) {
                kept.push_back(zero_between(a, at_a, b, at_b));
            }
        }
        return kept;
    }
};

/// Splits a facet into convex polygons that no segment passes through, by binary space partitioning.
std::vector<Polygon> partition(const Facet& facet, std::vector<Segment> segments) {
    const Vec3 up = facet.area_vector();
    std::vector<Polygon> done;
    std::vector<std::pair<Polygon, std::vector<Segment>>> pending;
    pending.emplace_back(Polygon{facet.a, facet.b, facet.c}, std::move(segments));
    while (!pending.empty()) {
        auto [polygon, cuts] = std::move(pending.back());
        pending.pop_back();
        if (cuts.empty()) {
            done.push_back(std::move(polygon));
            continue;
        }
        std::swap(cuts[cuts.size() / 2], cuts.back()); // Neighbours are close in the list, so the halves are even.
        const HalfSpace left = HalfSpace::left_of(cuts.back(), up);
        cuts.pop_back();
        for (const HalfSpace& side : {left, left.opposite()}) {
            if (Polygon part = side.clip(polygon); part.size() >= 3) {
                std::vector<Segment>& own = pending.emplace_back(std::move(part), std::vector<Segment>{}).second;
                for (const Segment& cut : cuts) {
                    if (const std::optional<Segment> clipped = side.clip(cut)) {
                        own.push_back(*clipped);
                    }
                }
            }
        }
    }
    return done;
}

/// Adds the part of a segment that lies over the facet.
void add_cut(const Facet& facet, const Segment& segment, std::vector<Segment>& cuts) {
    std::optional<Segment> cut = segment;
    for (const Segment& edge : {Segment{facet.a, facet.b}, {facet.b, facet.c}, {facet.c, facet.a}}) {
        cut = cut ? HalfSpace::left_of(edge, facet.area_vector()).clip(*cut) : cut;
    }
    if (cut && max_norm(cut->to - cut->from) > rounding_error) {
        cuts.push_back(*cut);
    }
}

/// Where a facet passes through a plane, given the heights of its corners above that.
std::optional<Segment> section_of(const Facet& facet, const std::array<double, 3>& heights) {
    if (std::ranges::min(heights) >= 0 || std::ranges::max(heights) <= 0) {
        return {};
    }
    const std::array corners{facet.a, facet.b, facet.c};
    std::array<Vec3, 3> ends;
    for (int c = 0, count = 0; c < 3; ++c) {
        if (const int next = (c + 1) % 3; heights[c] == 0) {
            ends[count++] = corners[c];
        } else if (heights[c] * heights[next] < 0) {
            ends[count++] = zero_between(corners[c], heights[c], corners[next], heights[next]);
        }
    }
    return Segment{ends[0], ends[1]};
}

Vec3 mean_of(const Polygon& polygon) {
    Vec3 sum;
    for (const Vec3& corner : polygon) {
        sum += corner;
    }
    return sum / static_cast<double>(polygon.size());
}

Vec3 area_vector_of(const Polygon& polygon) {
    Vec3 sum;
    for (std::size_t c = 2; c < polygon.size(); ++c) {
        sum += Facet{polygon[0], polygon[c - 1], polygon[c]}.area_vector();
    }
    return sum;
}

/// The surface in general position, about its centre, and with its size as the unit of length.
class Arrangement {
public:
    Arrangement(std::span<const Vec3> vertices, std::span<const Triangle> triangles)
        : bounds_(bounds_of(vertices)), tree_(perturbed(vertices), triangles) {}

    double size() const { return max_norm(bounds_.size()); }
    Vec3 in_place(const Vec3& point) const { return bounds_.center() + size() * point; }

    /// Calls visit(triangle, polygon, exposed) for each fragment. One that lies against a facet within `gap` is not
    /// exposed.
    template <class Visit>
    void for_each_fragment(double gap, const Visit& visit) const {
        for (Index f = 0; f < tree_.facets.size(); ++f) {
            std::vector<Facet> touching;
            for (const Polygon& polygon : partition(tree_.facets[f], cuts_of(f, gap, touching))) {
                const Vec3 center = mean_of(polygon);
                const auto covers = [&](const Facet& other) {
                    return length(closest_point(other, center) - center) < gap;
                };
                visit(tree_.order[f], polygon,
                      winding_in_front(f, center) == 0 && std::ranges::none_of(touching, covers));
            }
        }
    }

private:
    std::vector<Vec3> perturbed(std::span<const Vec3> vertices) const {
        std::mt19937 random; // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must give the same result.
        const auto shift = [&] { return perturbation * (static_cast<double>(random()) / 0x1p32 - 0.5); };
        std::vector<Vec3> points;
        points.reserve(vertices.size());
        for (const Vec3& vertex : vertices) {
            points.push_back((vertex - bounds_.center()) / size() + Vec3{shift(), shift(), shift()});
        }
        return points;
    }

    /// Where other facets pass through facet f, and the outlines of those that lie against it.
    std::vector<Segment> cuts_of(Index f, double gap, std::vector<Facet>& touching) const {
        const Facet& facet = tree_.facets[f];
        const Vec3 normal = normalized(facet.area_vector());
        const auto height = [&](const Vec3& p) {
            return p == facet.b || p == facet.c ? 0 : dot(normal, p - facet.a); // Exact at a shared vertex.
        };
        std::vector<Segment> cuts;
        for_each_facet_in(tree_, padded(bounds_of(facet), gap), [&](Index g) {
            const Facet& other = tree_.facets[g];
            const std::array heights{height(other.a), height(other.b), height(other.c)};
            if (const std::optional<Segment> section = section_of(other, heights)) {
                add_cut(facet, *section, cuts);
            }
            if (gap > 0 && std::ranges::min(heights) < gap && std::ranges::max(heights) > -gap &&
                dot(normal, normalized(other.area_vector())) < -0.999) {
                touching.push_back(other);
                for (const Segment& edge : {Segment{other.a, other.b}, {other.b, other.c}, {other.c, other.a}}) {
                    add_cut(facet, {edge.from - height(edge.from) * normal, edge.to - height(edge.to) * normal}, cuts);
                }
            }
        });
        return cuts;
    }

    /// Just in front of a point on facet f, by a ray along the axis that is nearest to its normal.
    int winding_in_front(Index f, const Vec3& point) const {
        const Facet& facet = tree_.facets[f];
        const Vec3 normal = facet.area_vector();
        const int axis = Bounds{}.with(Vec3{}).with(normal).longest_axis();
        const double way = normal[axis] > 0 ? 1 : -1;
        Vec3 end = point;
        end[axis] = way;
        int winding = 0;
        for_each_facet_in(tree_, Bounds{}.with(point).with(end), [&](Index g) {
            const Facet& other = tree_.facets[g];
            const Vec3 a = other.a - point, b = other.b - point, c = other.c - point;
            const std::array turns{cross(a, b)[axis], cross(b, c)[axis], cross(c, a)[axis]};
            const int step = way * turns[0] > 0 ? 1 : -1;
            if (other.a == facet.a && other.b == facet.b && other.c == facet.c) {
                winding += g < f ? 1 : 0; // Copies of one triangle are stacked in their order.
            } else if ((std::ranges::min(turns) > 0 || std::ranges::max(turns) < 0) &&
                       step * dot(other.area_vector(), a) > 0) {
                winding += step;
            }
        });
        return winding;
    }

    Bounds bounds_;
    FacetTree tree_;
};

bool may_overlap(std::span<const Vec3> vertices, std::span<const Triangle> triangles, double gap) {
    return triangles.size() <= few_triangles ||
           rays_find_overlap(vertices, triangles, gap * max_norm(bounds_of(vertices).size()));
}

double width_of(const Polygon& polygon) {
    return length(area_vector_of(polygon)) / length(bounds_of(polygon).size());
}

} // namespace

double overlap_volume(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
    if (!may_overlap(vertices, triangles, 0)) {
        return 0;
    }
    const Arrangement arrangement(vertices, triangles);
    double volume = 0, area = 0; // The buried fragments make closed surfaces of their own.
    std::optional<Vec3> apex;
    arrangement.for_each_fragment(0, [&](Index /*triangle*/, const Polygon& polygon, bool exposed) {
        if (!exposed) {
            apex = apex.value_or(polygon[0]);
            volume += dot(polygon[0] - *apex, area_vector_of(polygon)) / 3;
            area += length(area_vector_of(polygon));
        }
    });
    // Shells that only touch overlap by no more than the perturbation, and rounding adds a few times that.
    return abs(volume) > 25 * perturbation * area + rounding_error ? volume * std::pow(arrangement.size(), 3) : 0;
}

std::vector<Fragment> exposed_fragments(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
    std::vector<Fragment> fragments;
    if (!may_overlap(vertices, triangles, 2 * touch_tolerance)) {
        return fragments;
    }
    const Arrangement arrangement(vertices, triangles);
    bool any_hidden = false;
    arrangement.for_each_fragment(touch_tolerance, [&](Index triangle, const Polygon& polygon, bool exposed) {
        if (!(width_of(polygon) > touch_tolerance)) {
            return;
        }
        any_hidden = any_hidden || !exposed;
        if (exposed) {
            Polygon& corners = fragments.emplace_back(Fragment{triangle, polygon}).corners;
            std::ranges::for_each(corners, [&](Vec3& corner) { corner = arrangement.in_place(corner); });
        }
    });
    return any_hidden ? fragments : std::vector<Fragment>{};
}

} // namespace pl
