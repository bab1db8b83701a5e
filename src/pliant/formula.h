// An energy as a formula: either its text, or a generic lambda, which is called once to write that text.
#pragma once

#include <concepts>
#include <string>
#include <utility>

namespace pl {

struct Strain;

/// `"mu/2 * (I1 - 3) - mu * log(J)"`, or `[=](auto s) { return mu / 2 * (s.I1 - 3) - mu * log(s.J); }`.
class Formula {
public:
    Formula() = default;
    Formula(std::string text) : text_(std::move(text)) {}
    Formula(const char* text) : text_(text) {}
    Formula(double number);
    Formula(int number) : Formula(static_cast<double>(number)) {}
    template <std::invocable<const Strain&> Energy>
    Formula(const Energy& energy);

    const std::string& text() const { return text_; }

    friend Formula operator+(const Formula& a, const Formula& b) { return a.text_ + " + " + b.wrapped(); }
    friend Formula operator-(const Formula& a, const Formula& b) { return a.text_ + " - " + b.wrapped(); }
    friend Formula operator-(const Formula& a) { return "-" + a.wrapped(); }
    friend Formula operator*(const Formula& a, const Formula& b) { return a.wrapped() + " * " + b.wrapped(); }
    friend Formula operator/(const Formula& a, const Formula& b) { return a.wrapped() + " / " + b.wrapped(); }
    friend Formula pow(const Formula& a, const Formula& b) { return a.wrapped() + "^" + b.wrapped(); }
    friend Formula min(const Formula& a, const Formula& b) { return "min(" + a.text_ + ", " + b.text_ + ")"; }
    friend Formula max(const Formula& a, const Formula& b) { return "max(" + a.text_ + ", " + b.text_ + ")"; }
    friend Formula log(const Formula& a) { return "log" + a.wrapped(); }
    friend Formula exp(const Formula& a) { return "exp" + a.wrapped(); }
    friend Formula sqrt(const Formula& a) { return "sqrt" + a.wrapped(); }

private:
    std::string wrapped() const { return "(" + text_ + ")"; }

    std::string text_;
};

/// What a lambda is given. The axes of C and E are the fibre, the sheet and their normal.
struct Strain {
    Formula J = "J", I1 = "I1", I2 = "I2";
    Formula C[3][3] = {{"C11", "C12", "C13"}, {"C21", "C22", "C23"}, {"C31", "C32", "C33"}};
    Formula E[3][3] = {{"E11", "E12", "E13"}, {"E21", "E22", "E23"}, {"E31", "E32", "E33"}};
};

template <std::invocable<const Strain&> Energy>
Formula::Formula(const Energy& energy) : Formula(energy(Strain{})) {}

} // namespace pl
