#include "geometry/point_spacing.h"
#include "io/mesh/point_formats.h"
#include "io/volume_samples.h"
#include "pliant/files.h"
#include "support/scenes.h"
#include "support/testing.h"

#include <fmt/core.h>

using namespace pl;

namespace {

std::vector<Vec3> lattice(int side, double spacing) {
    std::vector<Vec3> points;
    points.reserve(std::size_t{1} * side * side * side);
    for (int n = 0; n < side * side * side; ++n) {
        points.push_back(spacing * cast<double>(Vector3<int>{n / side / side, n / side % side, n % side}));
    }
    return points;
}

} // namespace

TEST_CASE("tables of points are read as people save them") {
    const TemporaryFolder folder;
    const std::vector<Vec3> expected{{512345.5, -2, 0.25}, {4, 5, 6}};
    for (const char* text : {
             "512345.5,-2,0.25\n4,5,6",
             "\xEF\xBB\xBFX,Y,Z\r\n512345.5, -2, 2.5e-1\r\n\r\n4,5,6,\r\n,,\r\n",
             "Pile 3, surveyed in May\n# metres\nx;y;z\n512345,5;-2;0,25\n4;5;6\n",
             "//X Y Z Intensity\n2\n512345.5  -2 0.25 7\n4 5 6 9\n",
             "id\tNorthing (m)\tEasting (m)\tElevation (m)\tcode\nP1\t-2\t512345.5\t0.25\ttop\nP2\t5\t4\t6\t\n",
             "\"note\",\"Points:0\",\"Points:1\",\"Points:2\"\n\"a, b\",\"512345,5\",-2,0.25\n,4,5,6\n",
             "x [m] y [m] z [m] vx vy vz\n512345.5 -2 0.25 7 8 9\n4 5 6 7 8 9\n",
             "Northing,Easting,Elev\n-2,512345.5,0.25\n5,4,6\n",
             "n;Z in mm;y_mm;X Coordinate\n;;;\n1;0,25;-2;512345,5\n2;6;5;4\n",
             "# Columns: z y x\n0.25,-2,512345.5\n6,5,4\n",
             "# Columns: z y x intensity\n0.25 -2 512345.5 7\n6 5 4 7\n",
             "# x y z\n# Y up, Z forward, X right\n512345.5 -2 0.25\n4 5 6\n",
             "Scan with Z up and X Y level\n# x y z\n512345.5 -2 0.25\n4 5 6\n",
             "# z is up, x is east, y is north\n# origin: lat, lon, alt\n512345.5 -2 0.25\n4 5 6\n",
             "# x y z\n# measured in mm\n512345.5 -2 0.25\n4 5 6\n",
             "# z y x\n# Bounding box: x y z\n0.25 -2 512345.5\n6 5 4\n",
             "# id,x,y,z,code\n1,512345.5,-2,0.25,\n2,4,5,6,top\n",
             "# y x z in mm\n-2 512345.5 0.25\n5 4 6\n",
             "Specimen A, fibre angle 45 deg, run 2\n# n = 27, h = 0.1, e = 0.3\n# n, h, dt\n512345.5,-2,0.25\n4,5,6\n",
             "Node positions only\n# z is up\n512345.5 -2 0.25\n4 5 6\n",
             "Scan 3 of 12 May 2024 by the north gate\nx,y,z\nm,m,m\n512345.5,-2,0.25\nx,y,z\n4,5,6\n",
             "0,1,2\n512345.5,-2.0,0.25\n4.0,5.0,6.0\n",
             ",0,1,2\n0,512345.5,-2,0.25\n1,4,5,6\n",
             "id\tx\ty\tz\tw\n\t512345.5\t-2\t0.25\t7\n#N/A\t4\t5\t6\t7\n",
             "512345.5,\u22122,0.25\n4,5,6\u00a0\n",
             "512345,5 -2 0,25\n4 5\t6\n",
         }) {
        CAPTURE(text);
        CHECK(read_points(folder.write("points.CSV", text)) == expected);
    }
}

TEST_CASE("a doubtful table of points is refused, with its line") {
    const TemporaryFolder folder;
    const auto refusal = [&](const char* text) {
        return message_of([&] { read_points(folder.write("p.csv", text)); });
    };
    CHECK_THAT(refusal("1,2,3,4\n"), Mentions("line 1") && Mentions("heading"));
    CHECK_THAT(refusal("x,y,z\n1,5,2,5,3,5\n"), Mentions("line 2") && Mentions("semicolons"));
    CHECK_THAT(refusal("x,y,z\n1,,3\n4,5,6\n"), Mentions("line 2") && Mentions("y should be a number"));
    CHECK_THAT(refusal("1,2,3\n4,5,nan\n"), Mentions("p.csv") && Mentions("line 2"));
    CHECK_THAT(refusal("x,y\n1,2\n"), Mentions("three numbers"));
    CHECK_THAT(refusal("x;y;z\n1.000,5;2;3\n"), Mentions("line 2") && Mentions("x should be a number"));
    CHECK_THAT(refusal("1 (2) 3\n"), Mentions("line 1") && Mentions("minus sign"));
    CHECK_THAT(refusal("0,1,2\n0,1,3\n"), Mentions("line 1") && Mentions("pandas"));
    for (const char* first : {"#REF!,1,2", "#DIV/0!,#DIV/0!,#N/A", "####,1,2", "Err:502,1,2", "1,,2", "1,2", ",,2"}) {
        for (const std::string heading : {"Pile\n", "x,y,z\n"}) {
            CAPTURE(first, heading);
            CHECK_THAT(refusal((heading + first + "\n4,5,6\n").c_str()),
                       Mentions("line 2") && Mentions("should be a number"));
        }
    }
    CHECK_THAT(refusal("1,2,3\n#VALUE!,5,6\n"), Mentions("line 2") && Mentions("#VALUE!"));
    CHECK_THAT(refusal("id,x,y\n1,2,3\n"), Mentions("line 1") && Mentions("x, y and z"));
    CHECK_THAT(refusal("a,z,b\n1,2,3\n"), Mentions("line 1") && Mentions("name the columns"));
    CHECK_THAT(refusal("pz,py,px\n1,2,3\n"), Mentions("line 1") && Mentions("name the columns"));
    CHECK_THAT(refusal("r,theta (deg),z\n1,2,3\n"), Mentions("line 1") && Mentions("Cartesian"));
    CHECK_THAT(refusal("lat,lon,h\n1,2,3\n"), Mentions("project"));
    CHECK_THAT(refusal("x (m),y (m),z (mm)\n1,2,3\n"), Mentions("different units"));
    CHECK_THAT(refusal("x [\u00b5m],y [\u00b5m],z [m]\n1,2,3\n"), Mentions("different units"));
    CHECK_THAT(refusal("x,y,z\nm,m,mm\n1,2,3\n"), Mentions("line 2") && Mentions("different units"));
    CHECK_THAT(refusal("x [deg],y [deg],z\n1,2,3\n"), Mentions("project"));
    for (const std::string line : {"Scan with Z up and X Y level", "# Northing,Easting,RL", "//Y,X,Depth",
                                   "# lon lat elev", "# r theta z", "# rotation order: z y x", "# id x y"}) {
        CAPTURE(line);
        CHECK_THAT(refusal((line + "\n1 2 3\n").c_str()), Mentions("line 1"));
    }
    CHECK_THAT(refusal("# Columns: x y z\n1 2 3 4\n"), Mentions("4 columns and the headings 3"));
    CHECK_THAT(refusal("Point ID x y z I\n1 2 3 4 5\n"), Mentions("line 1") && Mentions("a word for each"));
    CHECK_THAT(refusal("Data: x y z\n1 2 3 4\n"), Mentions("line 1") && Mentions("a word for each"));
    CHECK_THAT(refusal("# z y x\n# x y z\n1 2 3\n"), Mentions("line 2") && Mentions("leave one line"));
    CHECK_THAT(refusal("0.5\t2\t3\n1,250\t2\t3\n"), Mentions("line 2") && Mentions("thousands"));
    CHECK_THAT(refusal("1.250;2;3\n0,5;2;3\n"), Mentions("line 1") && Mentions("thousands"));
}

TEST_CASE("a damaged table gives finite points or an InputError, never anything else") {
    Random random;
    int refused = 0, accepted = 0;
    for (const char* good : {"Pile\n# metres\nid\tx [m]\ty [m]\tz [m]\n\t1,5\t-2\t3\n2\t4\t5\t6\n",
                             "0,1,2\n1.250,2.5,\"3.0\"\n4.0,5.0,6.0\n", "// z (m) y x\n2\n1 2 3\n4 5 6\n"}) {
        for (int trial = 0; trial < 1000; ++trial) {
            try {
                const PointFile file = parse_point_table(damaged(good, trial, random.engine));
                accepted +=
                    std::ranges::all_of(file.points, [](const Vec3& p) { return std::isfinite(max_norm(p)); }) ? 1 : 0;
            } catch (const InputError&) {
                ++refused;
            }
        }
    }
    CHECK(accepted + refused == 3000);
    CHECK(min(accepted, refused) > 300);
}

TEST_CASE("the spacing of a lattice and of a random scatter is estimated") {
    CHECK(volume_per_point(lattice(10, 0.5)) == Approx(0.125).epsilon(0.02));
    Random random;
    std::vector<Vec3> scatter(8000);
    std::ranges::generate(scatter, [&] { return random.vector(); });
    CHECK(volume_per_point(scatter) == Approx(8.0 / 8000).epsilon(0.06));
}

TEST_CASE("a body starts from a point file, and from the frame of another run") {
    const TemporaryFolder folder;
    std::string ply = "ply\nformat ascii 1.0\nelement vertex 512\nproperty double x\nproperty double y\nproperty "
                      "double z\nend_header\n";
    for (const Vec3& point : lattice(8, 5)) {
        ply += fmt::format("{} {} {}\n", point.x, point.y, point.z);
    }
    folder.write("scan.ply", ply);
    const auto start = [&](const std::string& shape) {
        return Simulation(
            read_scene(folder.write("scene.json", R"({"time": {"end": 1, "frames": 1}, "mpm": {"cell": 0.01},
            "materials": {"m": {"model": "fluid", "density": 1000, "bulk": 1e5}},
            "bodies": [{"name": "a", "method": "mpm", "material": "m", "shape": )" +
                                                      shape + "}]}")));
    };
    const Snapshot first =
        start(R"({"type": "points", "file": "scan.ply", "spacing": 5, "scale": 1e-3, "translate": [5e5, 0, 0]})")
            .snapshot();
    CHECK(first.bodies[0].totals.mass == Approx(0.064));
    CHECK(distance(first.bodies[0].points.at(9), {5e5, 0.005, 0.005}) < 1e-9);

    CHECK(start(R"({"type": "points", "file": "scan.ply", "spacing": 5, "scale": 1e-3})").warnings().empty());
    CHECK_THAT(start(R"({"type": "points", "file": "scan.ply", "spacing": 0.005, "scale": 1e-3})").warnings().at(0),
               Mentions("apart") && Mentions("scale"));

    VtkSeries(folder.path()).write(first);
    const Simulation second = start(R"({"type": "mesh", "file": "frames/0-a.0000.vtu"})");
    CHECK(second.totals(first_body).mass == Approx(0.064).epsilon(0.03));
    CHECK(distance(second.totals(first_body).center, first.bodies[0].totals.center) < 1e-9);
    CHECK_THAT(second.warnings().at(0), Mentions("spacing"));
}
