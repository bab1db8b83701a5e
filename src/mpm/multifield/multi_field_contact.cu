#include "mpm/multifield/multi_field_contact.h"

#include "mpm/grid/node_update.h"
#include "mpm/multifield/field_surface.h"
#include "mpm/multifield/material_jumps.h"
#include "pliant/exec/for_each.cuh"

#include <algorithm>

namespace pl::mpm {
namespace {

/// The blocks of a field at a place.
PL_HD GridView::Range find_blocks(const GridView& grid, const Cell& origin, Index field) {
    const Index low = first_where(grid.block_count, [&](Index block) {
        const Cell own = grid.block_origin(block);
        for (int axis = 0; axis < 3; ++axis) {
            if (own[axis] != origin[axis]) {
                return own[axis] > origin[axis];
            }
        }
        return grid.first_bin(block).field >= field;
    });
    const bool found = low < grid.block_count && grid.block_origin(low) == origin && grid.first_bin(low).field == field;
    return found ? grid.copies_of(low) : GridView::Range{0, 0};
}

PL_HD bool same_place(const GridView& grid, Index block, Index other) {
    return other < grid.block_count && grid.block_origin(block) == grid.block_origin(other);
}

/// Coulomb's law between two parts of a node.
struct NodeContact {
    /// Two flat faces touch when the centres of their surfaces are this far apart.
    static constexpr float touching = 1.22F;
    /// A part with less than this share of the other's mass is a cell behind the other's surface. Stopping it there
    /// would only dissipate energy, unless it could go on flowing in.
    static constexpr float least_share = 0.05F;
    /// A surface that is less flat than this has an edge nearby, which tilts its normal.
    static constexpr float least_flatness = 20;

    PL_HD static void resolve(const StepContext& context, const NodePart& first, const NodePart& second) {
        const MultiFieldView& view = context.multi_field;
        const SharedBlock &one = first.shared(), &other = second.shared();
        const Node node_a = first.total(), node_b = second.total();
        const FieldLaw law = view.law_between(one.field, other.field);
        const bool is_joined = law.kind == FieldLaw::joined;
        const bool flows = context.bodies[one.body].flows || context.bodies[other.body].flows;
        if (law.kind == FieldLaw::disabled ||
            min(node_a.w, node_b.w) <= (flows || is_joined ? 0 : least_share) * max(node_a.w, node_b.w)) {
            return;
        }
        const Vec3f relative = node_a.xyz - node_b.xyz;
        if (is_joined) {
            exchange(context, first, second, node_a, node_b, -relative);
            return;
        }
        const FieldSurface a(first), b(second);
        const Vec3f apart = a.center - b.center;
        // The flatter surface gives the normal, or an edge would plough into a face that it slides on. A surface that
        // faces away from the other body is the far side of a thin body, and is ignored. Where neither is flat, the
        // line between the centres serves: an edge that both have, as at a wall, moves both alike.
        const auto weighted_normal = [&](const FieldSurface& surface, float side, Index field) {
            const float weight = view.normal_weights[field] * max(surface.flatness - least_flatness, 0.0F);
            return side * dot(surface.inward, apart) > 0 ? (side * weight * weight) * surface.inward : Vec3f{};
        };
        const Vec3f across =
            weighted_normal(a, 1, one.field) + weighted_normal(b, -1, other.field) + apart / (length(apart) + 1e-9F);
        if (dot(across, across) < 1e-20F) {
            return;
        }
        const Vec3f normal = normalized(across);
        if (dot(apart, normal) > touching) {
            return;
        }
        exchange(context, first, second, node_a, node_b, slide(relative, normal, law.friction) - relative);
    }

    /// Changes their relative velocity by `gain`.
    PL_HD static void exchange(const StepContext& context, const NodePart& first, const NodePart& second,
                               const Node& node_a, const Node& node_b, const Vec3f& gain) {
        const MultiFieldView& view = context.multi_field;
        const SharedBlock &one = first.shared(), &other = second.shared();
        const Vec3f change = gain / (node_a.w + node_b.w);
        first.add_velocity(node_b.w * change);
        second.add_velocity(-node_a.w * change);
        if (view.impulse_sums != nullptr && one.body != other.body && change != Vec3f{}) {
            const Index earlier = min(one.body, other.body), later = max(one.body, other.body);
            const double scale = (earlier == one.body ? 1 : -1) * view.impulse_scale * node_a.w * node_b.w;
            for (int axis = 0; axis < 3; ++axis) {
                atomic_add(view.impulse_sums + 3 * (later * (later - 1) / 2 + earlier) + axis, scale * change[axis]);
            }
        }
        const Vec3f after_a = node_a.xyz + node_b.w * change, after_b = node_b.xyz - node_a.w * change;
        atomic_raise(&context.control->seen.speed, max(dot(after_a, after_a), dot(after_b, after_b)));
    }
};

/// Gives the copies in a part their mean velocity, which it returns, and their mean start if asked.
PL_HD Vec3f join(const StepContext& context, const NodePart& part, bool with_starts) {
    float mass = 0;
    const Vec3f velocity = part.mean(context.grid.nodes, mass).xyz;
    const Node start = with_starts ? part.mean(context.grid.starts, mass) : Node{};
    part.for_each_copy({}, [&](std::size_t at) {
        context.grid.nodes[at].xyz = velocity;
        if (with_starts) {
            context.grid.starts[at] = start;
        }
    });
    return velocity;
}

/// The copies of a node that have mass. No particle reads one that has none.
struct CopiesWithMass {
    int count = 0;
    SideSet present = 0, opposed = 0;
    std::size_t last = 0; ///< Its place among the grid's nodes.

    PL_HD CopiesWithMass(const StepContext& context, const SharedBlock& shared, int n) {
        for (Index block = shared.around[13].first; block < shared.around[13].end; ++block) {
            const std::size_t at = std::size_t{block} * block_nodes + n;
            const BlockSide& own = context.multi_field.sides[block];
            const SideSet kept = context.grid.nodes[at].w > 0 ? ~SideSet{0} : 0;
            count += static_cast<int>(kept & 1);
            present |= kept & SideSet{1} << own.side.number();
            opposed |= kept & own.opposed;
            last = kept != 0 ? at : last;
        }
    }
};

/// How the copies of a node are parted: the second part has these sides.
struct NodeSplit {
    SideSet second = 0;
    bool is_slit = false;
};

/// Where there is no jump in the material, the two opposed sides with the most mass stay apart, unless the node is at
/// the end of their divide, or they stand back to back between two divides.
PL_HD NodeSplit split_of(const StepContext& context, const SharedBlock& shared, int n) {
    const auto [first, end] = shared.around[13];
    const BlockSide* sides = context.multi_field.sides;
    const auto mass = [&](Index block) { return context.grid.nodes[std::size_t{block} * block_nodes + n].w; };
    Index heavier = first, lighter = first;
    float best = 0;
    for (Index a = first; a < end; ++a) {
        for (Index b = first; b < end && mass(a) > best; ++b) {
            if (sides[b].side.is_in(sides[a].opposed) && mass(a) >= mass(b) && mass(b) > best) {
                heavier = a;
                lighter = b;
                best = mass(b);
            }
        }
    }
    if (sides[heavier].side.is_fold() && sides[lighter].side.is_fold()) {
        return {};
    }
    const Vec3f axis = normalized(sides[heavier].direction - sides[lighter].direction);
    const bool is_slit = sides[heavier].side.faces_own_body() && sides[lighter].side.faces_own_body();
    // How far the mass of some sides lies along the axis, from -1 to 1.
    const auto offset_of = [&](SideSet set) {
        const NodePart part(context, shared, n, set);
        float moment = 0, sum = part.mass_at({});
        for (int k = 0; k < 3; ++k) {
            Cell step;
            step[k] = 1;
            const float above = part.mass_at(step), below = part.mass_at(-step);
            moment += (above - below) * axis[k];
            sum += above + below;
        }
        return moment / sum;
    };
    // Material with no side is the end of a slit if it lies across it, and overhangs the slit if it is all on one side.
    const bool has_sideless = is_slit && sides[first].side.code == 0 && mass(first) > 0;
    const float overhang = has_sideless ? offset_of(1) : 0;
    float around = has_sideless && abs(overhang) < 0.15F ? mass(first) : 0, across = 0;
    for (Index block = first; block < end; ++block) {
        (abs(dot(sides[block].direction, axis)) < 0.3F ? around : across) +=
            sides[block].side.code != 0 ? mass(block) : 0;
    }
    const SideSet behind = Side::against(axis, 2e-4F) | (overhang > 0 ? 1 : 0);
    return around < 0.4F * across && offset_of(behind) > offset_of(~behind) ? NodeSplit{behind, is_slit} : NodeSplit{};
}

/// Joins the copies of a node into one part or two, which then have contact if a slit is between them. Returns the
/// sides of the second.
PL_HD SideSet part_copies(const StepContext& context, const SharedBlock& shared, int n, SideSet beyond_jump) {
    const CopiesWithMass copies(context, shared, n);
    const auto report = [&](const Vec3f& velocity) {
        atomic_raise(&context.control->seen.speed, dot(velocity, velocity));
    };
    if (copies.count < 2) {
        report(copies.count == 1 ? context.grid.nodes[copies.last].xyz : Vec3f{});
        return 0;
    }
    const bool has_jump = (copies.present & beyond_jump) != 0 && (copies.present & ~beyond_jump) != 0;
    const NodeSplit split = has_jump                                 ? NodeSplit{beyond_jump, true}
                            : (copies.present & copies.opposed) != 0 ? split_of(context, shared, n)
                                                                     : NodeSplit{};
    const bool with_starts = context.control->pass.next.scatters_forces(context.bodies[shared.body]);
    const NodePart first(context, shared, n, ~split.second), second(context, shared, n, split.second);
    report(join(context, first, with_starts));
    if (split.second != 0) {
        report(join(context, second, with_starts));
    }
    if (split.is_slit) {
        NodeContact::resolve(context, first, second);
    }
    return split.second;
}

PL_HD bool has_contact_points(const StepContext& context, const SharedBlock& shared) {
    const GridView& grid = context.grid;
    bool found = false;
    for (Index l = grid.first_link[shared.around[13].first]; l < grid.first_link[shared.around[13].end]; ++l) {
        found = found || context.boundary.contacts.counts[grid.links[l] / 8] > 0;
    }
    return found;
}

struct MeetAtNode {
    StepContext context;

    PL_HD void operator()(Index item) const {
        const MultiFieldView& view = context.multi_field;
        SharedBlock* first = view.blocks + item / block_nodes;
        const auto n = static_cast<int>(item % block_nodes);
        const Index field_count = context.control->pass.next_dt != 0 ? first->field_count : 0;
        for (Index a = 0; a < field_count; ++a) {
            const bool has_copies = view.has_copies(first[a].around[13].first);
            if (has_copies) {
                const Index at = item + a * block_nodes;
                view.splits[at] = part_copies(context, first[a], n, view.beyond_jump[at]);
            }
            if (n == 0) {
                first[a].joins_again = has_copies && has_contact_points(context, first[a]);
            }
            for (Index b = 0; b < a; ++b) {
                NodeContact::resolve(context, {context, first[a], n}, {context, first[b], n});
            }
        }
    }
};

struct JoinSides {
    StepContext context;

    PL_HD void join_with_contacts(const NodePart& part) const {
        const ContactView& contacts = context.boundary.contacts;
        const Vec3f velocity = join(context, part, false);
        part.for_each_copy({}, [&](std::size_t at) {
            if (const Index place = contacts.place_of_block[at / block_nodes]; place != max_items) {
                contacts.nodes[std::size_t{place} * block_nodes + at % block_nodes].xyz = velocity;
            }
        });
    }

    PL_HD void operator()(Index item) const {
        const SharedBlock& shared = context.multi_field.blocks[item / block_nodes];
        const auto n = static_cast<int>(item % block_nodes);
        if (!shared.joins_again || context.control->pass.next_dt == 0 || CopiesWithMass(context, shared, n).count < 2) {
            return;
        }
        const SideSet second = context.multi_field.splits[item];
        join_with_contacts({context, shared, n, ~second});
        if (second != 0) {
            join_with_contacts({context, shared, n, second});
        }
    }
};

std::vector<FieldPair> field_pairs_of(const Setup& setup, const BodyTable& table) {
    std::vector<FieldPair> pairs;
    for (const PairSetup& pair : setup.body_pairs) {
        const Index a = table.bodies[pair.body].field, b = table.bodies[pair.other].field;
        const FieldLaw::Kind kind = pair.enabled ? FieldLaw::coulomb : FieldLaw::disabled;
        pairs.push_back({min(a, b), max(a, b), {static_cast<float>(pair.friction), kind}});
    }
    std::ranges::sort(pairs, {}, [](const FieldPair& pair) { return std::pair{pair.low, pair.high}; });
    return pairs;
}

std::size_t reported_pairs(const BodyTable& table) {
    const std::size_t bodies = table.bodies.size();
    return table.normal_weights.size() > 1 && bodies <= MultiFieldContact::max_reported_bodies
               ? bodies * (bodies - 1) / 2
               : 0;
}

} // namespace

MultiFieldContact::MultiFieldContact(Executor& executor, const Setup& setup, const BodyTable& table,
                                     double typical_speed)
    : normal_weights_(executor, table.normal_weights), friction_(static_cast<float>(setup.friction)),
      field_pairs_(executor, field_pairs_of(setup, table)), groups_(executor, table.groups), blocks_(executor),
      sides_(executor), splits_(executor), beyond_jump_(executor), impulse_sums_(executor, 3 * reported_pairs(table)),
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

void MultiFieldContact::attach(const GridView& grid, bool has_sides, Scratch& scratch) {
    if (normal_weights_.size() < 2 && !has_sides) {
        blocks_.reset(0);
        splits_.reset(0);
        return;
    }
    Executor& executor = scratch.executor();
    const auto flag_loan = scratch.borrow<std::uint8_t>(grid.block_count);
    const auto list_loan = scratch.borrow<Index>(grid.block_count);
    std::uint8_t* is_shared = flag_loan.data();
    const Index* list = list_loan.data();
    sides_.reset(grid.block_count);
    BlockSide* sides = sides_.data();
    for_each<Grain::medium>(executor, grid.block_count, [=] PL_KERNEL(Index block) {
        const Side side = grid.first_bin(block).side;
        const auto [first, end] = grid.copies_of(block);
        sides[block] = {side.direction(), side.code != 0 ? side.opposed() : 0, side, end - first > 1};
        is_shared[block] = (same_place(grid, block, block - 1) || same_place(grid, block, block + 1)) && first == block;
    });
    const Index count = executor.select(is_shared, grid.block_count, list_loan.data(), scratch);
    blocks_.reset(count);
    splits_.reset(has_sides ? std::size_t{count} * block_nodes : 0);
    SharedBlock* blocks = blocks_.data();
    for_each<Grain::medium>(executor, count * 27, [=] PL_KERNEL(Index item) {
        const Index k = item / 27, block = list[k];
        SharedBlock& shared = blocks[k];
        const auto near = static_cast<int>(item % 27);
        const Bin& bin = grid.first_bin(block);
        const Cell step{near / 9 - 1, near / 3 % 3 - 1, near % 3 - 1};
        shared.around[near] = find_blocks(grid, grid.block_origin(block) + block_side * step, bin.field);
        if (near == 13) {
            shared.field = bin.field;
            shared.body = bin.body;
            shared.field_count = 0;
            while (!same_place(grid, block, block - 1) && k + shared.field_count < count &&
                   same_place(grid, block, list[k + shared.field_count])) {
                ++shared.field_count;
            }
        }
    });
}

void MultiFieldContact::find_jumps(const StepContext& context, std::span<const Body> bodies, Scratch& scratch) {
    beyond_jump_.reset(splits_.size());
    if (splits_.size() > 0 && std::ranges::any_of(bodies, &Body::meets_itself)) {
        find_material_jumps(context, beyond_jump_.data(), scratch);
    } else {
        beyond_jump_.zero();
    }
}

MultiFieldView MultiFieldContact::view() const {
    return {static_cast<Index>(blocks_.size()),
            blocks_.data(),
            sides_.data(),
            splits_.size() > 0 ? splits_.data() : nullptr,
            beyond_jump_.data(),
            normal_weights_.data(),
            friction_,
            impulse_sums_.data(),
            impulse_scale_,
            peaks_.data(),
            static_cast<Index>(impulses_.size()),
            field_pairs_.data(),
            static_cast<Index>(field_pairs_.size()),
            groups_.data()};
}

void apply_multi_field_contact(Executor& executor, const StepContext& context) {
    for_each<Grain::medium>(executor, context.multi_field.count * block_nodes, MeetAtNode{context});
}

void join_sides(Executor& executor, const StepContext& context) {
    if (context.multi_field.splits != nullptr) {
        for_each<Grain::medium>(executor, context.multi_field.count * block_nodes, JoinSides{context});
    }
}

} // namespace pl::mpm
