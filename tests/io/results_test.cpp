#include "fem/solids.h"
#include "io/disk.h"
#include "io/series_reader.h"
#include "pliant/files.h"

#include <sys/resource.h>
#include <vtkCell.h>
#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLUnstructuredGridReader.h>
#include <vtkXMLUtilities.h>

#include <csignal>

using namespace pl;

namespace {

Snapshot two_points(double time, const std::string& name) {
    const BodySnapshot body{.name = name,
                            .totals = {.mass = 0.1},
                            .has_points = true,
                            .points = {{1e6 + 1e-6, 2, 3}, {4, 5, time}},
                            .point_arrays = {{"stress", 6, std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}},
                                             {"id", 1, std::vector<std::uint32_t>{7, 4'000'000'000}}}};
    return {time, {body}, {}, {}};
}

/// Makes files fail to grow beyond `bytes`, as a full disk would.
class SizeLimit {
public:
    explicit SizeLimit(rlim_t bytes) {
        std::signal(SIGXFSZ, SIG_IGN);
        getrlimit(RLIMIT_FSIZE, &saved_);
        const rlimit limit{bytes, saved_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    SizeLimit(const SizeLimit&) = delete;
    SizeLimit& operator=(const SizeLimit&) = delete;
    ~SizeLimit() { setrlimit(RLIMIT_FSIZE, &saved_); }

private:
    rlimit saved_{};
};

} // namespace

TEST_CASE("VTK reads a series back, after every frame and whatever the body's name") {
    const TemporaryFolder folder;
    const std::string name = "Würfel, \"1\" <&> ../x";
    VtkSeries series(folder.path());
    for (int frame = 0; frame < 3; ++frame) {
        series.write(two_points(0.1 * frame, name));
        const auto index = vtk::TakeSmartPointer(
            vtkXMLUtilities::ReadElementFromFile(series.index_file().c_str(), VTK_ENCODING_UTF_8));
        REQUIRE(index != nullptr);
        REQUIRE(index->GetNestedElement(0)->GetNumberOfNestedElements() == frame + 1);
        vtkXMLDataElement* entry = index->GetNestedElement(0)->GetNestedElement(frame);
        CHECK(entry->GetAttribute("name") == name);
        CHECK(std::stod(entry->GetAttribute("timestep")) == 0.1 * frame);

        const vtkNew<vtkXMLUnstructuredGridReader> reader;
        reader->SetFileName((folder.path() / entry->GetAttribute("file")).c_str());
        reader->Update();
        vtkUnstructuredGrid* grid = reader->GetOutput();
        REQUIRE(grid->GetNumberOfCells() == 2);
        CHECK(grid->GetPoint(0)[0] == 1e6 + 1e-6);
        CHECK(grid->GetPoint(1)[2] == 0.1 * frame);
        CHECK(grid->GetPointData()->GetArray("stress")->GetComponent(1, 4) == 11);
        CHECK(grid->GetPointData()->GetArray("stress")->GetComponentName(4) == std::string("YZ"));
        CHECK(grid->GetPointData()->GetArray("id")->GetComponent(1, 0) == 4e9);
    }
    CHECK(folder.files().size() == 4);
}

TEST_CASE("VTK and the series reader get every number back, whatever the length of the arrays") {
    const TemporaryFolder folder;
    VtkSeries series(folder.path());
    Random random;
    for (const std::uint32_t count : {0, 1, 2, 3, 4, 5, 6, 11, 3076, 3077, 30'001}) {
        CAPTURE(count);
        BodySnapshot body = two_points(0, "body").bodies[0];
        body.points.clear();
        std::vector<float> values;
        for (std::uint32_t p = 0; p < count; ++p) {
            body.points.push_back(random.vector(1));
            values.push_back(static_cast<float>(random.uniform(-1, 1)));
        }
        body.point_arrays = {{"a \"<&>\" name", 1, values}};
        series.write({1.0 * count, {body}, {}, {}});
        const std::filesystem::path file = list_frames(series.index_file()).back().files.at(0);
        const Block block = read_block(file, body.point_arrays[0].name);
        CHECK((block.points == body.points && block.values == values));

        const vtkNew<vtkXMLUnstructuredGridReader> reader;
        reader->SetFileName(file.c_str());
        reader->Update();
        vtkUnstructuredGrid* grid = reader->GetOutput();
        REQUIRE((reader->GetErrorCode() == 0 && grid->GetNumberOfCells() == count));
        vtkDataArray* array = grid->GetPointData()->GetArray(body.point_arrays[0].name.c_str());
        std::uint32_t right = 0;
        for (std::uint32_t p = 0; p < count; ++p) {
            const double* at = grid->GetPoint(p);
            right += Vec3{at[0], at[1], at[2]} == body.points[p] && array->GetComponent(p, 0) == values[p] &&
                     grid->GetCellType(p) == VTK_VERTEX && grid->GetCell(p)->GetPointId(0) == p;
        }
        CHECK(right == count);
    }
}

TEST_CASE("VTK reads elements of both orders, with each node where its own cell has it") {
    const int order = GENERATE(1, 2);
    Scene scene = solid_scene(statics(), bar({1, 1, 1}, 1, order), Linear{1, 1000, 0});
    constrain(scene, "x_min");
    constrain(scene, "x_max", "x", {.translate = Vec3{0.01, 0, 0}});
    const TemporaryFolder folder;
    VtkSeries(folder.path()).write(run_to(1, scene).snapshot());

    const vtkNew<vtkXMLUnstructuredGridReader> reader;
    reader->SetFileName((folder.path() / "frames/0-solid.0000.vtu").c_str());
    reader->Update();
    vtkUnstructuredGrid* grid = reader->GetOutput();
    REQUIRE(grid->GetNumberOfCells() == 6);
    for (int c = 0; c < 6; ++c) {
        vtkCell* cell = grid->GetCell(c);
        REQUIRE(cell->GetCellType() == (order == 1 ? VTK_TETRA : VTK_QUADRATIC_TETRA));
        const auto node = [&](int n) {
            const double* p = cell->GetPoints()->GetPoint(n);
            return Vec3{p[0], p[1], p[2]};
        };
        const Mat3 edges{node(1) - node(0), node(2) - node(0), node(3) - node(0)};
        CHECK(dot(cross(edges.x, edges.y), edges.z) == Approx(1.01));
        for (int n = 0; n < cell->GetNumberOfPoints(); ++n) {
            const double* at = cell->GetParametricCoords() + std::ptrdiff_t{3} * n;
            CHECK(distance(node(n), node(0) + at[0] * edges.x + at[1] * edges.y + at[2] * edges.z) < 1e-9);
        }
        CHECK(grid->GetCellData()->GetArray("stress")->GetComponent(c, 0) == Approx(10));
    }
}

TEST_CASE("a new series removes the old one, and no other file") {
    const TemporaryFolder folder;
    VtkSeries old(folder.path());
    old.write(two_points(0, "old"));
    old.write(two_points(1, "old"));
    folder.write("frames/0-old.0002.vtu.partial", folder.read("frames/0-old.0001.vtu").substr(0, 300));
    for (const char* mine :
         {"frames/0-kept.0001.vtu", "frames/0-old.0001 copy.vtu", "frames/0-old.0007.vtu", "mine.vtu"}) {
        folder.write(mine, "the user's");
    }
    VtkSeries(folder.path()).write(two_points(0, "new"));
    CHECK(folder.files() == std::vector<std::string>{"frames/0-kept.0001.vtu", "frames/0-new.0000.vtu",
                                                     "frames/0-old.0001 copy.vtu", "frames/0-old.0007.vtu", "mine.vtu",
                                                     "scene.pvd"});
}

TEST_CASE("a frame that cannot be written whole is absent") {
    const TemporaryFolder folder;
    VtkSeries series(folder.path());
    series.write(two_points(0, "a"));
    const std::string index = folder.read("scene.pvd");
    for (const std::size_t room : {std::size_t{500}, folder.read("frames/0-a.0000.vtu").size() - 1}) {
        CHECK_THAT(message_of<OutputError>([&] {
                       const SizeLimit limit(room);
                       series.write(two_points(0, "a"));
                   }),
                   Mentions("0-a.0001.vtu"));
        CHECK(folder.files() == std::vector<std::string>{"frames/0-a.0000.vtu", "scene.pvd"});
        CHECK(folder.read("scene.pvd") == index);
    }
}

TEST_CASE("a growing file is whole after each entry and after a failure, small or large") {
    const TemporaryFolder folder;
    GrowingFile file(folder.path() / "list", "end");
    std::string entries;
    for (char letter = 'a'; letter < 'h'; ++letter) {
        const std::string entry(100'000, letter);
        file.append(entry);
        entries += entry;
        CHECK_THROWS_AS(
            [&] {
                const SizeLimit limit(entries.size() + 50);
                file.append(entry);
            }(),
            OutputError);
        CHECK((folder.read("list") == entries + "end"));
    }
}

TEST_CASE("the history keeps every digit, and names stay text") {
    const TemporaryFolder folder;
    History history(folder.path() / "history.csv");
    Snapshot snapshot{0, {}, {{"a,\"b\"", {1.0 / 3, 0, -1e-300}}, {"=1+1", {}}}, {}};
    history.write(snapshot);
    snapshot.time = 0.5;
    history.write(snapshot);
    const std::string text = folder.read("history.csv"), zeros = ",0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0\n";
    CHECK(text.starts_with(R"(time,"a,""b"".displacement.x","a,""b"".displacement.y","a,""b"".displacement.z",)"));
    CHECK_THAT(text, Mentions(",'=1+1.displacement.x,'=1+1.displacement.y,'=1+1.displacement.z,'=1+1.stress.xx,"));
    CHECK(text.ends_with("\n0,0.3333333333333333,0,-1e-300" + zeros + "0.5,0.3333333333333333,0,-1e-300" + zeros));
    CHECK_THROWS_AS(history.write(two_points(1, "other")), InputError);
}
