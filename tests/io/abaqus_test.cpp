#include "geometry/mesh_ties.h"
#include "geometry/tet_topology.h"
#include "io/volume_samples.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <algorithm>

using namespace pl;

namespace {

using Points = std::vector<Vec3>;

Tetrahedra read_deck(const std::string& text) {
    return *read_from_memory({{"a.inp", text}}).tetrahedra();
}

std::string refusal(const std::string& text) {
    return message_of([&] { read_deck(text); });
}

MeshSet set_of(const Tetrahedra& mesh, const std::string& name) {
    const auto found = std::ranges::find(mesh.sets, name, &MeshSet::name);
    REQUIRE(found != mesh.sets.end());
    return *found;
}

Points positions(const Tetrahedra& mesh, std::span<const std::uint32_t> nodes) {
    Points points;
    for (const std::uint32_t node : nodes) { // A rotation leaves rounding errors.
        const Vec3& p = mesh.nodes[node];
        points.push_back({std::round(8 * p.x) / 8, std::round(8 * p.y) / 8, std::round(8 * p.z) / 8});
    }
    return points;
}

/// Two tetrahedra, of which the second comes after `between`. Node 6 is in neither.
std::string plain_deck(const std::string& between = "") {
    return "*NODE\n1,0,0,0\n2,1,0,0\n3,0,1,0\n4,0,0,1\n5,1,1,1\n6,3,0,0\n*ELEMENT,TYPE=C3D4\n1,1,2,3,4\n" + between +
           "2,2,3,4,5\n";
}

} // namespace

TEST_CASE("an Abaqus assembly places its parts, and keeps their sets apart") {
    const Tetrahedra mesh = read_deck(abaqus_assembly());
    REQUIRE(mesh.size() == 2);
    CHECK(positions(mesh, mesh.element(1)) == Points{{11, 1, 0}, {11, 2, 0}, {9, 1, 0}, {11, 1, 3}});
    CHECK(mesh.sets.size() == 7); // _Base_S1 is not one.
    CHECK(set_of(mesh, "Still.Set-1").nodes == std::vector{0U, 1U, 2U, 3U});
    CHECK(set_of(mesh, "Moved.Set-1").elements == std::vector{1U});
    CHECK(positions(mesh, set_of(mesh, "Set-1").nodes) == Points{{11, 2, 0}});
    CHECK(positions(mesh, set_of(mesh, "Tips").nodes) == Points{{0, 0, 3}, {11, 2, 0}, {11, 1, 3}});
    CHECK(set_of(mesh, "Pins").nodes == set_of(mesh, "Tips").nodes);
    CHECK(set_of(mesh, "Base").faces == std::vector<Triangle>{{4, 5, 6}});
    CHECK(set_of(mesh, "Skin").faces.size() == 4);
}

TEST_CASE("an Abaqus surface takes faces as the file numbers them, even of a flipped element") {
    // Element 30 has the nodes 0, 1, 2 and 4, and shares its first face.
    const std::vector<Triangle> faces{{0, 1, 2}, {0, 1, 4}, {1, 2, 4}, {0, 2, 4}};
    for (int side = 0; side < 4; ++side) {
        const std::string surface = "*Surface, name=side\n30, S" + std::to_string(side + 1);
        CHECK(set_of(read_deck(abaqus_sample(1) + surface), "side").faces == std::vector{faces[side]});
    }
    CHECK(set_of(read_deck(abaqus_sample(1) + "*Surface, name=free\nvolume_3"), "free").faces ==
          std::vector{faces[1], faces[3], faces[2]});
    CHECK(set_of(read_deck(abaqus_sample(1) + "*Surface, name=shell\nsurface_7, SPOS"), "shell").faces ==
          std::vector<Triangle>{{0, 1, 3}});
}

TEST_CASE("Abaqus lines may go on, end in commas, and come in any order") {
    const std::string plain = abaqus_sample(2);
    const std::size_t elements = plain.find("*Element");
    for (const std::string& text : {replaced(plain, "\n", ",\n"), replaced(plain, ", 910, ", ", 910,\n** more\n"),
                                    replaced(plain, ", elset", ",\n  el set "), replaced(plain, "C3D10", "c3d10mh"),
                                    replaced(plain, "1.5, 0, 0", "1.5"), "*Part, name=a\n" + plain + "*End Part",
                                    plain.substr(elements) + plain.substr(0, elements),
                                    plain + "*System\n*Element, type=SPRINGA\n1, 1000, 970"}) {
        CAPTURE(text);
        const Tetrahedra mesh = read_deck(text);
        CHECK(mesh.nodes == read_deck(plain).nodes);
        CHECK(mesh.elements == read_deck(plain).elements);
        CHECK(set_of(mesh, "volume_3").elements == std::vector{1U});
    }
}

TEST_CASE("Abaqus sets take ranges, other sets, and the nodes of elements") {
    const Tetrahedra mesh = read_deck(
        replaced(abaqus_sample(1), "*Node", "*Node, nset=All") +
        "*Nset, nset=odd,\n generate\n850, 1000, 60\n*NSET, NSET=ODD\n1000\n*Elset, elset=both\nVOLUME_1, 30\n"
        "*Nset, nset=low, elset=volume_3\n*Element, type=B31, elset=rod\n1, 880, 850, 1000\n");
    CHECK(set_of(mesh, "All").nodes.size() == 5);
    CHECK(set_of(mesh, "odd").nodes == std::vector{0U, 1U, 2U, 4U});
    CHECK(set_of(mesh, "both").elements == std::vector{0U, 1U});
    CHECK(set_of(mesh, "low").nodes == std::vector{0U, 1U, 2U, 4U});
    CHECK(set_of(mesh, "rod").nodes == std::vector{3U, 4U});
}

TEST_CASE("Abaqus files include others") {
    SampleFiles files{
        {"job/a.inp", "*INCLUDE, INPUT=mesh\\all.msh\n*Nset, nset=tip\n4"},
        {"job/mesh/all.msh", "*Node, input=nodes.txt\n*Element, type=C3D4\n*Include, input=\"my elements\""},
        {"job/mesh/nodes.txt", "1\n2, 1\n3, 0, 1\n4, 0, 0, 6"},
        {"job/my elements", "1, 1, 2, 3, 4"}};
    CHECK(read_from_memory(files).volume() == Approx(1));
    files[3].bytes = "\n1, 1, 2, 3, 5";
    CHECK_THAT(message_of([&] { read_from_memory(files); }), Mentions("job/my elements: line 2: there is no node 5"));
    CHECK_THAT(refusal("*Include, input=b.inp"), Mentions("line 1: there is no file \"b.inp\""));
    CHECK_THAT(refusal("*Include, input=./a.inp"), Mentions("includes itself"));
}

TEST_CASE("an Abaqus file that stops in an element and leaves many nodes unused is taken to be cut short") {
    const auto with_nodes = [](int count) {
        std::string text = "*Node\n2, 1\n3, 0, 1\n4, 0, 0, 1\n";
        for (int node = 5; node <= count + 1; ++node) {
            text += std::to_string(node) + "\n";
        }
        return text + "*Element, type=C3D4\n1, 5, 2, 3, 4";
    };
    CHECK_THAT(refusal(with_nodes(14)), Mentions("line 17") && Mentions("10 nodes") && Mentions("cut short"));
    CHECK(read_deck(with_nodes(14) + "\n").size() == 1);
    CHECK(read_deck(with_nodes(13)).size() == 1);
}

TEST_CASE("a few lines of Abaqus input cannot ask for unbounded work") {
    CHECK_THAT(refusal(abaqus_sample(1) + "*Nset, nset=a, generate\n1, 2000000000"),
               Mentions("line 18") && Mentions("expands"));
    std::string doubling = abaqus_sample(1) + "*Nset, nset=a\n1000\n";
    std::string copies = "*Part, name=p\n*Nset, nset=a, note=" + std::string(100'000, 'a') + "\n*End Part\n";
    for (int i = 0; i < 1000; ++i) {
        doubling += "a\n";
        copies += "*Instance, part=p, name=" + std::to_string(i) + "\n*End Instance\n";
    }
    CHECK_THAT(refusal(doubling), Mentions("expands"));
    CHECK_THAT(refusal(copies), Mentions("expands"));
}

TEST_CASE("bad Abaqus input is refused with the line and the cause") {
    const std::string good = abaqus_assembly();
    const auto check = [&](const char* from, const char* to, const char* words) {
        CHECK_THAT(refusal(replaced(good, from, to)), Mentions(words));
    };
    check("1, 1, 2, 3, 5", "1, 1, 2, 3", "line 10: an element of this type needs its number and 4 nodes");
    check("1, 1, 2, 3, 5", "1, 1, 2, 3, 5, 6", "line 10: an element of this type has 4 nodes");
    check("1., 0., 0.", "1,5, 0, 0", "line 6: a node needs");
    check("2, 1., 0., 0.", "2 1. 0. 0.", "put commas between");
    check(", type=C3D4H", "", "line 9: *ELEMENT needs type=");
    check("1, 5, 1", "1, 5, 0", "line 12: a range");
    check("*End Part", "", "line 3: *PART has no *END PART");
    check("Moved, part=\"Corner", "Moved, part=\"Edge", "line 21: there is no part");
    check("name=Moved", "name=STILL", "two instances");
    check("1., 1., 90.", "1., 0., 90.", "line 23: a rotation needs");
    check("instance=Moved", "instance=Gone", "line 27: there is no instance");
    check("Still.5", "Still.4", "line 30: there is no node 4");
    check("Tips, 1.", "Toes, 1.", "no node or node set \"Toes\"");
    check("S1, S1", "S1, S5", "no face \"S5\"");
    check("*Preprint", "*Ngen\n1, 5\n**", "line 2: *NGEN");
    CHECK_THAT(refusal(good.substr(0, good.find("*Surface"))), Mentions("cut short"));
}

TEST_CASE("Abaqus keywords, parameters and their values may be shortened") {
    const Tetrahedra mesh =
        read_deck("*Nod, ns=all, sys=rect\n1\n2,1\n3,0,1\n4,0,0,1\n*ELEM, TY=C3D 4, EL=e\n1,1,2,3,4\n"
                  "*NS, NS=a, GEN\n1,4,1\n*NSET, NSET=b,\n** odd ones\nGener\n1,4,2\n"
                  "*Surf, na=c, ty=elem\ne, S1\n*Surf, na=d, ty=no\nb\n");
    CHECK(set_of(mesh, "all").nodes.size() == 4);
    CHECK(set_of(mesh, "a").nodes.size() == 4);
    CHECK(set_of(mesh, "b").nodes == std::vector{0U, 2U});
    CHECK(set_of(mesh, "c").faces == std::vector<Triangle>{{0, 1, 2}});
    CHECK(set_of(mesh, "d").nodes == std::vector{0U, 2U});
    CHECK(mesh.warnings.empty());
}

TEST_CASE("Abaqus comments may come anywhere") {
    const std::string plain = abaqus_assembly();
    for (const std::string& text : {replaced(plain, "\n", "\n** note, a=b\n"), replaced(plain, "\n", " ** note\n"),
                                    replaced(plain, ", instance", ",\n**\n instance")}) {
        CAPTURE(text);
        const Tetrahedra mesh = read_deck(text);
        CHECK(mesh.nodes == read_deck(plain).nodes);
        CHECK(set_of(mesh, "Tips").nodes == set_of(read_deck(plain), "Tips").nodes);
    }
}

TEST_CASE("empty Abaqus fields are zero") {
    for (const std::string translation : {"0,0,0", ",,", ",", ""}) {
        CAPTURE(translation);
        const Tetrahedra mesh = read_deck(
            replaced(abaqus_assembly(), " 10., 0., 0.\n 10., 1., 0., 10., 1., 1., 90.", translation + "\n5,,,5,,1,90"));
        CHECK(positions(mesh, mesh.element(1)) == Points{{5, -5, 0}, {5, -4, 0}, {3, -5, 0}, {5, -5, 3}});
    }
    CHECK(read_deck(replaced(plain_deck(), "4,0,0,1", "4,,,1.,,1.,")).nodes[3] == Vec3{0, 0, 1});
    CHECK(set_of(read_deck(plain_deck() + "*Surface, name=all\n,\n"), "all").faces.size() == 6);
    CHECK_THAT(refusal(replaced(plain_deck(), "5,1,1,1", "5,1,5,1,5,1,5")), Mentions("decimal points"));
    CHECK_THAT(refusal(replaced(abaqus_assembly(), " 10., 0., 0.", "10,5,0,0")), Mentions("line 22: a translation"));
}

TEST_CASE("a stray or misspelt Abaqus keyword never drops a part of the mesh") {
    for (const char* line : {"* right half", "*", "*-----", "* first\n* second", "* head", "* load", "* Contact",
                             "*ELEMENT OUTPUT, ELSET=a", "*ELEMNT,TYPE=C3D4", "*Elements", "*ELEMENT TYPE=C3D4",
                             "*EL, TYPE=C3D4", "*ELEMENT, TYPE=C3D4 ELSET=a", "*ELEMENT, TYPE=C3D4, ELSTE=a"}) {
        CAPTURE(line);
        CHECK_THAT(refusal(plain_deck(line + std::string("\n"))), Mentions("a.inp: line 1"));
    }
    CHECK_THAT(refusal(plain_deck() + "*NSTE, NSET=a\n1\n"), Mentions("line 11") && Mentions("write *NSET"));
    CHECK_THAT(refusal(plain_deck() + "*NSET, NSET=a, GENRATE\n1,4,1\n"), Mentions("did you mean generate"));
    CHECK_THAT(refusal(plain_deck() + "*NSET, NSET=a\n1\n* and\n2\n"), Mentions("line 13") && Mentions("two stars"));
    CHECK_THAT(refusal(plain_deck() + "*SURFACE, NAME=a\n1,S1\n* and\n2,S2\n"), Mentions("line 13"));
    CHECK_THAT(refusal("*Part, name=a\n" + plain_deck("*End Part\n")), Mentions("takes no data lines"));
}

TEST_CASE("what an Abaqus file has and pliant does not use is named in a warning") {
    const auto [more, name] = GENERATE(table<std::string, std::string>(
        {{"*ELEMENT,TYPE=S3\n3,2,6,3\n4,6,3,5", "2 of type \"S3\" (line 11)"},
         {"*ELEMENT,TYPE=S3R\n3,1,2,3", "\"S3R\""},
         {"*ELEMENT,TYPE=S4\n3,2,6,5,3", "\"S4\""},
         {"*ELEMENT,TYPE=B31\n3,2,6", "\"B31\""},
         {"*ELEMENT,TYPE=T3D2\n3,1,5", "\"T3D2\""},
         {"*ELEMENT,TYPE=T3D2,ELSET=bar\n3,1,2\n*SOLID SECTION,ELSET=bar\n1.", "\"T3D2\""},
         {"*ELEMENT,TYPE=MASS\n3,4", "\"MASS\""},
         {"*ELEMENT,TYPE=SPRINGA\n3,4,5", "\"SPRINGA\""},
         {"*ELEMENT,TYPE=AC3D4\n3,2,3,5,6", "acoustic"},
         {"*Tie, name=a, cyclic symmetry\nb, c", "*TIE (line 11)"},
         {"*EQUATION\n2\n1,1,1.,4,1,-1.", "*EQUATION"},
         {"*MPC\nBEAM,1,2", "*MPC"},
         {"*MPC\nBILINEAR,6,1,2,3,4", "*MPC"},
         {"*NORMAL\n1,1,0,0,1", "*NORMAL"},
         {"*Coupling, ref node=6\n*Kinematic", "*COUPLING (line 11), *KINEMATIC (line 12)"},
         {"*Transform, nset=a\n0,1,0,1,0,0", "*TRANSFORM"},
         {"*BOUND\nfixed,1,3", "*BOUNDARY"},
         {"*Boundary\n1,1,3", "*BOUNDARY"},
         {"*NSET,NSET=a\n1\n*BOUN\n1,1,3", "*BOUNDARY"},
         {"*Surface, name=inner\n1, INTERIOR", "\"inner\""},
         {"*Nset, nset=end\n5\n*Surface, name=End\n1, S1", "both named"},
         {"*Cload\n1,1,3.", "*CLOAD"},
         {"*Material, name=a\n*Elastic\n1e6, 0.3", "*ELASTIC"},
         {"*Contact Pair\na,b", "*CONTACT PAIR"},
         {"*Step\n*Static\n*End Step", "*STATIC"},
         {"*Surface, name=die, type=CYLINDER\nSTART,0,0", "\"die\""},
         {"*Nset, nset=a, colour=red\n1", "\"colour\" of *NSET"},
         {"*Adaptive Mesh, elset=a", "\"*Adaptive Mesh\""}}));
    CAPTURE(more);
    const Tetrahedra mesh = read_deck(plain_deck() + more + "\n");
    REQUIRE_FALSE(mesh.warnings.empty());
    CHECK_THAT(mesh.warnings.front(), Mentions(name));
}

TEST_CASE("an Abaqus warning names the included file") {
    const Mesh mesh = read_from_memory({{"a.inp", plain_deck() + "*Inc, inp=b/c.inp"}, {"b/c.inp", "\n*Tie\n"}});
    CHECK_THAT(mesh.tetrahedra()->warnings.at(0), Mentions("*TIE (line 2 of c.inp)"));
}

TEST_CASE("a plain Abaqus file brings no warning") {
    CHECK(read_deck("*Heading\nA part\n*Preprint, echo=NO\n" + plain_deck() + "*Node Print\nU\n*System\n")
              .warnings.empty());
    CHECK(read_deck(plain_deck() + "*Nset, nset=end\n1,2,3\n*Surface, name=end\n1, S1\n").warnings.empty());
    // As Gmsh marks its groups.
    CHECK(read_deck(plain_deck() + "*ELEMENT,type=CPS3\n3,1,2,3\n*ELEMENT,type=T3D2\n4,1,2\n").warnings.empty());
}

namespace {

/// Two tetrahedra on either side of the plane z = 0, which share no node.
std::string tied_deck(const std::string& tie) {
    return "*Part, name=P\n*Node\n1,0,0,0\n2,1,0,0\n3,0,1,0\n4,0,0,1\n*Element, type=C3D4\n1,1,2,3,4\n"
           "*Surface, name=Base\n1, S1\n*End Part\n*Assembly, name=A\n*Instance, name=Up, part=P\n*End Instance\n"
           "*Instance, name=Down, part=P\n0,0,0\n0,0,0,1,1,0,180\n*End Instance\n"
           "*Nset, nset=corners, instance=Down\n1,2,3\n*Surface, type=NODE, name=Points\ncorners, 1.\n"
           "*Surface, type=NODE, name=Tip\nDown.4\n" +
           tie + "\n*End Assembly\n";
}

} // namespace

TEST_CASE("an Abaqus tie names two surfaces of the mesh") {
    const Tetrahedra mesh =
        read_deck(tied_deck("*Tie, name=Glue, adjust=yes, position tolerance=0.25\nDOWN.base, \"Up\".Base"));
    CHECK(mesh.warnings.empty());
    CHECK(mesh.nodes.size() == 8);
    REQUIRE(mesh.ties.size() == 1);
    CHECK(mesh.ties[0].name == "Glue");
    CHECK(mesh.ties[0].tolerance == 0.25);
    CHECK(set_of(mesh, mesh.ties[0].secondary).faces == std::vector<Triangle>{{4, 5, 6}});
    CHECK(set_of(mesh, mesh.ties[0].main).faces == std::vector<Triangle>{{0, 1, 2}});
    CHECK(count_tied_pieces(mesh) == 1);
    CHECK(count_tied_pieces(with_order(mesh, 2)) == 1);
    CHECK(count_tied_pieces(read_deck(tied_deck("**"))) == 2);
}

TEST_CASE("a tied Abaqus surface of nodes stands for the faces that they cover") {
    const Tetrahedra mesh = read_deck(tied_deck("*Tie, name=Glue\nPoints, Up.Base"));
    REQUIRE(mesh.ties.size() == 1);
    CHECK_FALSE(mesh.ties[0].tolerance);
    CHECK(set_of(mesh, mesh.ties[0].secondary).faces == std::vector<Triangle>{{4, 5, 6}});

    const Tetrahedra loose = read_deck(tied_deck("*Tie, name=Glue\nTip, Up.Base"));
    CHECK(loose.ties.empty());
    CHECK_THAT(loose.warnings.at(0), Mentions("\"Glue\" (set \"Tip\")"));
}

TEST_CASE("a bad Abaqus tie is refused at its line") {
    const auto refusal_of = [](const std::string& tie) {
        const Tetrahedra mesh = read_deck(tied_deck(tie));
        CHECK_THAT(mesh.warnings.back(), Mentions("*TIE (line 25) cannot be read"));
        Scene scene;
        scene.add_solid({.name = "a", .shape = Mesh(mesh), .material = jelly});
        return message_of([&] { const Simulation simulation(scene); });
    };
    CHECK_THAT(refusal_of("*Tie, name=a\nPoints, Up.Top"), Mentions("line 26: there is no surface \"Up.Top\""));
    CHECK_THAT(refusal_of("*Tie, name=a\nPoints"), Mentions("line 26") && Mentions("its main one"));
    CHECK_THAT(refusal_of("*Tie, name=a, position tolerance=wide\nPoints, Up.Base"), Mentions("line 25"));
    CHECK_THAT(refusal_of("*Tie, name=a, position tolerence=1\nPoints, Up.Base"), Mentions("did you mean"));
}
