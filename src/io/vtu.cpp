// Inline base64 is the one form that every VTK, and meshio, reads. VTK's own writer is not used: it goes through each
// array again for its range, and takes many times as long as the disk does.
#include "io/vtu.h"

#include "geometry/basis/basis.h"
#include "io/base64.h"
#include "io/disk.h"
#include "pliant/error.h"

#include <fmt/core.h>
#include <vtkCellType.h>
#include <vtkXMLUtilities.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <span>
#include <sstream>
#include <utility>

namespace pl {
namespace {

struct Grid {
    std::span<const Vec3> points;
    std::span<const std::uint32_t> links; ///< With none, each point is a vertex.
    std::uint32_t each;                   ///< Of the links, for a cell.
    int type;
    std::span<const DataArray> point_arrays{}, cell_arrays{};

    std::size_t cells() const { return each == 1 ? points.size() : links.size() / each; }
};

void check_sizes(std::span<const DataArray> arrays, std::size_t items) {
    for (const DataArray& array : arrays) {
        const std::size_t count = std::visit([](const auto& values) { return values.size(); }, array.values);
        if (array.components < 1 || count != items * static_cast<std::size_t>(array.components)) {
            throw InputError(array.name, "the array must have `components` values for each point or element");
        }
    }
}

class VtuFile {
public:
    explicit VtuFile(const std::filesystem::path& path) : out_(path, std::ios::binary) {}

    /// Returns whether all of it was written.
    bool write(const Grid& grid) {
        add(fmt::format("<?xml version=\"1.0\"?>\n"
                        "<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"{}\" header_type=\"UInt64\">\n"
                        "  <UnstructuredGrid>\n    <Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n",
                        std::endian::native == std::endian::little ? "LittleEndian" : "BigEndian", grid.points.size(),
                        grid.cells()));
        add_arrays("PointData", grid.point_arrays);
        add_arrays("CellData", grid.cell_arrays);
        add("      <Points>\n");
        static_assert(sizeof(Vec3) == 3 * sizeof(double));
        add_stored(R"(type="Float64" Name="Points" NumberOfComponents="3")", std::as_bytes(grid.points));
        add("      </Points>\n      <Cells>\n");
        const std::string_view connectivity = R"(type="Int32" Name="connectivity")";
        if (grid.each == 1) {
            add_sequence<std::uint32_t>(connectivity, grid.cells(), 0, 1);
        } else {
            add_stored(connectivity, std::as_bytes(grid.links));
        }
        add_sequence(R"(type="Int32" Name="offsets")", grid.cells(), grid.each, grid.each);
        add_sequence<std::uint8_t>(R"(type="UInt8" Name="types")", grid.cells(), grid.type, 0);
        add("      </Cells>\n    </Piece>\n  </UnstructuredGrid>\n</VTKFile>\n");
        out_.write(text_.data(), static_cast<std::streamsize>(filled_));
        out_.close();
        return !out_.fail();
    }

private:
    /// Bytes are encoded this many at a time, which is whole triples, and whole numbers of any type.
    static constexpr std::size_t piece = std::size_t{24} << 9;
    /// Text is written in whole pages of the file, and is still in the processor's cache then.
    static constexpr std::size_t block = std::size_t{1} << 19;

    void add(std::string_view text) { std::ranges::copy(text, extend(text.size())); }

    /// Gives room for this many more letters.
    char* extend(std::size_t letters) {
        if (filled_ >= block) {
            out_.write(text_.data(), block);
            filled_ -= block;
            std::memmove(text_.data(), text_.data() + block, filled_);
        }
        text_.resize(max(text_.size(), filled_ + letters));
        return text_.data() + std::exchange(filled_, filled_ + letters);
    }

    void add_encoded(std::span<const std::byte> bytes) { encode_base64(bytes, extend(base64_size(bytes.size()))); }

    /// bytes_at(first, count) gives some of the array's bytes. They follow their number in one run of base64.
    void add_array(std::string_view attributes, std::uint64_t size,
                   FunctionRef<std::span<const std::byte>(std::size_t, std::size_t)> bytes_at) {
        add(fmt::format("        <DataArray {} format=\"binary\">\n          ", attributes));
        std::array<std::byte, 24> head{};
        std::memcpy(head.data(), &size, sizeof size);
        const std::size_t in_head = min<std::size_t>(size, head.size() - sizeof size);
        std::ranges::copy(bytes_at(0, in_head), head.begin() + sizeof size);
        add_encoded(std::span(head).first(sizeof size + in_head));
        for (std::size_t first = in_head; first < size; first += piece) {
            add_encoded(bytes_at(first, min<std::size_t>(piece, size - first)));
        }
        add("\n        </DataArray>\n");
    }

    void add_stored(std::string_view attributes, std::span<const std::byte> bytes) {
        add_array(attributes, bytes.size(),
                  [&](std::size_t first, std::size_t count) { return bytes.subspan(first, count); });
    }

    template <class T>
    void add_sequence(std::string_view attributes, std::size_t items, T start, T step) {
        std::vector<T> values;
        add_array(attributes, items * sizeof(T), [&](std::size_t first, std::size_t count) {
            values.resize(count / sizeof(T));
            std::ranges::generate(values, [next = static_cast<T>(start + first / sizeof(T) * step), step]() mutable {
                return std::exchange(next, next + step);
            });
            return std::as_bytes(std::span(values));
        });
    }

    void add_arrays(std::string_view element, std::span<const DataArray> arrays) {
        add(fmt::format("      <{}>\n", element));
        for (const DataArray& array : arrays) {
            std::ostringstream attributes;
            attributes << "type=\"" << (std::holds_alternative<std::vector<float>>(array.values) ? "Float32" : "UInt32")
                       << "\" Name=\"";
            vtkXMLUtilities::EncodeString(array.name.c_str(), VTK_ENCODING_UTF_8, attributes, VTK_ENCODING_UTF_8, 1);
            attributes << '"';
            if (array.components > 1) {
                attributes << fmt::format(" NumberOfComponents=\"{}\"", array.components);
            }
            constexpr std::array tensor{"XX", "YY", "ZZ", "XY", "YZ", "XZ"};
            for (int c = 0; array.components == std::ssize(tensor) && c < array.components; ++c) {
                attributes << fmt::format(" ComponentName{}=\"{}\"", c, tensor[c]);
            }
            add_stored(attributes.str(),
                       std::visit([](const auto& values) { return std::as_bytes(std::span(values)); }, array.values));
        }
        add(fmt::format("      </{}>\n", element));
    }

    std::ofstream out_;
    std::string text_;
    std::size_t filled_ = 0; ///< How much of the text is yet to be written.
};

void write_grid(const Grid& grid, const std::filesystem::path& file) {
    if (grid.links.size() % grid.each != 0 ||
        std::ranges::any_of(grid.links, [&](std::uint32_t link) { return link >= grid.points.size(); })) {
        throw InputError("elements",
                         "each must have 4 of the body's points at order 1 or 10 at order 2, and a triangle 3");
    }
    check_sizes(grid.cell_arrays, grid.cells());
    check_sizes(grid.point_arrays, grid.points.size());
    replace_file(file, [&](const std::filesystem::path& temporary) { return VtuFile(temporary).write(grid); });
}

} // namespace

void write_vtu(const BodySnapshot& body, const std::filesystem::path& file) {
    if (body.order < 0 || body.order > 2) {
        throw InputError("order", "must be 1 or 2 for elements, and 0 for particles");
    }
    Grid grid{body.points, body.elements, 1, VTK_VERTEX, body.point_arrays, body.element_arrays};
    if (body.is_rigid) {
        grid.links = body.triangles;
        grid.each = 3;
        grid.type = VTK_TRIANGLE;
    } else if (body.order > 0) {
        visit_basis(basis_of(body.order), [&]<class Basis>(Basis) {
            grid.each = Basis::nodes;
            grid.type = Basis::vtk_type;
        });
    }
    write_grid(grid, file);
}

void write_vtu(const ColliderSnapshot& collider, const std::filesystem::path& file) {
    write_grid({collider.points, collider.triangles, 3, VTK_TRIANGLE}, file);
}

} // namespace pl
