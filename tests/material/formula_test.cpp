#include "fem/solids.h"
#include "geometry/affine.h"
#include "material/stress.h"

using namespace pl;

namespace {

constexpr const char* neo_hookean = "mu/2 * (I1 - 3) - mu*log(J) + lambda/2 * log(J)^2";

Hyperelastic like(const NeoHookean& model) {
    const auto [mu, lambda] = model.law().lame;
    return {model.density, neo_hookean, {{"mu", mu}, {"lambda", lambda}}};
}

/// A formula's law, with its program in host memory.
struct HostLaw : detail::FormulaLaw {
    explicit HostLaw(const Hyperelastic& model) : FormulaLaw(model.law()), bytes(compile(model)) {
        program = reinterpret_cast<const FormulaProgram*>(bytes.data());
    }

    Mat3 tangent(const Mat3& h, const Mat3& along) const { return slopes_of(first_piola(make_dual(h, along))); }

    std::vector<std::byte> bytes;
};

/// Of a constant formula.
double value_of_text(const std::string& text) {
    return HostLaw({1, "E11^2 + E22^2 + E33^2 + E12^2 + (" + text + ")"}).energy(Mat3{});
}

std::string refusal_of(const Hyperelastic& model) {
    return message_of([&] { block_scene({}, {.material = model}); });
}

} // namespace

TEST_CASE("formulas have the stresses of the models that they spell", "[formula]") {
    const HostLaw text(like(jelly));
    const MooneyRivlin rivlin{1, 3e4, 1e4, 2e5};
    const HostLaw lambda({1, [&](const auto& s) {
                              return rivlin.c10 * (pow(s.J, -2.0 / 3) * s.I1 - 3) +
                                     rivlin.c01 * (pow(s.J, -4.0 / 3) * s.I2 - 3) + rivlin.bulk / 2 * pow(s.J - 1, 2);
                          }});
    Random random;
    for (int trial = 0; trial < 20; ++trial) {
        const Mat3 h = random.matrix(0.3);
        CHECK(text.energy(h) == Approx(jelly.law().energy(h)).epsilon(1e-10));
        CHECK(distance(text.first_piola(h), jelly.law().first_piola(h)) < 1e-8);
        CHECK(distance(text.respond(h).kirchhoff, jelly.law().respond(h).kirchhoff) < 1e-8);
        CHECK(distance(lambda.first_piola(h), rivlin.law().first_piola(h)) < 1e-8);
    }
    CHECK(text.lame.mu == Approx(jelly.law().lame.mu));
    CHECK(text.lame.lambda == Approx(jelly.law().lame.lambda));
    CHECK(text.rest_stiffness == Approx(stiffness_at_rest(law_of(jelly))));
}

TEST_CASE("a formula's derivatives match differences, and its stiffness bounds them", "[formula]") {
    const HostLaw law({.density = 1,
                       .energy = "(exp(2*E11^2 + E22^2 + E33^2 + 3*E23^2 + E12*E21 + E13^2) - 1) + sqrt(I2) / J + "
                                 "max(C11 - 1, 0)^2.5 + min(I1, 3.2)^J + 20 * (J - 1)^2 - 5 * log(J)",
                       .fibre = {1, 2, -1},
                       .sheet = {0, 1, 5}});
    Random random;
    for (int trial = 0; trial < 40; ++trial) {
        const Mat3 h = random.matrix(0.25), any = random.matrix(), unit = (1 / norm(any)) * any, nudge = 1e-6 * unit;
        CHECK(dot(law.first_piola(h), unit) ==
              Approx((law.energy(h + nudge) - law.energy(h - nudge)) / 2e-6).epsilon(0).margin(1e-6));
        const Mat3 flow = unit * add_diagonal(h, 1.0);
        const Mat3 change = 5e5 * (law.first_piola(h + 1e-6 * flow) - law.first_piola(h - 1e-6 * flow));
        CHECK(distance(law.tangent(h, flow), change) < 1e-5);
        CHECK(dot(flow, change) <= law.respond(h).stiffness);
    }
}

TEST_CASE("a formula's moduli are the changes of its stress, carried with the material", "[formula]") {
    const HostLaw law({1, "exp(E11^2 + E23^2) * J^-2 + I2 + I1 * log(J)^2 + 9 * (J - 1)^2", {}, {1, 2, -1}, {0, 1, 5}});
    const auto basis = [](int k) {
        Mat3 rate{};
        rate[row_of(k)][column_of(k)] = rate[column_of(k)][row_of(k)] = k < 3 ? 1 : std::sqrt(0.5);
        return rate;
    };
    const Mat3 h = Random().matrix(0.25), f = add_diagonal(h, 1.0);
    const auto kirchhoff = [&](const Mat3& at) { return law.first_piola(at) * transpose(add_diagonal(at, 1.0)); };
    int count = 0;
    law.stress_and_moduli(h, [&](int row, int column, double modulus) {
        const Mat3 rate = basis(column), nudge = 1e-6 * (rate * f);
        const Mat3 change = 5e5 * (kirchhoff(h + nudge) - kirchhoff(h - nudge));
        CHECK(modulus ==
              Approx(dot(basis(row), change - rate * kirchhoff(h) - kirchhoff(h) * rate)).epsilon(0).margin(1e-6));
        ++count;
    });
    CHECK(count == 21);
}

TEST_CASE("a slack fibre adds nothing to the stress or the tangent", "[formula]") {
    Hyperelastic model = like(jelly);
    model.energy = model.energy.text() + GENERATE(" + 1e6 * max(C11 - 1, 0)^2.5", " + 1e6 * max(E11, 0)^1.5");
    const HostLaw fibred(model), plain(like(jelly));
    const Mat3 h{{-0.1, 0, 0}, {}, {}}, along = Random().matrix();
    CHECK(distance(fibred.first_piola(h), plain.first_piola(h)) < 1e-6);
    CHECK(distance(fibred.tangent(h, along), plain.tangent(h, along)) < 1e-6);
}

TEST_CASE("a formula's axes are the fibre and the sheet", "[formula]") {
    const Vec3 fibre = normalized(Vec3{1, 1, 0});
    const HostLaw law({1, "E11^2 + 10*E22^2 + 100*E33^2 + E12^2", {}, fibre, {1, 1, 1}});
    const double strain = (1.1 * 1.1 - 1) / 2;
    CHECK(law.energy(0.1 * outer(fibre, fibre)) == Approx(strain * strain));
    CHECK(law.energy(Mat3{{}, {}, {0, 0, 0.1}}) == Approx(10 * strain * strain));
}

TEST_CASE("a formula is read as arithmetic is", "[formula]") {
    CHECK(value_of_text("2 + 3 * 4 - 6 / 2 / 3 - 1") == 12);
    CHECK(value_of_text("-2^2 + 2^3^2 + 2**-1") == 508.5);
    CHECK(value_of_text("1.5e2\r\n + .5 + min(1, max(-3, +2)) + sqrt(9)") == 154.5);
    CHECK(value_of_text("2 × 3·4\u00a0− 5 – 1") == 18);
}

TEST_CASE("a bad formula is refused with the place of its mistake", "[formula]") {
    const auto refusal = [](const std::string& text) { return refusal_of({1, text, {{"mu", 1.0}, {"λ", 1.0}}}); };
    CHECK_THAT(refusal("mu * (I1 - 3"), Mentions("material.energy") && Mentions("column 13") && Mentions(")"));
    CHECK_THAT(refusal("λ * J + nu"), Mentions("column 9") && Mentions("\"nu\"") && Mentions("mu"));
    CHECK_THAT(refusal("2 mu"), Mentions("column 3") && Mentions("*"));
    CHECK_THAT(refusal("mu * (I4 - 1)^2"), Mentions("column 7") && Mentions("fibre is C11"));
    CHECK_THAT(refusal("mu * ln(J)"), Mentions("column 6") && Mentions("log"));
    CHECK_THAT(refusal("W = J"), Mentions("follows the ="));
    CHECK_THAT(refusal("(0,5 * J)"), Mentions("column 3") && Mentions("0.5"));
    CHECK_THAT(refusal(""), Mentions("column 1"));
    CHECK_THAT(refusal(std::string(1000, '(')), Mentions("nested"));
    CHECK_THAT(refusal("log(I1 - 3)"), Mentions("not finite at rest"));
    CHECK_THAT(refusal("(J - 1)^2"), Mentions("shear"));
    CHECK_THAT(refusal_of({1, "J", {{"J", 1.0}}}), Mentions("parameters.J"));
    CHECK_THAT(refusal_of({1, "J", {}, {0, 1, 0}}), Mentions("sheet"));
}

TEST_CASE("a parameter that the formula does not use brings a warning", "[formula]") {
    Hyperelastic model = like(jelly);
    model.coefficients["m"] = 1.0;
    const Simulation simulation(block_scene({}, {.material = model}), Device::cpu(1));
    REQUIRE(simulation.warnings().size() == 1);
    CHECK_THAT(simulation.warnings()[0], Mentions("parameter \"m\""));
}

TEST_CASE("particles and elements move alike under a formula and under its model", "[formula][device]") {
    const Device device = EACH_DEVICE();
    const auto dropped = [&](const Material& material) {
        Scene scene = block_scene({.time = {.step = 2e-4}}, {.material = material, .velocity = {0, -1, 0}});
        scene.add_collider({.name = "floor", .shape = Plane{}});
        return run_to(0.006, scene, device).totals(first_body).strain_energy;
    };
    CHECK_WITHIN(dropped(like(jelly)), dropped(jelly), 1e-3);
    const Integrator integrator = GENERATE(Integrator::statics, Integrator::explicit_steps);
    const auto bent = [&](const Material& material) {
        Scene scene = solid_scene({.time = {.step = integrator == Integrator::statics ? 1 : 1e-4},
                                   .gravity = {0, -g, 0},
                                   .fem = {integrator}},
                                  bar({0.3, 0.1, 0.1}, 0.1, 2), material);
        constrain(scene, "x_min");
        return run_to(0.004, scene, device).totals(first_body).strain_energy;
    };
    CHECK_WITHIN(bent(like(jelly)), bent(jelly), 1e-6);
}

TEST_CASE("a parameter that changes in time makes a muscle of particles", "[formula][device]") {
    Hyperelastic muscle = like({1000, 1e5, 0});
    muscle.energy = muscle.energy + "tension * E11";
    muscle.coefficients["tension"] = ramp(2e4, 0.05);
    const Simulation simulation =
        run_to(0.06, block_scene({}, {.shape = Box{{}, {0.02, 0.02, 0.02}}, .material = muscle}), EACH_DEVICE());
    // Free, it shortens until (mu + tension) times the square of its stretch is mu.
    const Totals totals = simulation.totals(first_body);
    CHECK_WITHIN(totals.volume / 8e-6, sqrt(5e4 / 7e4), 0.01);
}
