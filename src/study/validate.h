#pragma once

#include "pliant/study.h"

namespace pl::study {

/// Throws InputError.
void validate(const Study& study);

std::size_t field_count(const Study& study);

} // namespace pl::study
