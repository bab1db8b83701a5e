#include "pliant/field/field.h"
#include "support/testing.h"

#include <algorithm>
#include <numeric>

using namespace pl;

namespace {

using Wide = std::array<std::array<std::int16_t, 5>, 2>;

const std::vector<Layout> layouts{{}, {.tile = Layout::aos}, {.tile = Layout::soa}, {4, 1, 1}, {64, 256, 256}};

/// Plain arrays that hold what a subfield should, with every size of number.
struct Model {
    std::vector<std::uint8_t> flag;
    std::vector<Mat3> frame;
    std::vector<Vector3<float>> point;
    std::vector<Wide> wide;

    static std::vector<Member> entries() {
        return {entry<std::uint8_t>("flag"),
                entry<Mat3>("frame"),
                entry<Vector3<float>>("point"),
                {"wide", Type::matrix(Scalar::i16, 2, 5)}};
    }

    static Model random(Index count) {
        Random random;
        Model model;
        for (Index i = 0; i < count; ++i) {
            const auto n = static_cast<std::int16_t>(i);
            model.flag.push_back(static_cast<std::uint8_t>(i % 3));
            model.frame.push_back(random.matrix());
            model.point.push_back(cast<float>(random.vector()));
            model.wide.push_back({{{n, 1, 2, 3, 4}, {5, 6, 7, 8, n}}});
        }
        return model;
    }

    static Model of(const Subfield& subfield) {
        return {subfield.download<std::uint8_t>("flag"), subfield.download<Mat3>("frame"),
                subfield.download<Vector3<float>>("point"), subfield.download<Wide>("wide")};
    }

    Subfield upload(Executor& executor, const Layout& layout) const {
        Subfield subfield(executor, entries(), layout);
        subfield.resize(static_cast<Index>(flag.size()));
        subfield.upload<std::uint8_t>("flag", flag);
        subfield.upload<Mat3>("frame", frame);
        subfield.upload<Vector3<float>>("point", point);
        subfield.upload<Wide>("wide", wide);
        return subfield;
    }

    void resize(Index count) {
        flag.resize(count);
        frame.resize(count);
        point.resize(count);
        wide.resize(count);
    }

    Model gathered(const std::vector<Index>& sources) const {
        Model model;
        for (const Index i : sources) {
            model.flag.push_back(flag[i]);
            model.frame.push_back(frame[i]);
            model.point.push_back(point[i]);
            model.wide.push_back(wide[i]);
        }
        return model;
    }

    bool operator==(const Model&) const = default;
};

template <class T>
std::ptrdiff_t bytes_between(const void* from, const T* to) {
    return reinterpret_cast<const char*>(to) - static_cast<const char*>(from);
}

} // namespace

TEST_CASE("in every layout, a subfield does what plain arrays do", "[device]") {
    const auto executor = make_executor(EACH_DEVICE());
    Scratch scratch(*executor);
    Random random;
    for (const Layout& layout : layouts) {
        for (const Index count : {0, 10, 33, 197}) {
            CAPTURE(layout.tile, count);
            Model model = Model::random(count);
            Subfield subfield = model.upload(*executor, layout);
            CHECK((Model::of(subfield) == model));

            std::vector<Index> order(count);
            std::iota(order.begin(), order.end(), 0);
            std::ranges::shuffle(order, random.engine);
            subfield.gather(Buffer<Index>(*executor, order).data(), count, scratch);
            model = model.gathered(order);
            CHECK((Model::of(subfield) == model));

            for (const Index size : {count * 3 / 4, count, 3 * count}) { // What was dropped must come back as zeros.
                subfield.resize(size);
                model.resize(size);
                CHECK((Model::of(subfield) == model));
            }

            std::vector<Index> kept;
            for (Index i = 0; i < subfield.size(); ++i) {
                if (model.flag[i] != 0) {
                    kept.push_back(i);
                }
            }
            subfield.compact(Buffer<std::uint8_t>(*executor, model.flag).data(), scratch);
            CHECK((Model::of(subfield) == model.gathered(kept)));
        }
    }
}

TEST_CASE("items are gathered in place from near and far, by any number of threads") {
    const auto executor = make_executor(Device::cpu(GENERATE(1, 2, 5)));
    const Index count = 9001, reach = GENERATE(40, 900, 9001);
    Scratch scratch(*executor);
    Random random;
    std::vector<Index> sources(count + 50);
    for (Index i = 0; i < sources.size(); ++i) {
        sources[i] = static_cast<Index>(std::clamp(i + random.uniform(-1, 1) * reach, 0.0, count - 1.0));
    }
    const Model model = Model::random(count);
    for (const Layout& layout : layouts) {
        Subfield subfield = model.upload(*executor, layout);
        subfield.gather(sources.data(), static_cast<Index>(sources.size()), scratch);
        CHECK((Model::of(subfield) == model.gathered(sources)));
    }
    CHECK(scratch.bytes() < 14 * sources.size());
}

TEST_CASE("a subfield larger than a cache is compacted") {
    constexpr Index count = 1 << 20;
    const auto executor = make_executor(Device::cpu(2));
    Scratch scratch(*executor);
    Subfield subfield(*executor, {entry<Mat3>("m")});
    subfield.resize(count);
    std::vector<std::uint8_t> keep(count);
    const View<Mat3> matrix = subfield.view<Mat3>("m");
    for (Index i = 0; i < count; ++i) {
        matrix.store(i, {{1.0 * i, 1, 2}, {3, 4, 5}, {6, 7, -1.0 * i}});
        keep[i] = i % 3 != 2 ? 1 : 0;
    }
    subfield.compact(keep.data(), scratch);
    Index right = 0;
    for (Index i = 0; i < subfield.size(); ++i) {
        const Index source = i + i / 2;
        right += matrix.load(i) == Mat3{{1.0 * source, 1, 2}, {3, 4, 5}, {6, 7, -1.0 * source}} ? 1 : 0;
    }
    CHECK(right == count - count / 3);
}

TEST_CASE("numbers lie where the layout says") {
    const auto executor = make_executor(Device::cpu(1));
    const auto place = [&](const Layout& layout, Index item, int component) {
        Subfield subfield(*executor, {entry<std::uint8_t>("a"), entry<Vector3<float>>("b")}, layout);
        subfield.resize(64);
        return bytes_between(subfield.view<std::uint8_t>("a").address(0),
                             subfield.view<Vector3<float>>("b").row(component).address(item));
    };
    CHECK(place({}, 0, 0) == 128);
    CHECK(place({}, 5, 2) == 128 + 4 * (2 * 32 + 5));
    CHECK(place({}, 33, 0) == 512 + 128 + 4);
    CHECK(place({Layout::aos, 1, 4}, 3, 1) == 3 * 16 + 4 + 4);
    CHECK(place({Layout::aos, 4, 16}, 3, 1) == 3 * 32 + 16 + 4);
    CHECK(place({Layout::aos, 64, 64}, 1, 0) == 128 + 64);
    CHECK(place({Layout::soa, 4, 4}, 40, 1) == 64 + 4 * (64 + 40));
}

TEST_CASE("a view reads and writes what the copies do") {
    const auto executor = make_executor(Device::cpu(1));
    for (const Layout& layout : layouts) {
        Model model = Model::random(70);
        const Subfield subfield = model.upload(*executor, layout);
        const auto frame = subfield.view<Mat3>("frame");
        CHECK(frame.load(69) == model.frame[69]);
        frame.row(1).store(40, {1, 2, 3});
        model.frame[40].y = {1, 2, 3};
        CHECK((Model::of(subfield) == model));
    }
}

TEST_CASE("a field describes itself, and refuses what does not fit") {
    const auto executor = make_executor(Device::cpu(1));
    Field field(*executor);
    Subfield& nodes = field.add("nodes", {entry<Vec3>("position")});
    field.add("elements", {entry<std::array<Index, 4>>("corners"), entry<float>("volume")});
    CHECK(&field.at("nodes") == &nodes);
    CHECK(field.type().to_string() ==
          "packed {elements: packed {corners: u32[4], volume: f32}, nodes: packed {position: f64[3]}}");

    CHECK_THAT(message_of([&] { nodes.view<float>("position"); }), Mentions("is f64[3], not f32"));
    CHECK_THAT(message_of([&] { nodes.view<float>("mass"); }), Mentions("mass"));
    CHECK_THAT(message_of([&] { nodes.upload<Vec3>("position", std::vector<Vec3>(2)); }), Mentions("resize"));
    CHECK_THAT(message_of([&] { field.add("nodes", {}); }), Mentions("name of its own"));
    CHECK_THAT(message_of([&] { field.at("faces"); }), Mentions("faces"));
    CHECK_THAT(message_of([&] { field.add("faces", {}, {.tile = 24}); }), Mentions("power of two"));
    CHECK_THAT(message_of([&] { field.add("faces", {}, {32, 16, 8}); }), Mentions("alignment"));
}
