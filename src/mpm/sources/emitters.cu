#include "mpm/sources/emitters.h"

#include "geometry/across.h"
#include "geometry/contact_planes.h"
#include "pliant/exec/for_each.cuh"
#include "pliant/sampling/directions.h"
#include "pliant/sampling/sobol.h"

#include <numbers>

namespace pl::mpm {
namespace {

/// The part of a straight flight that comes before any collider.
PL_HD Vec3 clear_part(const Vec3& start, const Vec3& flight, const BoundaryView& view, Index body) {
    const double cell = view.cell_size, reach = cell * (length(flight) + contact_offset);
    double share = 1;
    for (Index w = 0; w < view.piece_count; ++w) {
        const ColliderPiece& piece = view.pieces[w];
        const Collider* mover =
            !piece.sink && view.colliders[piece.owner].moves ? &view.colliders[piece.owner] : nullptr;
        const Vec3 point = cell * (mover != nullptr ? mover->at_rest(start) : start);
        const Vec3 path = cell * (mover != nullptr ? flight * mover->turn : flight);
        if (length(point - piece.center) < piece.radius + reach &&
            (piece.sink || view.law_of(piece.owner, body).enabled)) {
            const ContactPlanes nearby =
                contact_planes_of(piece.solid, {point, reach, reach, cell * contact_offset, false});
            share = min(share, nearby.free / reach);
            for (int p = 0; p < nearby.count; ++p) {
                const double room = max(nearby.planes[p].value - cell * contact_offset, 0.0);
                const double approach = -dot(nearby.planes[p].normal, path);
                share = nearby.planes[p].value > 0 && approach > room ? min(share, room / approach) : share;
            }
        }
    }
    return share * flight;
}

} // namespace

Emitters::Emitters(Executor& executor, std::vector<Nozzle> nozzles, std::uint64_t seed)
    : nozzles_(std::move(nozzles)), added_(nozzles_.size()), seed_(seed), directions_(executor, sobol_directions(2)) {}

void Emitters::add(std::size_t nozzle, double time, const Vec3& gravity, const BoundaryView& boundary, Index first_id,
                   bool is_solid, Subfield& particles) {
    const Nozzle jet = nozzles_[nozzle];
    const auto count = static_cast<Index>(pending(nozzle, time)), before = static_cast<Index>(added_[nozzle]);
    const Index first = particles.size();
    particles.resize(first + count);
    added_[nozzle] += count;

    const Vec3 along = normalized(jet.velocity);
    const Vec3 across = across_from(along);
    const Particles all = Particles::of(particles);
    const std::uint32_t* directions = directions_.data();
    const std::uint64_t seed = mix_bits(seed_) + nozzle;
    for_each<Grain::medium>(particles.executor(), count, [=] PL_KERNEL(Index n) {
        const auto coordinate = [&](std::uint32_t dimension) {
            Sobol sobol(directions + std::size_t{dimension} * sobol_bits, Scramble::owen(seed, dimension));
            sobol.skip(before + n);
            return to_unit_interval(sobol.current());
        };
        const double radius = jet.radius * sqrt(coordinate(0)), angle = 2 * std::numbers::pi * coordinate(1);
        const Vec3 place = jet.center + radius * (std::cos(angle) * across + std::sin(angle) * cross(along, across));
        const double age = time - jet.start - (before + n + 0.5) / jet.rate;

        const Index i = first + n;
        all.cell.store(i, cast<std::int32_t>(floor(place)));
        all.first_cell.store(i, cast<std::int32_t>(floor(place)));
        all.initial_offset.store(i, cast<float>(place - floor(place)));
        all.offset.store(
            i, cast<float>(clear_part(place, age * (jet.velocity + (age / 2) * gravity), boundary, jet.body)));
        all.velocity.store(i, cast<float>(jet.velocity + age * gravity));
        all.radius.store(i, 0.5F * jet.spacing);
        if (is_solid) {
            all.volume.store(i, static_cast<float>(length(jet.velocity) * (before + n + 0.5) / jet.rate));
        }
        all.id.store(i, first_id + n);
        all.body.store(i, jet.body);
    });
}

double Emitters::next_batch(double time, double strongest_gravity) const {
    double next = HUGE_VAL;
    for (std::size_t n = 0; n < nozzles_.size(); ++n) {
        const Nozzle& jet = nozzles_[n];
        if (added_[n] < jet.emitted_by(jet.stop)) {
            const double emission_time = jet.start + (added_[n] + 0.5) / jet.rate;
            next = min(next, emission_time + 1 / (length(jet.velocity) + sqrt(strongest_gravity)));
        }
    }
    return max(next, std::nextafter(time, HUGE_VAL));
}

double Emitters::speed() const {
    double fastest = 0;
    for (std::size_t n = 0; n < nozzles_.size(); ++n) {
        if (added_[n] < nozzles_[n].emitted_by(nozzles_[n].stop)) {
            fastest = max(fastest, length(nozzles_[n].velocity));
        }
    }
    return fastest;
}

} // namespace pl::mpm
