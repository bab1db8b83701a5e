#include "mpm/multi_field_contact.h"

#include "mpm/node_update.h"
#include "pliant/exec/for_each.cuh"

namespace pl::mpm {
namespace {

/// Blocks are sorted by position, and then by field.
struct BlockKey {
    Cell origin;
    Index field;

    PL_HD static BlockKey of(const GridView& grid, Index block) {
        return {grid.block_origin(block), grid.bins[grid.links[grid.first_link[block]] / 8].field};
    }

    PL_HD bool before(const BlockKey& other) const {
        for (int axis = 0; axis < 3; ++axis) {
            if (origin[axis] != other.origin[axis]) {
                return origin[axis] < other.origin[axis];
            }
        }
        return field < other.field;
    }
};

PL_HD Index find_block(const GridView& grid, const BlockKey& key) {
    const Index low =
        first_where(grid.block_count, [&](Index block) { return !BlockKey::of(grid, block).before(key); });
    return low < grid.block_count && !key.before(BlockKey::of(grid, low)) ? low : max_items;
}

PL_HD bool same_place(const GridView& grid, Index block, Index other) {
    return other < grid.block_count && grid.block_origin(block) == grid.block_origin(other);
}

/// The weighted sums of some masses along an axis, and of their first and second differences.
struct AxisSums {
    float value = 0, slope = 0, bend = 0;

    /// The mass at `step`, from -2 to 2.
    PL_HD void add(int step, float mass) {
        value += (step == 0 ? 0.375F : step * step == 1 ? 0.25F : 0.0625F) * mass;
        slope += (step == 0 ? 0 : step * step == 1 ? 0.25F : 0.0625F) * static_cast<float>(step) * mass;
        bend += (step == 0 ? -0.5F : step * step == 1 ? 0 : 0.25F) * mass;
    }
};

/// The surface of one field at a node, estimated from the masses of the nodes around it.
struct FieldSurface {
    Vec3f inward;       ///< The direction in which the mass grows.
    float flatness = 0; ///< From 100 on a plane to about 1 at an edge.
    Vec3f center;       ///< Of the mass at the nearest nodes.

    PL_HD FieldSurface(const GridView& grid, const SharedBlock& shared, int n) {
        AxisSums value, by_y, by_z, by_yy, by_zz, by_yz;
        float near_mass = 0;
        PL_UNROLL
        for (int x = -2; x <= 2; ++x) {
            AxisSums sheet, sheet_by_z, sheet_by_zz;
            PL_UNROLL
            for (int y = -2; y <= 2; ++y) {
                AxisSums row;
                PL_UNROLL
                for (int z = -2; z <= 2; ++z) {
                    const float mass = mass_at(grid, shared, block_offset(n) + Cell{x, y, z});
                    row.add(z, mass);
                    if (max_norm(Cell{x, y, z}) < 2) {
                        // With these weights, the distance between two centres does not depend on where the interface
                        // lies in the cell.
                        const float share =
                            (x == 0 ? 4.0F : 3.0F) * (y == 0 ? 4.0F : 3.0F) * (z == 0 ? 4.0F : 3.0F) * mass;
                        center += share * cast<float>(Cell{x, y, z});
                        near_mass += share;
                    }
                }
                sheet.add(y, row.value);
                sheet_by_z.add(y, row.slope);
                sheet_by_zz.add(y, row.bend);
            }
            value.add(x, sheet.value);
            by_y.add(x, sheet.slope);
            by_yy.add(x, sheet.bend);
            by_z.add(x, sheet_by_z.value);
            by_yz.add(x, sheet_by_z.slope);
            by_zz.add(x, sheet_by_zz.value);
        }
        center = center / near_mass;
        const Vec3f gradient{value.slope, by_y.value, by_z.value};
        if (const float size = length(gradient); size > 1e-3F * value.value) {
            inward = gradient / size;
            const Mat3f across = add_diagonal(outer(inward, -inward), 1.0F);
            const Mat3f bends{{value.bend, by_y.slope, by_z.slope},
                              {by_y.slope, by_yy.value, by_yz.value},
                              {by_z.slope, by_yz.value, by_zz.value}};
            const Mat3f curvature = (1 / size) * (across * bends * across);
            flatness = 1 / (dot(curvature, curvature) + 0.01F);
        }
    }

private:
    /// `node` is relative to the first node of the shared block.
    PL_HD static float mass_at(const GridView& grid, const SharedBlock& shared, const Cell& node) {
        const Index block = shared.around[13 + 9 * (node.x >> 2) + 3 * (node.y >> 2) + (node.z >> 2)];
        return block != max_items ? grid.nodes[std::size_t{block} * block_nodes + block_index(node)].w : 0;
    }
};

struct ResolveNodeContact {
    /// Two flat faces touch when the centres of their surfaces are this far apart.
    static constexpr float touching = 1.16F;

    GridView grid;
    MultiFieldView view;
    StepControl* control;

    PL_HD Node& node_of(const SharedBlock& shared, int n) const {
        return grid.nodes[std::size_t{shared.around[13]} * block_nodes + n];
    }

    PL_HD void operator()(Index item) const {
        const SharedBlock* first = view.blocks + item / block_nodes;
        const auto n = static_cast<int>(item % block_nodes);
        const Index field_count = control->pass.next_dt != 0 ? first->field_count : 0;
        for (Index a = 1; a < field_count; ++a) {
            for (Index b = 0; b < a && node_of(first[a], n).w > 0; ++b) {
                if (node_of(first[b], n).w > 0) {
                    resolve(first[a], first[b], n);
                }
            }
        }
    }

    PL_HD void resolve(const SharedBlock& one, const SharedBlock& other, int n) const {
        const FieldSurface a(grid, one, n), b(grid, other, n);
        const Vec3f apart = a.center - b.center;
        // The flatter surface gives the normal, or an edge would plough into a face that it slides on. A surface that
        // faces away from the other body is the far side of a thin body, and is ignored.
        const auto weighted_normal = [&](const FieldSurface& surface, float side, Index field) {
            const float weight = view.normal_weights[field] * surface.flatness;
            return side * dot(surface.inward, apart) > 0 ? (side * weight * weight) * surface.inward : Vec3f{};
        };
        const Vec3f across = weighted_normal(a, 1, one.field) + weighted_normal(b, -1, other.field);
        if (dot(across, across) < 1e-20F) {
            return;
        }
        const Vec3f normal = normalized(across);
        if (dot(apart, normal) > touching) {
            return;
        }
        Node &node_a = node_of(one, n), &node_b = node_of(other, n);
        const Vec3f relative = node_a.xyz - node_b.xyz;
        const Vec3f change = (slide(relative, normal, view.friction) - relative) / (node_a.w + node_b.w);
        node_a.xyz += node_b.w * change;
        node_b.xyz -= node_a.w * change;
        if (view.impulse_sums != nullptr && change != Vec3f{}) {
            const Index earlier = min(one.body, other.body), later = max(one.body, other.body);
            const double scale = (earlier == one.body ? 1 : -1) * view.impulse_scale * node_a.w * node_b.w;
            for (int axis = 0; axis < 3; ++axis) {
                atomic_add(view.impulse_sums + 3 * (later * (later - 1) / 2 + earlier) + axis, scale * change[axis]);
            }
        }
        atomic_raise(&control->seen.speed, max(dot(node_a.xyz, node_a.xyz), dot(node_b.xyz, node_b.xyz)));
    }
};

} // namespace

MultiFieldContact::MultiFieldContact(Executor& executor, std::span<const float> normal_weights, double friction,
                                     std::size_t bodies, double typical_speed)
    : normal_weights_(executor, normal_weights), friction_(static_cast<float>(friction)), blocks_(executor),
      impulse_sums_(executor,
                    normal_weights.size() > 1 && bodies <= max_reported_bodies ? 3 * bodies * (bodies - 1) / 2 : 0),
      impulse_scale_(0x1p36 / typical_speed), impulses_(impulse_sums_.size() / 3), peaks_(executor, impulses_.size()) {
    impulse_sums_.zero();
}

void MultiFieldContact::collect() {
    if (impulses_.empty()) {
        return;
    }
    const std::vector<Word> impulse_sums = impulse_sums_.download();
    rebase_peaks(impulse_sums_.executor(), view());
    impulse_sums_.zero();
    for (std::size_t pair = 0; pair < impulses_.size(); ++pair) {
        impulses_[pair] += read_pair_impulse(impulse_sums.data(), pair, impulse_scale_);
    }
}

std::vector<MultiFieldContact::Exchange> MultiFieldContact::take_impulses() {
    collect();
    const std::vector<Vec3> peaks = peaks_.take();
    std::vector<Exchange> exchanges;
    for (Index later = 1, pair = 0; pair < impulses_.size(); ++later) {
        for (Index earlier = 0; earlier < later; ++earlier, ++pair) {
            if (impulses_[pair] != Vec3{}) {
                exchanges.push_back({earlier, later, std::exchange(impulses_[pair], {}), peaks[pair]});
            }
        }
    }
    return exchanges;
}

void MultiFieldContact::attach(const GridView& grid, Scratch& scratch) {
    if (normal_weights_.size() < 2) {
        return;
    }
    Executor& executor = scratch.executor();
    const auto flag_loan = scratch.borrow<std::uint8_t>(grid.block_count);
    const auto list_loan = scratch.borrow<Index>(grid.block_count);
    std::uint8_t* is_shared = flag_loan.data();
    const Index* list = list_loan.data();
    for_each(executor, grid.block_count, [=] PL_KERNEL(Index block) {
        is_shared[block] = same_place(grid, block, block - 1) || same_place(grid, block, block + 1);
    });
    blocks_.reset(executor.select(is_shared, grid.block_count, list_loan.data(), scratch));
    SharedBlock* blocks = blocks_.data();
    for_each<Grain::medium>(executor, static_cast<Index>(blocks_.size()) * 27, [=] PL_KERNEL(Index item) {
        SharedBlock& shared = blocks[item / 27];
        const Index block = list[item / 27];
        const auto near = static_cast<int>(item % 27);
        const BlockKey key = BlockKey::of(grid, block);
        const Cell step{near / 9 - 1, near / 3 % 3 - 1, near % 3 - 1};
        shared.around[near] = find_block(grid, {key.origin + block_side * step, key.field});
        if (near == 0) {
            shared.field = key.field;
            shared.body = grid.bins[grid.links[grid.first_link[block]] / 8].body;
            shared.field_count = 0;
            while (!same_place(grid, block, block - 1) && same_place(grid, block, block + shared.field_count)) {
                ++shared.field_count;
            }
        }
    });
}

MultiFieldView MultiFieldContact::view() const {
    return {static_cast<Index>(blocks_.size()),
            blocks_.data(),
            normal_weights_.data(),
            friction_,
            impulse_sums_.data(),
            impulse_scale_,
            peaks_.data(),
            static_cast<Index>(impulses_.size())};
}

void apply_multi_field_contact(Executor& executor, const StepContext& context) {
    for_each<Grain::medium>(executor, context.multi_field.count * block_nodes,
                            ResolveNodeContact{context.grid, context.multi_field, context.control});
}

} // namespace pl::mpm
