// Rank 0 hands runs to the workers of the other ranks, each as it becomes free. It works on runs too.
//
// Another rank first says how many workers it has, and a checksum of its study. It is then sent the numbers of runs,
// and sends back their records, until it is sent an empty message. It answers that with one of its own.
#pragma once

#include "study/ranks.h"
#include "study/worker_pool.h"

namespace pl::study {

class Scheduler {
public:
    /// Waits for the others. Throws InputError if one has another study.
    Scheduler(Ranks& ranks, const std::string& checksum);

    /// Of the other ranks.
    int workers() const;

    /// Hands on runs that the worker pool has not begun, and returns those that either has finished.
    std::vector<Record> schedule(WorkerPool& pool);
    /// Sends the others home.
    void release_ranks();

private:
    Ranks* ranks_;
    std::vector<int> free_; ///< The idle workers of each rank.
};

/// The other ranks' side. It returns when it is dismissed.
void work_for_scheduler(Ranks& ranks, const std::string& checksum, WorkerPool& pool, int workers);

} // namespace pl::study
