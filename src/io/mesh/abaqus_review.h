#pragma once

#include "io/mesh/abaqus_deck.h"

namespace pl {

/// Returns warnings that name each keyword and parameter that is not read and could change a result. Throws InputError
/// for one that cannot be skipped without changing the mesh: a generator, or a mistyped or stray keyword.
std::vector<std::string> review_cards(const std::vector<Card>& cards);

/// `review_cards` does this for the cards of the mesh, but not for a *TIE.
void refuse_mistyped_parameters(const Card& card);

} // namespace pl
