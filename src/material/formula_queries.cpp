#include "material/formula_queries.h"

#include "material/parser.h"

#include <algorithm>

namespace pl {
namespace {

bool is_strain_component(const std::string& word) {
    const auto is_axis = [](char digit) { return digit >= '1' && digit <= '3'; };
    return word.size() == 3 && (word[0] == 'C' || word[0] == 'E') && is_axis(word[1]) && is_axis(word[2]);
}

} // namespace

bool uses_fibre(const Hyperelastic& model) {
    return std::ranges::any_of(words_of(model.energy.text()), is_strain_component);
}

bool uses_sheet(const Hyperelastic& model) {
    return std::ranges::any_of(words_of(model.energy.text()), [](const std::string& word) {
        return is_strain_component(word) && !word.ends_with("11");
    });
}

Mat3 stress_at_rest(const Hyperelastic& model) {
    const std::vector<std::byte> bytes = compile(model);
    const detail::FormulaLaw law{reinterpret_cast<const FormulaProgram*>(bytes.data()), 0, {}, 0};
    return law.first_piola(Mat3{});
}

} // namespace pl
