// Linear losses l_t(w) = g_t . w, on either kind of domain.
#pragma once

#include <memory>

#include "model/loss_definition.h"
#include "model/losses/tabulated_losses.h"

namespace ftpl {

// `gradients` has a column per coordinate.
std::shared_ptr<const LossDefinition> define_linear_losses(RoundTable gradients);

}  // namespace ftpl
