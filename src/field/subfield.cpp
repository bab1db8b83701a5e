#include "pliant/field/subfield.h"

#include "base/text.h"
#include "field/gather.h"
#include "field/move.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

constexpr Index max_tile = 1 << 16;
constexpr Index one_tile_shift = 31;

void validate(const Layout& layout) {
    if (layout.tile != Layout::soa && (!std::has_single_bit(layout.tile) || layout.tile > max_tile)) {
        throw InputError("layout.tile", fmt::format("must be a power of two up to {}, or Layout::soa; found {}",
                                                    max_tile, layout.tile));
    }
    if (!std::has_single_bit(layout.least_alignment) || !std::has_single_bit(layout.greatest_alignment) ||
        layout.least_alignment > layout.greatest_alignment || layout.greatest_alignment > Executor::alignment) {
        throw InputError("layout", fmt::format("the least and greatest alignment must be powers of two, in that order, "
                                               "up to {}",
                                               Executor::alignment));
    }
}

/// A move of all the numbers of an entry of this type.
Move whole_entry(const Type& type, const Strides& to, const Strides& from, Index count) {
    return {to, from, size_of(type.component()), type.rows() * type.columns(), count};
}

Strides plain_array(std::byte* base, const Type& type) {
    return {base, type.size(), 1, 0};
}

} // namespace

Subfield::Subfield(Executor& executor, std::vector<Member> entries, const Layout& layout)
    : executor_(&executor), type_(Type::record(std::move(entries), Packing::packed)), layout_(layout),
      memory_(executor) {
    validate(layout);
    for (const auto& [name, type] : type_.members()) {
        if (type.kind() > TypeKind::matrix) {
            throw InputError(name, "an entry must be a scalar, a vector or a matrix; found " + type.to_string());
        }
    }
    plan_ = plan_for(0);
}

Subfield::Plan Subfield::plan_for(Index capacity) const {
    const bool one_tile = layout_.tile == Layout::soa;
    Plan plan;
    plan.capacity = round_up(capacity, one_tile ? Layout{}.tile : layout_.tile);
    plan.tile_items = one_tile ? plan.capacity : layout_.tile;
    plan.tile_shift = one_tile ? one_tile_shift : static_cast<Index>(std::countr_zero(layout_.tile));
    std::size_t widest = 1;
    for (const Member& member : type_.members()) {
        const std::size_t bytes = member.type.size() * plan.tile_items;
        const std::size_t alignment =
            std::max(member.type.alignment(),
                     std::clamp(std::bit_ceil(bytes), layout_.least_alignment, layout_.greatest_alignment));
        plan.offsets.push_back(round_up(plan.tile_bytes, alignment));
        plan.tile_bytes = plan.offsets.back() + bytes;
        widest = std::max(widest, alignment);
    }
    plan.tile_bytes = round_up(plan.tile_bytes, widest);
    plan.bytes = plan.tile_bytes * (one_tile ? 1 : plan.capacity / plan.tile_items);
    return plan;
}

Strides Subfield::strides(std::size_t entry) const {
    std::byte* base = memory_.data() == nullptr ? nullptr : memory_.data() + plan_.offsets[entry];
    return {base, plan_.tile_bytes, plan_.tile_items, plan_.tile_shift};
}

std::size_t Subfield::find(std::string_view name) const {
    const auto& members = type_.members();
    const auto found = std::ranges::find(members, name, &Member::name);
    if (found == members.end()) {
        throw InputError("subfield", fmt::format("no entry is named {}; it has {}", quote(name), type_.to_string()));
    }
    return static_cast<std::size_t>(found - members.begin());
}

std::size_t Subfield::find(std::string_view name, const Type& type) const {
    const std::size_t entry = find(name);
    if (const Member& found = type_.members()[entry]; found.type != type) {
        throw InputError(found.name, fmt::format("the entry is {}, not {}", found.type.to_string(), type.to_string()));
    }
    return entry;
}

void Subfield::reserve(Index capacity) {
    if (capacity > max_items) {
        throw InputError("subfield", fmt::format("it can hold at most {} items; asked for {}", max_items, capacity));
    }
    if (capacity <= plan_.capacity) {
        return;
    }
    Plan plan = plan_for(std::clamp(plan_.capacity + plan_.capacity / 4, capacity, max_items));
    Buffer<std::byte> memory(*executor_, plan.bytes);
    for (std::size_t entry = 0; entry < plan.offsets.size(); ++entry) {
        const Strides to{memory.data() + plan.offsets[entry], plan.tile_bytes, plan.tile_items, plan.tile_shift};
        move_numbers(*executor_, whole_entry(type_.members()[entry].type, to, strides(entry), size_));
    }
    plan_ = std::move(plan);
    memory_ = std::move(memory);
}

void Subfield::resize(Index size) {
    reserve(size);
    if (size_ == 0 && size > 0) {
        memory_.zero();
        size_ = size;
    }
    for (std::size_t entry = 0; size > size_ && entry < plan_.offsets.size(); ++entry) {
        Move zeros = whole_entry(type_.members()[entry].type, strides(entry), {}, size - size_);
        zeros.first = size_;
        move_numbers(*executor_, zeros);
    }
    size_ = size;
}

void Subfield::upload_entry(std::size_t entry, std::span<const std::byte> host) {
    const auto& [name, type] = type_.members()[entry];
    if (host.size() != size_ * type.size()) {
        throw InputError(name, fmt::format("the array has {} items and the subfield {}; resize it first",
                                           host.size() / type.size(), size_));
    }
    const Buffer<std::byte> plain(*executor_, host);
    move_numbers(*executor_, whole_entry(type, strides(entry), plain_array(plain.data(), type), size_));
}

void Subfield::download_entry(std::size_t entry, std::span<std::byte> host) const {
    const Type& type = type_.members()[entry].type;
    const Buffer<std::byte> plain(*executor_, host.size());
    move_numbers(*executor_, whole_entry(type, plain_array(plain.data(), type), strides(entry), size_));
    executor_->download(host.data(), plain.data(), host.size());
}

void Subfield::gather(const Index* sources, Index count, Scratch& scratch) {
    reserve(count);
    std::vector<Numbers> entries;
    for (std::size_t entry = 0; entry < plan_.offsets.size(); ++entry) {
        const Move whole = whole_entry(type_.members()[entry].type, {}, {}, count);
        entries.push_back({strides(entry), whole.number_size, whole.components});
    }
    gather_numbers(entries, sources, count, scratch);
    size_ = count;
}

void Subfield::compact(const std::uint8_t* keep, Scratch& scratch) {
    const auto kept = scratch.borrow<Index>(size_);
    const Index count = executor_->select(keep, size_, kept.data(), scratch);
    if (count < size_) {
        gather(kept.data(), count, scratch);
    }
}

} // namespace pl
