// Derivations. docs/methods.md proves the forms of `sharp`.
//
// - kv-additive, kv-multiplicative: a loss g . w makes w_(t+1)(sigma) = w_t(sigma - g). That
//   translation changes the uniform distribution by at most eta A in total variation, and the
//   Laplace density by at most the factor exp(eta A).
// - sn-lemma5 is the sum of the two approximate optimality conditions. For sn-theorem1, playing
//   w_(t+1) in round t has a regret of at most T (alpha + beta ||sigma||_1) + D ||sigma||_1, and
//   E ||sigma||_1 = d / eta.
// - neu-bartok: a leader v remains one if the noise of each of its own coordinates rises by g_k,
//   which scales the density by exp(-eta g . v). So v loses at most the fraction eta l_t(v) of its
//   probability.
// - hazard-rate: the threshold that sigma_k must exceed rises by at most l_t(e_k), and the
//   logarithm of the survival function falls at most at the rate eta h.
// - exponential-mechanism: under Gumbel noise, P(w_t = p) is proportional to exp(-eta L_t(p)).
#include "claims/stability/lemma_catalogue.h"

#include <string>

#include "claims/sources.h"
#include "claims/stability/lemma_premises.h"

namespace ftpl {

std::vector<Claim> make_lemma_claims() {
  using namespace premise;
  const std::string kalai_vempala = "Kalai and Vempala, J. Comput. Syst. Sci. 71 (2005), ";
  const std::string transcribed = "; from a third party's transcription, and derived again here";
  std::vector<Claim> claims = {
      {.name = "sharp-widths",
       .statement = "stability <= eta G (sqrt D_1 + ... + sqrt D_d)^2",
       .source = kUnpublishedSource,
       .premises = {kDensityAtMostEta, kUnroundedNoise, kExactOracle, kFixedEta, kL1Measure},
       .inequalities = {"stability <= eta * G * D_root_sum^2"},
       .origin = Origin::kUnpublished},
      {.name = "sharp-sparse",
       .statement = "stability <= eta G r (D_1 + ... + D_d), if no two points differ in more than "
                    "r coordinates",
       .source = kUnpublishedSource,
       .premises = {kDensityAtMostEta, kUnroundedNoise, kExactOracle, kFixedEta, kL1Measure},
       .inequalities = {"stability <= eta * G * hamming_bound * D_sum"},
       .origin = Origin::kUnpublished},
      {.name = "kv-additive",
       .statement = "E [l_t(w_t) - l_t(w_(t+1))] <= eta R A, where R is the range of the linear "
                    "loss l_t and A the l1 norm of its gradient",
       .source =
           kalai_vempala + "the proof of Theorem 1.1(a), with R read as a range" + transcribed,
       .premises = {kUniformNoise, kUnroundedNoise, kExactOracle, kFixedEta},
       .inequalities = {"E[loss - next_loss] <= eta * loss_range * A"}},
      {.name = "kv-multiplicative",
       .statement = "E l_t(w_t) <= exp(eta A) E l_t(w_(t+1)), where A is the l1 norm of the "
                    "gradient of the linear loss l_t",
       .source = kalai_vempala + "equation 6, for Theorem 1.1(b)" + transcribed,
       .premises = {kLaplaceNoise, kUnroundedNoise, kExactOracle, kFixedEta, kNonnegativeLoss},
       .inequalities = {"E[loss] <= exp(eta * A) * E[next_loss]"}},
      {.name = "printed-bhkm-lemma9",
       .statement = "kv-additive with R = max |l_t|. False as transcribed: R must bound the range "
                    "of l_t, which can be twice that",
       .source = "Ben-Tal, Hazan, Koren and Mannor, arXiv:1402.6361v1, Lemma 9; from a third "
                 "party's transcription only",
       .premises = {kUniformNoise, kUnroundedNoise, kExactOracle, kFixedEta},
       .inequalities = {"E[loss - next_loss] <= eta * B * A"}},
      {.name = "sn-lemma5",
       .statement = "w_t,k(sigma + c e_k) >= w_t,k(sigma) - 2 (alpha + beta ||sigma||_1) / c - "
                    "beta, for any shift c > 0; by default c = 100 G d",
       .source = std::string("Suggala and Netrapalli, ALT 2020 (PMLR 117), Lemma 5") + kDerivedHere,
       .premises = {kUnroundedNoise, kUnroundedScores, kFixedEta, kPositiveShift},
       .inequalities = {"w_shifted[k] >= w[k]"
                        " - 2 * (alpha + (beta == 0 ? 0 : beta * sigma_l1)) / shift - beta"},
       .has_shift = true,
       .default_shift = "100 * G * d",
       .vacuous_if = "2 * alpha / shift + beta >= D_k",
       .is_sampled_only = true},
      {.name = "neu-bartok",
       .statement = "E [l_t(w_t) - l_t(w_(t+1))] <= eta E l_t(w_t)^2",
       .source = std::string("Neu and Bartok, Importance Weighting Without Importance Weights") +
                 kDerivedHere,
       .premises = {kExponentialNoise, kUnroundedNoise, kExactOracle, kFixedEta, kBinaryDomain,
                    kNonnegativeLinearLoss},
       .inequalities = {"E[loss - next_loss] <= eta * E[loss^2]"}},
      {.name = "hazard-rate",
       .statement = "P(w_t = e_k) - P(w_(t+1) = e_k) <= eta h l_t(e_k) P(w_t = e_k), where h "
                    "bounds the hazard rate of the noise",
       .source = std::string("Abernethy, Lee and Tewari, Fighting Bandits with a New Kind of "
                             "Smoothness (2015)") +
                 kDerivedHere,
       .premises = {kBoundedHazardRate, kUnroundedNoise, kExactOracle, kFixedEta, kUnitVectors,
                    kNonnegativeLoss},
       .inequalities = {"E[w[k] - w_next[k]] <= eta * hazard_bound * E[w[k] * loss]"}},
      {.name = "exponential-mechanism",
       .statement = "|log(P(w_t = p) / P(w_(t+1) = p))| <= eta (max l_t - min l_t) for every p",
       .source = "the exponential mechanism of differential privacy; derived here",
       .premises = {kGumbelNoise, kUnroundedNoise, kExactOracle, kFixedEta, kUnitVectors},
       .inequalities = {"max_log_ratio <= eta * loss_range"}},
  };
  for (Claim& claim : claims) claim.only_when_named = true;
  return claims;
}

}  // namespace ftpl
