// The file to which each run is added as it finishes: see docs/studies.md.
#pragma once

#include "study/record.h"

#include <filesystem>
#include <fstream>

namespace pl::study {

class Journal {
public:
    /// `scene` is that of the median sample.
    Journal(std::filesystem::path file, const Design& design, const Scene& scene);

    /// The runs in the file, if there is one. Lines that are torn or damaged are passed over. Throws InputError.
    std::vector<Record> read() const;

    // These throw OutputError.
    /// Replaces the file.
    void start(std::span<const Record> records);
    void add(const Record& record);

private:
    std::filesystem::path file_;
    const Study* study_;
    std::vector<std::string> fingerprint_;
    std::ofstream out_;
};

} // namespace pl::study
