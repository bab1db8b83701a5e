// Rank 0 deals runs to the others' workers, each as it becomes free. It works on runs too.
//
// Another rank first says how many workers it has, and a checksum of its study. It is then sent the numbers of runs,
// and sends back their records, until it is sent an empty message. It answers that with one of its own.
#pragma once

#include "study/crew.h"
#include "study/ranks.h"

namespace pl::study {

class Dealer {
public:
    /// Waits for the others. Throws InputError if one has another study.
    Dealer(Ranks& ranks, const std::string& checksum);

    /// Of the other ranks.
    int workers() const;

    /// Hands on runs that the crew has not begun, and returns those that either has finished.
    std::vector<Record> deal(Crew& crew);
    /// Sends the others home.
    void dismiss();

private:
    Ranks* ranks_;
    std::vector<int> free_; ///< The idle workers of each rank.
};

/// The other ranks' side. It returns when it is dismissed.
void help(Ranks& ranks, const std::string& checksum, Crew& crew, int workers);

} // namespace pl::study
