// What libFuzzer calls. FUZZ_TARGET names the target; without it the program lists the names. The seeds are written to
// the folder FUZZ_CORPUS.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <random>

#include "tests/fuzz/targets.h"

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe): libFuzzer sets the names, and has one thread.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace browserd::fuzz {
namespace {

Target chosen;
// The JSON of the seeds, and values at the edges of their types.
Json spares;
std::vector<Json*> spare_parts;

std::vector<std::string> LinesOf(std::string_view text) { return absl::StrSplit(text, '\n'); }

std::vector<Json*> PartsOf(Json& json) {
  std::vector<Json*> parts = {&json};
  for (size_t next = 0; next < parts.size(); ++next) {
    if (!parts[next]->is_structured()) continue;
    for (Json& inner : *parts[next]) parts.push_back(&inner);
  }
  return parts;
}

std::string MutatedBytes(std::string bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 32);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

void MutateOnePart(Json& json, std::minstd_rand& random) {
  const auto any_of = [&](const std::vector<Json*>& parts) -> Json& { return *parts[random() % parts.size()]; };
  Json& part = any_of(PartsOf(json));
  const Json& spare = any_of(spare_parts);
  const auto any_place = [&](auto& items) { return std::next(items.begin(), random() % items.size()); };
  if (part.is_string() && random() % 3 != 0) {
    part = MutatedBytes(AsString(part));
  } else if (part.is_structured() && !part.empty() && random() % 4 == 0) {
    part.erase(any_place(part));
  } else if (part.is_object() && spare.is_object() && !spare.empty()) {
    const auto member = any_place(spare);
    part[member.key()] = member.value();
  } else if (part.is_array() && random() % 2 == 0) {
    part.push_back(spare);
  } else {
    part = spare;
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const std::vector<Target> targets = AllTargets();
  const char* const name = std::getenv("FUZZ_TARGET");
  const auto found = std::ranges::find(targets, absl::NullSafeStringView(name), &Target::name);
  if (found == targets.end()) {
    for (const Target& target : targets) std::cout << target.name << "\n";
    std::exit(name == nullptr ? 0 : 2);
  }
  chosen = *found;
  spares = Json::parse(R"([null, true, false, 0, -1, 0.5, 2147483648, 18446744073709551615, 1e308, "", "é", [], {}])");
  const char* const corpus = std::getenv("FUZZ_CORPUS");
  for (int number = 0; const std::string& seed : chosen.seeds) {
    if (corpus != nullptr) std::ofstream(absl::StrCat(corpus, "/seed-", ++number), std::ios::binary) << seed;
    for (const std::string& line : LinesOf(seed)) spares.push_back(ParseShallowJson(line).value_or(Json()));
  }
  spare_parts = PartsOf(spares);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.check({reinterpret_cast<const char*>(data), size});
  return 0;
}

// Changing bytes seldom leaves JSON whole, so most changes to a line of JSON are made to one of its values.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<std::string> lines = LinesOf({reinterpret_cast<const char*>(data), size});
  std::string& line = lines[random() % lines.size()];
  if (!line.starts_with('{') || random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  absl::StatusOr<Json> json = ParseShallowJson(line);
  if (!json.ok()) return LLVMFuzzerMutate(data, size, max_size);
  MutateOnePart(*json, random);
  line = DumpJson(*json);
  return absl::StrJoin(lines, "\n").copy(reinterpret_cast<char*>(data), max_size);
}

}  // namespace browserd::fuzz
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
