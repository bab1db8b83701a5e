#include "pliant/field/type.h"
#include "support/testing.h"

#include <atomic>
#include <thread>

using namespace pl;

namespace {

struct Inner {
    std::uint8_t flag;
    double weights[2];
};

struct Outer {
    std::int16_t tag;
    Inner parts[3];
    float frame[2][3];
    std::int8_t last;
};

Type outer_type(Packing packing) {
    const Type inner =
        Type::record({{"flag", Type::scalar(Scalar::u8)}, {"weights", Type::vector(Scalar::f64, 2)}}, packing);
    return Type::record({{"tag", Type::scalar(Scalar::i16)},
                         {"parts", Type::array(inner, 3)},
                         {"frame", Type::matrix(Scalar::f32, 2, 3)},
                         {"last", Type::scalar(Scalar::i8)}},
                        packing);
}

} // namespace

TEST_CASE("an aligned record is laid out as the compiler lays out a struct") {
    const Type type = outer_type(Packing::aligned);
    CHECK(type.size() == sizeof(Outer));
    CHECK(type.alignment() == alignof(Outer));
    CHECK(type.offsets() ==
          std::vector{offsetof(Outer, tag), offsetof(Outer, parts), offsetof(Outer, frame), offsetof(Outer, last)});
    CHECK(type.members()[1].type.element().size() == sizeof(Inner));
    CHECK(type.to_string() == "{tag: i16, parts: 3 of {flag: u8, weights: f64[2]}, frame: f32[2x3], last: i8}");
}

TEST_CASE("a packed record has no padding") {
    const Type type = outer_type(Packing::packed);
    CHECK(type.offsets() == std::vector<std::size_t>{0, 2, 53, 77});
    CHECK(type.size() == 78);
    CHECK(type.alignment() == 1);
}

TEST_CASE("types are equal just when their structure is") {
    const Type f32 = Type::scalar(Scalar::f32);
    const auto all = [&] {
        return std::vector{f32,
                           Type::scalar(Scalar::i32),
                           Type::vector(Scalar::f32, 1),
                           Type::vector(Scalar::f32, 6),
                           Type::matrix(Scalar::f32, 2, 3),
                           Type::matrix(Scalar::f32, 3, 2),
                           Type::array(f32, 6),
                           Type::record({{"a", f32}}),
                           Type::record({{"b", f32}}),
                           Type::record({{"a", f32}}, Packing::packed),
                           Type::record({{"a", f32}, {"b", f32}}),
                           Type::record({{"b", f32}, {"a", f32}})};
    };
    const std::vector<Type> first = all(), second = all();
    for (std::size_t i = 0; i < first.size(); ++i) {
        for (std::size_t j = 0; j < second.size(); ++j) {
            CHECK((first[i] == second[j]) == (i == j));
        }
        CHECK(Type::from_bytes(first[i].to_bytes()) == first[i]);
    }
}

TEST_CASE("a type lives as long as it has users") {
    const std::size_t before = Type::interned_count();
    {
        const Type array = Type::array(Type::vector(Scalar::u16, 77), 5);
        const Type same = Type::array(Type::vector(Scalar::u16, 77), 5);
        CHECK(Type::interned_count() == before + 2);
        CHECK(&array.to_bytes() == &same.to_bytes());
    }
    CHECK(Type::interned_count() == before);
}

TEST_CASE("threads that make and drop the same types get the same objects") {
    const std::size_t before = Type::interned_count();
    std::atomic<int> mismatches = 0;
    const auto churn = [&] {
        for (std::uint32_t i = 0; i < 3000; ++i) {
            const Type made = Type::array(Type::vector(Scalar::i64, 1 + i % 3), 9);
            mismatches += made == Type::from_bytes(made.to_bytes()) ? 0 : 1;
        }
    };
    {
        const std::jthread a(churn), b(churn), c(churn), d(churn);
    }
    CHECK(mismatches == 0);
    CHECK(Type::interned_count() == before);
}

TEST_CASE("the bytes of a type are those that its header describes") {
    const std::vector<std::uint8_t> bytes{4, 1, 1, 0, 0, 0, 1, 0, 0, 0, 'F', 3, 2,
                                          1, 0, 0, 2, 8, 3, 0, 0, 0, 4, 0,   0, 0};
    CHECK(Type::from_bytes(std::as_bytes(std::span(bytes))) ==
          Type::record({{"F", Type::array(Type::matrix(Scalar::f32, 3, 4), 258)}}, Packing::packed));
}

TEST_CASE("damaged bytes are refused, or are another whole type") {
    const std::vector<std::byte> good = outer_type(Packing::aligned).to_bytes();
    CHECK(Type::from_bytes(good) == outer_type(Packing::aligned));
    for (std::size_t i = 0; i < good.size(); ++i) {
        CHECK_THROWS_AS(Type::from_bytes(std::span(good).first(i)), InputError);
        std::vector<std::byte> damaged = good;
        damaged[i] = ~damaged[i];
        try {
            const Type other = Type::from_bytes(damaged);
            CHECK(other.to_bytes() == damaged);
        } catch (const InputError& error) {
            CHECK(error.place() == "type");
        }
    }
}

TEST_CASE("types beyond the limits are refused") {
    const Type f64 = Type::scalar(Scalar::f64);
    CHECK_THAT(message_of([] { Type::vector(Scalar::f32, 0); }), Mentions("at least 1"));
    CHECK_THAT(message_of([] { Type::matrix(Scalar::f64, ~0U, ~0U); }), Mentions("larger"));
    CHECK_THAT(message_of([&] { Type::record({{"a", f64}, {"a", f64}}); }), Mentions("name of its own"));
    CHECK_THAT(message_of([&] {
                   Type nested = f64;
                   for (int depth = 0; depth < Type::max_depth; ++depth) {
                       nested = Type::array(nested, 1);
                   }
               }),
               Mentions("nested"));
}
