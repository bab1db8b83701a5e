// pliant info.
#include "commands.h"

#include <pliant/pliant.h>

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace cli {
namespace {

using Json = nlohmann::ordered_json;

std::array<double, 3> list(const pl::Vec3& v) {
    return {v.x, v.y, v.z};
}

void print_json(const pl::Mesh& mesh) {
    const pl::Tetrahedra* tets = mesh.tetrahedra();
    Json facts{{"kind", tets ? "tets" : "surface"},
               {"vertices", tets ? tets->nodes.size() : mesh.vertices().size()},
               {tets ? "tets" : "triangles", tets ? tets->size() : mesh.triangles().size()},
               {"order", tets ? tets->order : 1},
               {"closed", mesh.closed()},
               {"volume", mesh.volume()},
               {"min", list(mesh.bounds().min)},
               {"max", list(mesh.bounds().max)},
               {"sets", Json::array()},
               {"ties", Json::array()},
               {"warnings", mesh.warnings()}};
    if (tets) {
        for (const pl::MeshSet& set : tets->sets) {
            facts["sets"].push_back(set.name);
        }
        for (const pl::MeshTie& tie : tets->ties) {
            facts["ties"].push_back({{"name", tie.name}, {"secondary", tie.secondary}, {"main", tie.main}});
        }
        const pl::MeshQuality quality = pl::quality_of(*tets);
        facts["quality"] = {{"worst", quality.worst},
                            {"least_dihedral_degrees", quality.least_dihedral_degrees},
                            {"greatest_dihedral_degrees", quality.greatest_dihedral_degrees}};
    }
    fmt::print("{}\n", facts.dump(2, ' ', false, Json::error_handler_t::replace)); // A set's name may not be UTF-8.
}

std::string counted(std::size_t count, const char* kind) {
    return fmt::format("{} {}{}", count, kind, count == 1 ? "" : "s");
}

std::string contents_of(const pl::MeshSet& set) {
    std::vector<std::string> parts;
    for (const auto& [kind, count] :
         {std::pair{"node", set.nodes.size()}, {"face", set.faces.size()}, {"element", set.elements.size()}}) {
        if (count > 0) {
            parts.push_back(counted(count, kind));
        }
    }
    if (parts.empty()) {
        return "nothing that is part of a tetrahedron";
    }
    const std::string dropped = fmt::format(" (left out: {} in no tetrahedron)", counted(set.dropped_nodes, "node"));
    return fmt::format("{}{}", fmt::join(parts, ", "), set.dropped_nodes > 0 ? dropped : "");
}

void print_quality_and_sets(const pl::Tetrahedra& tets) {
    const pl::MeshQuality quality = pl::quality_of(tets);
    // Files number their elements in their own ways, so a position finds the worst one best.
    const pl::Vec3& corner = tets.nodes[tets.element(quality.worst_element)[0]];
    fmt::print("quality    {:.3g} at worst, near {:.6g} (1 is regular, 0 flat)\n", quality.worst,
               fmt::join(list(corner), " "));
    fmt::print("dihedral   {:.1f} to {:.1f} degrees\n", quality.least_dihedral_degrees,
               quality.greatest_dihedral_degrees);
    fmt::print("sets       {}\n", tets.sets.size());
    for (const pl::MeshSet& set : tets.sets) {
        fmt::print("  {}: {}\n", set.name, contents_of(set));
    }
    for (const pl::MeshTie& tie : tets.ties) {
        fmt::print("tie        {}: {} to {}{}\n", tie.name, tie.secondary, tie.main,
                   tie.tolerance ? fmt::format(", within {:.6g}", *tie.tolerance) : "");
    }
}

void print_text(const pl::Mesh& mesh) {
    const pl::Tetrahedra* tets = mesh.tetrahedra();
    if (tets) {
        fmt::print("kind       tets\nvertices   {}\ntets       {}\norder      {}\n", tets->nodes.size(), tets->size(),
                   tets->order);
    } else {
        fmt::print("kind       surface\nvertices   {}\ntriangles  {}\n", mesh.vertices().size(),
                   mesh.triangles().size());
    }
    fmt::print("closed     {}\nvolume     {}{:.6g}\n", mesh.closed() ? "yes" : "no", mesh.closed() ? "" : "about ",
               mesh.volume());
    const pl::Bounds& bounds = mesh.bounds();
    for (const auto& [name, corner] : {std::pair{"min", bounds.min}, {"max", bounds.max}, {"size", bounds.size()}}) {
        fmt::print("{:<10} {:.6g}\n", name, fmt::join(list(corner), " "));
    }
    if (tets) {
        print_quality_and_sets(*tets);
    }
    for (const std::string& warning : mesh.warnings()) {
        fmt::print("warning    {}\n", warning);
    }
}

} // namespace

int info(const std::filesystem::path& file, bool as_json) {
    (as_json ? print_json : print_text)(pl::read_mesh(file));
    return done;
}

} // namespace cli
