// The sparse factor, against products with the matrix itself.
#include "fem/solids.h"
#include "linalg/block_matrix.h"
#include "linalg/frontal.h"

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

} // namespace

TEST_CASE("a factor inverts its matrix or minus that, and leaves out a row of zeros", "[solve]") {
    const std::unique_ptr<Executor> host = make_executor(Device::cpu(GENERATE(1, 3)));
    const double sign = GENERATE(1.0, -1.0);
    const Tetrahedra mesh = bar({5, 3, 2}, 1, 2);
    const auto count = static_cast<Index>(mesh.nodes.size());
    const Lists cliques = cliques_of(mesh);
    linalg::BlockMatrix matrix(*host,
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
    std::vector<Vec3> wanted(count);
    std::ranges::generate(wanted, [&] { return random.vector(); });
    linalg::Vector product(*host, count);
    linalg::multiply(matrix, linalg::Vector(*host, wanted), product);

    linalg::FrontalFactor factor(linalg::Dissection(cliques, mesh.nodes));
    factor.factorise(matrix.pattern(), matrix.blocks().download(), *host);
    std::vector<Vec3> found = product.download();
    factor.solve(found);
    double worst = 0;
    for (Index node = 0; node < count; ++node) {
        worst = max(worst, distance(found[node], node == 7 ? Vec3{} : sign * wanted[node]));
    }
    CHECK(worst < 1e-10);
}

TEST_CASE("the factor of a plate grows little faster than the plate", "[solve]") {
    const auto entries = [](double side) {
        const Tetrahedra mesh = bar({side, side, 1}, 1, 1);
        return linalg::Dissection(cliques_of(mesh), mesh.nodes).entries;
    };
    CHECK(entries(64) < 2 * 16 * entries(16)); // A band would have four times as many for each node.
}
