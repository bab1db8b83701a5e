// The passes over elements: forces, tangents, products and diagonals. Each is called with an ElementLanes, which is one
// element in a GPU thread and several on the CPU. Only the stress depends on the constitutive model, so a new model
// adds little code to compile.
#pragma once

#include "fem/elements/element_lanes.h"
#include "fem/elements/group_data.h"
#include "fem/elements/viscosity.h"

namespace pl::fem {

/// What the passes over one group's elements share.
struct MaterialPass : GroupData {
    Viscosity viscosity;

    /// Each pass is compiled separately for formulas, so that the built-in models need no stack.
    template <bool ForFormula, class Visitor>
    PL_HD auto visit(const Visitor& visitor) const {
        if constexpr (ForFormula) {
            return visitor(*std::get_if<detail::FormulaLaw>(&law));
        } else {
            return visit_elastic<false>(law, visitor);
        }
    }

    template <bool ForFormula, class T>
    PL_HD Matrix3<T> first_piola(const Matrix3<T>& h) const {
        return visit<ForFormula>([&](const auto& model) { return model.first_piola(h); });
    }

    /// For a law with a history, calls the visitor with the point after a step from its last state.
    template <class E, class Visitor>
    PL_HD void visit_step(const E& e, int q, int points, const typename E::Matrix& h, const Visitor& visitor) const {
        visit_state<typename E::Real>(law, [&](auto state) {
            E::load_state(e.address(states.last, q, points), state);
            visitor(state.step(law, h));
        });
    }

    template <class E>
    PL_HD typename E::Matrix past_measure(const E& e, int q, int points) const {
        auto last = E::load_matrix(e.address(data.measure, q, points));
        return last +
               typename E::Real(viscosity.carry) * (last - E::load_matrix(e.address(data.earlier_measure, q, points)));
    }
};

/// Finds the strain and the energy from the displacements, and writes each element's internal forces to `share`.
template <class Basis, bool ForFormula>
struct ForcePass : MaterialPass {
    const Vec3* displacement;
    bool summary;        ///< Whether the energy and the least volume are wanted.
    bool with_stiffness; ///< Whether the largest tangent modulus is wanted.

    template <class E>
    PL_HD void operator()(const E& e) const {
        typename E::Vector at_nodes[Basis::nodes];
        typename E::Matrix at_points[points];
        e.template gather<Basis>(data, displacement, at_nodes);
        Basis::differentiate(at_nodes, at_points);
        slopes_to_flux(e, at_points);
        Basis::spread(at_points, at_nodes);
        e.template store_shares<Basis>(data, at_nodes);
    }

private:
    static constexpr int points = Basis::gauss_points;

    /// The energy is set only if `summary` is, and the stiffness only if `with_stiffness` is.
    template <class T>
    struct PointResponse {
        Matrix3<T> stress;
        T energy, stiffness;
    };

    template <class E>
    PL_HD PointResponse<typename E::Real> evaluate_point(const E& e, int q, const typename E::Matrix& h) const {
        using Real = typename E::Real;
        if (ForFormula || !has_history(law)) {
            return {first_piola<ForFormula>(h),
                    summary ? visit<ForFormula>([&](const auto& model) { return model.energy(h); }) : Real(0.0),
                    with_stiffness ? visit<ForFormula>([&](const auto& model) { return model.stiffness(h); })
                                   : Real(0.0)};
        }
        PointResponse<Real> found;
        visit_step(e, q, points, h, [&](const auto& point) {
            E::store_state(e.address(states.next, q, points), point.next());
            found = {point.first_piola(), point.potential(), point.stiffness(law)};
        });
        return found;
    }

    template <class E>
    PL_HD void slopes_to_flux(const E& e, typename E::Matrix* at_points) const {
        using Real = typename E::Real;
        using Matrix = typename E::Matrix;
        // A GPU cannot index its registers, so there the array is rotated to bring each point to the front.
        constexpr bool rotating = points > 1 && std::is_same_v<Real, double>;
        Real energy(0.0), least_volume(HUGE_VAL), stiffness(0.0);
        for (int q = 0; q < points; ++q) {
            Matrix to_reference = E::load_matrix(e.address(data.to_reference, q, points));
            Real weight = E::load(e.address(data.weight, q, points));
            Matrix h = transpose(at_points[rotating ? 0 : q]) * to_reference;
            E::store(e.address(data.strain, q, points), h);
            PointResponse<Real> found = evaluate_point(e, q, h);
            Matrix stress = found.stress;
            if (viscosity.gain > 0) {
                Matrix change = viscosity.measure(h) - past_measure(e, q, points);
                stress = stress + viscosity.first_piola(h, change);
                energy = energy + weight * viscosity.energy(change);
            }
            at_points[rotating ? 0 : q] = weight * (to_reference * transpose(stress));
            if constexpr (rotating) {
                Matrix first = at_points[0];
                PL_UNROLL
                for (int next = 1; next < points; ++next) {
                    at_points[next - 1] = at_points[next];
                }
                at_points[points - 1] = first;
            }
            if (summary) {
                energy = energy + weight * found.energy;
                Real volume = Real(1.0) + detail::volume_change(h);
                // Padding has no weight.
                least_volume = select(weight > Real(0.0), min(least_volume, volume), least_volume);
            }
            if (with_stiffness) {
                stiffness = max(stiffness, found.stiffness);
                stiffness = viscosity.gain > 0 ? max(stiffness, viscosity.stiffness(h)) : stiffness;
            }
        }
        if (summary) {
            const detail::Domain domain = domain_of(law);
            Real least_allowed(domain == detail::Domain::positive_volume ? 0 : -HUGE_VAL);
            E::store(e.address(data.energy), select(least_volume > least_allowed, energy, Real(double{NAN})));
            E::store(e.address(data.least_volume), domain == detail::Domain::small_strain ? Real(1.0) : least_volume);
        }
        if (with_stiffness) {
            E::store(e.address(data.stiffness), stiffness);
        }
    }
};

/// Differentiates the stress at the strain of the last ForcePass. It is pointwise, so one kernel serves every basis.
template <bool ForFormula>
struct TangentPass : MaterialPass {
    /// A Newton step that rotates or shears an element also stretches it, to second order. In a slender or nearly
    /// incompressible body, that spurious stress would swamp the tangent. With this flag, the geometric stiffness uses
    /// the stress that the last tangent predicted (Magisano, Leonetti and Garcea 2017). The two agree at convergence.
    bool predict_stress;
    /// This times the norm of the stress is added to the tangent's diagonal. Only stress makes a tangent indefinite, so
    /// about 1 restores definiteness with no eigenvalues to find, and leaves unstressed elements alone.
    double regularisation;
    /// A stress below this is not regularised, but left out of the geometric stiffness. In a stiff body it is mostly an
    /// error of the iterate, and would resist rotation far more than inertia does.
    double small_stress;

    template <class E>
    PL_HD void operator()(const E& e) const {
        for (int q = 0; q < point_count(data.basis); ++q) {
            differentiate(e, q, point_count(data.basis));
        }
    }

private:
    /// The predicted second Piola-Kirchhoff stress minus the true one, split into a mean tension and the rest.
    template <class T>
    struct StressCorrection {
        T tension;
        Matrix3<T> rest;
    };

    template <class T>
    PL_HD StressCorrection<T> stress_correction(Matrix3<T> before, Matrix3<T> h) const {
        // That stress has no meaning in an element that is nearly flat.
        T valid = select(min(detail::volume_change(before), detail::volume_change(h)) > T(-0.9), T(1.0), T(0.0));
        before = valid * before;
        h = valid * h;
        Matrix3<Dual<T>> path = make_dual(before, h - before);
        Matrix3<Dual<T>> predicted = inverse(add_diagonal(path, Dual<T>(1.0))) * first_piola<ForFormula>(path);
        Matrix3<T> f = add_diagonal(h, T(1.0)), f_inverse = inverse(f);
        Matrix3<T> whole = values_of(predicted) + slopes_of(predicted) - f_inverse * first_piola<ForFormula>(h);
        T mean = T(1.0 / 3) * dot(f * whole, f);
        return {mean / determinant(f), whole - mean * (f_inverse * transpose(f_inverse))};
    }

    template <class E>
    PL_HD void differentiate(const E& e, int q, int points) const {
        using Real = typename E::Real;
        using Matrix = typename E::Matrix;
        Matrix to_reference = E::load_matrix(e.address(data.to_reference, q, points));
        Matrix h = E::load_matrix(e.address(data.strain, q, points)), zero = Matrix::diagonal(Real(0.0));
        Real weight = E::load(e.address(data.weight, q, points)) / Real(data.tangent_unit);
        double* tangent_strain = e.address(data.tangent_strain, q, points);
        StressCorrection<Real> extra = predict_stress ? stress_correction(E::load_matrix(tangent_strain), h)
                                                      : StressCorrection<Real>{Real(0.0), zero};
        E::store(tangent_strain, h);
        Matrix past = viscosity.gain > 0 ? past_measure(e, q, points) : zero;

        const auto direction = [&](int column) {
            typename E::Vector axis{Real(column % 3 == 0 ? 1.0 : 0), Real(column % 3 == 1 ? 1.0 : 0),
                                    Real(column % 3 == 2 ? 1.0 : 0)};
            return outer(axis, E::load_vector(e.address(data.to_reference, q, points), column / 3 * 3));
        };
        Matrix columns[9];
        Matrix piola = zero;
        if (!ForFormula && has_history(law)) {
            visit_step(e, q, points, h, [&](const auto& point) {
                const auto moduli = point.moduli(law);
                piola = point.first_piola();
                for (int column = 0; column < 9; ++column) {
                    columns[column] = point.tangent(moduli, direction(column));
                }
            });
        } else if (regularisation > 0) {
            piola = first_piola<ForFormula>(h);
        }
        Matrix shift = zero;
        if (regularisation > 0) {
            Real size = norm(piola), small = select(size < Real(small_stress), Real(1.0), Real(0.0));
            Matrix dropped = Real(min(8 * regularisation, 1.0)) * (inverse(add_diagonal(small * h, Real(1.0))) * piola);
            shift = add_diagonal(-small * dropped,
                                 Real(regularisation) * size * (regularisation > 1 ? Real(1.0) : Real(1.0) - small));
        }
        for (int column = 0; column < 9; ++column) {
            Matrix along = direction(column);
            Matrix3<Dual<Real>> path = make_dual(h, along);
            Matrix stress = !ForFormula && has_history(law)
                                ? columns[column]
                                : slopes_of(first_piola<ForFormula>(path)) + along * extra.rest +
                                      extra.tension * slopes_of(cofactor(add_diagonal(path, Dual<Real>(1.0))));
            if (viscosity.gain > 0) {
                stress =
                    stress + slopes_of(viscosity.first_piola(path, viscosity.measure(path) - make_dual(past, zero)));
            }
            columns[column] = weight * (to_reference * transpose(stress + along * shift));
        }
        store_tangent(e, q, columns);
    }

    template <class E>
    PL_HD void store_tangent(const E& e, int q, const typename E::Matrix* columns) const {
        using Real = typename E::Real;
        const int points = point_count(data.basis);
        float* rounded = e.address(data.tangent, q, points);
        PL_UNROLL
        for (int row = 0; row < 9; ++row) {
            PL_UNROLL
            for (int column = 0; column <= row; ++column) {
                Real below = columns[column][row / 3][row % 3], above = columns[row][column / 3][column % 3];
                Real mean = Real(0.5) * (below + above);
                const int at = packed(row, column);
                E::store(rounded, mean, at);
                if (data.precise) {
                    E::store(e.address(data.tangent_rest, q, points), mean - E::load(rounded, at), at);
                }
                if (data.unsymmetric) {
                    E::store(e.address(data.tangent_skew, q, points), below - mean, at);
                }
            }
        }
    }
};

/// Writes each element's contribution to (stiffness K + inertia M) x.
template <class Basis>
struct ProductPass {
    ElementData data;
    const Vec3* x;
    double stiffness, inertia;

    template <class E>
    PL_HD void operator()(const E& e) const {
        using Real = typename E::Real;
        typename E::Vector in[nodes], out[nodes]{};
        e.template gather<Basis>(data, x, in);
        if (inertia != 0) { // The mass term is stored at once, since there are too few registers for both terms.
            const double* masses = e.address(data.pair_mass, 0, packed(nodes, 0));
            PL_UNROLL
            for (int m = 0; m < nodes; ++m) {
                typename E::Vector sum = E::load(masses, packed(m, 0)) * in[0];
                PL_UNROLL
                for (int n = 1; n < nodes; ++n) {
                    sum += E::load(masses, packed(m, n)) * in[n];
                }
                e.template store_share<Basis>(data, m, Real(inertia) * sum);
            }
        }
        if (stiffness != 0) {
            typename E::Matrix at_points[points];
            Basis::differentiate(in, at_points);
            PL_UNROLL
            for (int q = 0; q < points; ++q) {
                e.prefetch_next(data.tangent, q, points);
                typename E::Matrix flux = times_tangent<E>(e.address(data.tangent, q, points), at_points[q]);
                if (data.precise) {
                    flux = flux + times_tangent<E>(e.address(data.tangent_rest, q, points), at_points[q]);
                }
                if (data.unsymmetric) {
                    flux = flux + times_tangent<E, true>(e.address(data.tangent_skew, q, points), at_points[q]);
                }
                at_points[q] = Real(stiffness * data.tangent_unit) * flux;
            }
            Basis::spread(at_points, out);
        }
        if (E::on_gpu && inertia != 0) {
            PL_UNROLL
            for (int m = 0; m < nodes; ++m) {
                out[m] += E::load_vector(e.address(data.share, m, nodes));
            }
        }
        e.template store_shares<Basis>(data, out);
    }

private:
    static constexpr int nodes = Basis::nodes, points = Basis::gauss_points;

    template <class E, bool Skew = false>
    PL_HD static typename E::Matrix times_tangent(const float* tangent, const typename E::Matrix& slopes) {
        typename E::Matrix flux;
        PL_UNROLL
        for (int row = 0; row < 9; ++row) {
            flux[row / 3][row % 3] = E::load(tangent, packed(row, row)) * slopes[row / 3][row % 3];
            PL_UNROLL
            for (int column = 0; column < row; ++column) {
                typename E::Real entry = E::load(tangent, packed(row, column));
                flux[row / 3][row % 3] += entry * slopes[column / 3][column % 3];
                flux[column / 3][column % 3] += (Skew ? -entry : entry) * slopes[row / 3][row % 3];
            }
        }
        return flux;
    }
};

/// Writes each element's contribution to three entries of the diagonal blocks of K + inertia M: xx, yy and zz, or else
/// those beside them, xy, yz and zx.
template <class Basis>
struct DiagonalPass {
    ElementData data;
    double inertia;
    bool beside;

    template <class E>
    PL_HD void operator()(const E& e) const {
        using Real = typename E::Real;
        for (int n = 0; n < Basis::nodes; ++n) {
            typename E::Vector sum{Real(0.0), Real(0.0), Real(0.0)};
            for (int q = 0; q < points; ++q) {
                const Vec3 slopes = Basis::shape_slopes(n, Basis::gauss_point(q));
                for (int part = 0; part < (data.precise ? 2 : 1); ++part) {
                    const float* tangent = e.address(part == 0 ? data.tangent : data.tangent_rest, q, points);
                    sum += beside ? entries<E, 1>(tangent, slopes) : entries<E, 0>(tangent, slopes);
                }
            }
            sum = Real(data.tangent_unit) * sum;
            if (inertia > 0 && !beside) {
                Real mass = Real(inertia) * E::load(e.address(data.pair_mass, packed(n, n), packed(Basis::nodes, 0)));
                sum += typename E::Vector{mass, mass, mass};
            }
            e.template store_share<Basis>(data, n, sum);
        }
    }

private:
    static constexpr int points = Basis::gauss_points;

    template <class E, int Shift>
    PL_HD static typename E::Vector entries(const float* tangent, const Vec3& slopes) {
        using Real = typename E::Real;
        typename E::Vector sum{Real(0.0), Real(0.0), Real(0.0)};
        PL_UNROLL
        for (int k = 0; k < 9; ++k) {
            PL_UNROLL
            for (int axis = 0; axis < 3; ++axis) {
                sum[axis] += Real(slopes[k / 3] * slopes[k % 3]) *
                             E::load(tangent, packed(k / 3 * 3 + axis, k % 3 * 3 + (axis + Shift) % 3));
            }
        }
        return sum;
    }
};

} // namespace pl::fem
