// The law of a user's formula. Its tapes take Green's strain in the fibre's frame, and J - 1. They give the energy and
// its derivatives by the six components of that strain.
#pragma once

#include "material/tape.h"
#include "pliant/materials/hyperelastic.h"

namespace pl {

/// The row and the column of each component: 11, 22, 33, 12, 13, 23.
PL_HD constexpr int row_of(int component) {
    return component < 3 ? component : (component - 3) / 2;
}
PL_HD constexpr int column_of(int component) {
    return component < 3 ? component : component == 3 ? 1 : 2;
}

/// The operations of the three tapes follow it in memory, and then the keys.
struct FormulaProgram {
    /// Their outputs: the energy; its 6 first derivatives; and those with its 21 second ones, by rows up to the
    /// diagonal.
    enum Part { energy, slopes, curvatures };
    static constexpr int few_registers = 96, many_registers = 256;

    Mat3 frame; ///< Its rows are the fibre, the sheet and their normal.
    std::size_t starts[4];

    PL_HD Tape tape(Part part, double time) const {
        const auto* all = reinterpret_cast<const Operation*>(this + 1);
        return {all + starts[part], all + starts[part + 1], reinterpret_cast<const Key<double>*>(all + starts[3]),
                time};
    }
};

/// The bytes of a FormulaProgram, with all that follows it. Throws InputError, with a place within the material.
std::vector<std::byte> compile(const Hyperelastic& model);

namespace detail {

struct FormulaLaw {
    static constexpr Domain domain = Domain::positive_volume;
    /// In the executor's memory. Whoever runs the law puts it there, and keeps the time up to date.
    const FormulaProgram* program;
    double time;
    Lame lame; ///< At rest, averaged over all directions.
    double rest_stiffness;

    template <class T>
    PL_HD T energy(const Matrix3<T>& h) const {
        T out[1];
        run<FormulaProgram::energy>(h, out);
        return out[0];
    }

    template <class T>
    PL_HD Matrix3<T> first_piola(const Matrix3<T>& h) const {
        T out[6];
        run<FormulaProgram::slopes>(h, out);
        return transpose(carried_axes(h)) * second_piola(out) * cast<T>(program->frame);
    }

    template <class T>
    PL_HD T stiffness(const Matrix3<T>& h) const {
        return stiffness_from_response(*this, h);
    }

    template <class T>
    PL_HD Response<T> respond(const Matrix3<T>& h) const {
        T out[27];
        run<FormulaProgram::curvatures>(h, out);
        Matrix3<T> axes = carried_axes(h), kirchhoff = transpose(axes) * second_piola(out) * axes;
        return {kirchhoff, greatest_modulus(axes, out + 6) + norm(kirchhoff)};
    }

    template <FormulaProgram::Part Wanted, class T>
    PL_HD void run(const Matrix3<T>& h, T* out) const {
        Matrix3<T> frame = cast<T>(program->frame),
                   e = frame * (T(0.5) * left_stretch(transpose(h))) * transpose(frame);
        T in[]{e.x.x, e.y.y, e.z.z, e.x.y, e.x.z, e.y.z, volume_change(h)};
        constexpr bool many = Wanted == FormulaProgram::curvatures;
        run_tape<many ? FormulaProgram::many_registers : FormulaProgram::few_registers>(program->tape(Wanted, time), in,
                                                                                        out);
    }

private:
    template <class T>
    PL_HD Matrix3<T> carried_axes(const Matrix3<T>& h) const {
        return cast<T>(program->frame) * transpose(add_diagonal(h, T(1.0)));
    }

    /// A shear is two entries of the strain.
    template <class T>
    PL_HD static Matrix3<T> second_piola(const T* slopes) {
        T xy = T(0.5) * slopes[3], xz = T(0.5) * slopes[4], yz = T(0.5) * slopes[5];
        return {{slopes[0], xy, xz}, {xy, slopes[1], yz}, {xz, yz, slopes[2]}};
    }

    /// Gershgorin's bound on the moduli in the present shape, over an orthonormal basis of rates of strain.
    template <class T>
    PL_HD static T greatest_modulus(const Matrix3<T>& axes, const T* curvatures) {
        T rates[6][6]; // What each of that basis does to each component.
        PL_UNROLL
        for (int b = 0; b < 6; ++b) {
            PL_UNROLL
            for (int a = 0; a < 6; ++a) {
                const Vector3<T>&u = axes[row_of(a)], &v = axes[column_of(a)];
                const int k = row_of(b), l = column_of(b);
                rates[b][a] = b < 3 ? u[k] * v[k] : T(0.7071067811865476) * (u[k] * v[l] + u[l] * v[k]);
            }
        }
        T sums[6], greatest(0.0);
        PL_UNROLL
        for (int b = 0; b < 6; ++b) {
            T stress[6];
            PL_UNROLL
            for (int a = 0; a < 6; ++a) {
                stress[a] = T(0.0);
                PL_UNROLL
                for (int c = 0; c < 6; ++c) {
                    stress[a] = stress[a] + curvatures[max(a, c) * (max(a, c) + 1) / 2 + min(a, c)] * rates[b][c];
                }
            }
            sums[b] = T(0.0);
            PL_UNROLL
            for (int other = 0; other <= b; ++other) {
                T modulus(0.0);
                PL_UNROLL
                for (int a = 0; a < 6; ++a) {
                    modulus = modulus + stress[a] * rates[other][a];
                }
                sums[b] = sums[b] + abs(modulus);
                sums[other] = other < b ? sums[other] + abs(modulus) : sums[other];
            }
        }
        for (const T& sum : sums) {
            greatest = max(sum, greatest);
        }
        return greatest;
    }
};

} // namespace detail
} // namespace pl
