#include "pliant/field/type.h"

#include "base/text.h"
#include "pliant/base/integers.h"
#include "pliant/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <set>

namespace pl {
namespace {

using Bytes = std::vector<std::byte>;

struct ScalarInfo {
    const char* name;
    std::size_t size;
};
constexpr std::array<ScalarInfo, 10> scalars{{{"i8", 1},
                                              {"u8", 1},
                                              {"i16", 2},
                                              {"u16", 2},
                                              {"i32", 4},
                                              {"u32", 4},
                                              {"i64", 8},
                                              {"u64", 8},
                                              {"f32", 4},
                                              {"f64", 8}}};

void require(bool holds, const char* problem) {
    if (!holds) {
        throw InputError("type", problem);
    }
}

std::size_t checked_product(std::size_t size, std::uint32_t count) {
    require(count > 0, "a length must be at least 1");
    require(size <= Type::max_size / count, "it is larger than 2^40 bytes");
    return size * count;
}

std::string as_text(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void append_count(Bytes& bytes, std::size_t count) {
    for (int shift = 0; shift < 32; shift += 8) {
        bytes.push_back(static_cast<std::byte>(count >> shift));
    }
}

void append(Bytes& bytes, std::span<const std::byte> more) {
    require(bytes.size() + more.size() <= Type::max_encoded_size, "its description is longer than 2^20 bytes");
    bytes.insert(bytes.end(), more.begin(), more.end());
}

class Decoder {
public:
    explicit Decoder(std::span<const std::byte> bytes) : rest_(bytes) {}

    bool finished() const { return rest_.empty(); }

    Type type(int depth) {
        require(depth <= Type::max_depth, "it is nested more than 32 deep");
        const auto kind = code(TypeKind::record);
        if (kind == TypeKind::record) {
            return record(depth);
        }
        if (kind == TypeKind::array) {
            const std::uint32_t length = count();
            return Type::array(type(depth + 1), length);
        }
        const auto scalar = code(Scalar::f64);
        if (kind == TypeKind::scalar) {
            return Type::scalar(scalar);
        }
        const std::uint32_t rows = count();
        return kind == TypeKind::vector ? Type::vector(scalar, rows) : Type::matrix(scalar, rows, count());
    }

private:
    Type record(int depth) {
        const auto packing = code(Packing::packed);
        std::vector<Member> members;
        for (std::uint32_t left = count(); left > 0; --left) {
            const auto name = take(count());
            members.push_back({as_text(name), type(depth + 1)});
        }
        return Type::record(std::move(members), packing);
    }

    std::span<const std::byte> take(std::size_t size) {
        require(size <= rest_.size(), "its bytes end early");
        const auto taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }

    template <class Enum>
    Enum code(Enum last) {
        const auto value = static_cast<Enum>(take(1)[0]);
        require(value <= last, "its bytes hold an unknown code");
        return value;
    }

    std::uint32_t count() {
        std::uint32_t value = 0;
        for (int shift = 0; shift < 32; shift += 8) {
            value |= std::to_integer<std::uint32_t>(take(1)[0]) << shift;
        }
        return value;
    }

    std::span<const std::byte> rest_;
};

} // namespace

struct Type::Node {
    TypeKind kind = TypeKind::scalar;
    Scalar component = Scalar::u8;
    Packing packing = Packing::aligned;
    std::uint32_t rows = 1, columns = 1;
    std::optional<Type> element;
    std::vector<Member> members;
    std::vector<std::size_t> offsets;
    std::size_t size = 0, alignment = 1;
    int depth = 1;
    Bytes bytes;
};

/// Finds live types by their bytes. Each type holds the registry, so that one in a static object can outlive main.
class Type::Registry {
public:
    static const std::shared_ptr<Registry>& instance() {
        static const auto registry = std::make_shared<Registry>();
        return registry;
    }

    static Type intern(Node node) {
        require(node.depth <= max_depth, "it is nested more than 32 deep");
        // Made before the lock is taken and dropped after, because dropping a type takes the lock too.
        const std::shared_ptr<const Node> fresh(new Node(std::move(node)), [registry = instance()](const Node* dead) {
            registry->forget(dead->bytes);
            delete dead;
        });
        Registry& registry = *instance();
        const std::scoped_lock lock(registry.mutex_);
        std::weak_ptr<const Node>& known = registry.types_[as_text(fresh->bytes)];
        if (auto alive = known.lock()) {
            return Type(std::move(alive));
        }
        known = fresh;
        return Type(fresh);
    }

    std::size_t size() {
        const std::scoped_lock lock(mutex_);
        return types_.size();
    }

private:
    void forget(const Bytes& bytes) {
        const std::scoped_lock lock(mutex_);
        // Another thread may have interned the same structure afresh since this one died.
        if (const auto found = types_.find(as_text(bytes)); found != types_.end() && found->second.expired()) {
            types_.erase(found);
        }
    }

    std::mutex mutex_;
    std::map<std::string, std::weak_ptr<const Node>> types_;
};

std::size_t size_of(Scalar scalar) {
    return scalars.at(static_cast<std::size_t>(scalar)).size;
}

Type Type::numbers(TypeKind kind, Scalar scalar, std::uint32_t rows, std::uint32_t columns) {
    Node node;
    node.kind = kind;
    node.component = scalar;
    node.rows = rows;
    node.columns = columns;
    node.alignment = size_of(scalar);
    node.size = checked_product(checked_product(size_of(scalar), rows), columns);
    node.bytes = {static_cast<std::byte>(kind), static_cast<std::byte>(scalar)};
    if (kind != TypeKind::scalar) {
        append_count(node.bytes, rows);
    }
    if (kind == TypeKind::matrix) {
        append_count(node.bytes, columns);
    }
    return Registry::intern(std::move(node));
}

Type Type::scalar(Scalar scalar) {
    return numbers(TypeKind::scalar, scalar, 1, 1);
}

Type Type::vector(Scalar scalar, std::uint32_t length) {
    return numbers(TypeKind::vector, scalar, length, 1);
}

Type Type::matrix(Scalar scalar, std::uint32_t rows, std::uint32_t columns) {
    return numbers(TypeKind::matrix, scalar, rows, columns);
}

Type Type::array(const Type& element, std::uint32_t length) {
    Node node;
    node.kind = TypeKind::array;
    node.element = element;
    node.rows = length;
    node.size = checked_product(element.size(), length);
    node.alignment = element.alignment();
    node.depth = element.node_->depth + 1;
    node.bytes = {static_cast<std::byte>(node.kind)};
    append_count(node.bytes, length);
    append(node.bytes, element.to_bytes());
    return Registry::intern(std::move(node));
}

Type Type::record(std::vector<Member> members, Packing packing) {
    Node node;
    node.kind = TypeKind::record;
    node.packing = packing;
    node.bytes = {static_cast<std::byte>(node.kind), static_cast<std::byte>(packing)};
    append_count(node.bytes, members.size());
    std::set<std::string_view> names;
    for (const auto& [name, type] : members) {
        if (name.empty() || !names.insert(name).second) {
            throw InputError("type", "each member of a record needs a name of its own; found " + quote(name));
        }
        const std::size_t alignment = packing == Packing::packed ? 1 : type.alignment();
        node.offsets.push_back(round_up(node.size, alignment));
        node.size = node.offsets.back() + type.size();
        node.alignment = std::max(node.alignment, alignment);
        node.depth = std::max(node.depth, type.node_->depth + 1);
        append_count(node.bytes, name.size());
        append(node.bytes, std::as_bytes(std::span(name)));
        append(node.bytes, type.to_bytes());
    }
    node.size = checked_product(round_up(node.size, node.alignment), 1);
    node.members = std::move(members);
    return Registry::intern(std::move(node));
}

Type Type::from_bytes(std::span<const std::byte> bytes) {
    require(bytes.size() <= max_encoded_size, "its description is longer than 2^20 bytes");
    Decoder decoder(bytes);
    Type type = decoder.type(1);
    require(decoder.finished(), "other bytes follow its own");
    return type;
}

std::size_t Type::interned_count() {
    return Registry::instance()->size();
}
const std::vector<std::byte>& Type::to_bytes() const {
    return node_->bytes;
}
TypeKind Type::kind() const {
    return node_->kind;
}
std::size_t Type::size() const {
    return node_->size;
}
std::size_t Type::alignment() const {
    return node_->alignment;
}
std::uint32_t Type::rows() const {
    return node_->rows;
}
std::uint32_t Type::columns() const {
    return node_->columns;
}
const std::vector<Member>& Type::members() const {
    return node_->members;
}
const std::vector<std::size_t>& Type::offsets() const {
    return node_->offsets;
}
Packing Type::packing() const {
    return node_->packing;
}

Scalar Type::component() const {
    require(kind() <= TypeKind::matrix, "only a scalar, a vector or a matrix has components");
    return node_->component;
}

const Type& Type::element() const {
    const std::optional<Type>& element = node_->element;
    if (!element) {
        throw InputError("type", "only an array has an element type");
    }
    return *element;
}

std::string Type::to_string() const {
    const char* name = scalars.at(static_cast<std::size_t>(node_->component)).name;
    switch (kind()) {
    case TypeKind::scalar:
        return name;
    case TypeKind::vector:
        return fmt::format("{}[{}]", name, rows());
    case TypeKind::matrix:
        return fmt::format("{}[{}x{}]", name, rows(), columns());
    case TypeKind::array:
        return fmt::format("{} of {}", rows(), element().to_string());
    case TypeKind::record:
        break;
    }
    std::string list;
    for (const Member& member : members()) {
        list += fmt::format("{}{}: {}", list.empty() ? "" : ", ", member.name, member.type.to_string());
    }
    return fmt::format("{}{{{}}}", packing() == Packing::packed ? "packed " : "", list);
}

} // namespace pl
