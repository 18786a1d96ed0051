// The decisions behind one generated case.

#ifndef REFOPS_TEST_DIFFERENTIAL_CHOICES_H
#define REFOPS_TEST_DIFFERENTIAL_CHOICES_H

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace refops::differential {

/// Records each choice, so that a case can be replayed with smaller ones. A 0
/// always stands for the simplest alternative.
class Choices {
public:
  explicit Choices(uint64_t seed) : random(seed) {}

  /// Past its end, the script gives zeros.
  explicit Choices(std::vector<int64_t> script)
      : script(std::move(script)), replays(true) {}

  int64_t below(int64_t count) {
    uint64_t drawn = replays ? 0 : random();
    if (made.size() < script.size())
      drawn = script[made.size()];
    return made.emplace_back(drawn % count);
  }

  int64_t between(int64_t least, int64_t most) {
    return least + below(most - least + 1);
  }

  bool oneIn(int64_t count) { return below(count) == count - 1; }

  template <typename T>
  T pick(std::initializer_list<T> alternatives) {
    return alternatives.begin()[below(alternatives.size())];
  }

  template <typename Range>
  void shuffle(Range &items) {
    for (size_t i = 0; i + 1 < items.size(); ++i)
      std::swap(items[i], items[i + below(items.size() - i)]);
  }

  const std::vector<int64_t> &record() const { return made; }

private:
  std::mt19937_64 random;
  std::vector<int64_t> script, made;
  bool replays = false;
};

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_CHOICES_H
