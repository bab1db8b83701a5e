#include "study/distributions.h"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace pl::study {

double normal_quantile(double level) {
    return quantile(boost::math::normal(), level);
}

double student_factor(int count) {
    return count > 1 ? quantile(boost::math::students_t(count - 1), 0.975) : NAN;
}

} // namespace pl::study
