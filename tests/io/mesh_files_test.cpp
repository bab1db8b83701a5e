#include "io/mesh/surface_formats.h"
#include "io/volume_samples.h"
#include "pliant/files.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <fmt/core.h>

#include <algorithm>

using namespace pl;

namespace {

const Soup brick = box_soup({{0, 0, 0}, {1.5, 2, 4}});

std::string text_of(const Vec3& v) {
    return fmt::format("{} {} {}", v.x, v.y, v.z);
}

std::string obj() {
    std::string text = "# a brick\nmtllib none.mtl\no brick\n";
    for (const Vec3& vertex : brick.vertices) {
        text += "v " + text_of(vertex) + "\nvn 0 0 1\n";
    }
    return text + "f 1 2 4 3\nf 5/1 7/2 8/3 6/4\nf 1//1 5//1 6//1 2//1\nf -6 -5 -1 -2 # from the end\nf 1 3 \\\n 7 "
                  "5\nf 2 6 8 4\nl 1 8\n";
}

std::string text_stl() {
    std::string text = "solid vertex of a brick\n";
    for (const auto& [a, b, c] : brick.triangles) {
        text += fmt::format(
            "facet normal nan 0 0\n outer loop\n  vertex {}\n  vertex {}\n  vertex {}\n endloop\nendfacet\n",
            text_of(brick.vertices[a]), text_of(brick.vertices[b]), text_of(brick.vertices[c]));
    }
    return text + "endsolid vertex\n";
}

std::string binary_stl() {
    std::string bytes = fmt::format("{:<80}", "solid, but binary") + bytes_of(std::uint32_t{12});
    for (const Triangle& triangle : brick.triangles) {
        bytes.append(12, '\0');
        for (int n = 0; n < 9; ++n) {
            bytes += bytes_of(static_cast<float>(brick.vertices[triangle[n / 3]][n % 3]));
        }
        bytes += "ab";
    }
    return bytes;
}

std::string ply(const std::string& format) {
    std::string bytes = "ply\nformat " + format +
                        " 1.0\ncomment a brick\nelement vertex 8\nproperty float x\nproperty uchar red\n"
                        "property double z\nproperty float y\nelement face 12\nproperty list uchar int "
                        "vertex_indices\nproperty list ushort float uv\nend_header\n";
    const auto put = [&](auto... values) {
        ((bytes += format == "ascii" ? fmt::format("{} ", +values) : bytes_of(values, format == "binary_big_endian")),
         ...);
        bytes += format == "ascii" ? "\n" : "";
    };
    for (const Vec3& vertex : brick.vertices) {
        put(static_cast<float>(vertex.x), std::uint8_t{10}, vertex.z, static_cast<float>(vertex.y));
    }
    for (const auto& [a, b, c] : brick.triangles) {
        put(std::uint8_t{3}, a, b, c, std::uint16_t{1}, 0.5F);
    }
    return bytes;
}

Mesh read(const std::string& name, const std::string& bytes) {
    return read_mesh(TemporaryFolder().write(name, bytes));
}

void check_is_brick(const Mesh& mesh) {
    CHECK(mesh.vertices().size() == 8);
    CHECK(mesh.triangles().size() == 12);
    CHECK(mesh.closed());
    CHECK(mesh.volume() == Approx(12));
    CHECK(mesh.bounds().max == Vec3{1.5, 2, 4});
}

} // namespace

TEST_CASE("text meshes read the same however they were saved") {
    for (const auto& [name, text] : {std::pair{"a.obj", obj()}, {"a.Stl", text_stl()}, {"a.PLY", ply("ascii")}}) {
        CAPTURE(name);
        std::string upper = text;
        std::ranges::transform(text, upper.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
        for (const std::string& variant :
             {text, upper, "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"),
              "\n" + replaced(text, "\n", " \n\n\t"), replaced(text, " ", "\t "), replaced(text, "1.5", "+15E-001")}) {
            check_is_brick(read(name, variant));
        }
    }
}

TEST_CASE("binary meshes are read") {
    check_is_brick(read("a.stl", binary_stl()));
    check_is_brick(read("a.ply", ply("binary_little_endian")));
    check_is_brick(read("a.ply", ply("binary_big_endian")));
}

TEST_CASE("a bad mesh file is refused with its name and the place") {
    const auto refusal = [](const std::string& name, const std::string& bytes) {
        return message_of([&] { read(name, bytes); });
    };
    CHECK_THAT(refusal("a.obj", replaced(obj(), "1.5", "1,5")),
               Mentions("a.obj: line 12") && Mentions("decimal point"));
    CHECK_THAT(refusal("a.obj", replaced(obj(), "1.5", "inf")), Mentions("finite"));
    CHECK_THAT(refusal("a.obj", replaced(obj(), "f 2 6", "f 2 9")), Mentions("line 26") && Mentions("vertex 9"));
    CHECK_THAT(refusal("a.obj", replaced(obj(), "f 2 6", "f 0 6")), Mentions("numbered from 1"));
    CHECK_THAT(refusal("a.obj", obj() + "f 1 2"), Mentions("has 2"));
    CHECK_THAT(refusal("a.obj", ""), Mentions("is empty"));
    CHECK_THAT(refusal("a.obj", "v 0 0 0\n"), Mentions("no triangles"));
    CHECK_THAT(refusal("a.ply", replaced(ply("ascii"), "property uchar", "property\u00a0uchar")),
               Mentions("plain spaces"));
    CHECK_THAT(refusal("a.obj", "\xFF\xFEv"), Mentions("UTF-16"));
    CHECK_THAT(refusal("a.stl", text_stl().substr(0, 700)), Mentions("cut short"));
    CHECK_THAT(refusal("a.stl", binary_stl().substr(0, 400)), Mentions("promises 12"));
    CHECK_THAT(refusal("a.ply", replaced(ply("ascii"), "face 12", "face 11")), Mentions("more than its header"));
    CHECK_THAT(refusal("a.ply", replaced(ply("binary_big_endian"), "face 12", "face 4000000000")),
               Mentions("byte") && Mentions("cut short"));
    CHECK_THAT(refusal("a.step", ""), Mentions(".obj, .stl, .ply or .dae"));
    CHECK_THAT(message_of([] { read_mesh("gone.obj"); }), Mentions("gone.obj: cannot read"));
}

TEST_CASE("a damaged mesh file gives a mesh or an InputError, never anything else") {
    Random random;
    int refused = 0, accepted = 0;
    for (const auto& [parse, good] : {std::pair{&parse_obj, obj()},
                                      {&parse_stl, text_stl()},
                                      {&parse_stl, binary_stl()},
                                      {&parse_ply, ply("ascii")},
                                      {&parse_ply, ply("binary_little_endian")}}) {
        for (int trial = 0; trial < 1500; ++trial) {
            const std::string bytes = damaged(good, trial, random.engine);
            try {
                accepted += std::isfinite(parse(bytes).volume()) ? 1 : 0;
            } catch (const InputError&) {
                ++refused;
            }
        }
    }
    CHECK(accepted + refused == 5 * 1500);
    CHECK(min(accepted, refused) > 1000);
}

TEST_CASE("a backslash continues an OBJ statement, with or without a blank before it") {
    for (const auto& [from, to] : {std::pair{"f 1 2 4 3", "f 1 2 4\\\n3"},
                                   {"6//1 2//1", "6//1\\\n 2//1"},
                                   {"f 1 2 4 3", "f\\\n\\\n1 2\\ \r\n4 3 \\\n"},
                                   {"v 0 0 0\n", "v 0 0\\\n0 \\\n1 1 1\n"},
                                   {"f 1 2 4 3", "usemtl C:\\maps\\\nfo 1 2 4 3"}}) {
        CAPTURE(to);
        check_is_brick(read("a.obj", replaced(obj(), from, to)));
    }
}

TEST_CASE("geometry that a surface reader cannot use is refused") {
    const auto refusal = [](const std::string& name, const std::string& bytes) {
        return message_of([&] { read(name, bytes); });
    };
    CHECK_THAT(refusal("a.obj", replaced(obj(), "f 1 2 4 3", "f 1 2 4\n3")),
               Mentions("line 21") && Mentions("backslash"));
    CHECK_THAT(refusal("a.obj", obj() + "cstype bezier\nsurf 0 1 0 1 1 2 3 4\n"), Mentions("free-form"));
    CHECK_THAT(refusal("a.obj", obj() + "call lid.obj\n"), Mentions("another file"));
    CHECK_THAT(refusal("a.obj", obj() + "f,1,2,3\n"), Mentions("plain spaces"));
    CHECK_THAT(refusal("a.ply", replaced(ply("ascii"), "vertex_indices", "corners")), Mentions("vertex_indices"));
    CHECK_THAT(refusal("a.ply", replaced(ply("binary_big_endian"), "face 12", "face 11")),
               Mentions("more than its header"));
}

TEST_CASE("PLY triangle strips are read") {
    const Mesh mesh =
        read("a.ply", "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty "
                      "float z\nelement tristrips 1\nproperty list int int vertex_indices\nend_header\n"
                      "0 0 0\n1 0 0\n0 2 0\n0 0 3\n9 0 2 1 3 -1 1 3 0 2\n");
    CHECK(mesh.triangles().size() == 4);
    CHECK(mesh.closed());
    CHECK(mesh.volume() == Approx(1));
}

TEST_CASE("a model whose polygons are all two-sided keeps its volume") {
    const Mesh mesh = parse_obj(obj() + "f 3 4 2 1\nf 6 8 7 5\nf 2 6 5 1\nf 7 8 4 3\nf 5 7 3 1\nf 4 8 6 2\n");
    CHECK(mesh.closed());
    CHECK(mesh.volume() == Approx(12));
}

TEST_CASE("a two-sided part of polygons among one-sided ones keeps its volume") {
    const auto with_box = [](const Box& box, const char* copies) {
        std::string text = obj();
        for (const Vec3& vertex : box_soup(box).vertices) {
            text += "v " + text_of(vertex) + "\n";
        }
        return parse_obj(
            text + "f 9 10 12 11\nf 13 15 16 14\nf 9 13 14 10\nf 11 12 16 15\nf 9 11 15 13\nf 10 14 16 12\n" + copies);
    };
    const char* backs = "f 11 12 10 9\nf 14 16 15 13\nf 10 14 13 9\nf 15 16 12 11\nf 13 15 11 9\nf 12 16 14 10\n";
    const char* repeats = "f 10 12 11 9\nf 15 16 14 13\nf 13 14 10 9\nf 12 16 15 11\nf 11 15 13 9\nf 14 16 12 10\n";
    const Box apart{{2, 0, 0}, {3, 1, 2}}, crossing{{1, 0.5, 1}, {2, 1.5, 3}}, inside{splat(0.25), splat(1.25)};
    for (const auto& [mesh, volume] : {std::pair{with_box(apart, backs), 14.0},
                                       {with_box(crossing, backs), 13.0},
                                       {with_box(inside, backs), 12.0},
                                       {with_box(apart, repeats), 14.0}}) {
        CHECK((mesh.closed() && mesh.warnings().empty()));
        CHECK(mesh.volume() == Approx(volume));
    }
    CHECK(with_box(inside, repeats).volume() == Approx(11)); // A cavity that is listed twice stays one.
}
