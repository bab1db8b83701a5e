#include "io/vtu.h"

#include "io/disk.h"
#include "pliant/error.h"

#include <vtkCallbackCommand.h>
#include <vtkCellArray.h>
#include <vtkDoubleArray.h>
#include <vtkExecutive.h>
#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkTypeInt32Array.h>
#include <vtkUnsignedIntArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkXMLUnstructuredGridWriter.h>

#include <array>
#include <numeric>

namespace pl {
namespace {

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
        throw InputError(source.name, "the array must have `components` values for each point");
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

} // namespace

void write_vtu(const BodySnapshot& body, const std::filesystem::path& file) {
    static_assert(sizeof(Vec3) == 3 * sizeof(double));
    const std::size_t count = body.points.size();
    const vtkNew<vtkPoints> points;
    points->SetData(borrow<vtkDoubleArray>(reinterpret_cast<const double*>(body.points.data()), 3 * count, 3));

    // Cell i is the vertex at point i, so one run of integers is both the offsets and the connectivity.
    std::vector<int> counting(count + 1);
    std::iota(counting.begin(), counting.end(), 0);
    const vtkNew<vtkCellArray> cells;
    cells->SetData(borrow<vtkTypeInt32Array>(counting.data(), count + 1, 1),
                   borrow<vtkTypeInt32Array>(counting.data(), count, 1));

    const vtkNew<vtkUnstructuredGrid> grid;
    grid->SetPoints(points);
    grid->SetCells(VTK_VERTEX, cells);
    for (const DataArray& array : body.point_arrays) {
        grid->GetPointData()->AddArray(to_vtk(array, count));
    }

    // Inline base64 is the one form that every version of VTK, and meshio, reads. Compression takes four times as long.
    const vtkNew<vtkXMLUnstructuredGridWriter> writer;
    writer->SetInputData(grid);
    writer->SetDataModeToBinary();
    writer->SetCompressorTypeToNone();
    writer->SetHeaderTypeToUInt64();
    const vtkNew<vtkCallbackCommand> silence; // VTK prints an error unless something observes it.
    writer->AddObserver(vtkCommand::ErrorEvent, silence);
    writer->GetExecutive()->AddObserver(vtkCommand::ErrorEvent, silence);
    replace_file(file, [&](const std::filesystem::path& temporary) {
        writer->SetFileName(temporary.c_str());
        return writer->Write() == 1 && writer->GetErrorCode() == 0;
    });
}

} // namespace pl
