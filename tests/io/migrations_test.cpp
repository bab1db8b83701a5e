#include "io/checkpoint_file.h"
#include "io/history.h"
#include "pliant/files.h"
#include "support/testing.h"

using namespace pl;

namespace {

constexpr int next_version = format_version + 1;

struct Spring {
    double stretch = 0, force = 0;
    int damage = 7;
};

std::filesystem::path stored_springs(const TemporaryFolder& folder) {
    std::ostringstream out;
    write_checkpoint(out, [](const Archive& archive) {
        std::vector<Spring> springs{{1, 10}, {2, 20}, {3, 30}};
        std::vector<float> heat{5, 6};
        archive.within("solids.4").table("springs", springs, [](Spring& spring, Columns& column) {
            column("length", spring.stretch);
            column("wear", spring.damage);
            column("force", spring.force);
        });
        archive.list("heat", heat);
        archive.list("obsolete", heat);
    });
    return folder.write("checkpoint.pliant", out.str());
}

void describe_today(Spring& spring, Columns& column) {
    column("force", spring.force);
    column("damage", spring.damage);
    column("stretch", spring.stretch);
}

Snapshot probed(double time, const std::vector<std::string>& probes) {
    Snapshot snapshot;
    snapshot.time = time;
    for (const std::string& name : probes) {
        snapshot.probes.push_back({name, splat(static_cast<double>(name.size()))});
    }
    return snapshot;
}

} // namespace

TEST_CASE("a checkpoint is read after its entries and members are added, renamed and dropped", "[checkpoint]") {
    const TemporaryFolder folder;
    const Migration changes[] = {
        {format_version, Migration::entry, "heat", "too_old_to_apply"},
        {next_version, Migration::entry, "*.springs:length", "*.springs:stretch"},
        {next_version, Migration::entry, "*.springs:wear", ""},
        {next_version, Migration::entry, "", "*.springs:damage"},
        {next_version, Migration::entry, "", "humidity"},
        {next_version, Migration::entry, "obsolete", ""},
        {next_version + 1, Migration::entry, "solids.*.springs", "bodies.*.links"},
        {next_version + 1, Migration::entry, "heat", "temperature"},
        {next_version + 1, Migration::entry, "humidity", "moisture"},
    };
    CheckpointReader reader(stored_springs(folder), changes);
    const Archive archive(reader);
    std::vector<Spring> springs(1, {.damage = 9});
    std::vector<float> temperature, moisture{0.5};
    archive.table("bodies.4.links", springs, describe_today, Archive::any);
    archive.list("temperature", temperature, Archive::any);
    archive.list("moisture", moisture);

    REQUIRE(springs.size() == 3);
    CHECK((springs[0].stretch == 1 && springs[0].force == 10 && springs[0].damage == 9));
    CHECK((springs[2].stretch == 3 && springs[2].force == 30 && springs[2].damage == 7));
    CHECK(temperature == std::vector<float>{5, 6});
    CHECK(moisture == std::vector<float>{0.5});
    CHECK_THAT(message_of([&] { archive.list("obsolete", temperature); }), Mentions("lacks"));
}

TEST_CASE("a change to a checkpoint that no migration states is refused", "[checkpoint]") {
    const TemporaryFolder folder;
    std::vector<Migration> changes{{next_version, Migration::entry, "*:length", "*:stretch"},
                                   {next_version, Migration::entry, "*:wear", ""},
                                   {next_version, Migration::entry, "", "*:damage"}};
    changes.erase(changes.begin() + GENERATE(0, 1, 2));
    CheckpointReader reader(stored_springs(folder), changes);
    std::vector<Spring> springs(3);
    std::vector<double> heat(2);
    CHECK_THAT(message_of([&] { Archive(reader).table("solids.4.springs", springs, describe_today); }),
               Mentions("solids.4.springs") && Mentions("type"));
    CHECK_THAT(message_of([&] { Archive(reader).list("heat", heat); }), Mentions("type"));
}

TEST_CASE("a history goes on after columns are added and dropped, and loses no value", "[checkpoint]") {
    const TemporaryFolder folder;
    const std::filesystem::path file = folder.path() / "history.csv";
    History first(file);
    first.write(probed(0, {"a", "=b,\"c"}));
    first.write(probed(9, {"a", "=b,\"c"}));
    History(file, 1).write(probed(1, {"new", "=b,\"c"}));
    History(file, 2).write(probed(2, {"new", "=b,\"c"}));

    const std::string text = folder.read("history.csv");
    CHECK(text.substr(text.find('\n')) ==
          replaced(replaced("\n0,,,,?,5,5,5,S,1,1,1,S\n1,3,3,3,S,5,5,5,S,,,,?\n2,3,3,3,S,5,5,5,S,,,,?\n", "S",
                            "0,0,0,0,0,0,0"),
                   "?", ",,,,,,"));
    const auto columns = read_history(file, 3);
    CHECK(columns.at("=b,\"c.displacement.y") == std::vector<double>{5, 5, 5});
    CHECK((columns.at("a.displacement.z")[0] == 1 && std::isnan(columns.at("a.displacement.z")[1])));
    CHECK((std::isnan(columns.at("new.displacement.x")[0]) && columns.at("new.displacement.x")[2] == 3));
}

TEST_CASE("a column that is renamed keeps its values", "[checkpoint]") {
    const Migration changes[] = {{2, Migration::column, "*.heat", "*.temperature"}};
    const std::string header = R"(time,"a,b.temperature",c.heat)";
    CHECK(with_columns("c.heat,time,\"a,b.heat\"\r\n1,2,3\r\n", header, Migrations(1, changes)) ==
          header + "\n2,3,1\n");
}
