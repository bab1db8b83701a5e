#pragma once

#include "pliant/field/subfield.h"

#include <map>

namespace pl {

/// The named subfields of one method: its particles, elements or nodes.
class Field {
public:
    explicit Field(Executor& executor) : executor_(&executor) {}

    /// The reference stays valid as long as the field.
    Subfield& add(const std::string& name, std::vector<Member> entries, const Layout& layout = {});

    /// Throws InputError if there is no such subfield.
    Subfield& at(const std::string& name);

    /// A record with one member for each subfield, in the order of their names.
    Type type() const;

private:
    Executor* executor_;
    std::map<std::string, Subfield> subfields_;
};

} // namespace pl
