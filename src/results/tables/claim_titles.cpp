#include "results/tables/claim_titles.h"

#include <map>
#include <nlohmann/json.hpp>

#include "results/tables/sections.h"

namespace ftpl {

std::string format_claim_title(const Json& claim, const char* key) {
  static const std::map<std::string, const char*> titles = {
      {"lemma1", "Lemma 1"},
      {"lemma2", "Lemma 2"},
      {"lemma3", "Lemma 3"},
      {"lemma3-1d", "Lemma 3 (d = 1)"},
      {"lemma4", "Lemma 4"},
      {"monotonicity-1d", "monotonicity (d = 1)"},
      {"theorem1", "Theorem 1"},
      {"theorem2", "Theorem 2"},
      {"theorem3", "Theorem 3"},
      {"printed-lemma3-step", "Lemma 3, step as printed"},
      {"printed-theorem1-step", "Theorem 1, step as printed"},
      {"sn-stability", "Suggala–Netrapalli"},
      {"sn-lemma5", "Suggala–Netrapalli, Lemma 5"},
      {"sn-monotonicity", "Suggala–Netrapalli, Lemma 6"},
      {"sn-theorem1", "Suggala–Netrapalli, Theorem 1"},
      {"kv-additive", "Kalai–Vempala, Theorem 1.1(a)"},
      {"kv-multiplicative", "Kalai–Vempala, Theorem 1.1(b)"},
      {"printed-bhkm-lemma9", "Ben-Tal et al., Lemma 9 as transcribed"},
      {"neu-bartok", "Neu–Bartók"},
      {"hazard-rate", "Abernethy–Lee–Tewari"},
      {"exponential-mechanism", "exponential mechanism"},
      {"ogd", "OGD bound"},
      {"ogd-identity", "OGD identity"},
      {"printed-ogd-identity", "OGD identity as printed"},
      {"printed-ogd-step", "OGD step as printed"}};
  const std::string name = format_field(claim, key).text;
  std::string label = format_claim_label(claim, key);
  const auto title = titles.find(name);
  return title == titles.end() ? label : label.replace(0, name.size(), title->second);
}

std::string format_bound_title(const Json& result, const std::string& name) {
  if (name == "trivial") return kTrivialBoundTitle;
  for (const Json& claim : result.at("claims")) {
    if (claim.at("name") == name) return format_claim_title(claim);
  }
  return format_claim_title({{"name", name}});
}

}  // namespace ftpl
