#include "study/scheduler.h"

#include "pliant/error.h"

#include <fmt/core.h>

#include <numeric>

namespace pl::study {
namespace {

using namespace std::chrono_literals;

/// MPI's own waiting would keep a core busy.
constexpr auto nap = 500us;

Ranks::Message await(Ranks& ranks) {
    for (;; std::this_thread::sleep_for(nap)) {
        if (std::optional<Ranks::Message> message = ranks.receive()) {
            return std::move(*message);
        }
    }
}

} // namespace

Scheduler::Scheduler(Ranks& ranks, const std::string& checksum) : ranks_(&ranks), free_(ranks.count()) {
    for (int greeted = 1; greeted < ranks.count(); ++greeted) {
        const auto [from, text] = await(ranks);
        if (!text.ends_with(" " + checksum)) {
            throw InputError("", fmt::format("rank {} has another scene or back end than rank 0; give all ranks the "
                                             "same files and flags, and a GPU each or none",
                                             from));
        }
        free_[from] = std::stoi(text);
    }
}

int Scheduler::workers() const {
    return std::accumulate(free_.begin(), free_.end(), 0);
}

std::vector<Record> Scheduler::schedule(WorkerPool& pool) {
    for (int rank = 1; rank < ranks_->count(); ++rank) {
        for (std::optional<std::size_t> run; free_[rank] > 0 && (run = pool.take_back()); --free_[rank]) {
            ranks_->send(rank, std::to_string(*run));
        }
    }
    std::vector<Record> records = pool.collect(ranks_->count() > 1 ? nap : 100ms);
    while (const auto message = ranks_->receive()) {
        const std::optional<Record> record = record_from(message->text);
        if (!record) {
            throw Error("another rank sent a run that cannot be read; use one build of pliant on all of them");
        }
        records.push_back(*record);
        ++free_[message->from];
    }
    return records;
}

void Scheduler::release_ranks() {
    for (int rank = 1; rank < ranks_->count(); ++rank) {
        ranks_->send(rank, "");
    }
    for (int gone = 1; gone < ranks_->count();) {
        gone += await(*ranks_).text.empty() ? 1 : 0;
    }
}

void work_for_scheduler(Ranks& ranks, const std::string& checksum, WorkerPool& pool, int workers) {
    ranks.send(0, fmt::format("{} {}", workers, checksum));
    for (;;) {
        std::vector<std::size_t> runs;
        while (const auto message = ranks.receive()) {
            if (message->text.empty()) {
                ranks.send(0, "");
                return;
            }
            runs.push_back(std::stoull(message->text));
        }
        if (!runs.empty()) {
            pool.submit(runs);
        }
        for (const Record& record : pool.collect(nap)) {
            ranks.send(0, to_text(record));
        }
    }
}

} // namespace pl::study
