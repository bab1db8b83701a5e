// Which runs a study has, and what each draws.
#pragma once

#include "io/migrations.h"
#include "pliant/study.h"

namespace pl::study {

/// With sensitivity, a sample has the runs A and B, and one for each input that is A with that input from B.
struct Run {
    static constexpr int role_a = 0, role_b = 1, first_mixed = 2;

    int replicate = 0, sample = 0, role = role_a;
};

class Design {
public:
    /// The study must outlive it. Throws InputError.
    explicit Design(const Study& study, int first_version = format_version);

    const Study& study() const { return *study_; }
    /// The format version that the study began in. All its runs have the defaults of that.
    int first_version() const { return first_version_; }
    int roles() const { return study_->sensitivity ? Run::first_mixed + static_cast<int>(study_->inputs.size()) : 1; }
    /// The roles that are samples in their own right.
    int free_roles() const { return study_->sensitivity ? 2 : 1; }
    std::size_t size() const { return number_of({study_->replicates, 0, 0}); }

    std::size_t number_of(const Run& run) const;
    Run run(std::size_t number) const;
    bool has(const Run& run) const;

    /// It does not depend on how many samples and replicates there are, so a study can grow.
    Sample sample(const Run& run) const;
    Sample median() const;

private:
    std::uint32_t coordinate(const Run& run, std::size_t dimension) const;
    RandomField draw_field(const Run& run, const CorrelatedField& field, std::uint32_t key,
                           std::size_t dimension) const;

    const Study* study_;
    int first_version_;
    std::vector<std::uint32_t> directions_;
};

} // namespace pl::study
