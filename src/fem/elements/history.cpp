#include "fem/elements/history.h"

#include <algorithm>

namespace pl::fem {
namespace {

template <class Visitor>
void for_each_member(const Law& law, const Visitor& visit) {
    visit_state<double>(law, [&](auto state) { state.for_each_member(visit); });
}

/// The name of the first member of the law's state. It is empty if there is none.
std::string_view first_member(const Law& law) {
    std::string_view first;
    for_each_member(law, [&](const char* name, const auto&) { first = first.empty() ? name : first; });
    return first;
}

} // namespace

History::History(std::span<const Group> groups, Index points, Index tile, Field& field) {
    std::vector<Member> entries;
    for (const Group& group : groups) {
        if (has_history(group.law) && std::ranges::count(kinds_, first_member(group.law), first_member) == 0) {
            kinds_.push_back(group.law);
            for_each_member(group.law, [&]<class T>(const char* name, const T&) { entries.push_back(entry<T>(name)); });
        }
    }
    if (!entries.empty()) {
        const Layout gapless{.tile = tile, .greatest_alignment = tile * sizeof(float)};
        last_ = &field.add("even_history", entries, gapless);
        next_ = &field.add("odd_history", entries, gapless);
        last_->resize(points);
        next_->resize(points);
    }
}

StateViews History::views_for(const Law& law) const {
    const std::string_view first = first_member(law);
    return first.empty() ? StateViews{}
                         : StateViews{View<double>(last_->strides_of(first)), View<double>(next_->strides_of(first))};
}

void History::serialize(const Archive& archive, std::span<const Index> places) {
    for (const Law& law : kinds_) {
        for_each_member(law, [&]<class T>(const char* name, const T&) {
            std::vector<T> own = last_->download<T>(name), in_order(places.size());
            std::ranges::transform(places, in_order.begin(), [&](Index place) { return own[place]; });
            archive.list(name, in_order);
            if (archive.reading()) {
                for (std::size_t point = 0; point < places.size(); ++point) {
                    own[places[point]] = in_order[point];
                }
                last_->upload<T>(name, own);
            }
        });
    }
}

} // namespace pl::fem
