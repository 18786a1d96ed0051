// Python's arrays as the buffers of a call.

#ifndef REFOPS_PYTHON_CORE_ARRAYS_H
#define REFOPS_PYTHON_CORE_ARRAYS_H

#include "Calls.h"
#include "RefOps/Runtime/Session.h"

namespace refops::python {

/// glibc gives a larger block back to the system as soon as it is freed.
constexpr size_t kLargestOnHeap = 31 << 20;

/// An input or a result.
struct Slot {
  explicit Slot(const TensorInfo &info);

  nb::object allocate(llvm::ArrayRef<int64_t> shape) const;

  TensorInfo info;
  nb::str name;
  /// A refops.TensorInfo.
  nb::object described;

private:
  nb::object create(llvm::ArrayRef<int64_t> shape, nb::handle type) const;
  nb::object blockOf(size_t bytes) const;

  nb::object dtype, empty;
  /// The memory of the last large results. A loop still holds one as it calls.
  mutable std::array<nb::object, 2> blocks;
};

nb::object infoFor(const TensorInfo &info);

/// Holds an array, so that nobody frees or resizes it during a call.
class Borrowed {
public:
  Borrowed() = default;
  Borrowed(Borrowed &&other) noexcept { *this = std::move(other); }
  Borrowed &operator=(Borrowed &&other) noexcept {
    std::swap(view, other.view);
    sizes = std::move(other.sizes);
    return *this;
  }
  ~Borrowed() { PyBuffer_Release(&view); }

  /// Copies one that is not dense, unless it is to be written.
  static Borrowed checked(nb::handle value, const Slot &slot, bool isWritten);
  /// One of ours, whose type is known. It has no `shape`.
  static Borrowed trusted(nb::handle array);

  char *data() const { return static_cast<char *>(view.buf); }
  size_t size() const { return view.len; }
  llvm::ArrayRef<int64_t> shape() const { return sizes; }

private:
  Py_buffer view{};
  /// A copy: some buffers point to their shape within the view, which moves.
  llvm::SmallVector<int64_t, 4> sizes;
};

using BorrowedList = llvm::SmallVector<Borrowed, 4>;

/// The inputs of a function, which a call gives by position or by name.
class Inputs {
public:
  /// No call gives those in `states`.
  Inputs(const Signature &signature, llvm::ArrayRef<State> states);

  /// One for each input, and an empty one for each state.
  BorrowedList bind(const nb::tuple &positional, const nb::dict &named) const;
  void bindStates(const nb::dict &values, BorrowedList &all) const;
  llvm::SmallVector<TensorView, 8> viewsOf(const BorrowedList &all) const;

private:
  [[noreturn]] void refuse(const llvm::Twine &problem) const;
  [[noreturn]] void refuseNames(size_t positional, const nb::dict &named) const;

  Signature signature;
  std::vector<Slot> slots;
  /// The positions of those that are no state.
  std::vector<size_t> given;
};

} // namespace refops::python

#endif // REFOPS_PYTHON_CORE_ARRAYS_H
