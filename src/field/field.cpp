#include "pliant/field/field.h"

#include "base/text.h"
#include "pliant/error.h"

namespace pl {

Subfield& Field::add(const std::string& name, std::vector<Member> entries, const Layout& layout) {
    if (name.empty() || subfields_.contains(name)) {
        throw InputError("field", "each subfield needs a name of its own; found " + quote(name));
    }
    return subfields_.emplace(name, Subfield(*executor_, std::move(entries), layout)).first->second;
}

Subfield& Field::at(const std::string& name) {
    const auto found = subfields_.find(name);
    if (found == subfields_.end()) {
        throw InputError("field", "no subfield is named " + quote(name) + "; add it first");
    }
    return found->second;
}

Type Field::type() const {
    std::vector<Member> members;
    members.reserve(subfields_.size());
    for (const auto& [name, subfield] : subfields_) {
        members.push_back({name, subfield.type()});
    }
    return Type::record(std::move(members), Packing::packed);
}

} // namespace pl
