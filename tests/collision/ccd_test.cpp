#include "collision/ccd.h"
#include "geometry/affine.h"
#include "support/testing.h"

#include <fstream>
#include <optional>

using namespace pl;
using collision::never;
using collision::Quad;

namespace {

struct Query {
    Quad start, end;
    bool collides;
};

/// Eight lines for each: three fractions, and the answer.
std::vector<Query> read_queries(const std::filesystem::path& file) {
    const int split = file.filename().string().find("vertex-face") != std::string::npos ? 1 : 2;
    std::ifstream stream(file);
    std::vector<double> numbers;
    for (std::string line; std::getline(stream, line);) {
        std::istringstream fields(line);
        for (std::string field; std::getline(fields, field, ',');) {
            numbers.push_back(std::stod(field));
        }
    }
    std::vector<Query> queries(numbers.size() / 56, {{{}, split}, {{}, split}, false});
    for (std::size_t line = 0; line < 8 * queries.size(); ++line) {
        const double* n = &numbers[7 * line];
        Query& query = queries[line / 8];
        (line % 8 < 4 ? query.start : query.end).points[line % 4] = {n[0] / n[1], n[2] / n[3], n[4] / n[5]};
        query.collides = n[6] != 0;
    }
    return queries;
}

using Whole = Vector3<std::int64_t>;

/// A vertex and a face, or two edges, of which the first moves without turning. Its coordinates are whole numbers, so
/// Cramer's rule gives the exact answer. They are on a coarse lattice or one unit off it, so many queries meet just at
/// an edge, a corner or an end of the step, and many miss by a hair. There is none if the motion is in their plane.
std::optional<Query> exact_query(int split, Random& random) {
    const auto off = static_cast<std::int64_t>(random.engine() % 2);
    const auto coordinate = [&] {
        const auto coarse = static_cast<std::int64_t>(random.engine() % 5) - 2;
        return 4096 * coarse + off * (static_cast<std::int64_t>(random.engine() % 3) - 1);
    };
    const auto point = [&] { return Whole{coordinate(), coordinate(), coordinate()}; };
    const Whole x[4]{point(), point(), point(), point()}, travel = point(), drift = point();
    // They meet where a u + b v - t travel = gap.
    const Whole u = split == 1 ? x[2] - x[1] : x[0] - x[1], v = x[3] - x[split], gap = x[0] - x[split];
    const std::int64_t signed_whole = -dot(cross(u, v), travel), sign = signed_whole < 0 ? -1 : 1;
    const std::int64_t whole = sign * signed_whole, a = -sign * dot(cross(gap, v), travel),
                       b = -sign * dot(cross(u, gap), travel), t = sign * dot(cross(u, v), gap);
    if (whole == 0) {
        return std::nullopt;
    }
    Query query{{{}, split}, {{}, split}, min(a, min(b, t)) >= 0 && max(t, split == 1 ? a + b : max(a, b)) <= whole};
    for (int k = 0; k < 4; ++k) {
        query.start.points[k] = cast<double>(x[k]) / 4096.0;
        query.end.points[k] = cast<double>(x[k] + drift + (k < split ? travel : Whole{})) / 4096.0;
    }
    return query;
}

struct Score {
    int collisions = 0, missed = 0, others = 0, false_alarms = 0;

    void add(const Query& query) {
        const double time = time_of_impact(query.start, query.end, 0);
        const bool found = time < never;
        if (found && !query.collides) { // Only rounding may excuse it.
            CHECK(closest_of(query.start.toward(query.end, time)).distance() < 3e-13);
        }
        ++(query.collides ? collisions : others);
        missed += query.collides && !found ? 1 : 0;
        false_alarms += found && !query.collides ? 1 : 0;
    }
};

const char* published_queries() {
    return std::getenv("PLIANT_CCD_QUERIES");
}

} // namespace

TEST_CASE("an impact that is built in is found, and no later than it comes", "[contact]") {
    Random random;
    for (int n = 0; n < 4000; ++n) {
        Quad meeting{{random.vector(), random.vector(), random.vector(), random.vector()}, 1 + n % 2};
        Vec3(&x)[4] = meeting.points;
        // Some meet at a corner or an edge, some are slivers or parallel, and some move almost along each other.
        const double s = n % 3 == 0 ? 0 : random.uniform(0, 0.5), t = n % 5 == 0 ? 0 : random.uniform(0, 0.5);
        const double thin = n % 7 < 3 ? std::pow(10, random.uniform(-14, 0)) : 1;
        if (meeting.split == 1) {
            x[3] = x[2] + thin * (x[3] - x[2]);
            x[0] = x[1] + s * (x[2] - x[1]) + t * (x[3] - x[1]);
        } else {
            const Vec3 along = x[3] - x[2] + thin * random.vector();
            x[0] = x[2] + t * (x[3] - x[2]) - s * along;
            x[1] = x[0] + along;
        }
        const double time = random.uniform(0.01, 0.99), flat = n % 11 < 3 ? 1e-9 : 1;
        Quad start = meeting, end = meeting;
        for (int k = 0; k < 4; ++k) {
            const Vec3 velocity = random.uniform() * (x[3] - x[2]) + flat * random.vector();
            start.points[k] -= time * velocity;
            end.points[k] += (1 - time) * velocity;
        }
        REQUIRE(time_of_impact(start, end, 0) <= time);
    }
}

TEST_CASE("the clearance is kept up to the time of impact, and is then used up", "[contact]") {
    Random random;
    int impacts = 0;
    for (int n = 0; n < 600; ++n) {
        const Quad start{{random.vector(), random.vector(), random.vector(), random.vector()}, 1 + n % 2};
        const Quad end{{random.vector(), random.vector(), random.vector(), random.vector()}, start.split};
        const double radius = n % 3 == 0 ? 0.05 : 0, least = 0.01 + radius;
        const double time = time_of_impact(start, end, 0.01, radius);
        double nearest = HUGE_VAL;
        for (int sample = 0; sample <= 100 && time > 0; ++sample) {
            nearest = min(nearest, closest_of(start.toward(end, min(time, 1.0) * sample / 100)).distance());
        }
        CHECK(nearest >= least * (1 - 1e-12));
        if (time < never) {
            CHECK(closest_of(start.toward(end, time)).distance() <= least + 0.00101);
            ++impacts;
        }
    }
    CHECK(impacts > 100);
    CHECK(impacts < 500);
}

TEST_CASE("sliding and turning across a narrow gap is no impact", "[contact]") {
    const Quad start{{{-0.4, -0.2, 1e-8}, {-1, -1, 0}, {1, -1, 0}, {0, 1, 0}}, 1};
    Quad slid = start;
    slid.points[0].x += 50;
    CHECK(time_of_impact(start, slid, 1e-9) == never);

    Quad above = start, turned = start;
    above.points[0].z = 1e-4;
    for (int k = 0; k < 4; ++k) {
        turned.points[k] = rotation_matrix({1, 2, 0}, 20) * above.points[k];
    }
    CHECK(time_of_impact(above, turned, 1e-5) == never);
}

TEST_CASE("queries whose answers are known exactly get those answers", "[contact]") {
    Random random;
    Score score;
    for (int n = 0; n < 20000; ++n) {
        if (const std::optional<Query> query = exact_query(1 + n % 2, random)) {
            score.add(*query);
        }
    }
    CAPTURE(score.collisions, score.others);
    CHECK(min(score.collisions, score.others) > 500);
    CHECK(score.missed == 0);
    CHECK(score.false_alarms == 0);
}

// The queries of Wang et al. 2021, whose answers are exact. PLIANT_CCD_QUERIES names a folder of them. Where it is not
// set, the test is hidden: it runs only if it is asked for, and then fails.
TEST_CASE("no published collision is missed", published_queries() != nullptr ? "[published]" : "[.][published]") {
    if (published_queries() == nullptr) {
        FAIL("set PLIANT_CCD_QUERIES to the folder of the published queries");
    }
    Score score;
    for (const auto& entry : std::filesystem::directory_iterator(published_queries())) {
        for (const Query& query :
             entry.path().extension() == ".csv" ? read_queries(entry.path()) : std::vector<Query>{}) {
            score.add(query);
        }
    }
    WARN(score.collisions << " collisions, " << score.missed << " missed; " << score.others << " others, "
                          << score.false_alarms << " false alarms");
    CHECK(score.collisions > 0);
    CHECK(score.missed == 0);
}
