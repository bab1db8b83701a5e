#include "io/volume_samples.h"
#include "support/testing.h"

#include <fmt/core.h>

using namespace pl;

namespace {

constexpr std::string_view collada_inputs =
    R"(<input semantic="NORMAL" offset="0"/><input semantic="VERTEX" offset="1"/>)";

/// A pyramid on the unit square, 3 high, in units of half a metre. Each corner lists a normal before its vertex.
std::string collada_pyramid(const std::string& faces, std::string_view nodes) {
    return fmt::format(R"(<COLLADA><asset><unit meter="0.5"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array>0 0 0 1 0 0 1 1 0
0 1 0 0 0 3</float_array><technique_common><accessor stride="3"/></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
{}</mesh></geometry></library_geometries>
<library_nodes><node id="n"><instance_geometry url="#g"/></node></library_nodes>
<library_visual_scenes><visual_scene id="g">{}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#g"/></scene></COLLADA>)",
                       faces, nodes);
}

std::string collada_faces(std::string_view kind, std::string_view lists) {
    return fmt::format("<{0}>{1}{2}</{0}>", kind, collada_inputs, lists);
}

const std::string pyramid_sides = "9 0 9 1 9 4 9 1 9 2 9 4 9 2 9 3 9 4 9 3 9 0 9 4";
const std::string pyramid_list =
    collada_faces("polylist", "<vcount>4 3 3 3 3</vcount><p>9 3 9 2 9 1 9 0 " + pyramid_sides + "</p>");
constexpr std::string_view plain_node = R"(<node><instance_node url="#n"/></node>)";

Mesh read_collada(const std::string& text) {
    return read_from_memory({{"a.DAE", text}});
}

} // namespace

TEST_CASE("every kind of COLLADA face is read, in metres") {
    for (const std::string& faces : {pyramid_list,
                                     collada_faces("polygons", "<p>9 3 9 2 9 1 9 0</p>") +
                                         collada_faces("triangles", "<p>" + pyramid_sides + "</p>"),
                                     collada_faces("tristrips", "<p>9 0 9 3 9 1 9 2</p>") +
                                         collada_faces("trifans", "<p>9 4 9 0 9 1 9 2 9 3 9 0</p>")}) {
        CAPTURE(faces);
        const Mesh mesh = read_collada(collada_pyramid(faces, plain_node));
        CHECK(mesh.closed());
        CHECK(mesh.volume() == Approx(0.125));
        CHECK(mesh.bounds().max == Vec3{0.5, 0.5, 1.5});
    }
}

TEST_CASE("a COLLADA node's last transform acts first, and its parent's last") {
    const Mesh mesh = read_collada(collada_pyramid(pyramid_list, R"(
        <node><matrix>1 0 0 10  0 1 0 0  0 0 1 0  0 0 0 1</matrix>
        <node><rotate>0 0 1 90</rotate><translate>4 0 0</translate><scale>-2 1 1</scale><instance_node url="#n"/></node></node>)"));
    CHECK(distance(mesh.bounds().min, {4.5, 1, 0}) < 1e-12);
    CHECK(distance(mesh.bounds().max, {5, 2, 1.5}) < 1e-12);
    CHECK(mesh.volume() == Approx(0.25));
}

TEST_CASE("a bad COLLADA file is refused at its line") {
    const std::string good = collada_pyramid(pyramid_list, plain_node);
    const auto refusal = [&](std::string_view from, std::string_view to) {
        return message_of([&] { read_collada(replaced(good, from, to)); });
    };
    CHECK_THAT(refusal("9 4", "9 5"), Mentions("a.DAE: line 6: there is no vertex 5"));
    CHECK_THAT(refusal("4 3 3 3 3", "4 3 3 3"), Mentions("line 6: more corners"));
    CHECK_THAT(refusal("0 0 3<", "0 0 3,5<"), Mentions("line 3") && Mentions("not a number"));
    CHECK_THAT(refusal("<instance_geometry url=\"#g\"/>", "<instance_node url=\"#n\"/>"), Mentions("200 deep"));
    CHECK_THAT(refusal("#n", "other.dae#n"), Mentions("line 8") && Mentions("other.dae"));

    std::mt19937_64 random(1);
    for (int trial = 0; trial < 1000; ++trial) {
        try {
            const Mesh mesh = read_collada(damaged(good, trial, random));
            CHECK(is_sound(mesh));
        } catch (const InputError& error) {
            CHECK(error.file() == "a.DAE");
        }
    }
}
