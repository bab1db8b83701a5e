#include "fem/solids.h"
#include "pliant/files.h"
#include "pliant/run.h"
#include "pliant/run_study.h"

#include <nlohmann/json.hpp>

#include <atomic>

using namespace pl;

namespace {

std::filesystem::path stored(const char* name) {
    return std::filesystem::path(PLIANT_TESTS_FOLDER) / "study/version1" / name;
}

/// The bar's stretch is its traction over its Young's modulus.
Study bar_study(const std::vector<std::string>& overrides = {}) {
    return read_study(stored("bar.json"), overrides);
}

StudyResult run_in(const TemporaryFolder& folder, const Study& study, int threads = 2) {
    return run_study(study, {.folder = folder.path(), .device = Device::cpu(threads), .resume = true});
}

std::string results_in(const TemporaryFolder& folder) {
    return folder.read("samples.csv") + folder.read("study.json") + folder.read("report.html");
}

} // namespace

TEST_CASE("a study gives the formula's mean, in the same bytes on any number of threads", "[study]") {
    const TemporaryFolder one, three;
    const Study study = bar_study(
        {"study.sensitivity=true", "study.outputs.mean.column=tip.displacement.x", "study.outputs.mean.take=mean"});
    const StudyResult result = run_in(one, study, 1);
    run_in(three, study, 3);
    CHECK(result.progress.runs == 8 * 4 * 4);
    const OutputStatistics& stretch = result.outputs[1];
    CHECK((stretch.mean.low < 1e-3 * std::log(2) && 1e-3 * std::log(2) < stretch.mean.high));
    CHECK(stretch.standard_error < 0.01 * stretch.mean.value);
    CHECK_WITHIN(result.outputs[0].mean.value, stretch.mean.value * 2 / 3, 1e-9); // The first of three rows is 0.
    CHECK(nlohmann::json::parse(one.read("study.json"))["outputs"]["stretch"]["mean"] == stretch.mean.value);
    CHECK((results_in(one) == results_in(three)));
}

TEST_CASE("a study that is stopped, or grown, repeats no run", "[study]") {
    const TemporaryFolder folder, whole;
    Study study = bar_study();
    std::atomic<int> made = 0;
    study.make_scene = [&, make = study.make_scene](const Sample& sample) {
        ++made;
        return make(sample);
    };
    const StudyResult first = run_study(
        study, {.folder = folder.path(), .device = Device::cpu(1), .on_progress = [](const StudyProgress& now) {
                    return now.finished < 1;
                }});
    CHECK(first.status == StudyResult::Status::interrupted);
    CHECK(folder.files() == std::vector<std::string>{"study.journal"});
    folder.write("study.journal", folder.read("study.journal") + "01234567 {\"run\":[3,");
    study.samples = 16;
    made = 0;
    run_in(folder, study);
    CHECK(made == 64 - static_cast<int>(first.progress.finished) + 1); // And the median sample, to check.
    run_in(whole, study);
    CHECK((results_in(folder) == results_in(whole)));

    CHECK_THAT(message_of([&] { run_in(folder, bar_study({"materials.m.density=900"})); }),
               Mentions("bodies.bar.material is not the same"));
    CHECK_THAT(message_of([&] { run_in(folder, bar_study({"study.outputs.stretch.take=max"})); }),
               Mentions("study.outputs.stretch is not the same"));
    CHECK((results_in(folder) == results_in(whole)));
}

// It stays as it is for good.
TEST_CASE("a journal of version 1 resumes", "[study]") {
    const TemporaryFolder folder;
    std::filesystem::copy(stored("study.journal"), folder.path());
    std::size_t kept = 0;
    const StudyResult result = run_study(
        bar_study(),
        {.folder = folder.path(), .device = Device::cpu(1), .resume = true, .on_start = [&](const StudyStart& start) {
             kept = start.progress.finished;
         }});
    CHECK(kept == 8);
    CHECK_THAT(result.warnings.at(0), Mentions("earlier release"));
    CHECK_WITHIN(result.outputs[0].mean.value, run_in(TemporaryFolder(), bar_study()).outputs[0].mean.value, 1e-7);
}

TEST_CASE("a study of version 1 goes on without its deck's ties", "[study]") {
    const TemporaryFolder folder;
    std::filesystem::copy(stored("tied.journal"), folder.path() / "study.journal");
    const StudyResult result = run_in(folder, read_study(stored("tied.json"), {"study.samples=4"}));
    CHECK_THAT(folder.read("study.json"), Mentions("*TIE is left out"));
    CHECK_WITHIN(result.outputs[0].mean.value, -10 * 0.01 * 1000 / 6, 1e-3); // The lower piece falls freely.
}

TEST_CASE("the outputs of a force leave out its row at time 0, also in a journal of version 1", "[study]") {
    const TemporaryFolder folder, fresh;
    std::filesystem::copy(stored("forces.journal"), folder.path() / "study.journal");
    const Study study = read_study(stored("forces.json"));
    std::size_t kept = 0;
    const StudyResult resumed =
        run_study(study, {.folder = folder.path(), .resume = true, .on_start = [&](const StudyStart& start) {
                              kept = start.progress.finished;
                          }});
    CHECK(kept == 4); // The others pull the other way, so their stored minimum is the 0 of time 0.
    for (const StudyResult& result : {resumed, run_in(fresh, study)}) {
        for (const OutputStatistics& force : result.outputs) { // It is steady, and evenly spread from -1 to 1.
            CAPTURE(force.name);
            CHECK_WITHIN(force.deviation.value, result.outputs[0].deviation.value, 1e-6);
            CHECK_WITHIN(force.deviation.value, 1 / std::sqrt(3), 0.25);
        }
    }
    CHECK_THAT(folder.read("study.journal"), Mentions(R"("first_version":1)"));
    CHECK_THAT(fresh.read("study.journal"), !Mentions(R"("first_version":1,)"));
}

TEST_CASE("the warnings of all runs are counted", "[study]") {
    const TemporaryFolder folder;
    const Study study =
        bar_study({R"(study.inputs={"materials.m.poisson": {"uniform": [0.41, 0.49]}})", "bodies.bar.order=1"});
    const StudyResult result = run_in(folder, study);
    REQUIRE(result.warnings.size() == 1); // Linear elements lock above 0.45.
    CHECK_THAT(result.warnings[0], Mentions("in 16 of 32 runs") && Mentions("lock"));
    CHECK(nlohmann::json::parse(folder.read("study.json"))["warnings"] == result.warnings);
    CHECK_THAT(folder.read("report.html"), Mentions("in 16 of 32 runs"));
    CHECK(run_in(folder, study).warnings == result.warnings);
}

TEST_CASE("a study sets the earlier one aside, and replaces no other file", "[study]") {
    const TemporaryFolder folder;
    const StudyRunDef def{.folder = folder.path()};
    run_study(bar_study(), def);
    const std::string journal = folder.read("study.journal"), samples = folder.read("samples.csv");
    run_study(bar_study({"seed=7"}), def);
    CHECK((folder.read("previous/study.journal") == journal && folder.read("previous/samples.csv") == samples));
    CHECK(folder.read("samples.csv") != samples);

    const std::string name = GENERATE("study.json", "samples.csv", "report.html", "study.journal");
    std::filesystem::copy(stored("bar.json"), folder.path() / name, std::filesystem::copy_options::overwrite_existing);
    const std::string scene = folder.read(name);
    CHECK_THAT(message_of([&] { run_study(bar_study(), def); }), Mentions(name + ": pliant did not write this"));
    CHECK((folder.read(name) == scene && folder.read("previous/study.journal") == journal));
}

TEST_CASE("a run and a study in one folder set each other aside whole", "[study]") {
    const TemporaryFolder folder;
    run(read_scene(stored("bar.json")), {.folder = folder.path()});
    const std::vector<std::string> of_run = folder.files();
    const std::string report = folder.read("report.html");
    run_study(bar_study(), {.folder = folder.path()});
    for (const std::string& name : of_run) {
        CHECK(std::filesystem::exists(folder.path() / "previous" / name));
    }
    CHECK(folder.read("previous/report.html") == report);

    run(read_scene(stored("bar.json")), {.folder = folder.path()});
    CHECK(folder.files().size() == of_run.size() + 4 + 1); // The study's, and the marker of previous/.
    CHECK_THAT(folder.read("previous/report.html"), Mentions("pliant study"));
}

TEST_CASE("a study's check gives its warnings, and looks at its folder as the study does", "[study]") {
    const TemporaryFolder folder;
    const StudyRunDef def{.folder = folder.path(), .device = Device::cpu(1), .resume = true};
    run_in(folder, bar_study());
    CHECK(check(bar_study(), def).progress.runs == check_study(bar_study(), def.device));
    CHECK_THAT(check(bar_study({"study.samples=6"}), def).warnings.back(), Mentions("power of two"));
    CHECK_THAT(message_of([&] { check(bar_study({"seed=5"}), def); }), Mentions("seed is not the same"));

    run(bar_study().make_scene(sample_of(bar_study(), 0)), {.folder = folder.path(), .device = Device::cpu(1)});
    CHECK_THAT(message_of([&] { run_in(folder, bar_study()); }), Mentions("previous/study.journal"));
    CHECK(std::filesystem::exists(folder.path() / "previous/samples.csv"));
}

TEST_CASE("runs that fail are kept with their cause, and the rest are counted", "[study]") {
    const TemporaryFolder folder;
    const StudyResult result = run_in(folder, bar_study({"study.inputs.materials.m.young.uniform=[-1e6, 3e6]"}));
    CHECK(result.status == StudyResult::Status::finished);
    CHECK(result.progress.failed == 8);
    CHECK(result.outputs[0].quantiles[0] > 0);
    CHECK_THAT(folder.read("samples.csv"), Mentions(",,failed,") && Mentions("materials.m.young: "));
    CHECK_THAT(folder.read("report.html"), Mentions("8 of the 32 runs failed") && Mentions("and 7 like it"));
    const std::string report = folder.read("report.html"), dots = R"(class="dot" d=")";
    const auto scatter = report.begin() + static_cast<std::ptrdiff_t>(report.find(dots));
    CHECK(std::count(scatter, std::find(scatter, report.end(), '>'), 'M') == 24);
    CHECK(
        nlohmann::json::parse(folder.read("study.json"))["outputs"]["stretch"]["quantile_bounds"]["0.99"][1].is_null());
}

TEST_CASE("a field from a scene file varies the material, and so spreads the output less", "[study]") {
    const auto deviation = [](const char* length) {
        const std::string input =
            R"(study.inputs={"materials.m.young": {"field": {"mean": 1e6, "deviation": 1e5, "correlation_length": )";
        return run_in(TemporaryFolder(), bar_study({input + length + "}}}", "study.samples=64"}))
            .outputs[0]
            .deviation.value;
    };
    CHECK_WITHIN(deviation("1000"), 1e-4, 0.15);
    CHECK_WITHIN(deviation("0.001"), 1e-4 / std::sqrt(12), 0.2); // Its elements are then independent.
}

TEST_CASE("names stay text in the results", "[study]") {
    const TemporaryFolder folder;
    run_in(folder, bar_study({R"(study.outputs={"=<b>\"a\",&": {"column": "time"}})"}));
    CHECK_THAT(folder.read("samples.csv"), Mentions(R"(,"'=<b>""a"",&",status)"));
    CHECK_THAT(folder.read("report.html"),
               Mentions("=&lt;b&gt;&quot;a&quot;,&amp;") && !Mentions("=<b>") && !Mentions("nan") && !Mentions("http"));
}

TEST_CASE("a study that is wrong is refused at its place, and nothing is written", "[study]") {
    const auto [change, place, advice] = GENERATE(table<std::string, std::string, std::string>({
        {"study.samples=0", "study.samples", "1"},
        {"study.samples=4000000", "study.samples", "limit"},
        {"study.inputs={}", "study.inputs", "at least one"},
        {R"(study.inputs={"materials.n.young": {"normal": [1, 1]}})", "materials.n.young", "no material"},
        {R"(study.inputs={"materials.m.yung": {"normal": [1, 1]}})", "materials.m.yung", "mean young"},
        {R"(study.inputs={"loads.0.traction": {"normal": [1, 1]}})", "loads.0.traction", "traction.0"},
        {R"(study.inputs={"time.end": {"uniform": [2, 1]}})", "time.end.uniform", "swap"},
        {R"(study.inputs={"time.end": {"lognormal": [1e6, 1]}})", "time.end.lognormal", "13.82"},
        {R"(study.inputs={"time.end": {"field": {"mean": 1, "deviation": 1, "correlation_length": 1}}})", "time.end",
         "material"},
        {R"(study.inputs={"bodies.0.order": {"uniform": [1, 2]}, "bodies.bar.order": {"uniform": [1, 2]}})",
         "bar.order", "same"},
        {"study.outputs.stretch.column=tip.displacment.x", "stretch.column", "mean tip.displacement.x"},
        {"study.outputs.status.column=time", "study.outputs", "another name"},
    }));
    const TemporaryFolder folder;
    CHECK_THAT(message_of([&, change = change] { run_in(folder, bar_study({change})); }),
               Mentions(place) && Mentions(advice));
    CHECK(folder.files().empty());
}
