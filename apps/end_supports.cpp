#include "end_supports.h"

#include <pliant/error.h>

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace cli {
namespace {

constexpr std::size_t max_pieces = 200;

struct Piece {
    pl::Bounds bounds;
    double first_face_end = HUGE_VAL; ///< The least coordinate below which the piece has a whole face.
};

using ElementSets = boost::disjoint_sets_with_storage<>;

ElementSets joined_by_faces(const pl::Tetrahedra& mesh) {
    std::vector<std::pair<pl::Triangle, std::size_t>> faces;
    faces.reserve(4 * mesh.size());
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        std::array<std::uint32_t, 4> corners{};
        std::ranges::partial_sort_copy(mesh.element(e).first(4), corners);
        const auto [a, b, c, d] = corners;
        faces.insert(faces.end(), {{{a, b, c}, e}, {{a, b, d}, e}, {{a, c, d}, e}, {{b, c, d}, e}});
    }
    std::ranges::sort(faces);
    ElementSets joined(mesh.size());
    for (std::size_t f = 1; f < faces.size(); ++f) {
        if (faces[f].first == faces[f - 1].first) {
            joined.union_set(faces[f].second, faces[f - 1].second);
        }
    }
    for (const pl::MeshTie& tie : mesh.ties) {
        std::optional<std::size_t> first;
        for (const std::string& name : {tie.secondary, tie.main}) {
            for (const pl::Triangle& face : std::ranges::find(mesh.sets, name, &pl::MeshSet::name)->faces) {
                const std::size_t element = std::ranges::lower_bound(faces, std::pair{face, std::size_t{0}})->second;
                first = first.value_or(element);
                joined.union_set(*first, element);
            }
        }
    }
    return joined;
}

bool are_in_a_line(std::span<const pl::Vec3> points) {
    const auto from_first = [&](const pl::Vec3& point) { return length(point - points[0]); };
    const pl::Vec3 along = std::ranges::max(points, {}, from_first) - points[0];
    return std::ranges::all_of(points, [&](const pl::Vec3& point) {
        return length(cross(point - points[0], along)) <= 1e-3 * dot(along, along);
    });
}

/// Hexahedra that were split into tetrahedra with crossed diagonals share nodes but no face, and yet cannot turn.
/// Returns whether any sets were joined.
bool join_by_nodes(const pl::Tetrahedra& mesh, ElementSets& joined) {
    std::vector<std::vector<std::size_t>> sets_at(mesh.nodes.size());
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        for (const std::uint32_t node : mesh.element(e).first(4)) {
            if (std::ranges::count(sets_at[node], joined.find_set(e)) == 0) {
                sets_at[node].push_back(joined.find_set(e));
            }
        }
    }
    std::map<std::pair<std::size_t, std::size_t>, std::vector<pl::Vec3>> shared;
    for (std::size_t node = 0; node < sets_at.size(); ++node) {
        for (std::size_t a = 0; a < sets_at[node].size(); ++a) {
            for (std::size_t b = 0; b < a; ++b) {
                shared[std::minmax(sets_at[node][a], sets_at[node][b])].push_back(mesh.nodes[node]);
            }
        }
    }
    bool any = false;
    for (const auto& [sets, points] : shared) {
        if (!are_in_a_line(points)) {
            joined.union_set(sets.first, sets.second);
            any = true;
        }
    }
    return any;
}

/// An eighth of the piece, and at least one face: a node or an edge alone would let it turn.
pl::Box end_of(const Piece& piece, int axis) {
    const pl::Bounds& bounds = piece.bounds;
    const double margin = max_norm(bounds.size()) / 100;
    pl::Box box{bounds.min - pl::splat(margin), bounds.max + pl::splat(margin)};
    box.max[axis] = std::max(bounds.min[axis] + bounds.size()[axis] / 8, piece.first_face_end + margin / 10);
    return box;
}

} // namespace

EndSupports end_supports(const pl::Tetrahedra& mesh, int axis) {
    EndSupports supports;
    ElementSets joined = joined_by_faces(mesh);
    while (join_by_nodes(mesh, joined)) {
        supports.conforming = false;
    }
    std::map<std::size_t, Piece> pieces;
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        Piece& piece = pieces[joined.find_set(e)];
        std::array<double, 4> along{};
        for (int corner = 0; corner < 4; ++corner) {
            along[corner] = mesh.nodes[mesh.element(e)[corner]][axis];
        }
        std::ranges::sort(along);
        piece.first_face_end = std::min(piece.first_face_end, along[2]);
        for (const std::uint32_t node : mesh.element(e)) {
            piece.bounds = piece.bounds.with(mesh.nodes[node]);
        }
    }
    if (pieces.size() > max_pieces) {
        throw pl::InputError("", fmt::format("it is in {} separate pieces, and init supports at most {}; "
                                             "merge the nodes where they touch",
                                             pieces.size(), max_pieces));
    }
    for (const auto& [label, piece] : pieces) {
        supports.boxes.push_back(end_of(piece, axis));
    }
    std::ranges::stable_sort(supports.boxes, {}, [&](const pl::Box& box) { return box.min[axis]; });
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        supports.piece_size.push_back(max_norm(pieces[joined.find_set(e)].bounds.size()));
    }
    return supports;
}

} // namespace cli
