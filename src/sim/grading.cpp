#include "sim/grading.h"

#include "base/lists.h"
#include "pliant/error.h"
#include "scene/validate.h"
#include "scene/variation.h"

#include <algorithm>
#include <numeric>

namespace pl {
namespace {

/// Each grade of particles has bins of its own, so they get fewer.
constexpr double element_grades = 256, particle_grades = 32;

struct Grade {
    Material material;
    std::vector<Index> members;
};

/// Each field's range is cut into equal ratios. A grade has the mean of its members' values, which keeps their sum.
std::vector<Grade> sort_into_grades(const Material& material, std::span<const Variation> variations,
                                    std::span<const Vec3> points, double most, const std::string& place,
                                    FieldMeans& means) {
    const double levels = max(2.0, std::round(std::pow(most, 1 / max(1.0, static_cast<double>(variations.size())))));
    std::vector<std::vector<double>> values;
    std::vector<double> keys(points.size());
    for (const Variation& variation : variations) {
        std::vector<double>& own = values.emplace_back(points.size());
        std::ranges::transform(points, own.begin(), [&](const Vec3& point) { return variation.field.at(point); });
        const auto [low, high] = std::ranges::minmax(own);
        for (std::size_t i = 0; i < own.size(); ++i) {
            validate_positive(own[i], place + "." + variation.parameter);
            keys[i] = keys[i] * levels +
                      min(floor(levels * std::log(own[i] / low) / (std::log(high / low) + 1e-300)), levels - 1);
        }
        means.add(variation.field.name, std::accumulate(own.begin(), own.end(), 0.0), static_cast<double>(own.size()));
    }
    std::map<double, std::vector<Index>> members;
    for (Index i = 0; i < keys.size(); ++i) {
        members[keys[i]].push_back(i);
    }
    std::vector<Grade> grades;
    for (auto& [key, own] : members) {
        Grade& grade = grades.emplace_back(Grade{material, std::move(own)});
        for (std::size_t v = 0; v < variations.size(); ++v) {
            double sum = 0;
            for (const Index i : grade.members) {
                sum += values[v][i];
            }
            parameter_of(grade.material, variations[v].parameter) = sum / static_cast<double>(grade.members.size());
        }
        validate(grade.material, place);
    }
    return grades;
}

} // namespace

void FieldMeans::add(const std::string& name, double sum, double count) {
    sums_[name].first += sum;
    sums_[name].second += count;
}

void FieldMeans::add(const FieldMeans& other) {
    for (const auto& [name, sums] : other.sums_) {
        add(name, sums.first, sums.second);
    }
}

double FieldMeans::of(const std::string& name) const {
    const auto found = sums_.find(name);
    return found == sums_.end() ? NAN : found->second.first / found->second.second;
}

void grade(const SolidDef& def, fem::BodySetup& body, FieldMeans& means) {
    if (def.variations.empty()) {
        return;
    }
    const auto* by_set = std::get_if<std::vector<SetMaterial>>(&def.material);
    const std::vector<Material> materials = std::exchange(body.materials, {});
    const Lists elements = Lists::group(materials.size(), body.material_of, [](Index e) { return e; });
    for (Index m = 0; m < materials.size(); ++m) {
        std::vector<Variation> own;
        std::ranges::copy_if(def.variations, std::back_inserter(own),
                             [&](const Variation& one) { return by_set == nullptr || one.set == (*by_set)[m].set; });
        std::vector<Vec3> centers;
        for (const Index e : elements[m]) {
            const auto corner = [&](int k) { return body.mesh.nodes[body.mesh.element(e)[k]]; };
            centers.push_back((corner(0) + corner(1) + corner(2) + corner(3)) / 4.0);
        }
        if (centers.empty()) {
            continue;
        }
        for (const auto& [material, members] :
             sort_into_grades(materials[m], own, centers, element_grades, "bodies." + def.name + ".material", means)) {
            for (const Index member : members) {
                body.material_of[elements[m][member]] = static_cast<Index>(body.materials.size());
            }
            body.materials.push_back(material);
        }
    }
}

std::vector<mpm::BodySetup> grade(const ParticlesDef& def, mpm::BodySetup body, double cell_size, FieldMeans& means) {
    std::vector<mpm::BodySetup> parts;
    if (def.variations.empty()) {
        parts.push_back(std::move(body));
        return parts;
    }
    const Subfield& all = body.seeds.places;
    const std::vector<Vec3> points = mpm::positions_of(body.seeds, cell_size);
    for (const auto& [material, members] : sort_into_grades(body.material, def.variations, points, particle_grades,
                                                            "bodies." + def.name + ".material", means)) {
        Subfield places = mpm::chosen_places(body.seeds, members);
        const double volume = body.seeds.volume * places.size() / all.size();
        parts.push_back({body.name,
                         material,
                         {std::move(places), volume, body.seeds.center},
                         body.velocity,
                         body.angular_velocity,
                         body.radius,
                         !parts.empty(),
                         body.stress});
    }
    return parts;
}

std::vector<std::string> varied_parameters(std::span<const Variation> variations) {
    std::vector<std::string> names;
    for (const Variation& variation : variations) {
        if (std::ranges::count(names, variation.parameter) == 0) {
            names.push_back(variation.parameter);
        }
    }
    return names;
}

float value_in(const Material& material, const std::string& parameter) {
    const auto find = [&](const auto& model) {
        double value = 0;
        for (const auto& own : model.parameters()) {
            value = own.name == parameter ? model.*own.member : value;
        }
        return static_cast<float>(value);
    };
    return std::visit(find, material);
}

} // namespace pl
