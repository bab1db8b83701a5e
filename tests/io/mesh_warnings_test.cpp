#include "io/volume_samples.h"
#include "pliant/files.h"
#include "pliant/simulation.h"
#include "support/testing.h"

#include <fmt/core.h>

#include <algorithm>

using namespace pl;

namespace {

/// A pyramid of two tetrahedra on the square of nodes 1 to 4, and `more` elements. Nodes 6 to 8 are copies of 1 to 3,
/// and 9 is apart.
std::string pyramid_file(const std::string& more) {
    return fmt::format(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n9\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n5 0 0 1\n"
        "6 0 0 1e-9\n7 1 0 0\n8 1 1 0\n9 5 5 5\n$EndNodes\n$Elements\n{}\n1 4 0 1 2 3 5\n2 4 0 1 3 4 5\n{}"
        "$EndElements\n",
        2 + std::ranges::count(more, '\n'), more);
}

Tetrahedra pyramid_with(const std::string& more) {
    return *read_from_memory({{"a.msh", pyramid_file(more)}}).tetrahedra();
}

} // namespace

TEST_CASE("a set's faces are found on the solid by position, and quadrilaterals are split as the solid is") {
    for (const char* faces : {"3 2 1 7 6 7 8\n4 2 1 7 1 3 4\n", "3 3 1 7 1 2 3 4\n", "3 3 1 7 2 3 4 1\n"}) {
        CAPTURE(faces);
        const Tetrahedra mesh = pyramid_with(faces);
        CHECK(mesh.sets.at(0).faces == std::vector<Triangle>{{0, 1, 2}, {0, 2, 3}});
        CHECK(mesh.warnings.empty());
    }
}

TEST_CASE("a face is not matched by position where two parts have a node") {
    const Mesh mesh(Tetrahedra{.nodes = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}, {0, 0, -1}, {0, 0, 0}},
                               .elements = {0, 1, 2, 3, 4, 1, 2, 5},
                               .sets = {{.name = "joint", .faces = {{6, 1, 2}}}}});
    CHECK(mesh.tetrahedra()->sets[0].faces.empty());
    CHECK_THAT(mesh.tetrahedra()->warnings.at(0), Mentions("1 of the 1 in set \"joint\""));
}

TEST_CASE("a set's faces that are not on the solid are named in every format") {
    SampleFiles tetgen = tetgen_sample(1);
    tetgen[2].bytes = replaced(tetgen[2].bytes, "1 2 5", "1 2 3");
    for (const SampleFiles& files : {SampleFiles{{"a.msh", replaced(gmsh2_sample(1), "970 880", "970 940")}},
                                     {{"a.msh", replaced(gmsh4_sample(1), "970 880", "970 940")}},
                                     {{"a.inp", replaced(abaqus_sample(1), "970, 880", "970, 940")}},
                                     {{"a.mesh", replaced(medit_sample(1), "1 2 5", "1 2 3")}},
                                     {{"a.vtk", replaced(vtk_sample(1), "0 1 4", "0 1 2")}},
                                     {{"a.vtu", replaced(vtu_sample(1), "0 1 4", "0 1 2")}},
                                     tetgen}) {
        CAPTURE(files[0].name);
        const Mesh mesh = read_from_memory(files);
        REQUIRE_FALSE(mesh.tetrahedra()->warnings.empty());
        CHECK_THAT(mesh.tetrahedra()->warnings.back(), Mentions("1 of the 1 in set \"surface_7\""));
    }
}

TEST_CASE("lines and surface elements bring a warning only if they are not on the solid") {
    CHECK(pyramid_with("3 15 0 9\n4 1 0 1 3\n5 2 0 1 3 5\n6 3 0 1 2 3 4\n").warnings.empty());
    CHECK_THAT(pyramid_with("3 1 0 2 4\n4 1 1 5 5 9\n5 2 0 2 3 9\n6 3 0 1 2 9 4\n").warnings.at(0),
               Mentions("2 lines, 1 triangle, 1 quadrilateral"));
}

TEST_CASE("a Medit section that is skipped is named, unless it cannot change a result") {
    CHECK(read_from_memory({{"a.mesh", medit_sample(1)}}).warnings().empty());
    const Mesh mesh = read_from_memory({{"a.mesh", replaced(medit_sample(1), "Triangles", "Triangle")}});
    CHECK_THAT(mesh.warnings().at(0), Mentions("\"triangle\" (line"));
}

TEST_CASE("a Gmsh file that has only some of its partitions says so") {
    const auto partitioned = [](const std::string& second_block) {
        const int blocks = second_block.empty() ? 1 : 2;
        return read_from_memory(
            {{"a.msh",
              fmt::format("$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$PartitionedEntities\n2\n0\n0 0 0 2\n"
                          "2 3 1 1 1 0 0 0 1 1 1 0 0\n3 3 1 1 2 0 0 0 1 1 1 0 0\n$EndPartitionedEntities\n"
                          "$Nodes\n1 5 1 5\n3 2 0 5\n1\n2\n3\n4\n5\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n0 0 1\n$EndNodes\n"
                          "$Elements\n{0} {0} 1 2\n3 2 4 1\n1 1 2 3 5\n{1}$EndElements\n",
                          blocks, second_block)}});
    };
    CHECK(partitioned("3 3 4 1\n2 1 3 4 5\n").warnings().empty());
    CHECK_THAT(partitioned("").warnings().at(0), Mentions("partitions") && Mentions("1 volume"));
}

TEST_CASE("a simulation repeats its meshes' warnings, and names a selected set that lost nodes") {
    const TemporaryFolder folder;
    folder.write("a.msh", pyramid_file("3 2 0 2 3 9\n4 15 1 1 1\n5 15 1 1 9\n6 15 1 2 2\n"));
    const auto warnings_with = [&](const std::string& set) {
        return Simulation(read_scene(folder.write("scene.json", R"({"time": {"end": 1, "frames": 1},
            "materials": {"m": {"model": "linear", "density": 1, "young": 1, "poisson": 0.2}},
            "bodies": [{"name": "a", "method": "fem", "material": "m", "order": 2, "shape": {"type": "mesh", "file": "a.msh"}}],
            "supports": [{"name": "pin", "body": "a", "select": {"set": ")" +
                                                                    set + "\"}}]}")))
            .warnings();
    };
    const std::vector<std::string> whole = warnings_with("point_2"), partial = warnings_with("point_1");
    CHECK_THAT(whole.at(0), Mentions("body \"a\"") && Mentions("1 triangle"));
    REQUIRE(partial.size() == whole.size() + 1);
    CHECK_THAT(partial[1], Mentions("\"point_1\"") && Mentions("1 node in no tetrahedron"));
}
