#include "io/mesh/abaqus_keywords.h"

#include "base/text.h"
#include "io/mesh/text_reader.h"

#include <algorithm>
#include <map>
#include <vector>

namespace pl {
namespace {

/// Abaqus has hundreds more. One that is not here is still named in a warning, as unknown.
std::vector<Keyword> list_keywords() {
    const std::initializer_list<std::pair<KeywordKind, std::string_view>> lists{
        {KeywordKind::mesh, "NODE, ELEMENT, NSET, ELSET, SURFACE, PART, END PART, ASSEMBLY, END ASSEMBLY, INSTANCE, "
                            "END INSTANCE, INCLUDE"},
        {KeywordKind::generator, "NGEN, NFILL, NCOPY, NMAP, ELGEN, ELCOPY, SYSTEM"},
        {KeywordKind::output,
         "HEADING, PREPRINT, RESTART, OUTPUT, NODE OUTPUT, NODE PRINT, NODE FILE, ELEMENT OUTPUT, EL PRINT, EL FILE, "
         "ENERGY OUTPUT, ENERGY PRINT, ENERGY FILE, CONTACT OUTPUT, CONTACT PRINT, CONTACT FILE, SECTION PRINT, "
         "SECTION FILE, INTEGRATED OUTPUT, INTEGRATED OUTPUT SECTION, INCREMENTATION OUTPUT, ELEMENT MATRIX OUTPUT, "
         "FILE FORMAT, FILE OUTPUT, MONITOR, PRINT, DIAGNOSTICS, TIME POINTS, END STEP, END LOAD CASE"},
        {KeywordKind::material,
         "MATERIAL, ELASTIC, DENSITY, PLASTIC, HYPERELASTIC, HYPERFOAM, HYPOELASTIC, ANISOTROPIC HYPERELASTIC, "
         "VISCOELASTIC, MULLINS EFFECT, CREEP, DAMPING, EXPANSION, CONDUCTIVITY, SPECIFIC HEAT, RATE DEPENDENT, "
         "DRUCKER PRAGER, DRUCKER PRAGER HARDENING, MOHR COULOMB, MOHR COULOMB HARDENING, DAMAGE INITIATION, "
         "DAMAGE EVOLUTION, EOS, VISCOSITY, USER MATERIAL, DEPVAR, UNIAXIAL TEST DATA, BIAXIAL TEST DATA, "
         "PLANAR TEST DATA, VOLUMETRIC TEST DATA, SOLID SECTION, SHELL SECTION, SHELL GENERAL SECTION, "
         "MEMBRANE SECTION, SURFACE SECTION, BEAM SECTION, BEAM GENERAL SECTION, COHESIVE SECTION, GASKET SECTION, "
         "CONNECTOR SECTION, CONNECTOR BEHAVIOR, SECTION CONTROLS, HOURGLASS STIFFNESS, TRANSVERSE SHEAR STIFFNESS, "
         "ORIENTATION, DISTRIBUTION, DISTRIBUTION TABLE, NODAL THICKNESS, NORMAL, REBAR, REBAR LAYER, MASS, "
         "NONSTRUCTURAL MASS, ROTARY INERTIA, SPRING, DASHPOT, GAP"},
        {KeywordKind::constraint,
         "TIE, EQUATION, MPC, COUPLING, KINEMATIC, DISTRIBUTING, KINEMATIC COUPLING, DISTRIBUTING COUPLING, "
         "SHELL TO SOLID COUPLING, RIGID BODY, EMBEDDED ELEMENT, FASTENER, RELEASE, PRE-TENSION SECTION, "
         "CYCLIC SYMMETRY MODEL, DISPLAY BODY, TRANSFORM, RETAINED NODAL DOFS"},
        {KeywordKind::contact,
         "CONTACT, CONTACT PAIR, CONTACT INCLUSIONS, CONTACT EXCLUSIONS, CONTACT PROPERTY ASSIGNMENT, "
         "CONTACT CONTROLS, CONTACT DAMPING, CONTACT INTERFERENCE, CLEARANCE, SURFACE INTERACTION, SURFACE BEHAVIOR, "
         "COHESIVE BEHAVIOR, FRICTION, SLIDE LINE"},
        {KeywordKind::load,
         "BOUNDARY, CLOAD, DLOAD, DSLOAD, CFLUX, DFLUX, DSFLUX, FILM, SFILM, RADIATE, SRADIATE, TEMPERATURE, FIELD, "
         "AMPLITUDE, INITIAL CONDITIONS, IMPERFECTION, FOUNDATION, FLUID CAVITY, INERTIA RELIEF, BASE MOTION, "
         "CONNECTOR LOAD, CONNECTOR MOTION, LOAD CASE, SUBMODEL"},
        {KeywordKind::step,
         "STEP, STATIC, DYNAMIC, VISCO, FREQUENCY, BUCKLE, MODAL DYNAMIC, STEADY STATE DYNAMICS, HEAT TRANSFER, "
         "COUPLED TEMPERATURE-DISPLACEMENT, GEOSTATIC, SOILS, CONTROLS, SOLUTION TECHNIQUE, BULK VISCOSITY, "
         "FIXED MASS SCALING, VARIABLE MASS SCALING, MODEL CHANGE, IMPORT, ADJUST, PARAMETER, PHYSICAL CONSTANTS"}};
    std::vector<Keyword> keywords;
    for (const auto& [kind, titles] : lists) {
        for (const std::string_view title : fields_of(titles, ',')) {
            keywords.push_back({without_case_or_blanks(title), "*" + std::string(title), kind});
        }
    }
    std::ranges::sort(keywords, {}, &Keyword::name);
    return keywords;
}

const std::vector<Keyword>& all_keywords() {
    static const std::vector<Keyword> keywords = list_keywords();
    return keywords;
}

} // namespace

std::string without_case_or_blanks(std::string_view word) {
    std::string letters = lower_case(word);
    std::erase_if(letters, [](char c) { return c == ' ' || c == '\t'; });
    return letters;
}

const Keyword* find_keyword(std::string_view typed) {
    const std::vector<Keyword>& keywords = all_keywords();
    const auto first = std::ranges::partition_point(keywords, [&](const Keyword& k) { return k.name < typed; });
    const auto last = std::find_if(first, keywords.end(), [&](const Keyword& k) { return !k.name.starts_with(typed); });
    if (first == last) {
        return nullptr;
    }
    // *ELEM is *ELEMENT and not *ELEMENT OUTPUT, which would have to show a part of its second word.
    if (std::all_of(first, last, [&](const Keyword& k) { return k.name.starts_with(first->name); })) {
        return &*first;
    }
    // *NOD is *NODE, though *NODAL THICKNESS starts so too.
    const auto is_read = [](const Keyword& k) { return k.kind == KeywordKind::mesh; };
    return typed.size() >= 3 && std::count_if(first, last, is_read) == 1 ? &*std::find_if(first, last, is_read)
                                                                         : nullptr;
}

const Keyword* mistyped_keyword(std::string_view typed) {
    const auto found = std::ranges::find_if(all_keywords(), [&](const Keyword& k) {
        const bool lacks_comma = typed.starts_with(k.name) && typed.find('=') != std::string_view::npos;
        return k.kind == KeywordKind::mesh && (lacks_comma || (typed.size() >= 3 && differ_by_a_typo(typed, k.name)));
    });
    return found == all_keywords().end() ? nullptr : &*found;
}

std::span<const std::string> parameters_of(const std::string& keyword) {
    static const std::map<std::string, std::vector<std::string>> parameters{
        {"node", {"nset", "input", "system"}},
        {"element", {"type", "elset", "input", "offset"}},
        {"nset", {"nset", "elset", "generate", "instance", "internal", "unsorted", "input"}},
        {"elset", {"elset", "generate", "instance", "internal", "unsorted", "input"}},
        {"surface", {"name", "type", "combine", "crop", "internal", "trim", "input"}},
        {"solidsection", {"elset"}},
        {"tie",
         {"name", "positiontolerance", "adjust", "type", "norotation", "nothickness", "constraintratio", "tiednset",
          "cyclicsymmetry", "multistage"}},
        {"part", {"name"}},
        {"assembly", {"name"}},
        {"instance", {"name", "part"}},
        {"include", {"input"}}};
    const auto found = parameters.find(keyword);
    return found == parameters.end() ? std::span<const std::string>() : found->second;
}

const std::string* find_name(std::string_view typed, std::span<const std::string> names) {
    const auto fits = [&](const std::string& name) { return name.starts_with(typed); };
    return !typed.empty() && std::ranges::count_if(names, fits) == 1 ? &*std::ranges::find_if(names, fits) : nullptr;
}

bool differ_by_a_typo(std::string_view a, std::string_view b) {
    while (!a.empty() && !b.empty() && a.front() == b.front()) {
        a.remove_prefix(1);
        b.remove_prefix(1);
    }
    while (!a.empty() && !b.empty() && a.back() == b.back()) {
        a.remove_suffix(1);
        b.remove_suffix(1);
    }
    const bool swapped = a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0];
    return swapped || std::max(a.size(), b.size()) == 1;
}

} // namespace pl
