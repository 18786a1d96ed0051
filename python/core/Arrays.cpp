#include "Arrays.h"

#include "Entries/Signatures.h"
#include "Tensor/Text.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

namespace refops::python {

static nb::module_ arrays() { return nb::module_::import_("refops.arrays"); }

static nb::tuple toPython(llvm::ArrayRef<int64_t> shape) {
  auto sizes = nb::steal<nb::tuple>(PyTuple_New(std::ptrdiff_t(shape.size())));
  for (auto [axis, size] : llvm::enumerate(shape))
    PyTuple_SetItem(
        sizes.ptr(), std::ptrdiff_t(axis),
        (size == kDynamic ? nb::none() : nb::cast(size)).release().ptr());
  return sizes;
}

nb::object infoFor(const TensorInfo &info) {
  nb::list dimensions;
  for (size_t axis : llvm::seq(info.shape.size()))
    dimensions.append(axis < info.dimensionNames.size() &&
                              !info.dimensionNames[axis].empty()
                          ? nb::object(toPython(info.dimensionNames[axis]))
                          : nb::none());
  nb::object quantization = nb::none();
  if (const std::optional<Quantization> &own = info.quantization)
    quantization = arrays().attr("Quantization")(
        nb::tuple(nb::cast(own->scales)), nb::tuple(nb::cast(own->zeroPoints)),
        own->axis, own->min, own->max);
  return arrays().attr("TensorInfo")(
      toPython(info.name), toPython(toString(info.type)), toPython(info.shape),
      nb::tuple(dimensions), quantization, info.hasRank);
}

Slot::Slot(const TensorInfo &info)
    : info(info), name(toPython(info.name)), described(infoFor(info)),
      dtype(described.attr("dtype")),
      empty(nb::module_::import_("numpy").attr("empty")) {}

nb::object Slot::create(llvm::ArrayRef<int64_t> shape, nb::handle type) const {
  nb::tuple sizes = toPython(shape);
  PyObject *arguments[] = {sizes.ptr(), type.ptr()};
  PyObject *array = PyObject_Vectorcall(empty.ptr(), arguments, 2, nullptr);
  if (array)
    return nb::steal(array);
  PyErr_Clear();
  throw Failure(kError, "out of memory for '" + printable(info.name) + "'");
}

/// Every view of a block refers to it, so one that only we refer to is free.
nb::object Slot::blockOf(size_t bytes) const {
  for (nb::object &block : blocks) {
    if (!block || Py_REFCNT(block.ptr()) > 1)
      continue;
    if (size_t size = nb::len(block); bytes <= size && size / 2 <= bytes)
      return block;
    block.reset();
  }
  nb::object block = create(static_cast<int64_t>(bytes), nb::str("u1"));
  if (blocks[0])
    std::swap(blocks[0], blocks[1]);
  return blocks[0] = block;
}

/// Fresh pages can cost a large result more than computing it does.
nb::object Slot::allocate(llvm::ArrayRef<int64_t> shape) const {
  size_t bytes = byteWidth(info.type) * llvm::product_of(shape);
  if (bytes <= kLargestOnHeap)
    return create(shape, dtype);
  nb::object block = blockOf(bytes);
  return block.type()(toPython(shape), dtype, block);
}

/// The letters that Python's buffers have for such elements, of any width.
static llvm::StringRef formatsOf(ElementType type) {
  if (type == ElementType::Bool || type == ElementType::BF16)
    return type == ElementType::Bool ? "?" : "";
  if (isFloat(type))
    return "efd";
  return toString(type).starts_with("u") ? "BHILQ" : "bhilq";
}

static bool isReady(const Py_buffer &view, ElementType type) {
  size_t width = byteWidth(type);
  return view.format && view.format[0] && !view.format[1] &&
         formatsOf(type).contains(view.format[0]) &&
         static_cast<size_t>(view.itemsize) == width &&
         reinterpret_cast<uintptr_t>(view.buf) % width == 0;
}

Borrowed Borrowed::checked(nb::handle value, const Slot &slot, bool isWritten) {
  int flags = PyBUF_C_CONTIGUOUS | (isWritten ? PyBUF_WRITABLE : 0);
  Borrowed ready, converted;
  if (PyObject_GetBuffer(value.ptr(), &ready.view, flags | PyBUF_FORMAT) == 0 &&
      isReady(ready.view, slot.info.type)) {
    ready.sizes.assign(ready.view.shape, ready.view.shape + ready.view.ndim);
    return ready;
  }
  PyErr_Clear();
  nb::object dense = arrays().attr("dense")(value, slot.described, isWritten);
  if (PyObject_GetBuffer(dense.ptr(), &converted.view, flags) != 0)
    throw nb::python_error();
  converted.sizes.assign(converted.view.shape,
                         converted.view.shape + converted.view.ndim);
  return converted;
}

Borrowed Borrowed::trusted(nb::handle array) {
  Borrowed borrowed;
  if (PyObject_GetBuffer(array.ptr(), &borrowed.view, PyBUF_WRITABLE) != 0)
    throw nb::python_error();
  return borrowed;
}

Inputs::Inputs(const Signature &signature, llvm::ArrayRef<State> states)
    : signature(signature),
      slots(signature.inputs.begin(), signature.inputs.end()) {
  for (size_t input : llvm::seq(slots.size()))
    if (llvm::none_of(states,
                      [&](const State &state) { return state.input == input; }))
      given.push_back(input);
}

void Inputs::refuse(const llvm::Twine &problem) const {
  throw Failure(kInputError, llvm::toString(inputError(signature, problem)));
}

void Inputs::refuseNames(size_t positional, const nb::dict &named) const {
  for (auto [key, value] : named) {
    auto slot = llvm::find_if(slots, [&, &key = key](const Slot &one) {
      return one.name.equal(key);
    });
    std::string name = printable(nb::repr(key).c_str());
    if (slot == slots.end())
      refuse("there is no input named " + name);
    auto place = llvm::find(given, static_cast<size_t>(slot - slots.begin()));
    if (place == given.end())
      refuse("input " + name + " is a state; set it on the State");
    if (static_cast<size_t>(place - given.begin()) < positional)
      refuse("input " + name + " is given twice");
  }
  for (size_t input :
       llvm::drop_begin(given, std::min(positional, given.size())))
    if (!named.contains(slots[input].name))
      refuse("input '" + printable(slots[input].info.name) + "' is missing");
  refuse(llvm::formatv("{0} inputs are given, not {1}",
                       positional + named.size(), given.size()));
}

BorrowedList Inputs::bind(const nb::tuple &positional,
                          const nb::dict &named) const {
  size_t count = positional.size();
  if (count + named.size() != given.size())
    refuseNames(count, named);
  BorrowedList all(slots.size());
  for (auto [place, input] : llvm::enumerate(given)) {
    const Slot &slot = slots[input];
    nb::object value = nb::borrow(
        place < count ? positional[place].ptr()
                      : PyDict_GetItem(named.ptr(), slot.name.ptr()));
    if (!value.is_valid())
      refuseNames(count, named);
    all[input] = Borrowed::checked(value, slot, /*isWritten=*/false);
  }
  return all;
}

void Inputs::bindStates(const nb::dict &values, BorrowedList &all) const {
  for (auto [slot, array] : llvm::zip(slots, all))
    if (nb::object value =
            nb::borrow(PyDict_GetItem(values.ptr(), slot.name.ptr())))
      array = Borrowed::checked(value, slot, /*isWritten=*/false);
}

llvm::SmallVector<TensorView, 8>
Inputs::viewsOf(const BorrowedList &all) const {
  llvm::SmallVector<TensorView, 8> views;
  for (auto [slot, array] : llvm::zip(slots, all))
    views.push_back({slot.info.type, array.shape(), array.data()});
  return views;
}

} // namespace refops::python
