#include "base/text.h"
#include "io/disk.h"
#include "io/mesh/point_formats.h"
#include "io/mesh/surface_formats.h"
#include "io/mesh/volume_formats.h"
#include "pliant/error.h"
#include "pliant/files.h"

#include <map>

namespace pl {
namespace {

namespace fs = std::filesystem;

class Disk : public FileSource {
public:
    bool has(const fs::path& file) const override {
        std::error_code ignored;
        return fs::exists(file, ignored);
    }

    std::string read(const fs::path& file) const override {
        constexpr std::uintmax_t max_bytes = 4'000'000'000;
        std::string bytes = read_file(file, max_bytes);
        if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
            throw InputError("", "the file is UTF-16 text; save it as UTF-8", file.string());
        }
        return bytes;
    }
};

template <Mesh (*parse)(std::string_view)>
Mesh read_alone(const fs::path& file, const FileSource& source) {
    const std::string bytes = source.read(file);
    if (bytes.empty()) {
        throw InputError("", "the file is empty; export it again");
    }
    return parse(bytes);
}

} // namespace

Mesh read_mesh(const fs::path& file, const FileSource& source) {
    static const std::map<std::string, Mesh (*)(const fs::path&, const FileSource&)> readers{
        {".obj", read_alone<parse_obj>},
        {".stl", read_alone<parse_stl>},
        {".ply", read_alone<parse_ply>},
        {".dae", read_alone<parse_collada>},
        {".msh", read_alone<parse_gmsh>},
        {".vtk", read_alone<parse_vtk>},
        {".vtu", read_alone<parse_vtu>},
        {".mesh", read_alone<parse_medit>},
        {".inp", read_abaqus},
        {".node", read_tetgen},
        {".ele", read_tetgen}};
    try {
        const auto reader = readers.find(lower_case(file.extension().string()));
        if (reader == readers.end()) {
            throw InputError("",
                             "a mesh must be a surface in an .obj, .stl, .ply or .dae file, or tetrahedra in a .msh, "
                             ".inp, .vtk, .vtu, .mesh or .node and .ele file; export it as one of those, or give a "
                             "table of points to a \"points\" shape");
        }
        return reader->second(file, source);
    } catch (const InputError& error) {
        throw error.in_file(file.string());
    }
}

Mesh read_mesh(const fs::path& file) {
    return read_mesh(file, Disk());
}

std::optional<PointFile> read_point_file(const fs::path& file) {
    static const std::map<std::string, PointFile (*)(std::string_view)> parsers{{".ply", parse_ply_points},
                                                                                {".vtu", parse_vtu_points},
                                                                                {".csv", parse_point_table},
                                                                                {".txt", parse_point_table},
                                                                                {".xyz", parse_point_table}};
    const auto parser = parsers.find(lower_case(file.extension().string()));
    if (parser == parsers.end()) {
        return std::nullopt;
    }
    try {
        PointFile found = parser->second(Disk().read(file));
        if (found.points.empty()) {
            throw InputError("", "the file holds no points; export it again");
        }
        return found;
    } catch (const InputError& error) {
        throw error.in_file(file.string());
    }
}

std::vector<Vec3> read_points(const fs::path& file) {
    std::optional<PointFile> found = read_point_file(file);
    if (!found) {
        throw InputError("", "points must be in a .ply, .vtu, .csv, .txt or .xyz file; export them as one of those",
                         file.string());
    }
    return std::move(found->points);
}

} // namespace pl
