#pragma once

#include "mpm/round.h"
#include "pliant/exec/executor.h"

namespace pl::mpm {

/// Makes each held node obey its colliders, and tallies the impulses that they give.
void apply_holds(Executor& executor, const Round& round);

/// Goes before that, if there are skins.
void load_skins(Executor& executor, const Round& round);

} // namespace pl::mpm
