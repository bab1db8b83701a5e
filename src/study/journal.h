// The file to which each run is added as it finishes: see docs/studies.md.
#pragma once

#include "run/timer.h"
#include "study/record.h"

#include <filesystem>
#include <fstream>

namespace pl::study {

/// The format version in which the study of a journal began. The current one, if there is no journal that can be read.
int first_version_in(const std::filesystem::path& file);

class Journal {
public:
    /// `scene` is that of the median sample. The design must outlive it.
    Journal(std::filesystem::path file, const Design& design, const Scene& scene);

    /// The runs in the file, if there is one. Lines that are torn or damaged are passed over. Throws InputError.
    std::vector<Record> read() const;

    // These throw OutputError.
    /// Replaces the file.
    void start(std::span<const Record> records);
    void add(const Record& record);
    /// Waits until the runs so far would outlast a loss of power.
    void flush();
    /// The same, but once a second at most, since runs may take less time than a flush.
    void flush_if_due();

private:
    bool update_from_version_1(Record& record) const;

    std::filesystem::path file_;
    const Design* design_;
    std::vector<std::string> fingerprint_;
    int frames_; ///< Of each run, or 0 if they vary.
    std::ofstream out_;
    bool unflushed_ = false;
    Stopwatch since_flush_;
};

} // namespace pl::study
