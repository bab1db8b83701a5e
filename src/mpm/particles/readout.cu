#include "mpm/particles/readout.h"

#include "material/stress.h"
#include "pliant/exec/reduce.cuh"

#include <algorithm>

namespace pl::mpm {
namespace {

/// Returns what fill(array) writes. On the CPU it writes the result itself, which spares a copy of a large array.
template <class T, class Fill>
std::vector<T> fill_array(Scratch& scratch, std::size_t size, const Fill& fill) {
    std::vector<T> host(size);
    if (scratch.executor().on_gpu()) {
        const auto loan = scratch.borrow<T>(size);
        fill(loan.data());
        scratch.executor().download(host.data(), loan.data(), size * sizeof(T));
    } else {
        fill(host.data());
    }
    return host;
}

PL_HD PointReport report_particle(const Particles& particles, const Law& law, Index i) {
    return report_point(law, cast<double>(particles.strain.load(i)),
                        {particles.plastic_strain.load(i), particles.volume.load(i)},
                        cast<double>(particles.velocity_gradient.load(i)));
}

struct WriteValues {
    Particles particles;
    Law law;
    const Index* order;
    double cell_size;
    Quantity quantity;
    float* out;

    PL_HD void operator()(Index k) const {
        const Index i = order[k];
        float* to = out + std::size_t{k} * components_of(quantity);
        const auto put = [&](const Vec3& values, int at) {
            for (int axis = 0; axis < 3; ++axis) {
                to[at + axis] = static_cast<float>(values[axis]);
            }
        };
        if (quantity == Quantity::displacement) {
            put(cell_size * particles.displacement(i), 0);
            return;
        }
        if (quantity == Quantity::velocity) {
            put(cell_size * cast<double>(particles.velocity.load(i)), 0);
            return;
        }
        if (quantity == Quantity::plastic_strain) {
            *to = particles.plastic_strain.load(i);
            return;
        }
        const PointReport point = report_particle(particles, law, i);
        if (quantity == Quantity::volume_ratio) {
            *to = static_cast<float>(1 + point.growth);
            return;
        }
        const Mat3 stress = cauchy_stress(law, point);
        if (quantity == Quantity::von_mises) {
            *to = static_cast<float>(von_mises(stress));
            return;
        }
        put({stress.x.x, stress.y.y, stress.z.z}, 0);
        put({stress.x.y, stress.y.z, stress.x.z}, 3);
    }
};

struct Traced {
    Vec3 start, displacement;
    Mat3 strain;
    bool found;
    Index place, body;
};

struct WritePositions {
    Particles particles;
    const Index* order;
    double cell_size;
    Vec3* out;

    PL_HD void operator()(Index k) const { out[k] = cell_size * particles.position(order[k]); }
};

struct WriteFloats {
    Strides entry;
    int components;
    const Index* order;
    float* out;

    PL_HD void operator()(Index k) const {
        for (int c = 0; c < components; ++c) {
            out[std::size_t{k} * components + c] = entry.address<float>(order[k])[c * entry.tile_items];
        }
    }
};

struct WriteIds {
    View<Index> id;
    const Index* order;
    std::uint32_t* out;

    PL_HD void operator()(Index k) const { out[k] = id.load(order[k]); }
};

} // namespace

Means Readout::means(const Body& body) const {
    if (body.count == 0) {
        return {};
    }
    const Particles particles = particles_;
    // Moments are summed about a point of the body, so that no precision is lost far from the origin.
    const auto pivot_loan = scratch_->borrow<Vec3>(1);
    Vec3* pivot = pivot_loan.data();
    for_each(scratch_->executor(), 1, [=] PL_KERNEL(Index) { *pivot = particles.position(body.first); });
    const Means sums = reduce(*scratch_, body.count, Means{}, [=] PL_KERNEL(Index within_body) {
        const Index i = body.first + within_body;
        const Vec3 arm = particles.position(i) - *pivot, velocity = cast<double>(particles.velocity.load(i));
        const PointReport point = report_particle(particles, body.law, i);
        return Means{arm, velocity, cross(arm, velocity), dot(velocity, velocity), point.energy, point.growth};
    });

    const double count = body.count, area = cell_size_ * cell_size_;
    const Vec3 arm = sums.position / count, velocity = sums.velocity / count;
    return {cell_size_ * (scratch_->executor().read(pivot) + arm),
            cell_size_ * velocity,
            area * (sums.moment / count - cross(arm, velocity)),
            area * sums.squared_speed / count,
            sums.energy / count,
            1 + sums.volume_ratio / count};
}

StressPeak Readout::peak_stress(const Body& body) const {
    const Particles particles = particles_;
    const auto term = [=] PL_KERNEL(Index within_body) {
        const Index i = body.first + within_body;
        return StressPeak{von_mises(cauchy_stress(body.law, report_particle(particles, body.law, i))),
                          particles.start(i)};
    };
    const StressPeak peak = reduce(*scratch_, body.count, StressPeak{}, term, Greatest{});
    return {peak.von_mises, cell_size_ * peak.start};
}

Readout::Listing Readout::list(const Body& body) const {
    Listing listing{body, scratch_->borrow<Index>(body.count)};
    Index* order = listing.order.data();
    const View<Index> id = particles_.id;
    const Index first = body.first;
    if (fixed_population_) {
        for_each(scratch_->executor(), body.count,
                 [=] PL_KERNEL(Index i) { order[id.load(first + i) - first] = first + i; });
    } else if (body.count > 0) {
        const auto loan = scratch_->borrow<std::uint64_t>(body.count);
        std::uint64_t* keys = loan.data();
        for_each(scratch_->executor(), body.count, [=] PL_KERNEL(Index i) {
            keys[i] = id.load(first + i);
            order[i] = first + i;
        });
        scratch_->executor().sort_pairs(keys, order, body.count, 32, *scratch_);
    }
    return listing;
}

std::vector<Vec3> Readout::positions(const Listing& listing) const {
    return fill_array<Vec3>(*scratch_, listing.body.count, [&](Vec3* out) {
        for_each(scratch_->executor(), listing.body.count,
                 WritePositions{particles_, listing.order.data(), cell_size_, out});
    });
}

std::vector<std::uint32_t> Readout::ids(const Listing& listing) const {
    return fill_array<std::uint32_t>(*scratch_, listing.body.count, [&](std::uint32_t* out) {
        for_each(scratch_->executor(), listing.body.count, WriteIds{particles_.id, listing.order.data(), out});
    });
}

std::vector<float> Readout::values(const Listing& listing, Quantity quantity) const {
    const Body& body = listing.body;
    return fill_array<float>(*scratch_, std::size_t{body.count} * components_of(quantity), [&](float* out) {
        for_each(scratch_->executor(), body.count,
                 WriteValues{particles_, body.law, listing.order.data(), cell_size_, quantity, out});
    });
}

std::vector<float> Readout::floats(const Listing& listing, const Strides& entry, int components) const {
    return fill_array<float>(*scratch_, std::size_t{listing.body.count} * components, [&](float* out) {
        for_each(scratch_->executor(), listing.body.count, WriteFloats{entry, components, listing.order.data(), out});
    });
}

void Readout::find_stresses(const Body& body, Mat3* out) const {
    const Particles particles = particles_;
    for_each(scratch_->executor(), body.count, [=] PL_KERNEL(Index i) {
        out[i] = cauchy_stress(body.law, report_particle(particles, body.law, body.first + i));
    });
}

Mat3 Readout::stress_of(Index place, const Law& law) const {
    const Particles particles = particles_;
    return reduce(*scratch_, 1, Mat3{},
                  [=] PL_KERNEL(Index) { return cauchy_stress(law, report_particle(particles, law, place)); });
}

void Readout::bind(std::vector<Tracer>& tracers, const GridView& grid) const {
    const Particles particles = particles_;
    const Buffer<Tracer> uploaded(scratch_->executor(), tracers);
    Tracer* all = uploaded.data();
    for_each<Grain::heavy>(scratch_->executor(), static_cast<Index>(tracers.size()), [=] PL_KERNEL(Index t) {
        Tracer& tracer = all[t];
        double nearest = 2;
        if (max_norm(tracer.start) > max_cell) {
            return;
        }
        const Cell low =
            block_side * cast<std::int32_t>(floor((tracer.start - splat(1.5 + nearest)) / double{block_side}));
        for (Index place = 0; place < 8 * (tracer.last_body + 1 - tracer.first_body); ++place) {
            const auto [first, end] =
                grid.bins_at(tracer.first_body + place / 8, low + octant_offset(static_cast<int>(place % 8)));
            for (Index i = first < end ? grid.bins[first].begin : 0; first < end && i < grid.bins[end - 1].end; ++i) {
                if (const Vec3 lever = tracer.start - particles.start(i); length(lever) < nearest) {
                    nearest = length(lever);
                    tracer.id = particles.id.load(i);
                    tracer.lever = lever;
                }
            }
        }
    });
    tracers = uploaded.download();
}

void Readout::follow(std::span<Tracer> tracers, Index particle_count) const {
    if (tracers.empty()) {
        return;
    }
    std::vector<Index> sorted_ids;
    for (const Tracer& tracer : tracers) {
        sorted_ids.push_back(tracer.id);
    }
    std::ranges::sort(sorted_ids);

    const Particles particles = particles_;
    const auto count = static_cast<Index>(tracers.size());
    const auto id_loan = scratch_->borrow<Index>(count);
    const auto motion_loan = scratch_->borrow<Traced>(count);
    const Index* ids = id_loan.data();
    Traced* found = motion_loan.data();
    scratch_->executor().upload(id_loan.data(), sorted_ids.data(), count * sizeof(Index));
    scratch_->executor().zero(found, count * sizeof(Traced));
    for_each(scratch_->executor(), particle_count, [=] PL_KERNEL(Index i) {
        const Index id = particles.id.load(i), at = lower_bound(ids, count, id);
        if (at < count && ids[at] == id) {
            found[at] = {
                particles.start(i),    particles.displacement(i), cast<double>(particles.strain.load(i)), true, i,
                particles.body.load(i)};
        }
    });
    std::vector<Traced> motions(count);
    scratch_->executor().download(motions.data(), found, count * sizeof(Traced));

    for (Tracer& tracer : tracers) {
        const Traced& motion = motions[lower_bound(sorted_ids.data(), count, tracer.id)];
        tracer.place = motion.found ? motion.place : max_items;
        tracer.body = motion.body;
        if (motion.found) {
            tracer.displacement = cell_size_ * (motion.displacement + motion.strain * (tracer.start - motion.start));
        }
    }
}

} // namespace pl::mpm
