#include "io/volume_samples.h"
#include "pliant/files.h"
#include "support/testing.h"

#include <algorithm>

using namespace pl;

namespace {

Mesh read_bytes(const std::string& name, const std::string& bytes) {
    return read_from_memory({{name, bytes}});
}

std::string refusal_of_bytes(const std::string& name, const std::string& bytes) {
    return message_of([&] { read_bytes(name, bytes); });
}

std::string upper_case(std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return text;
}

std::vector<std::string> names_in(const Mesh& mesh) {
    std::vector<std::string> names;
    std::ranges::transform(mesh.tetrahedra()->sets, std::back_inserter(names), &MeshSet::name);
    return names;
}

void check_elements(const Mesh& mesh, int order) {
    const Tetrahedra& tets = *mesh.tetrahedra();
    REQUIRE(tets.order == order);
    REQUIRE(tets.size() == 2);
    CHECK(tets.nodes.size() == (order == 1 ? 5 : 14));
    CHECK(mesh.volume() == Approx(3));
    CHECK(mesh.bounds().min == Vec3{0, 0, -2});
    CHECK(mesh.bounds().max == Vec3{1.5, 2, 4});
    for (std::size_t e = 0; order == 2 && e < 2; ++e) {
        const auto at = [&](int node) { return tets.nodes[tets.element(e)[node]]; };
        for (int middle = 4; const auto& [a, b] : {std::pair{0, 1}, {1, 2}, {0, 2}, {0, 3}, {1, 3}, {2, 3}}) {
            CHECK(2.0 * at(middle++) == at(a) + at(b));
        }
    }
}

void check_is_sample(const Mesh& mesh, int order) {
    check_elements(mesh, order);
    const std::vector<Vec3>& nodes = mesh.tetrahedra()->nodes;
    const std::vector<MeshSet>& sets = mesh.tetrahedra()->sets;
    CHECK(mesh.tetrahedra()->warnings.empty());
    REQUIRE(sets.size() == 3);
    CHECK(upper_case(sets[0].name + sets[1].name + sets[2].name) == "SURFACE_7VOLUME_1VOLUME_3");
    REQUIRE(sets[0].faces.size() == 1);
    const auto [a, b, c] = sets[0].faces[0];
    CHECK(nodes[a] + nodes[b] + nodes[c] == Vec3{1.5, 0, 4});
    CHECK(sets[1].elements == std::vector{0U});
    CHECK(sets[2].elements == std::vector{1U});
}

std::vector<SampleFiles> all_samples(int order) {
    std::vector<SampleFiles> samples = text_samples(order);
    std::ranges::copy(binary_samples(order), std::back_inserter(samples));
    return samples;
}

} // namespace

TEST_CASE("every format gives the same tetrahedra and sets") {
    const int order = GENERATE(1, 2);
    for (const SampleFiles& files : all_samples(order)) {
        CAPTURE(order, files[0].name, files[0].bytes.substr(0, 200));
        const TemporaryFolder folder;
        for (const SampleFile& file : files) {
            folder.write(file.name, file.bytes);
        }
        check_is_sample(read_mesh(folder.path() / files[0].name), order);
    }
    check_is_sample(read_bytes("a.vtk", vtk_sample(order, false, true)), order);
}

TEST_CASE("volume meshes read the same however they were saved") {
    using Text = const std::string&;
    const std::vector<std::string (*)(Text)> habits{
        [](Text text) { return "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"); },
        [](Text text) { return replaced(text, "\n", "\r"); },
        [](Text text) { return replaced(text, " ", "\t "); },
        [](Text text) { return text.substr(0, text.size() - 1); },
        [](Text text) { return text.find("1.5") == std::string::npos ? text : replaced(text, "1.5", "+0.15D+001"); },
        [](Text text) { return text.starts_with('<') ? text : upper_case(text); }, // XML tells the cases apart.
        [](Text text) { return "\n" + (text.starts_with("# vtk") ? text : replaced(text, "\n", " \n\n\t")); },
        [](Text text) { return (std::isdigit(text[0]) != 0 ? "# My part\n" : "My part\n") + text; }};
    for (std::size_t habit = 0; habit < habits.size(); ++habit) {
        for (SampleFiles files : text_samples(2)) {
            CAPTURE(habit, files[0].name);
            std::ranges::for_each(files, [&](SampleFile& file) { file.bytes = habits[habit](file.bytes); });
            check_is_sample(read_from_memory(files), 2);
        }
    }
}

TEST_CASE("Gmsh's groups have names, may overlap, and may be of points or lines") {
    const std::string names =
        "$PhysicalNames\n3\n3 1 \"Upper part\"\n3 7 \"all\"\n1 7 \"rim\"\n$EndPhysicalNames\n$Comments";
    const Mesh mesh =
        read_bytes("a.msh", replaced(replaced(gmsh2_sample(1), "$Comments", names), "$Elements\n3\n",
                                     "$Elements\n8\n1 4 1 7 1000 970 910 880\n2 4 1 7 1000 970 910 850\n3 1 1 "
                                     "-7 970 910\n4 15 1 2 850\n5 3 1 7 1000 970 910 940\n"));
    check_elements(mesh, 1);
    REQUIRE(names_in(mesh) == std::vector<std::string>{"point_2", "rim", "surface_7", "Upper part", "volume_3", "all"});
    const std::vector<MeshSet>& sets = mesh.tetrahedra()->sets;
    CHECK(sets[0].nodes == std::vector{4U});
    CHECK(sets[1].nodes == std::vector{1U, 2U});
    CHECK(sets[5].elements == std::vector{0U, 1U});
}

TEST_CASE("group 0 is a set only if it tells volumes apart") {
    CHECK(names_in(read_bytes("a.vtk", replaced(vtk_sample(1), "7 1 3", "0 0 3"))) ==
          std::vector<std::string>{"volume_0", "volume_3"});
    CHECK(names_in(read_bytes("a.vtk", replaced(vtk_sample(1), "7 1 3", "-1 0 0"))).empty());
}

TEST_CASE("text keeps its digits, though VTK's header calls it float") {
    CHECK(read_bytes("a.vtk", replaced(replaced(vtk_sample(1), "double", "float"), "1.5", "1.1")).bounds().max.x ==
          1.1);
    CHECK(read_bytes("a.vtu", replaced(vtu_sample(1), "1.5", "1.1")).bounds().max.x == 1.1);
}

TEST_CASE("a Medit file may give its own order of nodes") {
    const std::string swapped =
        replaced(replaced(medit_sample(2), " 8 12 1\n", " 12 8 1\n"), " 14 15 3\n", " 15 14 3\n");
    const std::string order = "TetrahedraP2Ordering 10\n2 0 0 0\n0 2 0 0\n0 0 2 0\n0 0 0 2\n1 1 0 0\n0 1 1 0\n1 0 1 "
                              "0\n1 0 0 1\n0 0 1 1\n0 1 0 1\n";
    check_is_sample(read_bytes("a.mesh", replaced(swapped, "End", order)), 2);
    CHECK_THAT(refusal_of_bytes("a.mesh", replaced(swapped, "End", replaced(order, "0 1 0 1", "0 0 1 1"))),
               Mentions("each of the ten"));
}

TEST_CASE("either TetGen file may be named, and errors name the one at fault") {
    SampleFiles files = tetgen_sample(1);
    std::swap(files[0], files[1]);
    check_is_sample(read_from_memory(files), 1);
    files.pop_back();
    CHECK(names_in(read_from_memory(files)) == std::vector<std::string>{"volume_1", "volume_3"});
    files[1].bytes = replaced(files[1].bytes, "0 0 4 0.25 0", "0 0 4 0.25 5");
    CHECK(read_from_memory(files).tetrahedra()->sets[0].nodes == std::vector{3U});
    files[1].bytes = replaced(files[1].bytes, "6 3 1 1", "5 3 1 1");
    CHECK_THAT(message_of([&] { read_from_memory(files); }), Mentions("a.1.node: line 7") && Mentions("promises 5"));
    CHECK_THAT(refusal_of_bytes("a.ele", files[0].bytes), Mentions("a.node: "));
}

TEST_CASE("elements that cannot be simulated are refused by name") {
    const std::string gmsh = gmsh2_sample(1);
    for (const auto& [type, name] : {std::pair{"5", "hexahedron"},
                                     {"6", "wedge"},
                                     {"7", "pyramid"},
                                     {"29", "cubic tetrahedron"},
                                     {"140", "type 140"}}) {
        CHECK_THAT(refusal_of_bytes("a.msh", replaced(gmsh, "30 4", "30 " + std::string(type))),
                   Mentions("a.msh: line 20") && Mentions(name));
    }
    CHECK_THAT(refusal_of_bytes("a.inp", replaced(abaqus_sample(1), "C3D4", "C3D8R")), Mentions("hexahedron"));
    CHECK_THAT(refusal_of_bytes("a.inp", replaced(abaqus_sample(1), "C3D4", "U1")), Mentions("type \"U1\""));
    CHECK_THAT(refusal_of_bytes("a.mesh", replaced(medit_sample(1), "Hexahedra 0", "PrismsP2 1")), Mentions("wedge"));
    CHECK_THAT(refusal_of_bytes("a.vtk", replaced(vtk_sample(1), "5 10 10", "5 10 42")),
               Mentions("cell 2: a polyhedron"));
    CHECK_THAT(refusal_of_bytes("a.vtu", replaced(vtu_sample(1), "5 10 10", "5 14 10")), Mentions("cell 1: a pyramid"));
    CHECK_THAT(refusal_of_bytes("a.inp", abaqus_sample(2) + "*Element, type=C3D4\n5, 1000, 970, 910, 940\n"),
               Mentions("both linear and quadratic"));
    CHECK_THAT(refusal_of_bytes("a.msh", replaced(replaced(gmsh, "10 4", "10 3"), "30 4", "30 3")),
               Mentions("mesh the volume") && Mentions("Physical Volume"));
}

TEST_CASE("an inconsistent volume mesh is refused with the place and the cause") {
    const auto check = [](const std::string& name, const std::string& good, const char* from, const char* to,
                          const char* place, const char* cause) {
        CHECK_THAT(refusal_of_bytes(name, replaced(good, from, to)), Mentions(name + ": " + place) && Mentions(cause));
    };
    check("a.msh", gmsh2_sample(1), "$Nodes\n6", "$Nodes\n4000000000", "line 8", "a count must be");
    check("a.msh", gmsh2_sample(1), "$Nodes\n6", "$Nodes\n2000000000", "line 15", "count above");
    check("a.msh", gmsh2_sample(1), "$Elements\n3", "$Elements\n2", "line 20", "expected $EndElements");
    check("a.msh", gmsh2_sample(1), "910 850", "910 851", "line 20", "no node 851");
    check("a.msh", gmsh2_sample(1), "910 850", "910 910", "line 20", "a node twice");
    check("a.msh", gmsh2_sample(1), "940 9", "970 9", "line 11", "node 970 is defined twice");
    check("a.msh", gmsh2_sample(1), "1.5", "nan", "line 10", "finite");
    check("a.msh", gmsh2_sample(1), "1.5", "1,5", "line 10", "decimal point");
    check("a.msh", gmsh2_sample(1, true), "$Elements\n3", "$Elements\n4", "byte", "");
    check("a.msh", gmsh4_sample(1), "4.1", "4", "line 2", "version 4.1 or 2.2");
    check("a.msh", gmsh4_sample(1), "3 3 1 7", "3 4 1 7", "line 37", "promises 4");
    check("a.mesh", medit_sample(1), "Tetrahedra 1", "Tetrahedra 0", "line 19", "more than its count");
    check("a.mesh", medit_sample(1), "Dimension\n3", "Dimension\n2", "line 4", "mesh a volume");
    check("a.vtk", vtk_sample(1), "POINTS 6", "POINTS 2000000000", "line 15", "count above");
    check("a.vtk", vtk_sample(1), "CELLS 3 14", "CELLS 3 15", "line 18", "promises 15");
    check("a.vtk", vtk_sample(1), "0 1 3 5", "0 1 3 6", "cell 2", "from 0 to 5");
    check("a.vtk", vtk_sample(1), "5 10 10", "5 10 24", "cell 2", "has 10 points");
    check("a.vtk", vtk_sample(1), "UNSTRUCTURED_GRID", "POLYDATA", "line 4", "mesh the volume");
    check("a.vtu", vtu_sample(1), "Points=\"6", "Points=\"2000000000", "line 6", "there are 18");
    check("a.vtu", vtu_sample(1), "3 7 11", "12 7 11", "cell 0", "its offset");
    check("a.vtu", vtu_sample(1), "</Piece>", "</Piece><Piece/>", "line 26", "merge them");
}

TEST_CASE("the sizes in a compressed array are not trusted") {
    const auto with_header = [](std::uint32_t blocks, std::uint32_t size) {
        return refusal_of_bytes(
            "a.vtu",
            R"(<VTKFile compressor="vtkZLibDataCompressor"><UnstructuredGrid><Piece NumberOfPoints="1"><Points>)"
            R"(<DataArray type="Float32" format="appended" offset="0"/></Points></Piece></UnstructuredGrid><AppendedData encoding="raw">_)" +
                bytes_of(blocks) + bytes_of(size) + bytes_of(0) + bytes_of(4) + "junk</AppendedData></VTKFile>");
    };
    CHECK_THAT(with_header(1, 12), Mentions("damaged"));
    CHECK_THAT(with_header(4'000'000'000, 12), Mentions("damaged"));
    CHECK_THAT(with_header(1, 4'000'000'000), Mentions("expands to more"));
}

TEST_CASE("a file that is cut short never gives a part of its mesh") {
    for (const SampleFiles& whole : all_samples(1)) {
        // Abaqus and Medit files need no last line, so a cut between two blocks of elements cannot be seen.
        const bool has_no_end = whole[0].name == "a.inp" || whole[0].name == "a.mesh";
        SampleFiles files = whole;
        std::string& bytes = files[files.size() / 2].bytes;
        for (; !bytes.empty() && !has_no_end; bytes.pop_back()) {
            try {
                const Mesh mesh = read_from_memory(files);
                CAPTURE(files[0].name, bytes.size());
                check_elements(mesh, 1);
            } catch (const InputError& error) {
                REQUIRE(error.file().starts_with("a."));
            }
        }
    }
}

TEST_CASE("a damaged volume mesh gives a sound mesh or an InputError, never anything else") {
    Random random;
    std::vector<SampleFiles> samples = all_samples(2);
    samples.push_back({{"a.inp", abaqus_assembly()}});
    int refused = 0, accepted = 0;
    for (const SampleFiles& good : samples) {
        for (int trial = 0; trial < 400; ++trial) {
            SampleFiles files = good;
            std::string& bytes = files[random.engine() % files.size()].bytes;
            bytes = damaged(bytes, trial, random.engine);
            try {
                accepted += is_sound(read_from_memory(files)) ? 1 : 0;
            } catch (const InputError&) {
                ++refused;
            }
        }
    }
    CHECK(accepted + refused == 400 * std::ssize(samples));
    CHECK(min(accepted, refused) > 1000);
}

TEST_CASE("Gmsh version 1 is read, with its groups") {
    const std::string text = "$NOD\n5\n11 0 0 0\n12 1.5 0 0\n13 0 2 0\n14 0 0 4\n15 0 0 -2\n$ENDNOD\n$ELM\n3\n"
                             "1 2 7 9 3 11 12 14\n2 4 1 9 4 11 12 13 14\n3 4 3 9 4 11 12 13 15\n$ENDELM\n";
    check_is_sample(read_bytes("a.msh", text), 1);
    CHECK_THAT(refusal_of_bytes("a.msh", replaced(text, "3 9 4", "3 9 5")), Mentions("line 13") && Mentions("4 nodes"));
}

TEST_CASE("Gmsh version 2.0 names a group without its dimension") {
    const std::string names = "$PhysicalNames\n1\n7 \"seat\"\n$EndPhysicalNames\n$Comments";
    CHECK(names_in(read_bytes("a.msh", replaced(gmsh2_sample(1), "$Comments", names))).front() == "seat");
}

TEST_CASE("binary Gmsh needs no line break before an end mark, and may have single precision") {
    const auto integers = [](std::initializer_list<int> values) {
        std::string bytes;
        std::ranges::for_each(values, [&](int value) { bytes += bytes_of(value); });
        return bytes;
    };
    const auto check = [&]<class Real>(Real side) {
        std::string bytes =
            "$MeshFormat\n2.2 1 " + std::to_string(sizeof(Real)) + "\n" + bytes_of(1) + "$EndMeshFormat\n$Nodes\n4\n";
        for (int node = 1; node <= 4; ++node) {
            bytes += bytes_of(node) + bytes_of(node == 2 ? side : 0) + bytes_of(node == 3 ? side : 0) +
                     bytes_of(node == 4 ? side : 0);
        }
        bytes += "$EndNodes\n$Elements\n1\n" + integers({4, 1, 0, 1, 1, 2, 3, 4}) + "$EndElements\n";
        const std::string data = "$ElementData\n1\n\"energy\"\n1\n0.0\n3\n0\n1\n1\n" + bytes_of(1) + bytes_of(side);
        CHECK(read_bytes("a.msh", bytes + data + "$EndElementData\n" + data + "$EndElementData\n").volume() ==
              Approx(4.5));
        CHECK_THAT(refusal_of_bytes("a.msh", bytes + data), Mentions("cut short"));
    };
    check(3.0);
    check(3.0F);
}

TEST_CASE("VTK's metadata and arrays of bits are skipped") {
    const bool binary = GENERATE(false, true);
    for (const char* block :
         {"METADATA\nCOMPONENT_NAMES\na\n\nc\n\n", "METADATA\nCOMPONENT_NAMES\n\n\nSCALARS\n\n",
          ("METADATA\nCOMPONENT_NAMES\na\n\n\nINFORMATION 2\nNAME RANGE LOCATION vtkDataArray\nDATA 2 0 1\n"
           "NAME Words LOCATION Key\nDATA 3\nx\n\ny%20z\n\n"),
          "METADATA\nINFORMATION 0\n", ""}) {
        CAPTURE(binary, block);
        const std::string bits =
            std::string("SCALARS seen bit\nLOOKUP_TABLE default\n") + (binary ? "\xA0\n" : "1 0 1\n");
        check_is_sample(
            read_bytes("a.vtk", replaced(vtk_sample(1, binary), "SCALARS mat_id", block + bits + "SCALARS mat_id")), 1);
    }
}

TEST_CASE("the two VTK formats are told apart by their contents") {
    check_is_sample(read_bytes("a.vtk", vtu_sample(1)), 1);
    CHECK_THAT(refusal_of_bytes("a.vtu", vtk_sample(1)), Mentions("extension to .vtk"));
    CHECK_THAT(refusal_of_bytes("a.vtk", vtk_sample(1) + "POINTS 1 float\n0 0 0\n"), Mentions("second list of points"));
}

TEST_CASE("a TetGen region that is not a whole number brings a warning") {
    SampleFiles files = tetgen_sample(1);
    files[1].bytes = replaced(files[1].bytes, " 3\n", " 2.5\n");
    CHECK_THAT(read_from_memory(files).tetrahedra()->warnings.at(0), Mentions("whole numbers"));
}
