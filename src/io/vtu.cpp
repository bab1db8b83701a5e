#include "io/vtu.h"

#include "geometry/basis/basis.h"
#include "io/disk.h"
#include "pliant/error.h"

#include <tbb/task_arena.h>
#include <vtkBase64OutputStream.h>
#include <vtkBase64Utilities.h>
#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkTypeInt32Array.h>
#include <vtkUnsignedIntArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <span>

namespace pl {
namespace {

/// A file that keeps a failure to itself until it is closed. When a write fails, as on a full disk, VTK 9.1 either
/// misses it or frees memory that it never allocated.
class DeferredErrorFile : public std::streambuf {
public:
    explicit DeferredErrorFile(const std::filesystem::path& path)
        : good_(file_.open(path, std::ios::out | std::ios::binary) != nullptr) {
        drain();
    }

    bool close() {
        drain();
        return file_.close() != nullptr && good_;
    }

protected:
    int_type overflow(int_type byte) override {
        drain();
        return sputc(traits_type::to_char_type(byte));
    }

    pos_type seekpos(pos_type position, std::ios::openmode /*which*/) override {
        drain();
        good_ = good_ && file_.pubseekpos(position) == position;
        return position;
    }

private:
    void drain() {
        good_ = good_ && file_.sputn(pbase(), pptr() - pbase()) == pptr() - pbase();
        setp(buffer_.data(), buffer_.data() + buffer_.size());
    }

    std::vector<char> buffer_ = std::vector<char>(1 << 16);
    std::filebuf file_;
    bool good_;
};

/// VTK's own makes a call to the stream for every four bytes, which is most of the time of writing a frame.
class BulkBase64 : public vtkBase64OutputStream {
public:
    static BulkBase64* New() { // NOLINT(readability-identifier-naming): vtkNew calls it by this name.
        auto* stream = new BulkBase64;
        stream->InitializeObjectBase();
        return stream;
    }

    int Write(const void* data, std::size_t length) override {
        const auto* bytes = static_cast<const unsigned char*>(data);
        const std::size_t head = std::min<std::size_t>((3 - BufferLength) % 3, length), whole = (length - head) / 3 * 3;
        vtkBase64OutputStream::Write(bytes, head);
        text_.resize(whole / 3 * 4);
        vtkBase64Utilities::Encode(bytes + head, whole, text_.data());
        Stream->write(reinterpret_cast<const char*>(text_.data()), std::ssize(text_));
        return vtkBase64OutputStream::Write(bytes + head + whole, length - head - whole);
    }

private:
    std::vector<unsigned char> text_;
};

class StreamWriter : public vtkXMLUnstructuredGridWriter {
public:
    static StreamWriter* New() { // NOLINT(readability-identifier-naming): vtkNew calls it by this name.
        auto* writer = new StreamWriter;
        writer->InitializeObjectBase();
        return writer;
    }

    void set_stream(std::ostream& stream) {
        Stream = &stream;
        SetDataStream(vtkNew<BulkBase64>());
    }
};

/// A VTK array over memory that it neither owns nor, as it is only written out, changes.
template <class Array, class Number>
vtkSmartPointer<Array> borrow(const Number* values, std::size_t count, int components) {
    auto array = vtkSmartPointer<Array>::New();
    array->SetNumberOfComponents(components);
    array->SetArray(const_cast<Number*>(values), static_cast<vtkIdType>(count), 1);
    return array;
}

vtkSmartPointer<vtkDataArray> to_vtk(const DataArray& source, std::size_t items) {
    const std::size_t count = std::visit([](const auto& values) { return values.size(); }, source.values);
    if (source.components < 1 || count != items * static_cast<std::size_t>(source.components)) {
        throw InputError(source.name, "the array must have `components` values for each point or element");
    }
    vtkSmartPointer<vtkDataArray> array;
    if (const auto* floats = std::get_if<std::vector<float>>(&source.values)) {
        array = borrow<vtkFloatArray>(floats->data(), count, source.components);
    } else {
        array = borrow<vtkUnsignedIntArray>(std::get<1>(source.values).data(), count, source.components);
    }
    array->SetName(source.name.c_str());
    constexpr std::array tensor{"XX", "YY", "ZZ", "XY", "YZ", "XZ"};
    for (int c = 0; source.components == std::ssize(tensor) && c < source.components; ++c) {
        array->SetComponentName(c, tensor[c]);
    }
    return array;
}

/// Each cell has `each` of the `links`. With no links, each point is a vertex.
void set_shape(vtkUnstructuredGrid& grid, std::span<const Vec3> points, std::span<const std::uint32_t> links, int each,
               int type) {
    static_assert(sizeof(Vec3) == 3 * sizeof(double));
    if (links.size() % each != 0 ||
        std::ranges::any_of(links, [&](std::uint32_t link) { return link >= points.size(); })) {
        throw InputError("elements",
                         "each must have 4 of the body's points at order 1 or 10 at order 2, and a triangle 3");
    }
    const vtkNew<vtkPoints> places;
    places->SetData(borrow<vtkDoubleArray>(reinterpret_cast<const double*>(points.data()), 3 * points.size(), 3));
    grid.SetPoints(places);

    const std::size_t count = each == 1 ? points.size() : links.size();
    const vtkNew<vtkTypeInt32Array> offsets;
    offsets->SetNumberOfValues(static_cast<vtkIdType>(count) / each + 1);
    std::generate_n(offsets->GetPointer(0), count / each + 1, [next = -each, each]() mutable { return next += each; });
    // Vertex i is at point i, so one run of integers is both its offsets and its connectivity.
    const int* nodes = each == 1 ? offsets->GetPointer(0) : reinterpret_cast<const int*>(links.data());
    const vtkNew<vtkCellArray> cells;
    cells->SetData(offsets, borrow<vtkTypeInt32Array>(nodes, count, 1));
    grid.SetCells(type, cells);
}

void write_grid(vtkUnstructuredGrid* grid, const std::filesystem::path& file) {
    replace_file(file, [&](const std::filesystem::path& temporary) {
        DeferredErrorFile bytes(temporary);
        std::ostream stream(&bytes);
        const vtkNew<StreamWriter> writer;
        writer->set_stream(stream);
        writer->SetInputData(grid);
        // Inline base64 is the one form that every VTK, and meshio, reads. Compression takes four times as long.
        writer->SetDataModeToBinary();
        writer->SetCompressorTypeToNone();
        writer->SetHeaderTypeToUInt64();
        // VTK would start threads of its own, beyond the limit that the host has set.
        return tbb::task_arena(1).execute([&] { return writer->Write(); }) == 1 && bytes.close();
    });
}

} // namespace

void write_vtu(const BodySnapshot& body, const std::filesystem::path& file) {
    if (body.order < 0 || body.order > 2) {
        throw InputError("order", "must be 1 or 2 for elements, and 0 for particles");
    }
    const vtkNew<vtkUnstructuredGrid> grid;
    if (body.is_rigid) {
        set_shape(*grid, body.points, body.triangles, 3, VTK_TRIANGLE);
    } else if (body.order == 0) {
        set_shape(*grid, body.points, body.elements, 1, VTK_VERTEX);
    } else {
        visit_basis(basis_of(body.order), [&]<class Basis>(Basis) {
            set_shape(*grid, body.points, body.elements, Basis::nodes, Basis::vtk_type);
        });
    }
    for (const DataArray& array : body.element_arrays) {
        grid->GetCellData()->AddArray(to_vtk(array, static_cast<std::size_t>(grid->GetNumberOfCells())));
    }
    for (const DataArray& array : body.point_arrays) {
        grid->GetPointData()->AddArray(to_vtk(array, body.points.size()));
    }
    write_grid(grid, file);
}

void write_vtu(const ColliderSnapshot& collider, const std::filesystem::path& file) {
    const vtkNew<vtkUnstructuredGrid> grid;
    set_shape(*grid, collider.points, collider.triangles, 3, VTK_TRIANGLE);
    write_grid(grid, file);
}

} // namespace pl
