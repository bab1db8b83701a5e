// Reading scenes and meshes, and writing results.
#pragma once

#include "pliant/scene.h"
#include "pliant/snapshot.h"
#include "pliant/study.h"

#include <filesystem>
#include <memory>

namespace pl {

/// Reads a JSON scene and the meshes that it names. Each override is `PATH=JSON`, such as
/// `materials.jelly.young=2e4`, and is applied before the scene is checked. Throws InputError.
Scene read_scene(const std::filesystem::path& file, const std::vector<std::string>& overrides = {});

/// Reads a scene file that has a `study`. Its scenes share their meshes. Throws InputError.
Study read_study(const std::filesystem::path& file, const std::vector<std::string>& overrides = {});

/// The JSON Schema of scene files, which editors use to complete and check them.
std::string scene_schema();

/// Reads a surface (.obj, .stl, .ply, .dae), or tetrahedra and their sets (Gmsh .msh, Abaqus .inp, VTK .vtk and .vtu,
/// Medit .mesh, TetGen .node or .ele), by the extension in any letter case: see docs/meshes.md. Throws InputError.
Mesh read_mesh(const std::filesystem::path& file);

/// Reads the points of a .ply or .vtu file, whatever else it holds, or of a table in a .csv, .txt or .xyz file: see
/// docs/scenes.md. Throws InputError.
std::vector<Vec3> read_points(const std::filesystem::path& file);

/// Writes `scene.pvd` and a `.vtu` file for each frame of each body and moving collider. Every file is whole or absent,
/// and `scene.pvd` is valid after each call. Throws OutputError.
class VtkSeries {
public:
    /// Makes the folder, and removes the series that is there, if any. Other files are left alone.
    explicit VtkSeries(const std::filesystem::path& folder);
    /// Goes on after that many frames of the series that is there. Throws InputError if some of them are missing.
    VtkSeries(const std::filesystem::path& folder, int kept_frames);
    VtkSeries(VtkSeries&&) noexcept;
    VtkSeries& operator=(VtkSeries&&) noexcept;
    ~VtkSeries();

    /// ParaView plays frames in the order of their times. After a restore, start another series.
    void write(const Snapshot& snapshot);
    /// Waits until the frames so far, and all else in the folder, would outlast a loss of power.
    void flush();

    /// The file to open in ParaView.
    const std::filesystem::path& index_file() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Writes the totals, probes and reactions of each snapshot as a row of a CSV file. Throws OutputError.
class History {
public:
    /// The first snapshot replaces `file`, and sets the columns.
    explicit History(const std::filesystem::path& file);
    /// Goes on after that many rows of the file that is there. Throws InputError if it has fewer. If the next
    /// snapshot has other columns, the file gets those of both, with empty cells where a row has no value.
    History(const std::filesystem::path& file, int kept_rows);
    History(History&&) noexcept;
    History& operator=(History&&) noexcept;
    ~History();

    void write(const Snapshot& snapshot);

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Writes a row of a CSV file for each pair of bodies that touch in each snapshot. Throws OutputError.
class ContactHistory {
public:
    /// The first snapshot replaces `file`.
    explicit ContactHistory(const std::filesystem::path& file);
    /// Goes on after the rows, up to that time, of the file that is there. Throws InputError if it is missing.
    ContactHistory(const std::filesystem::path& file, double kept_until);
    ContactHistory(ContactHistory&&) noexcept;
    ContactHistory& operator=(ContactHistory&&) noexcept;
    ~ContactHistory();

    void write(const Snapshot& snapshot);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pl
