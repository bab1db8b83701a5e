#include "study/design.h"

#include "pliant/error.h"
#include "pliant/sampling/directions.h"
#include "pliant/sampling/sobol.h"
#include "study/distributions.h"
#include "study/validate.h"

namespace pl::study {
namespace {

constexpr std::size_t waves = 128;
static_assert(2 * Study::max_inputs + 4 * waves * Study::max_fields <= max_sobol_dimensions);

struct Quantile {
    double level;

    double operator()(const Uniform& own) const { return own.low + level * (own.high - own.low); }
    double operator()(const Normal& own) const { return own.mean + own.deviation * normal_quantile(level); }
    double operator()(const Lognormal& own) const {
        return std::exp(own.mean + own.deviation * normal_quantile(level));
    }
    double operator()(const CorrelatedField& own) const { return own.mean; }
};

double gaussian(std::uint32_t bits) {
    return normal_quantile(to_unit_interval(bits));
}

} // namespace

Design::Design(const Study& study, int first_version) : study_(&study), first_version_(first_version) {
    validate(study);
    directions_ = sobol_directions(
        static_cast<std::uint32_t>(max<std::size_t>(3, 2 * study.inputs.size() + 4 * waves * field_count(study))));
}

std::size_t Design::number_of(const Run& run) const {
    return (static_cast<std::size_t>(run.replicate) * study_->samples + run.sample) * roles() + run.role;
}

Run Design::run(std::size_t number) const {
    const auto group = static_cast<int>(number / roles());
    return {group / study_->samples, group % study_->samples, static_cast<int>(number % roles())};
}

bool Design::has(const Run& run) const {
    return min(run.replicate, min(run.sample, run.role)) >= 0 && run.replicate < study_->replicates &&
           run.sample < study_->samples && run.role < roles();
}

std::uint32_t Design::coordinate(const Run& run, std::size_t dimension) const {
    Sobol sobol(&directions_[sobol_bits * dimension],
                Scramble::owen(mix_bits(study_->seed + 1) + run.replicate, static_cast<std::uint32_t>(dimension)));
    sobol.skip(run.sample);
    return sobol.current();
}

/// A sum of waves with normal amplitudes is normal at each point. Its correlation is the mean cosine of their phases,
/// which is a Gaussian if their wave numbers are normal (Kraichnan 1970). The key scrambles those.
RandomField Design::draw_field(const Run& run, const CorrelatedField& field, std::uint32_t key,
                               std::size_t dimension) const {
    const double variance = std::log1p(std::pow(field.deviation / field.mean, 2)), amplitude = sqrt(variance / waves);
    RandomField drawn{.median = field.mean * std::exp(-variance / 2), .waves = std::vector<RandomField::Wave>(waves)};
    for (int axis = 0; axis < 3; ++axis) {
        Sobol numbers(&directions_[std::size_t{sobol_bits} * axis], Scramble::owen(key, axis));
        for (RandomField::Wave& wave : drawn.waves) {
            wave.number[axis] = std::numbers::sqrt2 / field.correlation_length * gaussian(numbers.next());
        }
    }
    for (RandomField::Wave& wave : drawn.waves) {
        wave.cosine = amplitude * gaussian(coordinate(run, dimension++));
        wave.sine = amplitude * gaussian(coordinate(run, dimension++));
    }
    return drawn;
}

/// The first dimensions, which are the best, go to A's inputs, and the next to B's. The waves of fields follow.
Sample Design::sample(const Run& run) const {
    const std::size_t count = study_->inputs.size();
    Sample sample;
    for (std::size_t i = 0, next = 2 * count; i < count; ++i) {
        const auto& [name, distribution] = study_->inputs[i];
        const bool from_b = run.role == Run::role_b || run.role == Run::first_mixed + static_cast<int>(i);
        const std::uint32_t bits = coordinate(run, from_b ? count + i : i);
        sample.values.push_back(std::visit(Quantile{to_unit_interval(bits)}, distribution));
        sample.fields.push_back({.median = sample.values.back()});
        if (const auto* field = std::get_if<CorrelatedField>(&distribution)) {
            sample.fields.back() = draw_field(run, *field, bits, next + (from_b ? 2 * waves : 0));
            next += 4 * waves;
        }
        sample.fields.back().name = name;
    }
    return sample;
}

Sample Design::median() const {
    Sample sample;
    for (const auto& [name, distribution] : study_->inputs) {
        sample.values.push_back(std::visit(Quantile{0.5}, distribution));
        sample.fields.push_back({name, sample.values.back()});
    }
    return sample;
}

} // namespace pl::study
