// Names do not tell a length from a width, and a model that must know its sizes
// has no program to analyse. So this guesses, and has the model judge each
// guess.

#include "Session/NewStates.h"

#include "Tensor/Text.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>

using namespace refops;
using llvm::ArrayRef;
using llvm::Error;
using llvm::StringRef;

constexpr size_t kMostGuesses = 200;

namespace {

/// One `?` in all the states that look alike, such as the layers' keys.
struct Unknown {
  unsigned axis = 0;
  std::vector<State> states;

  int64_t in(const Shapes &inputs) const {
    return inputs[states.front().input][axis];
  }
  Shapes with(int64_t size, Shapes inputs) const {
    for (const State &state : states)
      inputs[state.input][axis] = size;
    return inputs;
  }
  bool isKept(const Shapes &inputs, const Shapes &results) const {
    return llvm::all_of(states, [&](const State &state) {
      return results[state.result][axis] == in(inputs);
    });
  }
};

} // namespace

static int64_t firstGuess(const Signature &signature, const Shapes &inputs,
                          const State &state, unsigned axis) {
  if (state.appends && state.axis == axis)
    return 0;
  const Shape &result = signature.results[state.result].shape;
  if (axis < result.size() && result[axis] != kDynamic)
    return result[axis];
  ArrayRef<std::string> own = signature.inputs[state.input].dimensionNames;
  for (auto [info, shape] : llvm::zip(signature.inputs, inputs))
    for (auto [name, size] : llvm::zip(info.dimensionNames, shape))
      if (!own.empty() && !name.empty() && name == own[axis] &&
          size != kDynamic)
        return size;
  return 1;
}

/// A complaint about sizes names the one that is wanted, alone or in a shape.
static llvm::SmallSetVector<int64_t, 8> sizesIn(StringRef complaint) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(complaint, words, " \n,;()[]<>x");
  llvm::SmallSetVector<int64_t, 8> sizes;
  for (StringRef word : words)
    if (int64_t size = 0; !word.getAsInteger(10, size) && size >= 0)
      sizes.insert(size);
  return sizes;
}

/// Changes as few sizes as it can until the model takes them, and gives the
/// results' shapes.
static llvm::Expected<Shapes>
makeValid(ArrayRef<Unknown> unknowns, ResultShapes resultsOf, Shapes &inputs) {
  std::vector<Shapes> guesses{inputs};
  std::set<Shapes> seen{inputs};
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      complaints;
  for (size_t next = 0; next < std::min(guesses.size(), kMostGuesses); ++next) {
    Shapes guess = guesses[next];
    llvm::Expected<Shapes> results = resultsOf(guess);
    if (results) {
      inputs = guess;
      return results;
    }
    if (!complaints.insert(llvm::toString(results.takeError())))
      continue;
    auto named = sizesIn(complaints.back());
    for (const Unknown &unknown : unknowns) {
      Shape sizes{0};
      if (named.contains(unknown.in(guess)) || unknown.in(guess) <= 1)
        llvm::append_range(sizes, named);
      for (int64_t size : sizes)
        if (Shapes other = unknown.with(size, guess); seen.insert(other).second)
          guesses.push_back(std::move(other));
    }
  }
  return llvm::createStringError(complaints.front());
}

static size_t countEmpty(const Shapes &shapes) {
  return llvm::count_if(
      shapes, [](const Shape &shape) { return llvm::is_contained(shape, 0); });
}

llvm::Expected<Shapes> refops::settleNewStates(const Signature &signature,
                                               ArrayRef<State> states,
                                               ResultShapes resultsOf,
                                               const Shapes &inputs) {
  Shapes guess = inputs;
  for (const State &state : states)
    for (auto [axis, size] : llvm::enumerate(guess[state.input]))
      if (size == kDynamic)
        size = firstGuess(signature, inputs, state, axis);
  std::map<std::tuple<Shape, Shape, size_t>, size_t> positions;
  std::vector<Unknown> unknowns;
  for (const State &state : states) {
    for (auto [axis, size] : llvm::enumerate(inputs[state.input])) {
      if (size != kDynamic)
        continue;
      auto [position, isNew] = positions.try_emplace(
          {inputs[state.input], guess[state.input], axis}, unknowns.size());
      if (isNew)
        unknowns.push_back({static_cast<unsigned>(axis), {}});
      unknowns[position->second].states.push_back(state);
    }
  }
  if (unknowns.empty())
    return guess;

  Shapes results;
  if (Error error = makeValid(unknowns, resultsOf, guess).moveInto(results))
    return error;
  for (const Unknown &unknown : unknowns) {
    if (unknown.in(guess) == 0)
      continue;
    const State &first = unknown.states.front();
    // A size of 1 may have been broadcast to the one that stays.
    if (!unknown.isKept(guess, results)) {
      Shapes other = unknown.with(results[first.result][unknown.axis], guess);
      if (auto theirs = llvm::expectedToOptional(resultsOf(other));
          theirs && unknown.isKept(other, *theirs))
        std::tie(guess, results) = std::pair(other, *theirs);
    }
    bool grows = !unknown.isKept(guess, results);
    Shapes empty = unknown.with(0, guess);
    llvm::Expected<Shapes> theirs = resultsOf(empty);
    if (!theirs && grows)
      return llvm::joinErrors(
          llvm::createStringError(
              "the state '" + printable(signature.inputs[first.input].name) +
              "' grows, but this call cannot start it empty"),
          theirs.takeError());
    // An empty batch is valid too, but empties the results.
    if (theirs && (grows || countEmpty(*theirs) <= countEmpty(results)))
      std::tie(guess, results) = std::pair(empty, *theirs);
    llvm::consumeError(theirs.takeError());
  }
  return guess;
}
