#include "pliant/version.h"

namespace pl {

std::string_view version() {
    return PLIANT_VERSION;
}

} // namespace pl
