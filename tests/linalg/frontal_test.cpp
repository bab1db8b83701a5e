// The sparse factor, against products with the matrix itself.
#include "fem/solids.h"
#include "linalg/block_matrix.h"
#include "linalg/partial_inverse.h"

#include <algorithm>

using namespace pl;

namespace {

Lists cliques_of(const Tetrahedra& mesh) {
    Lists cliques;
    for (std::size_t e = 0; e < mesh.size(); ++e) {
        std::ranges::copy(mesh.element(e), std::back_inserter(cliques.items));
        cliques.close();
    }
    return cliques;
}

/// A sum of random squares on quadratic elements, times `sign`. The row of node 7 is zero.
linalg::BlockMatrix random_matrix(Executor& host, const Tetrahedra& mesh, double sign) {
    const auto count = static_cast<Index>(mesh.nodes.size());
    const Lists cliques = cliques_of(mesh);
    linalg::BlockMatrix matrix(host,
                               linalg::product_pattern(linalg::transposed_pattern(cliques, count), cliques, count));
    matrix.blocks().zero();
    Random random;
    for (int term = 0; term < 30 * static_cast<int>(cliques.size()); ++term) {
        const std::span<const Index> nodes = cliques[term / 30];
        std::array<Vec3, 10> along{};
        std::ranges::transform(nodes, along.begin(), [&](Index node) { return node == 7 ? Vec3{} : random.vector(); });
        for (int k = 0; k < 100; ++k) {
            Mat3& block = matrix.rows().at(nodes[k / 10], nodes[k % 10]);
            block = block + sign * outer(along[k / 10], along[k % 10]);
        }
    }
    return matrix;
}

} // namespace

TEST_CASE("a factor inverts its matrix or minus that, and leaves out a row of zeros", "[solve]") {
    const std::unique_ptr<Executor> host = make_executor(Device::cpu(GENERATE(1, 3)));
    const double sign = GENERATE(1.0, -1.0);
    const Tetrahedra mesh = bar({5, 3, 2}, 1, 2);
    const auto count = static_cast<Index>(mesh.nodes.size());
    const linalg::BlockMatrix matrix = random_matrix(*host, mesh, sign);
    Random random;
    std::vector<Vec3> wanted(count);
    std::ranges::generate(wanted, [&] { return random.vector(); });
    linalg::Vector product(*host, count);
    linalg::multiply(matrix, linalg::Vector(*host, wanted), product);

    linalg::FrontalFactor factor(linalg::Dissection(cliques_of(mesh), mesh.nodes));
    factor.factorise(matrix.pattern(), matrix.blocks().download(), *host);
    std::vector<Vec3> found = product.download();
    factor.solve(found);
    double worst = 0;
    for (Index node = 0; node < count; ++node) {
        worst = max(worst, distance(found[node], node == 7 ? Vec3{} : sign * wanted[node]));
    }
    CHECK(worst < 1e-10);
    CHECK(factor.is_definite() == (sign > 0));
}

TEST_CASE("a partial inverse gives what a whole solve does, as nodes come and go", "[solve]") {
    const std::string instruction_set = GENERATE(from_range(survey_machine().instruction_sets));
    const std::unique_ptr<Executor> host = make_executor({.instruction_set = instruction_set});
    const Tetrahedra mesh = bar({5, 3, 2}, 1, 2);
    const linalg::BlockMatrix matrix = random_matrix(*host, mesh, 1);
    linalg::FrontalFactor factor(linalg::Dissection(cliques_of(mesh), mesh.nodes));
    factor.factorise(matrix.pattern(), matrix.blocks().download(), *host);
    linalg::PartialInverse inverse(factor);
    Random random;
    for (const Index stride : {100, 31, 7, 53, 5}) {
        std::vector<Index> nodes;
        for (Index node = 0; node < mesh.nodes.size(); node += stride) {
            nodes.push_back(node);
        }
        inverse.include(nodes);
        std::vector<Vec3> whole(mesh.nodes.size());
        std::vector<double> partial(inverse.padded_size());
        for (const Index node : nodes) {
            whole[node] = random.vector();
            inverse.add_solution(inverse.place_of(node), whole[node], partial.data());
        }
        const std::vector<Vec3> given = whole;
        factor.solve(whole);
        double worst = 0;
        for (const Index node : nodes) {
            const Index place = inverse.place_of(node);
            Vec3 by_blocks;
            for (const Index other : nodes) {
                by_blocks += inverse.block(place, inverse.place_of(other)) * given[other];
            }
            const double* own = partial.data() + 3 * std::size_t{place};
            worst = max(worst, distance(whole[node], {own[0], own[1], own[2]}) + distance(whole[node], by_blocks));
        }
        CHECK(worst < 1e-12);
    }
}

TEST_CASE("the factor of a plate grows little faster than the plate", "[solve]") {
    const auto entries = [](double side) {
        const Tetrahedra mesh = bar({side, side, 1}, 1, 1);
        return linalg::Dissection(cliques_of(mesh), mesh.nodes).entries;
    };
    CHECK(entries(64) < 2 * 16 * entries(16)); // A band would have four times as many for each node.
}
