// A model that is ready to call. docs/embedding.md shows how.

#ifndef REFOPS_RUNTIME_SESSION_H
#define REFOPS_RUNTIME_SESSION_H

#include "RefOps/Loader/Loader.h"

#include <functional>

namespace refops {

struct SessionOptions : LoadOptions, CompileOptions {
  /// Asked many times a second, on the thread that waits for the model to load
  /// or to compile, or that runs a loop with a condition. With true, that fails
  /// at once.
  std::function<bool()> isCancelled = {};
  /// Counts the seconds of a long wait on standard error, if it is a terminal.
  bool showsProgress = true;
  /// Each call draws other random numbers. With a seed, the first, the second
  /// and so on draw the same in each session.
  std::optional<uint64_t> seed = {};

  /// Sets an option as its flag does: set("size", "batch=4").
  llvm::Error set(llvm::StringRef name, llvm::StringRef value);

  /// What to load the program with: chosen results are joined by the states'.
  LoadOptions forLoading() const;
};

/// A dense row-major array in memory that something else owns.
struct TensorView {
  ElementType type = ElementType::F32;
  llvm::ArrayRef<int64_t> shape;
  const void *bytes = nullptr;

  template <typename T>
  const T *data() const {
    return static_cast<const T *>(bytes);
  }
};

inline TensorView viewOf(const Tensor &tensor) {
  return {tensor.type(), tensor.shape(), tensor.data()};
}

struct NamedTensor {
  llvm::StringRef name;
  TensorView tensor;
};

/// What each kernel took in one call.
struct KernelTimes {
  std::shared_ptr<const Executable> code;
  /// One for each of the code's kernels.
  std::vector<KernelTime> times;
};

/// What a call gives, but for its states. The memory goes back to the session
/// with the last copy of this, which may outlive the session.
struct Results {
  /// In the signature's order.
  std::vector<NamedTensor> tensors;
  /// It has no times without the option `profile`.
  KernelTimes profile;
  std::shared_ptr<const void> storage;

  llvm::Expected<TensorView> find(llvm::StringRef name) const;
};

/// What a model carries from one call to the next, for one thread at a time.
/// Its first call settles its sizes: it starts empty where it grows, and
/// otherwise as zeros; a variable, from its first value. A call that fails
/// leaves it as it was.
class SessionState {
public:
  SessionState() = default;
  SessionState(SessionState &&) = default;
  SessionState &operator=(SessionState &&) = default;

  /// The most steps that it holds along an axis that grows.
  int64_t length() const;
  /// Keeps only the first steps, of every tensor or of the one named. Each
  /// must only append.
  llvm::Error rewind(int64_t steps, llvm::StringRef name = "");
  void reset();

  /// The inputs that it stands for, and then the model's variables.
  std::vector<TensorInfo> inputs() const;
  /// These take the name of an input, and copy its value.
  llvm::Expected<Tensor> get(llvm::StringRef name) const;
  llvm::Error set(llvm::StringRef name, TensorView value);
  bool has(llvm::StringRef name) const;

  /// The value of each input, without a copy: the corner of a buffer that may
  /// be larger. Later calls leave those elements alone, unless it is rewound.
  struct Corner {
    std::shared_ptr<Tensor> buffer;
    Shape shape;
  };
  std::vector<Corner> share() const;

  llvm::Expected<SessionState> clone() const;

private:
  friend class Session;
  struct Part {
    TensorInfo info;
    /// As the last call held it.
    State layout = {};
    bool hasGrown = false;
    /// How much of the buffer is in use.
    Shape shape = {};
    std::shared_ptr<Tensor> buffer = {};
    /// Within its first call: the caller's value, until there is room for it.
    std::optional<const void *> first = {};

    llvm::Error hold(llvm::Expected<Tensor> tensor);
    /// Dense, and of the buffer's type.
    llvm::Expected<Tensor> stored() const;
    llvm::Error makeRoom(const State &wanted, ElementType type,
                         int64_t capacity);
  };
  llvm::Expected<size_t> find(llvm::StringRef name) const;

  std::vector<Part> parts;
  std::optional<int64_t> limit;
  int64_t capacity = 0;
};

/// Any number of threads may call it at once, and so may a child of fork. Where
/// a model must know its sizes, a call with new ones compiles it again; other
/// calls go on meanwhile.
class Session {
public:
  struct Impl;

  static llvm::Expected<Session> load(llvm::StringRef path,
                                      const SessionOptions &options = {});
  /// For a program from bytes or from a module.
  static llvm::Expected<Session> create(Program program,
                                        const SessionOptions &options = {});

  const Signature &signature() const;
  /// Of these, only the positions hold for every call.
  llvm::ArrayRef<State> states() const;

  /// Without a capacity, it grows as far as memory allows.
  SessionState newState(std::optional<int64_t> capacity = {}) const;

  /// Takes each input that is no state. A model with states needs `state`.
  /// One that has only variables may do without: the session then carries them,
  /// and such calls take turns.
  llvm::Expected<Results> run(llvm::ArrayRef<NamedTensor> inputs,
                              SessionState *state = nullptr) const;

  /// Puts the variables that the session carries back to their first values.
  void reset() const;
  /// A copy of them.
  llvm::Expected<SessionState> variables() const;

  /// Gives a buffer, which overlaps nothing, to each result that is no state.
  /// A call may ask twice.
  using Placer = llvm::function_ref<llvm::Error(
      llvm::ArrayRef<TensorInfo> results, llvm::ArrayRef<Shape> shapes,
      llvm::MutableArrayRef<void *> buffers)>;

  /// Writes the results into the caller's memory. `inputs` is in the
  /// signature's order. In the place of a state it may have an empty view; or
  /// the value from which a new one starts, which then gets no spare room.
  llvm::Error runInto(llvm::ArrayRef<TensorView> inputs, SessionState *state,
                      Placer place, KernelTimes *profile = nullptr) const;

  /// Gives a state the values with which such a call would start.
  llvm::Error start(llvm::ArrayRef<TensorView> inputs,
                    SessionState &state) const;

private:
  explicit Session(std::shared_ptr<Impl> impl) : impl(std::move(impl)) {}
  enum class Fit : uint8_t;
  llvm::Error call(llvm::ArrayRef<TensorView> inputs, SessionState &state,
                   Placer place, KernelTimes *profile, uint64_t seed,
                   Fit fit) const;

  std::shared_ptr<Impl> impl;
};

} // namespace refops

#endif // REFOPS_RUNTIME_SESSION_H
