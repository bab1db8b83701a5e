// The registry of attribute types, which describes what fields store.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pl {

// The values of these three are stored by Type::to_bytes, so they never change.
enum class Scalar : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };
enum class TypeKind : std::uint8_t { scalar, vector, matrix, array, record };
enum class Packing : std::uint8_t {
    aligned, ///< Padded as C++ pads a struct.
    packed,  ///< No padding, and an alignment of 1.
};

std::size_t size_of(Scalar scalar);

struct Member;

/// A handle to an interned type. Types of equal structure are one object, which lives as long as it has handles or is
/// part of another type. Any thread may make, copy and drop types. Bad arguments throw InputError.
class Type {
public:
    static constexpr int max_depth = 32;
    static constexpr std::size_t max_size = std::size_t{1} << 40;
    static constexpr std::size_t max_encoded_size = std::size_t{1} << 20;

    static Type scalar(Scalar scalar);
    static Type vector(Scalar scalar, std::uint32_t length);
    static Type matrix(Scalar scalar, std::uint32_t rows, std::uint32_t columns); ///< Stored by rows.
    static Type array(const Type& element, std::uint32_t length);
    static Type record(std::vector<Member> members, Packing packing = Packing::aligned);

    /// The same on every machine. Each type is its kind (1 byte), then, with little-endian 32-bit counts: a scalar's
    /// code; a vector's code and length; a matrix's code, rows and columns; an array's length and element; a record's
    /// packing, member count, and each member's name length, name and type.
    const std::vector<std::byte>& to_bytes() const;
    static Type from_bytes(std::span<const std::byte> bytes);

    /// How many distinct types are alive.
    static std::size_t interned_count();

    TypeKind kind() const;
    std::size_t size() const;
    std::size_t alignment() const;

    Scalar component() const;      ///< Of a scalar, vector or matrix.
    std::uint32_t rows() const;    ///< The length of a vector or array; 1 for a scalar or record.
    std::uint32_t columns() const; ///< 1 for all but a matrix.
    const Type& element() const;   ///< Of an array.

    const std::vector<Member>& members() const;      ///< Of a record.
    const std::vector<std::size_t>& offsets() const; ///< Of a record's members, in bytes.
    Packing packing() const;

    /// Such as "{mass: f32, strain: f32[3x3]}".
    std::string to_string() const;

    bool operator==(const Type&) const = default;

private:
    struct Node;
    class Registry;

    explicit Type(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
    static Type numbers(TypeKind kind, Scalar scalar, std::uint32_t rows, std::uint32_t columns);

    std::shared_ptr<const Node> node_;
};

struct Member {
    std::string name;
    Type type;
};

} // namespace pl
