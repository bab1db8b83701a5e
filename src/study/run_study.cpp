#include "pliant/run_study.h"

#include "exec/cpu/processor.h"
#include "io/checksum.h"
#include "io/disk.h"
#include "pliant/error.h"
#include "pliant/exec/executor.h"
#include "run/earlier_results.h"
#include "run/fingerprint.h"
#include "run/folder.h"
#include "sim/device_choice.h"
#include "study/journal.h"
#include "study/messages.h"
#include "study/report.h"
#include "study/sample_run.h"
#include "study/scheduler.h"

#include <fmt/core.h>

#include <algorithm>

namespace pl {
namespace {

using namespace study;

EarlierResults inspect_folder(const StudyRunDef& def, const Scene& scene) {
    const bool resumes = def.resume && is_there(def.folder / journal_name);
    return {
        def.folder, Job::study, scene, {.resumes = resumes, .overwrite = def.overwrite, .asks_to_resume = def.resume}};
}

/// This rank's share of its machine.
Device share_of(Device device, const Ranks& ranks) {
    if (device.backend == Backend::cuda && ranks.count_here() > 1) {
        const std::vector<Gpu> gpus = survey_machine().gpus;
        device.gpu = gpus.empty() ? device.gpu : gpus[ranks.own_here() % gpus.size()].index;
    }
    if (ranks.count() > 1 && std::exchange(device.automatic, false)) {
        device.reason = "all ranks must have the same back end";
    }
    if (device.threads == 0) { // A launcher may or may not have bound it to some of the cores.
        device.threads =
            std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / ranks.count_here(), 1, core_count());
    }
    return device;
}

/// Runs side by side are faster than one on many threads, so there are as many as fit in half of the memory.
Workers plan_workers(const DryRun& preview, const Ranks& ranks, std::size_t runs, bool automatic) {
    Workers workers{preview.device};
    std::size_t fitting = host_memory() / 2 / ranks.count_here() / (preview.memory + 1);
    if (preview.device.backend == Backend::cuda) {
        const std::size_t free = make_executor(preview.device)->memory_limit();
        fitting = min(fitting, free / 2 / ranks.count_here() / (preview.memory + 1));
        const std::size_t own_runs = divide_up<std::size_t>(runs, ranks.count());
        const GpuSharing sharing = share_gpu(preview.scene, min(fitting, own_runs), preview.device.threads);
        const std::size_t runs_each = std::clamp<std::size_t>(fitting / sharing.threads, 1, sharing.runs_each);
        workers = {preview.device, sharing.threads, static_cast<int>(runs_each), automatic};
    } else {
        workers.threads = static_cast<int>(std::clamp<std::size_t>(min(fitting, runs), 1, preview.device.threads));
    }
    workers.device.threads /= workers.threads;
    return workers;
}

std::string checksum_of(const Design& design, const DryRun& preview) {
    Checksum checksum;
    for (const std::string& line : fingerprint_of(design.study(), preview.scene)) {
        checksum.add(std::as_bytes(std::span(line)));
    }
    return fmt::format("{}-{}-{}-{}", checksum.value(), design.study().samples, design.size(),
                       static_cast<int>(preview.device.backend));
}

/// Rank 0's part.
class Coordinator {
public:
    /// Locks the folder, and reads its journal. Throws InputError.
    Coordinator(const Design& design, const DryRun& preview, const StudyRunDef& def)
        : design_(&design), def_(&def), lock_(def.folder), journal_(def.folder / journal_name, design, preview.scene),
          stored_(def.resume ? journal_.read() : std::vector<Record>{}), earlier_(inspect_folder(def, preview.scene)),
          records_(design.size()), progress_{.runs = design.size()} {
        for (const Record& record : stored_) {
            note(record);
        }
    }

    void start_journal() {
        if (const auto previous = earlier_.clear(); previous && def_->on_set_aside) {
            def_->on_set_aside(*previous);
        }
        for (const char* name : {"study.json", "samples.csv", "report.html"}) {
            std::error_code absent; // If this study is killed, they would be out of date.
            std::filesystem::remove(def_->folder / name, absent);
        }
        journal_.start(stored_);
        stored_ = std::vector<Record>();
    }

    const StudyProgress& progress() const { return progress_; }

    /// Returns whether all the runs are finished.
    bool gather(WorkerPool& pool, Scheduler& scheduler) {
        std::vector<std::size_t> unfinished;
        for (std::size_t run = 0; run < records_.size(); ++run) {
            if (records_[run].inputs.empty()) {
                unfinished.push_back(run);
            }
        }
        pool.submit(unfinished);
        while (progress_.finished < progress_.runs && (!def_->on_progress || def_->on_progress(progress_))) {
            for (const Record& record : scheduler.schedule(pool)) {
                journal_.add(record);
                note(record);
            }
            journal_.flush_if_due();
        }
        journal_.flush();
        return progress_.finished == progress_.runs;
    }

    StudyResult conclude(const DryRun& preview) const {
        StudyResult result{
            progress_.failed < progress_.runs ? StudyResult::Status::finished : StudyResult::Status::failed, progress_};
        if (const auto failed = std::ranges::find(records_, true, &Record::failed); failed != records_.end()) {
            result.first_failure = failed->cause;
        }
        for (const StudyOutput& output : design_->study().outputs) {
            result.outputs.push_back(statistics_of(*design_, values_of(records_, result.outputs.size())));
            result.outputs.back().name = output.name;
        }
        result.warnings = counted_warnings(records_, preview.warnings);
        const StudyData data{*design_, records_, result, preview.scene.def().time.end};
        write_samples(data, def_->folder / "samples.csv");
        write_report(data, def_->folder / "report.html");
        write_figures(data, def_->folder / "study.json");
        return result;
    }

private:
    void note(const Record& record) {
        if (design_->has(record.run) && records_[design_->number_of(record.run)].inputs.empty()) {
            records_[design_->number_of(record.run)] = record;
            ++progress_.finished;
            progress_.failed += record.failed ? 1 : 0;
        }
    }

    const Design* design_;
    const StudyRunDef* def_;
    FolderLock lock_;
    Journal journal_;
    std::vector<Record> stored_; ///< Those of the journal, until it is written again.
    EarlierResults earlier_;
    std::vector<Record> records_; ///< One that is not finished has no inputs.
    StudyProgress progress_;
};

} // namespace

std::size_t check_study(const Study& study, const Device& device) {
    const Design design(study);
    dry_run(design, device);
    return design.size();
}

StudyStart check(const Study& study, const StudyRunDef& def) {
    const Design design(study, def.resume ? first_version_in(def.folder / journal_name) : format_version);
    const DryRun preview = dry_run(design, def.device);
    check_folder(def.folder);
    if (def.resume) {
        Journal(def.folder / journal_name, design, preview.scene).read();
    }
    inspect_folder(def, preview.scene);
    return {.progress = {.runs = design.size()}, .device = preview.device, .warnings = preview.warnings};
}

Sample sample_of(const Study& study, std::size_t run) {
    const Design design(study);
    if (run >= design.size()) {
        throw InputError("study", fmt::format("it has no run {}; its runs are 0 to {}", run, design.size() - 1));
    }
    return design.sample(design.run(run));
}

StudyResult run_study(const Study& study, const StudyRunDef& def) {
    Ranks ranks;
    const bool reads_journal = def.resume && ranks.own() == 0;
    const Design design(study,
                        ranks.broadcast(reads_journal ? first_version_in(def.folder / journal_name) : format_version));
    const DryRun preview = dry_run(design, share_of(def.device, ranks));
    const Workers workers = plan_workers(preview, ranks, design.size(), def.device.automatic);
    if (ranks.own() > 0) {
        WorkerPool pool(design, workers);
        work_for_scheduler(ranks, checksum_of(design, preview), pool, workers.at_once());
        return {StudyResult::Status::helped};
    }
    check_folder(def.folder);
    Scheduler scheduler(ranks, checksum_of(design, preview));
    Coordinator coordinator(design, preview, def);
    if (def.on_start) {
        def.on_start({coordinator.progress(), workers.device, ranks.count(), workers.at_once() + scheduler.workers(),
                      preview.warnings});
    }
    coordinator.start_journal();
    WorkerPool pool(design, workers);
    const bool finished = coordinator.gather(pool, scheduler);
    scheduler.release_ranks();
    return finished ? coordinator.conclude(preview)
                    : StudyResult{StudyResult::Status::interrupted, coordinator.progress()};
}

} // namespace pl
