// The charts of one output, each as HTML.
#pragma once

#include "study/tables.h"

namespace pl::study {

class Charts {
public:
    /// The data must outlive it.
    Charts(const StudyData& data, std::size_t output);

    std::string histogram() const;
    std::string band_over_time() const;
    std::string convergence() const;
    std::string against(std::size_t input) const;
    std::string sensitivity() const;

    const std::vector<double>& sorted() const { return sorted_; }

private:
    const StudyData* data_;
    std::size_t output_;
    const OutputStatistics* found_;
    std::vector<double> values_, sorted_;
};

} // namespace pl::study
