#include "contact/ccd.h"
#include "geometry/affine.h"
#include "support/testing.h"

#include <fstream>

using namespace pl;
using contact::never;
using contact::Quad;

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

// The queries of Wang et al. 2021, whose answers are exact. PLIANT_CCD_QUERIES names a folder of them.
TEST_CASE("no published collision is missed", "[contact]") {
    const char* folder = std::getenv("PLIANT_CCD_QUERIES");
    if (folder == nullptr) {
        WARN("PLIANT_CCD_QUERIES is not set, so the published queries were not run");
        return;
    }
    int collisions = 0, others = 0, missed = 0, false_alarms = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        for (const Query& query :
             entry.path().extension() == ".csv" ? read_queries(entry.path()) : std::vector<Query>{}) {
            const double time = time_of_impact(query.start, query.end, 0);
            const bool found = time < never;
            CHECK((!found || query.collides || closest_of(query.start.toward(query.end, time)).distance() < 3e-13));
            ++(query.collides ? collisions : others);
            missed += query.collides && !found ? 1 : 0;
            false_alarms += found && !query.collides ? 1 : 0;
        }
    }
    WARN(collisions << " collisions, " << missed << " missed; " << others << " others, " << false_alarms
                    << " false alarms");
    CHECK(collisions > 0);
    CHECK(missed == 0);
}
